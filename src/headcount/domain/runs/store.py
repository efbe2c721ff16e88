"""Runs and their locks."""

from collections.abc import Mapping
from datetime import date
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.base.sql import Conditions, insert_into, settings
from headcount.domain.runs.model import IssueRun, Run, RunDetail, RunFilter, RunIssue

_COLUMNS = """
    r.id, r.company_id, r.agent_id, a.name AS agent_name, r.issue_id, i.identifier AS issue_identifier, r.status,
    i.title AS issue_title, r.workspace_id AS project_workspace_id,
    r.mode, r.live, r.adapter_type, r.error, r.error_code, r.exit_code, r.signal, r.process_pid, r.session_id_before,
    r.session_id_after, r.started_at, r.finished_at, r.created_at, r.updated_at,
    wake.id AS wakeup_request_id, wake.source AS invocation_source, wake.trigger_detail, wake.caused_by_run_id,
    wake.retry_of_run_id, r.chain_id, r.attempt, r.status_only, r.free, r.spares_issue,
    spent.cost_micros, spent.usage_json,
    json_strip_nulls(json_build_object(
        'issueId', r.issue_id, 'taskId', r.issue_id, 'taskKey', r.issue_id,
        'commentId', said.comment_id, 'wakeCommentId', said.comment_id,
        'wakeReason', coalesce(wake.stated_reason, wake.reason), 'wakeSource', wake.source,
        'wakeTriggerDetail', wake.trigger_detail, 'allowDeliverableWork', nullif(NOT r.status_only, true),
        'allowDocumentUpdates', nullif(NOT r.status_only, true),
        'resumeRequiresNormalModel', nullif(r.status_only, false))) AS context_snapshot"""

_FROM = """
    JOIN agents a ON a.id = r.agent_id LEFT JOIN issues i ON i.id = r.issue_id
    CROSS JOIN LATERAL (SELECT * FROM wakes WHERE run_id = r.id ORDER BY weight DESC, seq DESC LIMIT 1) wake
    LEFT JOIN LATERAL (
        SELECT comment_id FROM wakes WHERE run_id = r.id AND comment_id IS NOT NULL ORDER BY seq DESC LIMIT 1
    ) said ON true
    CROSS JOIN LATERAL (
        SELECT coalesce(sum(cost_micros), 0)::bigint AS cost_micros, CASE WHEN count(*) > 0 THEN json_build_object(
            'inputTokens', sum(input_tokens), 'cachedInputTokens', sum(cached_input_tokens),
            'cacheWriteTokens', sum(cache_write_tokens), 'outputTokens', sum(output_tokens),
            'costUsd', round(sum(cost_micros) / 1e6, 6)) END AS usage_json
        FROM cost_events WHERE run_id = r.id
    ) spent"""


def _newest(where: object, page: str, extra_columns: str = "") -> str:
    """The page is cut before the joins, so that skipped rows cost nothing more."""
    return f"""
        SELECT {_COLUMNS} {extra_columns} FROM (SELECT * FROM runs r WHERE {where} ORDER BY seq DESC {page}) r {_FROM}
        ORDER BY r.seq DESC"""


async def get(db: Reader, run_id: UUID) -> RunDetail:
    sql = f"""
        SELECT {_COLUMNS}, r.stdout_excerpt, r.stderr_excerpt, CASE WHEN r.started_at IS NOT NULL AND NOT r.live THEN
            json_build_object('summary', r.final_text, 'stdout', r.stdout_excerpt, 'stderr', r.stderr_excerpt)
        END AS result_json
        FROM runs r {_FROM} WHERE r.company_id = $1 AND r.id = $2"""
    run = await db.load(RunDetail, sql, db.company_id, run_id)
    if run is None:
        raise NotFound(f"There is no run {run_id}.")
    if not db.actor.may_see_private(run.agent_id):
        run.result_json = run.stdout_excerpt = run.stderr_excerpt = None
    return run


async def search(db: Reader, wanted: RunFilter) -> list[Run]:
    where = Conditions()
    where.given("r.company_id = {0}", db.company_id)
    for column, value in wanted.given(without=("limit", "offset")).items():
        where.given(column + " = {0}", value)
    return await db.load_all(Run, _newest(where, where.page(wanted)), *where.args)


async def by_ids(db: Reader, ids: list[UUID]) -> list[Run]:
    return await db.load_all(Run, _newest("id = ANY($1)", ""), ids)


