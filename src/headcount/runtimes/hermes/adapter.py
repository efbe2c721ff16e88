"""How Hermes is configured and started. Only over ACP does it take a long prompt, and an MCP server for one run."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from headcount.runtimes.acp.adapter import AcpBase
from headcount.runtimes.acp.order import Order
from headcount.runtimes.coding.adapter import charging_each_call
from headcount.runtimes.coding.config import CodingConfig
from headcount.runtimes.contract import PathText, Session


class HermesConfig(CodingConfig, kw_only=True):
    # Hermes takes no toolsets over ACP.
    refused: ClassVar[frozenset[str]] = CodingConfig.refused | {"toolsets", "enabledToolsets"}
    ignored: ClassVar[frozenset[str]] = CodingConfig.ignored | {
        *("worktreeMode", "checkpoints", "verbose", "quiet", "paperclipApiUrl")
    }
    aliases: ClassVar[Mapping[str, str]] = {"hermesCommand": "command"}

    command: Annotated[PathText, Meta(description="Hermes's program: a name on PATH, or a path.")] = "hermes"
    provider: Annotated[
        str,
        Meta(max_length=200, description="Who serves the model, such as `openrouter`. By default, its choice."),
    ] = ""
    max_turns_per_run: Annotated[
        int, Meta(ge=0, le=100_000, description="Stop a run that goes on after this many model calls. 0 sets no limit.")
    ] = 0
    persist_session: Annotated[bool, Meta(description="Carry a conversation on from run to run.")] = True
    dangerously_skip_permissions: Annotated[
        bool,
        Meta(
            description="Let the agent run any command and edit any file that the server's user can. When off, its "
            "editing tools and the commands that Hermes deems dangerous are refused, but other commands still run."
        ),
    ] = True


class HermesAdapter(AcpBase[HermesConfig]):
    name = "hermes_local"
    label = "Hermes"
    capabilities = charging_each_call()
    config_type = HermesConfig
    bridge_module = "headcount.runtimes.hermes.bridge"
    tested_version = "0.19.0"
    install_hint = "Install it with `pipx install 'hermes-agent[acp,mcp]'`, or set `command` to its full path."
    sign_in_hint = "Run `hermes model` as the server's user, or set the provider's key in the agent's `env`."
    key_variables = ("OPENROUTER_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY")
    login_variables = ("HERMES_HOME", "HOME")

    def order(self, config: HermesConfig, program: str) -> Order:
        return Order(
            argv=[program, *config.extra_args, "acp"],
            model="" if config.model == "auto" else config.model,
            provider="" if config.provider == "auto" else config.provider,
            max_turns=config.max_turns_per_run,
            keeps_session=config.persist_session,
            permission_mode="approve-all" if config.dangerously_skip_permissions else "deny-all",
        )

    def variables(self, config: HermesConfig) -> dict[str, str]:
        # Or it may have a model judge each command that looks dangerous.
        return {"HERMES_YOLO_MODE": "1"} if config.dangerously_skip_permissions else {}

    def account(self, config: Mapping[str, Any]) -> object:
        return [super().account(config), config.get("provider"), config.get("extraArgs")]

    def resume_arguments(self, config: HermesConfig, session: Session) -> list[str]:
        return [*config.extra_args, "chat", "--resume", session.id]
