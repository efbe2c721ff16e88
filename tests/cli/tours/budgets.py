import shlex

from tests.support.key_checker import KEY, key_checker

TAGS = ("Budgets", "Model accounts")
UNREACHED = ()
VERBATIM = ()
COMMANDS = {
    "agent show ada": "Bound none, since no budget stops all of its work",
    "budget set 100": "monthly budget of Acme is now $100.00",
    "budget set 1 --agent ada": "Its work is stopped",
    "inbox": "--raise-to AMOUNT (or --override AMOUNT)",
    "budget resolve --agent ada --keep": "stays at $1.00",
    "budget incidents": "stopped work at $1.20 of $1.00. You kept it paused.",
    "budget resolve --agent ada --override 5": "stays at $1.00, with $5.00 more allowed this once",
    "budget set 2m --team ada --metric tokens --per day": "daily token budget of Ada's team is now 2,000,000 tokens",
    "budget set 20 --project shop --metric list-price --no-stop": "It only warns",
    "budget set --project shop --metric list-price --stop": "is now $20.00",
    "budget set 30 --goal sell --metric runs --per lifetime": "is now 30 runs",
    "budget set 0.50 --issue 1 --per run": "per-run budget of ACM-1",
    "budget set 9 --billing-code R&D": "of the billing code R&D",
    "issue update 1 --billing-code R&D": "ACM-1",
    "issue show 1": "Billing code R&D",
    "budget list --agent ada": "Ada monthly cost $1.00 + $5.20 $1.20 19% $5.00 ok",
    "budget list": "Ada (team)",
    "budget remove --goal sell": "Removed the lifetime run budget of the goal Sell",
    "model-account create Local --provider openai --base-url {url} --secret spare": 'key is the secret "Spare"',
    "model-account test local": "answered with its list of models",
    "agent update ada --model-account local": "Updated Ada",
    "agent show ada --company acme": "Model account Local This month $1.20 of $1.00 (120%) Bound a ceiling.",
    "secret show spare": "key model account Local",
    "model-account update local --name Lab --no-key": "Lab, which has no key",
    "model-account list": "none 1",
    "agent update ada --model-account none": "Updated Ada",
    "agent list": "one run over",
    "model-account delete lab": "Deleted the model account Lab",
    "activity": "The board made the monthly list-price budget of the project Shop stop work",
    "activity --limit 100": "allowed $5.00 more, this once, under the monthly budget of Ada",
}


async def take_tour(cli, acme, visit, folder):
    await acme.spend(120, agent=await acme.agent("Ada", adapterConfig={"command": "true", "args": []}))
    await acme.project("Shop")
    await acme.goal("Sell")
    await acme.issue()
    await acme.board.post(f"{acme.path}/secrets", name="Spare", value=KEY)
    with key_checker() as url:
        for line, expected in COMMANDS.items():
            await visit(shlex.split(line.format(url=url)), expected)
