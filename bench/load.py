"""What `versus.py` measures. It knows only the HTTP API, and is the same for either server."""

import asyncio
import json
import os
import select
import statistics
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

CONNECTIONS, ISSUES, SECONDS = 8, 2000, 5
ASSIGNMENTS, TASKS, AGENTS = 20, 120, 8

# Two calls: it looks its task up on its run, and closes it.
AGENT = r"""
api() { curl -fsS --noproxy '*' -H "Authorization: Bearer $PAPERCLIP_API_KEY" \
    -H "X-Paperclip-Run-Id: $PAPERCLIP_RUN_ID" "$@"; }
run=$(api "$PAPERCLIP_API_URL/api/heartbeat-runs/$PAPERCLIP_RUN_ID")
issue=${run#*\"issueId\":\"}
api -X PATCH -H 'Content-Type: application/json' -d '{"status":"done"}' -o /dev/null \
    "$PAPERCLIP_API_URL/api/issues/${issue%%\"*}"
"""


class Connection:
    """Far lighter than an HTTP library, which would take more of the two cores than the faster server does."""

    def __init__(self, url: str, token: str | None) -> None:
        self._address = urlsplit(url)
        self._headers = f"Host: {self._address.netloc}\r\nContent-Type: application/json\r\n"
        self._headers += f"Authorization: Bearer {token}\r\n" if token else ""
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def raw(self, method: str, path: str, body: object = None) -> bytes:
        if self._streams is None or self._streams[0].at_eof():
            self._streams = await asyncio.open_connection(self._address.hostname, self._address.port)
        (reader, writer), content = self._streams, b"" if body is None else json.dumps(body).encode()
        writer.write(
            f"{method} /api{path} HTTP/1.1\r\n{self._headers}Content-Length: {len(content)}\r\n\r\n".encode() + content
        )
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        reply = await reader.readexactly(int(head.partition(b"content-length:")[2].partition(b"\r")[0]))
        if head[9:10] != b"2":
            raise RuntimeError(f"{method} {path}: {head[9:12].decode()} {reply[:300]!r}")
        return reply

    async def call(self, method: str, path: str, **body: object) -> Any:
        return json.loads(await self.raw(method, path, body if method != "GET" else None))


class Load:
    def __init__(self, url: str, token: str | None, folder: Path) -> None:
        """The server's agents must be able to write in `folder`."""
        self._connections = [Connection(url, token) for _ in range(CONNECTIONS)]
        self._call, self._folder = self._connections[0].call, folder

    async def _company(self, name: str) -> str:
        return f"/companies/{(await self._call('POST', '/companies', name=name))['id']}"

    async def _agent(self, company: str, name: str, script: str) -> str:
        config = {"command": "/bin/sh", "args": ["-c", script], "cwd": str(self._folder)}
        limit = {"heartbeat": {"maxConcurrentRuns": 1}}
        agent = await self._call(
            "POST", f"{company}/agents", name=name, adapterType="process", adapterConfig=config, runtimeConfig=limit
        )
        return str(agent["id"])

    async def _settled(self, company: str) -> None:
        while await self._call("GET", f"{company}/live-runs"):  # noqa: ASYNC110 - it is a black box
            await asyncio.sleep(0.05)

    async def _rate(self, request: Callable[[int], tuple[Any, ...]], *, total: int | None = None) -> float:
        """Requests a second, over all the connections, for so many requests or else for SECONDS."""
        numbers, began, done = count(), time.perf_counter(), 0

        async def keep_asking(connection: Connection) -> None:
            nonlocal done
            while (number := next(numbers)) < (total or 10**9) and (total or time.perf_counter() - began < SECONDS):
                await connection.raw(*request(number))
                done += 1

        await asyncio.gather(*map(keep_asking, self._connections))
        return done / (time.perf_counter() - began)

    async def assignment_ms(self) -> float:
        """From sending the request that creates an assigned issue until the agent's shell has written to a pipe."""
        os.mkfifo(pipe := self._folder / "started")
        pipe.chmod(0o666)
        company, times = await self._company("Assignments"), []
        agent_id = await self._agent(company, "Agent", f"echo > started\n{AGENT}")
        with pipe.open("r+b", buffering=0) as started:
            for number in range(ASSIGNMENTS):
                began = time.perf_counter()
                await self._call(
                    "POST", f"{company}/issues", title=f"Task {number}", status="todo", assigneeAgentId=agent_id
                )
                started.read(1)
                times.append((time.perf_counter() - began) * 1000)
                await self._settled(company)
                # Whatever a further run of the same issue wrote.
                while select.select([started], [], [], 0)[0]:
                    started.read(1)
        pipe.unlink()
        return statistics.median(times)

    async def tasks_per_second(self) -> float:
        """From creating the first task until all are done."""
        company = await self._company("Tasks")
        agents = [await self._agent(company, f"Agent {number}", AGENT) for number in range(AGENTS)]
        began = time.perf_counter()
        for number in range(TASKS):
            await self._call(
                "POST",
                f"{company}/issues",
                title=f"Task {number}",
                status="todo",
                assigneeAgentId=agents[number % AGENTS],
            )
        while await self._call("GET", f"{company}/issues?status=todo,in_progress&limit=1"):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        seconds = time.perf_counter() - began
        if (done := len(await self._call("GET", f"{company}/issues?status=done&limit=500"))) != TASKS:
            raise RuntimeError(f"Only {done} of {TASKS} tasks were done")
        await self._settled(company)
        return TASKS / seconds

    async def requests_per_second(self) -> dict[str, float]:
        company, text = await self._company("Requests"), "A few lines that say what is wanted, and why. " * 5
        issues = f"{company}/issues"
        rates = {
            "create": await self._rate(
                lambda n: ("POST", issues, {"title": f"Issue {n}", "description": text}), total=ISSUES
            )
        }
        pages = [await self._call("GET", f"{issues}?limit=500&offset={offset}") for offset in range(0, ISSUES, 500)]
        ids = [issue["id"] for page in pages for issue in page]
        if len(set(ids)) != ISSUES:
            raise RuntimeError(f"{len(set(ids))} issues were listed, of {ISSUES}")
        rates["read"] = await self._rate(lambda n: ("GET", f"/issues/{ids[n * 37 % ISSUES]}"))
        rates["list"] = await self._rate(lambda _: ("GET", f"{issues}?limit=100"))
        rates["comment"] = await self._rate(
            lambda n: ("POST", f"/issues/{ids[n * 37 % ISSUES]}/comments", {"body": text})
        )
        return rates
