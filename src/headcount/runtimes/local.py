"""The base of every adapter that runs a program on this machine, under a supervisor."""

import asyncio
import os
import shlex
import shutil
from abc import abstractmethod
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from headcount.runtimes import environment, pricing
from headcount.runtimes.contract import (
    Adapter,
    AdapterConfig,
    Check,
    Event,
    Invocation,
    Output,
    PathText,
    RuntimeReport,
    Session,
    SetupError,
    Started,
    Terminal,
)
from headcount.runtimes.supervisor import follower
from headcount.runtimes.supervisor.launcher import Launcher, LaunchError
from headcount.runtimes.supervisor.masking import Masker
from headcount.runtimes.supervisor.protocol import SCRATCH, Exit, Launch, remove_scratch
from headcount.runtimes.transcript import Transcript

Argument = Annotated[str, Meta(max_length=32_000)]
Seconds = Annotated[int, Meta(ge=0, le=7 * 24 * 3600)]
TimeLimit = Annotated[Seconds, Meta(description="Seconds that a run may take in all. 0 means no limit.")]
SilenceLimit = Annotated[Seconds, Meta(description="Seconds that a run may go without any output. 0 means no limit.")]

_MAX_DESCRIPTION_CHARS = 1000
_records = msgspec.json.Decoder(Output)


class LocalConfig(AdapterConfig, kw_only=True):
    command: Annotated[
        PathText, Meta(description="The program to run: a name on PATH, or a path. No shell is involved.")
    ] = ""
    timeout_sec: TimeLimit = 900
    silence_timeout_sec: SilenceLimit = 0
    grace_sec: Annotated[
        int, Meta(ge=0, le=600, description="Seconds between SIGTERM and SIGKILL when a run is stopped.")
    ] = 15


LocalConfigT = TypeVar("LocalConfigT", bound=LocalConfig)


