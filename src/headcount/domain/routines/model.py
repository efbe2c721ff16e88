from typing import Annotated, Literal, TypedDict
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.http.shapes import (
    Create,
    IdempotencyKey,
    Input,
    JsonObject,
    Label,
    Page,
    Prose,
    Reply,
    Timestamp,
    Title,
)
from headcount.domain.issues.model import IssueRef, Priority

# Not counting those that are archived.
MAX_ROUTINES = 500
MAX_TRIGGERS = 20
MAX_VARIABLES = 50
MAX_VALUE_CHARS = 10_000
MAX_PAYLOAD_BYTES = 256 * 1024

VARIABLE_NAME = r"[A-Za-z][A-Za-z0-9_]*(?:\.[A-Za-z0-9_]+)*"

RoutineStatus = Literal["active", "paused", "archived"]
ConcurrencyPolicy = Literal["coalesce_if_active", "skip_if_active", "always_enqueue"]
CatchUpPolicy = Literal["skip_missed", "enqueue_missed_with_cap"]
VariableType = Literal["text", "textarea", "number", "boolean", "select", "date"]
TriggerKind = Literal["schedule", "webhook", "api"]
SigningMode = Literal["bearer", "hmac_sha256", "github_hmac", "none"]
Source = Literal["schedule", "manual", "api", "webhook"]
# `completed`, and `failed` for a cancelled issue, follow from the issue.
FiringStatus = Literal["issue_created", "coalesced", "skipped", "completed", "failed"]
Value = Annotated[str, Meta(max_length=MAX_VALUE_CHARS)] | int | float | bool
ReplayWindow = Annotated[int, Meta(ge=30, le=86_400)]


class RoutineVariable(Input):
    # With dots, it is a path into a payload.
    name: Annotated[str, Meta(pattern=f"^{VARIABLE_NAME}$", max_length=100)]
    label: Label | None = None
    type: VariableType = "text"
    default_value: Value | None = None
    required: bool = True
    options: Annotated[list[Label], Meta(max_length=50)] = []


Variables = Annotated[list[RoutineVariable], Meta(max_length=MAX_VARIABLES)]


class RoutineDefinition(Reply):
    """What a revision keeps."""

    title: str
    description: str | None
    assignee_agent_id: UUID | None
    project_id: UUID | None
    goal_id: UUID | None
    parent_issue_id: UUID | None
    priority: Priority
    concurrency_policy: ConcurrencyPolicy
    catch_up_policy: CatchUpPolicy
    variables: list[RoutineVariable]
    # For the assignee's runs on its issues. In a reply, plain values are redacted.
    env: JsonObject


class StoredRoutine(RoutineDefinition):
    id: UUID
    company_id: UUID
    status: RoutineStatus
    latest_revision_id: UUID
    latest_revision_number: int
    # Whoever changed it last, and so answers for its firings.
    author_user_id: str | None
    author_agent_id: UUID | None
    author_run_id: UUID | None
    created_at: Timestamp
    updated_at: Timestamp


class Schedule(Reply):
    cron_expression: str
    timezone: str
    in_words: str
    next_times: list[Timestamp]


class RoutineTrigger(Reply):
    id: UUID
    company_id: UUID
    routine_id: UUID
    kind: TriggerKind
    label: str | None
    enabled: bool
    cron_expression: str | None
    timezone: str | None
    next_run_at: Timestamp | None
    # Only for an admin, since with the signing mode `none` it is all that a caller needs.
    public_id: str | None
    secret_id: UUID | None
    signing_mode: SigningMode | None
    replay_window_sec: int | None
    last_rotated_at: Timestamp | None
    # Until then, the secret before the last rotation works too.
    previous_secret_until: Timestamp | None
    last_fired_at: Timestamp | None
    last_result: str | None
    created_at: Timestamp
    updated_at: Timestamp
    schedule: Schedule | None = None


class RoutineRun(Reply):
    """One firing."""

    id: UUID
    company_id: UUID
    routine_id: UUID
    routine_revision_id: UUID
    trigger_id: UUID | None
    source: Source
    status: FiringStatus
    triggered_at: Timestamp
    scheduled_for: Timestamp | None
    # More than one where a long absence is summed up: this slot and those that follow it.
    slot_count: int
    idempotency_key: str | None
    # Null in a routine's `lastRun` and `recentRuns`.
    trigger_payload: JsonObject | None
    dispatch_fingerprint: str
    linked_issue_id: UUID | None
    linked_issue: IssueRef | None
    coalesced_into_run_id: UUID | None
    # Also why it was skipped.
    failure_reason: str | None
    completed_at: Timestamp | None
    created_at: Timestamp
    updated_at: Timestamp


