"""Signing a browser in and out. The way in by password is in `account_routes.py`."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from headcount.base.clock import timestamp
from headcount.base.database import Tx
from headcount.base.errors import Unauthorized
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Ok, Reply, Timestamp
from headcount.domain.identity import sessions
from headcount.domain.identity.authenticate import Credentials, authenticate
from headcount.server.dispatch import Exchange, Services

LINK_PATH = "/api/auth/sign-in/{code}"

route = Router("Identity")


class SignInLink(Reply):
    # Only the caller knows under which name a browser reaches this server.
    path: str
    expires_at: Timestamp


@route("POST", "/auth/sign-in-links", Who.BOARD, status=201, role="person")
async def create_sign_in_link(tx: Tx, credentials: Credentials) -> SignInLink:
    """A path on this server that signs one browser in, once, within ten minutes. This needs a token, not a session."""
    code, expires_at = await sessions.issue_link(tx, credentials)
    return SignInLink(LINK_PATH.format(code=code), timestamp(expires_at))


@route("DELETE", "/auth/session", Who.BOARD, role="person")
async def sign_out(tx: Tx, credentials: Credentials, exchange: Exchange) -> Ok:
    """End this browser's session. A token is not affected."""
    await sessions.end_session(tx, credentials.token)
    exchange.reply_headers |= exchange.services.cookie.clearing(exchange.request)
    return Ok()


async def follow_link(services: Services, request: Request) -> Response:
    """Outside the route table, because it answers a person with a redirect and writes on a GET."""
    held, token = services.cookie.read(request), None
    # A HEAD comes from a link checker, which must not use the link up.
    if request.method == "GET":
        async with services.database.transaction(None) as tx:
            token = await sessions.redeem_link(tx, request.path_params["code"], Exchange(services, request).client)
            if token and held:
                await sessions.end_session(tx, held)
    headers = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}
    if token:
        return RedirectResponse("/", 303, headers | services.cookie.setting(request, token))
    return RedirectResponse("/" if held and await _is_live(services, held) else "/?signIn=expired", 303, headers)


async def _is_live(services: Services, token: str) -> bool:
    try:
        await authenticate(services.database.reader(), Credentials(token, is_session=True))
    except Unauthorized:
        return False
    return True
