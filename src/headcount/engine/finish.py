"""The last transaction of a run, once none of its processes is left."""

from headcount.base.database import Tx
from headcount.base.names import shorten
from headcount.base.signals import RUNS, WORKSPACES
from headcount.domain.budgets.charge import charge_usage
from headcount.domain.runs import store as runs
from headcount.domain.runs import wakes
from headcount.domain.runs.lifecycle import end_run
from headcount.domain.runs.model import Run
from headcount.engine.transcript import MAX_EVENT_CHARS, Transcript
from headcount.runtimes.contract import Outcome, Usage


async def finish(tx: Tx, run: Run, outcome: Outcome, transcript: Transcript, last_usage: list[Usage]) -> None:
    """A run that was already ended, by a cancel or a budget, keeps that status and gains only the facts of its exit."""
    await end_run(tx, run.id, outcome.status, outcome.error_code, outcome.error and shorten(outcome.error, 2000))
    # After the end, so that a budget which these charges exhaust does not interrupt work that is complete.
    for usage in last_usage:
        await charge_usage(tx, run.id, usage)
    facts: dict[str, object] = {
        "live": False,
        "exit_code": outcome.exit_code,
        "signal": outcome.signal,
        "final_text": outcome.final_text and shorten(outcome.final_text, MAX_EVENT_CHARS),
        "stdout_excerpt": transcript.excerpts["stdout"],
        "stderr_excerpt": transcript.excerpts["stderr"],
    }
    if change := transcript.session_change:
        await runs.save_session(tx, run, change.session)
        facts["session_id_after"] = change.session.id if change.session else None
    await runs.update(tx, run.id, facts)
    await wakes.queue_waiting(tx, after_run_id=run.id)
    tx.notify(RUNS)
    if run.project_workspace_id:
        tx.notify(WORKSPACES)
