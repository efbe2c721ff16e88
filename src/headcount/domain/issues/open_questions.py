"""How a question for a person ends. It is here, below `interactions`, because changes to an issue end questions too."""

from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import JsonObject
from headcount.base.names import shorten
from headcount.domain.activity.store import record
from headcount.domain.issues.model import Comment, IssueDetail
from headcount.domain.issues.statuses import CLOSED
from headcount.domain.issues.waiting import OPEN_QUESTIONS, WHOSE_MOVE
from headcount.domain.runs.model import WakeRequest
from headcount.domain.runs.reasons import Reason
from headcount.domain.runs.wakes import wake

# So that a wake with an answer always fits in a run's payload.
MAX_TOLD_CHARS = 8000

_OPEN = "SELECT id, kind, payload->'target' AS target FROM interactions WHERE status = 'pending' AND company_id = $1"

_SETTLE = f"""
    UPDATE interactions q SET status = $2, result = $3, answer = $4, resolved_by_user_id = $5, resolved_at = $6,
        updated_at = $6
    FROM issues i WHERE q.id = $1 AND i.id = q.issue_id
    RETURNING q.issue_id, i.identifier, q.kind, q.headline, q.continuation_policy, q.created_by_agent_id AS asker_id,
        q.created_by_agent_id = {WHOSE_MOVE} AS held_its_issue"""


async def awaited(db: Reader, issue_id: UUID) -> str | None:
    """The oldest question that the issue waits for."""
    sql = f"SELECT (SELECT headline FROM {OPEN_QUESTIONS} ORDER BY q.seq LIMIT 1) FROM issues i WHERE i.id = $1"
    headline: str | None = await db.value(sql, issue_id)
    return headline


async def settle(tx: Tx, question_id: UUID, status: str, result: JsonObject, answer: str) -> None:
    """End an open question, and tell its asker."""
    (ended,) = await tx.rows(_SETTLE, question_id, status, {"version": 1, **result}, answer, tx.actor.user_id, tx.now)
    details = {"identifier": ended["identifier"], "name": ended["headline"], "interactionId": question_id}
    record(tx, f"issue.question_{status}", "issue", ended["issue_id"], details)
    policy = ended["continuation_policy"]
    wanted = policy == "wake_assignee" or (policy == "wake_assignee_on_accept" and status in ("accepted", "answered"))
    # An issue that waited would get a run anyway, and that run must know the answer.
    if ended["asker_id"] not in (None, tx.actor.agent_id) and (wanted or ended["held_its_issue"]):
        told = {
            "interactionId": question_id,
            "interactionKind": ended["kind"],
            "interactionStatus": status,
            "question": ended["headline"],
            "answer": shorten(answer, MAX_TOLD_CHARS),
        }
        request = WakeRequest(source="automation", trigger_detail="system", payload=told)
        await wake(tx, ended["asker_id"], ended["issue_id"], Reason.QUESTION_SETTLED, request=request)


async def end_unanswered(tx: Tx, question_id: UUID, kind: str, outcome: str, reason: str, **more: object) -> None:
    withdrawn = outcome == "withdrawn"
    result: JsonObject = {"outcome": outcome, "reason": reason, **more}
    if kind == "ask_user_questions":
        result["answers"] = []
        if withdrawn:
            result |= {"cancelled": True, "cancellationReason": reason}
        elif outcome == "superseded_by_comment":
            result["expirationReason"] = result.pop("outcome")
    await settle(tx, question_id, "cancelled" if withdrawn else "expired", result, f"Not answered. {reason}")


async def follow_issue(tx: Tx, before: IssueDetail, after: IssueDetail, said: Comment | None) -> None:
    if not after.has_pending_interaction:
        return
    on_issue = f"{_OPEN} AND issue_id = $2"
    if after.status in CLOSED and before.status not in CLOSED:
        for each in await tx.rows(on_issue, tx.company_id, after.id):
            await end_unanswered(tx, each["id"], each["kind"], "issue_closed", f"{after.identifier} is {after.status}.")
    elif said and tx.actor.user_id:
        for each in await tx.rows(
            f"{on_issue} AND payload->'supersedeOnUserComment' = 'true'", tx.company_id, after.id
        ):
            reason = "A person commented instead."
            await end_unanswered(tx, each["id"], each["kind"], "superseded_by_comment", reason, commentId=said.id)


async def follow_document(tx: Tx, document_id: UUID, reason: str) -> None:
    """Nobody can confirm a revision that is no longer the latest."""
    for each in await tx.rows(f"{_OPEN} AND target_document_id = $2", tx.company_id, document_id):
        await end_unanswered(tx, each["id"], each["kind"], "stale_target", reason, staleTarget=each["target"])


async def withdraw_all_of(tx: Tx, agent_id: UUID, reason: str) -> None:
    for each in await tx.rows(f"{_OPEN} AND created_by_agent_id = $2", tx.company_id, agent_id):
        await end_unanswered(tx, each["id"], each["kind"], "withdrawn", reason)
