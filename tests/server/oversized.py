"""Requests past each limit, as bytes, for `test_limits.py` and `bench/limits.py`."""

import asyncio
import json
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from tests.support.packages import inline, zipped

_ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))
_FORM = {"Content-Type": "multipart/form-data; boundary=b"}
_MCP = {"Accept": "application/json, text/event-stream"}
# Stated and never sent, so a server that waited for it would never answer.
_A_TERABYTE = {"Content-Length": str(2**40)}


@dataclass(frozen=True)
class Oversized:
    request: bytes
    status: int
    says: str


async def cases(company):
    """By name."""
    issue, issues = f"/api/issues/{(await company.issue())['id']}", f"/api{company.path}/issues"
    part = b'--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n'
    call = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_tasks", "arguments": {"q": '

    def post(path, body=b"", headers=None):
        return request("POST", path, company.board.headers | (headers or {}), body)

    def importing(source):
        return post("/api/companies/import", {"source": source})

    def settings(text):
        return importing(inline({"COMPANY.md": f"---\nname: A\n{text}---\n"}))

    skill = {"name": "Bomb", "markdown": f"---\n{_ALIASES}---\n"}
    brackets = {"name": "Deep", "markdown": f"---\na: {'[' * 15_000}\n---\n"}
    chunked = post(issues, headers={"Transfer-Encoding": "chunked"})
    return {
        "A stated length of 1 TiB": Oversized(post(issues, headers=_A_TERABYTE), 413, "1 MiB"),
        "The same, for an upload": Oversized(post(f"{issue}/attachments", b"", _FORM | _A_TERABYTE), 413, "100 MiB"),
        "The same, for an import": Oversized(post("/api/companies/import", b"", _A_TERABYTE), 413, "too large"),
        "The same, for signing in": Oversized(request("POST", "/api/auth/session", _A_TERABYTE), 413, "too large"),
        "The same, for MCP": Oversized(post("/mcp", b"", _MCP | _A_TERABYTE), 413, ""),
        "A body in chunks that never ends": Oversized(chunked + b"100001\r\n" + b" " * 0x100001, 413, "1 MiB"),
        "JSON nested 500,000 deep": Oversized(post(issues, b"[" * 500_000), 400, "at most 32 levels"),
        "The same, in an MCP call": Oversized(post("/mcp", call + b"[" * 500_000, _MCP), 400, ""),
        "A number of 500,000 digits": Oversized(post(issues, b'{"title": %b}' % (b"9" * 500_000)), 400, "JSON"),
        "A title of 900,000 spaces": Oversized(post(issues, {"title": " " * 900_000}), 400, "title"),
        "A form of 15,000 parts": Oversized(post(f"{issue}/attachments", part * 15_000, _FORM), 413, "100 parts"),
        "A query string of 70 KB": Oversized(request("GET", "/api/health?" + "a=1&" * 17_500, {}), 431, "64 KiB"),
        "7,000 headers": Oversized(request("GET", "/", {f"X-{n:04}": "1" for n in range(7000)}), 431, "64 KiB"),
        "A header that never ends": Oversized(b"GET / HTTP/1.1\r\nX: " + b"x" * 70_000, 431, "64 KiB"),
        "A skill whose aliases make 60 billion values": Oversized(
            post(f"/api{company.path}/skills", skill), 422, "expands"
        ),
        "The same, in a package": Oversized(settings(_ALIASES), 422, "aliases expand"),
        "YAML nested 100,000 deep": Oversized(settings("a: " + "[" * 100_000 + "\n"), 422, "line 3"),
        "A skill with 15,000 open brackets": Oversized(post(f"/api{company.path}/skills", brackets), 422, "32 levels"),
        "A zip that unpacks to 201 MiB": Oversized(importing(zipped({"a": bytes(201 * 2**20)})), 422, "200 MiB"),
    }


def request(method, path, headers, body=b""):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    length = {"Content-Length": len(body)} if body else {}
    headers = {"Host": "localhost", "Content-Type": "application/json", **length, **headers}
    lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + body


async def answer_to(url, raw):
    """The status and the body. Unlike an HTTP client, this listens before its request is whole."""
    address = urlsplit(url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    try:
        writer.write(raw)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
        return int(head.split()[1]), body.decode()
    finally:
        writer.transport.abort()
