"""Puts refusals in the audit log. Each has a transaction of its own, since the request's was rolled back."""

from uuid import UUID, uuid4

from headcount.base.actor import SYSTEM, Actor
from headcount.base.database import DATABASE_AWAY, Database, Reader
from headcount.base.errors import ApiError, NotFound, Unauthorized
from headcount.base.http.routing import Route
from headcount.base.names import shorten
from headcount.domain.activity import store as activity
from headcount.domain.activity.model import EXCERPT_CHARS
from headcount.domain.identity import store as identity
from headcount.domain.identity.authenticate import Credentials, Target
from headcount.domain.identity.tokens import token_hash

ACTION = "request.refused"


async def of_caller(database: Database, route: Route, error: ApiError, actor: Actor, target: Target | None) -> None:
    """In the log of the caller's own company, and otherwise the instance's. A stranger writes in nobody else's."""
    if error.is_audited or (isinstance(error, Unauthorized) and route.writes):
        company_id = actor.company_id or (target.company_id if target and actor.role else None)
        await _record(database, route, error, actor, company_id, target)


async def of_stranger(
    database: Database, route: Route, error: ApiError, credentials: Credentials | None, lookup: identity.Lookup
) -> None:
    """A write with no working token: an ended run's is put down to that run, and any other to nobody."""
    if not (isinstance(error, Unauthorized) and route.writes):
        return
    db = database.reader()
    run = await identity.run_of_spent_token(db, token_hash(credentials.token)) if credentials else None
    actor = Actor(None, run["agent_id"], run["company_id"], run["id"]) if run else SYSTEM
    found = await identity.look_up(db, lookup, actor.company_id)
    target = Target(found["id"], found["company_id"]) if found and found["id"] else None
    if company_id := actor.company_id or (target.company_id if target else None):
        await _record(database, route, error, actor, company_id, target)


async def of_outsider(database: Database, route: Route, error: ApiError, target: Target) -> None:
    """A public route's own check has failed."""
    await _record(database, route, error, SYSTEM, target.company_id, target)


async def require_company(database: Database, target: Target | None, failure: Exception) -> None:
    """A company can be deleted while a request waits for its lock. Whatever then fails, that is the cause."""
    if target and not isinstance(failure, DATABASE_AWAY) and await _is_deleted(database.reader(), target.company_id):
        raise NotFound("There is no such company: it has just been deleted.") from None


async def _is_deleted(db: Reader, company_id: UUID | None) -> bool:
    return company_id is not None and not await db.value("SELECT true FROM companies WHERE id = $1", company_id)


async def _record(
    database: Database, route: Route, error: ApiError, actor: Actor, company_id: UUID | None, target: Target | None
) -> None:
    # Once without the lock, so that a flood of refusals does not hold the company's writes up.
    if not await activity.ration_left(database.reader(None, actor), company_id, ACTION):
        return
    target_id = target.id if target and target.company_id == company_id else None
    details: dict[str, object] = {
        "route": str(route),
        "status": error.status,
        "code": error.code,
        "message": shorten(error.message, EXCERPT_CHARS),
        "targetId": target_id,
    }
    async with database.transaction(company_id, actor) as tx:
        if await _is_deleted(tx, company_id) or not (left := await activity.ration_left(tx, company_id, ACTION)):
            return
        if left == 1:
            details["reachedLimit"] = True
        if company_id:
            issue_id = target_id if route.path_params[:1] == ["issueId"] else None
            activity.record(tx, ACTION, "request", uuid4(), details, issue_id=issue_id)
        else:
            activity.record_for_instance(tx, ACTION, "request", uuid4(), details)
