"""What a run tells the gateway's agent, and in which of its sessions."""

import shlex

from headcount.runtimes import templates
from headcount.runtimes.coding.teaching import BUILT_IN_SKILLS
from headcount.runtimes.contract import Invocation
from headcount.runtimes.openclaw.config import OpenClawConfig
from headcount.runtimes.openclaw.order import Turn

_PREAMBLE = (
    "In this session you are an agent in a company that runs on Headcount. Nobody watches it or answers questions in "
    "it: others see only what you record in Headcount. Your run ends when you stop, so wait for the commands and the "
    "subagents that you need. You lack Headcount's MCP tools, so use its API, as the guide below describes."
)
_ACCESS = (
    "# Reaching Headcount\n\nYour shell does not have this run's variables. Begin each command that calls the API with "
    "this line. The lines of earlier runs no longer work."
)
_VARIABLES = ("API_URL", "API_KEY", "AGENT_ID", "COMPANY_ID", "RUN_ID", "RUN_MODE", "TASK_ID", "WAKE_REASON")
# Names the run that last began the fixed conversation anew.
_GENERATION = "openclaw-generation"


def turn_of(invocation: Invocation[OpenClawConfig]) -> Turn:
    config = invocation.config
    extra = templates.render_json(config.payload_template, invocation.facts, "payloadTemplate")
    own = [templates.render(config.prompt_template, invocation.facts, "promptTemplate")]
    own += [extra.pop("message", ""), extra.pop("text", ""), _access(invocation)]
    guide = (BUILT_IN_SKILLS / "headcount" / "SKILL.md").read_text("utf-8").partition("\n---\n")[2]
    parameters = {"timeout": config.timeout_sec, **extra, **({"agentId": config.agent_id} if config.agent_id else {})}
    parameters["extraSystemPrompt"] = _joined(_PREAMBLE, guide, config.instructions, extra.get("extraSystemPrompt", ""))
    saved_key, fresh_key = _session_keys(invocation)
    return Turn(
        run_id=invocation.env["PAPERCLIP_RUN_ID"],
        parameters=parameters,
        saved_key=saved_key,
        message=_joined(invocation.prompt, *own),
        fresh_key=fresh_key,
        fresh_message=_joined(invocation.prompt, invocation.handover, *own),
    )


def _access(invocation: Invocation[OpenClawConfig]) -> str:
    env = dict(invocation.env)
    env["PAPERCLIP_API_URL"] = invocation.config.api_url.rstrip("/") or env["PAPERCLIP_API_URL"]
    names = (name for short in _VARIABLES if (name := f"PAPERCLIP_{short}") in env)
    return f"{_ACCESS}\n\n```sh\nexport {' '.join(f'{name}={shlex.quote(env[name])}' for name in names)}\n```"


def _session_keys(invocation: Invocation[OpenClawConfig]) -> tuple[str | None, str]:
    """The key to resume, if any, and the one for a new conversation. A reset takes a new key, and erases nothing."""
    config, run_id = invocation.config, invocation.env["PAPERCLIP_RUN_ID"]
    saved = invocation.session.id if invocation.session else ""
    scope = f"agent:{config.agent_id}:" if config.agent_id else ""
    if config.session_key_strategy != "fixed":
        prefix = f"{scope}headcount:{config.session_key_strategy}:"
        return saved if saved.startswith(prefix) else None, prefix + run_id

    name = config.session_key or f"headcount:agent:{invocation.env['PAPERCLIP_AGENT_ID']}"
    key = name if name.startswith("agent:") else scope + name
    generation = invocation.agent_dir / _GENERATION
    if invocation.ends_session:
        invocation.agent_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        generation.write_text(f"{key}:{run_id}")
    if generation.exists() and (latest := generation.read_text()).rpartition(":")[0] == key:
        key = latest
    return key if saved == key else None, key


def _joined(*parts: object) -> str:
    return "\n\n".join(text for part in parts if (text := str(part).strip()))
