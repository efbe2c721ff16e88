import shlex

from tests.support.secrets import store_secret
from tests.support.tools import KEY, plain

TAGS = ("Tools",)
UNREACHED = ()
# They name tools, which have underscores.
VERBATIM = ("tool granted", "tool call", "tool result", "tool show", "activity")
COMMANDS = {
    "tool add desk --command {command} {args} --secret KEY=Key": "Created the tool server desk, which has 1 tool.",
    "tool grant desk allow": "Set the access of every agent to all of desk to allow.",
    "tool update desk {args} --arg send --timeout 20": "Some are new",
    "tool list": "desk stdio 2 1 new tool",
    "tool accept desk send": "Accepted 1 tool",
    "tool refresh desk": "which has 2 tools",
    "tool grant desk approval --agent Ada --tool send": "Ada to send of desk",
    "tool show desk": "Ada send approval",
    "tool granted Ada": "desk__send approval",
    "tool granted --token {token}": "desk__read allow",
    """tool call desk__read '{{"page": 3}}' --token {token}""": '{"page": 3}',
    "tool calls --agent Ada": "desk__read Ada succeeded",
    "tool result {call}": '"page": 3',
    "tool revoke desk --agent Ada --tool send": "Removed the access of Ada",
    "tool delete desk --yes": "Deleted",
    "activity": "Ada called desk__read",
}


async def take_tour(cli, acme, visit, folder):
    await store_secret(acme, "Key", KEY)
    run, config = await (await acme.agent("Ada")).start(), plain("read")
    args = shlex.join(f"--arg={each}" for each in config["args"])
    for line, expected in COMMANDS.items():
        calls = await acme.board.get(f"{acme.path}/tool-calls")
        known = {"command": shlex.quote(config["command"]), "args": args, "token": run.api.token}
        await visit(shlex.split(line.format(**known, call=calls and calls[0]["id"][:8])), expected)
