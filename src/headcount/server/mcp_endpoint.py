"""`/mcp`: checks the caller's token, then hands the request to the MCP server."""

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from headcount.base.errors import ApiError, Forbidden, Unauthorized
from headcount.integrations.mcp.api import Api, Refusal
from headcount.integrations.mcp.caller import Caller
from headcount.integrations.mcp.loading import import_with_sdk
from headcount.server.dispatch import error_response

PATH = "/mcp"

# A cookie is not among them, so no web page can act through a signed-in browser.
_CREDENTIAL_HEADERS = ("authorization", "x-paperclip-run-id")


class McpEndpoint:
    def __init__(self, routes: ASGIApp) -> None:
        self._routes = routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            caller = await self._identify(Request(scope))
        except ApiError as refusal:
            await error_response(refusal)(scope, receive, send)
            return
        server = await import_with_sdk("headcount.integrations.mcp.server")
        await server.answer(caller, scope, receive, send)

    async def _identify(self, request: Request) -> Caller:
        headers = request.headers
        if "origin" in headers and headers["origin"].lower().partition("://")[2] != headers.get("host", "").lower():
            raise Forbidden("A page of another origin cannot call this server.", code="cross_site_request")
        if not headers.get("authorization"):
            raise Unauthorized("Send a token as `Authorization: Bearer <token>`. `headcount token` prints the owner's.")
        api = Api(self._routes, {name: headers[name] for name in _CREDENTIAL_HEADERS if name in headers})
        try:
            return Caller(api, await api.get("/cli-auth/me"))
        except Refusal as refusal:
            kind = next((each for each in ApiError.__subclasses__() if each.status == refusal.status), ApiError)
            raise kind(str(refusal)) from None
