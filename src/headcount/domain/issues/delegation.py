"""Assigning to a role."""

from uuid import UUID

from headcount.base.database import Reader
from headcount.base.errors import Unprocessable
from headcount.domain.agents import store as agents


async def agent_for_role(db: Reader, role: str, project_id: UUID | None, *, also_names_assignee: bool) -> UUID:
    """The least loaded agent with the role that can work now. An agent chooses among those below it."""
    if also_names_assignee:
        raise Unprocessable("Give assigneeRole or an assignee, not both.")
    candidates = await agents.with_role(db, role, db.actor.agent_id, project_id)
    if candidates and candidates[0]["is_able"]:
        return UUID(str(candidates[0]["id"]))
    whose = "below you in the org chart" if db.actor.agent_id else "in this company"
    if not candidates:
        where = " and may work in this project" if project_id else ""
        raise Unprocessable(f"No agent {whose} has the role {role}{where}.", code="no_agent_for_role")
    names = ", ".join(each["name"] for each in candidates)
    raise Unprocessable(
        f"Every {role} {whose} ({names}) is paused, out of budget, failing or not taking wakes. "
        "Name one, to queue for it.",
        code="no_agent_for_role",
    )
