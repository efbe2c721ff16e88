"""Reading any number of entries, with the names of what they refer to."""

from collections.abc import AsyncIterator

from asyncpg import Record

from headcount.base.database import Reader
from headcount.domain.budgets.report_model import ExportFilter
from headcount.domain.budgets.report_sql import matching

BATCH_SIZE = 500


async def newest_seq(db: Reader, wanted: ExportFilter) -> int:
    where = matching(db, wanted)
    return int(await db.value(f"SELECT max(seq) FROM cost_events e WHERE {where}", *where.args) or 0)


async def batches(db: Reader, wanted: ExportFilter, up_to_seq: int) -> AsyncIterator[list[Record]]:
    """Oldest first. No connection is held between batches, so a slow reader holds nobody up."""
    after, skipped, left = ("-infinity", 0), wanted.offset, wanted.limit
    while left:
        size = min(left, BATCH_SIZE)
        where = matching(db, wanted, up_to_seq, *after, size, skipped)
        sql = f"""
            SELECT e.*, e.occurred_at::text AS exact_time, a.name AS agent, requester.name AS requester,
                i.identifier AS issue, i.title AS issue_title, p.name AS project, g.title AS goal
            FROM (
                SELECT * FROM cost_events e
                WHERE {where} AND seq <= $2 AND (occurred_at, seq) > ($3::text::timestamptz, $4)
                ORDER BY occurred_at, seq LIMIT $5 OFFSET $6
            ) e JOIN agents a ON a.id = e.agent_id LEFT JOIN agents requester ON requester.id = e.requester_agent_id
            LEFT JOIN issues i ON i.id = e.issue_id LEFT JOIN projects p ON p.id = e.project_id
            LEFT JOIN goals g ON g.id = e.goal_id ORDER BY e.occurred_at, e.seq"""
        rows = await db.rows(sql, *where.args)
        yield rows
        if len(rows) < size:
            return
        after, skipped, left = (rows[-1]["exact_time"], rows[-1]["seq"]), 0, left - size
