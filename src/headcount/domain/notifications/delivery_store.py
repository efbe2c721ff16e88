"""What is to be sent, and what became of it. Each channel's messages go one at a time, in order."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.base.signals import NOTIFICATIONS
from headcount.domain.notifications.model import NotificationDelivery
from headcount.domain.notifications.store import IS_ON

FIRST_PAUSE = timedelta(seconds=10)
LONGEST_PAUSE = timedelta(minutes=15)
GIVE_UP_AFTER = timedelta(days=1)
KEPT_FOR = timedelta(days=30)

_COLUMNS = ", ".join(NotificationDelivery.__struct_fields__)
_FIRST = "SELECT * FROM notification_deliveries WHERE channel_id = c.id AND status = 'pending' ORDER BY seq LIMIT 1"


async def get(db: Reader, channel_id: UUID, delivery_id: UUID) -> NotificationDelivery:
    sql = f"SELECT {_COLUMNS} FROM notification_deliveries WHERE channel_id = $1 AND id = $2"
    if delivery := await db.load(NotificationDelivery, sql, channel_id, delivery_id):
        return delivery
    raise NotFound(f"There is no delivery {delivery_id} on this channel.")


async def history(db: Reader, channel_id: UUID, page: Page) -> list[NotificationDelivery]:
    sql = f"SELECT {_COLUMNS} FROM notification_deliveries WHERE channel_id = $1 ORDER BY seq DESC LIMIT $2 OFFSET $3"
    return await db.load_all(NotificationDelivery, sql, channel_id, page.limit, page.offset)


async def add(tx: Tx, channel_id: UUID, message: Mapping[str, object]) -> UUID:
    tx.notify(NOTIFICATIONS)
    return await tx.insert("notification_deliveries", {**message, **_queued(tx), "channel_id": channel_id})


def _queued(tx: Tx) -> dict[str, object]:
    return {"status": "pending", "next_attempt_at": tx.now, "queued_at": tx.now, "updated_at": tx.now}


async def queue_again(tx: Tx, delivery_id: UUID) -> None:
    await tx.update("notification_deliveries", delivery_id, _queued(tx))


async def hurry(tx: Tx, channel_id: UUID) -> None:
    """Ends the pause after a failure. An attempt that is under way keeps its claim."""
    sql = """UPDATE notification_deliveries SET next_attempt_at = $2
        WHERE channel_id = $1 AND status = 'pending' AND NOT is_claimed"""
    await tx.execute(sql, channel_id, tx.now)
    tx.notify(NOTIFICATIONS)


async def tidy(tx: Tx, channel_id: UUID, open_items: Collection[str]) -> None:
    """Drops what is no longer true, gives up on what is too old, and forgets old history."""
    sql = """
        UPDATE notification_deliveries SET next_attempt_at = NULL,
            status = CASE WHEN item_key <> ALL($2) AND item_key IS NOT NULL THEN 'dropped' ELSE 'failed' END,
            last_error = coalesce(last_error, CASE WHEN queued_at < $3 THEN 'Earlier messages held it up.' END)
        WHERE channel_id = $1 AND status = 'pending' AND (NOT is_claimed OR next_attempt_at < $4)
            AND (item_key <> ALL($2) AND item_key IS NOT NULL OR queued_at < $3)"""
    await tx.execute(sql, channel_id, list(open_items), tx.now - GIVE_UP_AFTER, tx.now)
    sql = "DELETE FROM notification_deliveries WHERE channel_id = $1 AND updated_at < $2"
    await tx.execute(sql, channel_id, tx.now - KEPT_FOR)


async def channels_due(db: Reader) -> list[Record]:
    sql = f"""SELECT c.id, c.company_id FROM notification_channels c, LATERAL ({_FIRST}) first
        WHERE {IS_ON} AND first.next_attempt_at <= $1 AND first.queued_at >= $2"""
    return await db.rows(sql, db.now, db.now - GIVE_UP_AFTER)


async def claim(tx: Tx, channel_id: UUID, seconds: float) -> NotificationDelivery | None:
    """After so long, the attempt is taken for lost."""
    sql = f"""
        UPDATE notification_deliveries SET next_attempt_at = $3, is_claimed = true
        WHERE next_attempt_at <= $2 AND queued_at >= $4 AND id = (
            SELECT first.id FROM notification_channels c, LATERAL ({_FIRST}) first WHERE c.id = $1 AND {IS_ON})
        RETURNING {_COLUMNS}"""
    return await tx.load(
        NotificationDelivery, sql, channel_id, tx.now, tx.now + timedelta(seconds=seconds), tx.now - GIVE_UP_AFTER
    )


async def note_attempt(
    tx: Tx, delivery: NotificationDelivery, error: str | None, *, is_final: bool, wait: timedelta = timedelta()
) -> None:
    """`wait` is what the receiver asked for."""
    pause = min(max(FIRST_PAUSE * 2 ** min(delivery.attempts, 10), wait), LONGEST_PAUSE)
    is_over = is_final or tx.now + pause > datetime.fromisoformat(delivery.queued_at) + GIVE_UP_AFTER
    status = "delivered" if error is None else "failed" if is_over else "pending"
    values = {"status": status, "attempts": delivery.attempts + 1, "last_error": error, "is_claimed": False}
    next_attempt = {"next_attempt_at": tx.now + pause if status == "pending" else None}
    await tx.update("notification_deliveries", delivery.id, values | next_attempt)
