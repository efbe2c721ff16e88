from msgspec import UNSET

from headcount.base.database import Tx
from headcount.base.signals import PLUGINS, RUNS
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.budgets.policies import set_budget
from headcount.domain.companies import store
from headcount.domain.companies.model import Company, CompanyPatch, NewCompany
from headcount.domain.runs import wakes
from headcount.domain.workspaces import execution_store, services


async def create_company(tx: Tx, new: NewCompany) -> Company:
    company_id = await store.insert(tx, new.name, new.description)
    record(tx, "company.created", "company", company_id, {"name": new.name})
    if not new.require_board_approval_for_new_agents:
        await store.update(tx, {"require_board_approval_for_new_agents": False})
    if new.budget_monthly_cents:
        await set_budget(tx, None, new.budget_monthly_cents)
    return await store.get(tx, company_id)


async def update_company(tx: Tx, patch: CompanyPatch) -> Company:
    """Pausing lets runs finish and starts no more. Archiving stops them and the dev servers. Both can be undone."""
    before = await store.get(tx, tx.company_id)
    before.status = await store.chosen_status(tx)
    if values := differing(before, patch.given(without=("budget_monthly_cents",))):
        await store.update(tx, values)
        details = {"name": values.get("name", before.name), "changes": describe_changes(before, values)}
        record(tx, "company.updated", "company", tx.company_id, details)
    if patch.budget_monthly_cents is not UNSET:
        await set_budget(tx, None, patch.budget_monthly_cents)
    if values.get("status") == "archived":
        await wakes.interrupt_all(tx, None, "company_archived", "The company was archived.")
        await stop_dev_servers(tx)
    elif values.get("status") == "active":
        await wakes.queue_waiting(tx)
        tx.notify(PLUGINS)
    # A higher limit may let a queued run start.
    tx.notify(RUNS)
    return await store.get(tx, tx.company_id)


async def stop_dev_servers(tx: Tx) -> None:
    for service in await execution_store.services_to_tend(tx):
        if service["company_id"] == tx.company_id:
            await services.control(tx, service["id"], "stop")
