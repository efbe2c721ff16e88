"""The seven statuses and the one table of legal moves."""

from typing import Literal, get_args

from headcount.base.errors import Unprocessable

Status = Literal["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"]

STATUSES: tuple[Status, ...] = get_args(Status)
CLOSED: frozenset[Status] = frozenset({"done", "cancelled"})
ACTIVE: frozenset[Status] = frozenset({"todo", "in_progress"})

# The moves open to an agent. The board may also make any other, since it must be able to correct anything.
LEGAL_MOVES: dict[Status, tuple[Status, ...]] = {
    "backlog": ("todo", "in_progress", "blocked", "cancelled"),
    "todo": ("backlog", "in_progress", "in_review", "blocked", "done", "cancelled"),
    "in_progress": ("backlog", "todo", "in_review", "blocked", "done", "cancelled"),
    "in_review": ("todo", "in_progress", "blocked", "done", "cancelled"),
    "blocked": ("backlog", "todo", "in_progress", "in_review", "done", "cancelled"),
    "done": (),
    "cancelled": (),
}


def check_agent_move(identifier: str, current: Status, wanted: Status, *, reopen: bool) -> None:
    """Reopening takes a closed issue to `todo`, and the move is then judged from there."""
    start: Status = "todo" if reopen and current in CLOSED else current
    if wanted == start or wanted in LEGAL_MOVES[start]:
        return
    allowed = LEGAL_MOVES[start]
    advice = f"It can move to {', '.join(allowed)}." if allowed else "Send reopen: true to open it again."
    raise Unprocessable(
        f"{identifier} cannot move from {current} to {wanted}. {advice}",
        code="illegal_move",
        details={"from": current, "to": wanted, "allowed": allowed},
    )
