"""An agent's permissions, by the words that commands take."""

from typing import NamedTuple

from headcount.cli.client.api import Json
from headcount.cli.output.words import listed
from headcount.cli.session import Session


class Permission(NamedTuple):
    field: str
    allows: str


PERMISSIONS = {
    "hire": Permission("canCreateAgents", "propose hires"),
    "assign": Permission("canAssignTasks", "assign tasks"),
    "review": Permission("canReview", "review work"),
    "approve": Permission("canApprove", "pass approval stages"),
    "merge": Permission("canMerge", "merge others' work"),
    "skills": Permission("canCreateSkills", "manage skills"),
    "routines": Permission("canManageRoutines", "manage routines"),
}


def held(permissions: Json) -> str:
    return listed(each.allows for each in PERMISSIONS.values() if permissions[each.field])


def projects(cli: Session, project_ids: list[str] | None) -> str:
    if project_ids is None:
        return "all"
    return listed(cli.names.name("project", each) for each in project_ids) or "none"
