"""A run's transcript. Only the run's follower writes it, so it needs no company lock."""

from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import JsonObject
from headcount.base.sql import as_one, update_by_id
from headcount.domain.runs.model import EventPage, EventType, Level, Run, RunEvent

_COLUMNS = """
    id, company_id, run_id, seq, event_type, level, message, payload, created_at, $2::uuid AS agent_id,
    CASE WHEN event_type IN ('text', 'tool.call', 'tool.result') THEN 'stdout' ELSE 'system' END AS stream"""


@dataclass(frozen=True)
class NewEvent:
    seq: int
    event_type: EventType
    message: str
    payload: JsonObject | None = None
    level: Level = "info"


_APPEND = f"""
    INSERT INTO run_events (run_id, company_id, created_at, seq, event_type, level, message, payload)
    SELECT $1, $3, $4, * FROM jsonb_to_recordset($5)
        AS event (seq integer, event_type text, level text, message text, payload jsonb)
    ON CONFLICT DO NOTHING RETURNING {_COLUMNS}"""


async def append(db: Reader, run: Run, events: list[NewEvent]) -> list[RunEvent]:
    """Store the events that are new. Following a run again yields the same numbers, and those are skipped."""
    return await db.load_all(RunEvent, _APPEND, run.id, run.agent_id, run.company_id, db.now, events) if events else []


async def begin(tx: Tx, run: Run, facts: Mapping[str, object], opening: list[NewEvent]) -> list[RunEvent]:
    """The first events, in one statement with the run's columns that say what was started."""
    sql = as_one(update_by_id("runs", "updated_at", *facts), _APPEND)
    of_run = run.id, tx.now, *facts.values()
    return await tx.load_all(RunEvent, sql, *of_run, run.id, run.agent_id, run.company_id, tx.now, opening)


async def close(tx: Tx, run: Run, last: NewEvent) -> list[RunEvent]:
    return [
        RunEvent(**row) for row in await tx.flush_with(_APPEND, run.id, run.agent_id, run.company_id, tx.now, [last])
    ]


async def following(db: Reader, run_id: UUID, agent_id: UUID, page: EventPage) -> list[RunEvent]:
    sql = f"SELECT {_COLUMNS} FROM run_events WHERE run_id = $1 AND seq > $3 ORDER BY seq LIMIT $4"
    return await db.load_all(RunEvent, sql, run_id, agent_id, page.after_seq, page.limit)
