"""What can only be settled once all of a package has been read: trees, teams, and the files that tasks name."""

import hashlib
import posixpath
import re
from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import count
from typing import TypeVar, get_args

from headcount.base.names import shorten
from headcount.base.trees import MAX_DEPTH
from headcount.domain.agents.model import Role
from headcount.domain.skills.files import File, shown
from headcount.integrations.portability import recurrence
from headcount.integrations.portability.fields import Mention
from headcount.integrations.portability.naming import Names
from headcount.integrations.portability.package import Kind, Variable, slug_of
from headcount.integrations.portability.whole_package import Package, Place

T = TypeVar("T")

TEAM_PATHS: dict[Kind, str] = {
    "agent": "../../agents/{}/AGENTS.md",
    "skill": "../../skills/{}/SKILL.md",
    "team": "../../teams/{}/TEAM.md",
}


def complete(package: Package, names: Names, without_manager: Collection[str], files: Mapping[str, File]) -> None:
    """`without_manager` are the agents whose files say nothing of one, not even null."""
    _apply_teams(package, names, without_manager)
    for slug, agent in package.agents.items():
        if agent.role and agent.role.lower() not in (*get_args(Role), "agent"):
            place = package.place("agent", slug, "role")
            package.warnings.append(f"{place}: there is no role `{shown(agent.role)}`, so {agent.name} is general.")
        agent.role = role_of(agent.role or slug)
    for name in package.company.requirements.secrets:
        claimants = [agent for agent in package.agents.values() if name in agent.inputs.env]
        for agent in claimants or package.agents.values():
            agent.inputs.env[name] = Variable(kind="secret", requirement="required")
    package.agents = _top_down(package, "agent", package.agents, "reports_to", "reportsTo")
    package.goals = _top_down(package, "goal", package.goals, "parent", "parent")
    _top_down(package, "task", package.tasks, "parent", "parent")
    _require_no_cycle(package, "task", "blockedBy", {slug: task.blocked_by for slug, task in package.tasks.items()})
    _number_tasks(package)
    _take_files(package, files)
    for slug, routine in package.routines.items():
        if routine.schedule and not routine.triggers:
            try:
                routine.triggers = [recurrence.trigger_of(routine.schedule)]
            except ValueError as error:
                advice = (
                    f"give it `triggers` with a `cronExpression` in place of this schedule ({shorten(str(error), 200)})"
                )
                raise package.place("routine", slug, "schedule").fault(advice) from None
    for include in package.company.includes:
        if isinstance(include, dict) or "://" in str(include):
            package.warnings.append(f"COMPANY.md includes {shown(str(include))}, which is not fetched. Import it next.")
        elif not _member(names, str(include), Place("COMPANY.md"), ("agent", "team", "skill", "project", "task")):
            package.warnings.append(f"COMPANY.md includes {shown(str(include))}, which is missing.")


def role_of(name: str | None) -> Role:
    return next((role for role in get_args(Role) if role == (name or "").lower()), "general")


def unused_slug(name: str, taken: Collection[str], start: int = 2) -> str:
    stem = slug_of(name)
    numbered = (f"{stem[:50].rstrip('-')}-{number}" for number in count(max(start, 2)))
    return stem if stem not in taken else next(slug for slug in numbered if slug not in taken)


def _member(names: Names, text: str, place: Place, kinds: tuple[Kind, ...]) -> tuple[Kind, str] | None:
    stated = [kind for kind in kinds if f"{kind}s" in text.casefold().replace("\\", "/").split("/")]
    found = ((kind, slug) for kind in stated[-1:] or kinds if (slug := names.find(Mention(kind, text, place))))
    return next(found, None)


def _apply_teams(package: Package, names: Names, without_manager: Collection[str]) -> None:
    placed: dict[str, Place] = {}
    for slug, team in package.teams.items():
        members = []
        for number, text in enumerate(team.includes):
            place = package.place("team", slug, "includes", number)
            if (member := _member(names, text, place, tuple(TEAM_PATHS))) is None:
                package.warnings.append(f"{place}: {shown(text)} is missing.")
                continue
            kind, found = member
            members.append(TEAM_PATHS[kind].format(found))
            head = {"agent": found, "team": package.teams[found].manager if kind == "team" else None}.get(kind)
            if head and team.manager and head in without_manager and head != team.manager:
                agent = package.agents[head]
                if agent.reports_to not in (None, team.manager):
                    raise place.fault(f"{agent.name} is under another manager in {placed[head]}. Give it `reportsTo`")
                agent.reports_to, placed[head] = team.manager, place
        team.includes = members


def _require_no_cycle(package: Package, kind: str, key: str, links: Mapping[str, Collection[str]]) -> list[str]:
    try:
        return [slug for slug in TopologicalSorter(links).static_order() if slug in links]
    except CycleError as error:
        circle = error.args[1][::-1]
        problem = f"`{key}` goes round in a circle: {shorten(' → '.join(circle), 300)}"
        raise package.place(kind, circle[0], key).fault(problem) from None


def _top_down(package: Package, kind: str, things: dict[str, T], attribute: str, key: str) -> dict[str, T]:
    above = {slug: getattr(thing, attribute) for slug, thing in things.items()}
    depths: dict[str | None, int] = {}
    for slug in _require_no_cycle(package, kind, key, {slug: [up] if up else [] for slug, up in above.items()}):
        depths[slug] = depths.get(above[slug], 0) + 1
        if depths[slug] > MAX_DEPTH:
            raise package.place(kind, slug, key).fault(f"a tree can be at most {MAX_DEPTH} levels deep")
    return dict(sorted(things.items(), key=lambda pair: depths[pair[0]]))


def _number_tasks(package: Package) -> None:
    for task in package.tasks.values():
        if found := re.fullmatch(r"([A-Z]{1,10})-([1-9][0-9]{0,8})", task.identifier or ""):
            package.company.issue_prefix = package.company.issue_prefix or found[1]
            task.number = task.number or int(found[2])
    package.tasks = dict(sorted(package.tasks.items(), key=lambda pair: (not pair[1].number, pair[1].number or 0)))


def _take_files(package: Package, files: Mapping[str, File]) -> None:
    for slug, task in package.tasks.items():
        for number, document in enumerate(task.documents):
            folder = posixpath.dirname(package.place("task", slug).file)
            paths = (posixpath.normpath(each) for each in (document.path, posixpath.join(folder, document.path)))
            if (path := next((each for each in paths if each in files), None)) is None:
                raise package.place("task", slug, "documents", number).fault(f"there is no file {shown(document.path)}")
            document.path, package.files[path] = path, files[path]
        for number, attachment in enumerate(task.attachments):
            place, path = package.place("task", slug, "attachments", number), f"blobs/{attachment.sha256}"
            if path not in files:
                raise place.fault(f"there is no file {path}")
            if path not in package.files and hashlib.sha256(files[path].content).hexdigest() != attachment.sha256:
                raise place.fault(f"{path} has been changed: its content no longer has that hash")
            package.files[path] = files[path]
