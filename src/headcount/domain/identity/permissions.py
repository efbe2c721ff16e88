"""What an agent may do beyond its own work. This is the only table of it."""

from typing import Literal, NamedTuple, TypedDict, cast

from headcount.base.database import Reader
from headcount.base.errors import Forbidden

Permission = Literal[
    "canCreateAgents", "canAssignTasks", "canReview", "canApprove", "canMerge", "canCreateSkills", "canManageRoutines"
]


class Permissions(TypedDict):
    canCreateAgents: bool
    canAssignTasks: bool
    canReview: bool
    canApprove: bool
    canMerge: bool
    canCreateSkills: bool
    canManageRoutines: bool
    # The only projects that it may see and work in. Null for all.
    projectIds: list[str] | None


class Meaning(NamedTuple):
    allows: str
    by_default: Literal["everyone", "ceo", "nobody"]


PERMISSIONS: dict[Permission, Meaning] = {
    "canCreateAgents": Meaning("propose a hire", "ceo"),
    "canAssignTasks": Meaning("give work to others", "everyone"),
    "canReview": Meaning("review the work of others", "everyone"),
    "canApprove": Meaning("give a verdict in an approval stage", "everyone"),
    "canMerge": Meaning("merge the work of others", "nobody"),
    "canCreateSkills": Meaning("manage skills", "ceo"),
    "canManageRoutines": Meaning("manage routines", "ceo"),
}


def defaults_for(role: str, granted_by: Permissions | None = None) -> Permissions:
    """An agent's hire starts with no more than that agent has."""
    held = {
        name: meaning.by_default in ("everyone", role) and (granted_by is None or granted_by[name])
        for name, meaning in PERMISSIONS.items()
    }
    return cast(Permissions, {**held, "projectIds": granted_by["projectIds"] if granted_by else None})


def beyond(wanted: Permissions, held: Permissions) -> list[str]:
    more: list[str] = [name for name in PERMISSIONS if wanted[name] and not held[name]]
    own, asked = held["projectIds"], wanted["projectIds"]
    return [*more, "projectIds"] if own is not None and (asked is None or set(asked) - set(own)) else more


async def require_permission(db: Reader, permission: Permission) -> None:
    """People are judged by their role instead."""
    if db.actor.agent_id:
        (row,) = await db.rows("SELECT name, permissions FROM agents WHERE id = $1", db.actor.agent_id)
        if not row["permissions"][permission]:
            message = f"{row['name']} lacks the {permission} permission, so it cannot {PERMISSIONS[permission].allows}."
            raise Forbidden(message, code="permission_required")
