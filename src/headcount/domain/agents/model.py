from typing import Annotated, Literal, TypedDict
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.http.shapes import Cents, Create, Ids, Input, JsonObject, Label, Name, Page, Prose, Reply, Timestamp
from headcount.domain.activity.model import Difference
from headcount.domain.companies.model import MonthlyMoney
from headcount.domain.identity.permissions import Permissions
from headcount.domain.skills.model import SkillNames

Role = Literal[
    "ceo", "cto", "cmo", "cfo", "security", "engineer", "designer", "pm", "qa", "devops", "researcher", "general"
]
AgentStatus = Literal["idle", "running", "error", "paused", "pending_approval", "terminated"]
# What a person decided about an agent. Its status adds what follows from runs and budgets.
Standing = Literal["active", "paused", "pending_approval", "terminated"]
# How far its spend can pass a budget: not at all, by a model call of each live run, or by a whole run.
SpendBound = Literal["ceiling", "one_call", "one_run"]

# Why an agent cannot work, as the end of a sentence that starts with its name.
STOP_REASONS = {
    "terminated": "was terminated",
    "pending_approval": "is waiting for the board's approval",
    "paused": "is paused",
    "company_archived": "belongs to an archived company",
    "budget": "is paused because its own budget, its team's or the company's is spent; raise the budget to resume it",
    "company_paused": "belongs to a paused company",
}

DEFAULT_MAX_CONCURRENT_RUNS = 20
MIN_INTERVAL_SEC = 30


class Manager(TypedDict):
    id: str
    name: str
    role: Role
    title: str | None


class Agent(MonthlyMoney):
    id: UUID
    company_id: UUID
    name: str
    url_key: str
    role: Role
    title: str | None
    icon: str | None
    status: AgentStatus
    reports_to: UUID | None
    capabilities: str | None
    adapter_type: str
    adapter_config: JsonObject
    runtime_config: JsonObject
    permissions: Permissions
    spend_bound: SpendBound
    # A budget on cost or tokens covers all of its work and stops it. Without one, `spend_bound` bounds nothing.
    # A budget on billed cost does not count for an agent on a subscription.
    has_hard_stop: bool
    pause_reason: Literal["manual", "budget", "company_archived"] | None
    paused_at: Timestamp | None
    error_reason: str | None
    # Set while its runs are held, because they keep failing or it is not set up.
    escalation_id: UUID | None
    last_heartbeat_at: Timestamp | None
    metadata: JsonObject | None
    created_at: Timestamp
    updated_at: Timestamp


class AgentDetail(Agent):
    # Nearest manager first.
    chain_of_command: list[Manager]
    # When one of its keys was last used.
    last_contact_at: Timestamp | None


class AgentFilter(Page):
    include_terminated: bool = False


class OrgNode(Reply):
    id: UUID
    name: str
    role: Role
    title: str | None
    status: AgentStatus
    reports: "list[OrgNode]"


class PermissionsPatch(Input):
    refused = frozenset({"trustPreset", "authorizationPolicy"})

    can_create_agents: bool | UnsetType = UNSET
    can_assign_tasks: bool | UnsetType = UNSET
    can_review: bool | UnsetType = UNSET
    can_approve: bool | UnsetType = UNSET
    can_merge: bool | UnsetType = UNSET
    can_create_skills: bool | UnsetType = UNSET
    can_manage_routines: bool | UnsetType = UNSET
    project_ids: Ids | UnsetType | None = UNSET


class SessionRotation(Input):
    """A session is replaced once it has reached any of these. 0 turns a limit off."""

    enabled: bool = True
    max_session_runs: Annotated[int, Meta(ge=0, le=10**6)] = 200
    # Input that was not read from the cache.
    max_raw_input_tokens: Annotated[int, Meta(ge=0, le=10**12)] = 2_000_000
    max_session_age_hours: Annotated[int, Meta(ge=0, le=10**6)] = 72


