"""From a package's files to a Package in which every name is a slug."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from msgspec import Struct

from headcount.base import front_matter
from headcount.base.errors import ApiError, Unprocessable
from headcount.base.http.decoding import cause_of, convert, parse_json
from headcount.base.http.shapes import JsonObject
from headcount.base.names import shorten
from headcount.domain.skills.bundles import bundle_of
from headcount.domain.skills.files import ENTRY, File, shown
from headcount.integrations.portability import completion, yaml_text
from headcount.integrations.portability import package as parts
from headcount.integrations.portability.contents import Contents
from headcount.integrations.portability.fields import KeyPath, Mention, Reading, entry, spelling, text_in
from headcount.integrations.portability.layout import Layout, lay_out
from headcount.integrations.portability.naming import Known, Names, is_built_in
from headcount.integrations.portability.package import Kind, plain_text, slug_of
from headcount.integrations.portability.whole_package import Package, Place
from headcount.integrations.portability.yaml_text import Node

S = TypeVar("S", bound=Struct)

MAX_MARKDOWN_BYTES = 2 * 2**20
MAX_SETTINGS_BYTES = 64 * 2**20
MAX_COSTS = 100_000
MAX_FAULTS = 20
_MAX_NOTICE_BYTES = 200_000

_SHAPES: dict[str, type[Struct]] = {
    "company": parts.Company,
    "team": parts.Team,
    "agent": parts.Agent,
    "former": parts.FormerAgent,
    "goal": parts.Goal,
    "project": parts.Project,
    "routine": parts.Routine,
    "task": parts.Task,
    "skill": parts.SkillNote,
}
# What a file's body is.
_BODIES = {"company": "about", "team": "about", "agent": "instructions"}
# The sections of the settings files that add to things which have a file, and those that declare things.
_SECTIONS: dict[str, Kind] = {"agents": "agent", "projects": "project", "tasks": "task", "routines": "task"}
_SECTIONS |= {"skills": "skill", "goals": "goal", "formerAgents": "agent"}
_LISTS: dict[str, type[Struct]] = {"labels": parts.IssueLabel, "budgets": parts.Budget}
_OTHER_SECTIONS = ("company", "schema", "schemaVersion", "sidebar", "blobs", *_LISTS)


@dataclass
class _Thing:
    kind: str
    slug: str
    file: str
    node: Node
    body: str = ""
    # What each settings file adds.
    additions: list[tuple[str, Node]] = field(default_factory=list)


def read(contents: Contents, known: Known) -> Package:
    """A refusal has each fault that was found in `details.errors`."""
    return _Reader(lay_out(contents.files, contents.name), contents.skipped).package(known)


class _Reader:
    def __init__(self, layout: Layout, skipped: dict[str, str]) -> None:
        self._layout = layout
        self._package = Package("", parts.Company(name=layout.name or "Imported company"))
        self._package.warnings += [f"{path} is left out. {why}" for path, why in list(skipped.items())[:20]]
        self._names = Names(self._package.warnings)
        self._things: dict[tuple[str, str], _Thing] = {}
        self._faults: list[str] = []
        self._unknown: dict[str, tuple[Place, str | None]] = {}

    def package(self, known: Known) -> Package:
        package = self._package
        self._read_documents()
        self._read_skills()
        settings = self._read_settings()
        self._raise_faults()
        self._declare(settings)
        for file, node in settings:
            self._attach(file, node)
        self._names.add_known(known)
        stated = {key: self._build(thing) for key, thing in self._things.items()}
        for file, node in settings:
            self._read_lists(file, node)
        self._read_costs()
        self._raise_faults()
        with self._noting_faults():
            has_no_line = {slug for (kind, slug), keys in stated.items() if kind == "agent" and "reportsTo" not in keys}
            completion.complete(package, self._names, has_no_line, self._layout.rest)
        self._raise_faults()
        self._keep_notices()
        self._mention_unread()
        return package

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except Unprocessable as fault:
            self._faults.append(fault.message)
            if len(self._faults) >= MAX_FAULTS:
                self._raise_faults()

    def _raise_faults(self) -> None:
        if faults := list(dict.fromkeys(self._faults)):
            raise Unprocessable("\n".join(faults), code="invalid_package", details={"errors": faults})

    def _read_documents(self) -> None:
        things = []
        for kind, files in self._layout.documents.items():
            for path, file in files.items():
                with self._noting_faults():
                    source, line, body = front_matter.split(_text(path, file, MAX_MARKDOWN_BYTES), path)
                    node = yaml_text.parse(source, path, line or 1)
                    folder = posixpath.basename(posixpath.dirname(path))
                    slug = text_in(node, "slug") or folder or text_in(node, "name") or self._layout.name or kind
                    things.append(_Thing(kind, slug_of(slug), path, node, plain_text(body)))
        uses = Counter((thing.kind, thing.slug) for thing in things)
        for thing in things:
            # Two projects may each have a task of the same name.
            if thing.kind == "task" and uses["task", thing.slug] > 1 and thing.file.count("/") > 3:
                thing.slug = slug_of(f"{thing.file.split('/')[-4]} {thing.slug}")
            self._register(thing)

    def _register(self, thing: _Thing) -> None:
        kind: Any = "agent" if thing.kind == "former" else thing.kind
        with self._noting_faults():
            if (first := self._things.setdefault((kind, thing.slug), thing)) is not thing:
                line = (entry(thing.node, "slug") or thing.node).line
                raise Place(thing.file, line).fault(f"{first.file} has the slug `{thing.slug}` too. Change one")
            is_file = thing.file.casefold().endswith(".md") and thing.kind != "goal"
            title = text_in(thing.node, "title") if thing.kind == "agent" else ""
            name = text_in(thing.node, "name", "title") if thing.kind != "former" else ""
            self._names.add(kind, thing.slug, name, file=thing.file * is_file, title=title)

    def _read_skills(self) -> None:
        for folder, files in self._layout.skills.items():
            path, name = posixpath.join(folder, ENTRY), posixpath.basename(folder) or self._layout.name
            if is_built_in(f"{folder}/") or is_built_in(name):
                continue
            with self._noting_faults():
                try:
                    bundle = bundle_of(files, name)
                except Unprocessable as fault:
                    is_placed = fault.code == "invalid_front_matter"
                    message = posixpath.join(folder, fault.message) if is_placed else f"{path}: {fault.message}"
                    raise Unprocessable(message) from None
                self._package.skills.setdefault(bundle.slug, bundle)
                self._register(_Thing("skill", bundle.slug, path, Node({}, 1)))

    def _read_settings(self) -> list[tuple[str, Node]]:
        settings = []
        for name in (parts.PAPERCLIP_FILE, parts.OWN_FILE):
            with self._noting_faults():
                if found := self._layout.take(name):
                    node = yaml_text.parse(_text(*found, MAX_SETTINGS_BYTES), found[0])
                    if not isinstance(node.value, dict):
                        raise Place(found[0], node.line).fault("lines of `key: value` are expected here")
                    settings.append((found[0], node))
        return settings

    def _declare(self, settings: list[tuple[str, Node]]) -> None:
        """Goals and former agents have no file of their own."""
        for file, node in settings:
            for kind, section in (("goal", "goals"), ("former", "formerAgents")):
                for slug, inner in self._section(file, node, section).items():
                    self._register(_Thing(kind, slug_of(slug), file, inner))
        company = next((thing for thing in self._things.values() if thing.kind == "company"), None)
        if company is None:
            company = self._things["company", ""] = _Thing("company", "", parts.COMPANY_FILE, Node({}, 1))
        company.additions += [(file, found) for file, node in settings if (found := entry(node, "company"))]
        titles = {text_in(thing.node, "title") for thing in self._things.values() if thing.kind == "goal"}
        with self._noting_faults():
            sentences = self._reading(company.file).fields(company.node, parts.Company, ("company", company.slug))
            for number, title in enumerate(sentences.get("goals") or ()):
                if (title := " ".join(title.split())) and title not in titles:
                    titles.add(title)
                    line = self._package.place("company", company.slug, "goals", number).line
                    slug = completion.unused_slug(title, {slug for kind, slug in self._things if kind == "goal"})
                    self._register(_Thing("goal", slug, company.file, Node({"title": Node(title, line)}, line)))

    def _section(self, file: str, node: Node, name: str) -> dict[str, Node]:
        if (section := entry(node, name)) is None or section.value == []:
            return {}
        with self._noting_faults():
            if not isinstance(section.value, dict):
                raise Place(file, section.line).fault(
                    f"`{name}` must have a slug on each line, with its settings below"
                )
            return section.value
        return {}

    def _attach(self, file: str, node: Node) -> None:
        assert isinstance(node.value, dict)
        for key, inner in node.value.items():
            if spelling(key) not in map(spelling, (*_SECTIONS, *_OTHER_SECTIONS)):
                self._unknown.setdefault(key, (Place(file, inner.line), None))
        for section, kind in _SECTIONS.items():
            for name, inner in (
                self._section(file, node, section).items() if section not in ("goals", "formerAgents") else ()
            ):
                with self._noting_faults():
                    place = Place(file, inner.line)
                    if (slug := self._names.find(Mention(kind, name, place))) is None:
                        self._package.warnings.append(
                            f"{place}: no {kind} `{shown(name)}` has a file, so this is ignored."
                        )
                        continue
                    thing = self._things[kind, slug]
                    thing.additions.append((file, inner))
                    thing.kind = "routine" if section == "routines" else thing.kind

    def _reading(self, file: str) -> Reading:
        return Reading(file, self._package.places, self._unknown)

    def _build(self, thing: _Thing) -> JsonObject:
        """Adds it to the package, and gives what was said of it."""
        package = self._package
        if thing.kind == "task" and _recurs(thing.node):
            thing.kind = "routine"
        shape, at = _SHAPES[thing.kind], (thing.kind, thing.slug)
        with self._noting_faults():
            fields = self._names.resolved(self._reading(thing.file).fields(thing.node, shape, at))
            own_places = {key: package.place(*at, key) for key in fields}
            added: JsonObject = {}
            for file, node in thing.additions:
                added = _overlaid(added, self._names.resolved(self._reading(file).fields(node, shape, at)))
            for key in sorted(fields.keys() & added.keys()):
                if None not in (fields[key], added[key]) and _overlaid(fields[key], added[key]) != _overlaid(
                    added[key], fields[key]
                ):
                    raise package.place(*at, key).fault(f"`{key}` differs from {own_places[key]}. Say it once")
            fields = _overlaid(fields, {key: value for key, value in added.items() if value is not None})
            given = {key: value for key, value in self._completed(thing, fields).items() if value is not None}
            built: Any = self._converted(given, shape, at)
            if thing.kind == "company":
                package.company, package.slug = built, thing.slug or slug_of(built.name)
            else:
                name = {"former": "former_agents", "skill": "skill_notes"}.get(thing.kind, f"{thing.kind}s")
                getattr(package, name)[thing.slug] = built
            return dict(fields)
        return {}

    def _completed(self, thing: _Thing, fields: JsonObject) -> JsonObject:
        """With what its body and its folder say."""
        if thing.kind in ("goal", "skill"):
            return fields
        body_key, folder = _BODIES.get(thing.kind, "description"), posixpath.dirname(thing.file)
        texts = [plain_text(fields.get(body_key) or ""), thing.body]
        for path, file in self._layout.beside.get(folder, {}).items() if thing.kind == "agent" else ():
            if text := plain_text(_text(path, file, MAX_MARKDOWN_BYTES)):
                texts.append(f"## {posixpath.basename(path)}\n\n{text}")
        # What Paperclip writes for an agent that has none.
        texts = [text for text in texts if not text.startswith("_No AGENTS instructions were resolved")]
        if thing.kind != "former":
            fields = fields | {body_key: "\n\n".join(filter(None, dict.fromkeys(texts))) or None}
        fields["name"] = fields.get("name") or posixpath.basename(folder) or self._package.company.name
        if thing.kind in ("task", "routine") and not fields.get("project") and folder.count("/") > 2:
            above = Mention("project", "../..", Place(thing.file))
            fields["project"] = self._names.find(above)
        return fields

    def _converted(self, fields: object, shape: type[S], at: KeyPath) -> S:
        try:
            return convert(fields, shape, [])
        except ApiError as error:
            path = error.details[0]["path"] if isinstance(error.details, list) else []
            raise self._package.place(*at, *path).fault(cause_of(error)) from None

    def _read_lists(self, file: str, node: Node) -> None:
        for name, shape in _LISTS.items():
            section, items = entry(node, name), getattr(self._package, name)
            for inner in [] if section is None else section.value if isinstance(section.value, list) else [section]:
                with self._noting_faults():
                    fields = self._names.resolved(self._reading(file).fields(inner, shape, at := (name, len(items))))
                    items.append(self._converted({k: v for k, v in fields.items() if v is not None}, shape, at))

    def _read_costs(self) -> None:
        if (found := self._layout.take(parts.COSTS_FILE)) is None:
            return
        package = self._package
        named: dict[str, Any] = {"agent": package.agents | package.former_agents, "project": package.projects}
        named |= {"task": package.tasks, "goal": package.goals}
        for number, line in enumerate(_text(*found, MAX_SETTINGS_BYTES).split("\n"), start=1):
            if len(package.costs) > MAX_COSTS:
                raise Place(found[0], number).fault(f"a package can have at most {MAX_COSTS:,} costs")
            with self._noting_faults():
                if line.strip():
                    package.places[at := ("costs", len(package.costs))] = place = Place(found[0], number)
                    try:
                        cost = self._converted(parse_json(line.encode()), parts.Cost, at)
                    except ApiError as error:
                        raise error if isinstance(error, Unprocessable) else place.fault("this is not JSON") from None
                    for kind, things in named.items():
                        if (slug := getattr(cost, kind)) and slug_of(slug) not in things and not self._faults:
                            raise place.fault(f"there is no {kind} `{shorten(slug, 100)}`")
                    package.costs.append(cost)

    def _keep_notices(self) -> None:
        for path, file in list(self._layout.notices.items())[:100]:
            try:
                self._package.notices[path] = _text(path, file, _MAX_NOTICE_BYTES)
            except Unprocessable:
                self._layout.rest[path] = file

    def _mention_unread(self) -> None:
        warnings = self._package.warnings
        for key, (place, meant) in self._unknown.items():
            if meant:
                warnings.append(f"{place}: `{shown(key)}` is ignored. Did you mean {meant}?")
        if others := [shown(key) for key, (_, meant) in self._unknown.items() if not meant]:
            warnings.append(f"These keys mean nothing here, and are ignored: {_some(others)}.")
        if unread := [
            path for path in self._layout.rest if path not in self._package.files and not re.match(r"\.git", path)
        ]:
            warnings.append(f"These files are not part of a package, and are ignored: {_some(unread)}.")


def _some(names: list[str]) -> str:
    return ", ".join(names[:20]) + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")


def _text(path: str, file: File, limit: int) -> str:
    if len(file.content) > limit:
        raise Place(path).fault(f"this file is over {limit:,} bytes")
    return front_matter.text_of(file.content, path)


def _recurs(node: Node) -> bool:
    schedule = entry(node, "schedule")
    is_said = text_in(node, "recurring").lower() in ("true", "yes", "on")
    return is_said or bool(entry(node, "triggers") or (schedule and entry(schedule, "recurrence")))


def _overlaid(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {key: _overlaid(under.get(key), value) for key, value in over.items()}
