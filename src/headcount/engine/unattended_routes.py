from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Input, Page
from headcount.base.settings import Settings
from headcount.domain.companies.model import RunCount
from headcount.domain.issues import asking, escalation_store
from headcount.domain.issues.escalation_store import Escalation
from headcount.domain.issues.model import CallForHelp, IssueDetail, Retry
from headcount.domain.runs import accounts, chain_store
from headcount.domain.runs.model import AccountHold, Chain
from headcount.engine import breakers, timers, why
from headcount.engine.store import Host

route = Router("Unattended")


class MoreRuns(Input):
    # By default, the company's allowance again.
    runs: RunCount | None = None


@route("GET", "/issues/{issueId}/why", Who.MEMBER)
async def why_issue_waits(db: Reader, settings: Settings, issue_id: UUID) -> why.Why:
    """What an issue is waiting on, since when, and what would move it."""
    return await why.of_issue(db, Host.of(settings), issue_id)


@route("GET", "/heartbeat-runs/{runId}/why", Who.MEMBER)
async def why_run_happened(db: Reader, settings: Settings, run_id: UUID) -> why.RunWhy:
    """The runs that led to this one, back to the person or trigger that started it, and what a queued one waits on."""
    return await why.of_run(db, Host.of(settings), run_id)


@route("GET", "/agents/{agentId}/timer", Who.MEMBER)
async def get_timer(db: Reader, agent_id: UUID) -> timers.Timer:
    """When an agent's timer is due, or why its ticks are skipped."""
    return await timers.describe(db, agent_id)


@route("POST", "/issues/{issueId}/escalate", Who.MEMBER, status_only=True)
async def escalate_issue(tx: Tx, issue_id: UUID, body: CallForHelp) -> Escalation:
    """Ask the assignee's manager for help. From the agent being asked, pass the question up a level."""
    return await asking.ask_for_help(tx, issue_id, body.message)


@route("GET", "/companies/{companyId}/escalations", Who.MEMBER)
async def list_escalations(db: Reader, query: Page) -> list[Escalation]:
    """The open escalations, oldest first."""
    return await escalation_store.list_open(db, query)


@route("GET", "/escalations/{escalationId}", Who.MEMBER)
async def get_escalation(db: Reader, escalation_id: UUID) -> Escalation:
    """One escalation, with what it holds up."""
    return await escalation_store.get(db, escalation_id)


@route("POST", "/escalations/{escalationId}/retry", Who.BOARD, role="member")
async def retry_escalation(tx: Tx, escalation_id: UUID, body: Retry) -> Escalation:
    """Let all that an escalation holds up go on, with the same comment on each issue if one is given."""
    return await asking.retry(tx, escalation_id, body.comment)


@route("POST", "/issues/{issueId}/continue", Who.BOARD, role="member")
async def continue_issue(tx: Tx, issue_id: UUID) -> IssueDetail:
    """Give an issue that is held for lack of progress as many runs again."""
    return await breakers.continue_issue(tx, issue_id)


@route("POST", "/issues/{issueId}/stop", Who.BOARD, role="member")
async def stop_issue(tx: Tx, issue_id: UUID) -> IssueDetail:
    """Cancel the runs of an issue that is held for lack of progress, and move it to the backlog."""
    return await breakers.stop_issue(tx, issue_id)


@route("GET", "/chains/{chainId}", Who.MEMBER)
async def get_chain(db: Reader, chain_id: UUID) -> Chain:
    """All that descends from one outside trigger: its runs, their allowance and their cost."""
    return await chain_store.get(db, chain_id)


@route("POST", "/chains/{chainId}/continue", Who.BOARD, role="member")
async def continue_chain(tx: Tx, chain_id: UUID, body: MoreRuns) -> Chain:
    """Raise a chain's allowance."""
    return await breakers.continue_chain(tx, chain_id, body.runs)


@route("POST", "/chains/{chainId}/stop", Who.BOARD, role="member")
async def stop_chain(tx: Tx, chain_id: UUID) -> Chain:
    """Cancel a chain's runs, and move the issues that it was working on to the backlog."""
    return await breakers.stop_chain(tx, chain_id)


@route("GET", "/companies/{companyId}/holds", Who.MEMBER)
async def list_holds(db: Reader) -> list[AccountHold]:
    """The rate and quota limits that hold this company's agents."""
    return await accounts.of_company(db)


@route("POST", "/companies/{companyId}/holds/{holdId}/lift", Who.BOARD)
async def lift_hold(tx: Tx, hold_id: UUID) -> AccountHold:
    """End a hold now, as after buying more credit. It ends for every company on the account."""
    return await accounts.lift(tx, hold_id)
