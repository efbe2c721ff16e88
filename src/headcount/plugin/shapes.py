from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

Status = Literal["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"]
Priority = Literal["critical", "high", "medium", "low"]


class _Shape(Struct, rename="camel", frozen=True):
    pass


class Event(_Shape, frozen=True):
    """An entry of the company's activity log."""

    # Rises with each event, and is the same when one is delivered again.
    seq: int
    action: str
    actor_type: str
    actor_id: str
    entity_type: str
    entity_id: str
    agent_id: str | None
    run_id: str | None
    issue_id: str | None
    details: dict[str, Any]
    created_at: datetime


class Issue(_Shape, frozen=True):
    id: str
    identifier: str
    title: str
    description: str | None
    status: Status
    priority: Priority
    project_id: str | None
    parent_id: str | None
    assignee_agent_id: str | None
    # What this plugin made it under. None for anyone else's.
    key: str | None


class Comment(_Shape, frozen=True):
    id: str
    issue_id: str
    author_type: str
    author_name: str | None
    body: str
    created_at: datetime


class Agent(_Shape, frozen=True):
    id: str
    name: str
    role: str
    status: str


class Project(_Shape, frozen=True):
    id: str
    name: str
    status: str


class ToolCall(_Shape, frozen=True):
    id: str
    # As the agent gave them, so check them.
    arguments: dict[str, Any]
    agent_id: str
    run_id: str
    issue_id: str | None
