"""How an ACP agent is configured, started and tested."""

import os
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, ClassVar

import msgspec
from msgspec import Meta, field

from headcount.runtimes import environment
from headcount.runtimes.acp.order import Order, PermissionMode
from headcount.runtimes.bridge.trial import try_bridge
from headcount.runtimes.coding.adapter import Bridge, CodingAdapter, CodingConfigT, Job
from headcount.runtimes.coding.config import CodingConfig
from headcount.runtimes.contract import Check, PathText, RuntimeReport
from headcount.runtimes.local import Argument


class AcpBase(CodingAdapter[CodingConfigT]):
    """For the adapters whose program is driven over the protocol."""

    bridge_module: ClassVar[str] = "headcount.runtimes.acp.bridge"
    instructions_in_prompt = skills_in_prompt = True

    @abstractmethod
    def order(self, config: CodingConfigT, program: str) -> Order:
        """What does not depend on the run."""

    def variables(self, config: CodingConfigT) -> dict[str, str]:
        return {}

    def command(self, job: Job[CodingConfigT]) -> Bridge:
        order = msgspec.structs.replace(
            self.order(job.config, job.program),
            prompt=job.prompt,
            fresh_prompt=job.fresh_prompt,
            session=job.session,
            mcp=job.mcp,
        )
        return Bridge(self.bridge_module, order, self.variables(job.config))

    async def examine(self, report: RuntimeReport, config: CodingConfigT, program: str) -> None:
        """It opens a session and sends no prompt, which shows whether the login, the model and the mode are taken."""
        env = environment.inherited() | config.env
        with TemporaryDirectory() as empty:
            folder = os.path.expanduser(config.cwd)  # noqa: PTH111
            cwd = folder if Path(folder).is_absolute() and os.path.isdir(folder) else empty  # noqa: PTH112
            greeting, result = await try_bridge(self.bridge_module, self.order(config, program), env, cwd)
        error = result.error
        if greeting is None:
            report.installed = False
            message = f"{program} did not answer as {self.label}. {error}"
            report.checks.append(Check("wrong_program", "error", message, self.install_hint))
            return
        report.version = greeting.version[:100] or None
        if error:
            report.signed_in = False if result.code == "auth_failed" else None
            hint = self.sign_in_hint if report.signed_in is False else None
            report.checks.append(Check("session_refused", "error", error, hint))
        else:
            message = "It opened a session. Only a run shows whether its credentials are accepted."
            report.checks.append(Check("session_opened", "info", message))
        if not greeting.loads_sessions:
            message = "It cannot load sessions, so each run starts anew, with a hand-over note."
            report.checks.append(Check("no_sessions", "warn", message))
        if not greeting.takes_mcp:
            report.checks.append(Check("no_mcp", "info", "It takes no MCP server over HTTP, so it will use the API."))
        report.checks += self.set_up_checks(config, report.version)


class AcpConfig(CodingConfig, kw_only=True):
    ignored: ClassVar[frozenset[str]] = CodingConfig.ignored - {"args", "agentCommand", "acpAgentCommand"}
    refused: ClassVar[frozenset[str]] = CodingConfig.refused - {"permissionMode"}

    command: Annotated[PathText, Meta(description="The agent's program: a name on PATH, or a path.")] = ""
    args: Annotated[
        list[Argument], Meta(max_length=200, description="The arguments that start it as an ACP agent, such as `acp`.")
    ] = field(default_factory=list)
    mode: Annotated[
        str, Meta(max_length=200, description="One of the agent's session modes. By default, its own choice.")
    ] = ""
    auth_method: Annotated[
        str, Meta(max_length=200, description="One of its ways to sign in, if it must be told. None may need a person.")
    ] = ""
    permission_mode: Annotated[
        PermissionMode,
        Meta(
            description="The answer when the agent asks for permission. `approve-all` lets it run any command and "
            "edit any file that the server's user can, `approve-reads` only read and search, and `deny-all` nothing. "
            "What it does without asking is up to its own settings."
        ),
    ] = "approve-all"


class AcpAdapter(AcpBase[AcpConfig]):
    name = "acp"
    label = "ACP agent"
    config_type = AcpConfig
    install_hint = "Set `command` and `args` to what starts the agent in its ACP mode, such as `opencode` and `acp`."
    sign_in_hint = "Sign in with the agent's own program as the server's user, or put its key in the agent's `env`."

    def order(self, config: AcpConfig, program: str) -> Order:
        return Order(
            argv=[program, *config.args, *config.extra_args],
            model=config.model,
            mode=config.mode,
            auth_method=config.auth_method,
            permission_mode=config.permission_mode,
        )

    def account(self, config: Mapping[str, Any]) -> object:
        """Which variable holds its key is unknown, so agents share an account only if they are started alike."""
        return [self.name, *(config.get(key) for key in ("command", "args", "env"))]
