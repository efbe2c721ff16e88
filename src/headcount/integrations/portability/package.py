"""What a package can say. Things name each other by slug, and a field is spelled in the files as it is on the wire."""

import re
from datetime import date, datetime
from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta

from headcount.base.http.shapes import Cents, Input, JsonObject, Label, Message, Name, Prose, Title
from headcount.base.names import url_key
from headcount.domain.artefacts.model import Color, LabelName, NewWorkProduct
from headcount.domain.budgets.model import BillingType, Micros, Note, Tokens
from headcount.domain.budgets.policy_model import Amount, Metric, Window
from headcount.domain.companies.model import RunCount
from headcount.domain.gates.model import Checks, StageType
from headcount.domain.goals.model import GoalLevel, GoalStatus
from headcount.domain.issues.model import Priority, RequestDepth
from headcount.domain.issues.statuses import Status
from headcount.domain.projects.model import ProjectStatus
from headcount.domain.routines import model as routines
from headcount.domain.workspaces.model import Command, Finish, Patterns
from headcount.runtimes.coding.config import LongText
from headcount.runtimes.contract import EnvName, EnvValue, PathText

SCHEMA = "agentcompanies/v1"
COMPANY_FILE, PAPERCLIP_FILE, OWN_FILE, COSTS_FILE = "COMPANY.md", ".paperclip.yaml", ".headcount.yaml", "costs.jsonl"
# Where an agent could be named, this stands for the person who imports the package.
BOARD = "board"
MAX_SLUG_CHARS = 60

Kind = Literal["agent", "project", "goal", "task", "skill", "team"]

AgentRef = Annotated[str, Meta(extra={"names": "agent"})]
AgentOrBoard = Annotated[str, Meta(extra={"names": "agent", "or": (BOARD,)})]
ProjectRef = Annotated[str, Meta(extra={"names": "project"})]
GoalRef = Annotated[str, Meta(extra={"names": "goal"})]
TaskRef = Annotated[str, Meta(extra={"names": "task"})]
SkillRef = Annotated[str, Meta(extra={"names": "skill"})]


class Part(Input, kw_only=True, omit_defaults=True):
    # Other names that a key goes by.
    aliases: ClassVar[dict[str, str]] = {}


class Credited(Part, kw_only=True):
    """It has a Markdown file. These are kept as they are, so that licence and attribution last."""

    version: Label | None = None
    license: Any = None
    authors: Any = None
    sources: Any = None
    homepage: Any = None
    tags: Any = None
    metadata: JsonObject | None = None


class Variable(Part):
    kind: Literal["secret", "plain"] = "plain"
    requirement: Literal["required", "optional"] = "optional"
    default: EnvValue | None = None
    description: Prose | None = None
    # What a person is asked for, if not the variable's name. Variables with the same one get the same value.
    key: Name | None = None


class Inputs(Part):
    env: Annotated[dict[EnvName, Variable], Meta(max_length=200)] = {}
    # Credentials in an agent's adapter config, such as `authToken` or `headers.Authorization`.
    adapter: Annotated[dict[Name, Variable], Meta(max_length=60)] = {}


class Requirements(Part):
    secrets: Annotated[list[EnvName], Meta(max_length=100)] = []


class Company(Credited, kw_only=True):
    name: Name
    description: Prose | None = None
    about: Prose | None = None
    goals: Annotated[list[Title], Meta(max_length=1000)] = []
    includes: list[Any] = []
    requirements: Requirements = msgspec.field(default_factory=Requirements)
    issue_prefix: Annotated[str, Meta(pattern="^[A-Z]{1,10}$")] | None = None
    budget_monthly_cents: Cents | None = None
    max_concurrent_runs: RunCount | None = None
    max_runs_without_progress: RunCount | None = None
    run_allowance: RunCount | None = None
    require_board_approval_for_new_agents: bool | None = None
    require_board_approval_for_strategy: bool | None = None
    require_board_approval_for_org_changes: bool | None = None
    approval_expiry_days: Annotated[int, Meta(ge=1, le=365)] | None = None


