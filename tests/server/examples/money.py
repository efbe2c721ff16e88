async def populate(world):
    company = world.company
    price = {"model": "m", "inputMicros": 1, "outputMicros": 2}
    world.ids |= {
        "costEventId": (await company.spend(1, by=world.run))["id"],
        "priceId": (await company.board.post(f"{company.path}/model-prices", **price))["id"],
        "policyId": (await company.budget("billing_code", "ops", 500))["policyId"],
    }
    world.bodies |= {
        "PriceChange": price | {"model": "another"},
        "Correction": lambda number: {"note": "The invoice differs", "billedMicros": number + 1},
    }
