"""A tool's only way in: the REST API, called within this process with the credentials of whoever called the tool."""

import asyncio
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import msgspec
from starlette.types import ASGIApp, Message

from headcount.base.http.shapes import JsonObject


class Refusal(Exception):
    """For the model to read and act on."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def explanation(message: str, code: str, details: Any) -> str:
    return "; ".join(each["message"] for each in details) if code == "validation_error" else message


class Api:
    def __init__(self, routes: ASGIApp, credentials: Mapping[str, str]) -> None:
        self._routes = routes
        self._headers = [(name.encode(), value.encode("latin-1")) for name, value in credentials.items()]
        self.warnings: list[str] = []

    async def get(self, path: str, /, **query: object) -> Any:
        return await self.call("GET", path, query=query)

    async def post(self, path: str, body: JsonObject | None = None) -> Any:
        return await self.call("POST", path, body)

    async def call(
        self, method: str, path: str, body: JsonObject | None = None, query: Mapping[str, object] | None = None
    ) -> Any:
        scope = {
            "type": "http",
            "method": method,
            "path": f"/api{path}",
            "query_string": urlencode(
                {name: each for name, each in (query or {}).items() if each is not None}
            ).encode(),
            "headers": self._headers,
        }
        sent: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request", "body": msgspec.json.encode(body or {})}

        async def send(message: Message) -> None:
            sent.append(message)

        # As over HTTP, a request that has begun runs to its end even if its caller gives up.
        await asyncio.shield(self._routes(scope, receive, send))
        start, *parts = sent
        reply = msgspec.json.decode(b"".join(part["body"] for part in parts))
        if start["status"] >= 400:
            raise Refusal(explanation(reply["error"], reply["code"], reply.get("details")), start["status"])
        self.warnings += [value.decode("latin-1") for name, value in start["headers"] if name == b"headcount-warning"]
        return reply
