"""`HEADCOUNT_SEEDS=17` replays one seed, and `HEADCOUNT_SEEDS=1000-1999` runs a long batch, both with `-m slow`."""

import logging
import os
import random
import uuid
from types import SimpleNamespace

import pytest

from headcount.base import database
from headcount.base.home import Home
from headcount.base.settings import Settings
from headcount.domain.issues import progress
from headcount.domain.issues.change import put_in_progress
from headcount.domain.runs import chain_store
from headcount.engine import admit, next_move, store
from headcount.runtimes.registry import ADAPTERS
from tests.conftest import scratch_database
from tests.simulation.machine import FragileDatabase, Machine, ScriptedAdapter
from tests.simulation.simulation import Simulation
from tests.support.clock import VirtualClock

STEPS = 250


def seeds(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


@pytest.fixture
def simulate(postgres, tmp_path_factory, monkeypatch, caplog):
    monkeypatch.setattr(database, "Database", FragileDatabase)

    async def one_night(seed, steps=STEPS):
        # Ids decide some orders, so they come from the seed too.
        monkeypatch.setattr(uuid, "os", SimpleNamespace(urandom=random.Random(seed).randbytes))
        monkeypatch.setitem(ADAPTERS, "scripted", adapter := ScriptedAdapter())
        clock, settings = VirtualClock(), Settings(home=Home(tmp_path_factory.mktemp("home")))
        async with scratch_database(postgres.url, "headcount") as url, database.open_database(url, clock) as opened:
            machine = Machine(opened, settings, adapter)
            async with machine.board() as board:
                simulation = Simulation(seed, machine, board, clock)
                try:
                    await simulation.found()
                    for _ in range(steps):
                        await simulation.stormy_step()
                        assert not [each.getMessage() for each in caplog.records if each.levelno >= logging.ERROR]
                    await simulation.calm()
                    assert not [each.getMessage() for each in caplog.records if each.levelno >= logging.ERROR]
                except AssertionError as failure:
                    failure.add_note(f"Seed {seed}. The last steps:\n" + "\n".join(simulation.trace[-40:]))
                    raise
        return simulation

    return one_night


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.slow
async def test_the_promises_hold_through_a_stormy_night(simulate, seed):
    night = await simulate(seed)
    assert night.machine.crashes
    assert len(night.machine.adapter.processes) > 20


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(os.environ.get("HEADCOUNT_SEEDS", "3-22")))
async def test_the_promises_hold_through_many_long_nights(simulate, seed):
    await simulate(seed, 4 * STEPS)


@pytest.mark.slow
async def test_a_seed_replays_exactly(simulate):
    assert (await simulate(1)).trace == (await simulate(1)).trace


async def do_nothing(*_, **__):
    return None


def ignore_the_company_s_cap(monkeypatch):
    monkeypatch.setattr(store, "_QUEUE", store._QUEUE.replace("c.max_concurrent_runs", "1000"))


def never_carry_on(monkeypatch):
    monkeypatch.setattr(next_move, "_move", do_nothing)


def count_no_runs(monkeypatch):
    async def nothing_used(*_):
        return 0, 100

    monkeypatch.setattr(progress, "count_run", do_nothing)
    monkeypatch.setattr(admit, "put_in_progress", lambda tx, issue, agent, _: put_in_progress(tx, issue, agent, None))
    monkeypatch.setattr(chain_store, "count_run", nothing_used)
    monkeypatch.setattr("tests.simulation.simulation.ROUNDS_TO_SETTLE", 40)


@pytest.mark.parametrize(
    ("sabotage", "complaint"),
    [
        (ignore_the_company_s_cap, "over its cap"),
        (never_carry_on, "nothing_stalls"),
        (count_no_runs, "never came to rest"),
    ],
)
@pytest.mark.slow
async def test_it_notices_a_broken_guard(simulate, monkeypatch, sabotage, complaint):
    sabotage(monkeypatch)
    with pytest.raises(AssertionError, match=complaint):
        await simulate(1, steps=10)
