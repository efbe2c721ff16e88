from uuid import UUID

from msgspec import UNSET

from headcount.base.database import Reader, Tx
from headcount.base.errors import Forbidden, NotFound
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page
from headcount.base.settings import Settings
from headcount.domain.runs import event_store, log_store, session_store, sessions, store
from headcount.domain.runs.model import (
    EventPage,
    IssueRun,
    Log,
    LogRange,
    Run,
    RunDetail,
    RunEvent,
    RunFilter,
    RunIssue,
)
from headcount.runtimes.run_log import read_log

route = Router("Runs")


@route("GET", "/companies/{companyId}/heartbeat-runs", Who.MEMBER)
async def list_runs(db: Reader, query: RunFilter) -> list[Run]:
    """The company's runs, newest first."""
    return await store.search(db, query)


@route("GET", "/companies/{companyId}/live-runs", Who.MEMBER)
async def list_live_runs(db: Reader, query: Page) -> list[Run]:
    """Runs that are queued or running, newest first."""
    return await store.list_unfinished(db, query)


@route("GET", "/heartbeat-runs/{runId}", Who.MEMBER)
async def get_run(db: Reader, run_id: UUID) -> RunDetail:
    """One run. Its output is shown only to the board and to its own agent."""
    return await store.get(db, run_id)


@route("GET", "/heartbeat-runs/{runId}/events", Who.MEMBER)
async def list_run_events(db: Reader, run_id: UUID, query: EventPage) -> list[RunEvent]:
    """A run's transcript, oldest first."""
    run = await _own_run(db, run_id)
    return await event_store.following(db, run_id, run.agent_id, query)


@route("GET", "/heartbeat-runs/{runId}/log", Who.MEMBER)
async def get_run_log(db: Reader, settings: Settings, run_id: UUID, query: LogRange) -> Log:
    """A piece of a run's raw output, as lines of `{ts, stream, chunk, seq}`."""
    await _own_run(db, run_id)
    page = read_log(settings.home.run_dir(run_id), query.offset, query.limit_bytes)
    if (page := page or await log_store.read(db, run_id, query.offset, query.limit_bytes)) is None:
        raise NotFound("This run has no log: its process has not started, or the log is older than logs are kept.")
    return Log(run_id, "local_file", str(run_id), page.content, page.end_offset, page.next_offset or UNSET)


@route("GET", "/heartbeat-runs/{runId}/issues", Who.MEMBER)
async def list_run_issues(db: Reader, run_id: UUID, query: Page) -> list[RunIssue]:
    """The issue that a run was started for, and those it changed."""
    return await store.issues_touched(db, run_id, query)


@route("GET", "/issues/{issueId}/runs", Who.MEMBER)
async def list_issue_runs(db: Reader, issue_id: UUID, query: Page) -> list[IssueRun]:
    """The runs on an issue, newest first."""
    return await store.list_for_issue(db, issue_id, query)


@route("GET", "/issues/{issueId}/active-run", Who.MEMBER)
async def get_active_run(db: Reader, issue_id: UUID) -> Run | None:
    """The run that holds the issue, or else one that is running or queued on it, or null."""
    return await store.active_for_issue(db, issue_id)


@route("GET", "/agents/{agentId}/task-sessions", Who.MEMBER)
async def list_sessions(db: Reader, agent_id: UUID, query: Page) -> list[session_store.TaskSession]:
    """The conversations that an agent's next runs may resume, the latest first."""
    if not db.actor.may_see_private(agent_id):
        raise Forbidden("Sessions are shown only to the board and to their own agent.")
    return await session_store.of_agent(db, agent_id, query)


@route("POST", "/agents/{agentId}/runtime-state/reset-session", Who.MEMBER)
async def reset_sessions(tx: Tx, agent_id: UUID, body: sessions.SessionChoice) -> sessions.SessionsReset:
    """Have an agent's next run, on one issue or on each, start a new conversation with a hand-over note."""
    return await sessions.reset(tx, agent_id, body)


async def _own_run(db: Reader, run_id: UUID) -> Run:
    run = await store.get(db, run_id)
    if not db.actor.may_see_private(run.agent_id):
        raise Forbidden("A run's output is shown only to the board and to its own agent.")
    return run
