"""A person takes a task out of an agent's hands, to carry on with it in a terminal."""

from uuid import UUID

import msgspec

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict
from headcount.base.home import Home
from headcount.base.http.shapes import Reply
from headcount.domain.agents import store as agents
from headcount.domain.agents.hidden_settings import without_values
from headcount.domain.issues import store as issues
from headcount.domain.issues.model import IssueDetail
from headcount.domain.issues.statuses import CLOSED
from headcount.domain.issues.update import park_issue
from headcount.domain.runs import session_store
from headcount.domain.runs import store as runs
from headcount.domain.secrets.store import variables_of_issue
from headcount.domain.workspaces import execution_store
from headcount.engine.on_demand import cancel_run
from headcount.runtimes.registry import adapter_of

TAKEN_OVER = "Taken over by the board. Unblock it to hand it back."


class Handover(Reply):
    """How a person carries on with an issue where its assignee left off."""

    agent_id: UUID
    agent_name: str
    # The issue is parked by a take-over.
    taken_over: bool
    # The agent's program is still there. Its session is not safe to resume, so there is no command yet.
    live: bool
    # On the server's machine. Null for a runtime that works elsewhere.
    folder: str | None
    # For a POSIX shell. Null when there is no session, or no known way to open one in a terminal.
    command: str | None
    # The names of the variables that the agent, the project and the routine set, which the command may need too.
    variables: list[str]


async def take_over(tx: Tx, home: Home, issue_id: UUID) -> Handover:
    issue = await issues.get(tx, issue_id)
    if issue.status in CLOSED:
        raise Conflict(f"{issue.identifier} is {issue.status}, so there is nothing to take over.")
    to_stop = await runs.unfinished_ids(tx, agent_id=_assignee(issue), issue_id=issue_id)
    # Parked first and without its lock, so that the log has one move, with this reason and not the cancel's.
    await runs.unlock_issue(tx, issue_id)
    await park_issue(tx, await issues.get(tx, issue_id), TAKEN_OVER)
    for run_id in {*to_stop, issue.checkout_run_id}:
        if run_id:
            await cancel_run(tx, run_id)
    return await handover(tx, home, issue_id)


async def handover(db: Reader, home: Home, issue_id: UUID) -> Handover:
    issue = await issues.get(db, issue_id)
    agent = await agents.settings(db, _assignee(issue))
    adapter = adapter_of(agent.adapter_type)
    # Read before the session, which is saved in the transaction that makes this false.
    live = await runs.is_live_on(db, agent.id, issue_id)
    saved = None if live else await session_store.find(db, agent.id, issue_id)
    session = saved.session if saved and saved.adapter_type == adapter.name else None
    config = msgspec.convert(without_values(agent.adapter_config), adapter.config_type)
    if workspace := await execution_store.of_issue(db, issue_id):
        config.cwd = workspace.cwd or ""
    layers = [env for _, env in await variables_of_issue(db, issue_id, agent.id)]
    # A worktree that was cleaned up has to be restored first.
    has_folder = workspace is None or workspace.cwd
    terminal = adapter.terminal(config, home.agent_dir(agent.id), session) if has_folder else None
    return Handover(
        agent_id=agent.id,
        agent_name=agent.name,
        taken_over=(issue.unblock_descriptor or {}).get("action") == TAKEN_OVER,
        live=live,
        folder=str(terminal.folder) if terminal else None,
        command=terminal.command if terminal else None,
        variables=sorted(set(config.env).union(*layers)),
    )


def _assignee(issue: IssueDetail) -> UUID:
    if issue.assignee_agent_id is None:
        raise Conflict(f"{issue.identifier} is not assigned to an agent, so there is nobody to take over from.")
    return issue.assignee_agent_id
