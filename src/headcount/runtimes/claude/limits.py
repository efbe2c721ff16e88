"""What Claude Code's output says of a rate or quota limit, and of when it ends."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from headcount.runtimes.claude import stream
from headcount.runtimes.contract import Outcome

# Left alone it retries a 429 for up to ten minutes. A hold costs less, and covers the account's other agents too.
LONGEST_WAIT = timedelta(seconds=30)

# A spending limit that was set in the provider's console comes as a plain 400.
_SPENDING_LIMIT = re.compile(r"API usage limits(?:\. You will regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC)?")


class Limits:
    def __init__(self) -> None:
        self._subscription = stream.Allowance()
        self._waited = timedelta()
        self._stated_reset: datetime | None = None
        # Stays set, since another of the program's calls may get through while it is being stopped.
        self.was_too_long = False

    @property
    def is_too_long(self) -> bool:
        return self._waited > LONGEST_WAIT

    def note_allowance(self, allowance: stream.Allowance) -> None:
        self._subscription = allowance

    def note_retry(self, retry: stream.System, now: datetime) -> None:
        if retry.error_status != 429:
            return
        delay = timedelta(milliseconds=retry.retry_delay_ms)
        self._waited += delay
        self.was_too_long |= self.is_too_long
        # Its own pause doubles from half a second to 32, plus up to a quarter. A longer one is the provider's word.
        own_pause = timedelta(seconds=1.25 * 0.5 * 2 ** min(retry.attempt - 1, 6))
        self._stated_reset = now + min(delay, timedelta(days=366)) if delay > own_pause else None

    def note_answer(self) -> None:
        self._waited, self._stated_reset = timedelta(), None

    def explain(self, failure: Outcome) -> Outcome:
        """The same failure, with the kind of limit and its reset if it came from one."""
        resets = None
        spent = _SPENDING_LIMIT.search(failure.error or "")
        if spent and failure.error_code in ("adapter_failed", "quota_exhausted"):
            with suppress(ValueError):
                resets = datetime.fromisoformat(f"{spent[1]}T{spent[2]}Z")
            return replace(failure, error_code="quota_exhausted", resets=resets)
        if failure.error_code not in ("rate_limited", "quota_exhausted"):
            return failure
        if self._subscription.status != "rejected":
            return replace(failure, resets=self._stated_reset)
        with suppress(ValueError, OverflowError, OSError):
            resets = datetime.fromtimestamp(at, UTC) if (at := self._subscription.resets_at) else None
        return replace(failure, error_code="quota_exhausted", resets=resets)
