from collections import defaultdict
from collections.abc import Mapping
from uuid import UUID

from asyncpg import Record

from headcount.base.clock import timestamp
from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.domain.routines import schedule
from headcount.domain.routines.model import RoutineTrigger, Schedule

_SELECT = """
    SELECT t.id, t.company_id, routine_id, kind, label, enabled, cron_expression, timezone, next_run_at, public_id,
        t.secret_id, signing_mode, replay_window_sec, t.created_at, t.updated_at,
        CASE WHEN previous_secret_until > $2 THEN previous_secret_until END AS previous_secret_until,
        (SELECT max(created_at) FROM secret_versions WHERE secret_id = t.secret_id) AS last_rotated_at,
        last.created_at AS last_fired_at, last.status AS last_result
    FROM routine_triggers t LEFT JOIN LATERAL (
        SELECT created_at, status FROM routine_runs WHERE trigger_id = t.id ORDER BY seq DESC LIMIT 1) last ON true
    WHERE t.company_id = $1"""


def described(db: Reader, expression: str, timezone: str) -> Schedule:
    times = [timestamp(slot) for slot in schedule.upcoming(expression, timezone, db.now)]
    return Schedule(expression, timezone, schedule.in_words(expression), times)


async def _load(db: Reader, condition: str, value: object) -> list[RoutineTrigger]:
    triggers = await db.load_all(RoutineTrigger, f"{_SELECT} AND {condition}", db.company_id, db.now, value)
    for trigger in triggers:
        if trigger.cron_expression and trigger.timezone:
            trigger.schedule = described(db, trigger.cron_expression, trigger.timezone)
        if not db.actor.has_role("admin"):
            trigger.public_id = None
    return triggers


async def get(db: Reader, trigger_id: UUID) -> RoutineTrigger:
    if found := await _load(db, "t.id = $3", trigger_id):
        return found[0]
    raise NotFound(f"There is no trigger {trigger_id}.")


async def of_routines(db: Reader, routine_ids: list[UUID]) -> defaultdict[UUID, list[RoutineTrigger]]:
    by_routine = defaultdict(list)
    for trigger in await _load(db, "routine_id = ANY($3) ORDER BY t.seq", routine_ids):
        by_routine[trigger.routine_id].append(trigger)
    return by_routine


async def of_routine(db: Reader, routine_id: UUID) -> list[RoutineTrigger]:
    return (await of_routines(db, [routine_id]))[routine_id]


async def find_public(db: Reader, public_id: str) -> Record | None:
    """Its id and its company's."""
    return await db.row("SELECT id, company_id FROM routine_triggers WHERE public_id = $1", public_id)


async def due(db: Reader) -> list[Record]:
    sql = "SELECT id, company_id FROM routine_triggers WHERE next_run_at <= $1 ORDER BY next_run_at LIMIT 1000"
    return await db.rows(sql, db.now)


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("routine_triggers", {**values, "updated_at": tx.now})


async def update(tx: Tx, trigger_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("routine_triggers", trigger_id, values)


async def delete(tx: Tx, trigger_id: UUID) -> None:
    await tx.execute("DELETE FROM routine_triggers WHERE id = $1", trigger_id)
