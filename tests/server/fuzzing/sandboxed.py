"""Every operation, called with generated input as the board and as an agent. `test_openapi.py` runs this."""

import asyncio
import logging
import os
import random
from collections import Counter
from contextlib import AsyncExitStack

import pytest
import requests
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from headcount.base.http.routing import Who
from headcount.server.openapi import openapi_document
from headcount.server.routes import ROUTES
from tests.server.fuzzing import cases, generation
from tests.server.world import harm_of
from tests.support import sandbox

sandbox.require_inside()

TAGS = [tag for tag in os.environ.get("HEADCOUNT_FUZZ_TAGS", "").split(",") if tag]
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


class Fuzzer:
    def __init__(self, new_world, session):
        self._new_world, self._session = new_world, session
        self._schema = schemathesis.openapi.from_dict(openapi_document(ROUTES))
        self._world, self._parts = None, AsyncExitStack()
        self.findings = {}
        self.statuses = Counter()
        # Each is a route and a caller.
        self.tried, self.served = set(), set()

    async def cover(self, tag):
        routes = [route for route in ROUTES if route.tag == tag]
        reads = [route for route in routes if route.method == "GET"]
        writes = sorted((route for route in routes if route.method != "GET"), key=harm_of)
        harmful = [route for route in writes if any(harm_of(route)[1:])]
        async with self._parts:
            await self._renew(tag)
            # Reads follow the writes, so that they meet what was generated.
            for route in [*(route for route in writes if route not in harmful), *reads, *harmful]:
                await self._fuzz(route)

    async def _renew(self, tag):
        await self._parts.aclose()
        _, self._world = await self._parts.enter_async_context(self._new_world(tag))

    async def _fuzz(self, route):
        operation = self._schema["/api" + route.path][route.method]
        generated = await asyncio.to_thread(generation.generated, operation)
        callers = {Who.PUBLIC: ["nobody"], Who.BOARD: ["board"], Who.AGENT: ["agent"]}.get(
            route.who, ["agent", "board"]
        )
        if "agent" in callers and (await self._world.run.api.send("GET", "/agents/me")).is_error:
            await self._renew(route.tag)
        await self._send_all(route, operation, generated, callers)
        if not route.path.startswith("/auth/") and not any((str(route), caller) in self.served for caller in callers):
            # Earlier operations have used up what this one needs.
            await self._renew(route.tag)
            await self._send_all(route, operation, generated, callers)

    async def _send_all(self, route, operation, generated, callers):
        world, chance = self._world, random.Random(f"{generation.SEED} {route}")
        if path := world.before.get(str(route)):
            await world.company.board.send("POST", path)
        for caller in callers:
            for case in generated:
                # In a thread, since it may draw from Hypothesis.
                await self._send(route, caller, await asyncio.to_thread(cases.fitted, case, route, world, chance))
            if (str(route), caller) not in self.served:
                await self._send(route, caller, cases.example(operation, route, world))

    async def _send(self, route, caller, case):
        board = self._world.company.board
        headers = {"nobody": {}, "board": board.headers, "agent": self._world.run.api.headers}[caller]
        self._session.cookies.clear()
        response = await asyncio.to_thread(
            case.call, str(board.http.base_url), self._session, headers, timeout=60, allow_redirects=False
        )
        self.statuses[response.status_code] += 1
        self.tried.add((str(route), caller))
        if response.status_code < 300:
            self.served.add((str(route), caller))
        try:
            case.validate_response(response, checks=CHECKS)
        except FailureGroup as group:
            for failure in group.exceptions:
                sent = f"as {caller}: {case.path_parameters} {case.query} {case.headers} {case.body!a}"
                self.findings.setdefault(f"{route}: {failure.title}", f"{failure.message[:500]}\n{sent[:1500]}")

    def share_served(self, caller):
        tried = {each for each in self.tried if each[1] == caller}
        return len(tried & self.served) / len(tried) if tried else 1


@pytest.fixture
def session():
    with requests.Session() as opened:
        opened.trust_env = False
        yield opened


async def test_every_operation(new_world, session, caplog):
    fuzzer = Fuzzer(new_world, session)
    tags = TAGS or list(dict.fromkeys(route.tag for route in ROUTES))
    for tag in tags:
        known = len(fuzzer.findings)
        await fuzzer.cover(tag)
        for record in (record for record in caplog.records if record.levelno >= logging.ERROR):
            fuzzer.findings.setdefault(
                f"{tag} logged {record.msg} {record.exc_info and record.exc_info[0]}", (record.exc_text or "")[-1200:]
            )
        caplog.clear()
        print(f"{tag}: {fuzzer.statuses.total()} requests so far", flush=True)
        for name, story in list(fuzzer.findings.items())[known:]:
            print(f"FOUND {name}\n{story}\n", flush=True)

    print(f"Statuses: {sorted(fuzzer.statuses.items())}\nNever served: {sorted(fuzzer.tried - fuzzer.served)}")
    print({caller: round(fuzzer.share_served(caller), 2) for caller in ("board", "agent")})
    assert list(fuzzer.findings) == []
    assert {route for route, _ in fuzzer.tried} == {str(route) for route in ROUTES if route.tag in tags}
    if not TAGS:
        assert fuzzer.share_served("board") > 0.9
        assert fuzzer.share_served("agent") > 0.7
