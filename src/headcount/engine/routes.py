from uuid import UUID

from headcount.base.database import Tx
from headcount.base.http.routing import Router, Who
from headcount.domain.issues.model import Checkout, IssueDetail
from headcount.domain.runs.model import RunDetail, Skipped, WakeRequest
from headcount.engine import on_demand
from headcount.engine.checkout import check_out

route = Router("Runs")


@route("POST", "/issues/{issueId}/checkout", Who.MEMBER)
async def check_out_issue(tx: Tx, issue_id: UUID, body: Checkout) -> IssueDetail:
    """Take an issue for the calling run. A 409 means that it is someone else's: do not retry."""
    return await check_out(tx, issue_id, body)


@route("POST", "/agents/{agentId}/wakeup", Who.MEMBER, status=202)
async def wake_agent(tx: Tx, agent_id: UUID, body: WakeRequest) -> RunDetail | Skipped:
    """Queue a run, on the issue in `payload.issueId` if there is one. An agent can wake only itself."""
    return await on_demand.wake_agent(tx, agent_id, body)


@route("POST", "/agents/{agentId}/heartbeat/invoke", Who.MEMBER, status=202)
async def invoke_heartbeat(tx: Tx, agent_id: UUID, body: WakeRequest) -> RunDetail | Skipped:
    """The same as `wakeup`, under its older name."""
    return await on_demand.wake_agent(tx, agent_id, body)


@route("POST", "/heartbeat-runs/{runId}/cancel", Who.BOARD)
async def cancel_run(tx: Tx, run_id: UUID) -> RunDetail:
    """Stop a run. The issues it was working on are blocked until a person moves them."""
    return await on_demand.cancel_run(tx, run_id)
