"""The ASGI application: the route table under /api, MCP at /mcp, models at /gateway, and the web app elsewhere."""

from collections import defaultdict
from collections.abc import Awaitable
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from starlette import routing
from starlette.requests import HTTPConnection, Request
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from headcount.base.errors import ApiError, Forbidden, NotFound
from headcount.base.http.routing import Route
from headcount.integrations.observability.requests import METRICS_PATH, observing_requests
from headcount.runtimes.gateway import PATH as GATEWAY_PATH
from headcount.server import live_events, mcp_endpoint, observability, origins, sign_in
from headcount.server.dispatch import Endpoint, Services, error_response, explaining_failure
from headcount.server.router import router_of
from headcount.server.routes import ROUTES
from headcount.server.web import files, pages


def create_app(services: Services, gateway: ASGIApp) -> ASGIApp:
    api, other = _api(services), partial(_other, files.build_folder())
    beside_api = [
        routing.Route(GATEWAY_PATH + "/{path:path}", gateway),
        routing.Route(mcp_endpoint.PATH, mcp_endpoint.McpEndpoint(router_of(api, other))),
        routing.Route(METRICS_PATH, partial(explaining_failure, partial(observability.scrape, services))),
    ]
    router = router_of([*beside_api, *api], other)
    settings = services.settings
    names = (settings.host, urlsplit(settings.public_url or "").hostname, *settings.allowed_hosts)
    allowed_hosts = frozenset(name.lower().removesuffix(".") for name in names if name)

    def app(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        try:
            origins.check_address(HTTPConnection(scope), allowed_hosts)
        except Forbidden as refusal:
            return _refuse(refusal, scope, receive, send)
        return router(scope, receive, send)

    is_observed = settings.otel or settings.metrics or settings.sentry or settings.log_format == "json"
    if is_observed or settings.log_level == "debug":
        return observing_requests(app, services.database, services.telemetry)
    return app


def _api(services: Services) -> list[routing.Route | routing.WebSocketRoute]:
    by_path: dict[str, list[Route]] = defaultdict(list)
    for route in ROUTES:
        by_path[route.path].append(route)
    # `/agents/me` must be tried before `/agents/{agentId}`.
    paths = sorted(by_path, key=lambda path: path.count("{"))
    return [
        *(routing.Route("/api" + path, Endpoint(services, by_path[path])) for path in paths),
        routing.Route(sign_in.LINK_PATH, partial(explaining_failure, partial(sign_in.follow_link, services))),
        routing.WebSocketRoute("/api" + live_events.PATH, partial(live_events.stream_events, services)),
    ]


async def _other(build: Path, scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "websocket" or f"{scope['path']}/".startswith("/api/"):
        await _refuse(NotFound("There is no such route. /api/openapi.json lists them all."), scope, receive, send)
    else:
        response = await pages.answer(build, Request(scope))
        await response(scope, receive, send)


async def _refuse(refusal: ApiError, scope: Scope, receive: Receive, send: Send) -> None:
    await (WebSocketClose() if scope["type"] == "websocket" else error_response(refusal))(scope, receive, send)
