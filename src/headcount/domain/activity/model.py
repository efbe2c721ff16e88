from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from headcount.base.actor import ActorType
from headcount.base.http.shapes import Cursor, Input, JsonObject, Label, Limit, Reply, Timestamp, camel
from headcount.base.names import shorten

Changes = dict[str, dict[str, Any]]

EXCERPT_CHARS = 500


class Activity(Reply):
    id: UUID
    # Rises in commit order within a company, so a cursor never skips an entry.
    seq: int
    # Null for a change to the instance.
    company_id: UUID | None
    actor_type: ActorType
    actor_id: str
    actor_name: str | None
    action: str
    entity_type: str
    entity_id: UUID
    agent_id: UUID | None
    run_id: UUID | None
    issue_id: UUID | None
    details: JsonObject
    created_at: Timestamp


class Difference(Reply):
    """One line of a before-and-after. Null is not set."""

    field: str
    before: Any
    after: Any


class ActivityPage(Input):
    before: Cursor | None = None
    limit: Limit = 100


class Matching(Input):
    actor_type: Label | None = None
    actor_id: Label | None = None
    entity_type: Label | None = None
    entity_id: UUID | None = None
    agent_id: UUID | None = None
    run_id: UUID | None = None
    issue_id: UUID | None = None
    action: Label | None = None


class ActivityFilter(Matching):
    before: Cursor | None = None
    limit: Limit = 100


class ActivityExport(Matching):
    format: Literal["jsonl", "csv"] = "jsonl"
    # The last `seq` of an earlier export, to get only what is new.
    after: Cursor = 0
    since: datetime | None = None
    until: datetime | None = None


def differing(before: object, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `values` that are not already so."""
    return {name: value for name, value in values.items() if getattr(before, name) != value}


def describe_changes(before: object, values: Mapping[str, Any]) -> Changes:
    return {
        camel(name): {"from": _excerpt(getattr(before, name)), "to": _excerpt(value)}
        for name, value in differing(before, values).items()
    }


def _excerpt(value: object) -> object:
    return shorten(value, EXCERPT_CHARS) if isinstance(value, str) else value
