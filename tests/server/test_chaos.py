"""The server, its database and its supervisors are killed again and again while real agents work."""

import asyncio
import json
import os
import random
import shutil
from collections import Counter
from contextlib import suppress

import httpx
import psutil
import pytest

from headcount.runtimes.supervisor import tree
from headcount.runtimes.supervisor.protocol import SUPERVISOR
from tests.cli.harness import is_gone
from tests.support.company import Company
from tests.support.instance import Instance
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(not (shutil.which("flock") and shutil.which("curl")), reason="needs flock and curl")

# The agents keep their own record in $CHAOS, which owes nothing to the server. A task's lock lasts as long as any
# process of the run does.
AGENT = r"""
exec 9>"$CHAOS/$PAPERCLIP_TASK_ID.lock"
flock -n 9 || { echo "$PAPERCLIP_TASK_ID" >> "$CHAOS/overlaps"; exit 1; }
echo "$PAPERCLIP_RUN_ID $PAPERCLIP_TASK_ID" >> "$CHAOS/starts"
api() {
  while status=$(curl -s -o /dev/null -w '%{http_code}' -X "$1" "$PAPERCLIP_API_URL/api$2" -d "$3" \
      -H "Authorization: Bearer $PAPERCLIP_API_KEY" -H 'Content-Type: application/json'); :; do
    case $status in
      2*) return ;;
      000 | 503) sleep 0.3 ;;
      *) echo "$1 $2 $status" >> "$CHAOS/refusals"; exit 1 ;;
    esac
  done
}
echo begun
sleep 600 >/dev/null 2>&1 &
sleep "0.$(($$ % 10))"
api POST "/companies/$PAPERCLIP_COMPANY_ID/cost-events" \
  '{"provider": "test", "model": "m", "costCents": 1, "idempotencyKey": "'"$PAPERCLIP_RUN_ID"'"}'
api PATCH "/issues/$PAPERCLIP_TASK_ID" '{"status": "done"}'
echo ended
"""

SEEDS = [int(seed) for seed in os.environ.get("HEADCOUNT_CHAOS_SEEDS", "1").split(",")]


async def kill_server(instance, _):
    await instance.server.kill()
    await instance.start()


async def kill_postmaster(instance, _):
    (await until(instance.postmaster)).kill()


async def kill_backend(instance, dice):
    with suppress(psutil.NoSuchProcess, IndexError):
        dice.choice((await until(instance.postmaster)).children()).kill()


async def kill_both(instance, dice):
    await kill_postmaster(instance, dice)
    await kill_server(instance, dice)


async def restart(instance, _):
    result = await instance.restart()
    assert result.code == 0 or "database is not answering" in result.err, result


async def kill_supervisor(instance, dice):
    """Its agent lives on, holding the task's lock, until the server has dealt with it."""
    folders = sorted(socket.parent for socket in instance.home.path.glob("runs/*/socket"))
    with suppress(psutil.NoSuchProcess, IndexError, FileNotFoundError):
        folder = dice.choice(folders)
        supervisor = json.loads((folder / SUPERVISOR).read_text())[0]
        if tree.identify(supervisor[0]) == tuple(supervisor):
            (folder / "sabotaged").touch()
            psutil.Process(supervisor[0]).kill()


FAULTS = (kill_server, kill_postmaster, kill_backend, kill_both, restart, kill_supervisor)


def lines(file):
    return file.read_text().splitlines() if file.exists() else []


def processes_of(folder):
    """Each process of the server, and of the agents, has this in its environment."""
    found = psutil.process_iter(["environ"])
    return [each for each in found if (each.info["environ"] or {}).get("CHAOS") == str(folder) and not is_gone(each)]


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("seed", SEEDS)
async def test_200_tasks_are_done_each_by_one_process_at_a_time_and_nothing_is_left_behind(tmp_path, seed):
    tasks, dice, record = 200, random.Random(seed), tmp_path / "record"
    record.mkdir()
    async with Instance(tmp_path, "--max-runs", 8, CHAOS=str(record)).running() as instance:
        board = instance.board
        acme = await Company.create(board, tmp_path)
        await board.post(f"{acme.path}/pause")
        config = {"env": {"CHAOS": str(record)}}
        agents = [await acme.agent(f"Agent {number}", script=AGENT, adapterConfig=config) for number in range(4)]
        issues = [await acme.issue(f"Task {number}", to=dice.choice(agents)) for number in range(tasks)]
        await board.post(f"{acme.path}/resume")

        faults, family = Counter(), set()
        # Faults come by progress and not by time, so that a fast machine has as many as a slow one.
        while (started := len(lines(record / "starts"))) < tasks:
            wanted = min(started + dice.randint(0, 10), tasks)
            await until(lambda wanted=wanted: len(lines(record / "starts")) >= wanted, "more runs to start")
            await asyncio.sleep(dice.random() / 3)
            family.update(instance.server.descendants())
            fault = dice.choice(FAULTS)
            await fault(instance, dice)
            faults[fault.__name__] += 1

        async def at_rest():
            with suppress(httpx.TransportError):
                reply = await board.send("GET", f"{acme.path}/heartbeat-runs", params={"limit": 1000})
                return reply.is_success and all(run["finishedAt"] and not run["live"] for run in reply.json())

        await until(at_rest, "the runs to end")
        runs = await acme.runs()
        print(dict(faults), Counter(run["status"] for run in runs))

        assert lines(record / "overlaps") == lines(record / "refusals") == []
        assert {issue["status"] for issue in await board.get(f"{acme.path}/issues", limit=1000)} == {"done"}
        assert {run["attempt"] for run in runs} == {1}
        starts = [line.split() for line in lines(record / "starts")]
        assert {task for _, task in starts} == {issue["id"] for issue in issues}
        # Only the loss of its own supervisor may harm a run that has begun, or have its task started again.
        sabotaged = {file.parent.name for file in instance.home.path.glob("runs/*/sabotaged")}
        spared = [(run_id, task) for run_id, task in starts if run_id not in sabotaged]
        assert len(spared) == len({task for _, task in spared})
        for run_id, _ in spared:
            run = await board.get(f"/heartbeat-runs/{run_id}")
            assert (run["status"], run["stdoutExcerpt"], run["costMicros"]) == ("succeeded", "begun\nended\n", 10_000)
        assert (await acme.inbox(), (await board.get("/health"))["status"]) == ([], "ok")

        family.update(instance.server.descendants())
        assert (await instance.server.press_ctrl_c()).code == 0
    await until(lambda: all(map(is_gone, family)) and not processes_of(record), "every process to end")
    assert not [log.read_text() for log in tmp_path.glob("program-*.err") if "Traceback" in log.read_text()]
