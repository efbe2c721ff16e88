"""How Gemini CLI is configured and started.

It takes settings only from the user's home, the repository and files that root owns. So all that we add goes by
flag, by variable or in the prompt, and none of these can name an MCP server.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from headcount.runtimes import environment
from headcount.runtimes.coding.adapter import CodingAdapter, Command, Job, charging_each_call, flags
from headcount.runtimes.coding.config import CodingConfig
from headcount.runtimes.coding.providers import json_in
from headcount.runtimes.contract import Check, Invocation, PathText, RuntimeReport, Session
from headcount.runtimes.gateway import ModelAccountId
from headcount.runtimes.gemini.transcript import GeminiTranscript
from headcount.runtimes.supervisor.protocol import Launch

# Gemini's variable redaction spares names that begin so.
_TOKEN_VARIABLE = "GEMINI_CLI_PAPERCLIP_API_KEY"
_TOKEN_NOTE = f"If $PAPERCLIP_API_KEY is empty in your shell, use ${_TOKEN_VARIABLE} in its place."
_ADD_MCP = (
    'Add this under `mcpServers` in ~/.gemini/settings.json: `"headcount": {"httpUrl": "${PAPERCLIP_API_URL}/mcp", '
    '"headers": {"Authorization": "Bearer ${PAPERCLIP_API_KEY}"}}`'
)
# Unlike --skip-trust, this counts before the folder's own settings are read.
_TRUST = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
# Otherwise the key that the agent was given would lose to the user's own login.
_BY_KEY = {"GEMINI_CLI_AUTH_OVERRIDE": "gemini-api-key"}
_AT_NOTE = "In this message, a backslash has been put before each at sign. Read and write them without it."


class GeminiConfig(CodingConfig, kw_only=True):
    ignored: ClassVar[frozenset[str]] = CodingConfig.ignored | {"mode"}

    command: Annotated[PathText, Meta(description="Gemini CLI's program: a name on PATH, or a path.")] = "gemini"
    model_account_id: ModelAccountId = None
    approval_mode: Annotated[
        Literal["", "yolo", "auto_edit", "default", "plan"],
        Meta(
            description="When not set, this is `yolo`, unless the advanced setting of that name is off. "
            "`yolo` lets the agent run any command and edit any file that the server's user can. "
            "`auto_edit` lets it read and edit its folder, and `default` and `plan` only read it; these three run "
            "no command, and so do not reach Headcount, unless your Gemini policies allow it."
        ),
    ] = ""
    yolo: Annotated[
        bool, Meta(description="Without an approval mode: on means `yolo`, which allows everything; off, `default`.")
    ] = True
    sandbox: Annotated[
        bool, Meta(description="Must be off: in Gemini's sandbox, a run would have neither its token nor its skills.")
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sandbox:
            raise ValueError("`sandbox` cannot be on: in Gemini's sandbox, a run could not reach Headcount")
        if not self.yolo and self.approval_mode == "yolo":
            raise ValueError("`yolo` is off but `approvalMode` is yolo; change one of them")

    @property
    def effective_mode(self) -> str:
        return self.approval_mode or ("yolo" if self.yolo else "default")


class GeminiAdapter(CodingAdapter[GeminiConfig]):
    name = "gemini_local"
    label = "Gemini CLI"
    capabilities = charging_each_call("google", speaks_mcp=False)
    config_type = GeminiConfig
    transcript_type = GeminiTranscript
    tested_version = "0.72.0"
    version_pattern = r"(?m)^(\d+\.\d+\.\d+)\S*$"
    install_hint = "Install it with `npm install -g @google/gemini-cli`, or set `command` to its full path."
    sign_in_hint = "Run `gemini` as the server's user and sign in, or set GEMINI_API_KEY in the agent's `env`."
    key_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    login_variables = ("GEMINI_CLI_HOME", "HOME")
    address_variables = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_CLOUD_PROJECT")
    instructions_in_prompt = skills_in_prompt = True

    def command(self, job: Job[GeminiConfig]) -> Command:
        config, mode = job.config, job.config.effective_mode
        options = {
            "--output-format": "stream-json",
            "--model": config.model,
            "--approval-mode": mode,
            "--admin-policy": mode != "yolo" and Path(__file__).with_name("keep_mode.toml"),
            "--include-directories": job.skills_dir,
        }
        arguments = [*flags(options), *config.extra_args]
        return Command(
            arguments,
            resuming=[*arguments, "--resume", job.session.id if job.session else ""],
            opened='{"type":"init"',
            env=_variables(job),
            tap="headcount.runtimes.gemini.tap",
        )

    def prepare(self, invocation: Invocation[GeminiConfig], launch: Launch) -> Launch:
        launch = super().prepare(invocation, launch)
        fallback = launch.fallback_stdin
        return launch._replace(stdin=_for_gemini(launch.stdin), fallback_stdin=fallback and _for_gemini(fallback))

    def resume_arguments(self, config: GeminiConfig, session: Session) -> list[str]:
        return flags({"--model": config.model, "--resume": session.id})

    def resume_variables(self, config: GeminiConfig) -> Mapping[str, str]:
        return _TRUST | (_BY_KEY if "GEMINI_API_KEY" in config.env else {})

    async def examine(self, report: RuntimeReport, config: GeminiConfig, program: str) -> None:
        await super().examine(report, config, program)
        settings = json_in(_home(environment.inherited() | config.env) / "settings.json")
        if not report.installed or "headcount" in (settings.get("mcpServers") or {}):
            return
        if config.effective_mode == "yolo":
            message = "Gemini has not been given Headcount's tools, so its agents call the API with curl."
            report.checks.append(Check("mcp_not_added", "info", message, _ADD_MCP))
        else:
            message = (
                f"In the mode `{config.effective_mode}` Gemini runs no command, and it has not been given Headcount's "
                "tools. Unless your policies allow curl, the agent cannot report on its tasks."
            )
            report.checks.append(Check("cannot_report", "warn", message, _ADD_MCP))

    async def is_signed_in(self, config: GeminiConfig, program: str, env: Mapping[str, str]) -> bool | None:
        """It has no command that tells. A key or a login may also be in the system's keychain or a `.env` file."""
        home = _home(env)
        if self.has_key(env) or json_in(home / "oauth_creds.json"):
            return True
        has_others = any(name.startswith("GOOGLE_") for name in env)
        return None if has_others or (home / "settings.json").exists() or (home / ".env").exists() else False


