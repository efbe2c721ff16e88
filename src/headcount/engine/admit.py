"""The only way a run starts, whatever asked for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from headcount.base.actor import Actor
from headcount.base.database import DATABASE_AWAY, Database, Tx
from headcount.base.observing import Subject, about
from headcount.base.signals import RUNS
from headcount.domain.budgets import holds
from headcount.domain.identity.tokens import new_run_token, token_hash
from headcount.domain.issues import progress
from headcount.domain.issues import store as issues
from headcount.domain.issues.change import put_in_progress
from headcount.domain.issues.model import IssueDetail
from headcount.domain.runs import accounts
from headcount.domain.runs import store as runs
from headcount.domain.runs.lifecycle import announce
from headcount.domain.runs.model import Run
from headcount.domain.runs.wakes import settle_mode
from headcount.engine import breakers, store
from headcount.engine.background import set_aside
from headcount.runtimes.external import EXTERNAL


@dataclass(frozen=True)
class Admitted:
    run: Run
    token: str


async def try_to_admit(database: Database, host: store.Host, run_id: UUID, company_id: UUID) -> Admitted | None:
    """In a transaction of its own. A run that fails here is set aside."""
    try:
        async with database.transaction(company_id, shared=True) as tx:
            admitted = await admit(tx, host, run_id)
    except DATABASE_AWAY:
        raise
    except Exception as error:
        with about(Subject(company_id=company_id, run_id=run_id)):
            await set_aside(database, "admit run", run_id, error, company_id)
        admitted = None
    # Whether it started, was dropped or was set aside, it no longer stands in another's way.
    database.signals.notify(RUNS)
    return admitted


async def admit(tx: Tx, host: store.Host, run_id: UUID, *, key_id: UUID | None = None) -> Admitted | None:
    """Start a queued run, unless something holds it back or it is no longer needed. A key's run is external."""
    queued = await store.in_queue(tx, host, run_id)
    if queued is None or queued["held_by"]:
        return None
    agent_id, issue_id = queued["agent_id"], queued["issue_id"]
    adapter_type = EXTERNAL if key_id else queued["adapter_type"]
    mode = "work" if key_id else await settle_mode(tx, run_id, agent_id, issue_id)
    if mode is None or (queued["hold_id"] and not await accounts.claim_probe(tx, queued["account"], run_id)):
        return None
    token = new_run_token(
        run_id=run_id, agent_id=agent_id, company_id=tx.company_id, adapter_type=adapter_type, now=tx.now
    )
    started = {
        "status": "running",
        "live": True,
        "mode": mode,
        "host_id": host.id,
        "adapter_type": adapter_type,
        "folder": queued["folder"],
        "account": queued["account"],
        "workspace_id": queued["workspace_id"],
        "token_hash": token_hash(token),
        "started_at": tx.now,
    }
    if key_id:
        started |= {"host_id": None, "folder": None, "workspace_id": None, "key_id": key_id, "heard_at": tx.now}
    budgeted = await runs.add_scopes(tx, run_id, agent_id, issue_id, started)
    run = await announce(tx, run_id)
    await breakers.count_in_chain(tx, run)
    await holds.reserve(tx, run_id, agent_id, *budgeted)
    counts = issue_id and not (run.free or run.spares_issue)
    if mode == "work" and issue_id:
        with tx.acting_as(Actor(agent_id=agent_id, company_id=tx.company_id, run_id=run_id, run_issue_id=issue_id)):
            counted = {"runs_without_progress": queued["runs_without_progress"] + 1} if counts else None
            await take(tx, await issues.get(tx, issue_id), agent_id, counted)
    elif counts:
        await progress.count_run(tx, issue_id)
    return Admitted(run, token)


async def take(tx: Tx, issue: IssueDetail, agent_id: UUID, also: Mapping[str, object] | None = None) -> None:
    """Put the issue in progress with this agent, locked to the acting run if there is one."""
    if tx.actor.run_id:
        await runs.lock_issue(tx, issue.id, tx.actor.run_id)
    await put_in_progress(tx, issue, agent_id, also)
