"""Putting a question to a person, and taking it back."""

from uuid import UUID

import msgspec

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Forbidden, Unprocessable
from headcount.base.http.decoding import convert
from headcount.base.names import shorten
from headcount.base.references import require_known
from headcount.domain.activity.store import record
from headcount.domain.artefacts import document_store
from headcount.domain.interactions import store, suggestions
from headcount.domain.interactions.model import MAX_OPEN_PER_ISSUE, Interaction, NewInteraction
from headcount.domain.interactions.payloads import SHAPES, Choices, Confirmation, DocumentTarget, Payload, Suggestions
from headcount.domain.issues import access, open_questions
from headcount.domain.issues import store as issues
from headcount.domain.issues.statuses import CLOSED
from headcount.domain.runs.wakes import drop_pointless_runs

MAX_HEADLINE_CHARS = 240


async def ask(tx: Tx, issue_id: UUID, new: NewInteraction) -> Interaction:
    """Whoever may comment may ask."""
    payload = convert(new.payload, SHAPES[new.kind], tx.warnings, at=["payload"])
    access.require_may_comment(tx)
    issue = await issues.get(tx, issue_id)
    if issue.status in CLOSED:
        raise Conflict(f"{issue.identifier} is {issue.status}, so nobody would see a question on it.")
    if await store.count_open(tx, issue_id) >= MAX_OPEN_PER_ISSUE:
        raise Unprocessable(
            f"An issue can have at most {MAX_OPEN_PER_ISSUE} open questions. Wait for an answer, or withdraw one."
        )
    document_id = None
    if isinstance(payload, Confirmation) and isinstance(payload.target, DocumentTarget):
        document_id = await _pin(tx, issue_id, payload.target)
    if isinstance(payload, Suggestions):
        await suggestions.check(tx, issue_id, payload)
    headline = shorten(" ".join((new.title or _gist(payload)).split()), MAX_HEADLINE_CHARS)
    values = new.given() | {
        "issue_id": issue_id,
        "headline": headline,
        "payload": msgspec.to_builtins(payload),
        "target_document_id": document_id,
        "source_run_id": tx.actor.run_id,
        "created_by_agent_id": tx.actor.agent_id,
        "created_by_user_id": tx.actor.user_id,
    }
    question_id = await store.insert(tx, values)
    details = {"identifier": issue.identifier, "name": headline, "interactionId": question_id}
    record(tx, "issue.question_asked", "issue", issue_id, details)
    await drop_pointless_runs(tx, issue_id)
    return await store.get(tx, question_id)


async def withdraw(tx: Tx, issue_id: UUID, question_id: UUID, reason: str | None) -> Interaction:
    """By its asker, or by a person who will not answer it."""
    question = await still_open(tx, issue_id, question_id)
    if tx.actor.agent_id not in (None, question.created_by_agent_id):
        raise Forbidden(f"Only {question.asker_name}, who asked this, or a person can withdraw it.")
    how = f"{question.asker_name} withdrew it" if tx.actor.agent_id else "A person dismissed it"
    await open_questions.end_unanswered(
        tx, question_id, question.kind, "withdrawn", f"{how}: {reason}" if reason else f"{how}."
    )
    return await store.get(tx, question_id)


async def still_open(tx: Tx, issue_id: UUID, question_id: UUID) -> Interaction:
    """Under the company's lock, so of two people who answer at once the second is refused."""
    question = await store.get(tx, question_id, issue_id)
    if question.status != "pending":
        raise Conflict(
            f"This question is over already. {shorten(question.answer or '', 300)}",
            code="interaction_resolved",
            details={"status": question.status},
        )
    return question


async def _pin(tx: Tx, issue_id: UUID, target: DocumentTarget) -> UUID:
    """Completes the target, which must be its document's latest revision, and returns the document's id."""
    await require_known(tx, "payload.target.issueId", "issues", [target.issue_id])
    target.issue_id = target.issue_id or issue_id
    document = await document_store.find(tx, target.issue_id, target.key)
    if document is None or target.document_id not in (None, document.id):
        raise Unprocessable(f"payload.target: that issue has no such document {target.key}.", code="unknown_reference")
    if document.latest_revision_id != target.revision_id:
        raise Conflict(
            f"The document {target.key} is at revision {document.latest_revision_number} now. Ask about that one.",
            code="stale_revision",
            details={"currentRevisionId": document.latest_revision_id},
        )
    target.document_id, target.revision_number = document.id, document.latest_revision_number
    return document.id


def _gist(payload: Payload) -> str:
    if isinstance(payload, Confirmation):
        return payload.prompt
    if isinstance(payload, Choices):
        return (payload.title or "").strip() or " ".join(question.prompt for question in payload.questions)
    count = len(payload.tasks)
    return f"Create {count} suggested tasks?" if count > 1 else f'Create the task "{payload.tasks[0].title}"?'
