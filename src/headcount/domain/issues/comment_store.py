from collections.abc import Mapping
from uuid import UUID, uuid4

from headcount.base.clock import timestamp
from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.sql import Conditions
from headcount.domain.issues.model import Anchor, Comment, CommentPage

_SELECT = """
    SELECT id, company_id, issue_id, author_agent_id, author_user_id, created_by_run_id, body, deleted_at, created_at,
        updated_at, anchor,
        CASE WHEN author_agent_id IS NOT NULL THEN 'agent'
            WHEN coalesce(author_user_id, imported_author) IS NOT NULL THEN 'user'
            WHEN author_plugin IS NOT NULL THEN 'plugin' ELSE 'system' END AS author_type,
        coalesce((SELECT name FROM agents WHERE id = author_agent_id),
            (SELECT name FROM users WHERE id = author_user_id), author_plugin,
            imported_author || ' (imported)') AS author_name
    FROM comments"""


async def get(db: Reader, comment_id: UUID, issue_id: UUID | None = None) -> Comment:
    comment = await db.load(Comment, f"{_SELECT} WHERE company_id = $1 AND id = $2", db.company_id, comment_id)
    if comment is None or issue_id not in (None, comment.issue_id):
        raise NotFound(f"There is no comment {comment_id}{' on this issue' if issue_id else ''}.")
    return comment


async def by_ids(db: Reader, ids: list[UUID]) -> list[Comment]:
    return await db.load_all(Comment, f"{_SELECT} WHERE id = ANY($1)", ids)


async def list_for_issue(db: Reader, issue_id: UUID, page: CommentPage) -> list[Comment]:
    where = Conditions(issue_id, page.limit)
    if anchor := page.after or page.after_comment_id:
        await get(db, anchor, issue_id)
        where.given(f"seq {'>' if page.order == 'asc' else '<'} (SELECT seq FROM comments WHERE id = {{0}})", anchor)
    sql = f"{_SELECT} WHERE issue_id = $1 AND {where} ORDER BY seq {page.order} LIMIT $2"
    return await db.load_all(Comment, sql, *where.args)


async def unread_by(db: Reader, agent_id: UUID, issue_id: UUID, limit: int) -> list[Comment]:
    """What others have written since the agent's last successful run on the issue began, newest first."""
    sql = f"""
        {_SELECT} WHERE issue_id = $2 AND author_agent_id IS DISTINCT FROM $1 AND deleted_at IS NULL
            AND created_at >= coalesce((SELECT max(started_at) FROM runs
                WHERE issue_id = $2 AND agent_id = $1 AND status = 'succeeded' AND NOT status_only), '-infinity')
        ORDER BY seq DESC LIMIT $3"""
    return await db.load_all(Comment, sql, agent_id, issue_id, limit)


async def name_of_actor(db: Reader) -> str | None:
    actor = db.actor
    if actor.name or not (actor.agent_id or actor.user_id):
        return actor.name or actor.plugin
    sql = "SELECT name FROM agents WHERE id = $1 UNION ALL SELECT name FROM users WHERE id = $2"
    name: str | None = await db.value(sql, actor.agent_id, actor.user_id)
    return name


def defer_insert(tx: Tx, issue_id: UUID, author_name: str | None, body: str, anchor: Anchor | None) -> Comment:
    actor, comment_id, now = tx.actor, uuid4(), timestamp(tx.now)
    sql = """
        INSERT INTO comments (id, company_id, issue_id, body, anchor, created_at, updated_at, author_agent_id,
            author_user_id, author_plugin, created_by_run_id)
        VALUES ($1, $2, $3, $4, $5, $6, $6, $7, $8, $9, $10)"""
    author = actor.agent_id, actor.user_id, actor.plugin, actor.run_id
    tx.defer(sql, comment_id, tx.company_id, issue_id, body, anchor, tx.now, *author, about=issue_id)
    return Comment(
        id=comment_id,
        company_id=tx.company_id,
        issue_id=issue_id,
        author_type=actor.type,
        author_agent_id=actor.agent_id,
        author_user_id=actor.user_id,
        author_name=author_name,
        created_by_run_id=actor.run_id,
        body=body,
        anchor=anchor,
        deleted_at=None,
        created_at=now,
        updated_at=now,
    )


async def insert_imported(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("comments", {**values, "updated_at": values["created_at"]})


async def by_plugin_key(db: Reader, issue_id: UUID, key: str) -> Comment | None:
    sql = f"{_SELECT} WHERE issue_id = $1 AND author_plugin = $2 AND plugin_key = $3"
    return await db.load(Comment, sql, issue_id, db.actor.plugin, key)


async def set_plugin_key(tx: Tx, comment_id: UUID, key: str) -> None:
    await tx.update("comments", comment_id, {"plugin_key": key})


async def erase(tx: Tx, comment_id: UUID) -> None:
    await tx.update("comments", comment_id, {"body": "", "anchor": None, "deleted_at": tx.now})
