from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.issues.deliverable_store import WORK_PRODUCTS
from headcount.domain.issues.deliverables import WorkProduct


async def get(db: Reader, product_id: UUID) -> WorkProduct:
    sql = f"{WORK_PRODUCTS} WHERE company_id = $1 AND id = $2"
    if product := await db.load(WorkProduct, sql, db.company_id, product_id):
        return product
    raise NotFound(f"There is no work product {product_id}.")


async def list_for_issue(db: Reader, issue_id: UUID, page: Page) -> list[WorkProduct]:
    sql = f"{WORK_PRODUCTS} WHERE issue_id = $1 ORDER BY seq LIMIT $2 OFFSET $3"
    return await db.load_all(WorkProduct, sql, issue_id, page.limit, page.offset)


async def count(db: Reader, issue_id: UUID) -> int:
    return int(await db.value("SELECT count(*) FROM work_products WHERE issue_id = $1", issue_id))


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("work_products", {**values, "updated_at": tx.now})


async def update(tx: Tx, product_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("work_products", product_id, values)


async def demote_primary(tx: Tx, issue_id: UUID, product_type: str) -> None:
    sql = """
        UPDATE work_products SET is_primary = false, updated_at = $3
        WHERE issue_id = $1 AND type = $2 AND is_primary"""
    await tx.execute(sql, issue_id, product_type, tx.now)


async def delete(tx: Tx, product_id: UUID) -> None:
    await tx.execute("DELETE FROM work_products WHERE id = $1", product_id)
