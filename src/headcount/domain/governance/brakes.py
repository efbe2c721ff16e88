"""Pausing a project, a company or the whole instance. Admission does the holding back."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Conflict
from headcount.base.signals import PLUGINS, ROUNDS, RUNS
from headcount.domain.activity.store import record, record_for_instance
from headcount.domain.companies import store as companies
from headcount.domain.companies.model import Company, CompanyPatch, PauseMode
from headcount.domain.governance import instance_store
from headcount.domain.governance.companies import update_company
from headcount.domain.projects import store as projects
from headcount.domain.projects.model import Project
from headcount.domain.runs import store as runs
from headcount.domain.runs import wakes


async def set_company_pause(tx: Tx, mode: PauseMode | None) -> Company:
    if await companies.chosen_status(tx) == "archived":
        raise Conflict("The company is archived. Set its status to active to bring it back.")
    await update_company(tx, CompanyPatch(status="paused" if mode else "active"))
    if mode == "stop":
        await wakes.interrupt_all(tx, None, "company_paused", "The company was paused.")
    return await companies.get(tx, tx.company_id)


async def set_project_pause(tx: Tx, project_id: UUID, mode: PauseMode | None) -> Project:
    project = await projects.get(tx, project_id)
    if bool(mode) != bool(project.paused_at):
        await projects.update(tx, project_id, {"paused_at": tx.now if mode else None})
        record(tx, "project.paused" if mode else "project.resumed", "project", project_id, {"name": project.name})
        tx.notify(RUNS)
    if mode == "stop":
        for run_id in await runs.running_in_project(tx, project_id):
            await wakes.interrupt(tx, run_id, "cancelled", "project_paused", f"{project.name} was paused.")
    return await projects.get(tx, project_id)


async def set_instance_pause(tx: Tx, mode: PauseMode | None) -> instance_store.Instance:
    """Runs belong to companies, whose locks we do not hold, so the engine's next round stops them."""
    before = await instance_store.get(tx)
    if mode != before.pause_mode:
        await instance_store.set_pause(tx, mode)
        record_for_instance(
            tx, "instance.paused" if mode else "instance.resumed", "instance", before.id, {"mode": mode}
        )
        for topic in (RUNS, ROUNDS, PLUGINS):
            tx.notify(topic)
    return await instance_store.get(tx)
