"""Which file of a package is what. They are found by their names, in any letter case and at any depth."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field

from headcount.base.errors import Unprocessable
from headcount.domain.skills.files import File, is_entry
from headcount.integrations.portability.package import COMPANY_FILE, COSTS_FILE, OWN_FILE, PAPERCLIP_FILE

_KINDS = {"company.md": "company", "team.md": "team", "project.md": "project", "task.md": "task"}
_KINDS |= {"agents.md": "agent", "agent.md": "agent"}
_NOTICE = re.compile(r"(licenses/[^/]+/)?(licen[cs]e|notice|copying|readme)[\w.-]*", re.IGNORECASE)


@dataclass
class Layout:
    # The name of the package's own folder, if it came in one.
    name: str
    # Those that nothing has taken yet, by their paths from the package's root.
    rest: dict[str, File]
    documents: dict[str, dict[str, File]] = field(default_factory=lambda: defaultdict(dict))
    # The files of each skill, by its folder.
    skills: dict[str, dict[str, File]] = field(default_factory=lambda: defaultdict(dict))
    # The other Markdown files in each agent's folder.
    beside: dict[str, dict[str, File]] = field(default_factory=lambda: defaultdict(dict))
    notices: dict[str, File] = field(default_factory=dict)

    def take(self, name: str) -> tuple[str, File] | None:
        """A file of the root. An editor may have saved `.yaml` as `.yml`."""
        found = [path for path in self.rest if path.casefold() in (name, name.replace(".yaml", ".yml"))]
        if len(found) > 1:
            raise Unprocessable(f"The package has both {' and '.join(found)}. Keep one.", code="invalid_package")
        return (found[0], self.rest.pop(found[0])) if found else None


def lay_out(files: dict[str, File], name: str) -> Layout:
    root = _root_of(files)
    start = len(root) + bool(root)
    inside = {path[start:]: file for path, file in sorted(files.items()) if path.startswith(f"{root}/") or not root}
    layout = Layout(posixpath.basename(root) or name, inside)
    has_company = any(path.casefold() == COMPANY_FILE.casefold() for path in inside)
    skill_folders = {posixpath.dirname(path) for path in inside if is_entry(posixpath.basename(path))}
    skill_folders -= {""} if has_company else set()
    for path in list(inside):
        parts = path.split("/")
        kind = _KINDS.get(parts[-1].casefold())
        above = ("/".join(parts[:depth]) for depth in range(len(parts)))
        if (folder := next((each for each in above if each in skill_folders), None)) is not None:
            layout.skills[folder][path[len(folder) + bool(folder) :]] = inside.pop(path)
        elif _NOTICE.fullmatch(path):
            layout.notices[path] = inside.pop(path)
        # A repository's own AGENTS.md is for whoever edits it, and a task's documents can have any name.
        elif kind and not _is_decoy(kind, parts, has_company):
            layout.documents[kind][path] = inside.pop(path)
    agent_folders = {posixpath.dirname(path) for path in layout.documents["agent"]}
    for path in [path for path in inside if path.casefold().endswith(".md")]:
        if (folder := posixpath.dirname(path)) in agent_folders:
            layout.beside[folder][path] = inside.pop(path)
    if not (any(layout.documents.values()) or layout.skills):
        names = "COMPANY.md, TEAM.md, AGENTS.md, PROJECT.md, TASK.md or SKILL.md"
        raise Unprocessable(f"This is not a package: it has no {names}.", code="invalid_package")
    return layout


def _is_decoy(kind: str, parts: list[str], has_company: bool) -> bool:
    is_document = len(parts) > 3 and parts[-2] == "documents" and parts[-4] == "tasks"
    return is_document or (len(parts) > 1 if kind == "company" else has_company and len(parts) == 1)


def _root_of(files: dict[str, File]) -> str:
    for marks in ([COMPANY_FILE.casefold()], [PAPERCLIP_FILE, OWN_FILE, COSTS_FILE]):
        found = {posixpath.dirname(path) for path in files if posixpath.basename(path).casefold() in marks}
        top = min((len(folder.split("/")) * bool(folder) for folder in found), default=0)
        roots = sorted(folder for folder in found if len(folder.split("/")) * bool(folder) == top)
        if len(roots) > 1:
            some = ", ".join(roots[:20])
            raise Unprocessable(
                f"There are {len(roots)} packages here. Name the folder of one: {some}.", code="several_packages"
            )
        if roots:
            return roots[0]
    return posixpath.commonpath([posixpath.dirname(path) for path in files] or [""])
