from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address
from uuid import UUID

from msgspec import UNSET

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.base.settings import Settings
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.notifications import delivery_store, news, store
from headcount.domain.notifications.addresses import checked_host
from headcount.domain.notifications.model import (
    MAX_CHANNELS,
    ChannelKind,
    ChannelPatch,
    NewChannel,
    NotificationChannel,
    NotificationDelivery,
)
from headcount.domain.secrets import owned
from headcount.domain.secrets import store as secrets
from headcount.runtimes.http import addresses
from headcount.runtimes.http.signing import new_secret


async def create(tx: Tx, settings: Settings, new: NewChannel) -> NotificationChannel:
    if await store.count(tx) >= MAX_CHANNELS:
        raise Unprocessable(f"A company can have at most {MAX_CHANNELS} notification channels.")
    _check_events(new.kind, new.events)
    values = new.given(without=("address",)) | {"user_id": tx.actor.user_id}
    values |= await _stored_address(tx, settings, new.kind, new.name, new.address, None)
    secret = new_secret() if new.kind == "webhook" else None
    if secret:
        values["signing_secret_id"] = await owned.put(tx, settings, None, f"Signing secret of {new.name}", secret)
    channel_id = await store.insert(tx, values)
    await news.start_from_now(tx, channel_id)
    return _recorded(tx, "created", await store.get(tx, channel_id), secret)


async def update(tx: Tx, settings: Settings, channel_id: UUID, patch: ChannelPatch) -> NotificationChannel:
    before = await store.get(tx, channel_id)
    values = differing(before, patch.given(without=("address",)))
    _check_events(before.kind, values.get("events", ()))
    changes = describe_changes(before, values)
    if patch.address is not UNSET:
        values |= await _stored_address(tx, settings, before.kind, before.name, patch.address, before.address_secret_id)
        changes["address"] = {"from": before.host, "to": values["host"]}
    if not values:
        return before
    await store.update(tx, channel_id, values)
    if values.get("enabled"):
        await news.start_from_now(tx, channel_id)
    await delivery_store.hurry(tx, channel_id)
    return _recorded(tx, "updated", await store.get(tx, channel_id), changes=changes)


async def rotate_secret(tx: Tx, settings: Settings, channel_id: UUID) -> NotificationChannel:
    channel, secret = await store.get(tx, channel_id), new_secret()
    if channel.kind != "webhook":
        raise Conflict("Only a webhook has a signing secret.")
    secret_id = await owned.put(tx, settings, channel.signing_secret_id, f"Signing secret of {channel.name}", secret)
    await store.update(tx, channel_id, {"signing_secret_id": secret_id})
    return _recorded(tx, "secret_rotated", await store.get(tx, channel_id), secret)


async def delete(tx: Tx, channel_id: UUID) -> NotificationChannel:
    channel = await store.get(tx, channel_id)
    await store.delete(tx, channel_id)
    await owned.discard(tx, channel.address_secret_id)
    await owned.discard(tx, channel.signing_secret_id)
    return _recorded(tx, "deleted", channel)


async def queue_test(tx: Tx, channel_id: UUID) -> NotificationDelivery:
    channel, watcher = await store.get(tx, channel_id), await store.watcher(tx, channel_id)
    assert watcher
    _require_on(channel)
    if channel.pending_count >= store.MAX_PENDING:
        raise Conflict(f"{channel.pending_count} messages are waiting on this channel. Retry the first of them.")
    test = news.message(watcher, "test", "A test from Headcount", "This channel works.", "notifications", {})
    delivery_id = await delivery_store.add(tx, channel_id, test)
    await delivery_store.hurry(tx, channel_id)
    _recorded(tx, "tested", channel)
    return await delivery_store.get(tx, channel_id, delivery_id)


async def retry(tx: Tx, channel_id: UUID, delivery_id: UUID) -> NotificationDelivery:
    channel, delivery = await store.get(tx, channel_id), await delivery_store.get(tx, channel_id, delivery_id)
    _require_on(channel)
    if delivery.status != "pending":
        await delivery_store.queue_again(tx, delivery_id)
    await delivery_store.hurry(tx, channel_id)
    _recorded(tx, "retried", channel)
    return await delivery_store.get(tx, channel_id, delivery_id)


def _require_on(channel: NotificationChannel) -> None:
    if not channel.enabled:
        raise Conflict(f"{channel.name} is turned off.")


def _check_events(kind: ChannelKind, events: Sequence[str]) -> None:
    if events and kind != "webhook":
        raise Unprocessable("events are for a webhook. Other channels tell only of what needs you.")


async def _stored_address(
    tx: Tx, settings: Settings, kind: ChannelKind, name: str, address: str, secret_id: UUID | None
) -> dict[str, object]:
    if kind == "apprise":
        # Some of its services read files, or run programs.
        tx.actor.require_instance_owner("give an Apprise URL")
    address, is_owner = address.strip(), tx.actor.is_instance_owner
    host = checked_host(kind, address)
    # A name is judged by what it resolves to when a message is sent.
    with suppress(ValueError):
        try:
            addresses.require_allowed(host, [str(ip_address(host))], settings.private_networks if is_owner else None)
        except addresses.Refused as refusal:
            raise Unprocessable(f"address: {refusal}", code="address_refused") from None
    if address in name:
        raise Unprocessable("name: it is shown to others, so it must not hold the address, which is a secret.")
    secret_id = await owned.put(tx, settings, secret_id, f"Address of {name}", address)
    await secrets.leave_unmasked(tx, secret_id)
    version = (await secrets.get(tx, secret_id)).latest_version
    return {"address_secret_id": secret_id, "address_version": version, "host": host, "may_be_private": is_owner}


def _recorded(
    tx: Tx, deed: str, channel: NotificationChannel, secret: str | None = None, **details: object
) -> NotificationChannel:
    details |= {"name": channel.name, "kind": channel.kind}
    record(tx, f"notification_channel.{deed}", "notification_channel", channel.id, details)
    channel.signing_secret = secret
    return channel
