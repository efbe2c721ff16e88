from collections.abc import Mapping
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.issues.deliverable_store import ATTACHMENTS
from headcount.domain.issues.deliverables import Attachment


async def get(db: Reader, attachment_id: UUID) -> Attachment:
    sql = f"{ATTACHMENTS} WHERE company_id = $1 AND id = $2"
    if attachment := await db.load(Attachment, sql, db.company_id, attachment_id):
        return attachment
    raise NotFound(f"There is no attachment {attachment_id}.")


async def whereabouts(db: Reader, attachment_id: UUID) -> Record:
    sql = "SELECT storage_url, object_key, original_filename, content_type, byte_size FROM attachments WHERE id = $1"
    if row := await db.row(sql, attachment_id):
        return row
    raise NotFound(f"There is no attachment {attachment_id}.")


async def list_for_issue(db: Reader, issue_id: UUID, page: Page) -> list[Attachment]:
    sql = f"{ATTACHMENTS} WHERE issue_id = $1 ORDER BY seq LIMIT $2 OFFSET $3"
    return await db.load_all(Attachment, sql, issue_id, page.limit, page.offset)


async def count(db: Reader, issue_id: UUID) -> int:
    return int(await db.value("SELECT count(*) FROM attachments WHERE issue_id = $1", issue_id))


async def names_blob(db: Reader, issue_id: UUID, object_key: str) -> bool:
    return bool(
        await db.value("SELECT true FROM attachments WHERE issue_id = $1 AND object_key = $2", issue_id, object_key)
    )


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("attachments", {**values, "updated_at": tx.now})


async def delete(tx: Tx, attachment_id: UUID) -> None:
    await tx.execute("DELETE FROM attachments WHERE id = $1", attachment_id)
