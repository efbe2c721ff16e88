import unicodedata
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.artefacts.model import IssueLabel

_SELECT = "SELECT id, company_id, name, color, created_at, updated_at FROM labels WHERE company_id = $1"


async def get(db: Reader, label_id: UUID) -> IssueLabel:
    if label := await db.load(IssueLabel, f"{_SELECT} AND id = $2", db.company_id, label_id):
        return label
    raise NotFound(f"There is no label {label_id}.")


async def named(db: Reader, name: str) -> IssueLabel | None:
    return await db.load(IssueLabel, f"{_SELECT} AND name_key = $2", db.company_id, _key(name))


async def list_all(db: Reader, page: Page) -> list[IssueLabel]:
    sql = f"{_SELECT} ORDER BY name_key LIMIT $2 OFFSET $3"
    return await db.load_all(IssueLabel, sql, db.company_id, page.limit, page.offset)


async def count(db: Reader) -> int:
    return int(await db.value("SELECT count(*) FROM labels WHERE company_id = $1", db.company_id))


async def insert(tx: Tx, name: str, color: str) -> UUID:
    return await tx.insert("labels", {"name": name, "name_key": _key(name), "color": color, "updated_at": tx.now})


async def update(tx: Tx, label_id: UUID, name: str, color: str) -> None:
    await tx.update("labels", label_id, {"name": name, "name_key": _key(name), "color": color})


async def delete(tx: Tx, label_id: UUID) -> None:
    await tx.execute("DELETE FROM labels WHERE id = $1", label_id)


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())
