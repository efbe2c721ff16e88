"""otel-tui is the OpenTelemetry Collector's OTLP receiver with a terminal as its exporter."""

import asyncio
import os
import pty
import socket
import termios
from contextlib import suppress

import pytest

from tests.support.company import Company
from tests.support.conda import conda_program
from tests.support.instance import Instance
from tests.support.waiting import until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@pytest.mark.slow
async def test_traces_arrive_at_a_real_otlp_receiver(tmp_path, database_url):
    port, (screen, terminal), shown = free_port(), pty.openpty(), bytearray()
    termios.tcsetwinsize(terminal, (200, 400))
    os.set_blocking(screen, False)
    options = ["--host", "127.0.0.1", "--http", port, "--grpc", free_port(), "--disable-internal-metrics"]
    viewer = await asyncio.create_subprocess_exec(
        *("setsid", "--ctty", conda_program("otel-tui", "otel-tui"), *options),
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
        env={"TERM": "xterm", "PATH": os.defpath, "HOME": str(tmp_path)},
    )

    def shows(text):
        with suppress(BlockingIOError):
            shown.extend(os.read(screen, 1 << 20))
        return text.encode() in shown

    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}", "OTEL_BSP_SCHEDULE_DELAY": "100"}
    try:
        await until(lambda: shows("Traces"), "the viewer")
        async with Instance(tmp_path, "--otel", DATABASE_URL=database_url, **env).running() as instance:
            acme = await Company.create(instance.board, tmp_path)
            await acme.issue(to=await acme.agent("Ada", script="true"))
            await until(lambda: shows("/api/companies/{companyId}/issues"), "the trace")
    finally:
        viewer.kill()
        await viewer.wait()
        os.close(screen)
        os.close(terminal)
