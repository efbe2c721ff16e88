"""The two loop breakers. Each only holds queued runs, until a person says to continue or to stop."""

from math import ceil
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict
from headcount.base.signals import ROUNDS, RUNS
from headcount.domain.activity.store import record
from headcount.domain.companies import store as companies
from headcount.domain.issues import progress
from headcount.domain.issues import store as issues
from headcount.domain.issues.change import change_issue
from headcount.domain.issues.model import IssueDetail
from headcount.domain.issues.statuses import ACTIVE
from headcount.domain.issues.waiting import HELD_BY_BREAKERS
from headcount.domain.runs import chain_store, wake_store
from headcount.domain.runs import store as runs
from headcount.domain.runs.lifecycle import end_run
from headcount.domain.runs.model import Chain, Run
from headcount.engine.on_demand import leave_to_board

_STOPPED = "Stopped by the board, after runs that made no progress."
_STOPPED_WITH = "Its run was stopped together with {}. Unblock it to go on."


async def count_in_chain(tx: Tx, run: Run) -> None:
    if run.free:
        return
    used, allowance = await chain_store.count_run(tx, run.chain_id, run.issue_id, issues.ISSUES)
    if used == ceil(allowance * chain_store.WARN_AT_PERCENT / 100) < allowance:
        await _record(tx, "chain.warned", run.chain_id)


async def companies_with_new_holds(db: Reader) -> list[UUID]:
    return await db.column(f"SELECT DISTINCT r.company_id FROM {HELD_BY_BREAKERS} AND r.held_at IS NULL")


async def announce_holds(tx: Tx) -> None:
    """A hold is derived, and so is its inbox item. This puts it in the log, once for each chain or issue."""
    sql = f"""
        SELECT r.id, kind, CASE kind WHEN 'chain_spent' THEN r.chain_id ELSE r.issue_id END AS subject_id, r.held_at
        FROM {HELD_BY_BREAKERS} AND r.company_id = $1"""
    held = await tx.rows(sql, tx.company_id)
    told = {row["subject_id"] for row in held if row["held_at"]}
    for run_id, kind, subject_id, _ in (row for row in held if not row["held_at"]):
        await runs.update(tx, run_id, {"held_at": tx.now})
        if subject_id in told:
            continue
        told.add(subject_id)
        if kind == "chain_spent":
            await _record(tx, "chain.held", subject_id)
        else:
            issue = await issues.get(tx, subject_id)
            record(tx, "issue.held", "issue", issue.id, {"identifier": issue.identifier})


async def continue_chain(tx: Tx, chain_id: UUID, more_runs: int | None) -> Chain:
    chain = await chain_store.get(tx, chain_id)
    more = more_runs or (await companies.get(tx, tx.company_id)).run_allowance
    await chain_store.set_allowance(tx, chain_id, min(max(chain.runs, chain.allowance) + more, 2**30))
    tx.notify(RUNS)
    return await _record(tx, "chain.continued", chain_id)


async def stop_chain(tx: Tx, chain_id: UUID) -> Chain:
    """Its work goes to the backlog, since blocking a hundred issues would make a hundred inbox items."""
    issue_ids = await chain_store.open_issue_ids(tx, chain_id)
    for run_id in await chain_store.unfinished_run_ids(tx, chain_id):
        issue_ids += await end_run(tx, run_id, "cancelled", "cancelled", "Its chain was stopped by the board.") or []
    await wake_store.delete_waiting_in_chain(tx, chain_id)
    for issue_id in dict.fromkeys(issue_ids):
        issue = await issues.get(tx, issue_id)
        if issue.status == "in_review":
            await change_issue(tx, issue, {"reviewer_agent_id": None})
        elif issue.assignee_agent_id:
            await change_issue(tx, issue, {"status": "backlog"})
    tx.notify(ROUNDS)
    return await _record(tx, "chain.stopped", chain_id)


async def continue_issue(tx: Tx, issue_id: UUID) -> IssueDetail:
    issue = await _held_issue(tx, issue_id)
    await progress.note(tx, issue_id)
    record(tx, "issue.continued", "issue", issue_id, {"identifier": issue.identifier})
    return issue


async def stop_issue(tx: Tx, issue_id: UUID) -> IssueDetail:
    """It goes to the backlog, where it asks nothing more of the person who has just stopped it."""
    issue = await _held_issue(tx, issue_id)
    record(tx, "issue.stopped", "issue", issue_id, {"identifier": issue.identifier})
    await wake_store.delete_waiting_on_issue(tx, issue_id)
    for run_id in await runs.unfinished_ids(tx, issue_id=issue_id):
        for other_id in await end_run(tx, run_id, "cancelled", "cancelled", _STOPPED) or []:
            if other_id != issue_id:
                await leave_to_board(tx, other_id, None, _STOPPED_WITH.format(issue.identifier))
    if issue.assignee_agent_id and issue.status in ACTIVE:
        await change_issue(tx, await issues.get(tx, issue_id), {"status": "backlog"})
        await progress.use_up(tx, issue_id)
    else:
        await leave_to_board(tx, issue_id, None, _STOPPED)
    return await issues.get(tx, issue_id)


async def _held_issue(tx: Tx, issue_id: UUID) -> IssueDetail:
    issue = await issues.get(tx, issue_id)
    if not await tx.value(
        f"SELECT true FROM {HELD_BY_BREAKERS} AND r.issue_id = $1 AND kind = 'no_progress'", issue_id
    ):
        raise Conflict(f"{issue.identifier} is not held for lack of progress.", code="not_held")
    return issue


async def _record(tx: Tx, action: str, chain_id: UUID) -> Chain:
    chain = await chain_store.get(tx, chain_id)
    details = {"identifier": chain.issue_identifier, "runs": chain.runs, "allowance": chain.allowance}
    record(tx, action, "chain", chain_id, details | {"costMicros": chain.cost_micros}, issue_id=chain.issue_id)
    return chain
