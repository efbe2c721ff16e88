"""What is particular to OpenClaw, with its real gateway."""

import asyncio
import re
from contextlib import suppress

import pytest

from tests.runtimes.contract.rig import PATIENCE_SECONDS, said
from tests.runtimes.contract.runtimes.openclaw import OpenClaw
from tests.support.model_script import Hold, Say, bash, steps
from tests.support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture
def runtime_type():
    return OpenClaw


async def test_a_dropped_connection_costs_no_second_run(rig):
    ends = []

    async def copy(reader, writer):
        with suppress(ConnectionError):
            while (data := await reader.read(65_536)) and not writer.is_closing():
                writer.write(data)
        writer.close()

    async def relay(reader, writer):
        answers, onward = await asyncio.open_connection("127.0.0.1", rig.runtime.gateway.port)
        ends.append(writer)
        await asyncio.gather(copy(reader, onward), copy(answers, writer))

    hold = Hold(bash("echo two", "Second."))
    rig.model.script = steps(bash("echo one", "First."), hold, Say("Done."))
    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        await (await rig.hire(url=f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}")).wake()
        await until(hold.reached.is_set, "the second call", PATIENCE_SECONDS)
        ends[0].transport.abort()
        hold.release()
        run = await rig.settled()
    assert (len(ends), len(rig.model.requests)) == (2, 3)
    assert said(run, "text") == ["First.", "Second.", "Done."]
    assert run["resultJson"]["summary"] == "Done."


@pytest.mark.parametrize("strategy", ["issue", "fixed", "run"])
async def test_what_it_remembers(rig, strategy):
    ada = await rig.hire(sessionKeyStrategy=strategy, sessionKey="smithy", agentId="main")
    remembered = []
    for number, reason in enumerate(["Swordfish.", "Go on.", "Marlin.", "Go on."]):
        if number == 2:
            await rig.board.post(f"{ada.path}/runtime-state/reset-session")
        await ada.wake(reason=reason)
        run = await rig.ended()
        assert run["status"] == "succeeded", run["error"]
        told = rig.model.calls[-1].request.user_text
        remembered.append([word for word in ("Swordfish", "Marlin") if word in told])
    kept = strategy != "run"
    assert remembered == [["Swordfish"], ["Swordfish"] * kept, ["Marlin"], ["Marlin"] * kept]


async def test_a_wrong_token_and_an_unknown_agent(rig):
    for config, signed_in, words in (
        ({"token": "wrong"}, False, "token mismatch"),
        ({"agentId": "x"}, True, "has main"),
    ):
        report = await rig.board.post(f"{(await rig.hire(f'Ada {signed_in}', **config)).path}/test-environment")
        assert (report["status"], report["signedIn"]) == ("fail", signed_in)
        assert words in report["checks"][-1]["message"]


async def test_one_pairing_lasts(rig):
    gateway = rig.runtime.gateway
    await asyncio.to_thread(gateway.run, "devices", "list")
    await asyncio.to_thread(gateway.use, rig.model.url, pairs_by_itself=False)
    report = await rig.board.post(f"{(await rig.hire()).path}/test-environment")
    command = re.search("Run `openclaw (devices approve .*)` on its machine", report["checks"][-1]["message"])
    assert command, report

    await asyncio.to_thread(gateway.run, *command[1].split())
    await (await rig.hire("Grace")).wake()
    await rig.settled()
