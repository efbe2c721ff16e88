from datetime import date
from typing import Literal, TypedDict
from uuid import UUID

from msgspec import UNSET, UnsetType

from headcount.base.http.shapes import Create, Ids, Input, JsonObject, Label, Name, Prose, Reply, Timestamp
from headcount.domain.gates.model import Checks, ExecutionPolicy, StoredChecks, StoredPolicy
from headcount.domain.workspaces.model import NewWorkspace, Workspace

ProjectStatus = Literal["backlog", "planned", "in_progress", "completed", "cancelled"]


class GoalTitle(TypedDict):
    id: str
    title: str


class Project(Reply):
    id: UUID
    company_id: UUID
    name: str
    url_key: str
    description: str | None
    status: ProjectStatus
    # The first of goal_ids, which the project's issues take.
    goal_id: UUID | None
    goal_ids: list[UUID]
    goals: list[GoalTitle]
    lead_agent_id: UUID | None
    target_date: date | None
    color: str | None
    icon: str | None
    # Variables for the runs on its issues. Plain values are redacted.
    env: JsonObject
    # For those of its issues that have no policy of their own.
    execution_policy: StoredPolicy | None
    # For all of its issues, besides their own.
    checks: StoredChecks
    # While it is set, no run starts on the project's issues.
    paused_at: Timestamp | None
    primary_workspace: Workspace | None
    # The same, as a list.
    workspaces: list[Workspace]
    created_at: Timestamp
    updated_at: Timestamp


class NewProject(Create):
    ignored = frozenset({"archivedAt", "repositoryIds", "repositoryUrls"})
    refused = frozenset({"executionWorkspacePolicy"})

    name: Name
    description: Prose | None = None
    status: ProjectStatus = "backlog"
    goal_id: UUID | None = None
    goal_ids: Ids = []
    lead_agent_id: UUID | None = None
    target_date: date | None = None
    color: Label | None = None
    icon: Label | None = None
    env: JsonObject | None = None
    workspace: NewWorkspace | None = None
    execution_policy: ExecutionPolicy | None = None
    checks: Checks = []


class ProjectPatch(Input):
    ignored, refused = NewProject.ignored, NewProject.refused

    name: Name | UnsetType = UNSET
    description: Prose | UnsetType | None = UNSET
    status: ProjectStatus | UnsetType = UNSET
    goal_id: UUID | UnsetType | None = UNSET
    goal_ids: Ids | UnsetType = UNSET
    lead_agent_id: UUID | UnsetType | None = UNSET
    target_date: date | UnsetType | None = UNSET
    color: Label | UnsetType | None = UNSET
    icon: Label | UnsetType | None = UNSET
    # Replaces all the variables. A redacted value that comes back keeps the stored one.
    env: JsonObject | UnsetType | None = UNSET
    execution_policy: ExecutionPolicy | UnsetType | None = UNSET
    checks: Checks | UnsetType = UNSET
