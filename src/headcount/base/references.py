"""Ids that a request names, and rows that others still name. The foreign keys are the guard; this finds the words."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from uuid import UUID

import asyncpg

from headcount.base.database import Reader
from headcount.base.errors import Conflict, Unprocessable
from headcount.base.sql import Conditions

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
    "routines": "a routine refers to it",
    "tool_calls": "it has called tools",
    "cost_events": "costs are recorded against it",
}

_PROJECT_COLUMNS = {"projects": "id", "issues": "project_id", "routines": "project_id"}


def unknown(field: str, noun: str, row_id: object) -> Unprocessable:
    """Another company's id gets the same answer as one that does not exist."""
    return Unprocessable(f"{field}: there is no {noun} {row_id} in this company.", code="unknown_reference")


def is_in_sight(db: Reader, project_id: UUID | None) -> bool:
    return project_id is None or db.actor.project_ids is None or project_id in db.actor.project_ids


def keep_in_sight(db: Reader, where: Conditions, project: str) -> None:
    """Leave out the rows of projects that the caller may not see. `project` is SQL for a row's."""
    where.given(f"({project} IS NULL OR {project} = ANY({{0}}::uuid[]))", db.actor.project_ids)


async def require_known(db: Reader, field: str, table: str, ids: Collection[UUID | None]) -> None:
    if not (wanted := {row_id for row_id in ids if row_id}):
        return
    where = Conditions(db.company_id, wanted)
    if column := _PROJECT_COLUMNS.get(table):
        keep_in_sight(db, where, column)
    found = await db.column(f"SELECT id FROM {table} WHERE company_id = $1 AND id = ANY($2) AND {where}", *where.args)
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
