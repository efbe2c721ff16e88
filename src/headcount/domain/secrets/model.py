from typing import Annotated, ClassVar, Literal, TypedDict
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.http.shapes import Create, Input, Name, Page, Reply, Timestamp

# For one company, and again for the instance.
MAX_SECRETS = 500
# Of one secret. An older version is erased unless a binding names it.
KEPT_VERSIONS = 100

SecretStatus = Literal["active", "disabled"]
Value = Annotated[str, Meta(max_length=32_000)]
Key = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]+$", max_length=200)]
Note = Annotated[str, Meta(max_length=2000)]
VersionSelector = Annotated[int, Meta(ge=1, lt=2**31)] | Literal["latest"]


class Secret(Reply):
    id: UUID
    # Null for a secret of the instance, which every company can bind.
    company_id: UUID | None
    scope: Literal["company", "instance"]
    key: str
    name: str
    description: str | None
    status: SecretStatus
    latest_version: int
    # The server was started without the master key of the latest version, so it needs a new value.
    value_lost: bool
    binding_count: int
    last_resolved_at: Timestamp | None
    last_rotated_at: Timestamp
    created_by_user_id: str | None
    created_at: Timestamp
    updated_at: Timestamp
    created_by_agent_id: UUID | None = None
    provider: Literal["local_encrypted"] = "local_encrypted"
    managed_mode: Literal["paperclip_managed"] = "paperclip_managed"
    external_ref: str | None = None


_IGNORED = frozenset({"managedMode", "providerMetadata", "providerVersionRef"})
# These ask for the value to be kept in someone else's vault.
_REFUSED = frozenset({"externalRef", "providerConfigId"})


class NewSecret(Create):
    ignored, refused = _IGNORED, _REFUSED
    # Fields that reach the handler unmasked, and of which not even a digest is stored.
    write_only: ClassVar[frozenset[str]] = frozenset({"value"})

    name: Name
    value: Value
    key: Key | None = None
    description: Note | None = None
    provider: Literal["local_encrypted"] = "local_encrypted"


class NewValue(Input):
    ignored, refused = _IGNORED, _REFUSED
    write_only: ClassVar[frozenset[str]] = NewSecret.write_only

    value: Value


class SecretPatch(Input):
    ignored, refused = _IGNORED, _REFUSED

    name: Name | UnsetType = UNSET
    key: Key | UnsetType = UNSET
    description: Note | UnsetType | None = UNSET
    status: SecretStatus | UnsetType = UNSET


class SecretFilter(Page):
    # Everything that the company can bind.
    include_instance: bool = False


class Deletion(Input):
    # Delete it although it is bound. Runs that need it then fail before they start.
    force: bool = False


class BindingTarget(TypedDict):
    type: str
    id: str
    label: str


class Binding(Reply):
    company_id: UUID
    company_name: str
    target_type: Literal[
        "agent", "project", "model_account", "routine", "notification_channel", "tool_server", "plugin"
    ]
    target_id: UUID
    target: BindingTarget
    variable: str
    config_path: str
    version_selector: VersionSelector


class SecretUsage(Reply):
    secret_id: UUID
    bindings: list[Binding]


class MasterKeyInfo(Reply):
    source: Literal["file", "environment"]
    # On the server's machine.
    file: str | None
    # A fingerprint, from which the key cannot be worked out. Null until there is a key.
    id: UUID | None
