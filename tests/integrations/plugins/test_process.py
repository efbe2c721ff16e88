"""Crashes, hangs, floods, confinement, and several servers."""

import asyncio
from dataclasses import replace
from datetime import datetime
from uuid import UUID, uuid4

import psutil
import pytest

from headcount.base.home import Home
from headcount.domain.tools.plugin_servers import PluginCall
from headcount.engine.lease import LEASES_UNTIL_LOST, lease_seconds
from headcount.integrations.plugins import process
from headcount.integrations.plugins.tools import call_tool
from headcount.server.serve import running_server
from tests.support import bubblewrap
from tests.support.company import Company
from tests.support.instance import Instance
from tests.support.plugins import install
from tests.support.waiting import until

JOB = 'jobs.act.cron = "0 * * * *"\n'


async def test_one_that_keeps_crashing_is_restarted_ever_later_and_harms_no_other(acme, board, server):
    broken = await install(acme, "raise ImportError('no such thing')")
    sound = await install(acme, "@plugin.job\ndef act(host): tell('well')", JOB, capabilities=["jobs"], name="sound")
    for failures in (1, 2, 3):
        record = await broken.when(failures=failures)
        crash = (await acme.activity(action="plugin.crashed"))[-1]
        wait = datetime.fromisoformat(record["retryAt"]) - datetime.fromisoformat(crash["createdAt"])
        assert wait.total_seconds() == 2 ** (failures - 1)
        if failures < 3:
            broken.pass_time(server, seconds=wait.total_seconds())
    assert (record["status"], record["error"]) == ("failing", "It could not start. ImportError: no such thing")
    assert "Traceback (most recent call last):" in await broken.log()
    assert len((await board.get("/health"))["warnings"]) == 1
    await sound.do("jobs/act/run")
    assert await sound.told(1) == ["well"]
    await broken.do("stop")
    assert (await board.get("/health"))["warnings"] == []


HANGING = """
import signal, subprocess
@plugin.job
def act(host):
    tell([os.getpid(), subprocess.Popen(["sleep", "600"]).pid])
    {}
    time.sleep(600)
"""


@pytest.mark.parametrize(
    ("hang", "limit", "cause"),
    [("pass", 1, "the job act"), ("os.kill(os.getpid(), signal.SIGSTOP)", 600, "a ping")],
)
async def test_one_that_hangs_is_ended_with_all_it_started(acme, server, monkeypatch, hang, limit, cause):
    monkeypatch.setattr(process, "PING_EVERY_SEC", 0.05)
    monkeypatch.setattr(process, "PING_TIMEOUT_SEC", 2)
    plugin = await install(acme, HANGING.format(hang), f"timeout = {limit}\n{JOB}", capabilities=["jobs"])
    await plugin.do("jobs/act/run")
    (pids,) = await plugin.told(1)
    record = await plugin.when(status="restarting")
    assert record["error"].endswith(f"s over {cause}.")
    assert record["jobs"][0]["failures"] == 1
    await until(lambda: all(map(has_ended, pids)))
    plugin.pass_time(server, seconds=1)
    await plugin.when(status="running")


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_its_log_is_bounded(acme):
    plugin = await install(acme, "for n in range(3000): print(n)\nprint(chr(0) + 'x' * 100_000)\ntell('end')")
    await plugin.told(1)
    lines = await plugin.log()
    assert (len(lines), max(map(len, lines))) == (1000, 2000)
    assert "1999" not in lines


LOOKING = """
def can(action):
    try:
        return action() is not None
    except OSError:
        return False
@plugin.job
def act(host):
    tell({
        "inherits": "SERVER_ONLY" in os.environ,
        "sees the home": can(lambda: open(host.settings["file"])),
        "changes its code": can(lambda: open(__file__, "a")),
        "writes in its folder": can(lambda: open("notes", "w")),
    })
"""


