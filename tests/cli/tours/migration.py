from tests.switching.stand_in import StandIn

COMMANDS = {"migrate --from": "Nothing runs here until you run: headcount set-up"}
TAGS = UNREACHED = VERBATIM = ()


async def take_tour(cli, acme, visit, tmp_path):
    paperclip = StandIn()
    try:
        paperclip.add("secrets", name="Forge key")
        paperclip.issue("Cast it", assigneeAgentId=paperclip.agent("Ada", permissions={"canCreateAgents": True})["id"])
        for command, expected in COMMANDS.items():
            await visit([*command.split(), paperclip.url], expected)
    finally:
        paperclip.receiver.close()
