from typing import Annotated, ClassVar, Literal
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.http.shapes import Create, Input, JsonObject, Name, Reply, Timestamp
from headcount.domain.dashboard.model import InboxKind

MAX_CHANNELS = 100

ChannelKind = Literal["webhook", "slack", "discord", "ntfy", "email", "apprise"]
DeliveryStatus = Literal["pending", "delivered", "failed", "dropped"]
Address = Annotated[str, Meta(max_length=2000)]
Needs = Annotated[list[InboxKind], Meta(max_length=50)]
# An action of the activity log, such as `issue.created`, a family such as `issue.*`, or `*`.
EventPattern = Annotated[str, Meta(pattern=r"^(\*|[a-z_]+\.(\*|[a-z_.]+))$", max_length=100)]
Events = Annotated[list[EventPattern], Meta(max_length=50)]


class NotificationChannel(Reply):
    id: UUID
    company_id: UUID
    # Whose inbox it tells of.
    user_id: str
    name: str
    kind: ChannelKind
    enabled: bool
    # The rest of the address is a secret.
    host: str
    address_secret_id: UUID
    signing_secret_id: UUID | None
    # Null for every kind of inbox item.
    needs: list[InboxKind] | None
    events: list[str]
    pending_count: int
    last_delivered_at: Timestamp | None
    # Of the latest attempt, if that failed.
    last_error: str | None
    created_at: Timestamp
    updated_at: Timestamp
    # For a webhook, in the reply that made it and never again.
    signing_secret: str | None = None


class NotificationDelivery(Reply):
    id: UUID
    company_id: UUID
    channel_id: UUID
    # `inbox.item`, `inbox.more`, `test`, or an action of the activity log.
    type: str
    title: str
    body: str
    # Of its page in the app.
    path: str
    data: JsonObject
    # `dropped` when its item was settled before it could be sent.
    status: DeliveryStatus
    attempts: int
    next_attempt_at: Timestamp | None
    last_error: str | None
    queued_at: Timestamp
    created_at: Timestamp
    updated_at: Timestamp


class NewChannel(Create):
    write_only: ClassVar[frozenset[str]] = frozenset({"address"})

    name: Name
    kind: ChannelKind
    address: Address
    enabled: bool = True
    needs: Needs | None = None
    # For a webhook.
    events: Events = []


class ChannelPatch(Input):
    write_only: ClassVar[frozenset[str]] = NewChannel.write_only

    name: Name | UnsetType = UNSET
    address: Address | UnsetType = UNSET
    enabled: bool | UnsetType = UNSET
    needs: Needs | UnsetType | None = UNSET
    events: Events | UnsetType = UNSET
