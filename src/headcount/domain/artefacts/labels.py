from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.domain.activity.model import describe_changes
from headcount.domain.activity.store import record
from headcount.domain.artefacts import label_store as store
from headcount.domain.artefacts.model import MAX_LABELS, IssueLabel, LabelPatch, NewLabel


async def create(tx: Tx, new: NewLabel) -> IssueLabel:
    await _require_unused(tx, new.name, None)
    if await store.count(tx) >= MAX_LABELS:
        raise Unprocessable(f"A company can have at most {MAX_LABELS} labels. Delete one first.")
    label_id = await store.insert(tx, new.name, new.color)
    record(tx, "label.created", "label", label_id, {"name": new.name})
    return await store.get(tx, label_id)


async def update(tx: Tx, label_id: UUID, patch: LabelPatch) -> IssueLabel:
    before, values = await store.get(tx, label_id), patch.given()
    if not (changes := describe_changes(before, values)):
        return before
    name = values.get("name", before.name)
    await _require_unused(tx, name, label_id)
    await store.update(tx, label_id, name, values.get("color", before.color))
    record(tx, "label.updated", "label", label_id, {"name": name, "changes": changes})
    return await store.get(tx, label_id)


async def delete(tx: Tx, label_id: UUID) -> IssueLabel:
    label = await store.get(tx, label_id)
    await store.delete(tx, label_id)
    record(tx, "label.deleted", "label", label_id, {"name": label.name})
    return label


async def _require_unused(tx: Tx, name: str, own_id: UUID | None) -> None:
    if (other := await store.named(tx, name)) and other.id != own_id:
        raise Conflict(f'There is a label "{other.name}" already.', code="name_taken", details={"labelId": other.id})