@pytest.fixture
def with_bubblewrap(monkeypatch):
    bubblewrap.put_on_path(monkeypatch)
    monkeypatch.setenv("SERVER_ONLY", "1")


@pytest.mark.usefixtures("with_bubblewrap")
@pytest.mark.parametrize("setting_overrides", [{"confine": "require"}])
async def test_it_is_confined_and_has_a_clean_environment(acme, settings):
    (file := settings.home.path / "private").write_text("Not for plugins")
    plugin = await install(
        acme, LOOKING, JOB + "settings.file = {}", capabilities=["jobs"], settings={"file": str(file)}
    )
    await plugin.do("jobs/act/run")
    (seen,) = await plugin.told(1)
    assert [what for what, so in seen.items() if so] == ["writes in its folder"]


@pytest.mark.slow
@pytest.mark.usefixtures("with_bubblewrap")
@pytest.mark.parametrize("confine", ["off", "require"])
async def test_it_dies_with_a_server_that_is_killed_and_comes_back_with_the_next(tmp_path, database_url, confine):
    async with Instance(tmp_path, "--confine", confine, DATABASE_URL=database_url).running() as instance:
        acme = await Company.create(instance.board, tmp_path)
        code = HANGING.format("os.kill(os.getpid(), signal.SIGSTOP)")
        plugin = await install(acme, code, JOB, capabilities=["jobs"])
        await plugin.do("jobs/act/run")
        await plugin.told(1)
        server = psutil.Process(instance.server.process.pid)
        (first,) = (each for each in server.children() if "headcount.plugin._process" in each.cmdline())
        pids = [each.pid for each in (first, *first.children(recursive=True))]
        assert len(pids) >= 3
        server.kill()
        await until(lambda: all(map(has_ended, pids)), "the plugin's processes to end")
        await instance.start()
        await plugin.do("jobs/act/run")
        await plugin.told(2)


WHERE = """
@plugin.job
def act(host):
    tell(os.getcwd())
@plugin.tool
def where(host, call):
    return os.getcwd()
"""
WHERE_MANIFEST = JOB + 'tools.where.description = "Says where it runs."'


async def test_of_two_servers_one_runs_it_and_the_other_takes_over(acme, server, settings, clock, tmp_path):
    # Yearly, so that it does not fall due while the first still holds the plugin and its lease runs out.
    manifest = WHERE_MANIFEST.replace("0 * * * *", "0 0 1 10 *")
    plugin = await install(acme, WHERE, manifest, capabilities=["jobs", "tools"])
    await plugin.when(status="running")
    async with running_server(replace(settings, home=Home(tmp_path / "second")), clock) as second:
        # The first is to go silent, so neither may nudge the other.
        server.database.signals.forward = second.database.signals.forward = None
        await plugin.do("jobs/act/run")
        plugin.pass_time(second)
        (first_folder,) = await plugin.told(1)
        assert first_folder.startswith(str(settings.home.path))

        # Until the second has twice seen the first's lease stand still, with three leases between.
        async def has_moved():
            plugin.pass_time(second, seconds=LEASES_UNTIL_LOST * lease_seconds(settings))
            holder = await server.database.reader().value("SELECT host_id FROM plugins")
            return holder != settings.home.host_id()

        await until(has_moved)
        await plugin.do("jobs/act/run")
        plugin.pass_time(second)
        assert "/second/" in (await plugin.told(2))[1]
        asked = PluginCall(UUID(plugin.id), "where", {}, uuid4(), UUID(acme.id), uuid4(), uuid4(), None)
        calling = call_tool(server.database, asked)
        answer = asyncio.create_task(calling)
        await until(lambda: plugin.pass_time(second) or answer.done())
        assert "/second/" in answer.result()["content"][0]["text"]

    await plugin.do("jobs/act/run")
    plugin.pass_time(server)
    await until(lambda: told_last(plugin, first_folder))


async def told_last(plugin, value):
    return (await plugin.told(3))[-1] == value
