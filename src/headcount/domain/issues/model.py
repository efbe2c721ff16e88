from datetime import datetime
from typing import Annotated, Literal, TypedDict
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.http.shapes import (
    NOT_BLANK,
    Create,
    IdempotencyKey,
    Ids,
    Input,
    JsonObject,
    Label,
    Limit,
    Message,
    Name,
    Page,
    Prose,
    Reply,
    Timestamp,
    Title,
)
from headcount.domain.activity.model import Activity, Changes
from headcount.domain.agents.model import Role
from headcount.domain.companies.model import RunCount
from headcount.domain.gates.model import Checks, ExecutionPolicy, StoredChecks, StoredPolicy
from headcount.domain.goals.model import Goal, GoalLevel, GoalStatus
from headcount.domain.issues.deliverables import Attachment, Deliverables, Document, DocumentSummary, WorkProduct
from headcount.domain.issues.statuses import Status
from headcount.domain.projects.model import ProjectStatus
from headcount.domain.runs.model import Run
from headcount.domain.workspaces.model import CommitId, ExecutionWorkspace, PathText

Priority = Literal["critical", "high", "medium", "low"]
OriginKind = Literal["manual", "routine_execution", "plugin"]


class IssueRef(TypedDict):
    id: str
    identifier: str
    title: str
    status: Status
    priority: Priority
    assigneeAgentId: str | None
    assigneeUserId: str | None


class ProjectRef(TypedDict):
    id: str
    name: str
    status: ProjectStatus
    targetDate: str | None
    executionPolicy: StoredPolicy | None
    checks: StoredChecks


class GoalRef(TypedDict):
    id: str
    title: str
    status: GoalStatus
    level: GoalLevel
    parentId: str | None


class LabelRef(TypedDict):
    id: str
    companyId: str
    name: str
    color: str
    createdAt: str
    updatedAt: str


class ActiveRun(TypedDict):
    id: str
    agentId: str
    status: Literal["queued", "running"]


class Issue(Reply):
    id: UUID
    company_id: UUID
    identifier: str
    issue_number: int
    title: str
    description: str | None
    status: Status
    status_version: int
    priority: Priority
    project_id: UUID | None
    # The goal in effect. own_goal_id is null when it is inherited.
    goal_id: UUID | None
    own_goal_id: UUID | None
    parent_id: UUID | None
    assignee_agent_id: UUID | None
    assignee_user_id: str | None
    reviewer_agent_id: UUID | None
    checkout_run_id: UUID | None
    execution_run_id: UUID | None
    execution_locked_at: Timestamp | None
    active_run: ActiveRun | None
    created_by_agent_id: UUID | None
    created_by_user_id: str | None
    origin_kind: OriginKind
    # A routine's id, or whatever a plugin knows it by.
    origin_id: str | None
    origin_run_id: UUID | None
    request_depth: int
    billing_code: str | None
    # The agent that asked for it, and the issue that it was working on, if that is not the parent.
    requester_agent_id: UUID | None
    requested_for_issue_id: UUID | None
    unblock_descriptor: JsonObject | None
    # Set while it waits for a manager's or the board's answer.
    escalation_id: UUID | None
    run_allowance: int | None
    # Its own. Its project's apply too.
    execution_policy: StoredPolicy | None
    checks: StoredChecks
    # Of its latest submission.
    execution_state: JsonObject | None
    # By name.
    labels: list[LabelRef]
    label_ids: list[UUID]
    started_at: Timestamp | None
    completed_at: Timestamp | None
    cancelled_at: Timestamp | None
    hidden_at: Timestamp | None
    created_at: Timestamp
    updated_at: Timestamp


class ListedIssue(Issue):
    last_activity_at: Timestamp
    description_truncated: bool
    blocked_by: list[IssueRef] | UnsetType = UNSET
    # Of this issue alone, without its subtasks.
    cost_micros: int | UnsetType = UNSET


class IssueDetail(Issue):
    blocked_by: list[IssueRef]
    blocks: list[IssueRef]
    # Parent first.
    ancestors: list[IssueRef]
    project: ProjectRef | None
    goal: GoalRef | None
    execution_workspace_id: UUID | None
    # Whether a question for a person is open on it.
    has_pending_interaction: bool

    @property
    def blocked_by_issue_ids(self) -> list[UUID]:
        return sorted(UUID(blocker["id"]) for blocker in self.blocked_by)

    @property
    def open_blockers(self) -> list[IssueRef]:
        return [blocker for blocker in self.blocked_by if blocker["status"] != "done"]


