"""Follows and stops a run from its folder, in any process. Nothing here polls a live run."""

import asyncio
import signal
import socket
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from math import inf
from pathlib import Path

from headcount.runtimes.run_log import read_log
from headcount.runtimes.supervisor import tree
from headcount.runtimes.supervisor.address import run_mark, socket_address
from headcount.runtimes.supervisor.protocol import (
    EXIT,
    MAIN,
    PULSES_PER_LEASE,
    SUPERVISOR,
    Exit,
    StopRequest,
    read_json,
    remove_scratch,
)

_BATCH_BYTES = 256_000
# The configured grace died with the supervisor, and nobody is reading the program's output any more.
_ORPHAN_GRACE_SEC = 2
_ORPHAN_GIVE_UP_SEC = 30


async def follow(run_dir: Path, patience: Callable[[], float | None]) -> AsyncGenerator[str | Exit]:
    """The log from its start, in batches of whole lines, and then the Exit.

    `patience` is asked whenever the log has been read to its end. If nothing is added for that many seconds, the run
    is stopped as concluded; None waits for good. A supervisor whose pulse has stopped is ended with its run.
    """
    with socket.socket(socket.AF_UNIX) as supervisor:
        alive = await _connect(supervisor, run_dir)
        pulse_sec = record[1] if (record := read_json(run_dir / SUPERVISOR)) else inf
        offset, missed_pulses, quiet_since = 0, 0, time.monotonic()
        while missed_pulses < PULSES_PER_LEASE:
            while (page := read_log(run_dir, offset, _BATCH_BYTES)) and page.content:
                offset = page.end_offset
                yield page.content
                # A long replay must not starve the other runs.
                await asyncio.sleep(0)
                quiet_since = time.monotonic()
            if not alive:
                break
            seconds = patience()
            patience_left = inf if seconds is None else quiet_since + seconds - time.monotonic()
            if patience_left <= 0:
                await stop(run_dir, "concluded")
                quiet_since = patience_left = inf
            try:
                async with asyncio.timeout(None if (wait := min(patience_left, pulse_sec)) == inf else wait):
                    alive, missed_pulses = await _await_news(supervisor), 0
            except TimeoutError:
                missed_pulses += wait == pulse_sec
    recorded = read_json(run_dir / EXIT)
    how = "stopped answering" if alive else "is gone and left no result"
    ending = Exit(**recorded) if recorded else Exit("lost", detail=f"The run's supervisor {how}.")
    if alive or ending.reason == "lost":
        await asyncio.to_thread(end_by_force, run_dir)
    yield ending


async def stop(run_dir: Path, request: StopRequest) -> None:
    """Ask the supervisor, if there is one, to end the run."""
    with socket.socket(socket.AF_UNIX) as supervisor, suppress(ConnectionError):
        if await _connect(supervisor, run_dir):
            await asyncio.get_running_loop().sock_sendall(supervisor, request.encode())


async def _connect(supervisor: socket.socket, run_dir: Path) -> bool:
    supervisor.setblocking(False)
    while True:
        try:
            with socket_address(run_dir) as address:
                supervisor.connect(address)
        except (FileNotFoundError, ConnectionError):
            return False
        except BlockingIOError:
            # Alive, but with too many connections waiting.
            await asyncio.sleep(0.05)
        else:
            return True


async def _await_news(supervisor: socket.socket) -> bool:
    """Wait for the log to grow or a pulse (True), or until the supervisor ends (False)."""
    try:
        return bool(await asyncio.get_running_loop().sock_recv(supervisor, 4096))
    except ConnectionError:
        return False


def end_by_force(run_dir: Path) -> None:
    """Do a dead or stuck supervisor's last duty, for the processes that are provably the run's, itself included."""
    main, (supervisor, _) = read_json(run_dir / MAIN), read_json(run_dir / SUPERVISOR) or (None, None)
    mark = run_mark(run_dir)
    members = tree.members(mark=mark, known=[tree.Process(*each) for each in (main, supervisor) if each])
    tree.send(members, signal.SIGTERM)
    began = time.monotonic()
    while members and (waited := time.monotonic() - began) < _ORPHAN_GIVE_UP_SEC:
        if waited > _ORPHAN_GRACE_SEC:
            tree.send(members, signal.SIGKILL)
        time.sleep(0.05)
        members = tree.members(mark=mark, known=members)
    remove_scratch(run_dir)
