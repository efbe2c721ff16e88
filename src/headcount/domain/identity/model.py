from typing import Literal
from uuid import UUID

from headcount.base.actor import ActorType
from headcount.base.http.shapes import Create, Input, Name, Reply, Timestamp


class KeyScope(Input):
    """A key has its agent's full rights. A narrower scope is refused, because we would not enforce it."""

    kind: Literal["standard"] = "standard"


class NewKey(Create):
    name: Name = "default"
    scope: KeyScope | None = None


class Key(Reply):
    id: UUID
    name: str
    created_at: Timestamp
    # To within ten seconds.
    last_used_at: Timestamp | None
    revoked_at: Timestamp | None


class IssuedKey(Key):
    token: str | None = None


class Caller(Reply):
    actor_type: ActorType
    user_id: str | None
    agent_id: UUID | None
    company_id: UUID | None
    run_id: UUID | None
    is_instance_admin: bool
