"""A package while it is being made from a snapshot, with an account of all that does not go into it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec

from headcount.base.errors import ApiError
from headcount.base.http.decoding import convert
from headcount.base.names import shorten
from headcount.base.trees import MAX_DEPTH
from headcount.cli.client.api import Json
from headcount.cli.failure import Failure
from headcount.cli.migration.snapshot import Snapshot
from headcount.integrations.portability.completion import unused_slug
from headcount.integrations.portability.package import BOARD
from headcount.integrations.portability.whole_package import Package

S = TypeVar("S", bound=msgspec.Struct)

REDACTED = "***REDACTED***"
_CREDENTIAL = re.compile(r"(^|_)(key|token)$|api_?key|auth|bearer|secret|passw|credential|cookie|jwt", re.IGNORECASE)
_LINK_BY_ID = re.compile(r"\[([^\[\]\n]{1,200})\]\((?:agent|project|user|skill|routine)://[^()\s]{1,300}\)")


@dataclass
class Draft:
    seen: Snapshot
    package: Package
    # By the id in Paperclip. Terminated agents are under `former`.
    slugs: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    # How many stay behind, by what they are and why.
    left: Counter[tuple[str, str]] = field(default_factory=Counter)
    # What comes over, but not quite as it was.
    notes: list[str] = field(default_factory=list)
    # Whose each setting was, by what is said of it. Many agents or issues tend to have the same one.
    lost_settings: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _taken: dict[str, set[str]] = field(default_factory=lambda: defaultdict(lambda: {BOARD, "manager"}))

    def name(self, kind: str, row_id: str, name: str) -> str:
        """Gives it a slug."""
        taken = self._taken[{"former": "agent", "routine": "task"}.get(kind, kind)]
        taken.add(slug := unused_slug(name, taken))
        self.slugs[kind][row_id] = slug
        return slug

    def slug(self, kind: str, row_id: str | None) -> str | None:
        return self.slugs[kind].get(row_id or "")

    def slugs_of(self, kind: str, row_ids: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.slug(kind, each) for each in row_ids))))

    def any_agent(self, agent_id: str | None) -> str | None:
        return self.slug("agent", agent_id) or self.slug("former", agent_id)

    def leave(self, what: str, why: str, count: int = 1) -> None:
        self.left[what, why] += count

    def leave_setting(self, owner: str, note: str) -> None:
        self.leave("settings", "Each is named in the notes.")
        self.lost_settings[note].append(owner)

    def leave_settings(self, owner: str, row: Json, **usual: object) -> None:
        """Those of its keys that have a value other than the usual one."""
        for key, value in usual.items():
            if row.get(key) and row[key] != value:
                self.leave_setting(owner, f"{key} has no counterpart here, and is left out.")

    def fit(self, shape: type[S], owner: str, fields: Mapping[str, Any]) -> S:
        """Paperclip takes values that we do not. Each costs its own field, and not the migration."""
        fields = {key: value for key, value in fields.items() if value is not None}
        while True:
            try:
                return convert(fields, shape, [])
            except ApiError as error:
                (detail,) = (
                    error.details if isinstance(error.details, list) else [{"path": [], "message": error.message}]
                )
                if not detail["path"] or fields.pop(detail["path"][0], None) is None:
                    raise Failure(f"{owner} cannot be copied ({detail['message']}). Correct it in Paperclip.") from None
                self.leave_setting(owner, f"{detail['path'][0]} is left out ({detail['message']}).")

    def short(self, owner: str, text: str | None, limit: int) -> str:
        """A name or a title."""
        whole = " ".join((text or "").split())
        if len(whole) > limit:
            self.notes.append(f"{shorten(owner, 60)}: its name is cut to {limit} characters.")
        return shorten(whole, limit) if re.search(r"[^\s\u200b-\u200f\u2060\ufeff]", whole) else "Untitled"

    def tree(self, rows: list[Json], key: str, label: str) -> dict[str, str | None]:
        """What each row is under. Paperclip allows a circle and any depth, so a link may have to be cut."""
        names = {row["id"]: row[label] for row in rows}
        above = {row["id"]: row.get(key) if row.get(key) in names else None for row in rows}
        depths: dict[str | None, int] = {None: 0}
        for start in above:
            trail: dict[str, None] = {}
            step: str | None = start
            while step not in depths and step not in trail:
                trail[step or ""], step = None, above[step]
            for each in reversed(trail):
                if depths.get(above[each], MAX_DEPTH) >= MAX_DEPTH:
                    above[each] = None
                    self.leave_setting(names[each], f"{key} is left out: it makes a circle or too deep a tree.")
                depths[each] = depths[above[each]] + 1
        return above

    def inputs(self, owner: str, env: Json | None) -> Json:
        """Its variables. What is or may be a secret is asked for at the set-up, so that no package holds it."""
        secrets, inputs = {each["id"]: each["name"] for each in self.seen.secrets}, {}
        for name, binding in (env or {}).items():
            binding = binding if isinstance(binding, dict) else {"type": "plain", "value": str(binding)}
            exported = self.seen.variables.get((owner, name), {}) if binding.get("value") == REDACTED else {}
            value = exported.get("defaultValue", binding.get("value"))
            if name.startswith("PAPERCLIP_") or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                self.leave_setting(owner, f"the variable {name} cannot be set here, and is left out.")
            elif binding.get("type") != "plain":
                inputs[name] = {
                    "kind": "secret",
                    "requirement": "required",
                    "key": secrets.get(binding.get("secretId")),
                }
            elif _CREDENTIAL.search(name) or exported.get("kind") == "secret":
                self.leave("variables' values", "They may be secrets. The set-up asks for them.")
                inputs[name] = {"kind": "secret", "requirement": "required"}
            elif value == REDACTED:
                self.leave("variables' values", "Paperclip hides them. The set-up asks for them.")
                inputs[name] = {"requirement": "required", "key": shorten(f"{name} of {owner}", 200)}
            else:
                inputs[name] = {"default": value}
        return {"env": inputs}


def prose(text: str | None) -> str | None:
    """A link to an id in Paperclip becomes its words, which for an agent is a mention here too."""
    return _LINK_BY_ID.sub(r"\1", text) if text and text.strip() else None


def taken_from(row: Json, keys: str) -> Json:
    return {key: row.get(key) for key in keys.split()}
