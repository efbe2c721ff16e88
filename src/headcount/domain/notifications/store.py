"""Channels."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from asyncpg import Record

from headcount.base.actor import CompanyRole
from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.notifications.model import ChannelKind, NotificationChannel

# Some inbox items come with time alone, and leave nothing in the log.
LOOK_EVERY = timedelta(minutes=1)
# With this many waiting, a channel's cursor waits too.
MAX_PENDING = 100

_PENDING = "(SELECT count(*) FROM notification_deliveries WHERE channel_id = c.id AND status = 'pending')"
# Of channel `c`. Someone who has left the company hears nothing more.
IS_ON = "c.enabled AND role_in(c.company_id, c.user_id) IS NOT NULL"

_SELECT = f"""
    SELECT id, company_id, user_id, name, kind, enabled, host, address_secret_id, signing_secret_id, needs, events,
        created_at, updated_at, {_PENDING} AS pending_count,
        (SELECT max(updated_at) FROM notification_deliveries WHERE channel_id = c.id AND status = 'delivered')
            AS last_delivered_at,
        (SELECT last_error FROM notification_deliveries WHERE channel_id = c.id AND attempts > 0
            ORDER BY updated_at DESC LIMIT 1) AS last_error
    FROM notification_channels c WHERE company_id = $1 AND ($2 OR user_id = $3)"""


@dataclass(frozen=True)
class Watcher:
    """A channel as the loop needs it."""

    id: UUID
    user_id: str
    role: CompanyRole | None
    kind: ChannelKind
    address_secret_id: UUID
    signing_secret_id: UUID | None
    address_was_replaced: bool
    enabled: bool
    may_be_private: bool
    needs: list[str] | None
    events: list[str]
    log_cursor: int
    known_items: list[str]
    pending_count: int
    company_name: str
    issue_prefix: str


def _caller(db: Reader) -> tuple[object, ...]:
    return db.company_id, db.actor.has_role("admin"), db.actor.user_id


async def get(db: Reader, channel_id: UUID) -> NotificationChannel:
    """An admin has everyone's, and others their own."""
    if channel := await db.load(NotificationChannel, f"{_SELECT} AND id = $4", *_caller(db), channel_id):
        return channel
    raise NotFound(f"There is no channel {channel_id} of yours.")


async def list_all(db: Reader, page: Page) -> list[NotificationChannel]:
    sql = f"{_SELECT} ORDER BY seq LIMIT $4 OFFSET $5"
    return await db.load_all(NotificationChannel, sql, *_caller(db), page.limit, page.offset)


async def count(db: Reader) -> int:
    return int(await db.value("SELECT count(*) FROM notification_channels WHERE company_id = $1", db.company_id))


async def watcher(db: Reader, channel_id: UUID) -> Watcher | None:
    sql = f"""
        SELECT c.id, user_id, role_in(company_id, user_id) AS role, kind, address_secret_id, signing_secret_id,
            enabled, may_be_private, needs, events, log_cursor, known_items, {_PENDING} AS pending_count,
            address_version < (SELECT latest_version FROM secrets WHERE id = address_secret_id) AS address_was_replaced,
            companies.name AS company_name, issue_prefix
        FROM notification_channels c JOIN companies ON companies.id = company_id WHERE c.id = $1"""
    return await db.load(Watcher, sql, channel_id)


async def with_news(db: Reader) -> list[Record]:
    sql = f"""
        SELECT id, company_id FROM notification_channels c WHERE {IS_ON} AND (looked_at NOT BETWEEN $1 AND $2
            OR (SELECT max(seq) FROM activity WHERE company_id = c.company_id) > log_cursor
                AND {_PENDING} < {MAX_PENDING})"""
    return await db.rows(sql, db.now - LOOK_EVERY, db.now + LOOK_EVERY)


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    start = {"log_cursor": 0, "known_items": [], "looked_at": tx.now, "updated_at": tx.now}
    return await tx.insert("notification_channels", {**values, **start})


async def update(tx: Tx, channel_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("notification_channels", channel_id, values)


async def note_look(tx: Tx, channel_id: UUID, log_cursor: int, known_items: list[str]) -> None:
    sql = "UPDATE notification_channels SET log_cursor = $2, known_items = $3, looked_at = $4 WHERE id = $1"
    await tx.execute(sql, channel_id, log_cursor, known_items, tx.now)


async def delete(tx: Tx, channel_id: UUID) -> None:
    await tx.execute("DELETE FROM notification_channels WHERE id = $1", channel_id)
