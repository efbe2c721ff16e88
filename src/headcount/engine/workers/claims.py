"""Gives a worker what it needs to start a run that was admitted to it."""

from dataclasses import replace
from pathlib import Path
from uuid import UUID

import msgspec

from headcount.base.errors import Unprocessable
from headcount.base.home import Home
from headcount.domain.identity.tokens import new_run_token, token_hash
from headcount.domain.runs import store as runs
from headcount.domain.runs.model import Run
from headcount.domain.skills import store as skills
from headcount.domain.skills.files import Files
from headcount.engine.admit import Admitted
from headcount.engine.follow import CANCELLED, facts_of_start, failed_set_up
from headcount.engine.prepare import prepare
from headcount.engine.workers import store, worktrees
from headcount.engine.workers.protocol import Claim, Claimed, Order, SentOutcome
from headcount.engine.workplace import Workplace
from headcount.runtimes.contract import Outcome, SetupError
from headcount.runtimes.plugins.adapter import PLUGIN
from headcount.runtimes.registry import adapter_of

_CUT_OFF = Outcome(
    status="interrupted", error_code="process_lost", error="Its worker or a server went away while it was starting."
)


async def claim(place: Workplace, run: Run, body: Claim) -> Claimed:
    """Once for each run, so that however often Temporal delivers it, it is started no more than once."""
    if not Path(body.home).is_absolute():
        raise Unprocessable("A worker's home must be a full path.")
    async with place.database.transaction(run.company_id) as tx:
        run = await runs.get(tx, run.id)
        if not run.live:
            return Claimed()
        if run.status != "running" or await store.is_claimed(tx, run.id):
            return Claimed(outcome=SentOutcome.of(_CUT_OFF if run.status == "running" else CANCELLED))
        # Admission may have been on another server, and only the hash of its token was kept.
        token = new_run_token(
            run_id=run.id,
            agent_id=run.agent_id,
            company_id=run.company_id,
            adapter_type=run.adapter_type or "",
            now=tx.now,
        )
        await runs.update(tx, run.id, {"token_hash": token_hash(token), "claimed_at": tx.now})
    try:
        order = await _order(replace(place, api_url=body.api_url), Admitted(run, token), Home(Path(body.home)))
    except SetupError as error:
        return Claimed(outcome=SentOutcome.of(failed_set_up(error)))
    return Claimed(order)


async def _order(place: Workplace, admitted: Admitted, home: Home) -> Order:
    run = admitted.run
    adapter = adapter_of(run.adapter_type or "")
    if adapter.name == PLUGIN:
        raise SetupError("A plugin's agent runs only on a server. Take this agent out of its pool.")
    invocation = await prepare(place, admitted, adapter, worker_home=home)
    async with place.database.transaction(run.company_id) as tx:
        await runs.update(tx, run.id, facts_of_start(adapter, invocation))
    return Order(
        adapter.name,
        msgspec.to_builtins(invocation, enc_hook=str),
        await _skills(place, run.company_id, run.agent_id) if adapter.capabilities.takes_skills else {},
        await worktrees.checkout_of(place, run),
    )


async def _skills(place: Workplace, company_id: UUID, agent_id: UUID) -> dict[str, Files]:
    db = place.database.reader(company_id)
    return {skill.slug: await skills.files_of(db, skill.id) for skill in await skills.attached_to(db, agent_id)}
