"""Work products: results that live elsewhere, such as a pull request or a preview."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Unprocessable
from headcount.domain.activity.model import differing
from headcount.domain.artefacts import product_store as store
from headcount.domain.artefacts.model import NewWorkProduct, WorkProductPatch, check_work_product
from headcount.domain.artefacts.rights import announce, issue_to_deliver_on
from headcount.domain.issues.deliverables import MAX_WORK_PRODUCTS, WorkProduct


async def add(tx: Tx, issue_id: UUID, new: NewWorkProduct, *, run_id: UUID | None = None) -> WorkProduct:
    """The system may call this too. Having no run of its own, it names the one to credit."""
    check_work_product(new.url, new.metadata)
    issue = await issue_to_deliver_on(tx, issue_id)
    # Work that the system has finished must not be undone for want of room to record it.
    if tx.actor.type != "system" and await store.count(tx, issue_id) >= MAX_WORK_PRODUCTS:
        raise Unprocessable(f"An issue can have at most {MAX_WORK_PRODUCTS} work products. Delete one first.")
    if new.is_primary:
        await store.demote_primary(tx, issue_id, new.type)
    product_id = await store.insert(
        tx, new.given() | {"issue_id": issue_id, "created_by_run_id": tx.actor.run_id or run_id}
    )
    await announce(tx, "issue.work_product_added", issue, new.title, workProductId=product_id)
    return await store.get(tx, product_id)


async def update(tx: Tx, product_id: UUID, patch: WorkProductPatch) -> WorkProduct:
    before = await store.get(tx, product_id)
    issue = await issue_to_deliver_on(tx, before.issue_id)
    if not (values := differing(before, patch.given())):
        return before
    check_work_product(values.get("url"), values.get("metadata"))
    if values.get("is_primary", before.is_primary) and values.keys() & {"is_primary", "type"}:
        await store.demote_primary(tx, before.issue_id, values.get("type", before.type))
    await store.update(tx, product_id, values)
    after = await store.get(tx, product_id)
    is_remark = values.keys() <= {"status", "review_state", "health_status"}
    details = {"workProductId": product_id, "status": after.status}
    await announce(tx, "issue.work_product_updated", issue, after.title, is_own=is_remark, **details)
    return after


async def delete(tx: Tx, product_id: UUID) -> WorkProduct:
    product = await store.get(tx, product_id)
    issue = await issue_to_deliver_on(tx, product.issue_id)
    await store.delete(tx, product_id)
    await announce(tx, "issue.work_product_deleted", issue, product.title, is_own=False, workProductId=product_id)
    return product
