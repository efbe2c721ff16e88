"""The wire's values as a person would say them."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from headcount.base.money import format_dollars


class Styled(NamedTuple):
    text: str
    style: str


_SPECIAL = {
    "ceo": "CEO",
    "cto": "CTO",
    "cmo": "CMO",
    "cfo": "CFO",
    "pm": "PM",
    "qa": "QA",
    "devops": "DevOps",
    "hard_stop": "stopped",
    "pending_approval": "awaiting approval",
}

_COLOURS = {
    "green": ("done", "succeeded", "achieved", "completed", "active", "ok", "pass", "approved"),
    "cyan": ("in_progress", "running"),
    "yellow": (
        "in_review",
        "waiting",
        "queued",
        "paused",
        "pending_approval",
        "revision_requested",
        "warning",
        "warn",
        "interrupted",
        "high",
    ),
    "red": ("blocked", "failed", "timed_out", "error", "hard_stop", "fail", "critical"),
    "dim": ("backlog", "parked", "cancelled", "terminated", "archived", "low"),
}

_WAKE_REASONS = {
    "issue_assigned": "assigned",
    "external_checkout": "picked up with its key",
    "issue_checked_out": "checked out by the board",
    "issue_status_changed": "moved back into its queue",
    "issue_reopened_via_comment": "reopened",
    "issue_continuation_needed": "carrying on",
    "issue_blockers_resolved": "no longer blocked",
    "issue_children_completed": "subtasks finished",
    "issue_commented": "new comment",
    "issue_comment_mentioned": "mentioned",
    "issue_review_requested": "review requested",
    "issue_released": "given back",
    "issue_blocker_cancelled": "a blocker was cancelled",
    "tool_call_ended": "tool call ended",
    "issue_question_settled": "question settled",
    "issue_merge_conflict": "merge conflict",
    "issue_escalated": "asked for help",
    "missing_issue_comment": "reminded to report",
    "approval_approved": "request approved",
    "approval_rejected": "request rejected",
    "approval_revision_requested": "request sent back",
    "approval_cancelled": "request cancelled",
    "approval_expired": "request expired",
    "approval_commented": "comment on its request",
    "heartbeat_timer": "its timer",
    "on_demand": "woken on request",
}

SECONDS_IN = {"d": 86400, "h": 3600, "m": 60, "s": 1}

# What is the matter with an agent, by the kind of its escalation.
TROUBLES = {"blocked": "is blocked", "help": "needs help", "failed": "keeps failing", "setup": "is not set up"}


def spoken(value: str) -> str:
    """`in_progress`, `tool.call` and `reportsTo` become plain words."""
    return _SPECIAL.get(value) or re.sub(r"[_.]|(?<=[a-z])(?=[A-Z])", " ", value).lower()


def state(value: str, remark: str | None = None) -> Styled:
    colour = next((colour for colour, values in _COLOURS.items() if value in values), "")
    return Styled(spoken(value) + (f" ({spoken(remark)})" if remark else ""), colour)


def standing(row: dict[str, Any]) -> Styled:
    """The status of an agent or a company, with the cause of a pause that nobody asked for."""
    reason = row.get("pauseReason")
    return state(row["status"], None if reason == "manual" else reason)


def wake_reason(value: str | None, run: dict[str, Any]) -> str:
    """A retry has the reason of the run that it repeats, so `attempt` and `retryOfRunId` come first."""
    if run.get("attempt", 1) > 1:
        return f"retry, attempt {run['attempt']}"
    if run.get("retryOfRunId"):
        return "retry of an earlier run"
    return _WAKE_REASONS.get(value or "on_demand") or spoken(value or "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str | None]) -> str:
    *others, last = [item for item in items if item] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def budget(micros: int) -> str:
    return format_dollars(micros) if micros else "no limit"


def spend_against(spent: int, limit: int) -> str:
    if not limit:
        return f"{format_dollars(spent)} (no limit)"
    return f"{format_dollars(spent)} of {format_dollars(limit)} ({100 * spent // limit}%)"


def monthly_spend(row: dict[str, Any]) -> str:
    return spend_against(row["spentMonthlyMicros"], row["budgetMonthlyMicros"])


def moment(timestamp: str | None) -> str | None:
    """In local time, and without the date when it is today's."""
    if timestamp is None:
        return None
    then, now = datetime.fromisoformat(timestamp).astimezone(), datetime.now(UTC).astimezone()
    return then.strftime("%H:%M:%S" if then.date() == now.date() else "%Y-%m-%d %H:%M")


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes}m {seconds:02}s" if minutes < 60 else f"{minutes // 60}h {minutes % 60:02}m"


def interval(seconds: int) -> str:
    """As it would be typed."""
    return next(f"{seconds // size}{unit}" for unit, size in SECONDS_IN.items() if seconds % size == 0)


def time_taken(run: dict[str, Any]) -> str | None:
    if not run["startedAt"]:
        return None
    end = datetime.fromisoformat(run["finishedAt"]) if run["finishedAt"] else datetime.now(UTC)
    return duration(max((end - datetime.fromisoformat(run["startedAt"])).total_seconds(), 0))


def literal(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def created(row: dict[str, Any]) -> str:
    """How to start the sentence after a create, which an idempotency key may have made a repeat."""
    return "Already created" if row.get("deduplicated") else "Created"
