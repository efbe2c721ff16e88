"""Quick questions to a program, for the runtime test."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

_TIMEOUT_SEC = 30


async def probe(argv: list[str], env: Mapping[str, str]) -> str:
    """What it prints; empty if it cannot start or does not answer."""
    nothing = asyncio.subprocess.DEVNULL
    try:
        process = await asyncio.create_subprocess_exec(
            *argv, env=env, cwd="/", stdin=nothing, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.STDOUT
        )
    except (OSError, ValueError):
        return ""
    answer = b""
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(_TIMEOUT_SEC):
                while process.stdout and len(answer) < 65_536 and (part := await process.stdout.read(65_536)):
                    answer += part
                await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    return answer.decode(errors="replace")
