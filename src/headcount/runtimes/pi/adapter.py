"""How Pi is configured and started. Its home is the user's, so all that we add goes by flag."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from headcount.runtimes.coding import providers
from headcount.runtimes.coding.adapter import CodingAdapter, Command, Job, charging_each_call, flags
from headcount.runtimes.coding.config import CodingConfig
from headcount.runtimes.coding.probe import probe
from headcount.runtimes.contract import PathText, Session
from headcount.runtimes.gateway import EVERY_PROVIDER, ModelAccountId
from headcount.runtimes.pi.transcript import PiTranscript

# The updates hold fragments, and the others repeat whole messages.
_OMITTED = ("message_update", "tool_execution_update", "message_start", "turn_end", "agent_end")


class PiConfig(CodingConfig, kw_only=True):
    command: Annotated[PathText, Meta(description="Pi's program: a name on PATH, or a path.")] = "pi"
    model_account_id: ModelAccountId = None
    model: Annotated[str, Meta(max_length=200, description="As provider/model. By default, Pi's own choice.")] = ""
    thinking: Annotated[
        Literal["", "off", "minimal", "low", "medium", "high", "xhigh"],
        Meta(description="How hard the model thinks. By default, Pi's own choice."),
    ] = ""


class PiAdapter(CodingAdapter[PiConfig]):
    name = "pi_local"
    label = "Pi"
    caveat = "Pi asks for no permission: the agent may run any command and edit any file that the server's user can."
    capabilities = charging_each_call(*EVERY_PROVIDER)
    config_type = PiConfig
    transcript_type = PiTranscript
    tested_version = "0.73.1"
    version_pattern = r"(?m)^(\d+\.\d+\.\d+)$"
    install_hint = "Install it with `npm install -g @mariozechner/pi-coding-agent`, or set `command` to its full path."
    sign_in_hint = "Run `pi` as the server's user and type /login, or set the provider's key in the agent's `env`."
    login_variables = ("PI_CODING_AGENT_DIR", "HOME")

    def command(self, job: Job[PiConfig]) -> Command:
        options = {
            "--mode": "json",
            "--model": job.config.model,
            "--thinking": job.config.thinking,
            "--append-system-prompt": job.instructions_file,
            "--skill": job.skills_dir,
            "--extension": Path(__file__).with_name("extension.js"),
        }
        arguments = ["--print", *_users_own_instructions(job), *flags(options), *job.config.extra_args]
        env = {"HEADCOUNT_MCP": json.dumps(asdict(job.mcp))} if job.mcp else {}
        arguments += flags({"--extension": job.mcp and Path(__file__).with_name("mcp.js")})
        if gateway := job.gateway:
            url = gateway.versioned_url if gateway.provider == "google" else gateway.base_url
            env["HEADCOUNT_GATEWAY"] = json.dumps([gateway.provider, url, gateway.key_variable])
        return Command(
            arguments,
            resuming=[*arguments, "--session", job.session.id if job.session else ""],
            opened='{"type":"session"',
            env=env,
            omit_lines=tuple(f'{{"type":"{kind}"' for kind in _OMITTED),
        )

    def resume_arguments(self, config: PiConfig, session: Session) -> list[str]:
        return flags({"--model": config.model, "--session": session.id})

    def bypasses_gateway(self, config: Mapping[str, Any], provider: str) -> str | None:
        return providers.other_provider(config, provider)

    def account(self, config: Mapping[str, Any]) -> object:
        return [self.name, *providers.account_of(config, self.login_variables)]

    async def is_signed_in(self, config: PiConfig, program: str, env: Mapping[str, str]) -> bool | None:
        """It lists the models of only those providers for which it has credentials."""
        provider = providers.provider_of(config.model)
        answer = await probe([program, "--list-models", *([provider] if provider else [])], env)
        if re.search(r"(?m)^provider\s+model\b", answer):
            return not provider or bool(re.search(rf"(?mi)^{re.escape(provider)}\s", answer))
        return False if "No models" in answer else None


def _users_own_instructions(job: Job[PiConfig]) -> list[str]:
    """Pi stops looking for this file once it is given instructions by flag."""
    home = job.env.get("HOME") or str(Path.home())
    own = re.sub(r"^~(?=/|$)", lambda _: home, job.env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")
    files = (job.cwd / folder / "APPEND_SYSTEM.md" for folder in (".pi", own))
    return flags({"--append-system-prompt": next((file for file in files if file.is_file()), None)})
