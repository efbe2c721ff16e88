from collections.abc import Mapping
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.sql import Conditions
from headcount.domain.issues.waiting import AWAITED_TOOL_CALLS
from headcount.domain.tools.model import MAX_RUNNING_PER_COMPANY, ListedToolCall, NewToolCall, ToolCall, ToolCallFilter

_COLUMNS = """id, company_id, agent_id, run_id, issue_id, server_id, name, approval_id, status, error, started_at,
    finished_at, created_at, (SELECT name FROM agents WHERE id = c.agent_id) AS agent_name,
    (SELECT identifier FROM issues WHERE id = c.issue_id) AS issue_identifier"""
_WHOLE = f"SELECT {_COLUMNS}, arguments, result FROM tool_calls c WHERE company_id = $1"

_RUNNING = (
    "(SELECT count(*) FROM tool_calls WHERE company_id = c.company_id AND status = 'running' AND finished_at IS NULL)"
)
_CAN_START = f"c.status = 'queued' AND c.finished_at IS NULL AND {_RUNNING} < {MAX_RUNNING_PER_COMPANY}"
_IS_LOST = "c.status = 'running' AND c.finished_at IS NULL AND c.lost_at <= $1"
_NEEDS_A_WAKE = """c.owed_to_run_id IS NOT NULL AND c.finished_at IS NOT NULL
    AND (SELECT status <> 'running' FROM runs WHERE id = c.owed_to_run_id)"""
_STEP = f"CASE WHEN {_CAN_START} THEN 'start' WHEN {_IS_LOST} THEN 'give_up' WHEN {_NEEDS_A_WAKE} THEN 'wake' END"


async def get(db: Reader, call_id: UUID) -> ToolCall:
    """To an agent, only its own exist."""
    call = await db.load(ToolCall, f"{_WHOLE} AND id = $2", db.company_id, call_id)
    if call and db.actor.may_see_private(call.agent_id):
        return call
    raise NotFound(f"There is no tool call {call_id}.")


async def of_approval(db: Reader, approval_id: UUID) -> ToolCall:
    call = await db.load(ToolCall, f"{_WHOLE} AND approval_id = $2", db.company_id, approval_id)
    assert call
    return call


async def search(db: Reader, wanted: ToolCallFilter) -> list[ListedToolCall]:
    where = Conditions(db.company_id)
    for column in ("server_id", "agent_id", "run_id", "status"):
        where.given(f"{column} = {{0}}", getattr(wanted, column))
    sql = (
        f"SELECT {_COLUMNS} FROM tool_calls c WHERE company_id = $1 AND {where} ORDER BY seq DESC {where.page(wanted)}"
    )
    return await db.load_all(ListedToolCall, sql, *where.args)


async def owed_like(db: Reader, new: NewToolCall) -> UUID | None:
    """The acting agent's same call for the same issue, of whose end it has not heard."""
    sql = """
        SELECT id FROM tool_calls c WHERE owed_to_run_id IS NOT NULL AND agent_id = $1
            AND issue_id IS NOT DISTINCT FROM $2 AND name = $3 AND arguments = $4
            AND (status <> 'awaiting_approval'
                OR server_revision = (SELECT revision FROM tool_servers WHERE id = c.server_id))
        ORDER BY seq LIMIT 1"""
    call_id: UUID | None = await db.value(sql, db.actor.agent_id, db.actor.run_issue_id, new.name, new.arguments)
    return call_id


async def approval_awaited_by(db: Reader, issue_id: UUID) -> UUID | None:
    sql = f"""
        SELECT t.approval_id FROM issues i, {AWAITED_TOOL_CALLS} AND i.id = $1 AND t.status = 'awaiting_approval'
        ORDER BY t.seq LIMIT 1"""
    approval_id: UUID | None = await db.value(sql, issue_id)
    return approval_id


async def count_unfinished(db: Reader, agent_id: UUID) -> int:
    sql = "SELECT count(*) FROM tool_calls WHERE company_id = $1 AND finished_at IS NULL AND agent_id = $2"
    return int(await db.value(sql, db.company_id, agent_id))


async def is_finished(db: Reader, call_id: UUID) -> bool:
    return bool(await db.value("SELECT finished_at IS NOT NULL FROM tool_calls WHERE id = $1", call_id))


async def is_running(db: Reader, run_id: UUID) -> bool:
    return bool(await db.value("SELECT status = 'running' FROM runs WHERE id = $1", run_id))


async def circumstances(db: Reader, call_id: UUID) -> Record:
    sql = """
        SELECT c.owed_to_run_id, s.revision <> c.server_revision AS is_repointed,
            a.standing = 'terminated' OR o.status = 'archived' AS agent_is_gone,
            EXISTS (SELECT FROM issues WHERE id = c.issue_id AND cancelled_at > c.created_at) AS issue_is_cancelled,
            r.status AS run_status
        FROM tool_calls c JOIN agents a ON a.id = c.agent_id JOIN companies o ON o.id = c.company_id
            JOIN runs r ON r.id = c.run_id LEFT JOIN tool_servers s ON s.id = c.server_id
        WHERE c.id = $1"""
    row = await db.row(sql, call_id)
    assert row
    return row


async def due(db: Reader) -> list[Record]:
    """The calls of every company that need a `step`, oldest first."""
    sql = f"""
        SELECT * FROM (
            SELECT id, company_id, seq, {_STEP} AS step FROM tool_calls c
            WHERE finished_at IS NULL OR owed_to_run_id IS NOT NULL) open
        WHERE step IS NOT NULL ORDER BY step = 'start', seq LIMIT 200"""
    return await db.rows(sql, db.now)


async def step_due(db: Reader, call_id: UUID) -> str | None:
    step: str | None = await db.value(f"SELECT {_STEP} FROM tool_calls c WHERE id = $2", db.now, call_id)
    return step


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("tool_calls", {**values, "updated_at": tx.now})


async def update(tx: Tx, call_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("tool_calls", call_id, values)