class Team(Credited, kw_only=True):
    name: Name
    description: Prose | None = None
    about: Prose | None = None
    manager: AgentRef | None = None
    includes: Annotated[list[PathText], Meta(max_length=2000)] = []


class Runtime(Part):
    type: Label | None = None
    config: JsonObject = {}


class Agent(Credited, kw_only=True):
    aliases: ClassVar[dict[str, str]] = {"manager": "reportsTo", "runtime": "runtimeConfig"}

    name: Name
    title: Label | None = None
    description: Prose | None = None
    reports_to: AgentRef | None = None
    skills: Annotated[list[SkillRef], Meta(max_length=100)] = []
    instructions: LongText | None = None
    role: Label | None = None
    icon: Label | None = None
    capabilities: Prose | None = None
    adapter: Runtime = msgspec.field(default_factory=Runtime)
    runtime_config: JsonObject = {}
    permissions: JsonObject = {}
    # The only ones that it may see and work in.
    projects: Annotated[list[ProjectRef], Meta(max_length=100)] | None = None
    budget_monthly_cents: Cents | None = None
    inputs: Inputs = msgspec.field(default_factory=Inputs)
    # It stays so after the set-up.
    paused: bool = False


class FormerAgent(Part):
    """It was terminated, and is here because work or costs name it."""

    name: Name
    title: Label | None = None
    role: Label | None = None


class Goal(Part):
    title: Title
    description: Prose | None = None
    level: GoalLevel = "company"
    status: GoalStatus = "active"
    parent: GoalRef | None = None
    owner: AgentRef | None = None


class Stage(Part):
    type: StageType
    participants: Annotated[list[AgentOrBoard], Meta(max_length=20)] = []
    approvals_needed: Annotated[int, Meta(ge=1, le=20)] = 1


class Policy(Part):
    stages: Annotated[list[Stage], Meta(max_length=10)] = []
    comment_required: bool = True


class Workspace(Part):
    name: Name | None = None
    # A folder on the server's machine, which the set-up offers. An export never has one.
    cwd: PathText | None = None
    repo_url: PathText | None = None
    repo_ref: Name | None = None
    shared: bool = False
    setup_command: Command | None = None
    dev_command: Command | None = None
    copy_files: Patterns = []
    finish: Finish = "merge"
    is_primary: bool = False


class Project(Credited, kw_only=True):
    aliases: ClassVar[dict[str, str]] = {"leadAgentSlug": "owner", "lead": "owner"}

    name: Name
    description: Prose | None = None
    owner: AgentRef | None = None
    status: ProjectStatus = "backlog"
    goals: Annotated[list[GoalRef], Meta(max_length=100)] = []
    target_date: date | None = None
    color: Label | None = None
    icon: Label | None = None
    paused: bool = False
    inputs: Inputs = msgspec.field(default_factory=Inputs)
    workspaces: dict[str, Workspace] = {}
    execution_policy: Policy | None = None
    checks: Checks = []


class Trigger(Part):
    kind: routines.TriggerKind = "schedule"
    label: Label | None = None
    enabled: bool = True
    cron_expression: Label | None = None
    timezone: Label | None = None
    signing_mode: routines.SigningMode | None = None
    replay_window_sec: routines.ReplayWindow | None = None


class Work(Credited, kw_only=True):
    """What a task and a routine share, as both are a TASK.md."""

    aliases: ClassVar[dict[str, str]] = {"title": "name"}

    name: Title
    description: Prose | None = None
    project: ProjectRef | None = None
    goal: GoalRef | None = None
    parent: TaskRef | None = None
    priority: Priority = "medium"
    recurring: bool = False


class Routine(Work, kw_only=True):
    assignee: AgentRef | None = None
    status: routines.RoutineStatus = "active"
    concurrency_policy: routines.ConcurrencyPolicy = "coalesce_if_active"
    catch_up_policy: routines.CatchUpPolicy = "skip_missed"
    variables: routines.Variables = []
    triggers: Annotated[list[Trigger], Meta(max_length=routines.MAX_TRIGGERS)] = []
    # How older packages say when.
    schedule: JsonObject | None = None
    inputs: Inputs = msgspec.field(default_factory=Inputs)


