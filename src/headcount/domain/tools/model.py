from dataclasses import dataclass, field
from typing import Annotated, Literal
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.http.shapes import NOT_BLANK, Create, Input, JsonObject, Limit, Page, Reply, Timestamp

MAX_SERVERS = 50
MAX_TOOLS_PER_SERVER = 500
MAX_GRANTS_PER_SERVER = 1000
MAX_ARGUMENT_BYTES = 100_000
MAX_UNFINISHED_PER_AGENT = 25
MAX_RUNNING_PER_COMPANY = 8
DEFAULT_TIMEOUT_SEC = 60

Transport = Literal["stdio", "http", "plugin"]
Access = Literal["allow", "approval", "deny"]
CallStatus = Literal[
    "awaiting_approval",
    "queued",
    "running",
    "succeeded",
    "failed",
    # It was sent, and no answer came. It may have had its effect.
    "unknown",
    # With these, nothing was sent.
    "denied",
    "rejected",
    "expired",
    "cancelled",
]

# With no double underscore, which ends it in a tool's name.
ServerName = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9]*(_[a-z0-9]+)*$(?!\n)", max_length=20)]
ToolName = Annotated[str, Meta(min_length=1, max_length=200)]
Command = Annotated[str, Meta(pattern=NOT_BLANK, max_length=4000)]
Args = Annotated[list[Annotated[str, Meta(max_length=4000)]], Meta(max_length=100)]
Url = Annotated[str, Meta(max_length=2000)]
Headers = Annotated[JsonObject, Meta(max_length=50)]
Timeout = Annotated[int, Meta(ge=1, le=900)]


class ToolServer(Reply):
    id: UUID
    company_id: UUID
    name: str
    transport: Transport
    command: str | None
    args: list[str]
    # In both, a plain value is never shown again.
    env: JsonObject
    headers: JsonObject
    url: str | None
    plugin_id: UUID | None
    enabled: bool
    timeout_sec: int
    # Rises whenever a call would go somewhere else, or with other credentials.
    revision: int
    tool_count: int
    new_tool_count: int
    # When it last gave its tools, and what went wrong when it was last asked.
    refreshed_at: Timestamp | None
    refresh_error: str | None
    created_at: Timestamp
    updated_at: Timestamp


class NewToolServer(Create):
    name: ServerName
    transport: Literal["stdio", "http"]
    command: Command | None = None
    args: Args = []
    env: JsonObject = {}
    url: Url | None = None
    headers: Headers = {}
    enabled: bool = True
    timeout_sec: Timeout = DEFAULT_TIMEOUT_SEC


class ToolServerPatch(Input):
    command: Command | UnsetType = UNSET
    args: Args | UnsetType = UNSET
    env: JsonObject | UnsetType = UNSET
    url: Url | UnsetType = UNSET
    headers: Headers | UnsetType = UNSET
    enabled: bool | UnsetType = UNSET
    timeout_sec: Timeout | UnsetType = UNSET


@dataclass(frozen=True)
class OfferedTool:
    """As a server describes it."""

    name: str
    description: str
    input_schema: JsonObject
    # MCP's hints, such as `readOnlyHint`. They are the server's claim, and decide nothing here.
    annotations: JsonObject = field(default_factory=dict)


class Tool(Reply):
    server_id: UUID
    server_name: str
    # As agents call it.
    name: str
    name_on_server: str
    description: str
    input_schema: JsonObject
    annotations: JsonObject
    # It appeared after its whole server had been granted. No such grant covers it until it is accepted.
    is_new: bool


class GrantedTool(Tool):
    access: Literal["allow", "approval"]


class Acceptance(Input):
    # By their names on the server, so that only what was looked at is accepted.
    tools: Annotated[list[ToolName], Meta(min_length=1, max_length=MAX_TOOLS_PER_SERVER)]


class ToolGrant(Reply):
    id: UUID
    company_id: UUID
    server_id: UUID
    # Null for every agent.
    agent_id: UUID | None
    agent_name: str | None
    # Its name on the server. Null for the whole server.
    tool: str | None
    access: Access
    created_at: Timestamp
    updated_at: Timestamp


class ToolGrantChange(Input):
    access: Access
    agent_id: UUID | None = None
    tool: ToolName | None = None


class ListedToolCall(Reply):
    id: UUID
    company_id: UUID
    agent_id: UUID
    agent_name: str
    run_id: UUID
    issue_id: UUID | None
    issue_identifier: str | None
    # Null once the server is deleted, and for a name that no tool has.
    server_id: UUID | None
    name: str
    approval_id: UUID | None
    status: CallStatus
    # Why there is no result.
    error: str | None
    started_at: Timestamp | None
    finished_at: Timestamp | None
    created_at: Timestamp


class ToolCall(ListedToolCall):
    arguments: JsonObject
    # MCP's result: `content`, `isError` and perhaps `structuredContent`.
    result: JsonObject | None


class NewToolCall(Create):
    name: ToolName
    arguments: JsonObject = {}


class ToolCallFilter(Page):
    limit: Limit = 100
    server_id: UUID | None = None
    agent_id: UUID | None = None
    run_id: UUID | None = None
    status: CallStatus | None = None
