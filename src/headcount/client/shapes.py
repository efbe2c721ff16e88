"""The fields that agents use most. Replies have more: see /api/openapi.json."""

from typing import Literal, TypedDict

Status = Literal["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"]


class Agent(TypedDict):
    id: str
    companyId: str
    name: str
    role: str
    status: str
    reportsTo: str | None


class ListedIssue(TypedDict):
    id: str
    identifier: str
    title: str
    status: Status
    priority: str
    projectId: str | None
    parentId: str | None
    assigneeAgentId: str | None


class InboxIssue(ListedIssue):
    dependencyReady: bool
    openChildCount: int


class Issue(ListedIssue):
    description: str | None
    checkoutRunId: str | None


class Comment(TypedDict):
    id: str
    issueId: str
    authorAgentId: str | None
    authorName: str | None
    body: str
    createdAt: str
