import shlex

TAGS = ("Questions",)
# The first is for an agent's token. A short id is looked for in the list, so the second is not needed.
UNREACHED = (
    "POST /issues/{issueId}/interactions/{interactionId}/withdraw",
    "GET /issues/{issueId}/interactions/{interactionId}",
)
VERBATIM = ()
COMMANDS = {
    "issue create Cast": "ACM-1",
    "question ask 1 Metal? --option Iron --option Tin": "Asked on ACM-1",
    "inbox": "headcount question show ACM-1",
    "question show 1": "1. Iron 2. Tin",
    "question answer 1 tin -m Thin": "Tin; Thin",
    "question ask 1 Ship?": "Asked",
    "question accept 1": "Accepted.",
    "question ask 1 Paint?": "Asked",
    "question reject 1 -m Costly": "Declined. Costly",
    "question ask 1 Polish?": "Asked",
    "question dismiss 1": "A person dismissed it.",
    "question list 1": "Metal? Tin; Thin",
    "activity": 'declined "Paint?" on ACM-1',
}


async def take_tour(cli, acme, visit, folder):
    for line, expected in COMMANDS.items():
        await visit(shlex.split(line), expected)
