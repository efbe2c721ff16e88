from dataclasses import replace
from uuid import UUID

import asyncpg
import psutil
import pytest

from headcount.base.home import Home
from headcount.engine.backups.turns import turn_to_back_up
from headcount.engine.deletion import company as deletion
from headcount.engine.housekeeping import Housekeeper
from tests.cli.harness import is_gone
from tests.server.world import FEATURES, World
from tests.support.backups import connected, failures, rows_by_table, serving
from tests.support.company import run_ended
from tests.support.people import join
from tests.support.plugins import install
from tests.support.repositories import Code, commit, folder_of, git, new_remote, new_repository, write
from tests.support.waiting import until

OF_THE_INSTANCE = ("People", "Backups", "Workers")


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.slow
async def test_all_of_a_company_goes_and_another_stays_byte_for_byte(acme, rival, board, settings):
    other = await World.build(rival, [tag for tag in FEATURES if tag not in OF_THE_INSTANCE])
    # A channel that is on notes each look that it takes.
    for channel in await board.get(f"{rival.path}/notification-channels"):
        await board.patch(f"/notification-channels/{channel['id']}", enabled=False)
    rows, files = await rows_by_table(settings.database_url), files_in(settings.home.path)
    world = await World.build(acme, [tag for tag in FEATURES if tag not in OF_THE_INSTANCE])
    process = psutil.Process(world.run.pid)

    assert await board.delete(acme.path) == {"ok": True}

    after = await rows_by_table(settings.database_url)
    (entry,) = set(after["activity"]) - set(rows["activity"])
    assert ("company.deleted" in entry, acme.id in entry, "Acme" in entry) == (True, True, True)
    # The company existed, with one entry, before the first look.
    rows = {table: [row for row in found if acme.id not in row] for table, found in rows.items()}
    after["activity"].remove(entry)
    assert {table for table in rows if rows[table] != after[table]} == {"secrets_revision"}
    assert files_in(settings.home.path) == files
    assert is_gone(process)
    await board.get(acme.path, expect=404)
    await world.run.api.get("/agents/me", expect=401)
    assert (await other.run.finish())["status"] == "succeeded"
    assert (await board.get("/health"))["warnings"] == []


@pytest.mark.slow
async def test_its_processes_stop_and_only_our_own_folders_go(acme, rival, board, settings, tmp_path):
    repository, home = new_repository(tmp_path / "repository"), settings.home
    code = await Code.create(acme, cwd=str(repository), devCommand=f"echo $$ > '{tmp_path}/pid'; exec sleep 600")
    issue, run = await code.start()
    work = commit(folder_of(run), {"new.py": "1"})
    await board.post(f"{await code.path(issue)}/runtime-services/start")
    await (await Code.create(acme, repoUrl=str(new_remote(tmp_path / "remote")[0]))).start()
    plugin = await install(acme, f"open({str(tmp_path / 'plugin')!r}, 'w').write(str(os.getpid()))")
    await plugin.when(status="running")
    write(own := tmp_path / "own", {"notes.txt": "Mine"})
    write(in_home := home.path / "my things", {"notes.txt": "Mine"})
    for folder in (own, in_home):
        await (await acme.agent("Guest", adapterConfig={"cwd": str(folder)})).start()
    linker = await acme.agent("Linker", script=f"ln -s '{own}' link")
    lender = await acme.agent("Lender", script="touch lent")
    for agent in (linker, lender):
        await run_ended(board, (await agent.wake())["id"])
    await rival.agent("Borrower", adapterConfig={"cwd": str(lent := home.agent_dir(UUID(lender.id)))})
    server_pid = await until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text(), "the dev server")
    processes = [psutil.Process(int(pid)) for pid in (run.pid, server_pid, (tmp_path / "plugin").read_text())]

    await (await join(acme, "owner")).api.delete(acme.path)

    assert all(map(is_gone, processes))
    ours = ("runs", "agents", "worktrees", "repositories", "services", "plugins")
    assert [path for name in ours for path in home.path.glob(f"{name}/*")] == [lent]
    assert [(folder / "notes.txt").read_text() for folder in (own, in_home)] == ["Mine", "Mine"]
    assert (git(repository, "status", "--porcelain"), len(git(repository, "worktree", "list").splitlines())) == ("", 1)
    assert git(repository, "branch", "--contains", work).startswith("headcount/ACM-1")
    assert await failures(board) == []


