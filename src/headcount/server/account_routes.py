"""A person's own account, and the ways in that need no token. Hashing is slow, so it is done between transactions."""

from uuid import UUID

from headcount.base.actor import Actor
from headcount.base.database import Reader, Tx
from headcount.base.errors import Forbidden, Unauthorized, Unprocessable
from headcount.base.http.decoding import invalid
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.shapes import Ok
from headcount.domain.identity import account_store, accounts, model, passwords, session_store, sessions
from headcount.domain.identity.authenticate import Credentials
from headcount.domain.identity.model import Account
from headcount.domain.identity.tokens import token_hash
from headcount.domain.people import invitations
from headcount.domain.people.model import Invitation
from headcount.server.dispatch import Exchange
from headcount.server.origins import check_cookie_use

route = Router("People")


@route("POST", "/auth/session", Who.PUBLIC)
async def sign_in(exchange: Exchange, body: model.SignIn) -> Account:
    """Sign this browser in with a password. It works only from the app's own pages. 429 after too many wrong ones."""
    check_cookie_use(exchange.request)
    database = exchange.services.database
    login = await passwords.check(database, body.email, body.password, exchange.client)
    async with database.transaction(None, Actor(login.id)) as tx:
        await passwords.require_unchanged(tx, login)
        return await _start_session(tx, exchange)


@route("POST", "/auth/keys", Who.PUBLIC, status=201)
async def log_in(exchange: Exchange, body: model.KeyRequest) -> model.IssuedKey:
    """Trade a password for a key, as `headcount login` does."""
    database = exchange.services.database
    login = await passwords.check(database, body.email, body.password, exchange.client)
    async with database.transaction(None, Actor(login.id)) as tx:
        await passwords.require_unchanged(tx, login)
        return await accounts.issue_key(tx, body.name)


@route("POST", "/auth/invitation", Who.PUBLIC)
async def read_invitation(db: Reader, body: model.Code) -> Invitation:
    """What an invitation's code is for. The code is in the body so that no proxy logs it."""
    return await invitations.with_code(db, body.code)


@route("POST", "/auth/invitation/accept", Who.PUBLIC)
async def accept_invitation(db: Reader, exchange: Exchange, body: model.Acceptance) -> Account:
    """Join a company and sign this browser in: with a `name` as a new account, and without as one that exists."""
    check_cookie_use(exchange.request)
    database = exchange.services.database
    company_id = (await invitations.with_code(db, body.code)).company_id
    try:
        login = None if body.name else await passwords.check(database, body.email, body.password, exchange.client)
    except Unauthorized as refusal:
        raise Unauthorized(f"{refusal.message} To make a new account, give a name too.", code=refusal.code) from None
    password_hash = login.password_hash if login else await passwords.hashed(body.password)
    async with database.transaction(company_id) as tx:
        invitation = await invitations.with_code(tx, body.code)
        if login:
            await passwords.require_unchanged(tx, login)
        user_id = login.id if login else await account_store.insert(tx, str(body.name), body.email, password_hash)
        with tx.acting_as(Actor(user_id)):
            await invitations.accept(tx, invitation)
            return await _start_session(tx, exchange)


@route("POST", "/auth/password-reset", Who.PUBLIC)
async def reset_password(db: Reader, exchange: Exchange, body: model.PasswordReset) -> Account:
    """Set a password with a reset link's code, and sign this browser in. All other sessions and keys end."""
    check_cookie_use(exchange.request)
    holder = await accounts.holder_of_reset(db, body.code)
    password_hash = await passwords.hashed(body.password)
    async with exchange.services.database.transaction(None, Actor(holder.id)) as tx:
        await accounts.reset_password(tx, await accounts.holder_of_reset(tx, body.code), password_hash)
        return await _start_session(tx, exchange)


async def _start_session(tx: Tx, exchange: Exchange) -> Account:
    cookie, request = exchange.services.cookie, exchange.request
    if held := cookie.read(request):
        await sessions.end_session(tx, held)
    exchange.reply_headers |= cookie.setting(request, await sessions.start(tx, exchange.client))
    return await account_store.get(tx, tx.actor.id)


@route("GET", "/account", Who.BOARD, role="person")
async def get_account(db: Reader) -> Account:
    """Your own account."""
    return await account_store.get(db, db.actor.id)


@route("PATCH", "/account", Who.BOARD, role="person")
async def rename_account(tx: Tx, body: model.AccountPatch) -> Account:
    """Change your name."""
    return await accounts.rename(tx, body.name)


@route("POST", "/account/password", Who.BOARD, role="person")
async def change_password(
    db: Reader, write: Write, credentials: Credentials, exchange: Exchange, body: model.PasswordChange
) -> Account:
    """Set your password, and with `email` what you sign in as. Your other sessions end, and your keys stay."""
    account, login = await account_store.get(db, db.actor.id), None
    if not (email := body.email or account.email):
        raise invalid(["email"], "this field is required with a first password")
    # Whoever can read the owner's token needs no password to prove who they are.
    if account.email and not credentials.is_owner_token(db.actor):
        if body.current_password is None:
            raise Unprocessable("Give your current password too.")
        try:
            login = await passwords.check(
                exchange.services.database, account.email, body.current_password, exchange.client
            )
        except passwords.WrongPassword as wrong:
            raise Forbidden("The current password is wrong.", code=wrong.code) from None
    password_hash = await passwords.hashed(body.password)

    async def change(tx: Tx) -> Account:
        if login:
            await passwords.require_unchanged(tx, login)
        return await accounts.change_password(tx, email, password_hash, credentials.token)

    return await write(change)


@route("GET", "/account/sessions", Who.BOARD, role="person")
async def list_browser_sessions(db: Reader, credentials: Credentials) -> list[model.BrowserSession]:
    """The browsers that are signed in as you, newest first."""
    return await session_store.live(db, db.actor.id, token_hash(credentials.token))


@route("DELETE", "/account/sessions/{sessionId}", Who.BOARD, role="person")
async def revoke_session(tx: Tx, session_id: UUID) -> Ok:
    """Sign one of your browsers out."""
    await sessions.revoke(tx, session_id)
    return Ok()


@route("GET", "/account/keys", Who.BOARD, role="person")
async def list_own_keys(db: Reader) -> list[model.Key]:
    """Your working keys."""
    return await account_store.working_keys(db, db.actor.id)


@route("POST", "/account/keys", Who.BOARD, role="person", status=201)
async def create_own_key(tx: Tx, body: model.NewBoardKey) -> model.IssuedKey:
    """Make a key that acts as you, with whatever roles you have when it is used. It is shown this once."""
    return await accounts.issue_key(tx, body.name)


@route("DELETE", "/account/keys/{keyId}", Who.BOARD, role="person")
async def revoke_own_key(tx: Tx, key_id: UUID) -> Ok:
    """Revoke one of your keys, and the sessions that it opened."""
    await accounts.revoke_key(tx, key_id)
    return Ok()
