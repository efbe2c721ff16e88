import re
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from headcount.runtimes import environment
from headcount.runtimes.bridge.launch import bridged
from headcount.runtimes.bridge.trial import try_bridge
from headcount.runtimes.contract import (
    Adapter,
    Capabilities,
    Check,
    Event,
    Invocation,
    RuntimeReport,
    SetupError,
    Started,
    Surroundings,
)
from headcount.runtimes.http.adapter import credentials_in
from headcount.runtimes.local import follow_priced
from headcount.runtimes.openclaw.config import OpenClawConfig
from headcount.runtimes.openclaw.order import Order
from headcount.runtimes.openclaw.turn import turn_of
from headcount.runtimes.stream import Notes, StreamTranscript
from headcount.runtimes.supervisor import follower
from headcount.runtimes.supervisor.launcher import Launcher, LaunchError
from headcount.runtimes.supervisor.protocol import Launch

# One for all agents, so that a gateway is paired once, and can be before the first of them is hired.
DEVICE_KEY = "openclaw-device.pem"

_BRIDGE = "headcount.runtimes.openclaw.bridge"
_NO_URL = "No URL is set. Set `url` in the agent's adapter config."
_LOOPBACK = re.compile(r"localhost|::1|127(\.\d+){3}")


class OpenClawAdapter(Adapter[OpenClawConfig]):
    name = "openclaw_gateway"
    label = "OpenClaw gateway"
    capabilities = Capabilities(resumes_sessions=True, reports_usage=True, streams_usage=True, remote=True)
    config_type = OpenClawConfig

    async def invoke(self, invocation: Invocation[OpenClawConfig], launcher: Launcher) -> Started:
        config = invocation.config
        if not config.url:
            raise SetupError(_NO_URL)
        launch = Launch(
            argv=[],
            cwd=str(invocation.run_dir.absolute()),
            env=environment.inherited(),
            secrets=(*invocation.secrets, *credentials_in(config.headers)),
            timeout_sec=config.timeout_sec,
            silence_sec=config.silence_timeout_sec,
            grace_sec=config.grace_sec,
            # For the device key. The bridge runs nothing that an agent wrote.
            visible=(str(invocation.agent_dir.parent.absolute()),),
        )
        try:
            invocation.agent_dir.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            order = _order(config, Surroundings(invocation.agent_dir.parent, invocation.private_networks))
            order.turn = turn_of(invocation)
            Notes().save(invocation.run_dir)
            pid = await launcher.launch(invocation.run_dir, bridged(launch, _BRIDGE, order))
        except (LaunchError, OSError) as error:
            raise SetupError(str(error)) from error
        return Started(f"A run on the gateway at {urlsplit(config.url).netloc}", pid)

    def follow(self, run_dir: Path) -> AsyncIterator[list[Event]]:
        return follow_priced(run_dir, StreamTranscript(Notes.of(run_dir)))

    async def cancel(self, run_dir: Path) -> None:
        await follower.stop(run_dir, "cancelled")

    def account(self, config: Mapping[str, Any]) -> object:
        return [self.name, config.get("url"), config.get("agentId")]

    async def test_runtime(self, config: OpenClawConfig) -> RuntimeReport:
        report = RuntimeReport(adapter_type=self.name, status="pass", installed=True)
        url = urlsplit(config.url)
        if not config.url:
            report.checks.append(Check("url_missing", "error", _NO_URL))
        elif not _LOOPBACK.fullmatch(url.hostname or ""):
            if url.scheme == "ws":
                message = "The connection is not encrypted, and carries the gateway's token and each run's."
                report.checks.append(Check("not_encrypted", "warn", message, "Use wss://, or a tunnel."))
            if not config.api_url:
                message = "The gateway is on another machine, and may not reach Headcount at its own address."
                report.checks.append(Check("no_api_url", "warn", message, "Set `apiUrl`."))
        return report.judged()

    async def test_connection(self, config: OpenClawConfig, surroundings: Surroundings) -> RuntimeReport:
        report = await self.test_runtime(config)
        if not config.url:
            return report
        greeting, result = await try_bridge(_BRIDGE, _order(config, surroundings), environment.inherited())
        report.version = greeting.version[:100] if greeting else None
        report.signed_in = True if greeting else False if result.code == "auth_failed" else None
        if result.error:
            report.checks.append(Check("gateway_unusable", "error", result.error))
        else:
            message = "The gateway let Headcount in. Only a run shows whether its model answers."
            report.checks.append(Check("gateway_connected", "info", message))
        return report.judged()


def _order(config: OpenClawConfig, surroundings: Surroundings) -> Order:
    return Order(
        config=msgspec.structs.replace(config, instructions="", prompt_template="", payload_template={}),
        key_file=str(surroundings.agents_dir.absolute() / DEVICE_KEY),
        private_networks=list(surroundings.private_networks),
    )
