"""Running git: never asking a question, never running a repository's hooks unasked, and within limits."""

import asyncio
import os
import re
import shutil
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from headcount.runtimes import confinement, environment

LOCAL_TIMEOUT_SEC = 300
NETWORK_TIMEOUT_SEC = 900
MAX_OUTPUT_BYTES = 16 * 1024 * 1024
NAMED_FILES = 20

_MAX_ERROR_BYTES = 16 * 1024
_SETTINGS = {
    "GIT_TERMINAL_PROMPT": "0",
    # Other transports run a program that the address names.
    "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
    # Reading must not take the index's lock from under an agent.
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
# Process 1 ignores SIGTERM, so that must not be git. All that git started ends with it, so it starts no upkeep.
_UNDER_A_SHELL = ("/bin/sh", "-c", '"$@"; exit', "sh", "git", "-c", "maintenance.auto=false", "-c", "gc.auto=0")
_ADDRESS = re.compile(r"((https?|ssh|git|file)://|\w[\w.-]*@\w[\w.-]*:)[^\s-][^\x00-\x1f]*|/[^\x00-\x1f]*")
_CREDENTIALS = re.compile(r"https?://[^/]*@|ssh://[^/@]*:[^/]*@")


class GitError(Exception):
    """Git, or another tool, failed. The message is fit to show."""


class Untidy(GitError):
    """Something that whoever works in the folder can put right. `items` hold the names that it chose."""

    def __init__(self, problem: str, items: Sequence[str] = (), advice: str = "") -> None:
        self.problem, self.items, self.advice = problem, items, advice
        super().__init__(f"{problem}{f': {some_of(items)}' if items else ''}. {advice}".strip())


def some_of(names: Sequence[str]) -> str:
    more = len(names) - NAMED_FILES
    return ", ".join(names[:NAMED_FILES]) + (f" and {more} more" if more > 0 else "")


@dataclass(frozen=True)
class Result:
    code: int
    stdout: bytes
    stderr: str
    # The output passed its limit, so the program was stopped there.
    cut_short: bool

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace").strip()

    @property
    def fields(self) -> list[str]:
        """What `-z` printed. A file's name need not be UTF-8."""
        return [os.fsdecode(field) for field in self.stdout.split(b"\0") if field]

    @property
    def complaint(self) -> str:
        lines = [line.strip() for line in self.stderr.splitlines() if line.strip() and not line.startswith("hint:")]
        said = " ".join(re.sub("^(fatal|error): ", "", line) for line in lines[-6:])
        # Cut between words, since half a secret would not be masked.
        return (said if len(said) <= 1000 else said[:1000].rpartition(" ")[0]) or f"exit code {self.code}"


def readable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


def address_problem(address: str) -> str | None:
    """Why a repository's address cannot be used, if it cannot."""
    if not _ADDRESS.fullmatch(address):
        return "must be an https, ssh, git or file address, `user@host:path`, or a full path"
    if _CREDENTIALS.match(address):
        return "must not hold a user name or password. Give git a credential helper or an SSH key instead"
    return None


async def git(folder: Path, *arguments: str, timeout_sec: float = LOCAL_TIMEOUT_SEC) -> str:
    """What a command that must succeed prints."""
    result = await attempt(folder, *arguments, timeout_sec=timeout_sec)
    if result.code or result.cut_short:
        raise GitError(f"git {arguments[0]} failed: {'it printed too much' if result.cut_short else result.complaint}")
    return result.text


async def attempt(
    folder: Path,
    *arguments: str,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    hooks: bool = False,
    timeout_sec: float = LOCAL_TIMEOUT_SEC,
    max_bytes: int = MAX_OUTPUT_BYTES,
) -> Result:
    # A run can write the config that names git's filters and helpers, so git is confined wherever runs are.
    cover = confinement.in_force()
    program = [*cover.for_git(), *_UNDER_A_SHELL] if cover and shutil.which("git") else ["git"]
    argv = [*program, *(() if hooks else _NO_HOOKS), "-C", str(folder), *arguments]
    result = await run_tool(argv, _SETTINGS | dict(env or {}), stdin, timeout_sec, max_bytes, name="git")
    # Its exit code would be taken for git's "no".
    if result.code == 1 and result.stderr.startswith("bwrap: "):
        raise GitError(f"Git could not be confined: {result.complaint}")
    return result


async def run_tool(
    argv: list[str], env: Mapping[str, str], stdin: bytes, timeout_sec: float, max_bytes: int, name: str = ""
) -> Result:
    pipe = asyncio.subprocess.PIPE
    try:
        # With no terminal, ssh fails where it would have asked.
        process = await asyncio.create_subprocess_exec(
            *argv, env=environment.inherited() | dict(env), stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
    except OSError as error:
        raise GitError(f"Cannot run {argv[0]}: {error.strerror}. Is it installed, and on the server's PATH?") from error
    assert process.stdin and process.stdout and process.stderr  # noqa: PT018
    errors = asyncio.create_task(_last_of(process.stderr))
    try:
        async with asyncio.timeout(timeout_sec):
            with suppress(ConnectionError, RuntimeError):  # it has gone already, and its exit code says why
                process.stdin.write(stdin)
                process.stdin.close()
            output = bytearray()
            while len(output) <= max_bytes and (part := await process.stdout.read(65_536)):
                output += part
            if len(output) > max_bytes:
                return Result(0, bytes(output[:max_bytes]), "", cut_short=True)
            return Result(await process.wait(), bytes(output), await errors, cut_short=False)
    except TimeoutError:
        raise GitError(f"{name or argv[0]} did not finish within {timeout_sec:g} s.") from None
    finally:
        errors.cancel()
        if process.returncode is None:
            # Not SIGKILL: git removes its lock files when it is asked to stop.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


async def _last_of(stream: asyncio.StreamReader) -> str:
    kept = b""
    while part := await stream.read(65_536):
        kept = (kept + part)[-_MAX_ERROR_BYTES:]
    return kept.decode(errors="replace")
