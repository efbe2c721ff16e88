"""How long daily backups and run logs are kept. The engine's housekeeping acts on it."""

from typing import Annotated

from msgspec import UNSET, Meta, UnsetType

from headcount.base.database import Tx
from headcount.base.http.shapes import Input
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record_for_instance
from headcount.domain.governance import instance_store
from headcount.domain.governance.instance_store import Retention


class RetentionPatch(Input):
    daily_backups: Annotated[int, Meta(ge=0, le=365)] | UnsetType = UNSET
    run_log_days: Annotated[int, Meta(ge=1, le=36_500)] | UnsetType | None = UNSET


async def change(tx: Tx, patch: RetentionPatch) -> Retention:
    before = await instance_store.retention(tx)
    if values := differing(before, patch.given()):
        await instance_store.set_retention(tx, values)
        details = {"changes": describe_changes(before, values)}
        record_for_instance(tx, "instance.retention_changed", "instance", (await instance_store.get(tx)).id, details)
    return await instance_store.retention(tx)