@pytest.mark.slow
async def test_a_run_that_will_not_stop_leaves_the_company_archived(acme, board, monkeypatch):
    script = 'trap \'\' TERM; touch "$1/ready"; while [ ! -e "$1/go" ]; do sleep 0.05; done'
    stubborn = await acme.agent("Stubborn", script=script, adapterConfig={"graceSec": 300})
    run = await stubborn.wake()
    (ready,) = await until(lambda: list(acme.folder.glob("puppets/*/ready")))
    monkeypatch.setattr(deletion, "PATIENCE_SEC", 0)

    assert (await board.delete(acme.path, expect=409))["code"] == "still_stopping"

    assert (await board.get(acme.path))["status"] == "archived"
    ready.with_name("go").touch()
    await run_ended(board, run["id"])
    await board.delete(acme.path)


@pytest.mark.slow
async def test_files_wait_for_a_backup_and_for_their_own_host(acme, board, server, settings, clock, tmp_path):
    second = replace(settings, home=Home(tmp_path / "second"))
    issue = await acme.issue()
    await board.attach(issue)
    async with serving(second, clock) as other:
        await other.board.attach(issue)
    here, there = (each.home.path / "files" / acme.id for each in (settings, second))

    async with turn_to_back_up(settings, 0):
        await board.delete(acme.path)
        assert here.exists()
    await Housekeeper(server.database, settings).do_chores()

    assert (here.exists(), there.exists()) == (False, True)
    async with serving(second, clock):
        await until(lambda: not there.exists(), "the other host to tidy up")


async def test_history_goes_only_with_its_company(acme, rival, settings):
    gone = UUID(int=1)
    async with connected(settings.database_url) as connection:
        for named, deleted in ((acme.id, acme.id), (gone, rival.id), (acme.id, rival.id)):
            with pytest.raises(asyncpg.RaiseError, match="append-only"):
                await connection.execute(f"""SET LOCAL headcount.deleting_company = '{named}';
                    DELETE FROM activity WHERE company_id = '{deleted}'""")
        # The setting is over, though the session remembers its name.
        with pytest.raises(asyncpg.RaiseError, match="append-only"):
            await connection.execute("DELETE FROM activity")


async def test_a_reference_to_a_run_or_an_issue_has_an_index(database_url):
    """Or deleting a company takes the square of its size. The two tables that are excepted stay small."""
    sql = """
        SELECT conname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[2]
        WHERE confrelid IN ('runs'::regclass, 'issues'::regclass, 'comments'::regclass, 'cost_events'::regclass)
            AND conrelid NOT IN ('gateway_calls'::regclass, 'routines'::regclass) AND NOT EXISTS (
                SELECT FROM pg_index WHERE indrelid = conrelid AND indkey[0] = attnum
                    AND coalesce(pg_get_expr(indpred, indrelid) = format('(%s IS NOT NULL)', attname), true))"""
    async with connected(database_url) as connection:
        assert await connection.fetch(sql) == []


async def test_a_table_that_is_added_later_is_not_forgotten(acme, rival, board, settings):
    async with connected(settings.database_url) as connection:
        await connection.execute("CREATE TABLE added AS SELECT id AS company_id FROM companies")
        await board.delete(acme.path)
        assert [str(row[0]) for row in await connection.fetch("TABLE added")] == [rival.id]


@pytest.mark.slow
async def test_archiving_stops_everything_and_can_be_undone(acme, board, tmp_path):
    code = await Code.create(acme, cwd=str(new_repository(tmp_path / "repository")), devCommand="exec sleep 600")
    issue, run = await code.start()
    write(folder_of(run), {"draft.py": "1"})
    await board.post(f"{await code.path(issue)}/runtime-services/start")
    attachment, key = await board.attach(issue), await code.dev.key()

    await board.post(f"{acme.path}/archive")

    assert (await run.ended())["errorCode"] == "company_archived"
    await code.service(issue, "stopped")
    await acme.engine_has_looked()
    assert len(await acme.runs()) == 1

    assert (await board.patch(acme.path, status="active"))["status"] == "active"

    again = await code.dev.next_run()
    assert (again.issue_id, (folder_of(again) / "draft.py").read_text()) == (issue["id"], "1")
    assert (await key.send("GET", f"/attachments/{attachment['id']}/content")).content == b"Hello"
