"""How Cursor's agent is configured and started. It is written from Cursor's documentation, and has not been run."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta

from headcount.runtimes.coding.adapter import CodingAdapter, Command, Job, flags
from headcount.runtimes.coding.config import CodingConfig
from headcount.runtimes.coding.probe import probe
from headcount.runtimes.contract import Billing, Capabilities, Check, PathText, RuntimeReport, Session
from headcount.runtimes.cursor.transcript import CursorTranscript


class CursorConfig(CodingConfig, kw_only=True):
    command: Annotated[PathText, Meta(description="Cursor's program: a name on PATH, or a path.")] = "agent"
    mode: Annotated[
        Literal["", "plan", "ask"],
        Meta(
            description="By default the agent may run any command and edit any file that the server's user can, "
            "unless your Cursor settings deny it. `plan` and `ask` are Cursor's read-only modes, in which it may "
            "be unable to reach Headcount."
        ),
    ] = ""


class CursorAdapter(CodingAdapter[CursorConfig]):
    name = "cursor"
    label = "Cursor"
    caveat = "This adapter is unverified: it follows Cursor's documentation and was never run against Cursor."
    # It reads MCP servers only from the user's home and the repository.
    capabilities = Capabilities(resumes_sessions=True, reports_usage=True, coding=True, takes_skills=True)
    config_type = CursorConfig
    transcript_type = CursorTranscript
    tested_version = None
    # Its versions are dates, which tells it from another program called `agent`.
    version_pattern = r"\b(20\d\d\.\d\d?\.\d\d?)\b"
    install_hint = "Install Cursor's CLI, or set `command` to its full path. It may be called `cursor-agent`."
    sign_in_hint = "Run `agent login` as the server's user, or set CURSOR_API_KEY in the agent's `env`."
    key_variables = ("CURSOR_API_KEY",)
    instructions_in_prompt = skills_in_prompt = True

    def command(self, job: Job[CursorConfig]) -> Command:
        options = {
            "--print": True,
            "--output-format": "stream-json",
            "--workspace": job.cwd,
            "--trust": True,
            "--force": not job.config.mode,
            "--mode": job.config.mode,
            "--model": job.config.model,
        }
        arguments = [*flags(options), *job.config.extra_args]
        return Command(
            arguments,
            resuming=[*arguments, "--resume", job.session.id if job.session else ""],
            opened='"session_id"',
            # Its thinking comes in fragments, and the other is the prompt's echo.
            omit_lines=('{"type":"thinking"', '{"type":"user"'),
        )

    def resume_arguments(self, config: CursorConfig, session: Session) -> list[str]:
        return flags({"--model": config.model, "--resume": session.id})

    def billing(self, job: Job[CursorConfig]) -> Billing:
        return "metered_api" if self.has_key(job.env) else "subscription_included"

    async def is_signed_in(self, config: CursorConfig, program: str, env: Mapping[str, str]) -> bool | None:
        if self.has_key(env):
            return True
        answer = (await probe([program, "status"], env)).lower()
        return False if "not logged in" in answer or "not authenticated" in answer else "logged in" in answer or None

    async def examine(self, report: RuntimeReport, config: CursorConfig, program: str) -> None:
        await super().examine(report, config, program)
        report.checks.append(Check("unverified", "warn", self.caveat, "Watch its first runs, and check their usage."))
