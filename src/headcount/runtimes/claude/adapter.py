"""How Claude Code is configured, started and checked."""

import asyncio
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta

from headcount.runtimes import environment
from headcount.runtimes.claude.transcript import ClaudeTranscript
from headcount.runtimes.coding import CodingConfig, gather_skills, probe, system_prompt
from headcount.runtimes.contract import (
    Capabilities,
    Check,
    Invocation,
    McpServer,
    PathText,
    RuntimeReport,
    Session,
    SetupError,
)
from headcount.runtimes.local import LocalAdapter
from headcount.runtimes.supervisor.protocol import SCRATCH, Launch, read_json, write_json

TESTED_VERSION = "2.1.358"

_KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_RESUMED = "resumed.json"
# Claude Code will not skip permissions as root, so there its working tools are allowed by name.
_WORKING_TOOLS = "Agent,Bash,Edit,Glob,Grep,Monitor,NotebookEdit,Read,Skill,WebFetch,WebSearch,Write"


class ClaudeConfig(CodingConfig, kw_only=True):
    # Paperclip's sandbox and permission keys are not here: a restriction that we would not enforce is refused.
    ignored: ClassVar[frozenset[str]] = frozenset(
        {"args", "chrome", "promptTemplate", "bootstrapPromptTemplate", "workspaceStrategy", "workspaceRuntime"}
        | {"engine", "mode", "agentCommand", "stateDir", "warmHandleIdleMs"}
        | {"acpMode", "acpAgentCommand", "acpStateDir", "acpWarmHandleIdleMs"}
        | {"instructionsBundleMode", "instructionsRootPath", "instructionsEntryFile"}
        | {"paperclipSkillSync", "paperclipRuntimeSkills"}
        | {"helloProbeTimeoutSec", "terminalResultCleanupGraceMs", "managedAiConnection"}
    )

    command: Annotated[PathText, Meta(description="Claude Code's program: a name on PATH, or a path.")] = "claude"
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


class ClaudeAdapter(LocalAdapter[ClaudeConfig]):
    name = "claude_local"
    label = "Claude Code"
    capabilities = Capabilities(
        resumes_sessions=True, reports_usage=True, coding=True, takes_skills=True, speaks_mcp=True
    )
    config_type = ClaudeConfig
    install_hint = "Install it with `npm install -g @anthropic-ai/claude-code`, or set `command` to its full path."

    def prepare(self, invocation: Invocation[ClaudeConfig], launch: Launch) -> Launch:
        config, session = invocation.config, invocation.session
        injected = invocation.run_dir.absolute() / SCRATCH / "headcount"
        gather_skills(injected / ".claude" / "skills", invocation.skills_dir)
        (injected / "instructions.md").write_text(system_prompt(config, Path(launch.cwd)), "utf-8", "replace")
        write_json(invocation.run_dir / _RESUMED, msgspec.to_builtins(session))

        options = {"--model": config.model, "--effort": config.effort, "--max-turns": config.max_turns_per_run}
        fresh = [
            *launch.argv,
            *("--print", "--output-format", "stream-json", "--verbose"),
            # Only the partial messages have a call's final output count.
            "--include-partial-messages",
            *("--add-dir", str(injected)),
            *("--append-system-prompt-file", str(injected / "instructions.md")),
            # Or a resumed session would keep the instructions that it began with.
            *("--system-prompt-snapshot", "off"),
            *_connection(invocation.mcp, injected / "mcp.json"),
            *_permissions(config, invocation.mcp),
            *(part for flag, value in options.items() if value for part in (flag, str(value))),
            *config.extra_args,
        ]
        return launch._replace(
            argv=[*fresh, "--resume", session.id] if session else fresh,
            fallback_argv=fresh if session else None,
            fallback_unless='"subtype":"init"',
            stdin=invocation.prompt,
            stop_when_log_is_full=True,
            # The same text follows whole. In fragments it would swell the log, and a secret could not be masked.
            omit_lines='{"type":"stream_event","event":{"type":"content_block_',
        )

    def transcript(self, run_dir: Path) -> ClaudeTranscript:
        return ClaudeTranscript(msgspec.convert(read_json(run_dir / _RESUMED), Session | None))

    def account(self, env: Mapping[str, object]) -> object:
        # With no key, it is the login in Claude Code's own folder.
        names = _KEY_VARIABLES if env.keys() & set(_KEY_VARIABLES) else ("CLAUDE_CONFIG_DIR", "HOME")
        return [self.name, {name: env.get(name) for name in (*names, "ANTHROPIC_BASE_URL")}]

    def resume_arguments(self, config: ClaudeConfig, session: Session) -> list[str]:
        return [*(("--model", config.model) if config.model else ()), "--resume", session.id]

    async def examine(self, report: RuntimeReport, config: ClaudeConfig, program: str) -> None:
        env = environment.inherited() | config.env
        about, login = await asyncio.gather(probe([program, "--version"], env), probe([program, "auth", "status"], env))
        if not (version := re.search(r"(\d+\.\d+\.\d+)\S* \(Claude Code\)", about)):
            report.installed = False
            report.checks.append(
                Check("not_claude", "error", f"{program} did not answer as Claude Code.", self.install_hint)
            )
            return
        report.version = version[1]
        if _numbers(report.version) < _numbers(TESTED_VERSION):
            message = f"Version {report.version} is older than the tested {TESTED_VERSION} and may lack options we use."
            report.checks.append(Check("version_old", "warn", message, "Run `claude update`."))
        if signed_in := re.search(r'"loggedIn":\s*(true|false)', login):
            report.signed_in = signed_in[1] == "true"
        report.checks.append(_login_check(report.signed_in))
        try:
            system_prompt(config, Path(os.path.expanduser(config.cwd)))  # noqa: PTH111
        except SetupError as error:
            report.checks.append(Check("instructions_unusable", "error", str(error)))


def _connection(server: McpServer | None, file: Path) -> list[str]:
    """Beside the user's own MCP servers, and in place of one of the same name."""
    if server is None:
        return []
    headers = {"Authorization": f"Bearer ${{{server.token_variable}}}"}
    # Without `alwaysLoad`, the model must spend a turn searching for the tools.
    entry = {"type": "http", "url": server.url, "headers": headers, "alwaysLoad": True}
    write_json(file, {"mcpServers": {server.name: entry}})
    return ["--mcp-config", str(file)]


def _permissions(config: ClaudeConfig, server: McpServer | None) -> list[str]:
    if config.dangerously_skip_permissions and os.geteuid() != 0:
        return ["--dangerously-skip-permissions"]
    allowed = _WORKING_TOOLS if config.dangerously_skip_permissions else "Skill"
    return ["--allowedTools", f"{allowed},mcp__{server.name}" if server else allowed, "--permission-mode", "dontAsk"]


def _login_check(signed_in: bool | None) -> Check:
    if signed_in:
        return Check("signed_in", "info", "Claude Code has credentials. Only a run shows whether they are accepted.")
    hint = "Run `claude auth login` as the server's user, or set ANTHROPIC_API_KEY in the agent's `env`."
    if "ANTHROPIC_API_KEY" in os.environ:
        hint += " The key in the server's own environment is not passed to agents."
    if signed_in is None:
        return Check("login_unknown", "warn", "Claude Code did not say whether it is signed in.", hint)
    return Check("signed_out", "error", "Claude Code is not signed in.", hint)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
