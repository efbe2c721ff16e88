import shlex

TAGS = ("Remote agents",)
UNREACHED = ()
VERBATIM = ("agent signing-secret",)
COMMANDS = {
    "agent create Eve --adapter external": "headcount agent keys create eve",
    "issue create Count --assignee eve": "ACM-1",
    "why ACM-1": "It has never connected",
    "agent show eve": "Last contact",
    "run finish ACM-1 --summary Counted": "of Eve succeeded",
    "agent create Hook --adapter http --call http://127.0.0.1/run --header X-Old=1 --timeout 5": "Created Hook",
    "agent signing-secret hook": "whsec_",
    "agent update hook --unset-header X-Old --header X-Team=a --secret-header X-Key=signing": "Hook",
    "agent show hook": "X-Key (secret Signing secret of Hook",
}


async def take_tour(cli, acme, visit, folder):
    for line, expected in COMMANDS.items():
        if line == "agent show eve":
            (eve,) = await acme.board.get(f"{acme.path}/agents")
            key = acme.board.with_token((await acme.board.post(f"/agents/{eve['id']}/keys"))["token"])
            await key.post("/issues/ACM-1/checkout", agentId=eve["id"], expectedStatuses=["todo"])
        await visit(shlex.split(line), expected)
