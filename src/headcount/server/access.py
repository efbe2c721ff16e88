"""Who is calling, which company the call belongs to, and whether the two go together."""

import ipaddress
import re
from dataclasses import dataclass, replace
from urllib.parse import urlsplit
from uuid import UUID

from starlette.requests import HTTPConnection

from headcount.base.actor import Actor
from headcount.base.database import Reader
from headcount.base.errors import BadRequest, Forbidden, NotFound, Unauthorized, Unprocessable
from headcount.base.http.routing import Who
from headcount.base.names import shorten, url_key
from headcount.domain.identity.authenticate import Credentials, Target, authenticate, note_contact
from headcount.domain.identity.store import NOTHING, Lookup
from headcount.domain.runs import external_store
from headcount.server.cookie import SessionCookie
from headcount.server.origins import check_cookie_use


@dataclass(frozen=True)
class Scope:
    """A kind of id that can come first in a path."""

    noun: str
    table: str
    # The condition that finds it by url key, for those that have one.
    by_key: str | None = None


SCOPES = {
    "companyId": Scope("company", "companies"),
    "agentId": Scope("agent", "agents", "url_key = $3 AND standing <> 'terminated'"),
    "goalId": Scope("goal", "goals"),
    "projectId": Scope("project", "projects", "url_key = $3"),
    "issueId": Scope("issue", "issues"),
    "runId": Scope("run", "runs"),
    "secretId": Scope("secret", "secrets"),
    "modelAccountId": Scope("model account", "model_accounts"),
    "approvalId": Scope("approval", "approvals"),
    "attachmentId": Scope("attachment", "attachments"),
    "workProductId": Scope("work product", "work_products"),
    "chainId": Scope("chain", "chains"),
    "escalationId": Scope("escalation", "escalations"),
    "labelId": Scope("label", "labels"),
    "executionWorkspaceId": Scope("execution workspace", "execution_workspaces"),
}

_IDENTIFIER = re.compile(r"[A-Za-z]{1,20}-[0-9]{1,10}")


def as_uuid(text: str) -> UUID | None:
    try:
        return UUID(text)
    except ValueError:
        return None


def credentials_of(
    connection: HTTPConnection, cookie: SessionCookie, loopback_token: str | None, token: str | None = None
) -> Credentials:
    """`loopback_token` stands in for a missing one when the server was told to trust this machine."""
    if header := connection.headers.get("authorization"):
        scheme, _, token = header.partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Unauthorized("The Authorization header must read: Bearer <token>.")
    if not token and loopback_token and is_from_this_machine(connection):
        token = loopback_token
    if not token and (session := cookie.read(connection)):
        check_cookie_use(connection)
        return Credentials(session, is_session=True)
    if not token:
        raise Unauthorized("Send a token as `Authorization: Bearer <token>`. `headcount token` prints the owner's.")
    stated_run = connection.headers.get("x-paperclip-run-id")
    if stated_run and as_uuid(stated_run) is None:
        raise BadRequest("X-Paperclip-Run-Id must be a run's id.")
    return Credentials(token.strip(), UUID(stated_run) if stated_run else None)


def is_from_this_machine(connection: HTTPConnection) -> bool:
    """A proxy, and a web page in the owner's browser, also connect from loopback. Their headers give them away."""
    headers = connection.headers
    host = headers.get("host", "")
    if "forwarded" in headers or "x-forwarded-for" in headers or headers.get("origin") not in (None, f"http://{host}"):
        return False
    try:
        named = urlsplit(f"//{host}").hostname or ""
        addresses = [connection.client.host if connection.client else "", *([] if named == "localhost" else [named])]
        return all(ipaddress.ip_address(address).is_loopback for address in addresses)
    except ValueError:
        return False


async def authorize(
    db: Reader,
    credentials: Credentials,
    who: Who,
    scope: Scope | None,
    reference: str,
    company_hint: str | None,
    *,
    has_body: bool = False,
) -> tuple[Actor, Target | None]:
    """One query for the caller and for what the path names. To an agent, another company's id is an unknown id."""
    lookup = _lookup(scope, reference, company_hint) if scope else NOTHING
    if has_body:
        lookup = replace(lookup, with_secrets_revision=True)
    actor, target = await authenticate(db, credentials, lookup)
    if who is Who.BOARD and actor.agent_id:
        raise Forbidden("Only the board can do this.")
    if who is Who.AGENT and not actor.agent_id:
        raise Unauthorized("This needs an agent's key or a run's token.")
    if scope is None or (target and actor.company_id in (None, target.company_id)):
        await note_contact(db, actor)
        # A read keeps a run open only if it names the run. Otherwise a restarted agent that polls for work would
        # keep its dead predecessor's issue locked for ever.
        if actor.run_id and actor.run_is_external and not actor.run_is_implied:
            await external_store.hear(db, actor.run_id)
        return actor, target
    if scope.table == "companies" and actor.agent_id:
        raise Forbidden("An agent can reach only its own company.")
    shown = shorten(reference, 100)
    if scope.by_key and not (as_uuid(reference) or actor.agent_id or company_hint):
        raise Unprocessable(f"{shown!r} is not an id. To find the {scope.noun} by its url key, add ?companyId=.")
    raise NotFound(f"There is no {scope.noun} {shown}.")


def _lookup(scope: Scope, reference: str, company_hint: str | None) -> Lookup:
    select = f"SELECT id, {'id AS ' if scope.table == 'companies' else ''}company_id FROM {scope.table} WHERE"
    if row_id := as_uuid(reference):
        return Lookup(f"{select} id = $3", (row_id,))
    if scope.table == "issues" and _IDENTIFIER.fullmatch(reference):
        return Lookup(f"{select} identifier = $3", (reference.upper(),))
    if scope.by_key:
        sql = f"{select} {scope.by_key} AND company_id = coalesce(holder.company_id, $4)"
        return Lookup(sql, (url_key(reference), as_uuid(company_hint or "")))
    return NOTHING
