"""Starts a program of ours. It outlives a restart of the server, and its order never reaches the disk."""

import os
import sys

import msgspec

from headcount.runtimes.bridge.voice import PULSE
from headcount.runtimes.supervisor.protocol import Launch


def own_program(module: str) -> list[str]:
    """Isolated, so that nothing in the run's folder or environment is imported."""
    return [sys.executable, "-I", "-m", module]


def library_paths() -> dict[str, str]:
    """Some builds of Python do not start without these."""
    return {name: value for name, value in os.environ.items() if name.endswith("LD_LIBRARY_PATH")}


def with_libraries(launch: Launch) -> Launch:
    return launch._replace(env=library_paths() | launch.env)


def bridged(launch: Launch, module: str, order: object) -> Launch:
    """`module` reads `order` with `voice.read_order`. It gets SIGTERM when the run is stopped."""
    return with_libraries(launch)._replace(
        argv=own_program(module),
        stdin=msgspec.json.encode(order).decode(),
        omit_lines=PULSE,
        stop_when_log_is_full=True,
    )
