from tests.support.tools import PLAIN_SERVER


async def populate(world):
    company, board = world.company, world.company.board
    # Its program exits at once, so nothing is reached, whatever a test makes of these examples.
    quiet = {"transport": "stdio", "command": "/bin/true", "enabled": False}
    server = await board.post(f"{company.path}/tool-servers", name="quiet", **quiet)
    spare = await board.post(f"{company.path}/tool-servers", name="spare", **quiet)
    grant = await board.put(f"/tool-servers/{server['id']}/grants", access="deny", agentId=world.ids["agentId"])
    call = await world.run.api.post(f"{company.path}/tool-calls", name="quiet__nothing")
    stocked = await board.post(f"{company.path}/tool-servers", name="stocked", **PLAIN_SERVER)
    await board.put(f"/tool-servers/{stocked['id']}/grants", access="approval")
    world.ids |= {"toolServerId": server["id"], "grantId": grant["id"], "toolCallId": call["id"]}
    world.other_ids |= {
        "DELETE /tool-servers/{toolServerId}": {"toolServerId": spare["id"]},
        "GET /tool-servers/{toolServerId}/tools": {"toolServerId": stocked["id"]},
        "POST /tool-servers/{toolServerId}/accept-tools": {"toolServerId": stocked["id"]},
    }
    world.bodies |= {
        "NewToolServer": lambda number: {"name": f"new{number}", **quiet},
        "ToolServerPatch": {"timeoutSec": 5},
        "Acceptance": {"tools": ["count"]},
        "ToolGrantChange": {"access": "deny"},
        "NewToolCall": {"name": "quiet__nothing", "arguments": {"n": 1}},
    }
