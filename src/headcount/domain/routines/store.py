"""Routines and their revisions."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

import msgspec
from msgspec.structs import asdict

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.base.references import keep_in_sight
from headcount.base.sql import Conditions
from headcount.domain.issues.store import REF
from headcount.domain.routines import firing_store, trigger_store
from headcount.domain.routines.model import (
    Routine,
    RoutineDefinition,
    RoutineDetail,
    RoutineFilter,
    RoutineRevision,
    RoutineVariable,
    StoredRoutine,
)
from headcount.domain.secrets.variables import redacted

DEFINING = RoutineDefinition.__struct_fields__

_COLUMNS = f"""{", ".join(DEFINING)}, id, company_id, status, latest_revision_number, author_user_id, author_agent_id,
    author_run_id, created_at, updated_at,
    (SELECT id FROM routine_revisions WHERE routine_id = r.id AND revision_number = latest_revision_number)
        AS latest_revision_id"""
_STATE = f"""
    (SELECT created_at FROM routine_runs WHERE routine_id = r.id AND status = 'issue_created' ORDER BY seq DESC LIMIT 1)
        AS last_enqueued_at,
    (SELECT {REF} FROM issues o WHERE o.origin_id = r.id::text AND {firing_store.IS_ACTIVE}
        ORDER BY o.issue_number DESC LIMIT 1) AS active_issue"""
_REVISIONS = """
    SELECT id, company_id, routine_id, revision_number, snapshot, change_summary, created_by_agent_id,
        created_by_user_id, created_at FROM routine_revisions WHERE routine_id = $1"""


async def stored(db: Reader, routine_id: UUID) -> StoredRoutine:
    """With nothing hidden. Never sent to a caller."""
    sql = f"SELECT {_COLUMNS} FROM routines r WHERE company_id = $1 AND id = $2"
    if row := await db.row(sql, db.company_id, routine_id):
        return StoredRoutine(**_with_variables(dict(row)))
    raise NotFound(f"There is no routine {routine_id}.")


async def list_all(db: Reader, wanted: RoutineFilter, only_id: UUID | None = None) -> list[Routine]:
    where = Conditions()
    where.given("company_id = {0}", db.company_id)
    where.given("id = {0}", only_id)
    for column in ("status", "project_id", "assignee_agent_id"):
        where.given(column + " = {0}", getattr(wanted, column))
    keep_in_sight(db, where, "project_id")
    sql = f"SELECT {_COLUMNS}, {_STATE} FROM routines r WHERE {where} ORDER BY seq {where.page(wanted)}"
    rows = [_with_variables(dict(row)) for row in await db.rows(sql, *where.args)]
    ids = [row["id"] for row in rows]
    triggers, latest = await trigger_store.of_routines(db, ids), await firing_store.latest_of(db, ids)
    for row in rows:
        last = latest.get(row["id"])
        row.update(env=redacted(row["env"]), triggers=triggers[row["id"]])
        row.update(last_run=last, last_triggered_at=last and last.triggered_at)
    return [Routine(**row) for row in rows]


async def get(db: Reader, routine_id: UUID) -> RoutineDetail:
    if not (found := await list_all(db, RoutineFilter(), routine_id)):
        raise NotFound(f"There is no routine {routine_id}.")
    sql = f"""
        SELECT (SELECT json_build_object('id', id, 'name', name) FROM projects WHERE id = r.project_id) AS project,
            (SELECT json_build_object('id', id, 'name', name) FROM agents WHERE id = r.assignee_agent_id) AS assignee,
            (SELECT {REF} FROM issues o WHERE o.id = r.parent_issue_id) AS parent_issue
        FROM (SELECT $1::uuid, $2::uuid, $3::uuid) r (project_id, assignee_agent_id, parent_issue_id)"""
    routine = found[0]
    (named,) = await db.rows(sql, routine.project_id, routine.assignee_agent_id, routine.parent_issue_id)
    recent = await firing_store.of_routine(db, routine_id, Page(limit=25), with_payloads=False)
    return RoutineDetail(**asdict(routine), **named, recent_runs=recent)


def _with_variables(row: dict[str, Any]) -> dict[str, Any]:
    return row | {"variables": msgspec.convert(row["variables"], list[RoutineVariable])}


async def count_unarchived(db: Reader) -> int:
    sql = "SELECT count(*) FROM routines WHERE company_id = $1 AND status <> 'archived'"
    return int(await db.value(sql, db.company_id))


async def awaits_set_up(db: Reader, routine_id: UUID) -> bool:
    return bool(await db.value("SELECT awaits_set_up IS NOT NULL FROM routines WHERE id = $1", routine_id))


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("routines", {**values, **_author(tx), "latest_revision_number": 1, "updated_at": tx.now})


async def update(tx: Tx, routine_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("routines", routine_id, {**values, **_author(tx)})


def _author(tx: Tx) -> dict[str, object]:
    return {"author_user_id": tx.actor.user_id, "author_agent_id": tx.actor.agent_id, "author_run_id": tx.actor.run_id}


async def delete(tx: Tx, routine_id: UUID) -> None:
    await tx.execute("DELETE FROM routines WHERE id = $1", routine_id)


async def add_revision(tx: Tx, routine_id: UUID, number: int, definition: Mapping[str, Any], summary: str) -> None:
    values = {
        "routine_id": routine_id,
        "revision_number": number,
        "snapshot": RoutineDefinition(**{name: definition[name] for name in DEFINING}),
        "change_summary": summary,
        "created_by_agent_id": tx.actor.agent_id,
        "created_by_user_id": tx.actor.user_id,
    }
    await tx.insert("routine_revisions", values)


async def revisions(db: Reader, routine_id: UUID, page: Page) -> list[RoutineRevision]:
    sql = f"{_REVISIONS} ORDER BY revision_number DESC LIMIT $2 OFFSET $3"
    found = [_revision(dict(row)) for row in await db.rows(sql, routine_id, page.limit, page.offset)]
    for revision in found:
        revision.snapshot.env = redacted(revision.snapshot.env)
    return found


async def stored_revision(db: Reader, routine_id: UUID, revision_id: UUID) -> RoutineRevision:
    if row := await db.row(f"{_REVISIONS} AND id = $2", routine_id, revision_id):
        return _revision(dict(row))
    raise NotFound(f"This routine has no revision {revision_id}.")


def _revision(row: dict[str, Any]) -> RoutineRevision:
    return RoutineRevision(snapshot=msgspec.convert(row.pop("snapshot"), RoutineDefinition), **row)
