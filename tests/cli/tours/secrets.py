TAGS = ("Secrets",)
UNREACHED = ()
VERBATIM = ()
COMMANDS = []


async def take_tour(cli, acme, visit, folder):
    pass
