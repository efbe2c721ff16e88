async def populate(world):
    world.ids["workerId"] = (await world.company.board.post("/instance/workers", name="Spare", pool="gpu"))["id"]
    world.bodies["NewWorker"] = lambda number: {"name": f"Worker {number}", "pool": "gpu"}
