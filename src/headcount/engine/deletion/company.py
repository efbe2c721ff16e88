"""Until the one transaction that deletes it, a company is only archived. So a failure on the way loses nothing."""

import asyncio
import time

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict
from headcount.base.home import Home
from headcount.base.http.routing import Write
from headcount.base.signals import PLUGINS, WORKSPACES
from headcount.domain.activity.store import record_for_instance
from headcount.domain.companies import store as companies
from headcount.domain.companies.model import CompanyPatch
from headcount.domain.governance.companies import stop_dev_servers, update_company
from headcount.domain.secrets import version_store
from headcount.engine.deletion import leftovers, store

PATIENCE_SEC = 60
# Plugins and tool calls end by themselves when their rows have gone. They are only given the chance to end tidily.
_COURTESY_SEC = 5
_POLL_SEC = 0.05


async def delete(db: Reader, write: Write, home: Home) -> None:
    await write(_stop_work)
    began = time.monotonic()
    while (waited := time.monotonic() - began) < PATIENCE_SEC:
        if not (await store.has_processes(db) or (waited < _COURTESY_SEC and await store.has_helpers(db))):
            break
        await asyncio.sleep(_POLL_SEC)
    await write(_erase)
    await leftovers.remove(db, home)


async def _stop_work(tx: Tx) -> None:
    await update_company(tx, CompanyPatch(status="archived"))
    # One may have been started since the company was archived.
    await stop_dev_servers(tx)


async def _erase(tx: Tx) -> None:
    company = await companies.get(tx, tx.company_id)
    if company.status != "archived":
        raise Conflict(f"{company.name} was brought back while its work was stopping, so it was not deleted.")
    if await store.has_processes(tx):
        raise Conflict(
            f"{company.name} is archived, but some of its runs or dev servers have not stopped yet. Try again shortly.",
            code="still_stopping",
        )
    await version_store.begin_change(tx)
    await store.list_leftovers(tx)
    await store.delete_rows(tx)
    details = {"name": company.name, "issuePrefix": company.issue_prefix}
    record_for_instance(tx, "company.deleted", "company", company.id, details)
    for topic in (company.id, PLUGINS, WORKSPACES):
        tx.notify(topic)
