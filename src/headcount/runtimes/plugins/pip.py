"""Fetches packages. Only wheels are taken, since building anything else would run its code."""

import asyncio
import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from headcount.base.errors import Unprocessable
from headcount.runtimes import environment
from headcount.runtimes.bridge.launch import library_paths

FETCH_SEC = 50
INSTALL_SEC = 600
MAX_REQUIREMENTS = 100

# A name and its versions. A path, a URL or an option does not fit.
REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*) *(\[[\w ,.-]*\])? *(\(?[<>=!~][\w <>=!~.,*+-]*\)?)? *(;[^\n@]*)?")


async def download(requirement: str, folder: Path) -> Path:
    await _pip(f"fetch {requirement}", FETCH_SEC, "download", "--no-deps", "--dest", str(folder), requirement)
    if wheel := next(folder.glob("*.whl"), None):
        return wheel
    raise Unprocessable(f"{requirement} does not apply to this server's Python.", code="package_unavailable")


async def resolve(requirements: Sequence[str]) -> list[str]:
    """Every package that these need, each as `name==version`."""
    if len(requirements) > MAX_REQUIREMENTS:
        raise Unprocessable(f"A plugin can have at most {MAX_REQUIREMENTS} dependencies.")
    wanted = []
    for requirement in requirements:
        if not (parts := REQUIREMENT.fullmatch(requirement)):
            raise Unprocessable(f"The dependency {requirement[:200]!r} must be a name and versions, not a path or URL.")
        # The SDK is always the server's own.
        if parts[1].lower() != "headcount":
            wanted.append(requirement)
    if not wanted:
        return []
    options = ("--dry-run", "--ignore-installed", "--report", "-")
    report = json.loads(await _pip("find its dependencies", FETCH_SEC, "install", *options, *wanted))
    return sorted(f"{each['metadata']['name']}=={each['metadata']['version']}" for each in report["install"])


async def install(pins: Sequence[str], folder: Path) -> None:
    await _pip("install its dependencies", INSTALL_SEC, "install", "--no-deps", "--target", str(folder), *pins)


async def _pip(purpose: str, seconds: int, command: str, *arguments: str) -> bytes:
    def failure(cause: str) -> Unprocessable:
        return Unprocessable(f"Could not {purpose}: {cause}", code="package_unavailable")

    if find_spec("pip") is None:
        raise failure("pip, which Headcount depends on, is missing from its environment. Install Headcount again.")
    # The index and its certificates are as the server's user has set them for pip.
    own = {name: value for name, value in os.environ.items() if name.startswith("PIP_")}
    quiet = {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_USER": "0"}
    # In an empty folder, where no name can be taken for a file's.
    with TemporaryDirectory() as empty:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-m", "pip", command, "--quiet", "--no-input", "--only-binary", ":all:"),
            *arguments,
            cwd=empty,
            env=environment.inherited() | library_paths() | own | quiet,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            output, said = await asyncio.wait_for(process.communicate(), seconds)
        except TimeoutError:
            raise failure(f"pip did not finish in {seconds} s.") from None
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    if process.returncode:
        words = " ".join(said.decode(errors="replace").replace("ERROR: ", "").split())[-500:]
        raise failure(f"{words} (Only wheels are taken.)")
    return output
