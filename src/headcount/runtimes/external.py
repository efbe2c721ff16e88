"""The `external` adapter: the agent runs elsewhere and comes for its work, so nothing is ever started."""

from collections.abc import AsyncIterator
from pathlib import Path

from headcount.runtimes.contract import (
    Adapter,
    AdapterConfig,
    Capabilities,
    Check,
    Event,
    Invocation,
    Outcome,
    RuntimeReport,
    SetupError,
    Started,
)
from headcount.runtimes.supervisor.launcher import Launcher

# Also the `adapterType` of every run that a key opened, whatever its agent's is.
EXTERNAL = "external"

_STARTS_NOTHING = "Headcount starts nothing for this agent. It connects with a key and checks its tasks out."


class ExternalConfig(AdapterConfig):
    unused = frozenset({"cwd", "env"})


class ExternalAdapter(Adapter[ExternalConfig]):
    """Admission gives no host a run of this type, so only `test_runtime` is expected to be called."""

    name = EXTERNAL
    label = "External agent"
    capabilities = Capabilities(remote=True)
    config_type = ExternalConfig

    async def invoke(self, invocation: Invocation[ExternalConfig], launcher: Launcher) -> Started:
        raise SetupError(_STARTS_NOTHING)

    async def follow(self, run_dir: Path) -> AsyncIterator[list[Event]]:
        yield [Outcome(status="failed", error_code="process_lost", error=_STARTS_NOTHING)]

    async def cancel(self, run_dir: Path) -> None:
        """There is no process. The agent learns of a cancel when its next write is refused."""

    async def test_runtime(self, config: ExternalConfig) -> RuntimeReport:
        check = Check("runs_elsewhere", "info", _STARTS_NOTHING, "`headcount agent keys create NAME` makes a key.")
        return RuntimeReport(adapter_type=self.name, status="pass", installed=True, checks=[check])
