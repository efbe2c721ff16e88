async def populate(world):
    gated = await world.company.issue("Gated", checks=[{"type": "document"}])
    world.other_ids["POST /issues/{issueId}/waive"] = {"issueId": gated["id"]}
    world.bodies["Waiver"] = {"reason": "Not needed"}

    revised = await world.company.agent("Revised")
    await world.company.board.patch(revised.path, title="Smith")
    (revision,) = await world.company.board.get(f"{revised.path}/config-revisions")
    route = "POST /agents/{agentId}/config-revisions/{revisionId}/rollback"
    world.other_ids[route] = {"agentId": revised.id, "revisionId": revision["id"]}
    world.bodies["Rollback"] = {"to": "before"}
