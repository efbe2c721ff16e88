"""An agent that cannot go on asks its manager. Unanswered, the question goes up the org chart to the board.

One cause is one escalation, however many issues and agents it holds up. It is over when it holds up none.
"""

import hashlib
import re
from dataclasses import dataclass
from uuid import UUID

from headcount.base.actor import SYSTEM
from headcount.base.database import Tx
from headcount.base.names import shorten
from headcount.base.signals import ROUNDS, RUNS
from headcount.domain.activity.store import record
from headcount.domain.agents import store as agents
from headcount.domain.issues import escalation_store, progress, store
from headcount.domain.issues.escalation_store import Escalation, EscalationKind
from headcount.domain.issues.model import IssueDetail
from headcount.domain.runs import store as runs
from headcount.domain.runs import wakes
from headcount.domain.runs.reasons import Reason
from headcount.domain.runs.wake_store import Again

MAX_DETAIL_CHARS = 2000

_VARYING = re.compile(r"\b[^\W\d]*+\d\w*")


@dataclass(frozen=True)
class Trouble:
    kind: EscalationKind
    detail: str
    agent_id: UUID
    issue_id: UUID | None
    run_id: UUID | None


async def escalate(
    tx: Tx,
    trouble: Trouble,
    issue_ids: list[UUID],
    *,
    holds_agent: bool = False,
    ask: UUID | None = None,
    board: bool = False,
) -> UUID:
    """`ask` replaces the agent's manager. With `board`, the board need not wait for its turn."""
    first = await _first_to_ask(tx, trouble, ask)
    cause = _cause(trouble, first, board)
    escalation_id = await escalation_store.open_for(tx, cause)
    is_new = escalation_id is None
    if escalation_id is None:
        asked = await agents.first_able_from(tx, first, trouble.agent_id, trouble.issue_id)
        values = vars(trouble) | {"cause": cause, "detail": shorten(trouble.detail, MAX_DETAIL_CHARS)}
        escalation_id = await escalation_store.insert(
            tx, values | {"asked_agent_id": asked, "with_board": board or not asked}
        )
    for issue_id in issue_ids:
        await store.update(tx, issue_id, {"escalation_id": escalation_id})
    if holds_agent:
        await agents.update(tx, trouble.agent_id, {"escalation_id": escalation_id})
    if is_new:
        await _ask(tx, await escalation_store.get(tx, escalation_id))
    # An issue or an agent may have been taken from another escalation.
    tx.notify(ROUNDS)
    return escalation_id


async def _first_to_ask(tx: Tx, trouble: Trouble, named: UUID | None) -> UUID | None:
    # No agent can mend a set-up, and none can be woken about no issue.
    if trouble.issue_id is None or trouble.kind == "setup":
        return None
    answered_by = await progress.answered_by(tx, trouble.issue_id)
    if named and named != answered_by:
        return named
    return (await agents.settings(tx, answered_by or trouble.agent_id)).reports_to


def _cause(trouble: Trouble, first: UUID | None, board: bool) -> str:
    """The same words, put to the same person, are one cause. Errors count as the same whatever their ids and times."""
    words = _VARYING.sub("", trouble.detail) if trouble.kind == "failed" else trouble.detail
    subject = trouble.issue_id if trouble.kind == "help" else words
    return hashlib.sha256(f"{trouble.kind} {first} {board} {subject}".encode()).hexdigest()


async def escalate_blocked(tx: Tx, issue: IssueDetail) -> None:
    """For an agent that has just blocked its own issue. One that names a person asks nobody else."""
    assert issue.unblock_descriptor
    assert issue.assignee_agent_id
    owner = issue.unblock_descriptor["owner"]
    if isinstance(owner, dict) and "agentId" not in owner:
        return
    action = issue.unblock_descriptor["action"]
    trouble = Trouble("blocked", action, issue.assignee_agent_id, issue.id, tx.actor.run_id)
    ask = UUID(owner["agentId"]) if isinstance(owner, dict) else None
    await escalate(tx, trouble, [issue.id], ask=ask, board=owner == "board")


async def _ask(tx: Tx, escalation: Escalation) -> None:
    details = {
        "name": escalation.agent_name,
        "identifier": escalation.issue_identifier,
        "kind": escalation.kind,
        "escalationId": escalation.id,
        "askedAgentId": escalation.asked_agent_id,
        "askedAgentName": escalation.asked_agent_name,
        "withBoard": escalation.with_board,
    }
    if escalation.issue_id:
        record(tx, "issue.escalated", "issue", escalation.issue_id, details)
    else:
        record(tx, "agent.escalated", "agent", escalation.agent_id, details)
    if escalation.asked_agent_id:
        await wakes.wake(tx, escalation.asked_agent_id, escalation.issue_id, Reason.ESCALATED)


