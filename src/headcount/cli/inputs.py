"""Options that many commands take, and the way from what was typed to what the API wants."""

import json
import os
import re
import sys
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from headcount.base.money import MICROS_PER_CENT, from_dollars, to_cents
from headcount.base.text_files import decode_text
from headcount.cli.client.api import LARGEST_PAGE, Json
from headcount.cli.client.directory import Noun
from headcount.cli.failure import Failure
from headcount.cli.session import Session


def option(metavar: str, explanation: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=explanation, show_default=False)


def flag(name: str, explanation: str, *short: str) -> Any:
    return Option(name, *short, help=explanation)


def argument(metavar: str, explanation: str) -> Any:
    return Argument(metavar=metavar, help=explanation, show_default=False)


AgentName = Annotated[str, argument("AGENT", "A name, or the start of one.")]
IssueName = Annotated[str, argument("ISSUE", "An identifier such as ACM-7, or just its number.")]
OfAgent = Annotated[str | None, option("AGENT", "Only this agent's.", "--agent")]
OfIssue = Annotated[str | None, option("ISSUE", "Only this issue's.", "--issue")]
OfRun = Annotated[str | None, option("RUN", "Only this run's.", "--run")]
Limit = Annotated[int, Option(min=1, max=LARGEST_PAGE, metavar="N", help="How many to show.")]
Offset = Annotated[int, Option(min=0, metavar="N", help="How many to skip.", show_default=False)]
IdempotencyKey = Annotated[str | None, option("KEY", "A repeat with the same key creates nothing new.")]
Description = Annotated[str | None, option("TEXT", "Or - for stdin.", "--description", "-d")]
DescriptionFile = Annotated[Path | None, option("FILE", "Read the description from a file.")]
Budget = Annotated[str | None, option("DOLLARS", "The monthly budget, or none.")]
Now = Annotated[bool, flag("--now", "Also stop the runs that are running. Their work goes on after the pause.")]
Yes = Annotated[bool, flag("--yes", "Do not ask first.", "-y")]

# An option that was left out is None, so this stands for a null that is meant to be sent.
NULL: Any = object()


def given(**fields: object) -> Json:
    return {name: None if value is NULL else value for name, value in fields.items() if value is not None}


def is_none(typed: str) -> bool:
    return typed.lower() in ("none", "")


def reference(cli: Session, noun: Noun, typed: str | None) -> Any:
    """The id of what was named, where `none` clears the field."""
    return NULL if typed is not None and is_none(typed) else cli.names.id(noun, typed)


def full_path(cli: Session, typed: str) -> str:
    """A relative path means something only when the server is on this machine."""
    return os.path.abspath(os.path.expanduser(typed)) if cli.api.connection.is_local else typed  # noqa: PTH100, PTH111


def choice(typed: str | None) -> str | None:
    """Takes a value as tables show it (`in progress`) as well as in the API's spelling. The server judges it."""
    return typed and re.sub(r"[ -]", "_", typed.strip().lower())


def choices(typed: Sequence[str] | None) -> str | None:
    return ",".join(choice(part) or "" for each in typed or () for part in each.split(",")) or None


def long_text(typed: str | None, file: Path | None = None) -> str | None:
    if typed is not None and file:
        raise Failure("Give the text or a file, not both.")
    try:
        if typed == "-" or file == Path("-"):
            return decode_text(sys.stdin.buffer.read())
        return decode_text(file.read_bytes()) if file else typed
    except OSError as error:
        raise Failure(f"Cannot read {file or 'stdin'}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Failure(f"{file or 'The input'} is not UTF-8 text.") from None


def json_object(name: str, typed: str | None) -> Json | None:
    """From the text itself, `@FILE`, or `-` for stdin."""
    if typed is None:
        return None
    text = long_text(None, Path(typed[1:])) if typed.startswith("@") else long_text(typed)
    try:
        value = json.loads(text or "")
        # Python reads NaN, Infinity and half of a character, which cannot be sent.
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise Failure(f"{name} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise Failure(f"{name} must be a JSON object.")
    return value


def run_count(name: str, typed: str | None) -> Any:
    """A number of runs, where `none` clears the field."""
    if typed is None or is_none(typed):
        return None if typed is None else NULL
    if not re.fullmatch(r"[0-9]{1,9}", typed):
        raise Failure(f'{name} takes a number of runs or none, and "{typed}" is neither.')
    return int(typed)


def micros(typed: str) -> int:
    # A comma counts only between thousands: 1,50 must not be read as 150.
    if not re.fullmatch(r"\$?((\d{1,3}(,\d{3}){1,3}|\d{1,12})(\.\d{1,12})?|\.\d{1,12})", typed):
        raise Failure(f'"{typed}" is not an amount in dollars, such as 50 or 12.50.')
    return from_dollars(Decimal(typed.lstrip("$").replace(",", "")))


def budget_cents(typed: str | None) -> int | None:
    if typed is None:
        return None
    if typed.lower() == "none":
        return 0
    amount = micros(typed)
    if amount == 0:
        # The API reads 0 as no limit, which is the opposite of what someone who types it may expect.
        raise Failure("For no limit, write none. To stop all spending, pause the agent or the company.")
    if amount % MICROS_PER_CENT:
        raise Failure(f"A budget is a whole number of cents, and {typed} is not.")
    return to_cents(amount)


def instant(typed: str | None, *, end_of_day: bool = False) -> str | None:
    """A span back from now, such as `7d`, or a date or time. It is UTC unless it says otherwise, like budgets."""
    if typed is None:
        return None
    if span := re.fullmatch(r"(\d{1,4})([mhd])", typed):
        unit = {"m": "minutes", "h": "hours", "d": "days"}[span[2]]
        return (datetime.now(UTC) - timedelta(**{unit: int(span[1])})).isoformat()
    try:
        if len(typed) <= len("2031-03-14"):
            return datetime.combine(date.fromisoformat(typed), time.max if end_of_day else time.min).isoformat()
        return datetime.fromisoformat(typed).isoformat()
    except ValueError:
        raise Failure(f'"{typed}" is not a time. Write 2031-03-14, 2031-03-14T09:30 or a span like 7d.') from None
