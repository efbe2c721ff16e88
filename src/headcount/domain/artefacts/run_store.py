"""What one run made, on whichever issues."""

from uuid import UUID

from headcount.base.database import Reader
from headcount.base.http.shapes import Page
from headcount.domain.artefacts.document_store import revisions_sql
from headcount.domain.artefacts.model import Revision, RunArtefacts
from headcount.domain.issues.deliverable_store import ATTACHMENTS, WORK_PRODUCTS, as_json, from_json
from headcount.domain.issues.deliverables import Attachment, WorkProduct


def _made(select: str, order: str = "seq") -> str:
    return as_json(f"{select} WHERE created_by_run_id = $1 ORDER BY {order} LIMIT $2 OFFSET $3")


_SELECT = f"SELECT {_made(revisions_sql(with_body=False), 'r.seq')}, {_made(ATTACHMENTS)}, {_made(WORK_PRODUCTS)}"


async def made_by(db: Reader, run_id: UUID, page: Page) -> RunArtefacts:
    ((revisions, attachments, products),) = await db.rows(_SELECT, run_id, page.limit, page.offset)
    return RunArtefacts(
        from_json(Revision, revisions), from_json(Attachment, attachments), from_json(WorkProduct, products)
    )
