"""Reads meaning out of a program's output and its exit."""

from collections.abc import Iterable
from dataclasses import replace

from headcount.runtimes.contract import ErrorCode, Event, FaultOf, Outcome, Output
from headcount.runtimes.supervisor.protocol import Exit, Reason

_FAILURES: dict[Reason, ErrorCode] = {
    "not_started": "setup_failed",
    "set_up_failed": "setup_failed",
    "log_full": "limit_reached",
    "lost": "process_lost",
}


class Transcript:
    """For a program whose output means nothing to us, so that its exit is all that counts.

    A subclass must depend on nothing but what it is given, because a run may be read more than once.
    """

    def read(self, output: Output) -> Iterable[Event]:
        return ()

    def patience(self) -> float | None:
        """Once the output has settled how the run ends: the seconds of silence after which to stop the program."""
        return None

    def close(self, ending: Exit) -> list[Event]:
        """The last events, ending with the Outcome."""
        return [outcome_of(ending)]


def outcome_of(ending: Exit) -> Outcome:
    outcome = Outcome(status="failed", exit_code=ending.code, signal=ending.signal)
    if ending.reason == "cancelled":
        return replace(outcome, status="cancelled", error_code="cancelled", error="The run was cancelled.")
    if ending.reason in ("timeout", "silence"):
        return replace(outcome, status="timed_out", error_code="timeout", error=ending.detail)
    if ending.reason == "lease_lapsed":
        return replace(outcome, status="interrupted", error_code="process_lost", error=ending.detail)
    if ending.reason in _FAILURES:
        fault_of: FaultOf = "issue" if ending.reason == "set_up_failed" else "agent"
        return replace(outcome, error_code=_FAILURES[ending.reason], error=ending.detail, fault_of=fault_of)
    if ending.code == 0:
        return replace(outcome, status="succeeded")
    how = f"Ended by {ending.signal}" if ending.signal else f"Exited with code {ending.code}"
    return replace(
        outcome, error_code="adapter_failed", error=f"{how}: {ending.detail}" if ending.detail else f"{how}."
    )
