from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.http.shapes import NOT_BLANK, Create, Input, Name, Page, Reply, Timestamp

Kind = Literal["folder", "repository"]
Finish = Literal["merge", "pull_request"]
Delivery = Literal["pending", "awaiting_approval", "conflict", "failed", "declined", "merged", "pushed", "unchanged"]
ServiceStatus = Literal["starting", "running", "stopping", "stopped", "failed"]
SnapshotReason = Literal["run", "clean_up", "restore"]

PathText = Annotated[str, Meta(pattern=NOT_BLANK, max_length=4096)]
Command = Annotated[str, Meta(pattern=NOT_BLANK, max_length=10_000)]
Patterns = Annotated[list[Annotated[str, Meta(pattern=NOT_BLANK, max_length=500)]], Meta(max_length=50)]
CommitId = Annotated[str, Meta(pattern="^[0-9a-f]{40,64}$")]


class Workspace(Reply):
    id: UUID
    company_id: UUID
    project_id: UUID
    name: str
    # In a `repository` each issue has a worktree. A `folder` is shared, by one run at a time.
    kind: Kind
    source_type: Literal["local_path", "git_repo"]
    is_primary: bool
    cwd: str | None
    repository_path: str | None
    subfolder: str
    repo_url: str | None
    # The base: the branch that work starts from and ends in.
    repo_ref: str | None
    setup_command: str | None
    copy_files: list[str]
    copy_from: str | None
    dev_command: str | None
    finish: Finish
    created_at: Timestamp
    updated_at: Timestamp


_PAPERCLIP_ONLY = frozenset(
    {"isPrimary", "sourceType", "defaultRef", "visibility", "cleanupCommand", "metadata", "runtimeConfig"}
    | {"remoteProvider", "remoteWorkspaceRef", "sharedWorkspaceKey"}
)


class NewWorkspace(Create):
    ignored = _PAPERCLIP_ONLY

    name: Name | None = None
    # A folder on the server's machine. With `repoUrl` as well, this is the one that is used.
    cwd: PathText | None = None
    repo_url: PathText | None = None
    repo_ref: Name | None = None
    # Use `cwd` as a plain folder even if it is a repository.
    shared: bool = False
    setup_command: Command | None = None
    copy_files: Patterns = []
    # Where `copyFiles` are found. By default, `cwd`.
    copy_from: PathText | None = None
    dev_command: Command | None = None
    finish: Finish = "merge"


class WorkspacePatch(Input):
    ignored = _PAPERCLIP_ONLY

    name: Name | UnsetType = UNSET
    cwd: PathText | UnsetType | None = UNSET
    repo_url: PathText | UnsetType | None = UNSET
    repo_ref: Name | UnsetType | None = UNSET
    shared: bool | UnsetType = UNSET
    setup_command: Command | UnsetType | None = UNSET
    copy_files: Patterns | UnsetType = UNSET
    copy_from: PathText | UnsetType | None = UNSET
    dev_command: Command | UnsetType | None = UNSET
    finish: Finish | UnsetType = UNSET


class RuntimeService(TypedDict):
    id: str
    serviceName: Literal["dev"]
    command: str | None
    status: ServiceStatus
    healthStatus: Literal["healthy", "unhealthy", "unknown"]
    port: int | None
    # Set while it is running.
    url: str | None
    error: str | None


class ExecutionWorkspace(Reply):
    """Where one issue is worked on: its own branch and worktree, or its project's shared folder."""

    id: UUID
    company_id: UUID
    project_id: UUID
    project_workspace_id: UUID
    # These are null for a shared folder.
    issue_id: UUID | None
    issue_identifier: str | None
    issue_title: str | None
    branch_name: str | None
    # The parent's branch for a subtask, and otherwise the base.
    merges_into: str | None
    finish: Literal["parent", Finish] | None
    # Null before its first run and after a clean-up.
    cwd: str | None
    port: int | None
    # Null until the issue is done.
    delivery: Delivery | None
    delivery_detail: str | None
    head_commit: str | None
    pull_request_url: str | None
    clean_up_problem: str | None
    runtime_services: list[RuntimeService]
    created_at: Timestamp
    updated_at: Timestamp


class ExecutionWorkspaceFilter(Page):
    project_id: UUID | None = None
    has_folder: bool | None = None


@dataclass(frozen=True)
class Branch:
    """An issue's execution workspace, as the engine needs it."""

    id: UUID
    workspace_id: UUID
    issue_id: UUID
    identifier: str
    title: str
    status: str
    status_version: int
    has_blockers: bool
    # Agents have the next move, so no person is expected to be working in the folder.
    with_agents: bool
    # A dev server has run in the folder since its last snapshot.
    has_served: bool
    # Only a parent in the same project counts.
    parent_issue_id: UUID | None
    name: str
    cwd: str | None
    port: int | None
    kept_head: str
    kept_files: str
    start_commit: str
    outdated: bool
    delivery: Delivery | None
    base_commit: str | None
    head_commit: str | None
    approved_commit: str | None
    conflicted_commit: str | None
    conflicted_files: list[str]
    pushed_commit: str | None
    pull_request_url: str | None


class Snapshot(Reply):
    id: UUID
    execution_workspace_id: UUID
    reason: SnapshotReason
    run_id: UUID | None
    agent_name: str | None
    head_commit: str
    # The files as they were: `headCommit` itself, or a commit on top of it with the uncommitted work.
    files_commit: str
    has_uncommitted_work: bool
    created_at: Timestamp


class MergeApproval(Input):
    # The commit that was looked at. If the branch is at another, the answer is 409.
    head_commit: CommitId | None = None


class Restoration(Input):
    # By default, the worktree as it was when it was cleaned up.
    snapshot_id: UUID | None = None


class ServiceChoice(Input):
    """A workspace has one service, so there is nothing to choose."""

    ignored = frozenset({"runtimeServiceId", "serviceIndex", "workspaceCommandId"})
