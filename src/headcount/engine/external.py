"""External runs. An agent's key opens one with a checkout, and the requests that follow are all there is of it."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from uuid import UUID

from headcount.base.actor import SYSTEM
from headcount.base.database import Database, Tx
from headcount.base.errors import Conflict
from headcount.base.settings import Settings
from headcount.domain.issues.model import IssueDetail
from headcount.domain.runs import event_store, external_store, wakes
from headcount.domain.runs import store as runs
from headcount.domain.runs.event_store import NewEvent
from headcount.engine import store
from headcount.engine.admit import admit
from headcount.engine.background import for_each
from headcount.engine.finish import close_transcript, finish
from headcount.engine.transcript import Transcript
from headcount.engine.why_words import WORDS
from headcount.runtimes.contract import Outcome

_SUCCEEDED = Outcome(status="succeeded")
_SILENT = Outcome(
    status="timed_out",
    error_code="timeout",
    error=f"The agent was silent for {external_store.SILENCE.seconds // 60} minutes.",
)


async def open_run(tx: Tx, settings: Settings, issue: IssueDetail, agent_name: str) -> None:
    """Start a run on the issue for the acting key. A refusal is raised, and so leaves nothing queued."""
    agent_id, key_id = tx.actor.agent_id, tx.actor.key_id
    assert agent_id
    for run_id in await external_store.ended_but_live(tx, agent_id):
        await settle(tx, settings, run_id)
    run_id = await wakes.queue_for_checkout(tx, agent_id, issue.id)
    queued = await store.in_queue(tx, store.ELSEWHERE, run_id)
    assert queued
    if queued["held_by"]:
        raise _refusal(queued["held_by"], issue, agent_name)
    if await store.is_left_to_a_person(tx, issue.id, run_id):
        raise Conflict(f"{issue.identifier} is waiting for a person's word. Do not retry.", code="held")
    admitted = await admit(tx, store.ELSEWHERE, run_id, key_id=key_id)
    if admitted is None:
        # Another company's run became the account's probe a moment ago.
        raise _refusal("probing", issue, agent_name)
    await event_store.append(tx, admitted.run, [NewEvent(1, "lifecycle", "Opened by a checkout with the agent's key")])
    tx.actor = replace(tx.actor, run_id=run_id, run_issue_id=issue.id, run_is_external=True)


def _refusal(reason: str, issue: IssueDetail, agent_name: str) -> Conflict:
    facts = {"issue": issue.identifier, "agent": agent_name, "others": "its blockers or subtasks"}
    facts["budget"] = "budget above it"
    words = WORDS[reason].message.format_map(defaultdict(str, facts)).strip()
    message = f"{issue.identifier} cannot be checked out now. {words}"
    return Conflict(message, code="not_admitted", details={"reason": reason})


async def after_write(tx: Tx, settings: Settings) -> None:
    """Each write of an external run shows that it is alive, and the one that leaves it with no issue ends it."""
    if tx.actor.run_id and tx.actor.run_is_external and await external_store.hear(tx, tx.actor.run_id):
        await settle(tx, settings, tx.actor.run_id)


async def settle(tx: Tx, settings: Settings, run_id: UUID, outcome: Outcome = _SUCCEEDED) -> None:
    """Finish it as a host would. A run that has already ended keeps its status."""
    transcript = Transcript()
    with tx.acting_as(SYSTEM):
        run = await runs.get(tx, run_id)
        await close_transcript(tx, run, transcript, await finish(tx, settings, run, outcome, transcript, []))


async def settle_those_over(database: Database, settings: Settings) -> None:
    """The runs that were cancelled, whose key was revoked, or that have gone silent."""
    host_id = settings.home.host_id()
    over = await external_store.over(database.reader(), host_id)
    await for_each(database, "finish external run", over, partial(_settle_if_over, settings, host_id))


async def _settle_if_over(settings: Settings, host_id: UUID, tx: Tx, run_id: UUID) -> None:
    ending = await external_store.ending(tx, host_id, run_id)
    if ending == "revoked":
        await wakes.interrupt(tx, run_id, "cancelled", "key_revoked", "The key that opened it was revoked.")
    if ending:
        await settle(tx, settings, run_id, _SILENT)
