"""Quick questions to a program, for the runtime test."""

import asyncio
import os
import signal
from collections.abc import Mapping
from contextlib import suppress

_TIMEOUT_SEC = 30


async def probe(
    argv: list[str], env: Mapping[str, str], stdin: bytes = b"", cwd: str = "/", patience_sec: float = _TIMEOUT_SEC
) -> str:
    """What it prints; empty if it cannot start or does not answer."""
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            *argv, env=env, cwd=cwd, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.STDOUT, start_new_session=True
        )
    except (OSError, ValueError):
        return ""
    answer = b""
    try:
        assert process.stdin
        # The program may have ended already.
        with suppress(ConnectionError, RuntimeError):
            process.stdin.write(stdin)
        process.stdin.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(patience_sec):
                while process.stdout and len(answer) < 65_536 and (part := await process.stdout.read(65_536)):
                    answer += part
                await process.wait()
    finally:
        # With whatever it started.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    return answer.decode(errors="replace")
