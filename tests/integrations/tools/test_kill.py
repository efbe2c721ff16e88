import asyncio

import httpx
import psutil
import pytest

from tests.support.company import Company
from tests.support.instance import Instance
from tests.support.tools import ToolServer, asked_approval, call, ended, plain
from tests.support.waiting import until


@pytest.mark.slow
async def test_a_kill_during_an_approved_call_takes_the_program_along_and_the_call_is_never_repeated(tmp_path):
    async with Instance(tmp_path).running() as instance:
        acme, pids = await Company.create(instance.board, tmp_path), tmp_path / "pids"
        desk = await ToolServer.register(acme, "desk", plain("hang"), timeoutSec=8)
        await desk.grant("approval")
        ada = await acme.agent("Ada")
        await acme.issue(to=ada)
        run = await ada.next_run()
        waiting = asyncio.ensure_future(call(acme, run, "desk__hang", pids=str(pids)))
        await acme.board.post(f"/approvals/{(await asked_approval(acme))['id']}/approve")
        started = await until(lambda: pids.exists() and pids.read_text().split())

        psutil.Process(instance.server.process.pid).kill()

        with pytest.raises(httpx.TransportError):
            await waiting
        await until(lambda: not any(psutil.pid_exists(int(pid)) for pid in started), "the program and its child to go")
        await instance.start()
        await run.finish()
        (made,) = await acme.board.get(f"{acme.path}/tool-calls")
        assert (await ended(acme, made))["status"] == "unknown"
        assert (await ada.next_run()).told["wakes"][0]["payload"]["status"] == "unknown"
        assert len(desk.calls) == 1
