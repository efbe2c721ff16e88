"""What a server and a supervisor agree on: the order to start, and the files in a run's folder."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

LOG = "log.ndjson"
MAIN = "main.json"
# The supervisor's own process, and the seconds between its pulses.
SUPERVISOR = "supervisor.json"
EXIT = "exit.json"
SCRATCH = "tmp"
# Open for exactly as long as a supervisor has this run, so it is the proof of life. Each connection gets a byte when
# the log grows and at each pulse, and may send a StopRequest.
SOCKET = "socket"

# A server and a supervisor each give the other up after this many pulses without a sign. They count pulses and read
# no clock, so the time for which the whole machine was asleep or paused does not count.
PULSES_PER_LEASE = 12

MAX_LOG_BYTES = 100_000_000
# The stream of the supervisor's own notes in the log.
SYSTEM = "system"
# The stream of all that the set-up command prints.
SET_UP = "setup"
FALLBACK_NOTE = "Starting again with the fallback command.\n"

StopRequest = Literal[
    "cancelled",
    "concluded",  # its output has settled how the run ends, but the program stays
]
Reason = (
    StopRequest
    | Literal["exited", "not_started", "set_up_failed", "timeout", "silence", "log_full", "lost", "lease_lapsed"]
)


class Launch(NamedTuple):
    """What to run. It holds credentials, so it travels over a socket and is never written down."""

    argv: list[str]
    cwd: str
    env: dict[str, str]
    stdin: str = ""
    secrets: tuple[str, ...] = ()
    # Zero turns a limit off.
    timeout_sec: float = 0
    silence_sec: float = 0
    grace_sec: float = 15
    max_log_bytes: int = MAX_LOG_BYTES
    # For a program that reports its spending in its output, and so must not go on unheard.
    stop_when_log_is_full: bool = False
    # Lines of stdout that start with this, or with one of these, count as signs of life but are not kept.
    omit_lines: str | tuple[str, ...] = ""
    # Run once in place of `argv`, if that fails without having printed `fallback_unless` on stdout.
    fallback_argv: list[str] | None = None
    fallback_unless: str = ""
    # By default, the same as `stdin`.
    fallback_stdin: str | None = None
    # Run first, within the same limits. If it fails, `argv` is not started.
    set_up_argv: list[str] | None = None
    # The run is stopped when this file has not been touched for so long. The launcher sets both.
    lease_file: str = ""
    lease_sec: float = 60
    # Folders of the home that stay open to a confined program, besides its scratch and what `cwd` needs.
    visible: tuple[str, ...] = ()
    # The command that confines it, if any. The launcher sets it.
    confined_by: tuple[str, ...] = ()
    # Folders of the home that a confined program may read and not change.
    readable: tuple[str, ...] = ()


class Exit(NamedTuple):
    """Why and how a run ended. It is written when no process of the run is left."""

    reason: Reason
    code: int | None = None
    signal: str | None = None
    # The last line of stderr, or the supervisor's own words when it ended the run.
    detail: str = ""


def write_json(path: Path, value: object) -> None:
    """A reader sees the whole value or no file."""
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(value))
    draft.replace(path)


def read_json(path: Path) -> Any:
    """None if the file is missing, or was left empty by a power cut."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def remove_scratch(run_dir: Path) -> None:
    remove_folder(run_dir / SCRATCH)


def remove_folder(doomed: Path) -> None:
    """As far as it can be, and never through a link."""
    with suppress(OSError):
        doomed.rmdir()
        return
    if doomed.is_symlink():
        return
    # A folder that is nested too deeply to remove must not cost the run its result.
    with suppress(RecursionError):
        # Build tools leave read-only folders behind.
        for parent, folders, _ in os.walk(doomed):
            for folder in (Path(parent, name) for name in folders):
                with suppress(OSError):
                    if not folder.is_symlink():
                        folder.chmod(0o700)
        shutil.rmtree(doomed, ignore_errors=True)
