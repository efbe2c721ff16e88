"""`headcount-plugin.toml`: all that a plugin does and asks for."""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from headcount.base.errors import ApiError, Unprocessable
from headcount.base.http.decoding import cause_of, convert, parse_json
from headcount.base.http.shapes import NOT_BLANK, Input, JsonObject, Label
from headcount.domain.routines import schedule
from headcount.runtimes.plugins.bundle import MANIFEST

Capability = Literal[
    "events",
    "jobs",
    "state",
    "tools",
    "adapter",
    "issues.read",
    "issues.create",
    "issues.update",
    "comments.create",
    "agents.read",
    "projects.read",
]

MEANINGS: dict[Capability, str] = {
    "events": "Follow the company's activity log",
    "jobs": "Run on a schedule",
    "state": "Keep data of its own",
    "tools": "Offer tools to agents",
    "adapter": "Carry out the runs of agents that are set to it, with their rights",
    "issues.read": "Read every task and comment",
    "issues.create": "Create and assign tasks, which starts agents and costs money",
    "issues.update": "Change the text, status, priority and assignee of any task",
    "comments.create": "Comment on any task, which wakes agents",
    "agents.read": "List the agents",
    "projects.read": "List the projects",
}

MAX_SETTING_CHARS = 10_000

Key = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]*$(?!\n)", max_length=40)]
Description = Annotated[str, Meta(max_length=2000)]
# An action of the activity log, where `*` stands for anything.
EventPattern = Annotated[str, Meta(pattern=r"^[a-z_.*]+$(?!\n)", max_length=100)]
Capabilities = Annotated[list[Capability], Meta(max_length=50)]


class PluginSetting(Input):
    type: Literal["string", "integer", "boolean", "secret", "agent", "project"] = "string"
    label: Label = ""
    description: Description = ""
    required: bool = False
    default: Annotated[str, Meta(max_length=MAX_SETTING_CHARS)] | int | bool | None = None

    def __post_init__(self) -> None:
        if self.default is not None and not self.takes_plainly(self.default):
            raise ValueError(f"This `default` does not fit a setting of type {self.type}")

    def takes_plainly(self, value: object) -> bool:
        if isinstance(value, bool):
            return self.type == "boolean"
        if isinstance(value, int):
            return self.type == "integer" and abs(value) < 2**53
        return self.type == "string" and isinstance(value, str) and len(value) <= MAX_SETTING_CHARS


class PluginSchedule(Input):
    cron: Label
    timezone: Label = "UTC"


class PluginTool(Input):
    description: Description
    # The JSON Schema of its arguments.
    input: JsonObject = msgspec.field(default_factory=lambda: {"type": "object"})

    def __post_init__(self) -> None:
        if self.input.get("type") != "object":
            raise ValueError('`input` must be a JSON Schema with type = "object"')


class PluginManifest(Input):
    # With `_` for `-`, it is also the name of its tool server.
    name: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9]*(-[a-z0-9]+)*$(?!\n)", max_length=20)]
    version: Annotated[str, Meta(pattern=NOT_BLANK, max_length=40)]
    description: Description = ""
    capabilities: Capabilities = []
    events: Annotated[list[EventPattern], Meta(max_length=50)] = []
    # Seconds that it may take over one event, job or call of a tool.
    timeout: Annotated[int, Meta(ge=1, le=3600)] = 60
    settings: Annotated[dict[Key, PluginSetting], Meta(max_length=50)] = {}
    jobs: Annotated[dict[Key, PluginSchedule], Meta(max_length=20)] = {}
    tools: Annotated[dict[Key, PluginTool], Meta(max_length=50)] = {}

    def __post_init__(self) -> None:
        for capability, declared in (("events", self.events), ("jobs", self.jobs), ("tools", self.tools)):
            if declared and capability not in self.capabilities:
                raise ValueError(f"It has {capability}, so `capabilities` must include {capability}")


def checked(written: dict[str, Any], now: datetime) -> PluginManifest:
    try:
        # By way of JSON, which turns TOML's dates into text and refuses what the database cannot store.
        manifest = convert(parse_json(msgspec.json.encode(written)), PluginManifest, [])
        for job in manifest.jobs.values():
            job.cron, job.timezone = schedule.checked(job.cron, job.timezone, now)
    except ApiError as error:
        cause = cause_of(error).replace("cronExpression", "cron")
        raise Unprocessable(f"{MANIFEST}: {cause}", code="invalid_plugin") from None
    manifest.capabilities = list(dict.fromkeys(manifest.capabilities))
    return manifest
