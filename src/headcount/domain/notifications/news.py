"""What a channel has not been told. It follows the activity log by cursor, and looks at the inbox when that moves."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from uuid import UUID

import msgspec

from headcount.base.actor import Actor
from headcount.base.database import Tx
from headcount.base.http.shapes import Page
from headcount.base.names import shorten
from headcount.base.signals import NOTIFICATIONS
from headcount.domain.activity import store as activity
from headcount.domain.activity.model import Activity
from headcount.domain.dashboard import inbox_store
from headcount.domain.dashboard.model import InboxItem
from headcount.domain.notifications import delivery_store, store
from headcount.domain.notifications.store import MAX_PENDING, Watcher

# More that come at once are summed up in one message.
ITEMS_AT_ONCE = 10

_FOR_ADMINS = ("hire", "approval", "budget_stop", "budget_warning")
_HEADINGS = {
    "hire": "Approve a hire",
    "approval": "Approve",
    "review": "Review",
    "merge": "Ready to merge",
    "merge_failed": "Not merged",
    "assigned": "Yours to do",
    "help": "Asks for help",
    "setup_failed": "Not set up",
    "chain_spent": "Out of runs",
    "chain_warning": "Few runs left",
    **dict.fromkeys(("budget_stop", "budget_warning", "account_limit", "routine_failed", "notification_failed"), ""),
    "set_up": "",
}
_SUBJECTS = ("approval_id", "interaction_id", "incident_id", "escalation_id", "hold_id", "routine_id", "channel_id")


async def start_from_now(tx: Tx, channel_id: UUID) -> None:
    """What is in the inbox already is no news."""
    if channel := await store.watcher(tx, channel_id):
        await store.note_look(tx, channel_id, await activity.latest_cursor(tx), list(await _inbox(tx, channel)))


async def gather(tx: Tx, channel_id: UUID) -> None:
    """The messages and the cursor commit together, so none is lost or made twice."""
    # It may have been turned off since it was found to have news.
    if (channel := await store.watcher(tx, channel_id)) is None or not channel.enabled:
        return
    cursor = await _follow_log(tx, channel)
    items, known = await _inbox(tx, channel), set(channel.known_items)
    wanted = {key: item for key, item in items.items() if channel.needs is None or item.kind in channel.needs}
    new = [key for key, item in wanted.items() if key not in known and item.channel_id != channel_id]
    for key in new[:ITEMS_AT_ONCE]:
        await delivery_store.add(tx, channel_id, _about_item(channel, wanted[key]) | {"item_key": key})
    if more := len(new[ITEMS_AT_ONCE:]):
        title = f"{more} more {'thing needs' if more == 1 else 'things need'} you"
        await delivery_store.add(tx, channel_id, message(channel, "inbox.more", title, "", "inbox", {"count": more}))
    await delivery_store.tidy(tx, channel_id, items)
    await store.note_look(tx, channel_id, cursor, list(items))


def message(channel: Watcher, kind: str, title: str, body: str, page: str, data: object) -> dict[str, object]:
    title, body = shorten(" ".join(title.split()), 200), shorten(body, 1000)
    return {"type": kind, "title": title, "body": body, "path": f"/{channel.issue_prefix}/{page}", "data": data}


async def _follow_log(tx: Tx, channel: Watcher) -> int:
    if not channel.events:
        return await activity.latest_cursor(tx)
    cursor, room = channel.log_cursor, MAX_PENDING - channel.pending_count
    entries = await activity.following(tx, cursor, activity.BATCH_SIZE) if room > 0 else []
    for entry in entries:
        if _matches(entry, channel.events):
            if room == 0:
                break
            page = f"tasks/{entry.issue_id}" if entry.issue_id else "activity"
            await delivery_store.add(tx, channel.id, message(channel, entry.action, entry.action, "", page, entry))
            room -= 1
        cursor = entry.seq
    if len(entries) == activity.BATCH_SIZE:
        tx.notify(NOTIFICATIONS)
    return cursor


def _matches(entry: Activity, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(entry.action, pattern) for pattern in patterns)


async def _inbox(tx: Tx, channel: Watcher) -> dict[str, InboxItem]:
    """As its person would see it, without what their role cannot settle."""
    person = Actor(user_id=channel.user_id, role=channel.role)
    with tx.acting_as(person):
        items = await inbox_store.items(tx, Page(limit=5000))
    return {_key(item): item for item in items if person.has_role("admin") or item.kind not in _FOR_ADMINS}


def _key(item: InboxItem) -> str:
    """The same for as long as it is the same need, whatever is edited meanwhile."""
    subject = next(filter(None, (getattr(item, name) for name in _SUBJECTS)), None)
    subject = subject or item.issue_id or item.chain_id or item.agent_id
    return f"{item.kind} {subject} {item.revision or ''}".strip()


def _about_item(channel: Watcher, item: InboxItem) -> dict[str, object]:
    heading = _HEADINGS.get(item.kind, item.kind.replace("_", " ").capitalize())
    subject = item.title if item.approval_id else f"{item.issue_identifier or ''} {item.title}"
    title = f"{heading}: {subject}" if heading else subject
    return message(channel, "inbox.item", title, item.detail, _page_of(item), msgspec.to_builtins(item))


def _page_of(item: InboxItem) -> str:
    if item.approval_id:
        return f"approvals/{item.approval_id}"
    if item.routine_id:
        return f"routines/{item.routine_id}"
    if item.channel_id:
        return "notifications"
    return f"tasks/{item.issue_identifier}" if item.issue_identifier else "inbox"
