"""The `process` adapter: any command is an agent."""

import os
import re
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from msgspec import Meta, field

from headcount.runtimes.contract import Capabilities, Event, Invocation
from headcount.runtimes.gateway import EVERY_PROVIDER, ModelAccountId
from headcount.runtimes.local import Argument, LocalAdapter, LocalConfig
from headcount.runtimes.supervisor.protocol import Exit, Launch
from headcount.runtimes.transcript import Transcript, outcome_of


class ProcessConfig(LocalConfig, kw_only=True):
    args: Annotated[list[Argument], Meta(max_length=200, description="Arguments, passed exactly as written.")] = field(
        default_factory=list
    )
    model_account_id: ModelAccountId = None


class ProcessTranscript(Transcript):
    """A script says that it met a rate limit by exiting with 75. Its last line on stderr may say for how long."""

    def close(self, ending: Exit) -> list[Event]:
        outcome = outcome_of(ending)
        if (ending.reason, ending.code) == ("exited", os.EX_TEMPFAIL):
            stated = re.search(r"retry-after:\s*(\d{1,7})\b", ending.detail, re.IGNORECASE)
            resets = timedelta(seconds=int(stated[1])) if stated else None
            outcome = replace(outcome, error_code="rate_limited", resets=resets)
        return [outcome]


class ProcessAdapter(LocalAdapter[ProcessConfig]):
    name = "process"
    label = "Command"
    capabilities = Capabilities(takes_skills=True, gateway_providers=EVERY_PROVIDER)
    config_type = ProcessConfig

    def transcript(self, run_dir: Path) -> Transcript:
        return ProcessTranscript()

    def prepare(self, invocation: Invocation[ProcessConfig], launch: Launch) -> Launch:
        skills = {"PAPERCLIP_SKILLS_DIR": str(invocation.skills_dir)} if invocation.skills_dir else {}
        return launch._replace(argv=[*launch.argv, *invocation.config.args], env={**launch.env, **skills})
