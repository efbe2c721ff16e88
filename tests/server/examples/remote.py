async def populate(world):
    visitor = await world.company.agent("Visitor", adapterType="external")
    issue = await world.company.issue("Done elsewhere", to=visitor)
    key = await visitor.key()
    taken = await key.post(f"/issues/{issue['id']}/checkout", agentId=visitor.id, expectedStatuses=["todo"])
    hook = await world.company.agent("Hook", adapterType="http")
    world.other_ids["POST /agents/{agentId}/signing-secret"] = {"agentId": hook.id}
    world.other_ids["POST /heartbeat-runs/{runId}/finish"] = {"runId": taken["checkoutRunId"]}
