from collections.abc import AsyncIterator, Mapping
from datetime import timedelta
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.sql import Conditions
from headcount.domain.activity.model import Activity, ActivityExport, ActivityFilter, ActivityPage, Matching

BATCH_SIZE = 500
RATION_PER_MINUTE = 20
# In the details of what a plugin did about another plugin's doing.
ANSWERS_PLUGIN = "answersPlugin"

_SELECT = """
    SELECT id, seq, company_id, actor_type, actor_id, action, entity_type, entity_id, agent_id, run_id, issue_id,
        details, created_at,
        CASE actor_type
            WHEN 'agent' THEN (SELECT name FROM agents WHERE agents.id = activity.agent_id)
            WHEN 'user' THEN (SELECT name FROM users WHERE users.id = activity.actor_id)
            WHEN 'plugin' THEN split_part(actor_id, ':', 2)
        END AS actor_name
    FROM activity"""

_INSERT = """
    INSERT INTO activity (company_id, actor_type, actor_id, action, entity_type, entity_id, agent_id, run_id, issue_id,
        details, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)"""


def record(
    tx: Tx,
    action: str,
    entity_type: str,
    entity_id: UUID,
    details: Mapping[str, object],
    *,
    issue_id: UUID | None = None,
    agent_id: UUID | None = None,
    run_id: UUID | None = None,
) -> None:
    """Add an entry that commits with the change. `agent_id` and `run_id` stand in when the actor has none."""
    actor = tx.actor
    tx.defer(
        _INSERT,
        tx.company_id,
        actor.type,
        actor.id,
        action,
        entity_type,
        entity_id,
        actor.agent_id or agent_id,
        actor.run_id or run_id,
        entity_id if entity_type == "issue" else issue_id,
        {**details, ANSWERS_PLUGIN: True} if actor.answers_plugin else details,
        tx.now,
    )
    tx.notify(tx.company_id)


def record_for_instance(tx: Tx, action: str, entity_type: str, entity_id: UUID, details: Mapping[str, object]) -> None:
    """The same for a change that belongs to no company."""
    tx.defer(
        _INSERT, None, tx.actor.type, tx.actor.id, action, entity_type, entity_id, None, None, None, details, tx.now
    )


async def ration_left(db: Reader, company_id: UUID | None, action: str) -> int:
    """How many more entries this actor may cause now, of an action that costs a caller nothing to repeat."""
    sql = """
        SELECT count(*) FROM activity WHERE action IN ('request.refused', 'person.sign_in_failed')
            AND actor_id = $1 AND created_at > $2 AND action = $3 AND company_id IS NOT DISTINCT FROM $4"""
    used: int = await db.value(sql, db.actor.id, db.now - timedelta(minutes=1), action, company_id)
    return max(RATION_PER_MINUTE - used, 0)


def _matching(db: Reader, wanted: Matching, of_instance: bool) -> Conditions:
    where = Conditions()
    where.add("company_id IS NULL" if of_instance else f"company_id = {where.param(db.company_id)}")
    for column in Matching.__struct_fields__:
        where.given(column + " = {0}", getattr(wanted, column))
    return where


async def batches(
    db: Reader, wanted: ActivityExport, up_to_seq: int, *, of_instance: bool
) -> AsyncIterator[list[Activity]]:
    """Oldest first. No connection is held between batches, so a slow reader holds nobody up."""
    after = wanted.after
    while True:
        where = _matching(db, wanted, of_instance)
        where.add(f"seq > {where.param(after)} AND seq <= {where.param(up_to_seq)}")
        where.given("created_at >= {0}", wanted.since)
        where.given("created_at <= {0}", wanted.until)
        entries = await db.load_all(Activity, f"{_SELECT} WHERE {where} ORDER BY seq LIMIT {BATCH_SIZE}", *where.args)
        yield entries
        if len(entries) < BATCH_SIZE:
            return
        after = entries[-1].seq


async def newest(db: Reader, wanted: ActivityFilter, *, of_instance: bool = False) -> list[Activity]:
    where = _matching(db, wanted, of_instance)
    where.given("seq < {0}", wanted.before)
    sql = f"{_SELECT} WHERE {where} ORDER BY seq DESC LIMIT {where.param(wanted.limit)}"
    return await db.load_all(Activity, sql, *where.args)


async def story_of_issue(db: Reader, issue_id: UUID, page: ActivityPage) -> list[Activity]:
    """Its changes and comments, and each run once: where it was queued, or else where it checked the issue out."""
    where = Conditions(issue_id, page.limit)
    where.given("seq < {0}", page.before)
    sql = f"""{_SELECT} WHERE issue_id = $1 AND {where} AND CASE action
            WHEN 'heartbeat.queued' THEN true
            WHEN 'issue.comment_deleted' THEN false
            WHEN 'issue.checked_out' THEN NOT EXISTS (
                SELECT FROM activity earlier
                WHERE earlier.run_id = activity.run_id AND earlier.issue_id = $1 AND earlier.seq < activity.seq
                    AND earlier.action IN ('heartbeat.started', 'issue.checked_out'))
            ELSE entity_type = 'issue' END
        ORDER BY seq DESC LIMIT $2"""
    return await db.load_all(Activity, sql, *where.args)


async def following(db: Reader, cursor: int, limit: int) -> list[Activity]:
    sql = f"{_SELECT} WHERE company_id = $1 AND seq > $2 ORDER BY seq LIMIT $3"
    return await db.load_all(Activity, sql, db.company_id, cursor, limit)


async def latest_cursor(db: Reader, *, of_instance: bool = False) -> int:
    where = _matching(db, Matching(), of_instance)
    return int(await db.value(f"SELECT coalesce(max(seq), 0) FROM activity WHERE {where}", *where.args))
