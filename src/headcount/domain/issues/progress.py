"""Counts an issue's runs since it last made progress or heard from a person. A comment by an agent is neither."""

from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.signals import RUNS

AFRESH = {"runs_without_progress": 0, "reminded": False, "answered_by": None}
SET_AFRESH = "runs_without_progress = 0, reminded = false, answered_by = NULL"


async def count_run(tx: Tx, issue_id: UUID) -> None:
    await tx.execute("UPDATE issues SET runs_without_progress = runs_without_progress + 1 WHERE id = $1", issue_id)


async def use_up(tx: Tx, issue_id: UUID) -> None:
    """So that no agent can take the issue up again before a person has said so."""
    sql = """
        UPDATE issues i SET runs_without_progress = c.max_runs_without_progress
        FROM companies c WHERE i.id = $1 AND c.id = i.company_id"""
    await tx.execute(sql, issue_id)


async def note(tx: Tx, issue_id: UUID) -> None:
    sql = f"""
        UPDATE issues SET {SET_AFRESH}
        WHERE id = $1 AND (runs_without_progress > 0 OR reminded OR answered_by IS NOT NULL)"""
    await tx.execute(sql, issue_id)
    tx.notify(RUNS)


async def of_reaching(db: Reader, issue_id: UUID, status: str) -> dict[str, object]:
    """The columns to set. None after the first time, so that going back and forth is no progress."""
    reached = await db.value("SELECT statuses_reached FROM issues WHERE id = $1", issue_id)
    return {} if status in reached else {"statuses_reached": [*reached, status], "runs_without_progress": 0}


async def note_answer(tx: Tx, issue_id: UUID, agent_id: UUID | None) -> None:
    await tx.execute("UPDATE issues SET answered_by = $2 WHERE id = $1", issue_id, agent_id)


async def answered_by(db: Reader, issue_id: UUID) -> UUID | None:
    agent_id: UUID | None = await db.value("SELECT answered_by FROM issues WHERE id = $1", issue_id)
    return agent_id


async def note_reminder(tx: Tx, issue_id: UUID) -> None:
    await tx.execute("UPDATE issues SET reminded = true WHERE id = $1", issue_id)
