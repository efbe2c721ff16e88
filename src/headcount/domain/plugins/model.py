from typing import Annotated, Literal, TypedDict
from uuid import UUID

from msgspec import Meta

from headcount.base.http.shapes import NOT_BLANK, Create, Cursor, Input, JsonObject, Label, Limit, Reply, Timestamp
from headcount.domain.plugins.manifest import Capabilities, Capability, PluginManifest

MAX_PLUGINS = 20
# So many failures in a row are a warning in the server's health.
FAILING_AFTER = 3

# The full path of a folder or a wheel on the server, or a requirement such as `name==1.2`.
Source = Annotated[str, Meta(pattern=NOT_BLANK, max_length=4096)]

PluginStatus = Literal["stopped", "needs_settings", "paused", "starting", "running", "restarting", "failing"]


class PluginJob(TypedDict):
    name: str
    cron: str
    timezone: str
    nextRunAt: str | None
    lastRunAt: str | None
    failures: int
    error: str | None


class Plugin(Reply):
    id: UUID
    company_id: UUID
    name: str
    source: str
    digest: str
    manifest: PluginManifest
    granted: list[Capability]
    # Only those that were set. A secret shows as its binding.
    settings: JsonObject
    lacking: list[str]
    enabled: bool
    status: PluginStatus
    running_since: Timestamp | None
    # Of its process, in a row, with the latest cause and when it is started again.
    failures: int
    error: str | None
    retry_at: Timestamp | None
    event_cursor: int
    event_failures: int
    event_error: str | None
    event_retry_at: Timestamp | None
    jobs: list[PluginJob]
    created_at: Timestamp
    updated_at: Timestamp


class PluginEvent(Reply):
    seq: int
    action: str


class PluginDetail(Plugin):
    # Counted up to 1,000.
    events_waiting: int
    next_event: PluginEvent | None


class AskedCapability(Reply):
    name: Capability
    meaning: str
    # The plugin of this name that is installed has it already.
    is_granted: bool


class PluginPreview(Reply):
    manifest: PluginManifest
    digest: str
    capabilities: list[AskedCapability]
    dependencies: list[str]
    # The plugin that it would upgrade.
    installed_id: UUID | None


class PluginSource(Input):
    source: Source


class NewPlugin(Create):
    source: Source
    # Must name every capability that the manifest asks for.
    grant: Capabilities = []
    # The preview's, to refuse a package that has changed since.
    digest: Label | None = None
    settings: JsonObject = {}


class PluginUpgrade(Input):
    # By default, where it came from.
    source: Source | None = None
    # Must name every capability that is new.
    grant: Capabilities = []
    digest: Label | None = None


class PluginPatch(Input):
    # Merged by key. Null removes one.
    settings: JsonObject = {}


class SkippedEvent(Input):
    # Of `nextEvent`, so that a repeat skips no other.
    seq: Cursor


class PluginLogLine(Reply):
    seq: int
    source: Literal["plugin", "headcount"]
    text: str
    created_at: Timestamp


class PluginLogPage(Input):
    limit: Limit = 200