async def list_unfinished(db: Reader, page: Page) -> list[Run]:
    sql = _newest("company_id = $1 AND (live OR status = 'queued') AND finished_at IS NULL", "LIMIT $2 OFFSET $3")
    return await db.load_all(Run, sql, db.company_id, page.limit, page.offset)


def run_ids_of_issue(issue_id: str) -> str:
    """SQL for the runs that were queued for an issue, and others that checked it out."""
    return f"""(
        SELECT id FROM runs WHERE issue_id = {issue_id}
        UNION SELECT run_id FROM checkouts WHERE issue_id = {issue_id})"""


async def list_for_issue(db: Reader, issue_id: UUID, page: Page) -> list[IssueRun]:
    sql = _newest(f"id IN {run_ids_of_issue('$1')}", "LIMIT $2 OFFSET $3", ", r.id AS run_id")
    return await db.load_all(IssueRun, sql, issue_id, page.limit, page.offset)


async def active_for_issue(db: Reader, issue_id: UUID) -> Run | None:
    return await db.load(Run, _newest(f"id = {active_run_id('$1::uuid')}", ""), issue_id)


def active_run_id(issue_id: str) -> str:
    """SQL for the run that holds an issue, or else another that is running on it, or else a queued one."""
    return f"""coalesce(
        (SELECT run_id FROM issue_locks WHERE issue_id = {issue_id}),
        (SELECT id FROM runs WHERE issue_id = {issue_id} AND finished_at IS NULL ORDER BY status DESC, seq LIMIT 1))"""


async def issues_touched(db: Reader, run_id: UUID, page: Page) -> list[RunIssue]:
    sql = """
        SELECT id AS issue_id, identifier, title, status, priority FROM issues
        WHERE id IN (SELECT issue_id FROM runs WHERE id = $1
            UNION SELECT entity_id FROM activity WHERE run_id = $1 AND entity_type = 'issue')
        ORDER BY issue_number LIMIT $2 OFFSET $3"""
    return await db.load_all(RunIssue, sql, run_id, page.limit, page.offset)


async def unfinished_ids(db: Reader, *, agent_id: UUID | None = None, issue_id: UUID | None = None) -> list[UUID]:
    where = Conditions()
    where.given("company_id = {0} AND (live OR status = 'queued') AND finished_at IS NULL", db.company_id)
    where.given("agent_id = {0}", agent_id)
    where.given("issue_id = {0}", issue_id)
    return await db.column(f"SELECT id FROM runs WHERE {where} ORDER BY seq", *where.args)


async def running_in_project(db: Reader, project_id: UUID) -> list[UUID]:
    sql = """
        SELECT id FROM runs r WHERE company_id = $1 AND live AND status = 'running' AND EXISTS (
            SELECT FROM issues WHERE project_id = $2
                AND (id = r.issue_id OR id IN (SELECT issue_id FROM issue_locks WHERE run_id = r.id)))"""
    return await db.column(sql, db.company_id, project_id)


async def last_on_issue(db: Reader, issue_id: UUID, agent_id: UUID | None = None) -> UUID | None:
    sql = f"""
        SELECT id FROM runs WHERE id IN {run_ids_of_issue("$1")} AND started_at IS NOT NULL
            AND agent_id = coalesce($2, agent_id) ORDER BY started_at DESC, seq DESC LIMIT 1"""
    run_id: UUID | None = await db.value(sql, issue_id, agent_id)
    return run_id


async def latest_errors(db: Reader, agent_id: UUID, issue_id: UUID | None, limit: int) -> list[str | None]:
    """The error code of each of an agent's latest runs on one issue, or on none, newest first."""
    sql = f"""
        SELECT error_code FROM runs WHERE agent_id = $1 AND issue_id {"= $2" if issue_id else "IS NOT DISTINCT FROM $2"}
            AND started_at IS NOT NULL AND status IN ('succeeded', 'failed', 'timed_out')
        ORDER BY seq DESC LIMIT $3"""
    return await db.column(sql, agent_id, issue_id, limit)


async def latest_endings(db: Reader, agent_id: UUID, limit: int) -> list[Record]:
    """The issue and error code of an agent's latest runs since it last rested, newest first."""
    sql = """
        SELECT issue_id, error_code FROM runs
        WHERE agent_id = $1 AND status IN ('succeeded', 'failed', 'timed_out')
            AND started_at >= coalesce((SELECT rests_until FROM agents WHERE id = $1), '-infinity')
        ORDER BY started_at DESC, seq DESC LIMIT $2"""
    return await db.rows(sql, agent_id, limit)


