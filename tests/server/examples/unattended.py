async def populate(world):
    company = world.company
    await company.board.patch(company.path, maxRunsWithoutProgress=1)
    looper, limited = await company.agent("Looper"), await company.agent("Limited", script="exit 75")
    looping = await company.issue("Looping", to=looper)
    await company.held_for(await company.issue("Limited", to=limited), "rate_limit")
    run = await looper.next_run()
    await run.finish()
    await company.comment(looping, "Well?", by=world.run)
    chain_id = (await company.held_for(looping, "no_progress"))["chainId"]
    stuck = await company.issue("Stuck", to=await company.agent("Unready", adapterConfig={"command": ""}))
    paused = await company.project("Paused")
    await company.board.post(f"/projects/{paused['id']}/pause")
    world.ids |= {
        "chainId": chain_id,
        "escalationId": (await company.held_for(stuck, "agent_failing"))["escalationId"],
        "holdId": (await company.board.get(f"{company.path}/holds"))[0]["id"],
    }
    world.other_ids |= {
        "POST /issues/{issueId}/continue": {"issueId": looping["id"]},
        "POST /issues/{issueId}/stop": {"issueId": looping["id"]},
        "POST /projects/{projectId}/resume": {"projectId": paused["id"]},
    }
    world.bodies["CallForHelp"] = {"message": "Help"}
    # Resuming is a change only after a pause.
    world.before |= {
        "POST /companies/{companyId}/resume": f"{company.path}/pause",
        "POST /instance/resume": "/instance/pause",
    }
