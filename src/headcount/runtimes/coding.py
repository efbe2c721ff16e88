"""What the adapters of coding programs share: their config, their instructions and the built-in skills."""

import asyncio
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from msgspec import Meta, field

from headcount.base.text_files import decode_text
from headcount.runtimes.contract import ErrorCode, PathText, SetupError
from headcount.runtimes.local import Argument, LocalConfig, SilenceLimit, TimeLimit

MAX_INSTRUCTIONS = 200_000
BUILT_IN_SKILLS = Path(__file__).with_name("skills")

_PREAMBLE = (
    "You are an agent in a company that runs on Headcount. Nobody watches this session or answers questions in it: "
    "others see only what you record in Headcount. Before anything else, load the `headcount` skill, "
    "unless it is already in this conversation, and follow it. Your run ends when you stop, so wait for the commands "
    "you need and leave nothing running in the background."
)
_PROBE_TIMEOUT_SEC = 30


class CodingConfig(LocalConfig, kw_only=True):
    model: Annotated[str, Meta(max_length=200, description="By default, the program's own choice.")] = ""
    instructions: Annotated[
        str, Meta(max_length=MAX_INSTRUCTIONS, description="Standing instructions, added to the system prompt.")
    ] = ""
    instructions_file_path: Annotated[
        PathText, Meta(description="A file of further instructions, read for each run. May be relative to `cwd`.")
    ] = ""
    extra_args: Annotated[list[Argument], Meta(max_length=200, description="Further arguments for the program.")] = (
        field(default_factory=list)
    )
    timeout_sec: TimeLimit = 4 * 3600
    silence_timeout_sec: SilenceLimit = 30 * 60


def system_prompt(config: CodingConfig, cwd: Path) -> str:
    parts = [_PREAMBLE, config.instructions]
    if config.instructions_file_path:
        parts.append(_read_instructions(cwd / os.path.expanduser(config.instructions_file_path)))  # noqa: PTH111
    return "\n\n".join(part for part in parts if part)


def gather_skills(folder: Path, attached: Path | None = None) -> None:
    """The built-in skill and the agent's own. They are copies, so no run can change what the next one is taught."""
    if attached:
        folder.parent.mkdir(parents=True, exist_ok=True)
        attached.rename(folder)
    shutil.copytree(BUILT_IN_SKILLS, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)


def classify(http_status: int | None) -> ErrorCode:
    """What a provider's refusal means for the run."""
    if http_status and http_status >= 500:
        return "provider_unavailable"
    known: dict[int | None, ErrorCode] = {
        401: "auth_failed",
        402: "quota_exhausted",
        403: "auth_failed",
        429: "rate_limited",
    }
    return known.get(http_status, "adapter_failed")


async def probe(argv: list[str], env: Mapping[str, str]) -> str:
    """The stdout of a quick question to a program; empty if it cannot start or does not answer."""
    nothing = asyncio.subprocess.DEVNULL
    try:
        process = await asyncio.create_subprocess_exec(
            *argv, env=env, cwd="/", stdin=nothing, stdout=asyncio.subprocess.PIPE, stderr=nothing
        )
    except (OSError, ValueError):
        return ""
    answer = b""
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PROBE_TIMEOUT_SEC):
                while process.stdout and len(answer) < 65_536 and (part := await process.stdout.read(65_536)):
                    answer += part
                await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    return answer.decode(errors="replace")


def _read_instructions(path: Path) -> str:
    # A pipe or a device would block the server.
    if not os.path.isfile(path):  # noqa: PTH113 (Path's version raises on a name that is too long)
        raise SetupError(f"The instructions file {path} does not exist. Create it, or change `instructionsFilePath`.")
    try:
        with path.open("rb") as file:
            content = file.read(MAX_INSTRUCTIONS + 1)
    except OSError as error:
        raise SetupError(f"Cannot read the instructions file {path}: {error.strerror}.") from error
    if len(content) > MAX_INSTRUCTIONS:
        raise SetupError(f"The instructions file {path} is over {MAX_INSTRUCTIONS:,} bytes. Shorten it.")
    return decode_text(content, errors="replace")
