"""A scripted ACP agent, for what no real one can be made to do. Its argument is a JSON object of methods.

Each has a list of steps: an `update` to send, a permission to `ask`, an `exit` code, and last a `result` or an `error`.
"""

import json
import sys

script = {
    "initialize": [{"result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}}],
    "session/new": [{"result": {"sessionId": "new"}}],
} | json.loads(sys.argv[1])


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(fields):
    send(method="session/update", params={"sessionId": "any", "update": fields})


for line in sys.stdin:
    request = json.loads(line)
    for step in script.get(request.get("method"), [{"error": {"code": -32601, "message": "No such method"}}]):
        if "update" in step:
            update(step["update"])
        elif "ask" in step:
            options = [{"optionId": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
            send(id="ask", method="session/request_permission", params={"toolCall": step["ask"], "options": options})
            chosen = json.loads(sys.stdin.readline())["result"]["outcome"]["optionId"]
            update(step["ask"] | {"sessionUpdate": "tool_call_update", "status": "completed", "rawOutput": chosen})
        elif "exit" in step:
            sys.exit(step["exit"])
        elif "id" in request:
            send(id=request["id"], **step)