async def newest_running(db: Reader, agent_id: UUID) -> UUID | None:
    sql = "SELECT id FROM runs WHERE agent_id = $1 AND live AND status = 'running' ORDER BY seq DESC LIMIT 1"
    run_id: UUID | None = await db.value(sql, agent_id)
    return run_id


async def behind_issue(db: Reader, issue_id: UUID) -> UUID | None:
    """The last run on it, or else the one that created it."""
    origin: UUID | None = await db.value("SELECT origin_run_id FROM issues WHERE id = $1", issue_id)
    return await last_on_issue(db, issue_id) or origin


async def ending_of(db: Reader, run_id: UUID) -> tuple[str, str | None]:
    ((status, error),) = await db.rows("SELECT status, error FROM runs WHERE id = $1", run_id)
    return status, error


async def is_live(db: Reader, run_id: UUID) -> bool:
    return bool(await db.value("SELECT live FROM runs WHERE id = $1", run_id))


async def is_live_on(db: Reader, agent_id: UUID, issue_id: UUID) -> bool:
    """Whether a process may be left of a run that was started for the issue, or that checked it out."""
    sql = """
        SELECT EXISTS (SELECT FROM runs r WHERE live AND agent_id = $1 AND (issue_id = $2 OR EXISTS (
            SELECT FROM activity WHERE issue_id = $2 AND run_id = r.id AND action = 'issue.checked_out')))"""
    return bool(await db.value(sql, agent_id, issue_id))


async def is_queued(db: Reader, agent_id: UUID, issue_id: UUID) -> bool:
    sql = "SELECT true FROM runs WHERE agent_id = $1 AND issue_id = $2 AND status = 'queued'"
    return bool(await db.value(sql, agent_id, issue_id))


async def update(tx: Tx, run_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("runs", run_id, values)


# The scopes that run $1 of agent $2 would gain by working on issue $3.
NEW_SCOPES = "SELECT unnest(scopes_of($2, $3, $1)) EXCEPT SELECT unnest(scopes) FROM runs WHERE id = $1"


async def add_scopes(
    tx: Tx, run_id: UUID, agent_id: UUID, issue_id: UUID | None, also: Mapping[str, object]
) -> tuple[list[UUID], date]:
    """Gives those of its new scopes that have a budget, and the day on which the run started. `also` is set too."""
    values = {"updated_at": tx.now, **also}
    sql = f"""
        WITH gained AS MATERIALIZED (SELECT array({NEW_SCOPES}) AS scopes)
        UPDATE runs r SET scopes = r.scopes || gained.scopes, {settings(values, first=4)} FROM gained WHERE id = $1
        RETURNING array(SELECT DISTINCT scope FROM budget_policies WHERE scope = ANY(gained.scopes)),
            started_at::date"""
    ((budgeted, started),) = await tx.rows(sql, run_id, agent_id, issue_id, *values.values())
    return budgeted, started


async def end(
    tx: Tx,
    run_id: UUID,
    status: str,
    error_code: str | None,
    error: str | None,
    also: Mapping[str, object] | None = None,
) -> list[UUID] | None:
    """End the run, its token and its locks in one statement. Gives the issues it held, or None if it had ended."""
    values = {"status": status, "error_code": error_code, "error": error, "finished_at": tx.now, **(also or {})}
    sql = f"""
        WITH ended AS (
            UPDATE runs SET token_hash = NULL, updated_at = $2, {settings(values, first=3)}
            WHERE id = $1 AND finished_at IS NULL RETURNING id
        ), freed AS (DELETE FROM issue_locks WHERE run_id = $1 RETURNING issue_id)
        SELECT array(TABLE freed) FROM ended"""
    held: list[UUID] | None = await tx.value(sql, run_id, tx.now, *values.values())
    return held


async def lock_issue(tx: Tx, issue_id: UUID, run_id: UUID) -> None:
    """It goes with the write that puts the issue in progress."""
    await tx.make_room_to_defer(issue_id)
    columns, values = ("issue_id", "company_id", "run_id"), (issue_id, tx.company_id, run_id)
    tx.defer(insert_into("checkouts", *columns), *values, about=run_id)
    tx.defer(insert_into("issue_locks", *columns, "locked_at"), *values, tx.now, about=run_id)


async def has_held(db: Reader, run_id: UUID, issue_id: UUID | None) -> bool:
    return bool(await db.value("SELECT true FROM checkouts WHERE run_id = $1 AND issue_id = $2", run_id, issue_id))


async def unlock_issue(tx: Tx, issue_id: UUID) -> None:
    await tx.execute("DELETE FROM issue_locks WHERE issue_id = $1", issue_id)
