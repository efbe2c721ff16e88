"""Real MCP servers to register, and the gateway as an agent uses it."""

import json
import socket
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn

from tests.support.waiting import until

HERE = Path(__file__).parent
KEY = "shop-key-made-up-4711"


def plain(*tools):
    args = ["-I", "-S", str(HERE / "plain_mcp_server.py"), *tools]
    return {"transport": "stdio", "command": sys.executable, "args": args}


PLAIN_SERVER = plain("count")
SHOP_OVER_STDIO = {"transport": "stdio", "command": sys.executable, "args": ["-I", str(HERE / "shop_mcp_server.py")]}


@asynccontextmanager
async def shop_over_http(journal):
    """Its address. It lets in only the bearer of KEY."""
    from tests.support.shop_mcp_server import shop  # noqa: PLC0415 (the SDK is slow to load)

    inner = shop(journal).streamable_http_app()

    async def app(scope, receive, send):
        if scope["type"] == "http" and dict(scope["headers"]).get(b"authorization") != f"Bearer {KEY}".encode():
            await send({"type": "http.response.start", "status": 401})
            await send({"type": "http.response.body"})
        else:
            await inner(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(config := uvicorn.Config(app, log_config=None, ws="none"))
        config.load()
        server.lifespan = config.lifespan_class(config)
        await server.startup([listener])
        try:
            yield f"http://localhost:{listener.getsockname()[1]}/mcp"
        finally:
            await server.shutdown()


class ToolServer:
    def __init__(self, company, record, journal):
        self.company, self.record, self.journal = company, record, journal
        self.path = f"/tool-servers/{record['id']}"

    @classmethod
    async def register(cls, company, name, config, **fields):
        journal = company.folder / f"{name}.journal"
        journal.touch()
        if config["transport"] == "stdio":
            fields["env"] = {"JOURNAL": str(journal)} | fields.get("env", {})
        record = await company.board.post(f"{company.path}/tool-servers", name=name, **config, **fields)
        return cls(company, record, journal)

    def grant(self, access, tool=None, to=None, expect=None):
        return self.company.board.put(
            f"{self.path}/grants", access=access, tool=tool, agentId=to and to.id, expect=expect
        )

    def change(self, **fields):
        return self.company.board.patch(self.path, **fields)

    @property
    def calls(self):
        return self.journal.read_text().splitlines()


def call(company, run, name, expect=None, **arguments):
    return run.api.post(f"{company.path}/tool-calls", name=name, arguments=arguments, expect=expect)


def text_of(made):
    return "\n".join(part["text"] for part in made["result"]["content"])


async def ended(company, made):
    async def so():
        now = await company.board.get(f"/tool-calls/{made['id']}")
        return now if now["finishedAt"] else None

    return await until(so, "the call to end")


async def asked_approval(company):
    return (await until(lambda: company.board.get(f"{company.path}/approvals", status="pending"), "a request"))[0]


async def over_mcp(api, method, **params):
    headers = api.headers | {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    return (await api.http.post("/mcp", content=request, headers=headers)).json()["result"]
