"""The options that describe an agent and its runtime, and the request that they add up to."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.commands.variables import VariableOptions, binding_to
from headcount.cli.failure import Failure
from headcount.cli.inputs import NULL, budget_cents, choice, given, is_none, json_object, long_text, option
from headcount.cli.output.words import SECONDS_IN
from headcount.cli.session import Session

ROLES = "ceo, cto, cmo, cfo, security, engineer, designer, pm, qa, devops, researcher or general."


@dataclass(frozen=True, kw_only=True)
class RuntimeOptions(VariableOptions):
    command: Annotated[str | None, option("LINE", "The command line to run. No shell is involved.")] = None
    cwd: Annotated[str | None, option("DIR", "The working folder. By default the agent has its own.")] = None
    model: Annotated[str | None, option("NAME", "The model of a coding agent.")] = None
    model_account: Annotated[str | None, option("NAME", "Call models through the gateway with it, or none.")] = None
    instructions: Annotated[str | None, option("TEXT", "A coding agent's standing orders, or - for stdin.")] = None
    instructions_file: Annotated[Path | None, option("FILE", "Copy the instructions from a file.")] = None
    timeout: Annotated[int | None, option("SECONDS", "How long a run may take. 0 means no limit.")] = None
    call: Annotated[str | None, option("URL", "What an http agent's requests go to.")] = None
    header: Annotated[list[str] | None, option("NAME=VALUE", "A header of those requests; repeatable.")] = None
    secret_header: Annotated[list[str] | None, option("NAME=SECRET[@N]", "Bind a header to a stored secret.")] = None
    unset_header: Annotated[list[str] | None, option("NAME", "Remove a header; repeatable.")] = None
    config: Annotated[str | None, option("JSON", "Any of the adapter's settings, or @FILE. Other options win.")] = None

    def adapter_config(self, cli: Session, adapter: str, stored: Json) -> Json:
        config = json_object("--config", self.config) or {}
        instructions = long_text(self.instructions, self.instructions_file)
        config |= given(model=self.model, instructions=instructions, url=self.call)
        if (account := self.model_account) is not None:
            config["modelAccountId"] = None if is_none(account) else cli.names.model_account(account)["id"]
        if self.timeout is not None:
            config |= {"timeoutMs": self.timeout * 1000} if adapter == "http" else {"timeoutSec": self.timeout}
        if self.header or self.secret_header or self.unset_header:
            config["headers"] = self._headers(cli, config.get("headers", stored.get("headers")) or {})
        # A relative path means something only on this machine.
        is_local = cli.api.connection.is_local
        if self.cwd is not None:
            config["cwd"] = _absolute(self.cwd) if self.cwd and is_local else self.cwd
        if self.command is not None:
            program, *arguments = _words(self.command)
            if is_local and "/" in program and not config.get("cwd", stored.get("cwd")):
                program = _absolute(program)
            config |= {"command": program} | _arguments_for(adapter, arguments)
        if self.changes_variables:
            if not isinstance(before := config.get("env", stored.get("env")) or {}, dict):
                raise Failure("In --config, env must be a JSON object.")
            config["env"] = self.variables(cli, before)
        return config

    def _headers(self, cli: Session, before: object) -> Json:
        if not isinstance(before, dict):
            raise Failure("In --config, headers must be a JSON object.")
        headers = dict(before)
        for name in self.unset_header or ():
            if headers.pop(name, None) is None:
                raise Failure(f"It has no header {name}.")
        for settings, is_secret in ((self.header, False), (self.secret_header, True)):
            for name, has_value, value in (setting.partition("=") for setting in settings or ()):
                if not has_value:
                    raise Failure("Write a header as NAME=VALUE, or with --secret-header as NAME=SECRET.")
                headers[name] = binding_to(cli, value) if is_secret else value
        return headers


@dataclass(frozen=True, kw_only=True)
class AgentOptions(RuntimeOptions):
    adapter: Annotated[str | None, option("TYPE", "The runtime, from `adapter list`. At first, process.")] = None
    role: Annotated[str | None, option("ROLE", ROLES, "--role")] = None
    title: Annotated[str | None, option("TEXT", "A job title.")] = None
    capabilities: Annotated[str | None, option("TEXT", "What it is good at, for colleagues to read.")] = None
    manager: Annotated[str | None, option("AGENT", "Whom it reports to, or board.")] = None
    budget: inputs.Budget = None
    can_hire: Annotated[bool | None, Option("--can-hire/--cannot-hire", help="May propose new agents.")] = None
    can_assign: Annotated[bool | None, Option("--can-assign/--cannot-assign", help="May give others work.")] = None
    max_runs: Annotated[int | None, Option(min=1, max=50, metavar="N", help="Runs at the same time.")] = None
    wakes: Annotated[bool | None, Option("--wakes/--no-wakes", help="Off, events wait for its timer.")] = None
    timer: Annotated[str | None, option("SPAN", "Wake it every so often, such as 90s, 15m or 2h, or none.")] = None
    wake_when_idle: Annotated[
        bool | None, Option("--wake-when-idle/--skip-when-idle", help="Whether a tick with nothing to do is a run.")
    ] = None
    context: Annotated[Literal["thin", "fat"] | None, option("MODE", "thin gives pointers, fat the facts.")] = None
    cheap_model: Annotated[str | None, option("NAME", "The model of runs that only report, or none.")] = None
    account: Annotated[str | None, option("NAME", "Agents with the same one share a rate limit, or none.")] = None
    pool: Annotated[str | None, option("POOL", "Run it on the workers of this pool, or none.")] = None

    def body(self, cli: Session, stored: Json) -> Json:
        """`stored` is the agent as it is, and is empty for a new one."""
        adapter = choice(self.adapter)
        config = self.adapter_config(
            cli, adapter or stored.get("adapterType", "process"), stored.get("adapterConfig", {})
        )
        heartbeat = given(maxConcurrentRuns=self.max_runs, wakeOnDemand=self.wakes, wakeWhenIdle=self.wake_when_idle)
        runtime = given(
            heartbeat=heartbeat | _timer(self.timer) or None,
            contextMode=self.context,
            modelProfiles=_profiles(self.cheap_model, stored.get("runtimeConfig", {})),
            account=NULL if self.account is not None and is_none(self.account) else self.account,
            pool=NULL if self.pool is not None and is_none(self.pool) else self.pool,
        )
        return given(
            role=choice(self.role),
            title=self.title,
            capabilities=long_text(self.capabilities),
            reportsTo=NULL if self.manager == "board" else inputs.reference(cli, "agent", self.manager),
            budgetMonthlyCents=budget_cents(self.budget),
            adapterType=adapter,
            adapterConfig=config or None,
            permissions=given(canCreateAgents=self.can_hire, canAssignTasks=self.can_assign) or None,
            runtimeConfig=runtime or None,
        )


def _timer(typed: str | None) -> Json:
    if typed is None:
        return {}
    if is_none(typed) or typed.lower() == "off":
        return {"enabled": False}
    if not (span := re.fullmatch(r"([0-9]{1,8})([smhd]?)", typed)):
        raise Failure(f'"{typed}" is not an interval. Write 90s, 15m, 2h, 1d or none.')
    seconds = int(span[1]) * SECONDS_IN[span[2] or "s"]
    return {"enabled": True, "intervalSec": seconds} if seconds else {"enabled": False}


def _profiles(model: str | None, runtime_config: Json) -> Any:
    """The API replaces the cheap profile whole, so its other settings are sent again."""
    if model is None:
        return None
    stored = runtime_config.get("modelProfiles", {}).get("cheap", {}).get("adapterConfig", {})
    others = {name: value for name, value in stored.items() if name != "model"}
    if is_none(model):
        return {"cheap": {"adapterConfig": others}} if others else NULL
    return {"cheap": {"adapterConfig": others, "model": model}}


def _words(command_line: str) -> list[str]:
    try:
        return shlex.split(command_line) or [""]
    except ValueError as error:
        raise Failure(f"--command cannot be split into words: {str(error).lower()}.") from None


def _arguments_for(adapter: str, arguments: list[str]) -> Json:
    """A coding program's own arguments come first, so those typed here can only be options that follow them."""
    if adapter in ("process", "acp"):
        return {"args": arguments}
    if arguments and not arguments[0].startswith("-"):
        raise Failure(
            f"For {adapter}, --command is the program itself, and then only options. "
            "To start it through another program, such as npx, name a script that does so."
        )
    return {"extraArgs": arguments} if arguments else {}


def _absolute(path: str) -> str:
    return path if path.startswith("~") else str(Path(path).absolute())