class Comment(Part):
    body: Message
    author_type: Label = "user"
    author_agent_slug: AgentRef | None = None
    author_name: Name | None = None
    created_at: datetime | None = None


class Document(Part):
    key: Label
    # From the package's root.
    path: PathText
    title: Label | None = None


class Attachment(Part):
    # The content is in `blobs/` under this name.
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
    original_filename: PathText = "file"
    content_type: Label = ""
    comment_index: Annotated[int, Meta(ge=0)] | None = None


class Unblock(Part):
    action: Annotated[str, Meta(min_length=1, max_length=2000)]
    owner: Annotated[str, Meta(extra={"names": "agent", "or": (BOARD, "manager")})] = BOARD


class Task(Work, kw_only=True):
    assignee: AgentOrBoard | None = None
    # By default `todo` with an assignee, and `backlog` without.
    status: Status | None = None
    number: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    # Such as ACM-7, which says both the number and the company's prefix.
    identifier: Label | None = None
    blocked_by: Annotated[list[TaskRef], Meta(max_length=100)] = []
    unblock: Unblock | None = None
    labels: Annotated[list[LabelName], Meta(max_length=100)] = []
    billing_code: Label | None = None
    request_depth: RequestDepth = 0
    run_allowance: RunCount | None = None
    created_by: AgentRef | None = None
    execution_policy: Policy | None = None
    checks: Checks = []
    comments: list[Comment] = []
    documents: list[Document] = []
    attachments: list[Attachment] = []
    work_products: list[NewWorkProduct] = []
    created_at: datetime | None = None
    updated_at: datetime | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None
    cancelled_at: datetime | None = None
    hidden_at: datetime | None = None


class IssueLabel(Part):
    name: LabelName
    color: Color = "#6b7280"


class SkillNote(Part):
    """What a skill's own files do not say."""

    name: Name | None = None
    license: Any = None
    authors: Any = None


class Budget(Part):
    """It is the company's unless it names something."""

    amount: Amount
    agent: AgentRef | None = None
    team: AgentRef | None = None
    project: ProjectRef | None = None
    goal: GoalRef | None = None
    task: TaskRef | None = None
    billing_code: Label | None = None
    metric: Metric = "billed_cents"
    window_kind: Window = "calendar_month_utc"
    warn_percent: Annotated[int, Meta(ge=1, le=99)] = 80
    hard_stop_enabled: bool = True
    notify_enabled: bool = True
    is_active: bool = True

    def __post_init__(self) -> None:
        if len(self._named()) > 1:
            raise ValueError(f"A budget is on one thing, and this names {' and '.join(self._named())}")

    def _named(self) -> dict[str, str]:
        names = ("agent", "team", "project", "goal", "task", "billing_code")
        return {name: getattr(self, name) for name in names if getattr(self, name)}

    def scope(self) -> tuple[str, str]:
        return next(iter(self._named().items()), ("company", ""))


class Cost(Part):
    """A line of costs.jsonl. Things are named by their exact slugs."""

    agent: str
    provider: Name
    model: Name
    cost_micros: Micros
    occurred_at: datetime
    project: str | None = None
    task: str | None = None
    goal: str | None = None
    billing_code: Label | None = None
    biller: Name | None = None
    billing_type: BillingType = "unknown"
    input_tokens: Tokens = 0
    cached_input_tokens: Tokens = 0
    cache_write_tokens: Tokens = 0
    output_tokens: Tokens = 0
    note: Note | None = None


def slug_of(name: str) -> str:
    """Short enough to be a folder's name in any script."""
    return url_key(name).encode()[: MAX_SLUG_CHARS * 2].decode(errors="ignore")[:MAX_SLUG_CHARS].rstrip("-")


def plain_text(text: str) -> str:
    """As it would be after a trip through an editor."""
    return re.sub(r"\A\s*\n", "", re.sub(r"\r\n?", "\n", text).lstrip("\ufeff")).rstrip()


def credit_of(thing: Credited) -> JsonObject:
    return {name: value for name in Credited.__struct_fields__ if (value := getattr(thing, name)) is not None}
