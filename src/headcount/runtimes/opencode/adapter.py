"""How OpenCode is configured and started. Its home is the user's, so all that we add goes in one variable."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from headcount.runtimes import environment
from headcount.runtimes.coding import providers
from headcount.runtimes.coding.adapter import CodingAdapter, Command, Job, charging_each_call, flags
from headcount.runtimes.coding.config import CodingConfig
from headcount.runtimes.coding.probe import probe
from headcount.runtimes.contract import Billing, Check, PathText, RuntimeReport, Session, SetupError
from headcount.runtimes.gateway import EVERY_PROVIDER, ModelAccountId
from headcount.runtimes.opencode.transcript import OpenCodeTranscript

_SETTINGS = "OPENCODE_CONFIG_CONTENT"


class OpenCodeConfig(CodingConfig, kw_only=True):
    command: Annotated[PathText, Meta(description="OpenCode's program: a name on PATH, or a path.")] = "opencode"
    model_account_id: ModelAccountId = None
    model: Annotated[str, Meta(max_length=200, description="As provider/model. By default, OpenCode's own choice.")] = (
        ""
    )
    variant: Annotated[
        str, Meta(max_length=100, description="A variant of the model, such as `high` for more thinking.")
    ] = ""
    dangerously_skip_permissions: Annotated[
        bool,
        Meta(
            description="Approve whatever OpenCode would ask about; only what your OpenCode settings deny stays "
            "denied. When off, it is all refused. By default that is only files outside the folder and `.env` "
            "files: commands still run, as the server's user."
        ),
    ] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model and not (providers.provider_of(self.model) and self.model.partition("/")[2]):
            raise ValueError("`model` must be provider/model, such as anthropic/claude-sonnet-4-5")


class OpenCodeAdapter(CodingAdapter[OpenCodeConfig]):
    name = "opencode_local"
    label = "OpenCode"
    capabilities = charging_each_call(*EVERY_PROVIDER)
    config_type = OpenCodeConfig
    transcript_type = OpenCodeTranscript
    tested_version = "1.19.5"
    version_pattern = r"(?m)^(\d+\.\d+\.\d+)$"
    install_hint = "Install it with `npm install -g opencode-ai`, or set `command` to its full path."
    sign_in_hint = "Run `opencode auth login` as the server's user, or set the provider's key in the agent's `env`."
    login_variables = ("XDG_DATA_HOME", "HOME")
    # A list of skill folders would replace the user's own.
    skills_in_prompt = True

    def command(self, job: Job[OpenCodeConfig]) -> Command:
        config = job.config
        options = {
            "--format": "json",
            "--dir": job.cwd,
            # Or it would ask a model for one, and report nothing of that call.
            "--title": "Headcount",
            "--model": config.model,
            "--variant": config.variant,
            "--auto": config.dangerously_skip_permissions,
        }
        arguments = ["run", *flags(options), *config.extra_args]
        return Command(
            arguments,
            resuming=[*arguments, "--session", job.session.id if job.session else ""],
            opened='"sessionID"',
            env={_SETTINGS: msgspec.json.encode(_settings(job)).decode()},
        )

    def resume_arguments(self, config: OpenCodeConfig, session: Session) -> list[str]:
        return flags({"--model": config.model, "--session": session.id})

    def bypasses_gateway(self, config: Mapping[str, Any], provider: str) -> str | None:
        return providers.other_provider(config, provider)

    def account(self, config: Mapping[str, Any]) -> object:
        return [self.name, *providers.account_of(config, self.login_variables)]

    def billing(self, job: Job[OpenCodeConfig]) -> Billing:
        kinds = _credentials(job.config, job.env)
        return kinds.pop() if len(kinds) == 1 else "unknown"

    async def examine(self, report: RuntimeReport, config: OpenCodeConfig, program: str) -> None:
        env = environment.inherited() | config.env
        try:
            _given_settings(env)
        except SetupError as error:
            report.checks.append(Check("settings_unusable", "error", str(error)))
            return
        await super().examine(report, config, program)
        if report.signed_in and (provider := providers.provider_of(config.model)):
            listed = (await probe([program, "models", provider], env)).split()
            if config.model not in listed and any(name.startswith(f"{provider}/") for name in listed):
                hint = f"`opencode models {provider}` lists them."
                report.checks.append(Check("model_unknown", "warn", f"OpenCode lists no model {config.model}.", hint))

    async def is_signed_in(self, config: OpenCodeConfig, program: str, env: Mapping[str, str]) -> bool | None:
        if _credentials(config, env):
            return True
        # A provider that the user's settings describe may have its key there, or need none.
        provider = providers.provider_of(config.model)
        return False if provider and "not found" in await probe([program, "models", provider], env) else None


def _credentials(config: OpenCodeConfig, env: Mapping[str, str]) -> set[Billing]:
    """How the model's provider is paid, or each provider if no model is set. A stored login wins over a variable."""
    provider = providers.provider_of(config.model)
    data = Path(env.get("XDG_DATA_HOME") or Path(env.get("HOME") or Path.home(), ".local/share"))
    kinds: set[Billing] = {
        # Anthropic bills a subscriber by the token for any program but its own.
        "subscription_included" if login.get("type") == "oauth" and name != "anthropic" else "metered_api"
        for name, login in providers.json_in(data / "opencode/auth.json").items()
        if isinstance(login, dict) and provider in ("", name)
    }
    if providers.keys_for(provider, env) and not (provider and kinds):
        kinds.add("metered_api")
    return kinds


def _given_settings(env: Mapping[str, str]) -> tuple[dict[str, Any], "_SharedSettings"]:
    """All that the variable already holds, and the part of it that we add to."""
    try:
        theirs = msgspec.json.decode(env.get(_SETTINGS) or "{}")
        return theirs, msgspec.convert(theirs, _SharedSettings)
    except msgspec.DecodeError as error:
        raise SetupError(
            f"{_SETTINGS} in `env` must be a JSON object of settings, without comments. {error}."
        ) from None


def _settings(job: Job[OpenCodeConfig]) -> dict[str, Any]:
    """Ours, on top of any that the variable already holds. OpenCode merges them with the user's files."""
    theirs, shared = _given_settings(job.env)
    shared.instructions.append(str(job.instructions_file))
    shared.plugin.append(Path(__file__).with_name("plugin.js").as_uri())
    if server := job.mcp:
        headers = {"Authorization": f"Bearer {{env:{server.token_variable}}}"}
        shared.mcp[server.name] = {"type": "remote", "url": server.url, "headers": headers, "enabled": True}
    if gateway := job.gateway:
        entry = shared.provider.setdefault(gateway.provider, {})
        ours = {"baseURL": gateway.versioned_url, "apiKey": f"{{env:{gateway.key_variable}}}"}
        entry["options"] = entry.get("options", {}) | ours
        theirs["enabled_providers"] = [gateway.provider]
    return {**theirs, **msgspec.structs.asdict(shared)}


class _SharedSettings(msgspec.Struct):
    instructions: list[object] = []
    plugin: list[object] = []
    mcp: dict[str, object] = {}
    provider: dict[str, dict[str, Any]] = {}
