from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.domain.interactions import answer, ask, model, store
from headcount.domain.interactions.model import Interaction

route = Router("Questions")

_ALL = "/issues/{issueId}/interactions"
_ONE = _ALL + "/{interactionId}"


@route("GET", _ALL, Who.MEMBER)
async def list_interactions(db: Reader, issue_id: UUID, query: model.InteractionFilter) -> list[Interaction]:
    """An issue's questions for people with their answers, oldest first."""
    return await store.list_for_issue(db, issue_id, query)


@route("POST", _ALL, Who.MEMBER, creates=store.get)
async def create_interaction(tx: Tx, issue_id: UUID, body: model.NewInteraction) -> Interaction:
    """Ask a person to confirm something, to choose, or to accept suggested tasks. The answer wakes the asker."""
    return await ask.ask(tx, issue_id, body)


@route("GET", _ONE, Who.MEMBER)
async def get_interaction(db: Reader, issue_id: UUID, interaction_id: UUID) -> Interaction:
    """A question, with its answer if it has one."""
    return await store.get(db, interaction_id, issue_id)


@route("POST", _ONE + "/accept", Who.BOARD, role="member")
async def accept_interaction(
    tx: Tx, issue_id: UUID, interaction_id: UUID, body: model.InteractionAcceptance
) -> Interaction:
    """Say yes to a confirmation, or create the chosen ones of some suggested tasks."""
    return await answer.accept(tx, issue_id, interaction_id, body)


@route("POST", _ONE + "/reject", Who.BOARD, role="member")
async def reject_interaction(
    tx: Tx, issue_id: UUID, interaction_id: UUID, body: model.InteractionReason
) -> Interaction:
    """Say no to a confirmation or to suggested tasks."""
    return await answer.reject(tx, issue_id, interaction_id, body.reason)


@route("POST", _ONE + "/respond", Who.BOARD, role="member")
async def respond_to_interaction(
    tx: Tx, issue_id: UUID, interaction_id: UUID, body: model.InteractionResponse
) -> Interaction:
    """Answer questions that have options."""
    return await answer.respond(tx, issue_id, interaction_id, body)


@route("POST", _ONE + "/cancel", Who.BOARD, role="member")
async def cancel_interaction(
    tx: Tx, issue_id: UUID, interaction_id: UUID, body: model.InteractionReason
) -> Interaction:
    """Dismiss a question without answering it. Its asker is told."""
    return await ask.withdraw(tx, issue_id, interaction_id, body.reason)


@route("POST", _ONE + "/withdraw", Who.MEMBER)
async def withdraw_interaction(
    tx: Tx, issue_id: UUID, interaction_id: UUID, body: model.InteractionReason
) -> Interaction:
    """Take back a question that you asked."""
    return await ask.withdraw(tx, issue_id, interaction_id, body.reason)
