"""The `plugin` adapter: hands a run to a plugin of the agent's company, in a process of the run's own."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from headcount.runtimes.bridge.launch import bridged
from headcount.runtimes.contract import Capabilities, Invocation, RuntimeReport, SetupError, Started
from headcount.runtimes.local import LocalAdapter, LocalConfig
from headcount.runtimes.stream import Notes, StreamTranscript
from headcount.runtimes.supervisor.launcher import Launcher
from headcount.runtimes.supervisor.protocol import Launch
from headcount.runtimes.transcript import Transcript

PLUGIN = "plugin"


class PluginConfig(LocalConfig, kw_only=True):
    unused = frozenset({"command"})

    plugin: Annotated[
        str, Meta(max_length=20, description="The name of a plugin of this company that adds an adapter.")
    ] = ""
    options: Annotated[
        dict[Annotated[str, Meta(max_length=200)], Annotated[str, Meta(max_length=10_000)]],
        Meta(max_length=50, description="Handed to the plugin as they are. Secrets belong in its own settings."),
    ] = {}


class PluginAdapter(LocalAdapter[PluginConfig]):
    name = PLUGIN
    label = "Plugin"
    capabilities = Capabilities(resumes_sessions=True, reports_usage=True, streams_usage=True)
    config_type = PluginConfig

    async def invoke(self, invocation: Invocation[PluginConfig], launcher: Launcher) -> Started:
        config = msgspec.structs.replace(invocation.config, command=sys.executable)
        return await super().invoke(replace(invocation, config=config), launcher)

    def prepare(self, invocation: Invocation[PluginConfig], launch: Launch) -> Launch:
        if (code := invocation.plugin) is None:
            raise SetupError("No plugin is set. Set `plugin` in the agent's adapter config.")
        order = {
            "folder": str(code.folder),
            "package": code.package,
            "settings": code.settings,
            "options": invocation.config.options,
            "prompt": invocation.prompt,
            "session": invocation.session and invocation.session.id,
        }
        return bridged(launch, "headcount.plugin._adapter", order)._replace(readable=(str(code.folder),))

    def transcript(self, run_dir: Path) -> Transcript:
        return StreamTranscript(Notes())

    async def test_runtime(self, config: PluginConfig) -> RuntimeReport:
        """Whether the company has the plugin is for the caller to add, who knows the company."""
        return await super().test_runtime(msgspec.structs.replace(config, command=sys.executable))
