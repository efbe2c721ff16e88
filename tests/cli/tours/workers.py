import shlex

TAGS = ("Workers",)
UNREACHED = ()
# It prints a token.
VERBATIM = ("worker create", "agent")
COMMANDS = {
    "worker list": "No workers",
    "worker create Attic --pool gpu": "export HEADCOUNT_WORKER_TOKEN=hcw_",
    "worker list --limit 5": "Attic gpu new 0 of 0",
    "agent create Far --command true --pool gpu": "Far",
    "agent show Far": "Pool gpu",
    "worker revoke att --yes": "Revoked the worker Attic",
    "secret history --instance": "revoked the worker Attic",
}


async def take_tour(cli, acme, visit, folder):
    for line, expected in COMMANDS.items():
        await visit(shlex.split(line), expected)
