"""Ids that a request names, and rows that others still name. The foreign keys are the guard; this finds the words."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from uuid import UUID

import asyncpg

from headcount.base.database import Reader
from headcount.base.errors import Conflict, Unprocessable

_DEPENDANTS = {
    "agents": "agents report to it",
    "goals": "goals belong to it",
    "projects": "it leads a project",
    "project_goals": "a project works towards it",
    "issues": "issues belong to it",
    "issue_blockers": "it blocks another issue",
    "comments": "it has written comments",
    "document_revisions": "it has written documents",
    "attachments": "it has attached files",
    "interactions": "it has asked questions",
    "execution_workspaces": "it has a branch",
    "approvals": "it has asked for approvals",
    "review_steps": "it has reviews on record",
    "cost_events": "costs are recorded against it",
}


def unknown(field: str, noun: str, row_id: object) -> Unprocessable:
    """Another company's id gets the same answer as one that does not exist."""
    return Unprocessable(f"{field}: there is no {noun} {row_id} in this company.", code="unknown_reference")


async def require_known(db: Reader, field: str, table: str, ids: Collection[UUID | None]) -> None:
    if not (wanted := {row_id for row_id in ids if row_id}):
        return
    found = await db.column(f"SELECT id FROM {table} WHERE company_id = $1 AND id = ANY($2)", db.company_id, wanted)
    if missing := wanted.difference(found):
        raise unknown(field, table.removesuffix("s"), min(missing))


@contextmanager
def unless_in_use(name: str, instead: str) -> Iterator[None]:
    """Around a delete: explain a foreign key's refusal, and say what to do `instead`."""
    try:
        yield
    except asyncpg.ForeignKeyViolationError as error:
        reason = _DEPENDANTS.get(getattr(error, "table_name", ""), "it has runs on record")
        raise Conflict(f"{name} cannot be deleted, because {reason}. {instead}", code="in_use") from None
