from tests.support.waiting import until


async def populate(world):
    board, path = world.company.board, f"{world.company.path}/notification-channels"
    # The server itself, which has no such route.
    address = f"http://localhost:{board.http.base_url.port}/api/nowhere"
    new = {"name": "Mine", "kind": "webhook", "address": address, "needs": []}
    channel, spare = await board.post(path, **new), await board.post(path, **new)
    own = f"/notification-channels/{channel['id']}"
    delivery = await board.post(f"{own}/test")

    async def has_been_tried():
        return (await board.get(f"{own}/deliveries"))[0]["attempts"]

    await until(has_been_tried)
    world.ids |= {"channelId": channel["id"], "deliveryId": delivery["id"]}
    world.other_ids["DELETE /notification-channels/{channelId}"] = {"channelId": spare["id"]}
    world.bodies |= {"NewChannel": new, "ChannelPatch": {"name": "Renamed"}}
