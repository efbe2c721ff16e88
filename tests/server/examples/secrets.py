async def populate(world):
    company, board = world.company, world.company.board
    bound = await board.post(f"{company.path}/secrets", name="Bound", value="a-made-up-value-1")
    spare = await board.post(f"{company.path}/secrets", name="Spare", value="a-made-up-value-2")
    config = {"env": {"TOKEN": {"type": "secret_ref", "secretId": bound["id"]}}}
    holder = await board.post(f"{company.path}/agents", name="Holder", adapterConfig=config)
    world.ids["secretId"] = bound["id"]
    world.other_ids["DELETE /secrets/{secretId}"] = {"secretId": spare["id"]}
    # Testing a runtime is a change only when a secret is used.
    world.other_ids["POST /agents/{agentId}/test-environment"] = {"agentId": holder["id"]}
    world.bodies |= {
        "NewSecret": lambda number: {"name": f"New {number}", "value": "a-made-up-value-3"},
        "NewValue": {"value": "a-made-up-value-4"},
        "SecretPatch": {"description": "Described"},
        "RuntimeTest": {"adapterConfig": config},
    }
