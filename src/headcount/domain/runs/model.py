from typing import Annotated, Literal, TypedDict
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.http.shapes import Cursor, IdempotencyKey, Input, JsonObject, Label, Limit, Page, Reply, Timestamp
from headcount.base.money import to_cents
from headcount.domain.runs.reasons import Mode, Source, TriggerDetail

EndStatus = Literal["succeeded", "failed", "timed_out", "cancelled", "interrupted"]
RunStatus = Literal["queued", "running", EndStatus]


class RunContext(TypedDict, total=False):
    issueId: str
    taskId: str
    taskKey: str
    commentId: str
    wakeCommentId: str
    wakeReason: str
    wakeSource: Source
    wakeTriggerDetail: TriggerDetail
    # Only on a status-only run.
    allowDeliverableWork: bool
    allowDocumentUpdates: bool
    resumeRequiresNormalModel: bool


class RunUsage(TypedDict):
    inputTokens: int
    cachedInputTokens: int
    cacheWriteTokens: int
    outputTokens: int
    costUsd: float


class Cost(Reply, kw_only=True):
    cost_micros: int
    cost_cents: int = 0

    def __post_init__(self) -> None:
        self.cost_cents = to_cents(self.cost_micros)


class Run(Cost):
    id: UUID
    company_id: UUID
    agent_id: UUID
    agent_name: str
    issue_id: UUID | None
    issue_identifier: str | None
    issue_title: str | None
    status: RunStatus
    # Decided when the run starts.
    mode: Mode | None
    # True while any process of the run may exist, which outlasts a cancel by up to the grace period.
    live: bool
    adapter_type: str | None
    project_workspace_id: UUID | None
    invocation_source: Source
    trigger_detail: TriggerDetail
    wakeup_request_id: UUID
    context_snapshot: RunContext
    caused_by_run_id: UUID | None
    retry_of_run_id: UUID | None
    chain_id: UUID
    # 1, or 2 or 3 after failures.
    attempt: int
    # A follow-up that may only report. It uses the agent's cheap profile.
    status_only: bool
    # It makes up for a restart, a pause or a rate limit, so no loop breaker counts it.
    free: bool
    # It is a manager's for an escalation, or answers a person's mention, so its issue's limit does not count it.
    spares_issue: bool
    error: str | None
    error_code: str | None
    exit_code: int | None
    signal: str | None
    process_pid: int | None
    session_id_before: str | None
    session_id_after: str | None
    usage_json: RunUsage | None
    started_at: Timestamp | None
    finished_at: Timestamp | None
    created_at: Timestamp
    updated_at: Timestamp


class RunResult(TypedDict):
    summary: str | None
    stdout: str | None
    stderr: str | None


class RunDetail(Run):
    result_json: RunResult | None
    stdout_excerpt: str | None
    stderr_excerpt: str | None


class IssueRun(Run):
    run_id: UUID


class RunFilter(Page):
    limit: Limit = 200
    agent_id: UUID | None = None
    issue_id: UUID | None = None
    status: RunStatus | None = None


class RunIssue(Reply):
    issue_id: UUID
    identifier: str
    title: str
    status: str
    priority: str


EventType = Literal["lifecycle", "adapter.invoke", "text", "tool.call", "tool.result", "usage", "session", "error"]
Level = Literal["info", "warn", "error"]


class RunEvent(Reply):
    id: int
    company_id: UUID
    run_id: UUID
    agent_id: UUID
    seq: int
    event_type: EventType
    stream: Literal["system", "stdout"]
    level: Level
    message: str
    payload: JsonObject | None
    created_at: Timestamp


class EventPage(Input):
    after_seq: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    limit: Limit = 200


class LogRange(Input):
    offset: Cursor = 0
    limit_bytes: Annotated[int, Meta(ge=1, le=4 * 1024 * 1024)] = 256_000


class Log(Reply):
    run_id: UUID
    store: Literal["local_file"]
    log_ref: str
    content: str
    # Where to ask next, also when the run is still writing.
    end_offset: int
    # Absent at the end.
    next_offset: int | UnsetType = UNSET


class WakeRequest(Input):
    ignored = frozenset({"debug", "failedRunId"})

    source: Source = "on_demand"
    trigger_detail: TriggerDetail = "manual"
    reason: Label | None = None
    payload: JsonObject | None = None
    idempotency_key: IdempotencyKey | None = None
    force_fresh_session: bool = False


class RunReport(Input):
    status: Literal["succeeded", "failed"] = "succeeded"
    # It becomes a comment on the run's issue, if the run succeeded and left none.
    summary: Annotated[str, Meta(max_length=16_000)] | None = None
    error: Annotated[str, Meta(max_length=2000)] | None = None
    # A limit holds the agent's work, for `retryAfterSec` if that is known, and costs no attempt.
    error_code: Literal["adapter_failed", "provider_unavailable", "rate_limited", "quota_exhausted"] | None = None
    retry_after_sec: Annotated[int, Meta(ge=0, le=32 * 86400)] | None = None

    def __post_init__(self) -> None:
        if self.status == "succeeded" and (self.error or self.error_code or self.retry_after_sec):
            raise ValueError("`error`, `errorCode` and `retryAfterSec` need the status `failed`")


class Skipped(Reply):
    status: Literal["skipped"]
    reason: Literal["wakeup_skipped", "issue_execution_deferred"]
    message: str
    issue_id: UUID | None


class Step(Reply):
    """A run, as a link in a chain."""

    run_id: UUID
    agent_id: UUID
    agent_name: str
    issue_id: UUID | None
    issue_identifier: str | None
    status: RunStatus
    reason: str
    attempt: int
    retry_of_run_id: UUID | None
    comment_id: UUID | None
    # The person who woke it, if one did.
    user_id: str | None
    cost_micros: int
    created_at: Timestamp


class Chain(Cost):
    id: UUID
    company_id: UUID
    # The issue of its first run.
    issue_id: UUID | None
    issue_identifier: str | None
    # Those that count: a run that makes up for a restart or a rate limit does not.
    runs: int
    allowance: int
    created_at: Timestamp
    # The last 50 that started, oldest first.
    steps: list[Step]


class Causes(Reply):
    """Why a run happened."""

    chain_id: UUID
    # Who or what set it all off.
    started_by: Literal["person", "timer", "agent", "system"]
    # From the run that was set off to this one, each caused by the one before. Of a long line, the last 100.
    steps: list[Step]
    omitted_steps: int


class AccountHold(Reply):
    id: UUID
    # This company's agents on the account: the first 20, and how many there are.
    agent_names: list[str]
    agent_count: int
    error_code: str
    detail: str
    until: Timestamp
    # The provider named that time. Otherwise it is our own next try.
    is_stated: bool
    # One run is finding out whether the limit is over.
    is_probing: bool
    since: Timestamp
