async def populate(world):
    world.ids["backupId"] = (await world.company.board.post("/instance/backups"))["id"]
    world.bodies["RetentionPatch"] = {"dailyBackups": 3}
