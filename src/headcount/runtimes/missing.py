"""Stands in for an adapter whose package is no longer installed, so that its agents fail with that cause."""

from headcount.runtimes.contract import Capabilities, Check, Invocation, RuntimeReport, SetupError, Started
from headcount.runtimes.local import LocalAdapter, LocalConfig
from headcount.runtimes.supervisor.launcher import Launcher
from headcount.runtimes.supervisor.protocol import Launch


class AnyConfig(LocalConfig, forbid_unknown_fields=False):
    pass


class MissingAdapter(LocalAdapter[AnyConfig]):
    label = "Not installed"
    capabilities = Capabilities()
    config_type = AnyConfig

    @property
    def _fault(self) -> str:
        return f"The adapter `{self.name}` is not installed. Install its package and restart, or change the agent."

    async def invoke(self, invocation: Invocation[AnyConfig], launcher: Launcher) -> Started:
        raise SetupError(self._fault)

    def prepare(self, invocation: Invocation[AnyConfig], launch: Launch) -> Launch:
        raise SetupError(self._fault)

    async def test_runtime(self, config: AnyConfig) -> RuntimeReport:
        checks = [Check("adapter_missing", "error", self._fault)]
        return RuntimeReport(adapter_type=self.name, status="fail", installed=False, checks=checks)


def missing(adapter_type: str) -> MissingAdapter:
    class Named(MissingAdapter):
        name = adapter_type

    return Named()
