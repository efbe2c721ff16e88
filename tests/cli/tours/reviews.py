import shlex

from tests.support.reviews import checked

TAGS = ("Reviews",)
UNREACHED = ()
VERBATIM = ()
COMMANDS = {
    "project create Shop": "Shop",
    "review set --project Shop --stage review:board --stage approval": "1. Review by the board 2. Approval by any",
    "review show --project Shop": "What Shop must pass",
    "issue create Cast --project Shop --status todo": "ACM-1",
    "review set 1 --check true --timeout 5 --watch tests --needs document:plan": "- true - Has the document plan",
    "issue update 1 --status done": "in review",
    "review show 1": "Has the document plan (failed) There is no document that matches plan.",
    "review waive 1 -m Later": "waiting for review by the board",
    "review request-changes 1 -m Thicker": "ACM-1: todo",
    "review clear 1": "ACM-1 has no stages or checks of its own.",
    "issue update 1 --status in-review": "in review",
    "inbox": "headcount review show ACM-1",
    "review approve 1 -m Good --revision 3": "waiting for approval by any person",
    "review show ACM-1": "1. Review by the board (over) 2. Approval by any person (now, 0 of 1)",
    "review waive 1 --stages -m Urgent": "ACM-1: done.",
    "activity": "waived the checks of ACM-1",
}


async def take_tour(cli, acme, visit, folder):
    for line, expected in COMMANDS.items():
        if line == "review show 1":
            await checked(acme, {"id": "ACM-1"})
        await visit(shlex.split(line), expected)