class LocalAdapter(Adapter[LocalConfigT]):
    """A subclass says how to call its program, how to read its output and how to check that it is ready."""

    # What to do when the command is not found.
    install_hint = "Install it, or set `command` to its full path."

    @abstractmethod
    def prepare(self, invocation: Invocation[LocalConfigT], launch: Launch) -> Launch:
        """Complete a launch that so far has the bare command, its folder, its environment and its limits."""

    def transcript(self, run_dir: Path) -> Transcript:
        return Transcript()

    def resume_arguments(self, config: LocalConfigT, session: Session) -> list[str] | None:
        """What makes the program open this session for a person, if it can."""
        return None

    def resume_variables(self, config: LocalConfigT) -> Mapping[str, str]:
        """What must be set for that, besides the config's own `env`, whose values are not given here."""
        return {}

    async def examine(self, report: RuntimeReport, config: LocalConfigT, program: str) -> None:
        """Add to the report on a program that was found."""

    async def invoke(self, invocation: Invocation[LocalConfigT], launcher: Launcher) -> Started:
        try:
            launch = self.prepare(invocation, self._bare_launch(invocation))
            pid = await launcher.launch(invocation.run_dir, launch)
        except (SetupError, LaunchError, OSError) as error:
            remove_scratch(invocation.run_dir)
            raise SetupError(_masked(str(error), invocation.secrets)) from error
        description = shlex.join(_masked(argument, invocation.secrets) for argument in launch.argv)
        return Started(description[:_MAX_DESCRIPTION_CHARS], pid, {"cwd": _masked(launch.cwd, invocation.secrets)})

    def follow(self, run_dir: Path) -> AsyncGenerator[list[Event]]:
        follow = follow_priced if self.capabilities.reports_usage else follow_transcript
        return follow(run_dir, self.transcript(run_dir))

    async def cancel(self, run_dir: Path) -> None:
        await follower.stop(run_dir, "cancelled")

    async def test_runtime(self, config: LocalConfigT) -> RuntimeReport:
        report = RuntimeReport(adapter_type=self.name, status="pass", installed=False)
        env = environment.inherited() | config.env
        cwd = None
        try:
            cwd = _existing_folder(config.cwd) if config.cwd else None
        except SetupError as error:
            report.checks.append(Check("cwd_unusable", "error", str(error)))
        try:
            program = self._find_program(config.command, cwd, env)
        except SetupError as error:
            report.checks.append(Check("command_unusable", "error", str(error), self.install_hint))
        else:
            report.installed = True
            report.checks.append(Check("command_found", "info", f"Found {program}."))
            await self.examine(report, config, program)
        return report.judged()

    def terminal(self, config: LocalConfigT, agent_dir: Path, session: Session | None) -> Terminal:
        folder = working_folder(config, agent_dir)
        if session is None or (arguments := self.resume_arguments(config, session)) is None:
            return Terminal(folder)
        # Quoting would keep the shell from expanding a tilde.
        program = os.path.expanduser(config.command)  # noqa: PTH111
        settings = "".join(f"{name}={shlex.quote(value)} " for name, value in self.resume_variables(config).items())
        return Terminal(folder, f"cd {shlex.quote(str(folder))} && {settings}{shlex.join([program, *arguments])}")

    def _bare_launch(self, invocation: Invocation[LocalConfigT]) -> Launch:
        config = invocation.config
        if not config.cwd:
            invocation.agent_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        cwd = _existing_folder(config.cwd) if config.cwd else invocation.agent_dir.absolute()
        scratch = invocation.run_dir.absolute() / SCRATCH
        scratch.mkdir(mode=0o700, exist_ok=True)
        env = environment.for_run(config.env, invocation.env, scratch)
        return Launch(
            argv=[self._find_program(config.command, cwd, env)],
            cwd=str(cwd),
            env=env,
            secrets=invocation.secrets,
            timeout_sec=config.timeout_sec,
            silence_sec=config.silence_timeout_sec,
            grace_sec=config.grace_sec,
            set_up_argv=invocation.set_up_argv,
            visible=(str(invocation.agent_dir.absolute()),),
        )

    def _find_program(self, command: str, cwd: Path | None, env: Mapping[str, str]) -> str:
        """The full path of `command`, as the run's own folder and PATH resolve it."""
        if not command.strip():
            raise SetupError("No command is set. Set `command` in the agent's adapter config.")
        # Relative names mean the run's folder, never the server's; with no folder they match nothing.
        base = cwd or Path(os.devnull)
        if "/" in command:
            found = shutil.which(base / os.path.expanduser(command))  # noqa: PTH111 (Path's version raises)
        else:
            folders = (str(base / folder) for folder in os.get_exec_path(env))
            found = shutil.which(command, path=os.pathsep.join(folders))
        if found:
            return str(found)
        if " " in command and "/" not in command.split()[0]:
            raise SetupError(f"`{command}` was not found. `command` names only the program; give its arguments apart.")
        problem = "is not an executable file" if "/" in command else "was not found on PATH"
        raise SetupError(f"`{command}` {problem}. {self.install_hint}")


async def follow_transcript(run_dir: Path, transcript: Transcript) -> AsyncGenerator[list[Event]]:
    async with aclosing(follower.follow(run_dir, transcript.patience)) as batches:
        async for batch in batches:
            if isinstance(batch, Exit):
                yield transcript.close(batch)
            else:
                yield [event for output in outputs_in(batch) for event in (output, *transcript.read(output))]


async def follow_priced(run_dir: Path, transcript: Transcript) -> AsyncGenerator[list[Event]]:
    await asyncio.to_thread(pricing.load)
    async with aclosing(follow_transcript(run_dir, transcript)) as batches:
        async for batch in batches:
            yield batch


def working_folder(config: AdapterConfig, agent_dir: Path) -> Path:
    return Path(os.path.expanduser(config.cwd)) if config.cwd else agent_dir.absolute()  # noqa: PTH111


def _existing_folder(configured: str) -> Path:
    folder = Path(os.path.expanduser(configured))  # noqa: PTH111
    if not folder.is_absolute():
        raise SetupError(f"The working folder `{configured}` is relative. Set `cwd` to a full path.")
    if not os.path.isdir(folder):  # noqa: PTH112 (Path's version raises on a name that is too long)
        raise SetupError(f"The working folder `{configured}` does not exist. Create it, or change `cwd`.")
    return folder


def _masked(text: str, secrets: tuple[str, ...]) -> str:
    return Masker(secret for secret in secrets if secret in text).feed(text, last=True).replace("\0", "\ufffd")


def outputs_in(lines: str) -> list[Output]:
    outputs = []
    for line in lines.split("\n")[:-1]:
        try:
            outputs.append(_records.decode(line))
        except msgspec.DecodeError:
            # A power cut can leave a hole in the log. The run must still reach its end.
            continue
    return outputs