class FullIssue(IssueDetail):
    # The document whose key is `plan`.
    plan_document: Document | None
    document_summaries: list[DocumentSummary]
    attachments: list[Attachment]
    work_products: list[WorkProduct]


class Anchor(Input):
    """The line of an issue's diff that a comment is about."""

    path: PathText
    line: Annotated[int, Meta(ge=1, lt=2**31)]
    # `old` counts lines as they were before the change.
    side: Literal["old", "new"] = "new"
    # What the line said, and the diff's `headCommit`, since the file may have changed by the time that this is read.
    text: Annotated[str, Meta(max_length=1000)] | None = None
    commit: CommitId | None = None


class Comment(Reply):
    id: UUID
    company_id: UUID
    issue_id: UUID
    author_type: Literal["user", "agent", "plugin", "system"]
    author_agent_id: UUID | None
    author_user_id: str | None
    author_name: str | None
    created_by_run_id: UUID | None
    body: str
    anchor: Anchor | None
    deleted_at: Timestamp | None
    created_at: Timestamp
    updated_at: Timestamp


class UpdatedIssue(IssueDetail):
    changes: Changes
    comment: Comment | None


class Moment(Reply):
    """An entry of the activity log, with the comment or the run that it tells of, as that is now."""

    entry: Activity
    comment: Comment | None
    run: Run | None


class InboxIssue(Reply):
    id: UUID
    identifier: str
    title: str
    status: Status
    priority: Priority
    project_id: UUID | None
    goal_id: UUID | None
    parent_id: UUID | None
    assignee_agent_id: UUID | None
    reviewer_agent_id: UUID | None
    updated_at: Timestamp
    active_run: ActiveRun | None
    unresolved_blocker_issue_ids: list[UUID]
    unresolved_blocker_count: int
    dependency_ready: bool
    open_child_count: int


class CommentCursor(Reply):
    total_comments: int
    latest_comment_id: UUID | None
    latest_comment_at: Timestamp | None


class HeartbeatContext(Deliverables):
    issue: IssueDetail
    ancestors: list[IssueRef]
    children: list[IssueRef]
    project: ProjectRef | None
    goal: Goal | None
    # The goals above `goal`, nearest first.
    goal_ancestors: list[Goal]
    # The title of the company's goal, or the company's description while there is none.
    mission: str | None
    current_execution_workspace: ExecutionWorkspace | None
    comment_cursor: CommentCursor
    # Of its questions for people, open or over.
    interaction_count: int
    wake_comment: Comment | None


class ContextQuery(Input):
    wake_comment_id: UUID | None = None


class UnblockOwner(Input, omit_defaults=True):
    agent_id: UUID | None = None
    user_id: Label | None = None


class UnblockDescriptor(Input):
    """Who must do what before a blocked issue can go on."""

    owner: Name | UnblockOwner
    action: Annotated[str, Meta(pattern=NOT_BLANK, max_length=2000)]


RequestDepth = Annotated[int, Meta(ge=0, le=1000)]


class NewIssue(Create):
    ignored = frozenset(
        {
            "allowDuplicate",
            "assigneeAdapterOverrides",
            "createdByUserId",
            "executionWorkspaceId",
            "executionWorkspacePreference",
            "executionWorkspaceSettings",
            "inheritExecutionWorkspaceFromIssueId",
            "projectWorkspaceId",
            "responsibleUserId",
            "watchdogDiscovery",
        }
    )
    refused = frozenset({"harnessKind", "reviewPolicy", "watchdog"})

    title: Title
    description: Prose | None = None
    # By default `todo` when there is an assignee, and `backlog` when there is none.
    status: Status | None = None
    priority: Priority = "medium"
    # Paperclip's other modes forbid an agent to change things, which we would not enforce.
    work_mode: Literal["standard"] = "standard"
    project_id: UUID | None = None
    goal_id: UUID | None = None
    parent_id: UUID | None = None
    assignee_agent_id: UUID | None = None
    assignee_user_id: Name | None = None
    # In place of an assignee: the least loaded agent with this role.
    assignee_role: Role | None = None
    # How many runs may follow from assigning it. By default, the company's allowance. For the board only.
    run_allowance: RunCount | None = None
    blocked_by_issue_ids: Ids = []
    label_ids: Ids = []
    unblock_descriptor: UnblockDescriptor | None = None
    billing_code: Label | None = None
    request_depth: RequestDepth = 0
    execution_policy: ExecutionPolicy | None = None
    checks: Checks = []


