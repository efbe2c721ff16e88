from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page
from headcount.base.settings import Settings
from headcount.domain.notifications import delivery_store, edit, store
from headcount.domain.notifications.model import ChannelPatch, NewChannel, NotificationChannel, NotificationDelivery

route = Router("Notifications")

_ALL = "/companies/{companyId}/notification-channels"
_ONE = "/notification-channels/{channelId}"


@route("GET", _ALL, Who.BOARD, role="member")
async def list_channels(db: Reader, query: Page) -> list[NotificationChannel]:
    """Your channels, or for an admin everyone's."""
    return await store.list_all(db, query)


@route("POST", _ALL, Who.BOARD, role="member", creates=store.get)
async def create_channel(tx: Tx, settings: Settings, body: NewChannel) -> NotificationChannel:
    """Hear of what comes into your inbox from now on. The address is stored as a secret."""
    return await edit.create(tx, settings, body)


@route("PATCH", _ONE, Who.BOARD, role="member")
async def update_channel(tx: Tx, settings: Settings, channel_id: UUID, body: ChannelPatch) -> NotificationChannel:
    """Change a channel, or turn it on or off. What happened while it was off is not sent."""
    return await edit.update(tx, settings, channel_id, body)


@route("DELETE", _ONE, Who.BOARD, role="member")
async def delete_channel(tx: Tx, channel_id: UUID) -> NotificationChannel:
    """Delete a channel, with its secrets and its history."""
    return await edit.delete(tx, channel_id)


@route("POST", f"{_ONE}/rotate-secret", Who.BOARD, role="member")
async def rotate_channel_secret(tx: Tx, settings: Settings, channel_id: UUID) -> NotificationChannel:
    """Give a webhook a new signing secret, which is shown only here."""
    return await edit.rotate_secret(tx, settings, channel_id)


@route("POST", f"{_ONE}/test", Who.BOARD, role="member", status=202)
async def test_channel(tx: Tx, channel_id: UUID) -> NotificationDelivery:
    """Queue a test message, which is tried once. The history says how it went."""
    return await edit.queue_test(tx, channel_id)


@route("GET", f"{_ONE}/deliveries", Who.BOARD, role="member")
async def list_deliveries(db: Reader, channel_id: UUID, query: Page) -> list[NotificationDelivery]:
    """The messages of the last 30 days, newest first."""
    return await delivery_store.history(db, (await store.get(db, channel_id)).id, query)


@route("POST", _ONE + "/deliveries/{deliveryId}/retry", Who.BOARD, role="member", status=202)
async def retry_delivery(tx: Tx, channel_id: UUID, delivery_id: UUID) -> NotificationDelivery:
    """Send a message again, or try now one that is waiting."""
    return await edit.retry(tx, channel_id, delivery_id)
