CONFIRMATION = {"kind": "request_confirmation", "payload": {"version": 1, "prompt": "Ship it?"}}


async def populate(world):
    path = f"/issues/{world.ids['issueId']}/interactions"
    choice = {"id": "metal", "prompt": "Which?", "selectionMode": "single", "options": [{"id": "tin", "label": "Tin"}]}
    choices = await world.run.api.post(path, kind="ask_user_questions", payload={"version": 1, "questions": [choice]})
    world.ids["interactionId"] = (await world.run.api.post(path, **CONFIRMATION))["id"]
    world.other_ids["POST /issues/{issueId}/interactions/{interactionId}/respond"] = {"interactionId": choices["id"]}
    world.bodies |= {
        "NewInteraction": CONFIRMATION,
        "InteractionResponse": {"answers": [{"questionId": "metal", "optionIds": ["tin"]}]},
    }
