"""From a Package to its files. Nothing that has its default value is written."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec

from headcount.base.http.shapes import JsonObject
from headcount.domain.skills.files import File
from headcount.integrations.portability import package as parts
from headcount.integrations.portability import yaml_text
from headcount.integrations.portability.completion import TEAM_PATHS
from headcount.integrations.portability.package import Credited, plain_text, slug_of
from headcount.integrations.portability.whole_package import Package

_CREDIT = Credited.__struct_encode_fields__
# For each section: its file, the key that is the file's body, the keys of its front matter, and those that Paperclip
# reads from its own settings file. The rest go to ours.
_LAYOUT = {
    "company": ("COMPANY.md", "about", "name description goals", "requireBoardApprovalForNewAgents"),
    "teams": ("teams/{}/TEAM.md", "about", "name description manager includes", ""),
    "agents": (
        "agents/{}/AGENTS.md",
        "instructions",
        "name title description reportsTo skills",
        "role icon capabilities adapter permissions budgetMonthlyCents inputs",
    ),
    "projects": (
        "projects/{}/PROJECT.md",
        "description",
        "name owner",
        "status targetDate color icon inputs workspaces",
    ),
    "routines": (
        "tasks/{}/TASK.md",
        "description",
        "name assignee project recurring",
        "concurrencyPolicy catchUpPolicy variables triggers",
    ),
    "tasks": (
        "tasks/{}/TASK.md",
        "description",
        "name assignee project",
        "status priority parent blockedBy labels billingCode comments documents attachments workProducts createdAt",
    ),
}


def write(package: Package) -> dict[str, File]:
    texts = dict(package.notices)
    theirs: dict[str, Any] = defaultdict(dict, schema="paperclip/v1")
    ours: dict[str, Any] = defaultdict(dict, schema="headcount/v1")
    for section, (pattern, body_key, front_keys, paperclip_keys) in _LAYOUT.items():
        things = {package.slug: package.company} if section == "company" else getattr(package, section)
        for slug, thing in sorted(things.items()):
            fields = stated(thing)
            body = plain_text(fields.pop(body_key, ""))
            front = _taken(fields, *front_keys.split(), *_CREDIT)
            if section == "company":
                front |= {"slug": slug, "schema": parts.SCHEMA}
            elif section == "agents":
                # Or a team's manager would be taken for its own.
                front.setdefault("reportsTo", None)
            elif "manager" in front:
                front["manager"] = TEAM_PATHS["agent"].format(front["manager"])
            texts[pattern.format(slug)] = f"---\n{yaml_text.write(front)}---\n" + (f"\n{body}\n" if body else "")
            for settings, values in ((theirs, _taken(fields, *paperclip_keys.split())), (ours, fields)):
                if values:
                    settings[section].update(values if section == "company" else {slug: values})
    # Goals that are just their sentences need no more than COMPANY.md.
    as_sentences = [(slug_of(title), parts.Goal(title=title)) for title in package.company.goals]
    theirs["labels"] = stated(package.labels)
    ours["goals"] = {} if as_sentences == list(package.goals.items()) else stated(package.goals)
    ours["budgets"] = stated(package.budgets)
    ours["formerAgents"] = stated(dict(sorted(package.former_agents.items())))
    ours["skills"] = {slug: note for slug, note in sorted(stated(package.skill_notes).items()) if note}
    for name, settings in ((parts.PAPERCLIP_FILE, theirs), (parts.OWN_FILE, ours)):
        texts[name] = yaml_text.write({key: value for key, value in settings.items() if value})
    if package.costs:
        texts[parts.COSTS_FILE] = msgspec.json.Encoder().encode_lines(package.costs).decode()
    skills = {
        f"skills/{slug}/{path}": file for slug, each in package.skills.items() for path, file in each.files.items()
    }
    return dict(sorted(({path: File(text.encode()) for path, text in texts.items()} | skills | package.files).items()))


def _taken(fields: JsonObject, *keys: str) -> JsonObject:
    return {key: fields.pop(key) for key in keys if key in fields}


def stated(value: object) -> Any:
    if isinstance(value, msgspec.Struct):
        given = {}
        for field in _fields(type(value)):
            own = stated(getattr(value, field.name))
            is_made = field.default_factory is not msgspec.NODEFAULT
            if own != (stated(field.default_factory()) if is_made else field.default):
                given[field.encode_name] = own
        return given
    if isinstance(value, Mapping):
        return {key: stated(each) for key, each in value.items()}
    return [stated(each) for each in value] if isinstance(value, list) else msgspec.to_builtins(value)


_fields = cache(msgspec.structs.fields)
