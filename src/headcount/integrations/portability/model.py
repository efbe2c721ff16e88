"""Imports, exports and set-ups, as they are on the wire."""

from typing import Annotated, Any, ClassVar, Literal
from uuid import UUID

from msgspec import Meta, field

from headcount.base.http.shapes import Cents, Create, Input, JsonObject, Keyed, Label, Name, Reply
from headcount.domain.secrets.model import Value
from headcount.integrations.portability.contents import MAX_BYTES, MAX_FILES
from headcount.runtimes.contract import PathText

Collision = Literal["rename", "skip", "replace"]
Action = Literal["create", "update", "skip"]
Values = Annotated[dict[Name, Value], Meta(max_length=500)]


class EncodedFile(Input):
    data: bytes
    encoding: Literal["base64"] = "base64"
    content_type: Label | None = None
    executable: bool = False


class InlineSource(Input, tag="inline"):
    files: Annotated[dict[PathText, str | EncodedFile], Meta(max_length=MAX_FILES)]
    root_path: PathText | None = None
    # If given, `files` must have so many.
    expected_file_count: int | None = None


class ZipSource(Input, tag="zip"):
    # In base64.
    data: bytes


class GitSource(Input, tag="git"):
    # A repository, or the address of a folder on GitHub or GitLab.
    url: PathText
    ref: Annotated[str, Meta(pattern=r"^\w[\w./@+-]*$", max_length=200)] | None = None
    path: PathText | None = None


class GitHubSource(GitSource, tag="github"):
    """Paperclip's name for the same."""


class StarterSource(Input, tag="starter"):
    slug: Label


PackageSource = InlineSource | ZipSource | GitSource | GitHubSource | StarterSource


class Target(Input):
    mode: Literal["new_company", "existing_company"] = "new_company"
    new_company_name: Name | None = None
    company_id: UUID | None = None

    def __post_init__(self) -> None:
        if (self.mode == "existing_company") != bool(self.company_id):
            raise ValueError("The mode `existing_company`, and only that, takes a `companyId`")


class Include(Input):
    # Its settings, goals and budgets.
    company: bool = True
    agents: bool = True
    projects: bool = True
    routines: bool = True
    skills: bool = True
    # With their comments, documents and attachments. By default an import takes them and an export does not.
    issues: bool | None = None


class AdapterOverride(Input):
    adapter_type: Label
    adapter_config: JsonObject | None = None


class PreviewRequest(Keyed):
    ignored = frozenset({"nameOverrides", "pauseAutomations"})
    # With room for base64, and for each file's path.
    max_bytes = MAX_BYTES * 4 // 3 + MAX_FILES * 1024
    # The files are masked once they are unpacked.
    write_only: ClassVar[frozenset[str]] = frozenset({"source", "secret_values"})

    source: PackageSource
    target: Target = field(default_factory=Target)
    include: Include = field(default_factory=Include)
    # Slugs.
    agents: Literal["all"] | Annotated[list[Label], Meta(max_length=10_000)] = "all"
    # Paperclip's way to choose: only the things whose `path` in the preview's manifest is among these.
    selected_files: Annotated[list[PathText], Meta(max_length=MAX_FILES)] | None = None
    collision_strategy: Collision = "rename"
    # Fetch the skills that only point at their content.
    fetch_skills: bool = False
    adapter_overrides: Annotated[dict[Label, AdapterOverride], Meta(max_length=10_000)] = {}
    # By the `key` of an input. They are stored now, and bound by the set-up.
    secret_values: Values = {}


class ImportRequest(PreviewRequest, Create):
    # The preview's. The import is refused if the package has changed since.
    digest: Label | None = None


class Planned(Reply):
    slug: str
    action: Action
    planned_name: str
    # The same.
    planned_title: str
    reason: str | None


class Plan(Reply):
    company_action: Literal["create", "update", "none"] = "none"
    agent_plans: list[Planned] = []
    project_plans: list[Planned] = []
    issue_plans: list[Planned] = []
    routine_plans: list[Planned] = []
    skill_plans: list[Planned] = []
    goal_plans: list[Planned] = []


class EnvInput(Reply):
    """A value that a package asks for."""

    key: str
    kind: Literal["secret", "plain"]
    requirement: Literal["required", "optional"]
    description: str | None
    used_by: list[str]
    # It came with the import.
    is_supplied: bool = False


class Executable(Reply):
    """Something that decides what runs on the server's machine, or where a run's token is sent."""

    kind: Literal["agent", "project", "routine", "task", "skill"]
    name: str
    setting: str
    value: str


class RemoteSkill(Reply):
    """A skill that only points at its content."""

    slug: str
    source: str
    is_fetched: bool


class Listed(Reply):
    slug: str
    name: str
    path: str


class ListedTask(Listed):
    # The same as its name.
    title: str


