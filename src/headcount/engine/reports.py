"""An agent that works elsewhere says that its run is over."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Forbidden
from headcount.base.settings import Settings
from headcount.domain.runs import external_store
from headcount.domain.runs import store as runs
from headcount.domain.runs.lifecycle import end_run
from headcount.domain.runs.model import RunDetail, RunReport
from headcount.engine import external
from headcount.engine.finish import outcome_of_report
from headcount.runtimes.external import EXTERNAL
from headcount.runtimes.registry import ADAPTERS
from headcount.runtimes.reporting import TakesReports


async def report_back(tx: Tx, settings: Settings, run_id: UUID, report: RunReport) -> RunDetail:
    """The run, its token and its locks end here. `finish` draws the consequences, once nothing waits for it."""
    if tx.actor.agent_id and run_id != tx.actor.run_id:
        raise Forbidden("An agent can finish a run only while it runs, with its token or the key that opened it.")
    run = await runs.get(tx, run_id)
    if run.status != "running":
        raise Conflict(f"This run is not running: its status is {run.status}.", code="run_not_running")
    is_external = run.adapter_type == EXTERNAL
    if not (is_external or isinstance(ADAPTERS.get(run.adapter_type or ""), TakesReports)):
        raise Conflict(f"A {run.adapter_type} run ends when its program does.", code="ends_by_itself")
    outcome = outcome_of_report(report)
    held = await end_run(tx, run_id, outcome.status, outcome.error_code, outcome.error) or []
    await external_store.keep_report(tx, run_id, external_store.Reported(report, held))
    if is_external:
        await external.settle(tx, settings, run_id)
    return await runs.get(tx, run_id)
