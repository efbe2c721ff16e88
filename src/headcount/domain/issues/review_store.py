"""The record of submissions, and who did the work."""

from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import Page
from headcount.domain.issues.review_model import ExecutionState, Outcome, ReviewStep
from headcount.domain.workspaces.execution_store import ID_FOR_ISSUE
from headcount.domain.workspaces.host_store import is_here, other_servers

IS_BEING_CHECKED = "i.execution_state->>'status' = 'checking'"


async def add_step(
    tx: Tx, issue_id: UUID, state: ExecutionState, outcome: Outcome, body: str | None = None, name: str | None = None
) -> UUID:
    sql = f"SELECT kept_tree FROM issues i JOIN execution_workspaces e ON e.id = {ID_FOR_ISSUE} WHERE i.id = $1"
    values: dict[str, object] = {
        "issue_id": issue_id,
        "revision": state.revision,
        "outcome": outcome,
        "body": body,
        "name": name,
    }
    values |= {"agent_id": tx.actor.agent_id, "user_id": tx.actor.user_id, "run_id": tx.actor.run_id}
    if outcome in ("approved", "changes_requested"):
        values |= {"stage_id": state.current_stage_id, "stage_type": state.current_stage_type}
    return await tx.insert("review_steps", values | {"tree": await tx.value(sql, issue_id)})


async def steps(db: Reader, issue_id: UUID, page: Page) -> list[ReviewStep]:
    sql = """
        SELECT id, revision, outcome, stage_id, stage_type, name, body, tree, agent_id, user_id, run_id, created_at,
            coalesce((SELECT name FROM agents WHERE id = s.agent_id), (SELECT name FROM users WHERE id = s.user_id))
                AS actor_name
        FROM review_steps s WHERE issue_id = $1 ORDER BY seq DESC LIMIT $2 OFFSET $3"""
    return await db.load_all(ReviewStep, sql, issue_id, page.limit, page.offset)


async def agents_that_held(db: Reader, issue_id: UUID) -> list[str]:
    sql = "SELECT DISTINCT r.agent_id::text FROM checkouts c JOIN runs r ON r.id = c.run_id WHERE c.issue_id = $1"
    return await db.column(sql, issue_id)


async def name_of_person(db: Reader, user_id: str | None) -> str | None:
    name: str | None = await db.value("SELECT name FROM users WHERE id = $1", user_id)
    return name


async def is_submitted(db: Reader, issue_id: UUID) -> bool:
    sql = "SELECT execution_state->>'status' IN ('checking', 'pending', 'completed') FROM issues WHERE id = $1"
    return bool(await db.value(sql, issue_id))


async def being_checked(db: Reader, host_id: UUID) -> list[Record]:
    """With whether its checks can start: nothing is paused, and no run or merge may still change its files.

    Those whose files are with another server are left to it: the one with the workspace, or else with the last run.
    """
    sql = f"""
        SELECT i.id, i.company_id, (i.execution_state->>'revision')::integer AS revision,
            c.status = 'active' AND (SELECT paused_at FROM instance) IS NULL AND p.paused_at IS NULL
            AND NOT EXISTS (SELECT FROM runs r WHERE live
                AND (r.issue_id = i.id OR EXISTS (SELECT FROM checkouts WHERE run_id = r.id AND issue_id = i.id)))
            AND NOT EXISTS (SELECT FROM undelivered WHERE parent_issue_id = i.id AND delivery = 'pending') AS can_start
        FROM issues i JOIN companies c ON c.id = i.company_id LEFT JOIN projects p ON p.id = i.project_id
        WHERE {IS_BEING_CHECKED} AND coalesce(
            (SELECT {is_here("$1", "$2")} FROM workspaces w WHERE w.project_id = p.id AND w.retired_at IS NULL),
            NOT EXISTS (SELECT FROM {other_servers("$1", "$2")} AND h.id = (
                SELECT host_id FROM runs WHERE issue_id = i.id AND mode = 'work' ORDER BY seq DESC LIMIT 1)))
        ORDER BY i.updated_at"""
    return await db.rows(sql, host_id, db.now)
