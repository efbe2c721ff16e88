from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict
from headcount.base.http.routing import Router, Who, Write
from headcount.base.settings import Settings
from headcount.domain.issues.model import Checkout, IssueDetail
from headcount.domain.runs.model import RunDetail, Skipped, WakeRequest
from headcount.engine import on_demand
from headcount.engine.checkout import check_out
from headcount.engine.take_over import Handover, handover, take_over

route = Router("Runs")


@route("POST", "/issues/{issueId}/checkout", Who.MEMBER)
async def check_out_issue(write: Write, settings: Settings, issue_id: UUID, body: Checkout) -> IssueDetail:
    """Take an issue for the calling run. A key with no run opens an external one. On a 409, take another issue."""
    taken = await write(lambda tx: check_out(tx, settings, issue_id, body))
    if isinstance(taken, Conflict):
        raise taken
    return taken


@route("POST", "/issues/{issueId}/take-over", Who.BOARD, role="member")
async def take_over_issue(tx: Tx, settings: Settings, issue_id: UUID) -> Handover:
    """Stop the assignee's runs on an issue and block it, so that a person can carry on in a terminal."""
    return await take_over(tx, settings.home, issue_id)


@route("GET", "/issues/{issueId}/take-over", Who.BOARD)
async def get_handover(db: Reader, settings: Settings, issue_id: UUID) -> Handover:
    """The assignee's folder and, once its program has exited, the command that resumes its session on this issue."""
    return await handover(db, settings.home, issue_id)


@route("POST", "/agents/{agentId}/wakeup", Who.MEMBER, status=202)
async def wake_agent(tx: Tx, agent_id: UUID, body: WakeRequest) -> RunDetail | Skipped:
    """Queue a run, on the issue in `payload.issueId` if there is one. An agent can wake only itself."""
    return await on_demand.wake_agent(tx, agent_id, body)


@route("POST", "/agents/{agentId}/heartbeat/invoke", Who.MEMBER, status=202)
async def invoke_heartbeat(tx: Tx, agent_id: UUID, body: WakeRequest) -> RunDetail | Skipped:
    """The same as `wakeup`, under its older name."""
    return await on_demand.wake_agent(tx, agent_id, body)


@route("POST", "/heartbeat-runs/{runId}/cancel", Who.BOARD, role="member")
async def cancel_run(tx: Tx, run_id: UUID) -> RunDetail:
    """Stop a run. The issues it was working on are blocked until a person moves them."""
    return await on_demand.cancel_run(tx, run_id)