class Heartbeat(Input):
    """`runtimeConfig.heartbeat`."""

    ignored = frozenset({"cooldownSec", "wakeOnAssignment", "wakeOnAutomation", "skipTimerWhenNoActionableWork"})
    refused = frozenset({"maxDailyRuns", "maxDailyCostCents"})

    enabled: bool = False
    # 0 also turns the timer off.
    interval_sec: Annotated[int, Meta(ge=0, le=366 * 86400)] = 300
    # Run on the timer even when there is nothing to do.
    wake_when_idle: bool = False
    # Off means that events wait for the timer, and with no timer that nothing wakes this agent.
    wake_on_demand: bool = True
    max_concurrent_runs: int = DEFAULT_MAX_CONCURRENT_RUNS
    session_compaction: SessionRotation | UnsetType = UNSET

    def __post_init__(self) -> None:
        if 0 < self.interval_sec < MIN_INTERVAL_SEC:
            raise ValueError(f"`intervalSec` must be at least {MIN_INTERVAL_SEC}")
        self.max_concurrent_runs = min(max(self.max_concurrent_runs, 1), 50)


class CheapProfile(Input):
    """Changes to the adapter's config, such as a smaller model, for runs that only report."""

    ignored = frozenset({"label"})

    enabled: bool = True
    adapter_config: JsonObject = {}
    # Shorthand for `adapterConfig.model`.
    model: Label | UnsetType = UNSET


class ModelProfiles(Input):
    cheap: JsonObject | None = None


Pool = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]*$", max_length=63)]


class RuntimeConfig(Input):
    ignored = frozenset({"aiConnection", "debug"})

    heartbeat: JsonObject = {}
    # `thin` tells a run ids and where to read more. `fat`, the default, tells it what it is likely to need.
    context_mode: Literal["thin", "fat"] | UnsetType = UNSET
    model_profiles: ModelProfiles | UnsetType | None = UNSET
    # Agents of a company with the same name here share a rate limit. By default their credentials decide.
    account: Name | UnsetType | None = UNSET
    # Its runs go to the workers of this pool. By default a server runs them itself.
    pool: Pool | UnsetType | None = UNSET


_PAPERCLIP_ONLY = frozenset(
    {"desiredSkills", "instructionsBundle", "defaultEnvironmentId"}
    | {"applyStoredClaudeLogin", "onboardingFirstAgent", "storedSessionId"}
)


class NewAgent(Create):
    ignored = _PAPERCLIP_ONLY - {"desiredSkills"}

    name: Name
    role: Role = "general"
    title: Label | None = None
    icon: Label | None = None
    reports_to: UUID | None = None
    capabilities: Prose | None = None
    adapter_type: Label = "process"
    adapter_config: JsonObject = {}
    runtime_config: JsonObject = {}
    permissions: JsonObject = {}
    budget_monthly_cents: Cents = 0
    desired_skills: SkillNames = []
    # For a proposed hire: the issues that its approval is linked to.
    source_issue_id: UUID | None = None
    source_issue_ids: Ids = []
    metadata: JsonObject | None = None


class AgentPatch(Input):
    ignored = _PAPERCLIP_ONLY | {"sourceIssueId", "sourceIssueIds", "spentMonthlyCents"}
    # Pausing and terminating have routes of their own.
    refused = frozenset({"status"})

    name: Name | UnsetType = UNSET
    role: Role | UnsetType = UNSET
    title: Label | UnsetType | None = UNSET
    icon: Label | UnsetType | None = UNSET
    reports_to: UUID | UnsetType | None = UNSET
    capabilities: Prose | UnsetType | None = UNSET
    adapter_type: Label | UnsetType = UNSET
    adapter_config: JsonObject | UnsetType = UNSET
    replace_adapter_config: bool = False
    runtime_config: JsonObject | UnsetType = UNSET
    permissions: JsonObject | UnsetType = UNSET
    budget_monthly_cents: Cents | UnsetType = UNSET
    metadata: JsonObject | UnsetType | None = UNSET


class ConfigRevision(Reply):
    id: UUID
    company_id: UUID
    agent_id: UUID
    source: Literal["patch", "rollback", "approval"]
    rolled_back_from_revision_id: UUID | None
    before_config: JsonObject
    after_config: JsonObject
    created_by_agent_id: UUID | None
    created_by_user_id: str | None
    created_by_name: str | None
    created_at: Timestamp
    changed_keys: list[str] = []
    changes: list[Difference] = []


class Rollback(Input):
    # `before` undoes the revision, and all that came after it.
    to: Literal["after", "before"] = "after"
