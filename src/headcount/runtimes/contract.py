"""What the engine knows of a runtime: an adapter, what it is given, and the one stream of events it emits."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from headcount.runtimes.gateway import Gateway, Provider
from headcount.runtimes.supervisor.launcher import Launcher

EnvName = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=200)]
EnvValue = Annotated[str, Meta(max_length=32_000)]
PathText = Annotated[str, Meta(max_length=4096)]
Billing = Literal["metered_api", "subscription_included", "unknown"]


class AdapterConfig(Struct, rename="camel", kw_only=True, forbid_unknown_fields=True):
    """An agent's `adapterConfig`. Every field has a default, so an agent can exist before it is set up."""

    # Keys that Paperclip defines and we accept, with a warning, but do not use.
    ignored: ClassVar[frozenset[str]] = frozenset()
    # Those of `cwd` and `env` that mean nothing to this adapter. Its form leaves them out, and they are not stored.
    unused: ClassVar[frozenset[str]] = frozenset()
    # Other names that Paperclip has for a key. They are stored under ours.
    aliases: ClassVar[Mapping[str, str]] = {}

    cwd: Annotated[PathText, Meta(description="Working folder. By default the agent has one of its own.")] = ""
    env: Annotated[
        dict[EnvName, EnvValue], Meta(max_length=200, description="Extra variables. Values are never shown again.")
    ] = {}


class Capabilities(Struct, rename="camel", frozen=True):
    resumes_sessions: bool = False
    reports_usage: bool = False
    # It reports each model call as that ends, so a budget can stop it in the middle of a run.
    streams_usage: bool = False
    # Whose calls it can send through the model gateway. Its config then has `model_account_id`.
    gateway_providers: tuple[Provider, ...] = ()
    # A coding runtime is heavy and edits its folder, so admission limits it per host and per folder.
    coding: bool = False
    takes_skills: bool = False
    speaks_mcp: bool = False
    # It works on another machine, so it gets no folder here.
    remote: bool = False


class Session(Struct, frozen=True):
    """A conversation that a later run of the same agent on the same issue resumes. `state` is the adapter's own."""

    id: str
    state: dict[str, Any] = {}


@dataclass(frozen=True)
class McpServer:
    """Served over Streamable HTTP."""

    name: str
    url: str
    # The variable of the run that holds the bearer token. A config file names it, and so never holds the token.
    token_variable: str


@dataclass(frozen=True)
class PluginCode:
    """A plugin as it is unpacked on this machine, with the values of its settings."""

    folder: Path
    package: str
    settings: Mapping[str, object] = field(repr=False)


ConfigT = TypeVar("ConfigT", bound=AdapterConfig)


@dataclass(frozen=True, kw_only=True)
class Invocation(Generic[ConfigT]):
    config: ConfigT
    # Private to this run and already created. Everything `follow` and `cancel` need must be kept here.
    run_dir: Path
    # The working folder when the config names none. It may not exist yet.
    agent_dir: Path
    # Our own PAPERCLIP_* variables. They win over the config's.
    env: Mapping[str, str]
    # Who the agent is and why it woke, in Markdown, for runtimes that take a prompt.
    prompt: str
    # What a template may name: `agent`, `company`, `run` and `context`, as JSON.
    facts: Mapping[str, Any] = field(default_factory=dict)
    session: Session | None = None
    # To follow the prompt if `session` turns out to be lost: what a new session needs to know of the old one.
    handover: str = ""
    # There is a saved session, and it is over: it was reset or rotated, or belongs elsewhere.
    ends_session: bool = False
    # Gets the working folder ready. It runs first, under the same supervisor.
    set_up_argv: list[str] | None = None
    # What did not go as planned while preparing. The prompt has them too.
    warnings: tuple[str, ...] = ()
    # Values that must not appear in anything stored.
    secrets: tuple[str, ...] = ()
    # In the run's scratch folder, with a folder for each skill attached to the agent. None when it has none.
    skills_dir: Path | None = None
    mcp: McpServer | None = None
    # Where its model calls must go, if it has a model account. `env` already has the provider's usual variables.
    gateway: Gateway | None = None
    # What the tightest budget has left, by how the run is billed, for a runtime that can cap its own spend.
    micros_left: Mapping[Billing, int] = field(default_factory=dict)
    # The private networks that the server's owner lets a run's requests go to.
    private_networks: tuple[str, ...] = ()
    # For the `plugin` adapter.
    plugin: PluginCode | None = None


@dataclass(frozen=True)
class Output:
    """One record of the run's raw log."""

    seq: int
    ts: str
    stream: str
    chunk: str


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    input: object


@dataclass(frozen=True)
class ToolResult:
    id: str
    output: str
    is_error: bool = False


@dataclass(frozen=True, kw_only=True)
class Usage:
    """One charge. `key` is unique within the run and the same on every replay, so nothing is counted twice."""

    key: str
    provider: str
    model: str
    # Fresh input only: cache reads and writes are counted apart.
    input_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    # None when the price is unknown.
    cost_micros: int | None = None
    billing_type: Billing = "unknown"


