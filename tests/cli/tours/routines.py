import shlex

TAGS = ("Routines",)
# For outsiders.
UNREACHED = ("POST /routine-triggers/public/{publicId}/fire",)
VERBATIM = ("trigger add", "trigger rotate", "routine show")
COMMANDS = {
    "routine list": "No routines",
    "trigger preview '0 9 * * 1-5' --timezone Europe/Paris": "Mon 2031-03-17 09:00 CET",
    "routine create 'Sweep {{room}}' --default room=hall --assignee Ada --cron '0 0 * * *'": "At 00:00 every day (UTC)",
    "routine update Sweep --when-open skip --env LEVEL=2": "revision 2",
    "routine run Sweep --set room=forge --payload '{\"by\": 1}'": "made ACM-1",
    "routine run Sweep": "skipped. ACM-1 was still open.",
    "routine firings Sweep": "made ACM-1",
    "routine firings Sweep FIRST": '"by": 1',
    "routine revisions Sweep": "Changed the concurrency policy, env",
    "routine restore Sweep 1": "as it was at revision 1",
    "trigger add Sweep --webhook github": "Copy the secret now",
    "trigger rotate Sweep 2 --grace 60": "Secret:",
    "trigger update Sweep 1 --off": "(UTC), off",
    "routine show Sweep": "2. A webhook with a GitHub signature",
    "trigger delete Sweep 2": "Deleted",
    "routine pause Sweep": "is paused",
    "routine resume Sweep": "is active",
    "routine archive Sweep": "is archived",
    "issue update 1 --status cancelled": "ACM-1",
    "routine delete Sweep": "Deleted the routine",
    "activity --limit 100": 'fired the routine "Sweep {{room}}": made ACM-1',
}


async def take_tour(cli, acme, visit, folder):
    await acme.board.post(f"{(await acme.agent('Ada')).path}/pause")
    for line, expected in COMMANDS.items():
        if "FIRST" in line:
            first = (await acme.activity(action="routine.fired"))[0]["details"]["routineRunId"]
            line = line.replace("FIRST", first[:8])
        await visit(shlex.split(line), expected)
