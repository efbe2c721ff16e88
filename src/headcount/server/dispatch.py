"""The one path that every HTTP request takes: authorize, decode, run in a transaction if it writes, answer."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import UUID

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from headcount.base.actor import OWNER_ID, SYSTEM, Actor
from headcount.base.database import DATABASE_AWAY, Database, Tx
from headcount.base.errors import (
    ApiError,
    BadRequest,
    MethodNotAllowed,
    NotFound,
    StatusOnly,
    Unauthorized,
    Unavailable,
)
from headcount.base.http.decoding import MAX_BODY_BYTES, convert, decode_body, decode_query
from headcount.base.http.routing import Route, Who
from headcount.base.http.shapes import Create, Input, snake
from headcount.base.http.transfer import Download, Upload, require_fits, stated_length
from headcount.base.names import shorten
from headcount.base.observing import SUBJECT
from headcount.base.settings import Settings
from headcount.domain.identity.authenticate import Credentials, Target, confirm_for_write
from headcount.domain.identity.passwords import Client
from headcount.domain.workspaces.host_store import ON_ANOTHER_SERVER
from headcount.engine import external
from headcount.integrations.observability import requests
from headcount.integrations.observability.telemetry import Telemetry
from headcount.server import access, project_limits, proxies, refusals
from headcount.server.body_masking import BodyMasking, masked_body
from headcount.server.compression import compress_if_worthwhile
from headcount.server.cookie import SessionCookie
from headcount.server.idempotency import Repeated, create_once
from headcount.server.origins import header

log = logging.getLogger(__name__)

WARNING_HEADER = "Headcount-Warning"


@dataclass(frozen=True)
class Services:
    database: Database
    settings: Settings
    cookie: SessionCookie
    # The owner's token, when a request from this machine without one counts as the board's.
    loopback_token: str | None
    telemetry: Telemetry = field(default_factory=Telemetry)
    masking: BodyMasking = field(default_factory=BodyMasking)


@dataclass
class Exchange:
    """For the few handlers that deal in HTTP itself."""

    services: Services
    request: Request
    reply_headers: dict[str, str] = field(default_factory=dict)

    @property
    def client(self) -> Client:
        return proxies.client_of(self.request, self.services.settings.trusted_proxies)

    @property
    def base_url(self) -> str:
        """Where others reach this server."""
        return self.services.settings.public_url or str(self.request.base_url).removesuffix("/")

    @property
    def idempotency_key(self) -> str | None:
        key = header(self.request, b"idempotency-key")
        return convert({"idempotencyKey": key}, Create, []).idempotency_key if key else None


@dataclass
class _Call:
    route: Route
    credentials: Credentials | None
    actor: Actor
    target: Target | None
    arguments: dict[str, Any]
    warnings: list[str]
    body: Input | None = None
    named: access.Named | None = None


class Endpoint:
    """The ASGI application for one path, with a route for each of its methods."""

    def __init__(self, services: Services, routes: list[Route]) -> None:
        self._services = services
        self._routes = {route.method: route for route in routes}
        names = routes[0].path_params if routes[0].names_company else []
        if names and names[0] not in access.SCOPES:
            raise TypeError(f"{routes[0]}: the first id in a path must say which company it belongs to")
        self._scope = access.SCOPES[names[0]] if names else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        response = await explaining_failure(self._answer, request)
        if not isinstance(response, StreamingResponse):
            await compress_if_worthwhile(request, response)
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        route = self._routes.get("GET" if request.method == "HEAD" else request.method)
        if route is None:
            refusal = error_response(MethodNotAllowed(f"This path takes {', '.join(self._routes)}."))
            refusal.headers["Allow"] = ", ".join(self._routes)
            return refusal
        exchange = Exchange(self._services, request)
        call = _Call(route, None, SYSTEM, None, {}, [])
        try:
            await self._read(call, exchange)
            result = await self._handle(call)
        except ApiError as error:
            await self._audit(call, error)
            raise
        except Exception as error:
            await refusals.require_company(self._services.database, call.target, error)
            raise
        if isinstance(result, Download):
            return StreamingResponse(result.chunks, headers=result.headers)
        status = 200 if isinstance(result, Repeated) else getattr(result, "http_status", route.status)
        response = Response(status_code=204) if status == 204 else json_response(result, status)
        if exchange.reply_headers:
            response.headers.update(exchange.reply_headers)
        if call.warnings:
            response.headers[WARNING_HEADER] = "; ".join(dict.fromkeys(call.warnings))
        return response

    async def _read(self, call: _Call, exchange: Exchange) -> None:
        route, request = call.route, exchange.request
        pairs = request.query_params.multi_items() if request.scope["query_string"] else []
        if route.who is not Who.PUBLIC:
            await self._authorize(call, request, dict(pairs).get("companyId"))
        if self._scope and self._scope.by_key:
            pairs = [pair for pair in pairs if pair[0] != "companyId"]
        if call.actor.status_only and route.writes and not route.status_only:
            raise StatusOnly
        offered = _path_arguments(call, request)
        offered |= {"settings": self._services.settings, "credentials": call.credentials, "exchange": exchange}
        if pairs or route.query_type:
            offered["query"] = decode_query(pairs, route.query_type or Input, call.warnings)
        if route.uploads:
            offered["upload"], call.body = _upload_of(request), Create()
        elif "raw_body" in route.hints:
            offered["raw_body"] = await body_of(request)
        elif route.method != "GET":
            raw = await self._without_secrets(call, await body_of(request, (route.body_type or Input).max_bytes))
            offered["body"] = call.body = decode_body(raw, route.body_type or Input, call.warnings)
        if isinstance(call.body, Create) and (key := exchange.idempotency_key):
            call.body.idempotency_key = key
        call.arguments = {name: value for name, value in offered.items() if name in route.hints}

    async def _authorize(self, call: _Call, request: Request, company_hint: str | None) -> None:
        services, route, db = self._services, call.route, self._services.database.lookup()
        if self._scope:
            reference = request.path_params[route.path_params[0]]
            call.named = access.Named(self._scope, reference, company_hint)
        call.credentials = access.credentials_of(request, services.cookie, services.loopback_token)
        has_body = route.body_type is not None
        call.actor, call.target = await access.identify(db, call.credentials, call.named, has_body=has_body)
        await self._note_caller(call)
        # It may note a contact, and so wait for a row's lock, which no lookup may do.
        await access.authorize(services.database.reader(), call.actor, route.who, route.role, call.named, call.target)
        if call.actor.project_ids is not None:
            ids = dict(zip(route.path_params, _path_arguments(call, request).values(), strict=True))
            project_limits.require_open(route.method, route.path)
            await project_limits.require_in_sight(services.database.reader(None, call.actor), ids, request.path_params)

    async def _note_caller(self, call: _Call) -> None:
        """Its logs and its span name the issue in its path, and the agent and run that call, or else are called on."""
        if not SUBJECT.get():
            return
        actor, target = call.actor, call.target
        if target and self._scope:
            requests.note(company_id=target.company_id)
        named = {self._scope.noun: target.id} if target and self._scope else {}
        requests.note(
            company_id=actor.company_id,
            agent_id=actor.agent_id or named.get("agent"),
            issue_id=named.get("issue") or actor.run_issue_id,
            run_id=None if actor.agent_id else named.get("run"),
        )
        await requests.note_run(self._services.database, actor.run_id)

    async def _audit(self, call: _Call, error: ApiError) -> None:
        database = self._services.database
        if call.actor is SYSTEM:
            await refusals.of_stranger(database, call.route, error, call.credentials, access.lookup_of(call.named))
        else:
            await refusals.of_caller(database, call.route, error, call.actor, call.target)

    async def _without_secrets(self, call: _Call, raw: bytes) -> bytes:
        if not (call.credentials and call.route.body_type):
            return raw
        services = self._services
        db = services.database.lookup(None, call.actor)
        spellings = await services.masking.spellings(db, services.settings, call.target)
        return masked_body(raw, call.route.body_type, spellings, call.credentials.token, call.warnings)

    def _handle(self, call: _Call) -> Awaitable[object]:
        if "tx" in call.route.hints:
            return self._write(call, lambda tx: call.route.handler(tx=tx, **call.arguments), shared=True)
        if "write" in call.route.hints:
            call.arguments["write"] = partial(self._write, call)
        if "db" in call.route.hints:
            company_id = call.target.company_id if call.target else call.actor.company_id
            call.arguments["db"] = self._services.database.reader(company_id, call.actor)
        return call.route.handler(**call.arguments)

    async def _write(
        self,
        call: _Call,
        change: Callable[[Tx], Awaitable[object]],
        company_id: UUID | None = None,
        *,
        shared: bool = False,
    ) -> object:
        assert call.credentials
        route, target, body = call.route, call.target, call.body
        company_id = target.company_id if target else company_id
        subject = target.id if target and route.reads_ahead else None
        async with self._services.database.transaction(company_id, call.actor, shared=shared, subject=subject) as tx:
            tx.warnings = call.warnings
            tx.actor = await confirm_for_write(tx, call.credentials, call.actor, company_id, after_run=route.after_run)
            access.require_role(tx.actor, route.role)
            if isinstance(body, Create) and body.idempotency_key:
                target_id = target.id if target else company_id
                result = await create_once(tx, route, target_id, body, lambda: change(tx))
            else:
                result = await change(tx)
            await external.after_write(tx, self._services.settings)
            return result


async def explaining_failure(answer: Callable[[Request], Awaitable[Response]], request: Request) -> Response:
    try:
        return await answer(request)
    except ApiError as error:
        return error_response(error)
    except DATABASE_AWAY as error:
        log.warning("The database is away: %s", error)
        return error_response(Unavailable("The database is not answering. Try again shortly."))
    except Exception:
        path = route = requests.route_of(request.scope)
        for name, value in request.path_params.items():
            # Any other part may be a secret, as a sign-in link's code and a webhook's address are.
            if name.endswith("Id") and name != "publicId":
                path = path.replace(f"{{{name}}}", shorten(value, 100))
        log.exception("%s %r failed", request.method, path, extra={"facts": {"route": route}})
        return error_response(ApiError("Something went wrong in Headcount. The server's log has the cause."))


def _path_arguments(call: _Call, request: Request) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for position, name in enumerate(call.route.path_params):
        value = text = request.path_params[name]
        if position == 0 and call.target:
            value = call.target.id
        elif name == "userId" and (text == OWNER_ID or access.as_uuid(text)):
            value = str(access.as_uuid(text) or text)
        elif name.endswith("Id") and name != "publicId" and (value := access.as_uuid(text)) is None:
            raise NotFound(f"There is no {name.removesuffix('Id')} {shorten(text, 100)}.")
        arguments[snake(name)] = value
    return arguments


async def body_of(request: Request, limit: int = MAX_BODY_BYTES) -> bytes:
    body = bytearray()
    require_fits(stated_length(request.headers), limit)
    async for chunk in _chunks_of(request):
        body += chunk
        require_fits(len(body), limit)
    return bytes(body)


def _upload_of(request: Request) -> Upload:
    content_type = request.headers.get("content-type", "")
    return Upload(content_type, stated_length(request.headers), _chunks_of(request))


async def _chunks_of(request: Request) -> AsyncIterator[bytes]:
    try:
        async for chunk in request.stream():
            yield chunk
    except ClientDisconnect:
        raise BadRequest("The connection closed before the body was complete.") from None


def json_response(value: object, status: int) -> Response:
    headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
    return Response(msgspec.json.encode(value), status, headers, "application/json")


def error_response(error: ApiError) -> Response:
    body: dict[str, object] = {"error": error.message, "code": error.code}
    if error.details is not None:
        body["details"] = error.details
    response = json_response(body, error.status)
    if isinstance(error, Unauthorized):
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, Unavailable):
        response.headers["Retry-After"] = "3"
    if error.code == ON_ANOTHER_SERVER:
        # So that a load balancer sends the next try to another.
        response.headers.update({"Connection": "close", "Headcount-Try-Another": "true"})
    if isinstance(error.details, dict) and "retryAfterSec" in error.details:
        response.headers["Retry-After"] = str(error.details["retryAfterSec"])
    return response
