"""Who may change or run a routine, and whether its author may still have it fire."""

from headcount.base.database import Reader
from headcount.base.errors import Forbidden
from headcount.domain.agents import store as agents
from headcount.domain.agents.checks import require_employed
from headcount.domain.identity.permissions import require_permission
from headcount.domain.routines.model import StoredRoutine


async def require_may_change(db: Reader, routine: StoredRoutine) -> None:
    """An agent that could reword or reassign a routine with variables could collect its secrets."""
    await require_permission(db, "canManageRoutines")
    if db.actor.agent_id and routine.env:
        raise Forbidden("This routine has environment variables, so only the board can change it. You may pause it.")


async def require_may_run(db: Reader, routine: StoredRoutine) -> None:
    if db.actor.agent_id != routine.assignee_agent_id:
        await require_permission(db, "canManageRoutines")


def require_admin(db: Reader, to: str) -> None:
    if not db.actor.has_role("admin"):
        raise Forbidden(f"Only an admin of the company can {to}.", code="role_required")


async def require_author_still_may(db: Reader, routine: StoredRoutine) -> None:
    """A routine must not keep using rights that its author has lost."""
    if routine.author_agent_id is None:
        return
    author = await agents.settings(db, routine.author_agent_id)
    require_employed(author)
    may_assign = author.permissions["canAssignTasks"] or routine.assignee_agent_id == author.id
    may_see = await agents.may_see(db, author.id, routine.project_id)
    if not (author.permissions["canManageRoutines"] and may_assign and may_see):
        raise Forbidden(f"{author.name} set this routine up, and no longer has the rights for it.")
