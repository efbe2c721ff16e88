"""The base of the coding programs' adapters. A subclass gives its program's command line and reads its output."""

import asyncio
import hashlib
import os
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from msgspec.structs import replace

from headcount.runtimes import environment, templates
from headcount.runtimes.bridge.launch import bridged, own_program, with_libraries
from headcount.runtimes.coding.config import CodingConfig
from headcount.runtimes.coding.probe import probe
from headcount.runtimes.coding.teaching import SKILLS_VARIABLE, gather_skills, list_skills, system_prompt
from headcount.runtimes.contract import (
    Billing,
    Capabilities,
    Check,
    Invocation,
    McpServer,
    RuntimeReport,
    Session,
    SetupError,
)
from headcount.runtimes.gateway import Gateway, Provider
from headcount.runtimes.local import LocalAdapter
from headcount.runtimes.stream import Notes, StreamTranscript
from headcount.runtimes.supervisor.protocol import SCRATCH, Launch, write_json
from headcount.runtimes.transcript import Transcript

CodingConfigT = TypeVar("CodingConfigT", bound=CodingConfig)


@dataclass(frozen=True, kw_only=True)
class Job(Generic[CodingConfigT]):
    """One run, with all that it is handed laid out in its scratch folder."""

    config: CodingConfigT
    program: str
    cwd: Path
    env: Mapping[str, str]
    session: Session | None
    mcp: McpServer | None
    gateway: Gateway | None
    # For the adapter's own files. It is gone when the run ends.
    folder: Path
    instructions_file: Path
    # Has a folder for each skill.
    skills_dir: Path
    # For the saved session, and for a new one. Without a saved one they are the same.
    prompt: str
    fresh_prompt: str
    micros_left: Mapping[Billing, int]

    def write(self, name: str, value: object) -> Path:
        write_json(self.folder / name, value)
        return self.folder / name


@dataclass(frozen=True)
class Command:
    """A command line that reads its prompt on stdin."""

    arguments: list[str]
    # In place of `arguments`, when there is a session.
    resuming: list[str]
    # Printed once a session is open. A resumed run that fails without it is started again with `arguments`.
    opened: str
    env: Mapping[str, str] = field(default_factory=dict)
    # Lines that start with this are signs of life but are not kept. In fragments, a secret could not be masked.
    omit_lines: str | tuple[str, ...] = ""
    # A module that calls `relay` with its arguments, for a program that keeps its usage to itself.
    tap: str | None = None


@dataclass(frozen=True)
class Bridge:
    """A program of ours that drives the runtime, and sees to a lost session itself."""

    module: str
    order: object
    env: Mapping[str, str] = field(default_factory=dict)


