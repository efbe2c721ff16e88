async def populate(world):
    pass
