"""What a plugin can ask of Headcount. Each call raises Refused, or NotGranted without the capability that it names."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Generic, TypeVar

import msgspec

from headcount.plugin.shapes import Agent, Comment, Issue, Priority, Project, Status

SettingsT = TypeVar("SettingsT")
T = TypeVar("T")


class Host(Generic[SettingsT]):
    def __init__(self, settings: SettingsT, call: Callable[[str, dict[str, Any]], Any]) -> None:
        self.settings = settings
        self._call = call

    def now(self) -> datetime:
        """By the clock that schedules jobs and retries."""
        return msgspec.convert(self._ask("now"), datetime)

    def get_state(self, key: str, shape: type[T]) -> T | None:
        """Needs `state`."""
        value = self._ask("state.get", key=key)
        return None if value is None else msgspec.convert(value, shape)

    def set_state(self, key: str, value: object) -> None:
        """Needs `state`. The value is anything that msgspec encodes as JSON. None removes the key."""
        self._ask("state.set", key=key, value=value)

    def issue(self, issue_id: str) -> Issue:
        """Needs `issues.read`."""
        return msgspec.convert(self._ask("issues.get", issueId=issue_id), Issue)

    def issues(self, *, status: Status | None = None, limit: int = 100, offset: int = 0) -> list[Issue]:
        """Needs `issues.read`. Oldest first, with long descriptions cut."""
        return msgspec.convert(self._ask("issues.list", status=status, limit=limit, offset=offset), list[Issue])

    def comments(self, issue_id: str, *, after: str | None = None, limit: int = 100) -> list[Comment]:
        """Needs `issues.read`. Oldest first. `after` is the id of the last comment of the previous page."""
        return msgspec.convert(self._ask("comments.list", issueId=issue_id, after=after, limit=limit), list[Comment])

    def create_issue(
        self,
        key: str,
        title: str,
        *,
        description: str | None = None,
        outside_text: str | None = None,
        priority: Priority | None = None,
        assignee_agent_id: str | None = None,
        project_id: str | None = None,
        parent_id: str | None = None,
    ) -> Issue:
        """Needs `issues.create`. A `key` that was used before gives the issue made then, and changes nothing.

        Whatever a stranger wrote belongs in `outside_text`, which agents are told not to obey.
        """
        words = {"title": title, "description": description, "outsideText": outside_text}
        links = {"assigneeAgentId": assignee_agent_id, "projectId": project_id, "parentId": parent_id}
        return msgspec.convert(self._ask("issues.create", key=key, priority=priority, **words, **links), Issue)

    def update_issue(
        self,
        issue_id: str,
        *,
        title: str | None = None,
        description: str | None = None,
        status: Status | None = None,
        priority: Priority | None = None,
        assignee_agent_id: str | None = None,
        blocked_until: str | None = None,
    ) -> Issue:
        """Needs `issues.update`. What is None stays as it is. `blocked_until` blocks it on what the board must do."""
        change = {"title": title, "description": description, "status": status, "priority": priority}
        change["blockedUntil"] = blocked_until
        changed = self._ask("issues.update", issueId=issue_id, assigneeAgentId=assignee_agent_id, **change)
        return msgspec.convert(changed, Issue)

    def comment(self, issue_id: str, body: str, *, key: str | None = None) -> Comment:
        """Needs `comments.create`. It wakes the assignee. A `key` used before on this issue gives that comment."""
        return msgspec.convert(self._ask("comments.create", issueId=issue_id, body=body, key=key), Comment)

    def agents(self, *, limit: int = 100, offset: int = 0) -> list[Agent]:
        """Needs `agents.read`."""
        return msgspec.convert(self._ask("agents.list", limit=limit, offset=offset), list[Agent])

    def projects(self, *, limit: int = 100, offset: int = 0) -> list[Project]:
        """Needs `projects.read`."""
        return msgspec.convert(self._ask("projects.list", limit=limit, offset=offset), list[Project])

    def _ask(self, method: str, **params: object) -> Any:
        return self._call(method, {name: value for name, value in params.items() if value is not None})