class ListedAgent(Listed):
    title: str | None
    reports_to_slug: str | None
    adapter_type: str | None
    skills: list[str]


class Manifest(Reply):
    company: Listed
    description: str | None
    license: Any
    authors: Any
    agents: list[ListedAgent]
    projects: list[Listed]
    # Routines too.
    issues: list[ListedTask]
    skills: list[Listed]
    schema_version: int = 7


class ImportPreview(Reply):
    include: Include
    target_company_id: UUID | None
    collision_strategy: Collision
    digest: str
    target_company_name: str | None = None
    selected_agent_slugs: list[str] = []
    plan: Plan = field(default_factory=Plan)
    manifest: Manifest | None = None
    # Always empty. Paperclip sends the package back here, and its CLI needs the key.
    files: dict[str, str] = {}
    # How many of each would be added: agents, comments, budgets and so on.
    counts: dict[str, int] = {}
    env_inputs: list[EnvInput] = []
    executables: list[Executable] = []
    remote_skills: list[RemoteSkill] = []
    warnings: list[str] = []
    # With any, the import would be refused, and the rest may be empty.
    errors: list[str] = []


class Imported(Reply):
    slug: str
    id: UUID
    action: Literal["created", "updated", "skipped"]
    name: str
    reason: str | None
    # The same as `slug`, under the name that Paperclip's CLI prints.
    original_slug: str


class ImportedCompany(Reply):
    id: UUID
    name: str
    issue_prefix: str
    action: Literal["created", "updated", "unchanged"]


class ImportResult(Reply):
    id: UUID
    company: ImportedCompany
    agents: list[Imported]
    projects: list[Imported]
    routines: list[Imported]
    skills: list[Imported]
    goals: list[Imported]
    issues: list[Imported]
    counts: dict[str, int]
    env_inputs: list[EnvInput]
    executables: list[Executable]
    warnings: list[str]
    needs_set_up: bool


class Starter(Reply):
    slug: str
    name: str
    description: str | None
    agents: list[ListedAgent]


class ExportRequest(Input):
    ignored = frozenset({"expandReferencedSkills", "sidebarOrder"})
    # Each would narrow the export, and ignoring one would give away more than was meant.
    refused = frozenset({"agents", "skills", "projects", "issues", "projectIssues", "selectedFiles"})

    include: Include = field(default_factory=Include)


class ExportQuery(Input):
    issues: bool = False


class CompanyExport(Reply):
    root_path: str
    manifest: Manifest
    files: dict[str, str | EncodedFile]
    # All that the company has and the package does not.
    warnings: list[str]
    paperclip_extension_path: str


class AwaitingAgent(Reply):
    id: UUID
    name: str
    # What the package suggests. Null where it has no suggestion, so that one must be chosen.
    adapter_type: str | None
    model: str | None
    budget_monthly_cents: int | None
    # The package has it paused, and the set-up leaves it so.
    stays_paused: bool
    # Settings of the package that were not taken.
    notes: list[str]


class AwaitingWorkspace(Reply):
    project_id: UUID
    name: str
    # With neither, it needs a folder, or to be skipped.
    repo_url: str | None
    # The folder that the package suggests, which is among the commands to accept.
    cwd: str | None


class SetUp(Reply):
    """What imports are holding back."""

    is_needed: bool
    agents: list[AwaitingAgent]
    workspaces: list[AwaitingWorkspace]
    # Titles.
    routines: list[str]
    inputs: list[EnvInput]
    commands: list[Executable]
    commands_digest: str


class AgentChoice(Input):
    adapter_type: Label | None = None
    # Empty for the runtime's own choice.
    model: Label | None = None
    model_account_id: UUID | None = None
    # 0 means no limit.
    budget_monthly_cents: Cents | None = None


class WorkspaceChoice(Input):
    # A folder on the server's machine.
    cwd: PathText | None = None
    # Leave the project without a workspace.
    skip: bool = False


class SetUpChoices(Input):
    write_only: ClassVar[frozenset[str]] = frozenset({"secret_values"})

    # An agent's own choice comes first, then its package's suggestion, then these.
    defaults: AgentChoice = field(default_factory=AgentChoice)
    agents: Annotated[dict[UUID, AgentChoice], Meta(max_length=10_000)] = {}
    # By project.
    workspaces: Annotated[dict[UUID, WorkspaceChoice], Meta(max_length=10_000)] = {}
    # These three are by an input's `key`: a new secret, one that is stored already, or a value that is no secret.
    secret_values: Values = {}
    secret_ids: Annotated[dict[Name, UUID], Meta(max_length=500)] = {}
    plain_values: Values = {}
    # The `commandsDigest` of the commands that the person has seen and accepts.
    accept_commands: Label | None = None
    # Go without them.
    drop_commands: bool = False
