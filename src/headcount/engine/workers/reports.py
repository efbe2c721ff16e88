"""Stores what a worker says of itself and of its runs. Any server may get any of it, and may get it twice."""

from uuid import UUID

from asyncpg import Record

from headcount.base.errors import Conflict
from headcount.base.signals import RUNS
from headcount.domain.runs import external_store, log_store
from headcount.domain.runs.model import Run
from headcount.engine import follow
from headcount.engine.lease import lease_seconds
from headcount.engine.transcript import Transcript
from headcount.engine.workers import store, worktrees
from headcount.engine.workers.protocol import Ending, Progress, Pulse, Standing, Start
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces.visits import depart
from headcount.runtimes.local import outputs_in


def in_use_elsewhere(worker: Record) -> Conflict:
    return Conflict(f"This token is in use by a worker on {worker['machine']}. Each worker needs its own.")


async def hear(place: Workplace, worker: Record, home_id: UUID, pulse: Pulse) -> Standing:
    db, settings = place.database.reader(), place.settings
    if settings.temporal_address is None:
        raise Conflict("This server takes no workers. Start it with `headcount up --temporal HOST:PORT`.")
    if pulse.pool != worker["pool"]:
        raise Conflict(f"This token is for the pool {worker['pool']}.")
    was_online = (await store.get(db, worker["id"])).status == "online"
    if not await store.renew(db, worker["id"], home_id, pulse, lease_seconds(settings)):
        raise in_use_elsewhere(worker)
    if not was_online or pulse.is_leaving:
        place.database.signals.notify(RUNS)
    assignments = await store.assignments(db, worker["id"])
    for each in assignments:
        each.has_reported = each.has_ended and bool(await external_store.report_of(db, each.run_id))
    temporal = settings.temporal_address, settings.temporal_namespace
    return Standing(worker["id"], worker["name"], lease_seconds(settings), *temporal, assignments)


async def start(place: Workplace, run: Run, body: Start) -> None:
    opening = follow.opening_of(run, body.started, body.warnings)
    await follow.store_start(place.database, run, {"process_pid": body.started.pid}, opening)


async def progress(place: Workplace, run: Run, body: Progress) -> None:
    if body.log:
        await log_store.append(place.database.reader(run.company_id), run.id, body.log_offset, body.log)
        follow.publish(place.database, run, outputs_in(body.log.decode(errors="replace")))
    follow.publish(place.database, run, await follow.store_progress(place.database, run, body.entries, body.usage))


async def end(place: Workplace, run: Run, body: Ending) -> None:
    outcome = body.outcome.received()
    # Others may be at work in the worktree of a run that was declared lost.
    if run.live:
        outcome = await worktrees.take_work(place, run, body) or outcome
        await depart(place, run)
    await follow.store_end(place, run, outcome, Transcript.resumed(body.summary), body.last_usage)
