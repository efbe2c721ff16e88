"""The one way a run ends, and the record of each step in its life."""

from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.signals import ROUNDS, RUNS
from headcount.domain.activity.store import record
from headcount.domain.runs import observed, store
from headcount.domain.runs.model import EndStatus, RunDetail
from headcount.runtimes.external import EXTERNAL


async def announce(tx: Tx, run_id: UUID) -> RunDetail:
    """Record that a run has reached its present status."""
    run = await store.get(tx, run_id)
    details = {
        "status": run.status,
        "agentId": run.agent_id,
        "agentName": run.agent_name,
        "issueId": run.issue_id,
        "identifier": run.issue_identifier,
        "mode": run.mode,
        "wakeReason": run.context_snapshot.get("wakeReason"),
        "attempt": run.attempt,
        "retryOfRunId": run.retry_of_run_id,
        "invocationSource": run.invocation_source,
        "triggerDetail": run.trigger_detail,
        "wakeupRequestId": run.wakeup_request_id,
        "error": run.error,
        "errorCode": run.error_code,
        "startedAt": run.started_at,
        "finishedAt": run.finished_at,
    }
    action = "heartbeat.started" if run.status == "running" else f"heartbeat.{run.status}"
    record(tx, action, "heartbeat_run", run.id, details, issue_id=run.issue_id, agent_id=run.agent_id, run_id=run.id)
    await observed.report(tx, run)
    if run.status != "running":
        # No host follows an external run, so the rounds finish it.
        tx.notify(ROUNDS if run.adapter_type == EXTERNAL else RUNS)
    return run


async def end_run(
    tx: Tx,
    run_id: UUID,
    status: EndStatus,
    error_code: str | None = None,
    error: str | None = None,
    also: Mapping[str, object] | None = None,
) -> list[UUID] | None:
    """End a queued or running run with its token and locks, and return the issues that it held.

    If its processes are still there, the engine sees that and stops them. A run that has ended stays as it is,
    and gives None. `also` are further columns to set.
    """
    held = await store.end(tx, run_id, status, error_code, error, also)
    if held is not None:
        await announce(tx, run_id)
    return held
