"""The ASGI application: the route table mounted under /api."""

from collections import defaultdict
from functools import partial

from starlette import routing
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from headcount.base.errors import NotFound
from headcount.base.http.routing import Route
from headcount.server import live_events
from headcount.server.dispatch import Endpoint, Services, error_response
from headcount.server.routes import ROUTES


def create_app(services: Services) -> ASGIApp:
    by_path: dict[str, list[Route]] = defaultdict(list)
    for route in ROUTES:
        by_path[route.path].append(route)
    # `/agents/me` must be tried before `/agents/{agentId}`.
    paths = sorted(by_path, key=lambda path: path.count("{"))
    mounted: list[routing.BaseRoute] = [
        routing.Route("/api" + path, Endpoint(services, by_path[path])) for path in paths
    ]
    mounted.append(routing.WebSocketRoute("/api" + live_events.PATH, partial(live_events.stream_events, services)))
    return routing.Router(mounted, redirect_slashes=False, default=_no_such_route)


async def _no_such_route(scope: Scope, receive: Receive, send: Send) -> None:
    refusal = NotFound("There is no such route. /api/openapi.json lists them all.")
    await (WebSocketClose() if scope["type"] == "websocket" else error_response(refusal))(scope, receive, send)
