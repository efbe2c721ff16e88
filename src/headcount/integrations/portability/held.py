"""What an import holds back from one agent, project, routine or task until a person sets the company up."""

import json
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from headcount.base.http.shapes import JsonObject
from headcount.domain.gates.model import Checks
from headcount.integrations.portability.model import EnvInput, Executable
from headcount.integrations.portability.package import Inputs, Part, Variable, Workspace

ENV = "env."


class Held(Part):
    adapter_type: str | None = None
    budget_cents: int | None = None
    config: JsonObject = {}
    model_profiles: JsonObject | None = None
    pool: str | None = None
    # By where the value goes: `env.NAME`, `headers.Name` or a key of the adapter's config.
    inputs: dict[str, Variable] = {}
    # Values that came with the import, by key.
    secret_ids: dict[str, UUID] = {}
    workspace: Workspace | None = None
    checks: Checks = []
    # Whether it is to run once it is set up.
    starts: bool = False
    notes: list[str] = []

    @property
    def runtime_config(self) -> JsonObject:
        """The part of it that says what runs, or on which machine."""
        settings = {"modelProfiles": self.model_profiles, "pool": self.pool}
        return {name: value for name, value in settings.items() if value}


@dataclass(frozen=True)
class Awaiting:
    kind: Any
    id: UUID
    name: str
    held: Held


def flattened(inputs: Inputs) -> dict[str, Variable]:
    return {ENV + name: variable for name, variable in inputs.env.items()} | inputs.adapter


def key_of(target: str, variable: Variable) -> str:
    return variable.key or target.removeprefix(ENV)


def is_asked_for(variable: Variable) -> bool:
    return variable.kind == "secret" or variable.default is None


def inputs_of(everything: Iterable[Awaiting]) -> list[EnvInput]:
    found: dict[str, EnvInput] = {}
    for each in everything:
        for target, variable in each.held.inputs.items():
            if is_asked_for(variable):
                key = key_of(target, variable)
                wanted = found.setdefault(key, EnvInput(key, variable.kind, "optional", None, [], True))
                wanted.kind = "secret" if variable.kind == "secret" else wanted.kind
                wanted.requirement = "required" if variable.requirement == "required" else wanted.requirement
                wanted.description = wanted.description or variable.description
                wanted.is_supplied &= key in each.held.secret_ids
                wanted.used_by.append(each.name)
    return list(found.values())


def commands_of(everything: Iterable[Awaiting]) -> list[Executable]:
    return [
        Executable(each.kind, each.name, setting, _shown(value))
        for each in everything
        for setting, value in _settings(each.held)
        if value not in (None, [])
    ]


def _settings(held: Held) -> Iterator[tuple[str, object]]:
    yield from sorted(held.config.items())
    yield from held.runtime_config.items()
    # A variable such as PATH or NODE_OPTIONS decides what runs.
    yield from ((target, each.default) for target, each in sorted(held.inputs.items()) if not is_asked_for(each))
    if workspace := held.workspace:
        yield from (("setupCommand", workspace.setup_command), ("devCommand", workspace.dev_command))
        yield from (("copyFiles", workspace.copy_files), ("cwd", workspace.cwd))
    yield from (("check", check.command) for check in held.checks)


def _shown(value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return shlex.join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
