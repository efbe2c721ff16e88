import os
import shutil
from pathlib import Path

import pytest

from headcount.base.migrate import applied_migrations, bundled_migrations
from tests.support.backups import connected, contents_of, rows_by_table, with_old_schema
from tests.support.company import Company
from tests.support.instance import Instance
from tests.support.secrets import store_secret
from tests.support.waiting import until

WAITERS = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = $1::regclass"


async def test_backup_says_how_the_master_key_is_kept(cli, acme, settings, tmp_path, monkeypatch):
    assert "needs no master key" in await cli("backup")
    await store_secret(acme, "Key", "a-made-up-value")
    said = await cli("backup", "-o", file := tmp_path / "copy.tar.gz")
    assert "The master key is not in this backup" in said
    assert str(settings.home.master_key_file) in said
    assert (file.stat().st_mode & 0o777, len(list(settings.home.backups_dir.iterdir()))) == (0o600, 1)
    assert "Its secrets need their master key" in (await cli.run("restore", file, "--check", "--home", tmp_path)).err

    assert "needs an --output" in await cli.refused("backup", "--with-master-key")
    assert "Set DATABASE_URL" in await cli.refused("backup", "--with-master-key", "-o", file)
    monkeypatch.setenv("DATABASE_URL", settings.database_url)
    assert "can read every secret" in await cli("backup", "--with-master-key", "-o", file)
    assert contents_of(file)["master.key"] == settings.home.master_key_file.read_bytes()


@pytest.mark.slow
async def test_backup_refuses_what_would_lose_something(cli, acme, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Mine")
    assert "is not a backup, so it is not replaced" in await cli.refused("backup", "-o", notes)
    assert "nothing to back up" in await cli.refused("backup", "--home", tmp_path / "nowhere")
    assert "No such file" in await cli.refused("backup", "-o", tmp_path / "nowhere" / "copy.tar.gz")
    assert "not a backup" in await cli.refused("restore", notes, "--home", tmp_path / "nowhere")
    assert (notes.read_text(), (tmp_path / "nowhere").exists()) == ("Mine", False)
    assert await acme.board.get("/instance/backups") == []


async def test_deleting_a_company_takes_its_prefix_or_a_yes(cli, acme, rival, monkeypatch):
    assert "Add --yes" in await cli.refused("company", "delete", "acme")
    monkeypatch.setattr("headcount.cli.commands.company._is_at_terminal", lambda: True)
    assert "Nothing was deleted" in (await cli.run("company", "delete", "acme", stdin="y\n")).err
    assert "Deleted Acme" in await cli("company", "delete", "acme", stdin="acm\n")
    assert [each["name"] for each in await cli.json("company", "list")] == ["Rival"]


@pytest.mark.slow
async def test_the_demo_comes_back_after_its_home_is_lost(cli, programs, tmp_path):
    old, new, file = tmp_path / "old home", tmp_path / "new home", tmp_path / "backup.tar.gz"
    server = programs.start("up", "--home", old, "--port", 0, "--no-open", "--demo")
    await server.says("$2.30")
    await cli("secret", "create", "KEY", "--home", old, stdin="a-made-up-value")
    spend = await cli.json("cost", "summary", "--home", old)
    live = await cli.json("backup", "--home", old, "-o", file)
    await server.press_ctrl_c()
    stopped = await cli.json("backup", "--home", old)
    assert (live["contents"]["rows"]["issues"], live["contents"]["runLogs"]) == (2, 3)
    assert (stopped["contents"]["runLogs"], Path(stopped["path"]).parent) == (3, old / "backups")
    key = shutil.move(old / "master.key", tmp_path)
    shutil.rmtree(old)

    assert "headcount resume" in await cli("restore", file, "--home", new, "--master-key-file", key)

    assert "is not empty" in await cli.refused("restore", file, "--home", new)
    await programs.start("up", "--home", new, "--port", 0, "--no-open").url()
    assert "0 failures" in await cli("doctor", "--home", new)
    assert await cli.json("cost", "summary", "--home", new) == spend


@pytest.mark.slow
@pytest.mark.parametrize("killed", ["server", "command"])
async def test_a_kill_during_a_backup_leaves_the_last_good_one(cli, database_url, tmp_path, killed):
    async with Instance(tmp_path, DATABASE_URL=database_url).running() as instance:
        at_home, folder = ("--home", instance.home.path), instance.home.backups_dir
        acme = await Company.create(instance.board, tmp_path)
        await instance.board.attach(await acme.issue(), "large.bin", os.urandom(1_000_000))
        good = Path((await cli.json("backup", *at_home))["path"])
        content = good.read_bytes()
        async with connected(database_url) as holder, holder.transaction():
            await holder.execute("LOCK work_products")
            output = ("-o", good) if killed == "command" else ()
            command = instance.programs.start("backup", *at_home, *output, DATABASE_URL=database_url)
            await until(lambda: holder.fetchval(WAITERS, "work_products"), "the backup to be well under way")

            await (command if killed == "command" else instance.server).kill()

        assert (await command.ended()).code != 0
        assert (good.read_bytes(), len(list(folder.glob(".*.partial")))) == (content, 1)
        if killed == "server":
            await instance.start()
        assert [each["name"] for each in await cli.json("backup", "list", *at_home)] == [good.name]
        following = await cli.json("backup", *at_home)
        assert {each.name for each in folder.iterdir()} == {good.name, following["name"]}


@pytest.mark.slow
async def test_a_kill_during_a_migration_leaves_the_old_schema(cli, programs, unmigrated_database_url, tmp_path):
    url, home = unmigrated_database_url, tmp_path / "a home"
    await with_old_schema(url)
    before = await rows_by_table(url)
    async with connected(url) as holder, holder.transaction():
        # Several migrations get through before one changes this table.
        await holder.execute("LOCK comments IN ACCESS SHARE MODE")
        server = programs.start("up", "--port", 0, "--no-open", DATABASE_URL=url)
        await until(lambda: holder.fetchval(WAITERS, "comments"), "the migration to be well under way")

        await server.kill()

    assert await rows_by_table(url) == before
    (backup,) = (home / "backups").iterdir()
    assert str(backup) in server.err
    assert "is whole" in await cli("restore", backup, "--check")
    await programs.start("up", "--port", 0, "--no-open", DATABASE_URL=url).url()
    assert "Elder" in await cli("company", "list")
    async with connected(url) as connection:
        assert len(await applied_migrations(connection)) == len(bundled_migrations())


@pytest.mark.slow
async def test_a_killed_restore_is_not_served_and_can_be_run_again(cli, programs, acme, tmp_path):
    attachment = await acme.board.attach(await acme.issue(), "large.bin", os.urandom(5_000_000))
    file, home = (await cli.json("backup"))["path"], tmp_path / "new home"
    command = programs.start("restore", file, "--home", home)
    await until((home / "files").exists, "the restore to be well under way")

    await command.kill()

    assert "did not finish" in (await programs.start("up", "--home", home, "--port", 0, "--no-open").ended()).err
    await cli("restore", file, "--home", home)
    await programs.start("up", "--home", home, "--port", 0, "--no-open").url()
    assert [each["id"] for each in await cli.json("attachment", "list", "ACM-1", "--home", home)] == [attachment["id"]]
