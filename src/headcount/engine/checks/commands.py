"""Runs one check's command under a supervisor."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from headcount.domain.gates.model import DoneCheck
from headcount.domain.issues.review_model import CheckResult
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces.dev_servers import end_process, ending_of
from headcount.runtimes import environment
from headcount.runtimes.run_log import log_size, read_log
from headcount.runtimes.supervisor.protocol import SCRATCH, Launch, remove_folder
from headcount.runtimes.transcript import outcome_of
from headcount.runtimes.workspaces.set_up import SHELL

KEPT_OUTPUT_CHARS = 16_000
_LOG_BYTES = 20_000_000
_GRACE_SEC = 5
_COLOURS_AND_NULS = re.compile(r"\x1b\[[\d;]*[A-Za-z]|\x00")


@dataclass(frozen=True)
class Bench:
    """Where, and with what, an issue's checks run."""

    # For the supervisor's own files.
    folder: Path
    cwd: Path
    env: Mapping[str, str]
    hidden: tuple[str, ...]
    set_up_argv: list[str] | None = None


async def run_command(place: Workplace, bench: Bench, check: DoneCheck) -> CheckResult:
    folder = bench.folder
    (folder / SCRATCH).mkdir(mode=0o700, parents=True)
    launch = Launch(
        argv=[SHELL, "-c", check.command or ""],
        cwd=str(bench.cwd),
        env=environment.for_run({"CI": "1"}, bench.env, folder / SCRATCH),
        secrets=bench.hidden,
        timeout_sec=check.timeout_sec,
        grace_sec=_GRACE_SEC,
        max_log_bytes=_LOG_BYTES,
        set_up_argv=bench.set_up_argv,
    )
    try:
        await place.launcher.launch(folder, launch)
        ending = await ending_of(folder)
        error = outcome_of(ending._replace(detail="") if ending.reason == "exited" else ending).error
        return CheckResult(check.name or "", error is None, f"{_end_of_output(folder)}\n{error or ''}".strip())
    finally:
        await clear(folder)


async def clear(folder: Path) -> None:
    await end_process(folder)
    remove_folder(folder)


def _end_of_output(folder: Path) -> str:
    # A record of the log is longer than the text in it.
    size = 20 * KEPT_OUTPUT_CHARS
    page = read_log(folder, log_size(folder) - size, size)
    text = "".join(msgspec.json.decode(line)["chunk"] for line in page.content.split("\n")[:-1]) if page else ""
    return _COLOURS_AND_NULS.sub("", text[-KEPT_OUTPUT_CHARS:]).rstrip()
