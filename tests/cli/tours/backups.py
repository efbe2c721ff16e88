import shlex

TAGS = ("Backups",)
UNREACHED = ()
# They print paths.
VERBATIM = ("backup", "restore")
COMMANDS = {
    "backup list": "No backups yet",
    "backup create": "1 company, 0 agents",
    "backup download headcount --output {file}": "Saved",
    "restore {file} --check": "is whole",
    "backup list --limit 5": "on request",
    "backup delete headcount": "Deleted the backup",
    "retention": "the last 7 Run logs 90 days",
    "retention --daily-backups 0 --run-log-days forever": "off Run logs forever",
    "secret history --instance": "changed how long backups and run logs are kept",
}


async def take_tour(cli, acme, visit, folder):
    for line, expected in COMMANDS.items():
        await visit([word.format(file=folder / "copy.tar.gz") for word in shlex.split(line)], expected)
