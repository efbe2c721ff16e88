import shlex

TAGS = ("Remote agents",)
UNREACHED = ()
VERBATIM = ()
COMMANDS = {
    "agent create Eve --adapter external": "headcount agent keys create eve",
    "issue create Count --assignee eve": "ACM-1",
    "why ACM-1": "It has never connected",
    "agent show eve": "Last contact",
    "run finish ACM-1 --summary Counted": "of Eve succeeded",
}


async def take_tour(cli, acme, visit, folder):
    for line, expected in COMMANDS.items():
        if line == "agent show eve":
            (eve,) = await acme.board.get(f"{acme.path}/agents")
            key = acme.board.with_token((await acme.board.post(f"/agents/{eve['id']}/keys"))["token"])
            await key.post("/issues/ACM-1/checkout", agentId=eve["id"], expectedStatuses=["todo"])
        await visit(shlex.split(line), expected)
