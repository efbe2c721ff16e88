"""What follows a failed run depends on what kind of fault it was."""

import hashlib
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.settings import Settings
from headcount.domain.agents import store as agents
from headcount.domain.issues import escalations
from headcount.domain.issues import store as issues
from headcount.domain.issues.escalation_store import EscalationKind
from headcount.domain.issues.escalations import Trouble
from headcount.domain.issues.statuses import ACTIVE
from headcount.domain.issues.update import pass_review_up
from headcount.domain.runs import accounts, wakes
from headcount.domain.runs import store as runs
from headcount.domain.runs.model import Run
from headcount.domain.runs.wake_store import Again
from headcount.runtimes.contract import Outcome

LIMITS = ("rate_limited", "quota_exhausted")
SET_UP_FAULTS = ("setup_failed", "auth_failed")
# An agent that fails on this many issues, with no success between, is at fault and the issues are not.
FAILED_ISSUES_TO_HOLD_AGENT = 5
# An agent whose runs die this often in a row is probably killing them.
FREE_LOSSES = 5

_LOOK_BACK = 30


async def after_failure(tx: Tx, settings: Settings, run: Run, outcome: Outcome, held: list[UUID]) -> None:
    """`held` are the issues that the run held when it failed."""
    code, error = outcome.error_code, outcome.error or "It failed."
    if code in LIMITS:
        await accounts.hold(tx, run, code, error, outcome.resets)
    # It had handed its work in, or was only a reminder, and the usual next move covers what is left.
    replay = not (run.status_only or (run.issue_id not in held and await runs.has_held(tx, run.id, run.issue_id)))
    if not (replay or held):
        return

    async def take_up(again: Again) -> None:
        await wakes.take_up_again(tx, run, held, again, replay=replay)

    streak = list(takewhile(lambda row: row["error_code"], await runs.latest_endings(tx, run.agent_id, _LOOK_BACK)))
    if code in LIMITS or (code == "process_lost" and sum(row["error_code"] == code for row in streak) <= FREE_LOSSES):
        await take_up(Again(run.attempt, free=True))
    elif code in SET_UP_FAULTS:
        # The same words have the same cause, whichever agents and issues they come from.
        trouble = _trouble("setup", f"set-up {hashlib.sha256(error.encode()).hexdigest()}", run, error)
        if outcome.fault_of == "issue" and run.issue_id:
            await _give_up(tx, trouble, run, held)
        else:
            await escalations.escalate(tx, trouble, [], holds_agent=True)
            await take_up(Again(run.attempt, free=True))
    elif (await agents.settings(tx, run.agent_id)).escalation_id:
        await take_up(Again())
    elif len({row["issue_id"] for row in streak if row["error_code"] not in LIMITS}) >= FAILED_ISSUES_TO_HOLD_AGENT:
        await escalations.escalate(tx, _trouble("failed", f"agent {run.agent_id}", run, error), [], holds_agent=True)
        await take_up(Again())
    elif run.attempt <= len(settings.retry_after_sec):
        pause = timedelta(seconds=settings.retry_after_sec[run.attempt - 1])
        await take_up(Again(run.attempt + 1, not_before=tx.now + pause))
    else:
        await _give_up(tx, _trouble("failed", f"agent {run.agent_id}", run, error), run, held)


def _trouble(kind: EscalationKind, cause: str, run: Run, error: str) -> Trouble:
    return Trouble(kind, cause, error, run.agent_id, run.issue_id, run.id)


async def _give_up(tx: Tx, trouble: Trouble, run: Run, held: list[UUID]) -> None:
    """A consult that nothing depends on is dropped. The inbox shows it for as long as it is the agent's last run."""
    stuck = []
    for issue_id in dict.fromkeys([*filter(None, [run.issue_id]), *held]):
        issue = await issues.get(tx, issue_id)
        reviews = issue.reviewer_agent_id == run.agent_id
        if reviews and trouble.kind == "failed":
            await pass_review_up(tx, issue)
        elif reviews or (
            issue.assignee_agent_id == run.agent_id and issue.status in ACTIVE and not issue.checkout_run_id
        ):
            stuck.append(issue_id)
    if stuck:
        await escalations.escalate(tx, replace(trouble, issue_id=stuck[0]), stuck)
