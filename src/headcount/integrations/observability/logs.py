"""The server's log, on standard error: lines for a person, or one JSON object a line."""

import json
import logging
import traceback
from datetime import UTC, datetime

from asyncpg import PostgresError

from headcount.base.clock import timestamp
from headcount.base.observing import SUBJECT
from headcount.base.settings import Settings
from headcount.integrations.observability.failures import as_traceback


def configure(settings: Settings) -> None:
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    handler = logging.StreamHandler()
    handler.setFormatter((_Json if settings.log_format == "json" else _Text)(quotes=level == logging.DEBUG))
    # Below a warning, libraries log addresses, headers and bodies.
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler])
    logging.getLogger("headcount").setLevel(level)
    logging.captureWarnings(True)


class _Lines(logging.Formatter):
    def __init__(self, *, quotes: bool) -> None:
        """With `quotes`, an exception's own words are shown."""
        super().__init__()
        self._quotes = quotes

    def _message(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        # After its first line, asyncio shows the task with its exception and arguments.
        return (
            message.partition("\n")[0].partition("(")[0] if record.name == "asyncio" and not self._quotes else message
        )

    def _facts(self, record: logging.LogRecord) -> dict[str, object]:
        subject = SUBJECT.get()
        facts = {name: value for name, value in getattr(record, "facts", {}).items() if value is not None}
        return {**(subject.ids_with_trace() if subject else {}), **facts}

    def _traceback(self, error: BaseException) -> str:
        return "".join(traceback.format_exception(error)).rstrip() if self._quotes else as_traceback(error)


class _Text(_Lines):
    def format(self, record: logging.LogRecord) -> str:
        facts = "".join(f" {name}={value}" for name, value in self._facts(record).items())
        line = f"{self.formatTime(record)} {record.levelname} {self._message(record)}{facts}"
        if not (error := record.exc_info and record.exc_info[1]):
            return line
        if not any(isinstance(each, PostgresError) for each in (error, error.__cause__, error.__context__)):
            # This log stays on the machine, and a fault of the night cannot be had again with more detail.
            return f"{line}\n{''.join(traceback.format_exception(error)).rstrip()}"
        hint = "" if self._quotes else "\n(With --log-level debug, an exception's own words are shown.)"
        return f"{line}\n{self._traceback(error)}{hint}"


class _Json(_Lines):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": timestamp(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self._message(record),
            **self._facts(record),
        }
        if error := record.exc_info and record.exc_info[1]:
            line |= {"error_type": type(error).__name__, "stack": self._traceback(error)}
        return json.dumps(line, default=str, separators=(",", ":"))
