"""Who is calling, which company the call belongs to, and whether the two go together."""

import ipaddress
import re
from dataclasses import dataclass, replace
from urllib.parse import urlsplit
from uuid import UUID

from starlette.requests import HTTPConnection

from headcount.base.actor import Actor
from headcount.base.database import Reader
from headcount.base.errors import ApiError, BadRequest, Forbidden, NotFound, Unauthorized, Unprocessable
from headcount.base.http.routing import Need, Who
from headcount.base.names import shorten, url_key
from headcount.domain.identity.authenticate import Credentials, Target, authenticate, note_contact
from headcount.domain.identity.store import NOTHING, Lookup
from headcount.domain.runs import external_store
from headcount.server.cookie import SessionCookie
from headcount.server.origins import check_cookie_use, header


@dataclass(frozen=True)
class Scope:
    """A kind of id that can come first in a path."""

    noun: str
    table: str
    # The condition that finds it by url key, for those that have one.
    by_key: str | None = None


@dataclass(frozen=True)
class Named:
    """The first id in a path, as it was written."""

    scope: Scope
    reference: str
    # Where to look for a url key.
    company_hint: str | None = None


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
    "routineId": Scope("routine", "routines"),
    "triggerId": Scope("trigger", "routine_triggers"),
    "routineRunId": Scope("routine run", "routine_runs"),
    "channelId": Scope("channel", "notification_channels"),
    "pluginId": Scope("plugin", "plugins"),
    "toolServerId": Scope("tool server", "tool_servers"),
    "toolCallId": Scope("tool call", "tool_calls"),
    "labelId": Scope("label", "labels"),
    "executionWorkspaceId": Scope("execution workspace", "execution_workspaces"),
}

_HOW_TO_PROPOSE = " To propose a change, ask for an approval: change_agent, change_org or budget_override_required."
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
    if authorization := header(connection, b"authorization"):
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Unauthorized("The Authorization header must read: Bearer <token>.")
    if not token and loopback_token and is_from_this_machine(connection):
        token = loopback_token
    if not token and (session := cookie.read(connection)):
        check_cookie_use(connection)
        return Credentials(session, is_session=True)
    if not token:
        raise Unauthorized("Send a token as `Authorization: Bearer <token>`. `headcount token` prints the owner's.")
    stated_run = header(connection, b"x-paperclip-run-id")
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


async def identify(
    db: Reader, credentials: Credentials, named: Named | None, *, has_body: bool = False
) -> tuple[Actor, Target | None]:
    """One query for the caller, for what the path names, and for the caller's role where that is."""
    return await authenticate(db, credentials, replace(lookup_of(named), with_secrets_revision=has_body))


async def authorize(db: Reader, actor: Actor, who: Who, need: Need, named: Named | None, target: Target | None) -> None:
    """To a person as to an agent, another company's id is an unknown id."""
    if who is Who.BOARD and actor.agent_id:
        about_agent = named and named.scope.table == "agents"
        raise Forbidden("Only the board can do this." + (_HOW_TO_PROPOSE if about_agent else ""))
    if who is Who.AGENT and not actor.agent_id:
        raise Unauthorized("This needs an agent's key or a run's token.")
    if named and not (target and (actor.company_id == target.company_id if actor.agent_id else actor.role)):
        raise _out_of_reach(actor, named)
    require_role(actor, need)
    await note_contact(db, actor)
    # A read keeps a run open only if it names the run. Otherwise a restarted agent that polls for work would
    # keep its dead predecessor's issue locked for ever.
    if actor.run_id and actor.run_is_external and not actor.run_is_implied:
        await external_store.hear(db, actor.run_id)


def require_role(actor: Actor, need: Need) -> None:
    """An agent has no role: `Who` and its permissions say what it may do."""
    if actor.agent_id or need == "person":
        return
    if need == "instance_owner":
        actor.require_instance_owner("do this")
    elif not actor.has_role(need):
        held = f"Yours is {actor.role}" if actor.role else "You no longer belong to it"
        raise Forbidden(f"This needs the role of {need} in the company. {held}.", code="role_required")


def _out_of_reach(actor: Actor, named: Named) -> ApiError:
    scope, shown = named.scope, shorten(named.reference, 100)
    if scope.table == "companies" and actor.agent_id:
        return Forbidden("An agent can reach only its own company.")
    if scope.by_key and not (as_uuid(named.reference) or actor.agent_id or named.company_hint):
        return Unprocessable(f"{shown!r} is not an id. To find the {scope.noun} by its url key, add ?companyId=.")
    return NotFound(f"There is no {scope.noun} {shown}.")


def lookup_of(named: Named | None) -> Lookup:
    return _lookup(named.scope, named.reference, named.company_hint) if named else NOTHING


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
