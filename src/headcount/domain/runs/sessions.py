"""Resetting an agent's sessions, so that its next run starts a new conversation."""

from typing import Annotated
from uuid import UUID

from msgspec import Meta

from headcount.base.database import Tx
from headcount.base.errors import Forbidden
from headcount.base.http.decoding import invalid
from headcount.base.http.shapes import Input, Reply
from headcount.base.references import require_known
from headcount.domain.activity.store import record
from headcount.domain.agents import store as agents
from headcount.domain.runs import session_store


class SessionChoice(Input):
    task_key: Annotated[
        str | None,
        Meta(description="An issue's id, or `none` for the runs that name no issue. By default, every session."),
    ] = None


class SessionsReset(Reply):
    cleared_task_sessions: int


async def reset(tx: Tx, agent_id: UUID, choice: SessionChoice) -> SessionsReset:
    if tx.actor.agent_id not in (None, agent_id):
        raise Forbidden("An agent can reset only its own sessions.")
    agent, issue_id = await agents.settings(tx, agent_id), _issue_named(choice.task_key)
    await require_known(tx, "taskKey", "issues", [issue_id])
    count = await session_store.reset(tx, agent_id, issue_id, all_issues=choice.task_key is None)
    if count:
        details = {"name": agent.name, "sessions": count}
        record(tx, "agent.session_reset", "agent", agent_id, details, issue_id=issue_id, agent_id=agent_id)
    return SessionsReset(count)


def _issue_named(task_key: str | None) -> UUID | None:
    try:
        return None if task_key in (None, "none") else UUID(task_key)
    except ValueError:
        raise invalid(["taskKey"], "must be an issue's id, or `none`", "invalid_format") from None