class CodingAdapter(LocalAdapter[CodingConfigT]):
    capabilities = Capabilities(
        resumes_sessions=True, reports_usage=True, coding=True, takes_skills=True, speaks_mcp=True
    )
    transcript_type: ClassVar[type[StreamTranscript]] = StreamTranscript
    # None for a program that we could not run.
    tested_version: ClassVar[str | None] = None
    # Finds the version in the answer to `--version`, and tells the program from another of the same name.
    version_pattern: ClassVar[str] = r"(\d+\.\d+\.\d+)"
    # Variables that hold a key which is paid for by use, that say where the login is, and that name the provider.
    key_variables: ClassVar[tuple[str, ...]] = ()
    login_variables: ClassVar[tuple[str, ...]] = ("HOME",)
    address_variables: ClassVar[tuple[str, ...]] = ()
    sign_in_hint: ClassVar[str] = ""
    # Where the program looks for skills, below a folder that it is pointed at.
    skills_path: ClassVar[str] = "skills"
    # For a program that takes these only from its home, which is the user's and is left alone.
    instructions_in_prompt: ClassVar[bool] = False
    skills_in_prompt: ClassVar[bool] = False

    @abstractmethod
    def command(self, job: Job[CodingConfigT]) -> Command | Bridge: ...

    async def is_signed_in(self, config: CodingConfigT, program: str, env: Mapping[str, str]) -> bool | None:
        """Whether it has credentials, if that can be told without calling a model."""
        return True if self.has_key(env) else None

    def has_key(self, env: Mapping[str, object]) -> bool:
        return any(env.get(name) for name in self.key_variables)

    def billing(self, job: Job[CodingConfigT]) -> Billing:
        return "metered_api" if self.has_key(job.env) else "unknown"

    def prepare(self, invocation: Invocation[CodingConfigT], launch: Launch) -> Launch:
        job, taught = self._lay_out(invocation, launch)
        command = self.command(job)
        sign_in = "" if job.gateway else self.sign_in_hint
        Notes(job.session, job.config.model, self.billing(job), sign_in, taught).save(invocation.run_dir)
        launch = launch._replace(env={**job.env, **command.env}, stop_when_log_is_full=True)
        if isinstance(command, Bridge):
            return bridged(launch, command.module, command.order)
        program = [*own_program(command.tap), job.program] if command.tap else [job.program]
        return (with_libraries(launch) if command.tap else launch)._replace(
            argv=[*program, *(command.resuming if job.session else command.arguments)],
            stdin=job.prompt,
            fallback_argv=[*program, *command.arguments] if job.session else None,
            fallback_stdin=job.fresh_prompt if job.session else None,
            fallback_unless=command.opened,
            omit_lines=command.omit_lines,
        )

    def transcript(self, run_dir: Path) -> Transcript:
        return self.transcript_type(Notes.of(run_dir))

    def account(self, config: Mapping[str, Any]) -> object:
        env = config.get("env", {})
        names = self.key_variables if self.has_key(env) else self.login_variables
        return [self.name, {name: env.get(name) for name in (*names, *self.address_variables)}]

    async def examine(self, report: RuntimeReport, config: CodingConfigT, program: str) -> None:
        env = environment.inherited() | config.env
        about, signed_in = await asyncio.gather(
            probe([program, "--version"], env), self.is_signed_in(config, program, env)
        )
        if not (version := re.search(self.version_pattern, about)):
            report.installed = False
            message = f"{program} did not answer as {self.label}."
            report.checks.append(Check("wrong_program", "error", message, self.install_hint))
            return
        report.version, report.signed_in = version[1], signed_in
        report.checks += [self._login_check(signed_in), *self.set_up_checks(config, report.version)]

    def set_up_checks(self, config: CodingConfigT, version: str | None) -> Iterator[Check]:
        if version and self.tested_version and _numbers(version) < _numbers(self.tested_version):
            message = f"Version {version} is older than the tested {self.tested_version} and may lack options."
            yield Check("version_old", "warn", message, f"Update {self.label}.")
        try:
            system_prompt(config, Path(os.path.expanduser(config.cwd)))  # noqa: PTH111
        except SetupError as error:
            yield Check("instructions_unusable", "error", str(error))

    def _login_check(self, signed_in: bool | None) -> Check:
        if signed_in:
            message = f"{self.label} has credentials. Only a run shows whether they are accepted."
            return Check("signed_in", "info", message)
        hint = self.sign_in_hint
        if os.environ.keys() & set(self.key_variables):
            hint += " The key in the server's own environment is not passed to agents."
        if signed_in is None:
            return Check("login_unknown", "warn", f"{self.label} did not say whether it is signed in.", hint)
        return Check("signed_out", "error", f"{self.label} is not signed in.", hint)

    def _lay_out(
        self, invocation: Invocation[CodingConfigT], launch: Launch
    ) -> tuple[Job[CodingConfigT], dict[str, str]]:
        """The job, and a digest of what its prompt teaches, so that a session is told again only after a change."""
        config, session = invocation.config, invocation.session
        folder = invocation.run_dir.absolute() / SCRATCH / "headcount"
        skills_dir, instructions_file = folder / self.skills_path, folder / "instructions.md"
        gather_skills(skills_dir, invocation.skills_dir)
        instructions = system_prompt(config, Path(launch.cwd))
        if self.skills_in_prompt:
            instructions += f"\n\n{list_skills(skills_dir)}"
        instructions_file.write_text(instructions, "utf-8", "replace")

        lesson, taught = "", {}
        if self.instructions_in_prompt:
            lesson = f"# Standing instructions\n\nThese replace any earlier ones.\n\n{instructions}\n\n# This run"
            taught = {"taught": hashlib.sha256(instructions_file.read_bytes()).hexdigest()}
        own = templates.render(config.prompt_template, invocation.facts, "promptTemplate")
        opening = templates.render(config.bootstrap_prompt_template, invocation.facts, "bootstrapPromptTemplate")
        fresh_prompt = prompt = _joined(lesson, opening, invocation.prompt, invocation.handover, own)
        if session:
            is_known = session.state.get("taught") == taught.get("taught")
            prompt = _joined("" if is_known else lesson, invocation.prompt, own)
        job = Job(
            config=config,
            program=launch.argv[0],
            cwd=Path(launch.cwd),
            env={**launch.env, SKILLS_VARIABLE: str(skills_dir)},
            session=session,
            mcp=invocation.mcp,
            gateway=invocation.gateway,
            folder=folder,
            instructions_file=instructions_file,
            skills_dir=skills_dir,
            prompt=prompt,
            fresh_prompt=fresh_prompt,
            micros_left=invocation.micros_left,
        )
        return job, taught


def charging_each_call(*gateway_providers: Provider, speaks_mcp: bool = True) -> Capabilities:
    return replace(
        CodingAdapter.capabilities, streams_usage=True, gateway_providers=gateway_providers, speaks_mcp=speaks_mcp
    )


def flags(options: Mapping[str, object]) -> list[str]:
    """Those that are set. True is a flag by itself."""
    given = ([flag] if value is True else [flag, str(value)] for flag, value in options.items() if value)
    return [part for each in given for part in each]


def _joined(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]