async def go_up(tx: Tx, escalation_id: UUID, *, to_board: bool = False) -> None:
    before = await escalation_store.get(tx, escalation_id)
    held = [UUID(issue["id"]) for issue in before.issues]
    issue_id = before.issue_id if before.issue_id in held or not held else held[0]
    asked = None
    if before.asked_agent_id and not (to_board or before.with_board):
        above = (await agents.settings(tx, before.asked_agent_id)).reports_to
        asked = await agents.first_able_from(tx, above, before.agent_id, before.issue_id)
    values = {"asked_agent_id": asked, "with_board": not asked, "asked_at": tx.now, "issue_id": issue_id}
    await escalation_store.update(tx, escalation_id, values)
    if before.issue_id:
        await wakes.drop_pointless_runs(tx, before.issue_id)
    if not before.with_board:
        await _ask(tx, await escalation_store.get(tx, escalation_id))


async def advance_all(tx: Tx) -> None:
    with tx.acting_as(SYSTEM):
        for escalation_id, _, is_over, must_move in await escalation_store.due(tx, tx.company_id):
            await (_close if is_over else _move_if_left if must_move else go_up)(tx, escalation_id)


async def hear_comment(tx: Tx, issue: IssueDetail) -> bool:
    """A comment by a person, by the agent asked or by a manager answers a question or a failure. Says whether it did.

    A blocked issue needs more than words: someone must move it.
    """
    author = tx.actor.agent_id
    if not (issue.escalation_id or issue.active_run) or (
        not tx.actor.user_id and author in (None, issue.assignee_agent_id)
    ):
        return False
    answered = False
    for escalation in await escalation_store.open_on(tx, issue.id, issue.escalation_id):
        managers = (await agents.ORG.line_from(tx, escalation.agent_id))[1:]
        if escalation.kind in ("help", "failed") and author in (None, escalation.asked_agent_id, *managers):
            answered = True
            for agent_id in escalation.held_agent_ids:
                await release_agent(tx, await agents.settings(tx, agent_id))
            if escalation.id == issue.escalation_id:
                await release_issue(tx, issue, take_up=True)
            elif author:
                await progress.note_answer(tx, issue.id, author)
    return answered


async def release_issue(tx: Tx, issue: IssueDetail, *, take_up: bool) -> None:
    """With `take_up`, the agent is also handed again what its failed run was woken for."""
    if issue.escalation_id is None:
        return
    await store.update(tx, issue.id, {"escalation_id": None})
    if tx.actor.agent_id not in (None, issue.assignee_agent_id):
        await progress.note_answer(tx, issue.id, tx.actor.agent_id)
    if (
        take_up
        and issue.assignee_agent_id
        and (run_id := await runs.last_on_issue(tx, issue.id, issue.assignee_agent_id))
    ):
        run = await runs.get(tx, run_id)
        if run.status in ("failed", "timed_out") and run.issue_id == issue.id:
            # An answer given in a run on this issue is delivered when that run ends, and the retry must have it.
            answering = tx.actor.run_id if tx.actor.run_issue_id == issue.id else None
            await wakes.take_up_again(tx, run, [], Again(after_run_id=answering))
    await _close_or_move(tx, issue.escalation_id)


async def release_agent(tx: Tx, agent: agents.Settings) -> None:
    if agent.escalation_id or agent.strikes:
        await _forgive(tx, agent.id)
    if agent.escalation_id:
        await _close_or_move(tx, agent.escalation_id)


async def _forgive(tx: Tx, agent_id: UUID) -> None:
    await agents.update(tx, agent_id, {"escalation_id": None, "strikes": 0, "rests_until": tx.now})
    tx.notify(RUNS)


async def _close_or_move(tx: Tx, escalation_id: UUID) -> None:
    await (_close if await escalation_store.is_over(tx, escalation_id) else _move_if_left)(tx, escalation_id)


async def _move_if_left(tx: Tx, escalation_id: UUID) -> None:
    """It is discussed on an issue that it still holds up, so whoever is being asked is asked again there."""
    if (venue := await escalation_store.next_venue(tx, escalation_id)) is None:
        return
    before = await escalation_store.get(tx, escalation_id)
    issue_id, agent_id = venue
    values: dict[str, object] = {"issue_id": issue_id}
    if agent_id:
        values |= {"agent_id": agent_id, "run_id": await runs.last_on_issue(tx, issue_id, agent_id)}
    if before.asked_agent_id:
        values["asked_at"] = tx.now
    await escalation_store.update(tx, escalation_id, values)
    if before.issue_id:
        await wakes.drop_pointless_runs(tx, before.issue_id)
    await _ask(tx, await escalation_store.get(tx, escalation_id))


async def _close(tx: Tx, escalation_id: UUID) -> None:
    escalation = await escalation_store.get(tx, escalation_id)
    for agent_id in escalation.held_agent_ids:
        await _forgive(tx, agent_id)
    await escalation_store.update(tx, escalation_id, {"resolved_at": tx.now})
    details = {"name": escalation.agent_name, "identifier": escalation.issue_identifier, "kind": escalation.kind}
    record(tx, "escalation.resolved", "escalation", escalation_id, details, issue_id=escalation.issue_id)
    if escalation.issue_id:
        await wakes.drop_pointless_runs(tx, escalation.issue_id)
