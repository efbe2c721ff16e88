import shlex

TAGS = ("Cost reports",)
# `cost by model` shows each model's provider too.
UNREACHED = ("GET /companies/{companyId}/costs/by-model",)
VERBATIM = ("cost export",)
COMMANDS = {
    "cost report 12 --other --provider cloud --model Server --agent ada --note March": "Recorded $12.00 for Ada",
    "cost correct {entry} --billed 2 --note 'From the invoice'": "by -$1.00",
    "cost summary --team ada --provider test": "$2.00. Billed $2.00 List price $3.00 Tokens 9 in, 70 cache write",
    "cost by agent --tokens": "IN CACHE WRITE COST Ada $12.00 Bob 9 70 $2.00",
    "cost by team": "$12.00 $14.00 1 unpriced",
    "cost by project": "(no project)",
    "cost by goal": "OWN adds up to the total",
    "cost by issue --billing-code ops": "ACM-1 A task",
    "cost by subtree": "ACM-1 A task",
    "cost by run": "(no run)",
    "cost by billing-code": "ops",
    "cost by requester": "(no agent)",
    "cost by provider": "cloud",
    "cost by biller --kind other": "cloud $12.00",
    "cost by model": "new unknown 9 unknown unknown unpriced",
    "cost by agent-model": "Ada Server",
    "cost by day": "2031-03-14",
    "cost by window --agent bob": "24h",
    "cost events --subtree 1": "-$1.00 correction",
    "cost forecast": "A forecast needs two days of history",
    "cost outcomes": "$2.00 on average",
    "cost unusual": "No run was far above",
    "cost export --status unpriced -o {folder}/costs.csv": "Saved",
}


async def take_tour(cli, acme, visit, folder):
    bob = await acme.agent("Bob", manager=await acme.agent("Ada"))
    issue = await acme.issue(status="done", billingCode="ops")
    entry = await acme.spend(300, agent=bob, issueId=issue["id"], cacheWriteTokens=70, costStatus="estimated")
    await acme.spend(None, agent=bob, model="new", inputTokens=9)
    for line, expected in COMMANDS.items():
        await visit(shlex.split(line.format(entry=entry["id"][:8], folder=folder)), expected)
    assert len((folder / "costs.csv").read_text().splitlines()) == 2
