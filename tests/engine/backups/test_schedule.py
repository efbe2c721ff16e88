import asyncio
import shutil
from dataclasses import replace
from pathlib import Path
from uuid import UUID

import pytest

from headcount.base.errors import StartupError
from headcount.base.home import Home
from headcount.base.migrate import bundled_migrations
from headcount.engine.backups import routes, shelf
from headcount.engine.backups.archive import manifest_of
from headcount.engine.backups.turns import turn_to_back_up
from headcount.engine.housekeeping import HOUSEKEEPING, Housekeeper
from tests.support.backups import back_up, connected, failures, rows_by_table, serving, with_old_schema
from tests.support.company import run_ended
from tests.support.waiting import between_passes, until


@pytest.fixture
def chores(server, settings, clock):
    async def after(**span):
        await between_passes(server)
        clock.advance(**span)
        await Housekeeper(server.database, settings).do_chores()

    return after


async def reasons(board):
    return [each["reason"] for each in await board.get("/instance/backups")]


async def test_the_server_makes_a_backup_each_day_and_keeps_the_last_few(acme, board, server, clock, chores):
    await board.patch("/instance/retention", dailyBackups=2)
    await chores(hours=23)
    assert await reasons(board) == []
    clock.advance(hours=2)
    server.database.signals.notify(HOUSEKEEPING)
    await until(lambda: board.get("/instance/activity", action="backup.created"), "the first daily backup")
    await back_up(board)

    for _ in range(5):
        await chores(hours=12, minutes=1)

    backups = await board.get("/instance/backups")
    assert [(each["reason"], each["createdAt"][:10]) for each in backups] == [
        ("daily", "2031-03-17"),
        ("daily", "2031-03-16"),
        ("manual", "2031-03-15"),
    ]
    assert (await board.get("/instance/backups/status"))["nextDailyAt"].startswith("2031-03-18T10")
    await board.patch("/instance/retention", dailyBackups=0)
    await chores(days=3)
    assert await board.get("/instance/backups") == backups


@pytest.mark.slow
async def test_of_several_servers_one_makes_the_daily_backup(acme, server, settings, clock, tmp_path):
    homes = [Home(tmp_path / name) for name in "abc"]
    for home in homes:
        home.create()
    await between_passes(server)
    clock.advance(days=2)
    await asyncio.gather(*(Housekeeper(server.database, replace(settings, home=home)).do_chores() for home in homes))
    assert sorted(len(shelf.newest_first(home)) for home in homes) == [0, 0, 1]


async def test_a_failing_daily_backup_is_seen_and_tried_again(acme, board, settings, chores, tmp_path):
    settings.home.backups_dir.symlink_to(disk := tmp_path / "another disk")

    await chores(hours=25)

    health = await board.with_token(None).get("/health")
    assert (health["status"], "daily backup is failing" in health["warnings"][0]) == ("degraded", True)
    assert str(disk) not in str(health)
    (finding,) = await failures(board)
    assert f"{disk}, which is not there" in finding["examples"][0]
    disk.mkdir()
    await chores(minutes=30)
    assert len(await board.get("/instance/activity", action="backup.failed")) == 1
    assert await reasons(board) == []

    await chores(minutes=31)

    assert (len(list(disk.iterdir())), (await board.get("/health"))["status"]) == (1, "ok")


@pytest.mark.slow
async def test_one_backup_is_written_at_a_time_and_one_that_hangs_is_seen(acme, board, settings, chores, monkeypatch):
    monkeypatch.setattr(routes, "PATIENCE_SEC", 0)
    async with turn_to_back_up(settings, 0):
        assert (await board.post("/instance/backups", expect=409))["code"] == "backup_in_progress"
        assert (await board.get("/instance/backups/status"))["isWriting"]
        await chores(days=3)
        findings = {each["check"]: each for each in (await board.get("/instance/doctor"))["findings"]}
        assert "more than a day late" in findings["backups"]["message"]


@pytest.mark.slow
async def test_a_server_that_is_stopped_gives_its_daily_backup_up(settings, clock):
    async with connected(settings.database_url) as holder:
        async with serving(settings, clock) as running:
            await running.board.post("/companies", name="Acme")
            await holder.execute("BEGIN; LOCK work_products")
            clock.advance(days=1, minutes=1)
            running.server.database.signals.notify(HOUSEKEEPING)
            await until(lambda: holder.fetchval("SELECT bool_or(NOT granted) FROM pg_locks"), "the backup to wait")
        assert list(settings.home.backups_dir.iterdir()) == []
    async with serving(settings, clock) as running:
        assert await until(lambda: reasons(running.board), "the next start to make it") == ["daily"]


@pytest.mark.slow
async def test_one_of_the_servers_backs_up_before_it_migrates(elsewhere, clock, tmp_path):
    had = await with_old_schema(elsewhere.database_url)
    homes = [Home(tmp_path / name) for name in "abc"]

    async def boot(home):
        async with serving(replace(elsewhere, home=home), clock):
            return [each for each in shelf.newest_first(home) if each.reason == "migration"]

    (backup,) = [each for made in await asyncio.gather(*map(boot, homes)) for each in made]

    assert list(manifest_of(Path(backup.path)).migrations) == [each.name for each in bundled_migrations()[:had]]


@pytest.mark.slow
async def test_without_its_backup_a_migration_waits_for_consent(elsewhere, clock):
    await with_old_schema(elsewhere.database_url)
    before = await rows_by_table(elsewhere.database_url)
    elsewhere.home.create()
    elsewhere.home.backups_dir.touch()
    with pytest.raises(StartupError, match=r"not migrated.*--no-migration-backup"):
        async with serving(elsewhere, clock):
            pass
    assert await rows_by_table(elsewhere.database_url) == before
    async with serving(replace(elsewhere, backs_up_before_migrating=False), clock) as running:
        assert len(await running.board.get("/companies")) == 1


async def test_old_run_logs_go_and_their_runs_stay(acme, board, settings, chores):
    await board.patch("/instance/retention", dailyBackups=0, runLogDays=None)
    talker, sleeper = await acme.agent("Talker", script="echo hello"), await acme.agent("Sleeper")
    old, live = await run_ended(board, (await talker.wake())["id"]), await sleeper.start()
    unknown = settings.home.run_dir(UUID(int=1))
    shutil.copytree(settings.home.run_dir(old["id"]), unknown, ignore=shutil.ignore_patterns("socket"))
    await chores(days=400)
    recent = await run_ended(board, (await talker.wake())["id"])
    await board.get(f"/heartbeat-runs/{old['id']}/log")

    await board.patch("/instance/retention", runLogDays=30)

    await until(lambda: not settings.home.run_dir(old["id"]).exists(), "the old log to go")
    await chores(days=29)
    assert {each.name for each in settings.home.runs_dir.iterdir()} == {live.id, recent["id"], unknown.name}
    assert await board.get(f"/heartbeat-runs/{old['id']}") == old
    assert "hello" in str(await board.get(f"/heartbeat-runs/{old['id']}/events"))
