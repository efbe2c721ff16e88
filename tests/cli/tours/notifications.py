import shlex
from contextlib import closing

from tests.support.receiver import Receiver

TAGS = ("Notifications",)
UNREACHED = ()
VERBATIM = ("channel add", "channel rotate")
COMMANDS = {
    "channel add webhook Pager --needs hire,review --event 'goal.*'": "Signing secret: whsec_",
    "channel test Pager": "Delivered.",
    "channel history Pager": "A test from Headcount",
    "channel retry Pager MESSAGE": "Queued again",
    "channel rotate Pager": "Signing secret:",
    "channel update Pager --off --needs all": "Updated",
    "channel list": "Pager webhook 127.0.0.1 the board off",
    "channel delete Pager": "Deleted",
    "activity": "tested the channel Pager",
}


async def take_tour(cli, acme, visit, folder):
    with closing(Receiver().start()) as receiver:
        cli.typed = f"{receiver.url}/hook"
        for line, expected in COMMANDS.items():
            if "MESSAGE" in line:
                line = line.replace("MESSAGE", receiver.requests[0].json["id"][:8])
            await visit(shlex.split(line), expected)
