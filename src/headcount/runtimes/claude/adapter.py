"""How Claude Code is configured and started."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from headcount.base.money import MICROS_PER_DOLLAR
from headcount.runtimes.claude.transcript import ClaudeTranscript
from headcount.runtimes.coding.adapter import CodingAdapter, Command, Job, charging_each_call, flags
from headcount.runtimes.coding.config import CodingConfig
from headcount.runtimes.coding.probe import probe
from headcount.runtimes.contract import Billing, McpServer, PathText, Session
from headcount.runtimes.gateway import RIVAL_VARIABLES, ModelAccountId
from headcount.runtimes.stream import Notes

# Claude Code will not skip permissions as root, so there its working tools are allowed by name.
_WORKING_TOOLS = "Agent,Bash,Edit,Glob,Grep,Monitor,NotebookEdit,Read,Skill,WebFetch,WebSearch,Write"


class ClaudeConfig(CodingConfig, kw_only=True):
    ignored: ClassVar[frozenset[str]] = CodingConfig.ignored | {"chrome", "mode"}

    command: Annotated[PathText, Meta(description="Claude Code's program: a name on PATH, or a path.")] = "claude"
    model_account_id: ModelAccountId = None
    effort: Annotated[
        Literal["", "low", "medium", "high", "xhigh", "max"],
        Meta(description="How hard the model thinks. By default, the program's own choice."),
    ] = ""
    max_turns_per_run: Annotated[
        int, Meta(ge=0, le=100_000, description="Model turns that one run may take. 0 means no limit.")
    ] = 0
    dangerously_skip_permissions: Annotated[
        bool,
        Meta(
            description="Let the agent run any command and edit any file that the server's user can. "
            "When off, it may use Headcount's tools and what your Claude Code settings allow."
        ),
    ] = True


class ClaudeAdapter(CodingAdapter[ClaudeConfig]):
    name = "claude_local"
    label = "Claude Code"
    capabilities = charging_each_call("anthropic")
    config_type = ClaudeConfig
    tested_version = "2.1.358"
    version_pattern = r"(\d+\.\d+\.\d+)\S* \(Claude Code\)"
    install_hint = "Install it with `npm install -g @anthropic-ai/claude-code`, or set `command` to its full path."
    sign_in_hint = "Run `claude auth login` as the server's user, or set ANTHROPIC_API_KEY in the agent's `env`."
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
    login_variables = ("CLAUDE_CONFIG_DIR", "HOME")
    address_variables = ("ANTHROPIC_BASE_URL",)
    skills_path = ".claude/skills"

    def command(self, job: Job[ClaudeConfig]) -> Command:
        config, left = job.config, job.micros_left.get(self.billing(job))
        arguments = [
            *("--print", "--output-format", "stream-json", "--verbose"),
            # Only the partial messages have a call's final output count.
            "--include-partial-messages",
            *("--add-dir", str(job.folder)),
            *("--append-system-prompt-file", str(job.instructions_file)),
            # Or a resumed session would keep the instructions that it began with.
            *("--system-prompt-snapshot", "off"),
            *_connection(job),
            *_through_gateway(job),
            *_permissions(config, job.mcp),
            *flags({"--model": config.model, "--effort": config.effort, "--max-turns": config.max_turns_per_run}),
            *flags({"--max-budget-usd": left and f"{left / MICROS_PER_DOLLAR:.6f}"}),
            *config.extra_args,
        ]
        return Command(
            arguments,
            resuming=[*arguments, *flags({"--resume": job.session and job.session.id})],
            opened='"subtype":"init"',
            omit_lines='{"type":"stream_event","event":{"type":"content_block_',
        )

    def billing(self, job: Job[ClaudeConfig]) -> Billing:
        return "metered_api" if job.env.get("ANTHROPIC_API_KEY") or job.env.get("ANTHROPIC_AUTH_TOKEN") else "unknown"

    def transcript(self, run_dir: Path) -> ClaudeTranscript:
        return ClaudeTranscript(Notes.of(run_dir))

    def resume_arguments(self, config: ClaudeConfig, session: Session) -> list[str]:
        return flags({"--model": config.model, "--resume": session.id})

    async def is_signed_in(self, config: ClaudeConfig, program: str, env: Mapping[str, str]) -> bool | None:
        found = re.search(r'"loggedIn":\s*(true|false)', await probe([program, "auth", "status"], env))
        return found[1] == "true" if found else None


def _connection(job: Job[ClaudeConfig]) -> list[str]:
    """Beside the user's own MCP servers, and in place of one of the same name."""
    if (server := job.mcp) is None:
        return []
    headers = {"Authorization": f"Bearer ${{{server.token_variable}}}"}
    # Without `alwaysLoad`, the model must spend a turn searching for the tools.
    entry = {"type": "http", "url": server.url, "headers": headers, "alwaysLoad": True}
    return ["--mcp-config", str(job.write("mcp.json", {"mcpServers": {server.name: entry}}))]


def _through_gateway(job: Job[ClaudeConfig]) -> list[str]:
    """The `env` in a user's or a repository's settings wins over the real one, and only this wins over those."""
    if (gateway := job.gateway) is None:
        return []
    env = dict.fromkeys(RIVAL_VARIABLES[gateway.provider], "") | {"ANTHROPIC_BASE_URL": gateway.base_url}
    # The token gets through even beside a key from those settings, and stays out of this file.
    settings = {"env": env, "apiKeyHelper": "printenv PAPERCLIP_API_KEY"}
    return ["--settings", str(job.write("settings.json", settings))]


def _permissions(config: ClaudeConfig, server: McpServer | None) -> list[str]:
    if config.dangerously_skip_permissions and os.geteuid() != 0:
        return ["--dangerously-skip-permissions"]
    allowed = _WORKING_TOOLS if config.dangerously_skip_permissions else "Skill"
    return ["--allowedTools", f"{allowed},mcp__{server.name}" if server else allowed, "--permission-mode", "dontAsk"]
