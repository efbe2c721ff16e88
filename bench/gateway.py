"""Measures what the model gateway adds before the first byte of a reply.

    .venv/bin/python -m bench.gateway

The same streamed call goes to a server on loopback, in turn directly and through a real `headcount up` that has three
budgets over the calling run. Exits with 1 if the target is missed.
"""

import json
import multiprocessing
import statistics
import sys
import tempfile
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from bench.targets import Figure, Instance, report

CALLS = 300
TARGET_MS = 10
# A short prompt, and a coding agent's long conversation.
MESSAGES = {"1 KB": 1, "300 KB": 300}

_EVENTS = (
    {"type": "message_start", "message": {"usage": {"input_tokens": 100}}},
    {"type": "message_delta", "usage": {"output_tokens": 10}},
)


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        reply = "".join(f"data: {json.dumps(event)}\n\n" for event in _EVENTS)
        head = f"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: {len(reply)}\r\n\r\n"
        self.wfile.write((head + reply).encode())


def first_byte_ms(http: HTTPConnection, path: str, token: str, body: bytes) -> float:
    began = time.perf_counter()
    http.request("POST", path, body, {"x-api-key": token})
    reply = http.getresponse()
    reply.read(1)
    elapsed = time.perf_counter() - began
    rest = reply.read()
    if reply.status != 200:
        raise RuntimeError(rest)
    return elapsed * 1000


def start_run(instance: Instance, model_port: int) -> tuple[str, str]:
    """Gives its company's path, and its token."""
    company_id = instance.call("POST", "/companies", name="Bench", budgetMonthlyCents=10**6)["id"]
    company, token_file = f"/companies/{company_id}", instance.folder / "token"
    secret = instance.call("POST", f"{company}/secrets", name="Key", value="a-made-up-key")
    fields = {"provider": "anthropic", "baseUrl": f"http://127.0.0.1:{model_port}", "secretId": secret["id"]}
    account = instance.call("POST", f"{company}/model-accounts", name="Model", **fields)
    arguments = ["-c", 'echo "$ANTHROPIC_API_KEY" > "$0"; sleep 600', str(token_file)]
    config = {"command": "/bin/sh", "args": arguments, "modelAccountId": account["id"]}
    agent = instance.call("POST", f"{company}/agents", name="Agent", adapterConfig=config, budgetMonthlyCents=10**6)
    per_run = {"scopeType": "company", "scopeId": company_id, "metric": "tokens", "windowKind": "run"}
    instance.call("POST", f"{company}/budgets/policies", amount=10**9, **per_run)
    instance.call("POST", f"{company}/issues", title="Task", assigneeAgentId=agent["id"])
    while not (token_file.exists() and token_file.read_text()):
        time.sleep(0.01)
    return company, token_file.read_text().strip()


def main() -> int:
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    multiprocessing.get_context("fork").Process(target=model.serve_forever, daemon=True).start()
    figures: list[Figure] = []
    with tempfile.TemporaryDirectory() as folder, (instance := Instance(Path(folder))).running():
        company, token = start_run(instance, model.server_port)
        direct = HTTPConnection("127.0.0.1", model.server_port)
        for size, count in MESSAGES.items():
            messages = [{"role": "user", "content": [{"type": "text", "text": "A line.\n" * 105}]}] * count
            ask = {"model": "claude-sonnet-4-5", "max_tokens": 1000, "stream": True, "messages": messages}
            body = json.dumps(ask).encode()
            added = [
                first_byte_ms(instance.http, "/gateway/v1/messages", token, body)
                - first_byte_ms(direct, "/v1/messages", token, body)
                for _ in range(CALLS)
            ]
            figures += [
                (f"Added to the first byte, {size}, median", statistics.median(added), TARGET_MS, "ms"),
                ("  95th percentile", statistics.quantiles(added, n=20)[-1], None, "ms"),
            ]
        if len(instance.call("GET", f"{company}/cost-events?limit=1000")) != CALLS * len(MESSAGES):
            raise RuntimeError("Not every call is in the ledger")
    return report(figures)


if __name__ == "__main__":
    sys.exit(main())
