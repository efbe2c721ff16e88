"""The last transaction of a run, once none of its processes is left."""

from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.names import shorten
from headcount.base.settings import Settings
from headcount.base.signals import RUNS, WORKSPACES
from headcount.domain.budgets.charge import charge_usage
from headcount.domain.issues import escalations, progress
from headcount.domain.runs import accounts, event_store, external_store, session_store, wakes
from headcount.domain.runs import store as runs
from headcount.domain.runs.lifecycle import end_run
from headcount.domain.runs.model import Level, Run, RunEvent, RunReport
from headcount.domain.runs.wake_store import Again
from headcount.engine import next_move, store
from headcount.engine.failures import after_failure, after_success
from headcount.engine.transcript import MAX_EVENT_CHARS, Transcript
from headcount.runtimes.contract import Outcome, Usage


class Ending(NamedTuple):
    """As it is stored."""

    status: str
    error: str | None
    exit_code: int | None


async def finish(
    tx: Tx,
    settings: Settings,
    run: Run,
    outcome: Outcome,
    transcript: Transcript,
    last_usage: list[Usage],
    *,
    has_committed: bool = False,
) -> Ending:
    """A run that was already ended, by a cancel or a budget, keeps that status and gains only the facts of its exit."""
    outcome = replace(outcome, error=outcome.error and shorten(outcome.error, 2000))
    if outcome.error_code == "limit_reached":
        # It may be the cap that we gave the runtime. Then these charges make it the budget's stop, and no failure.
        for usage in last_usage:
            await charge_usage(tx, run.id, usage)
    let_go: dict[str, object] = {"live": False}
    if change := transcript.session_change:
        let_go["session_id_after"] = change.session.id if change.session else None
    facts = _facts_of_exit(outcome, transcript)
    held = await end_run(tx, run.id, outcome.status, outcome.error_code, outcome.error, facts | let_go)
    had_ended = held is None
    status, error = await runs.ending_of(tx, run.id) if had_ended else (outcome.status, outcome.error)
    if had_ended and (reported := await external_store.report_of(tx, run.id)) and await runs.is_live(tx, run.id):
        # It ended itself, and left what follows until now.
        outcome, held = outcome_of_report(reported.report), reported.held
        facts = _facts_of_exit(outcome, transcript)
    # After the end, so that a budget which these charges exhaust does not interrupt work that is complete.
    for usage in last_usage:
        await charge_usage(tx, run.id, usage)
    if held is None and not await runs.is_live(tx, run.id):
        # It was declared lost, and others have moved on from it.
        await runs.update(tx, run.id, facts)
        return Ending(status, error, outcome.exit_code)
    if change:
        await session_store.save(tx, run, change.session)
    if outcome.error_code == "adapter_failed" and not transcript.has_heard_model:
        # A provider may refuse a conversation that its program still opens, and would do so at every retry.
        await session_store.mark_refused(tx, run)
    if had_ended:
        await runs.update(tx, run.id, facts | let_go)
    if has_committed and run.issue_id:
        await progress.note(tx, run.issue_id)
    await _decide_what_follows(tx, settings, run, replace(outcome, final_text=facts["final_text"]), held)
    tx.notify(RUNS)
    return Ending(status, error, outcome.exit_code)


def _facts_of_exit(outcome: Outcome, transcript: Transcript) -> dict[str, Any]:
    return {
        "exit_code": outcome.exit_code,
        "signal": outcome.signal,
        "final_text": outcome.final_text and shorten(outcome.final_text.strip(), MAX_EVENT_CHARS),
        "stdout_excerpt": transcript.excerpts["stdout"],
        "stderr_excerpt": transcript.excerpts["stderr"],
    }


def outcome_of_report(report: RunReport) -> Outcome:
    if report.status == "succeeded":
        return Outcome(status="succeeded", final_text=report.summary)
    return Outcome(
        status="failed",
        error_code=report.error_code or ("rate_limited" if report.retry_after_sec else "adapter_failed"),
        error=report.error or "The agent reported that it failed.",
        final_text=report.summary,
        resets=timedelta(seconds=report.retry_after_sec) if report.retry_after_sec else None,
    )


async def close_transcript(tx: Tx, run: Run, transcript: Transcript, ending: Ending) -> list[RunEvent]:
    status, error, exit_code = ending
    message = f"Run {status.replace('_', ' ')}" + (f": {error}" if error else "")
    level: Level = "error" if status in ("failed", "timed_out") else "info"
    entry = transcript.entry("lifecycle", message, {"status": status, "exitCode": exit_code}, level)
    return await event_store.close(tx, run, entry)


async def _decide_what_follows(tx: Tx, settings: Settings, run: Run, outcome: Outcome, held: list[UUID] | None) -> None:
    """`held` is None if the run had been ended from outside, by someone who also said what follows."""
    succeeded = held is not None and outcome.status == "succeeded"
    if held is not None and outcome.status == "cancelled":
        # Nobody here asked for that, so its supervisor was told to by another program.
        await wakes.take_up_again(tx, run, held, Again(run.attempt))
    elif held is not None and not succeeded:
        await after_failure(tx, settings, run, outcome, held)
    waiting = await store.waiting_on(tx, run.id, run.agent_id)
    if run.project_workspace_id or waiting["checks"]:
        tx.notify(WORKSPACES)
    if not succeeded or waiting["loose_ends"]:
        if succeeded:
            await after_success(tx, run)
        await (accounts.probe_got_through if succeeded else accounts.probe_is_over)(tx, run)
        await wakes.queue_waiting(tx, after_run_id=run.id)
    issue_ids = [*filter(None, [run.issue_id]), *(held or [])]
    if await next_move.after_run(tx, settings, run, outcome.final_text if succeeded else None, issue_ids):
        await escalations.advance_all(tx)
