"""The interactions table. A question is ended by `issues/open_questions.py`."""

from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.sql import Conditions
from headcount.domain.interactions.model import Interaction, InteractionFilter

_SELECT = """
    SELECT q.id, q.company_id, q.issue_id, i.identifier AS issue_identifier, q.kind, q.status, q.continuation_policy,
        q.title, q.summary, q.headline, q.payload, q.result, q.answer, q.source_run_id, q.created_by_agent_id,
        q.created_by_user_id, q.resolved_by_user_id, q.resolved_at, q.created_at, q.updated_at,
        coalesce((SELECT name FROM agents WHERE id = q.created_by_agent_id),
            (SELECT name FROM users WHERE id = q.created_by_user_id)) AS asker_name,
        (SELECT name FROM users WHERE id = q.resolved_by_user_id) AS resolver_name
    FROM interactions q JOIN issues i ON i.id = q.issue_id"""


async def get(db: Reader, question_id: UUID, issue_id: UUID | None = None) -> Interaction:
    found = await db.load(Interaction, f"{_SELECT} WHERE q.company_id = $1 AND q.id = $2", db.company_id, question_id)
    if found and issue_id in (None, found.issue_id):
        return found
    raise NotFound(f"There is no question {question_id} on this issue.")


async def list_for_issue(db: Reader, issue_id: UUID, wanted: InteractionFilter) -> list[Interaction]:
    where = Conditions(issue_id)
    where.given("q.status = {0}", wanted.status)
    sql = f"{_SELECT} WHERE q.issue_id = $1 AND {where} ORDER BY q.seq {where.page(wanted)}"
    return await db.load_all(Interaction, sql, *where.args)


async def count_open(db: Reader, issue_id: UUID) -> int:
    return int(await db.value("SELECT count(*) FROM interactions WHERE issue_id = $1 AND status = 'pending'", issue_id))


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("interactions", {**values, "updated_at": tx.now})
