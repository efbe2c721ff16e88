"""What other use cases require of an agent."""

from uuid import UUID

from headcount.base.database import Reader
from headcount.base.errors import Conflict
from headcount.base.references import unknown
from headcount.domain.agents import store
from headcount.domain.agents.model import STOP_REASONS


def _stopped(agent: store.Settings, reason: str) -> Conflict:
    return Conflict(f"{agent.name} {STOP_REASONS[reason]}.", code="agent_stopped", details={"reason": reason})


def not_set_up(name: str) -> Conflict:
    message = (
        f"{name} was imported, and starts nothing until the company is set up: in the app, or with headcount set-up."
    )
    return Conflict(message, code="set_up_required")


def require_employed(agent: store.Settings) -> None:
    if agent.standing in ("terminated", "pending_approval"):
        raise _stopped(agent, agent.standing)


def require_able_to_work(agent: store.Settings, *, despite: str | None = None) -> None:
    if agent.stop_reason and agent.stop_reason != despite:
        raise _stopped(agent, agent.stop_reason)


async def named_in(db: Reader, field: str, agent_id: UUID) -> store.Settings:
    """The agent that a field of the request names."""
    if agent := await store.find_settings(db, agent_id):
        return agent
    raise unknown(field, "agent", agent_id)


async def employee_named_in(db: Reader, field: str, agent_id: UUID) -> store.Settings:
    agent = await named_in(db, field, agent_id)
    require_employed(agent)
    return agent
