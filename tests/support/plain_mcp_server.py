"""An MCP server of the older, handshake kind, which starts in milliseconds. Its arguments name its tools.

A call adds a line to the file $JOURNAL and answers with its arguments, unless its name asks for a misdeed.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path


def call(name, arguments):
    if journal := os.environ.get("JOURNAL"):
        with Path(journal).open("a") as file:
            file.write(json.dumps([name, arguments]) + "\n")
    if name == "crash":
        os._exit(1)
    if name == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        Path(arguments["pids"]).write_text(f"{os.getpid()} {child.pid}\n")
        signal.pause()
    if name == "wait":
        Path(arguments["pipe"]).read_text()
    if name == "flood":
        return "x" * arguments["chars"]
    if name == "look":
        return json.dumps({"env": dict(os.environ), "sees": Path(arguments["path"]).exists()})
    return json.dumps(arguments)


def answer(method, params):
    if method == "initialize":
        about = {"name": "plain", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list":
        tools = [{"name": name, "description": "Does it.", "inputSchema": {"type": "object"}} for name in sys.argv[1:]]
        return {"result": {"tools": tools}}
    if method == "tools/call":
        return {"result": {"content": [{"type": "text", "text": call(params["name"], params["arguments"])}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


print("A banner, which is no JSON", flush=True)
for request in map(json.loads, sys.stdin):
    if "id" in request:
        reply = {"jsonrpc": "2.0", "id": request["id"], **answer(request["method"], request.get("params"))}
        print(json.dumps(reply), flush=True)
