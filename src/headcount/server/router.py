"""Finds a request's route without trying each of several hundred in turn."""

from collections.abc import Awaitable, Sequence
from functools import lru_cache

from starlette.routing import Match, Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send

_SHAPES_REMEMBERED = 2000
# No route has more, unless it ends in a part that takes any number.
_MOST_PARTS = 12


def router_of(routes: Sequence[Route | WebSocketRoute], default: ASGIApp) -> ASGIApp:
    """Paths that differ only in their ids have one shape, and can match the same few routes."""
    words = {part for route in routes for part in route.path.split("/")}

    @lru_cache(_SHAPES_REMEMBERED)
    def possible(shape: str) -> list[Route | WebSocketRoute]:
        return [route for route in routes if route.path_regex.match(shape)]

    # No coroutine, since a request passes through each of those whenever it wakes.
    def dispatch(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        parts = scope["path"].split("/", _MOST_PARTS)
        for route in possible("/".join([part if part in words else "*" for part in parts])):
            match, found = route.matches(scope)
            if match is not Match.NONE:
                scope.update(found, route=route)
                # `handle` refuses a method that the route does not take.
                return (route.app if match is Match.FULL else route.handle)(scope, receive, send)
        return default(scope, receive, send)

    return dispatch
