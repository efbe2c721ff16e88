"""The conversation that an agent has going on each issue, and the one that it has on none."""

from typing import Any
from uuid import UUID

from msgspec import Struct

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import Page, Reply, Timestamp
from headcount.domain.runs.model import Run
from headcount.runtimes.contract import Session

_KEY = "agent_id = $1 AND (issue_id = $2 OR issue_id IS NULL AND $2 IS NULL)"


class Saved(Struct):
    session_id: str | None
    state: dict[str, Any]
    adapter_type: str
    cwd: str | None
    run_count: int
    input_tokens: int
    was_reset: bool
    is_refused: bool
    age_sec: float

    @property
    def session(self) -> Session | None:
        return Session(self.session_id, self.state) if self.session_id and not self.was_reset else None


class TaskSession(Reply):
    agent_id: UUID
    adapter_type: str
    # The issue's id, or null for the runs that name no issue.
    task_key: UUID | None
    issue_identifier: str | None
    issue_title: str | None
    session_display_id: str
    cwd: str | None
    run_count: int
    # Input that was not read from the cache.
    input_tokens: int
    last_run_id: UUID | None
    created_at: Timestamp
    updated_at: Timestamp


async def find(db: Reader, agent_id: UUID, issue_id: UUID | None) -> Saved | None:
    sql = f"""
        SELECT session_id, state, adapter_type, cwd, run_count, input_tokens, reset_at IS NOT NULL AS was_reset,
            is_refused, extract(epoch FROM $3 - created_at)::float8 AS age_sec
        FROM sessions WHERE {_KEY}"""
    return await db.load(Saved, sql, agent_id, issue_id, db.now)


async def of_agent(db: Reader, agent_id: UUID, page: Page) -> list[TaskSession]:
    sql = """
        SELECT s.agent_id, s.adapter_type, s.issue_id AS task_key, i.identifier AS issue_identifier,
            i.title AS issue_title, s.session_id AS session_display_id, s.cwd, s.run_count, s.input_tokens,
            s.last_run_id, s.created_at, s.updated_at
        FROM sessions s LEFT JOIN issues i ON i.id = s.issue_id
        WHERE s.agent_id = $1 AND s.reset_at IS NULL ORDER BY s.updated_at DESC, s.issue_id LIMIT $2 OFFSET $3"""
    return await db.load_all(TaskSession, sql, agent_id, page.limit, page.offset)


async def save(tx: Tx, run: Run, session: Session | None) -> None:
    """A reset that came during the run outlasts it."""
    if session is None:
        await tx.execute(f"DELETE FROM sessions WHERE {_KEY}", run.agent_id, run.issue_id)
        return
    goes_on = "(s.session_id, s.adapter_type) = (excluded.session_id, excluded.adapter_type)"
    sql = f"""
        INSERT INTO sessions AS s (company_id, agent_id, issue_id, adapter_type, session_id, state, cwd, input_tokens,
            last_run_id, created_at, updated_at)
        SELECT company_id, agent_id, issue_id, adapter_type, $2, $3, cwd,
            (SELECT coalesce(sum(input_tokens + cache_write_tokens), 0) FROM cost_events WHERE run_id = $1), id, $4, $4
        FROM runs WHERE id = $1
        ON CONFLICT (agent_id, issue_id) DO UPDATE SET
            (adapter_type, session_id, state, cwd, last_run_id, updated_at) =
                (excluded.adapter_type, excluded.session_id, excluded.state, excluded.cwd, $1, $4),
            is_refused = false, run_count = CASE WHEN {goes_on} THEN s.run_count ELSE 0 END + 1,
            input_tokens = CASE WHEN {goes_on} THEN s.input_tokens ELSE 0 END + excluded.input_tokens,
            created_at = CASE WHEN {goes_on} THEN s.created_at ELSE $4 END,
            reset_at = CASE WHEN s.reset_at >= (SELECT started_at FROM runs WHERE id = $1) THEN s.reset_at END"""
    await tx.execute(sql, run.id, session.id, session.state, tx.now)


async def mark_refused(tx: Tx, run: Run) -> None:
    sql = f"""
        UPDATE sessions SET is_refused = true
        WHERE {_KEY} AND session_id = (SELECT session_id_before FROM runs WHERE id = $3)"""
    await tx.execute(sql, run.agent_id, run.issue_id, run.id)


async def reset(tx: Tx, agent_id: UUID, issue_id: UUID | None, *, all_issues: bool) -> int:
    """Says how many there were, counting those that a live run is about to leave."""
    chosen = f"agent_id = $1 AND ($3 OR {_KEY})"
    sql = f"""
        INSERT INTO sessions AS s (company_id, agent_id, issue_id, adapter_type, state, reset_at)
        SELECT DISTINCT ON (issue_id) company_id, agent_id, issue_id, adapter_type, '{{}}', $4::timestamptz FROM (
            SELECT company_id, agent_id, issue_id, adapter_type FROM sessions WHERE {chosen} AND reset_at IS NULL
            UNION ALL SELECT company_id, agent_id, issue_id, adapter_type FROM runs WHERE {chosen} AND live
        ) found
        ON CONFLICT (agent_id, issue_id) DO UPDATE SET reset_at = $4 RETURNING true"""
    return len(await tx.column(sql, agent_id, issue_id, all_issues, tx.now))


async def last_words(db: Reader, agent_id: UUID, issue_id: UUID | None, limit: int, chars: int) -> list[str]:
    """What its latest runs on the issue ended by saying, oldest first."""
    sql = f"""
        SELECT left(final_text, $4) FROM (SELECT * FROM runs WHERE {_KEY} ORDER BY seq DESC LIMIT 50) latest
        WHERE final_text IS NOT NULL ORDER BY seq DESC LIMIT $3"""
    return (await db.column(sql, agent_id, issue_id, limit, chars))[::-1]