def _home(env: Mapping[str, str]) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or env.get("HOME") or Path.home(), ".gemini")


def _variables(job: Job[GeminiConfig]) -> dict[str, str]:
    variables = _TRUST | {
        "GEMINI_SANDBOX": "false",
        # A login that has lapsed must fail, and not wait for a browser.
        "NO_BROWSER": "true",
        _TOKEN_VARIABLE: job.env.get("PAPERCLIP_API_KEY", ""),
        # Only its telemetry has each model call. It goes to a file for the tap, and nowhere else.
        "GEMINI_TELEMETRY_ENABLED": "true",
        "GEMINI_TELEMETRY_TARGET": "local",
        "GEMINI_TELEMETRY_OUTFILE": str(job.folder / "telemetry.json"),
        "GEMINI_TELEMETRY_LOG_PROMPTS": "false",
        "GEMINI_TELEMETRY_USE_CLI_AUTH": "false",
        "OTEL_BLRP_SCHEDULE_DELAY": "50",
    }
    if job.env.get("GEMINI_API_KEY") and job.env.get("GOOGLE_GENAI_USE_VERTEXAI") != "true":
        variables |= _BY_KEY
    return variables


def _for_gemini(prompt: str) -> str:
    """It would replace a mention such as @Ada with any file that has those letters in its name."""
    return "\n\n".join([prompt.replace("@", "\\@"), _TOKEN_NOTE, *([_AT_NOTE] if "@" in prompt else [])])
