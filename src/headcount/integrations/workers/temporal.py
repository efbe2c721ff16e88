"""What goes through Temporal: one workflow for each run, on its worker's own queue. It holds only the run's id."""

from datetime import timedelta
from uuid import UUID

from temporalio import workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy
from temporalio.envconfig import ClientConfig

ACTIVITY = "attend_run"
# This only ends the history of a run that nobody attends. The run's own limits are its supervisor's.
LONGEST = timedelta(days=8)
_HEARTBEAT_TIMEOUT = timedelta(seconds=10)


@workflow.defn(name="HeadcountRun", sandboxed=False)
class RunWorkflow:
    @workflow.run
    async def run(self, run_id: str) -> None:
        await workflow.execute_activity(
            ACTIVITY,
            run_id,
            start_to_close_timeout=LONGEST,
            heartbeat_timeout=_HEARTBEAT_TIMEOUT,
            # Whether a run is tried again is the engine's decision.
            retry_policy=RetryPolicy(maximum_attempts=1),
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )


def workflow_id(run_id: UUID) -> str:
    return f"headcount-run-{run_id}"


def queue_of(worker_id: UUID) -> str:
    return f"headcount-worker-{worker_id}"


async def connect(address: str, namespace: str) -> Client:
    """TLS and an API key come from Temporal's own TEMPORAL_* variables. Raises RuntimeError if it does not answer."""
    options = ClientConfig.load_client_connect_config(disable_file=True)
    options["target_host"], options["namespace"] = address, namespace
    return await Client.connect(**options)
