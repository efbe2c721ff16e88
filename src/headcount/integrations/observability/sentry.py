"""Reports each error that the server logs to Sentry.

The event is built here, field by field, and none of the SDK's integrations is on. So it has no request, no
breadcrumbs and no variables to be scrubbed.
"""

import logging
import os
from pathlib import Path
from traceback import FrameSummary
from typing import Any, cast

import sentry_sdk
from sentry_sdk.utils import BadDsn

import headcount
from headcount.base.errors import StartupError
from headcount.base.observing import SUBJECT
from headcount.integrations.observability.destinations import origin_of
from headcount.integrations.observability.failures import chain_of

_EXAMPLE = "https://KEY@sentry.example.com/1"
_PACKAGE = Path(headcount.__file__).parent


class Sentry(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        if not (dsn := os.environ.get("SENTRY_DSN")):
            raise StartupError("--sentry needs the project's DSN in SENTRY_DSN.")
        self.destination = origin_of(dsn, "SENTRY_DSN", _EXAMPLE)
        logging.getLogger("urllib3").setLevel(logging.CRITICAL)
        try:
            self._client = sentry_sdk.Client(
                dsn,
                release=os.environ.get("SENTRY_RELEASE") or f"headcount@{headcount.__version__}",
                default_integrations=False,
                auto_enabling_integrations=False,
                auto_session_tracking=False,
                attach_stacktrace=False,
                send_client_reports=False,
                enable_backpressure_handling=False,
                spotlight=False,
            )
        except BadDsn:
            raise StartupError(f"SENTRY_DSN must be an address such as {_EXAMPLE}.") from None

    def emit(self, record: logging.LogRecord) -> None:
        if not record.name.startswith("sentry_sdk"):
            try:
                self._client.capture_event(cast("Any", _event_of(record)))
            except Exception:
                self.handleError(record)

    def send_what_is_left(self) -> None:
        self._client.close()


def _event_of(record: logging.LogRecord) -> dict[str, object]:
    subject = SUBJECT.get()
    # Our messages are templates, whose arguments stay here. A library's may have been filled in already.
    is_template = record.name.startswith("headcount.") and isinstance(record.msg, str)
    tags = subject.ids() if subject else {}
    event: dict[str, object] = {
        "level": "error",
        "logger": record.name,
        "logentry": {"message": record.msg if is_template else f"An error in {record.name}"},
        "tags": tags | {name: value for name, value in getattr(record, "facts", {}).items() if value},
    }
    if subject and subject.trace:
        ids = subject.ids_with_trace()
        event["contexts"] = {"trace": {"trace_id": ids["trace_id"], "span_id": ids["span_id"]}}
    if error := record.exc_info and record.exc_info[1]:
        values = [
            {"type": each.type, "value": each.code, "stacktrace": {"frames": [*map(_frame_of, each.frames)]}}
            for each in chain_of(error)
        ]
        event["exception"] = {"values": values}
    return event


def _frame_of(frame: FrameSummary) -> dict[str, object]:
    file = Path(frame.filename)
    is_ours = file.is_relative_to(_PACKAGE)
    return {
        # Without the folders above, which name the machine's user.
        "filename": str(file.relative_to(_PACKAGE.parent) if is_ours else Path(*file.parts[-2:])),
        "function": frame.name,
        "lineno": frame.lineno,
        "context_line": frame.line,
        "in_app": is_ours,
    }