class Routine(StoredRoutine):
    last_triggered_at: Timestamp | None
    last_enqueued_at: Timestamp | None
    # The newest of its issues that is still open.
    active_issue: IssueRef | None
    triggers: list[RoutineTrigger]
    last_run: RoutineRun | None


class NamedRef(TypedDict):
    id: str
    name: str


class RoutineDetail(Routine):
    project: NamedRef | None
    assignee: NamedRef | None
    parent_issue: IssueRef | None
    recent_runs: list[RoutineRun]


class RoutineRevision(Reply):
    id: UUID
    company_id: UUID
    routine_id: UUID
    revision_number: int
    snapshot: RoutineDefinition
    change_summary: str
    created_by_agent_id: UUID | None
    created_by_user_id: str | None
    created_at: Timestamp


class SecretMaterial(Reply):
    webhook_url: str
    # In this reply and never again. Null with the signing mode `none`.
    webhook_secret: str | None


class IssuedTrigger(Reply):
    id: UUID
    trigger: RoutineTrigger
    revision: RoutineRevision
    secret_material: SecretMaterial | None = None


class NewRoutine(Create):
    ignored = frozenset({"activityGatePolicy", "activityGateScope", "folderId"})

    # `{{name}}` here and in the description stands for a variable.
    title: Title
    description: Prose | None = None
    # With none, it starts paused.
    assignee_agent_id: UUID | None = None
    project_id: UUID | None = None
    goal_id: UUID | None = None
    parent_issue_id: UUID | None = None
    priority: Priority = "medium"
    status: RoutineStatus = "active"
    concurrency_policy: ConcurrencyPolicy = "coalesce_if_active"
    catch_up_policy: CatchUpPolicy = "skip_missed"
    variables: Variables = []
    env: JsonObject | None = None


class RoutinePatch(Input):
    ignored = NewRoutine.ignored

    title: Title | UnsetType = UNSET
    description: Prose | UnsetType | None = UNSET
    assignee_agent_id: UUID | UnsetType | None = UNSET
    project_id: UUID | UnsetType | None = UNSET
    goal_id: UUID | UnsetType | None = UNSET
    parent_issue_id: UUID | UnsetType | None = UNSET
    priority: Priority | UnsetType = UNSET
    status: RoutineStatus | UnsetType = UNSET
    concurrency_policy: ConcurrencyPolicy | UnsetType = UNSET
    catch_up_policy: CatchUpPolicy | UnsetType = UNSET
    variables: Variables | UnsetType = UNSET
    # Replaces all of it. A redacted value that comes back keeps the stored one.
    env: JsonObject | UnsetType | None = UNSET
    # Refuse the change if the routine has moved on from this revision.
    base_revision_id: UUID | None = None


class RoutineFilter(Page):
    status: RoutineStatus | None = None
    project_id: UUID | None = None
    assignee_agent_id: UUID | None = None


class ScheduleQuery(Input):
    cron_expression: Label = "0 0 * * *"
    timezone: Label = "UTC"


class TriggerPatch(Input):
    label: Label | UnsetType | None = UNSET
    enabled: bool | UnsetType = UNSET
    cron_expression: Label | UnsetType = UNSET
    timezone: Label | UnsetType = UNSET
    signing_mode: SigningMode | UnsetType = UNSET
    replay_window_sec: ReplayWindow | UnsetType = UNSET


class NewTrigger(Create):
    kind: TriggerKind
    label: Label | None = None
    enabled: bool = True
    # For a schedule. The time zone is UTC by default.
    cron_expression: Label | UnsetType = UNSET
    timezone: Label | UnsetType = UNSET
    # For a webhook. By default `bearer` and 300.
    signing_mode: SigningMode | UnsetType = UNSET
    replay_window_sec: ReplayWindow | UnsetType = UNSET


class SecretRotation(Input):
    # How long the old secret keeps working.
    grace_sec: Annotated[int, Meta(ge=0, le=7 * 86_400)] = 0


class RunRequest(Input):
    ignored = frozenset(
        {"executionWorkspaceId", "executionWorkspacePreference", "executionWorkspaceSettings", "projectWorkspaceId"}
    )
    # The work would go to another agent or project than was asked for.
    refused = frozenset({"assigneeAgentId", "projectId"})

    payload: JsonObject | None = None
    variables: Annotated[dict[str, Value | None], Meta(max_length=MAX_VARIABLES)] | None = None
    idempotency_key: IdempotencyKey | None = None
    source: Literal["manual", "api"] = "manual"
    trigger_id: UUID | None = None
