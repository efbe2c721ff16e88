"""Resetting an agent's sessions, so that its next run starts a new conversation."""

from typing import Annotated
from uuid import UUID

from msgspec import Meta

from headcount.base.database import Tx
from headcount.base.errors import Forbidden
from headcount.base.http.shapes import Input, Reply
from headcount.base.references import require_known
from headcount.domain.activity.store import record
from headcount.domain.agents import store as agents
from headcount.domain.runs import session_store


class SessionChoice(Input):
    task_key: Annotated[UUID | None, Meta(description="An issue's id. Left out or null, every session is reset.")] = (
        None
    )


class SessionsReset(Reply):
    cleared_task_sessions: int


async def reset(tx: Tx, agent_id: UUID, choice: SessionChoice) -> SessionsReset:
    if tx.actor.agent_id not in (None, agent_id):
        raise Forbidden("An agent can reset only its own sessions.")
    agent, issue_id = await agents.settings(tx, agent_id), choice.task_key
    await require_known(tx, "taskKey", "issues", [issue_id])
    count = await session_store.reset(tx, agent_id, issue_id, all_issues=issue_id is None)
    if count:
        details = {"name": agent.name, "sessions": count}
        record(tx, "agent.session_reset", "agent", agent_id, details, issue_id=issue_id, agent_id=agent_id)
    return SessionsReset(count)