@dataclass(frozen=True)
class SessionChanged:
    """The session to resume next time. The last one of a run is kept; None forgets the saved one."""

    session: Session | None


@dataclass(frozen=True)
class Problem:
    """Something went wrong that may not end the run, such as a retry or a session that could not be resumed."""

    message: str


ErrorCode = Literal[
    "adapter_failed",  # the program ran and failed
    "setup_failed",  # it cannot run as configured: no such command or folder
    "auth_failed",
    "quota_exhausted",
    "rate_limited",
    "provider_unavailable",
    "limit_reached",  # the runtime's own cap on turns or spend
    "timeout",
    "cancelled",
    "process_lost",
]

FaultOf = Literal["agent", "issue"]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How the run ended. Emitted once, last, when no process of the run is left."""

    # `interrupted` is for a run that was lost through Headcount's absence, which counts against no agent.
    status: Literal["succeeded", "failed", "timed_out", "cancelled", "interrupted"]
    error_code: ErrorCode | None = None
    error: str | None = None
    exit_code: int | None = None
    signal: str | None = None
    final_text: str | None = None
    # For a rate or quota limit, when the provider says that it ends: at a time, or so long from now.
    resets: datetime | timedelta | None = None
    # A set-up fault is the when it lies in its project or its worktree, so that the agent's other work goes on.
    fault_of: FaultOf = "agent"


Event = Output | Text | ToolCall | ToolResult | Usage | SessionChanged | Problem | Outcome


class SetupError(Exception):
    """The run cannot start as configured. The message says what to change."""

    def __init__(self, message: str, fault_of: FaultOf = "agent") -> None:
        super().__init__(message)
        self.fault_of = fault_of


class Check(Struct, rename="camel"):
    code: str
    level: Literal["info", "warn", "error"]
    message: str
    hint: str | None = None


class RuntimeReport(Struct, rename="camel", kw_only=True):
    """Whether a runtime is ready on this machine. `signed_in` is None where that does not apply or is unknown."""

    adapter_type: str
    status: Literal["pass", "warn", "fail"]
    installed: bool
    version: str | None = None
    signed_in: bool | None = None
    checks: list[Check] = []

    def judged(self) -> "RuntimeReport":
        """With the status that its checks add up to."""
        levels = {check.level for check in self.checks}
        self.status = "fail" if "error" in levels else "warn" if "warn" in levels else "pass"
        return self


@dataclass(frozen=True)
class Surroundings:
    """What a runtime test needs of the server to connect as a run would."""

    # Holds each agent's own folder.
    agents_dir: Path
    private_networks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Started:
    """What `invoke` started, for the run's record."""

    description: str
    pid: int | None = None
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Terminal:
    """Where a person carries on with an agent's work by hand."""

    folder: Path
    # A line for a POSIX shell that enters the folder and resumes the session. It holds no value of the config's `env`.
    command: str | None = None


class Adapter(ABC, Generic[ConfigT]):
    """One kind of runtime. An adapter keeps no state: a restarted server follows a run from its folder alone."""

    # The `adapterType` on the wire.
    name: ClassVar[str]
    label: ClassVar[str]
    # What a person should know before choosing it, that no setting says. Its form shows this.
    caveat: ClassVar[str] = ""
    capabilities: ClassVar[Capabilities]
    config_type: type[ConfigT]

    @abstractmethod
    async def invoke(self, invocation: Invocation[ConfigT], launcher: Launcher) -> Started:
        """Start the run and return at once. Raises SetupError when it cannot start."""

    @abstractmethod
    def follow(self, run_dir: Path) -> AsyncIterator[list[Event]]:
        """The run's events from its beginning, in batches as they happen, ending with its Outcome.

        Following the same folder again gives the same events in the same order. A run whose processes are gone
        without a word, or were never started, ends as failed with `process_lost`.
        """

    @abstractmethod
    async def cancel(self, run_dir: Path) -> None:
        """Ask the run to stop and return at once; `follow` reports when it has. Safe to repeat, or after the end."""

    @abstractmethod
    async def test_runtime(self, config: ConfigT) -> RuntimeReport:
        """Say whether a run with this config could start, without calling a model."""

    async def test_connection(self, config: ConfigT, surroundings: Surroundings) -> RuntimeReport:
        """The test that a person asks for. Its config has the values of secrets, so it may sign in elsewhere."""
        return await self.test_runtime(config)

    def account(self, config: Mapping[str, Any]) -> object:
        """JSON that is equal for agents who share a rate limit, from a config as it is stored. None for its own."""
        return None

    def bypasses_gateway(self, config: Mapping[str, Any], provider: str) -> str | None:
        """What to change, if with this stored config its calls would not go to a model account of this provider."""
        return None

    def terminal(self, config: ConfigT, agent_dir: Path, session: Session | None) -> Terminal | None:
        """How a person takes over. Optional: None for a runtime whose work is not on this machine."""
        return None
