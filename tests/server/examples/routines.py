async def populate(world):
    board, path = world.company.board, f"{world.company.path}/routines"
    # Its tasks wait, so that no run changes anything behind a test's back.
    resting = await world.company.agent("Resting")
    await board.post(f"{resting.path}/pause")
    routine = await board.post(path, title="Sweep", assigneeAgentId=resting.id)
    own = f"/routines/{routine['id']}"
    await board.patch(own, priority="low")
    hook = (await board.post(f"{own}/triggers", kind="webhook"))["trigger"]
    open_hook = (await board.post(f"{own}/triggers", kind="webhook", signingMode="none"))["trigger"]
    spare = await board.post(f"{own}/triggers", kind="schedule", cronExpression="0 0 29 2 *")
    world.ids |= {
        "routineId": routine["id"],
        "triggerId": hook["id"],
        "publicId": open_hook["publicId"],
        "routineRunId": (await board.post(f"{own}/run"))["id"],
    }
    world.other_ids |= {
        "POST /routines/{routineId}/revisions/{revisionId}/restore": {"revisionId": routine["latestRevisionId"]},
        "DELETE /routines/{routineId}": {"routineId": (await board.post(path, title="Spare"))["id"]},
        "PATCH /routine-triggers/{triggerId}": {"triggerId": spare["id"]},
        "DELETE /routine-triggers/{triggerId}": {"triggerId": spare["id"]},
    }
    world.bodies |= {
        "NewRoutine": {"title": "New"},
        "RoutinePatch": {"title": "Retitled"},
        "NewTrigger": {"kind": "schedule", "cronExpression": "0 0 1 1 *"},
        "TriggerPatch": {"label": "Leap day"},
    }
