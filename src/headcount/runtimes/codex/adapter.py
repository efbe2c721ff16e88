"""How Codex is configured and started. Its home is the user's, so all that we add goes by flag or in the prompt."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from headcount.runtimes.codex.transcript import CodexTranscript
from headcount.runtimes.coding.adapter import CodingAdapter, Command, Job, charging_each_call, flags
from headcount.runtimes.coding.config import CodingConfig
from headcount.runtimes.coding.probe import probe
from headcount.runtimes.contract import PathText, Session, SetupError
from headcount.runtimes.gateway import ModelAccountId


class CodexConfig(CodingConfig, kw_only=True):
    ignored: ClassVar[frozenset[str]] = CodingConfig.ignored | {"mode", "outputInactivityTimeoutMs"}
    aliases: ClassVar[Mapping[str, str]] = {
        "reasoningEffort": "modelReasoningEffort",
        "dangerouslyBypassSandbox": "dangerouslyBypassApprovalsAndSandbox",
    }

    command: Annotated[PathText, Meta(description="Codex's program: a name on PATH, or a path.")] = "codex"
    model_account_id: ModelAccountId = None
    model_reasoning_effort: Annotated[
        Literal["", "minimal", "low", "medium", "high", "xhigh"],
        Meta(description="How hard the model thinks. By default, the program's own choice."),
    ] = ""
    search: Annotated[bool, Meta(description="Let the model search the live web.")] = False
    fast_mode: Annotated[
        bool, Meta(description="Ask for the faster tier. It costs more than the list price that is recorded.")
    ] = False
    dangerously_bypass_approvals_and_sandbox: Annotated[
        bool,
        Meta(
            description="Let the agent run any command and edit any file that the server's user can. When off, "
            "Codex's sandbox lets it read everything and use the network, but write only to its folder, "
            "its repository and temporary folders."
        ),
    ] = True


class CodexAdapter(CodingAdapter[CodexConfig]):
    name = "codex_local"
    label = "Codex"
    capabilities = charging_each_call("openai")
    config_type = CodexConfig
    transcript_type = CodexTranscript
    tested_version = "0.177.3"
    version_pattern = r"codex-cli (\d+\.\d+\.\d+)"
    install_hint = "Install it with `npm install -g @openai/codex`, or set `command` to its full path."
    sign_in_hint = "Run `codex login` as the server's user, or set OPENAI_API_KEY in the agent's `env`."
    key_variables = ("CODEX_API_KEY", "OPENAI_API_KEY")
    login_variables = ("CODEX_HOME", "HOME")
    address_variables = ("OPENAI_BASE_URL",)
    instructions_in_prompt = skills_in_prompt = True

    def command(self, job: Job[CodexConfig]) -> Command:
        arguments = [
            *("exec", "--json", "--skip-git-repo-check"),
            # Or a resumed session would work in the folder that it began in.
            *flags({"--cd": job.cwd, "--model": job.config.model}),
            *_permissions(job),
            *(part for key, value in _settings(job).items() if value is not None for part in _setting(key, value)),
            *job.config.extra_args,
        ]
        # Codex reads a key from no other variable.
        key = next((job.env[name] for name in self.key_variables if job.env.get(name)), None)
        return Command(
            [*arguments, "-"],
            resuming=[*arguments, "resume", job.session.id if job.session else "", "-"],
            opened='"thread.started"',
            env={"CODEX_API_KEY": key} if key else {},
            tap="headcount.runtimes.codex.tap",
        )

    def resume_arguments(self, config: CodexConfig, session: Session) -> list[str]:
        return ["resume", *flags({"--model": config.model}), session.id]

    async def is_signed_in(self, config: CodexConfig, program: str, env: Mapping[str, str]) -> bool | None:
        if self.has_key(env):
            return True
        answer = await probe([program, "login", "status"], env)
        return False if "Not logged in" in answer else "Logged in" in answer or None


def _settings(job: Job[CodexConfig]) -> dict[str, object]:
    config = job.config
    if re.match(r"[^/]*//[^/]*@", job.env.get("OPENAI_BASE_URL", "")):
        raise SetupError("OPENAI_BASE_URL goes on Codex's command line, so it cannot hold a user or a password.")
    settings: dict[str, object] = {
        "model_reasoning_effort": config.model_reasoning_effort or None,
        "web_search": "live" if config.search else None,
        "service_tier": "fast" if config.fast_mode else None,
        "openai_base_url": job.env.get("OPENAI_BASE_URL") or None,
        # A user's stricter policy would hide the run's token from the agent's commands.
        "shell_environment_policy.inherit": "all",
        "shell_environment_policy.ignore_default_excludes": True,
        # It would write the environment, secrets included, to a file in the user's home.
        "features.shell_snapshot": False,
        # With no provider to reach, it would wait for good.
        "features.unbounded_connection_retries": False,
    }
    if gateway := job.gateway:
        # A provider of our own, because the built-in one would use the login and try a WebSocket first.
        provider = {"name": "Headcount", "base_url": gateway.base_url, "env_key": gateway.key_variable}
        settings |= {f"model_providers.headcount.{key}": value for key, value in provider.items()}
        settings["model_provider"] = "headcount"
    if server := job.mcp:
        connection = {
            "url": server.url,
            "bearer_token_env_var": server.token_variable,
            "default_tools_approval_mode": "approve",
        }
        settings |= {f"mcp_servers.{server.name}.{key}": value for key, value in connection.items()}
    return settings


def _setting(key: str, value: object) -> list[str]:
    return ["--config", f"{key}={json.dumps(value, ensure_ascii=False)}"]


def _permissions(job: Job[CodexConfig]) -> list[str]:
    if job.config.dangerously_bypass_approvals_and_sandbox:
        return ["--dangerously-bypass-approvals-and-sandbox"]
    return [
        *("--sandbox", "workspace-write"),
        *_setting("approval_policy", "never"),
        *_setting("sandbox_workspace_write.network_access", True),
        *(part for folder in _git_folders(job.cwd) for part in ("--add-dir", str(folder))),
    ]


def _git_folders(cwd: Path) -> list[Path]:
    """Where a commit writes. The sandbox keeps these read-only unless they are named."""
    entry = next((found for folder in (cwd, *cwd.parents) if (found := folder / ".git").exists()), None)
    if entry is None or not entry.is_file():
        return [entry] if entry else []
    own = (entry.parent / entry.read_text(errors="replace").removeprefix("gitdir:").strip()).resolve()
    # The agent can rewrite that file, so it counts only if git's own record points back at it.
    record = own / "gitdir"
    if own.parent.name != "worktrees" or not record.is_file():
        return []
    is_ours = (own / record.read_text(errors="replace").strip()).resolve() == entry.resolve()
    return [own, own.parents[1]] if is_ours else []
