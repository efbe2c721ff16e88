"""Finds a request's route without trying each of several hundred in turn."""

from collections.abc import Sequence
from functools import lru_cache

from starlette.routing import Route, Router, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send

_SHAPES_REMEMBERED = 2000
# No route has more, unless it ends in a part that takes any number.
_MOST_PARTS = 12


def router_of(routes: Sequence[Route | WebSocketRoute], default: ASGIApp) -> ASGIApp:
    """Paths that differ only in their ids have one shape, and can match the same few routes."""
    words = {part for route in routes for part in route.path.split("/")}

    @lru_cache(_SHAPES_REMEMBERED)
    def router_for(shape: str) -> Router:
        possible = [route for route in routes if route.path_regex.match(shape)]
        return Router(possible, redirect_slashes=False, default=default)

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        parts = scope["path"].split("/", _MOST_PARTS)
        await router_for("/".join([part if part in words else "*" for part in parts]))(scope, receive, send)

    return route
