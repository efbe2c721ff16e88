"""From a token to an actor, in the same query that finds the thing that the request is about."""

from dataclasses import dataclass
from uuid import UUID

from headcount.base.actor import Actor
from headcount.base.database import Reader
from headcount.base.errors import Unauthorized, Unprocessable
from headcount.domain.identity import store
from headcount.domain.identity.tokens import is_long_lived, token_hash

_REFUSALS: dict[store.TokenKind, str] = {
    "key": "This token is unknown or revoked, or its agent was terminated.",
    "run": "This token is unknown, or its run has ended. A run's token dies with the run.",
    "session": "This session has ended. `headcount open` signs you in again.",
}


@dataclass(frozen=True, slots=True)
class Credentials:
    token: str
    # From X-Paperclip-Run-Id.
    stated_run_id: UUID | None = None
    # The token came in a cookie.
    is_session: bool = False

    @property
    def kind(self) -> store.TokenKind:
        return "session" if self.is_session else "key" if is_long_lived(self.token) else "run"


@dataclass(frozen=True, slots=True)
class Target:
    id: UUID
    # None for something of the instance.
    company_id: UUID | None
    # If it was asked for, and the company or the instance has secrets.
    secrets_revision: int | None = None


async def authenticate(
    db: Reader, credentials: Credentials, lookup: store.Lookup = store.NOTHING
) -> tuple[Actor, Target | None]:
    kind = credentials.kind
    row = await store.find_holder(db, token_hash(credentials.token), kind, credentials.stated_run_id, lookup)
    if row is None:
        raise Unauthorized(_REFUSALS[kind])
    live = (row["run_id"], row["run_issue_id"], row["status_only"], None)
    run = (None, None, False, row["run_id"]) if row["run_has_ended"] else live
    actor = Actor(row["user_id"], row["agent_id"], row["company_id"], *run)
    if kind == "run" and credentials.stated_run_id not in (None, actor.run_id):
        raise Unprocessable(
            "X-Paperclip-Run-Id names a different run than this token's.", code="agent_jwt_run_id_mismatch"
        )
    target = Target(row["target_id"], row["target_company_id"], row["secrets_revision"]) if row["target_id"] else None
    return actor, target


async def confirm_for_write(db: Reader, credentials: Credentials, actor: Actor, *, after_run: bool) -> None:
    """Under the company's lock, check that an agent's authority did not end while its request waited."""
    if actor.agent_id is None:
        return
    current, _ = await authenticate(db, credentials)
    if credentials.stated_run_id and not (current.run_id or (after_run and current.ended_run_id)):
        raise Unauthorized("X-Paperclip-Run-Id does not name a running run of this agent.", code="run_not_running")
