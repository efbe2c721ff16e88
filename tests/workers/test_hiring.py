async def test_an_agent_of_a_pool_needs_the_board_to_hire_one_that_runs_on_the_server(acme, board):
    await board.patch(acme.path, requireBoardApprovalForNewAgents=False)
    statuses = []
    for name, settings in (("Here", {}), ("There", {"pool": "far"})):
        key = await (await acme.agent(name, role="ceo", runtimeConfig=settings)).key()
        hire = await key.post(f"{acme.path}/agent-hires", name="New", adapterType="claude_local")
        statuses.append((await board.get(f"/agents/{hire['id']}"))["status"])
    assert statuses == ["idle", "pending_approval"]