class NewChild(NewIssue):
    # Also make the parent wait for this child as a blocker.
    block_parent_until_done: bool = False


class IssuePatch(Input):
    ignored = NewIssue.ignored | {
        *("attachmentIds", "commentClientRequestId", "deferWakeForGoal"),
        *("onBehalfOfUserId", "reviewInteractionId", "reviewRequest"),
    }
    refused = NewIssue.refused

    title: Title | UnsetType = UNSET
    description: Prose | UnsetType | None = UNSET
    status: Status | UnsetType = UNSET
    priority: Priority | UnsetType = UNSET
    work_mode: Literal["standard"] = "standard"
    project_id: UUID | UnsetType | None = UNSET
    # Null goes back to inheriting.
    goal_id: UUID | UnsetType | None = UNSET
    parent_id: UUID | UnsetType | None = UNSET
    assignee_agent_id: UUID | UnsetType | None = UNSET
    assignee_user_id: Name | UnsetType | None = UNSET
    assignee_role: Role | None = None
    run_allowance: RunCount | UnsetType | None = UNSET
    blocked_by_issue_ids: Ids | UnsetType = UNSET
    label_ids: Ids | UnsetType = UNSET
    unblock_descriptor: UnblockDescriptor | UnsetType | None = UNSET
    billing_code: Label | UnsetType | None = UNSET
    request_depth: RequestDepth | UnsetType = UNSET
    hidden_at: datetime | UnsetType | None = UNSET
    execution_policy: ExecutionPolicy | UnsetType | None = UNSET
    checks: Checks | UnsetType = UNSET
    # With a verdict: the `executionState.revision` that it is about.
    revision: int | None = None
    comment: Message | None = None
    anchor: Anchor | None = None
    reopen: bool = False
    resume: bool = False
    interrupt: bool = False


class NewComment(Create):
    ignored = frozenset({"authorType", "metadata", "onBehalfOfUserId", "presentation"})

    body: Message
    anchor: Anchor | None = None
    # Files already attached to the issue, which this comment is about.
    attachment_ids: Ids = []
    # Move a closed issue to `todo`.
    reopen: bool = False
    # The same, for a blocked issue too.
    resume: bool = False
    # Stop the assignee's run now, so that its next one starts with this comment. For the board only.
    interrupt: bool = False
    client_request_id: IdempotencyKey | None = None

    def __post_init__(self) -> None:
        self.idempotency_key = self.idempotency_key or self.client_request_id


class CallForHelp(Input):
    # What is needed, and what was tried.
    message: Message


class Retry(Input):
    # Posted on each issue that is held up, and given to its agent.
    comment: Message | None = None


class CommentPage(Input):
    order: Literal["asc", "desc"] = "desc"
    # The last comment of the previous page.
    after: UUID | None = None
    after_comment_id: UUID | None = None
    limit: Limit = 500


class Checkout(Input):
    agent_id: UUID
    expected_statuses: Annotated[list[Status], Meta(min_length=1, max_length=20)]
    # With a key and no run id, only this tells a repeat from another process's attempt.
    idempotency_key: IdempotencyKey | None = None


class IssueFilter(Page):
    ignored = frozenset(
        {
            "executionWorkspaceId",
            "inboxArchivedByUserId",
            "includeLiveDescendantSummary",
            "includeRoutineExecutions",
            "touchedByUserId",
            "unreadForUserId",
            "view",
        }
    )

    # A cursor that was ignored would give the first page for ever.
    refused = frozenset({"afterId"})

    # Comma lists.
    ids: Annotated[str, Meta(max_length=100 * 37)] | None = None
    status: Label | None = None
    priority: Label | None = None
    # An id, `me` or `null`.
    assignee_agent_id: Label | None = None
    assignee_user_id: Label | None = None
    # Assignee, creator or author of a comment.
    participant_agent_id: UUID | None = None
    # An id or `null`.
    parent_id: Label | None = None
    descendant_of: UUID | None = None
    project_id: UUID | None = None
    goal_id: UUID | None = None
    label_id: UUID | None = None
    origin_kind: Label | None = None
    origin_id: Label | None = None
    exclude_routine_executions: bool = False
    # The start of an identifier, or words in the title, the description, a comment or a document.
    q: Label | None = None
    updated_since: datetime | None = None
    include_hidden: bool = False
    include_blocked_by: bool = False
    include_cost: bool = False
    sort_field: Literal["priority", "updated", "created"] = "priority"
    sort_dir: Literal["asc", "desc"] = "desc"
