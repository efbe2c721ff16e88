from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.base.sql import Conditions
from headcount.domain.artefacts.model import Revision, RevisionPage, checked_key
from headcount.domain.issues.deliverable_store import DOCUMENTS, wire_time
from headcount.domain.issues.deliverables import Document


def revisions_sql(*, with_body: bool) -> str:
    return f"""
        SELECT r.id, r.company_id, document_id, issue_id, key, revision_number, title, 'markdown' AS format,
            change_summary, created_by_agent_id, created_by_user_id, created_by_run_id,
            {wire_time("r.created_at")} AS created_at {", body" if with_body else ""}
        FROM document_revisions r JOIN documents d ON d.id = document_id"""


async def find(db: Reader, issue_id: UUID, key: str) -> Document | None:
    return await db.load(Document, f"{DOCUMENTS} WHERE d.issue_id = $1 AND d.key = $2", issue_id, checked_key(key))


async def get(db: Reader, issue_id: UUID, key: str) -> Document:
    if document := await find(db, issue_id, key):
        return document
    raise NotFound(f"There is no document {key} on this issue.")


async def list_for_issue(db: Reader, issue_id: UUID, page: Page) -> list[Document]:
    sql = f"{DOCUMENTS} WHERE d.issue_id = $1 ORDER BY d.seq LIMIT $2 OFFSET $3"
    return await db.load_all(Document, sql, issue_id, page.limit, page.offset)


async def count(db: Reader, issue_id: UUID) -> int:
    return int(await db.value("SELECT count(*) FROM documents WHERE issue_id = $1", issue_id))


async def revisions(db: Reader, issue_id: UUID, key: str, page: RevisionPage) -> list[Revision]:
    where = Conditions(issue_id, checked_key(key))
    where.given("revision_number < {0}", page.before)
    sql = f"""{revisions_sql(with_body=page.include_body)}
        WHERE issue_id = $1 AND key = $2 AND {where} ORDER BY revision_number DESC {where.page(page)}"""
    if not (found := await db.load_all(Revision, sql, *where.args)):
        await get(db, issue_id, key)
    return found


async def revision(db: Reader, issue_id: UUID, key: str, revision_id: UUID) -> Revision:
    sql = f"{revisions_sql(with_body=True)} WHERE issue_id = $1 AND key = $2 AND r.id = $3"
    if found := await db.load(Revision, sql, issue_id, checked_key(key), revision_id):
        return found
    raise NotFound(f"There is no revision {revision_id} of a document {key} on this issue.")


async def insert(tx: Tx, issue_id: UUID, key: str) -> UUID:
    return await tx.insert("documents", {"issue_id": issue_id, "key": key})


async def insert_revision(tx: Tx, values: Mapping[str, object]) -> None:
    await tx.insert("document_revisions", values)


async def delete(tx: Tx, document_id: UUID) -> None:
    await tx.execute("DELETE FROM documents WHERE id = $1", document_id)
