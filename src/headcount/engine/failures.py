"""What follows a failed run depends on what kind of fault it was."""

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
FAILED_ISSUES_TO_REST = 5
# After the usual attempts have failed and someone has been told, it still tries one run after each of these pauses.
LATER_RESTS = (timedelta(minutes=5), timedelta(minutes=30), timedelta(hours=2))
# A run that dies, or spends and then meets a limit, this often in a row is probably bringing that on itself.
FREE_TIMES_IN_A_ROW = 5

_LOOK_BACK = 30
_FOR_GOOD = timedelta(days=100 * 365)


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

    attempts = len(settings.retry_after_sec) + 1
    if outcome.status == "interrupted" or (code == "process_lost" and not await _keeps_happening(tx, run, code)):
        await take_up(Again(run.attempt, free=True))
    elif code in LIMITS:
        is_costly = (await runs.get(tx, run.id)).usage_json and await _keeps_happening(tx, run, code)
        await take_up(Again(run.attempt, free=not is_costly))
    elif code in SET_UP_FAULTS and outcome.fault_of == "issue" and run.issue_id:
        await _give_up(tx, _trouble("setup", run, error), run, held)
    elif code in SET_UP_FAULTS:
        await agents.update(tx, run.agent_id, {"strikes": 0})
        await escalations.escalate(tx, _trouble("setup", run, error), [], holds_agent=True)
        await take_up(Again(run.attempt, free=True))
    elif await _rest_if_failing_everywhere(tx, settings, run, error):
        await take_up(Again(min(run.attempt + 1, attempts)))
    elif run.attempt < attempts:
        pause = timedelta(seconds=settings.retry_after_sec[run.attempt - 1])
        await take_up(Again(run.attempt + 1, not_before=tx.now + pause))
    else:
        await _give_up(tx, _trouble("failed", run, error), run, held)


async def after_success(tx: Tx, run: Run) -> None:
    if await agents.has_strikes(tx, run.agent_id):
        await escalations.release_agent(tx, await agents.settings(tx, run.agent_id))


async def _keeps_happening(tx: Tx, run: Run, code: str) -> bool:
    times = FREE_TIMES_IN_A_ROW + 1
    return await runs.latest_errors(tx, run.agent_id, run.issue_id, times) == [code] * times


async def _rest_if_failing_everywhere(tx: Tx, settings: Settings, run: Run, error: str) -> bool:
    """Then the agent has the attempts, one run at a time, in place of each of its issues."""
    strikes = (await agents.settings(tx, run.agent_id)).strikes
    streak = list(takewhile(lambda row: row["error_code"], await runs.latest_endings(tx, run.agent_id, _LOOK_BACK)))
    if strikes and not streak:
        # This one was under way when the rest began.
        return True
    failed_on = {row["issue_id"] for row in streak if row["error_code"] not in (*LIMITS, "process_lost")}
    if not strikes and len(failed_on) < FAILED_ISSUES_TO_REST:
        return False
    rests = (*(timedelta(seconds=seconds) for seconds in settings.retry_after_sec), *LATER_RESTS, _FOR_GOOD)
    until = tx.now + rests[min(strikes, len(rests) - 1)]
    await agents.update(tx, run.agent_id, {"strikes": strikes + 1, "rests_until": until})
    if strikes == len(settings.retry_after_sec):
        await escalations.escalate(tx, _trouble("failed", run, error), [], holds_agent=True)
    return True


def _trouble(kind: EscalationKind, run: Run, error: str) -> Trouble:
    return Trouble(kind, error, run.agent_id, run.issue_id, run.id)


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
