"""From a token to an actor, in the same query that finds the thing that the request is about."""

from dataclasses import dataclass, replace
from datetime import timedelta
from uuid import UUID

from headcount.base.actor import Actor
from headcount.base.clock import timestamp
from headcount.base.database import Reader
from headcount.base.errors import Unauthorized, Unprocessable
from headcount.domain.identity import store
from headcount.domain.identity.tokens import is_long_lived

# A key's use is noted at most this often, so that its reads stay reads.
_USE_NOTED_EVERY = timedelta(seconds=10)

_REFUSALS: dict[store.TokenKind, str] = {
    "key": "This token is unknown or revoked, or its agent was terminated.",
    "run": "This token is unknown, or its run has ended. A run's token dies with the run.",
    "session": "This session has ended. Sign in again, with your password or `headcount open`.",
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

    def is_owner_token(self, holder: Actor) -> bool:
        return self.kind == "key" and holder.user_id is not None and holder.board_key_id is None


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
    row = await store.find_holder(db, credentials.token, kind, credentials.stated_run_id, lookup)
    if row is None:
        raise Unauthorized(_REFUSALS[kind])
    has_ended, owns_instance = row["run_has_ended"], bool(row["is_instance_owner"])
    actor = Actor(
        row["user_id"],
        row["agent_id"],
        row["company_id"],
        run_id=None if has_ended else row["run_id"],
        run_issue_id=None if has_ended else row["run_issue_id"],
        status_only=row["status_only"] and not has_ended,
        ended_run_id=row["run_id"] if has_ended else None,
        role="owner" if owns_instance else row["role"],
        is_instance_owner=owns_instance,
        project_ids=None if row["project_ids"] is None else tuple(map(UUID, row["project_ids"])),
        name=row["name"],
    )
    if kind == "key" and actor.user_id and not row["is_owner_token"]:
        actor = replace(actor, board_key_id=row["key_id"], key_used_at=row["last_used_at"])
    if kind == "key" and actor.agent_id:
        is_external = bool(actor.run_id and row["run_is_external"])
        is_implied = is_external and credentials.stated_run_id is None
        key = {"key_id": row["key_id"], "key_used_at": row["last_used_at"]}
        actor = replace(actor, **key, run_is_external=is_external, run_is_implied=is_implied)
    if kind == "run" and credentials.stated_run_id not in (None, actor.run_id):
        raise Unprocessable(
            "X-Paperclip-Run-Id names a different run than this token's.", code="agent_jwt_run_id_mismatch"
        )
    target = Target(row["target_id"], row["target_company_id"], row["secrets_revision"]) if row["target_id"] else None
    return actor, target


async def note_contact(db: Reader, actor: Actor) -> None:
    key_id = actor.key_id or actor.board_key_id
    if key_id and (actor.key_used_at or "") < timestamp(db.now - _USE_NOTED_EVERY):
        await store.note_use(db, key_id)


async def confirm_for_write(
    db: Reader, credentials: Credentials, actor: Actor, company_id: UUID | None, *, after_run: bool
) -> Actor:
    """The actor as it is under the company's lock. While the request waited, a run or a role may have changed."""
    if credentials.is_owner_token(actor):
        return actor
    if actor.agent_id is None:
        return (await authenticate(db.by_key(), credentials, store.of_company(company_id)))[0]
    current, _ = await authenticate(db.by_key(), credentials)
    if credentials.stated_run_id and not (current.run_id or (after_run and current.ended_run_id)):
        raise Unauthorized("X-Paperclip-Run-Id does not name a running run of this agent.", code="run_not_running")
    return current
