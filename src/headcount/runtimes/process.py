"""The `process` adapter: any command is an agent."""

from typing import Annotated

from msgspec import Meta, field

from headcount.runtimes.contract import Capabilities, Invocation
from headcount.runtimes.local import Argument, LocalAdapter, LocalConfig
from headcount.runtimes.supervisor.protocol import Launch


class ProcessConfig(LocalConfig, kw_only=True):
    args: Annotated[list[Argument], Meta(max_length=200, description="Arguments, passed exactly as written.")] = field(
        default_factory=list
    )


class ProcessAdapter(LocalAdapter[ProcessConfig]):
    name = "process"
    label = "Command"
    capabilities = Capabilities(takes_skills=True)
    config_type = ProcessConfig

    def prepare(self, invocation: Invocation[ProcessConfig], launch: Launch) -> Launch:
        skills = {"PAPERCLIP_SKILLS_DIR": str(invocation.skills_dir)} if invocation.skills_dir else {}
        return launch._replace(argv=[*launch.argv, *invocation.config.args], env={**launch.env, **skills})
