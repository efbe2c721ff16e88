async def populate(world):
    company = world.company
    price = {"model": "m", "inputMicros": 1, "outputMicros": 2}
    account = {"name": "Local", "provider": "openai", "baseUrl": "http://127.0.0.1:9"}
    world.ids |= {
        "costEventId": (await company.spend(1, by=world.run))["id"],
        "priceId": (await company.board.post(f"{company.path}/model-prices", **price))["id"],
        "policyId": (await company.budget("billing_code", "ops", 500))["policyId"],
        "modelAccountId": (await company.board.post(f"{company.path}/model-accounts", **account))["id"],
    }
    world.bodies |= {
        "PriceChange": price | {"model": "another"},
        "NewModelAccount": lambda number: account | {"name": f"Local {number}"},
        "ModelAccountPatch": {"name": "Renamed"},
        "Correction": lambda number: {"note": "The invoice differs", "billedMicros": number + 1},
    }
