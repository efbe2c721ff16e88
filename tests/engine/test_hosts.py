"""Two servers on one database."""

from dataclasses import replace

import psutil
import pytest

from headcount.engine import loop
from headcount.engine.lease import LEASES_UNTIL_LOST, RENEWALS_PER_LEASE, Lease
from tests.cli.harness import is_gone
from tests.support.clock import RunningClock
from tests.support.company import Company
from tests.support.instance import Instance
from tests.support.waiting import until

ROUNDS_UNTIL_LOST = LEASES_UNTIL_LOST * RENEWALS_PER_LEASE


@pytest.fixture
def clock():
    return RunningClock()


async def test_a_frozen_host_loses_its_run_to_another_and_its_writes_are_refused_when_it_thaws(
    server, board, settings, clock, tmp_path, monkeypatch
):
    # The second server's own lease loop, turned by hand. Each round stands for five seconds.
    lease = Lease(server.database, replace(settings, tick_seconds=2), settings.home.host_id())

    async def rounds(count):
        for _ in range(count):
            await lease.make()

    async def database_is_away():
        raise ConnectionError

    async def admit_nothing(*_):
        return None

    async with Instance(tmp_path, DATABASE_URL=settings.database_url).running() as first:
        acme = await Company.create(first.board, tmp_path)
        agent = await acme.agent("Ada")
        # Otherwise either server may take the run.
        with monkeypatch.context() as patch:
            patch.setattr(loop, "try_to_admit", admit_nothing)
            issue = await acme.issue(to=agent)
            frozen = await agent.next_run()
        assert frozen.env["PAPERCLIP_API_URL"] == first.url
        path = f"/heartbeat-runs/{frozen.id}"
        await until(lambda: server.database.reader().value("SELECT process_pid FROM runs"))
        program = psutil.Process(frozen.pid)
        machine = [psutil.Process(first.server.process.pid), program.parent(), program]
        for process in machine:
            process.suspend()
        try:
            # Neither an outage nor a jump of the clock, as after a sleep, counts as the other's silence.
            await rounds(ROUNDS_UNTIL_LOST - 1)
            with monkeypatch.context() as patch:
                patch.setattr(lease, "_renew", database_is_away)
                with pytest.raises(ConnectionError):
                    await lease.make()
            clock.advance(hours=8)
            await rounds(ROUNDS_UNTIL_LOST)
            assert (await board.get(path))["status"] == "running"

            await rounds(1)
            successor = await agent.next_run()
        finally:
            for process in machine:
                process.resume()

        for api in (frozen.api, board.with_token(frozen.api.token)):
            await api.patch(f"/issues/{issue['id']}", status="done", expect=401)
        await until(lambda: is_gone(program))
        await until(lambda: server.database.reader().value("SELECT true FROM runs WHERE signal = 'SIGTERM'"))

        lost, retry = await board.get(path), await successor.record()
        assert (lost["status"], lost["errorCode"], lost["live"]) == ("interrupted", "process_lost", False)
        assert (retry["attempt"], successor.env["PAPERCLIP_API_URL"]) == (1, server.url)
        assert (await acme.read(issue))["checkoutRunId"] == successor.id
        assert len(await acme.runs()) == 2
