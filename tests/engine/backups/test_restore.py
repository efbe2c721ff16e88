import asyncio
import os
import shutil
from dataclasses import replace
from pathlib import Path
from uuid import UUID

import asyncpg
import pytest

from headcount.base.errors import NotFound, StartupError
from headcount.base.migrate import bundled_migrations
from headcount.domain.files.bucket import Bucket
from headcount.engine.backups import making
from headcount.engine.backups.making import Order, make_backup
from headcount.engine.backups.model import BackupError
from headcount.engine.backups.restoring import restore
from tests.conftest import url_of_database
from tests.server.world import World
from tests.support.backups import back_up, connected, contents_of, failures, rows_by_table, serving, with_old_schema
from tests.support.company import Company, run_ended
from tests.support.repositories import Code, commit, folder_of, git, new_remote, new_repository, write
from tests.support.s3_server import BUCKET, s3_server
from tests.support.secrets import bound_to, store_secret
from tests.support.tools import PLAIN_SERVER
from tests.support.waiting import until

VALUE = "a-made-up-value"
SHAPE = """
    SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace
    UNION ALL SELECT tgname || tgrelid::regclass || tgenabled::text FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1"""


async def content(board, attachment):
    return (await board.send("GET", f"/attachments/{attachment['id']}/content")).content


@pytest.mark.slow
async def test_every_row_comes_back_as_it_was_and_the_schema_keeps_its_guards(acme, board, settings, elsewhere, clock):
    world = await World.build(acme)
    await acme.issue("Tabs\tand \\N", description="Lines\r\nof \\. text\n\\.\nünïcode 😀 " + "x" * 90_000)
    await board.post(f"{acme.path}/archive")
    await world.run.ended()

    async def is_at_rest():
        return not [run for run in await acme.runs() if run["live"]]

    await until(is_at_rest)
    file = await back_up(board)
    # Which server has a workspace is all that a restore may forget of it.
    async with connected(settings.database_url) as old:
        await old.execute("UPDATE workspaces SET host_id = NULL")
    before = await rows_by_table(settings.database_url)

    await restore(file, elsewhere, settings.home.master_key_file, clock=clock)

    after = await rows_by_table(elsewhere.database_url)
    of_the_home = {"hosts", "credentials", "sign_in_links", "browser_sessions", "execution_workspaces"}
    differing = {table for table in before if before[table] != after[table]}
    assert differing <= of_the_home | {"activity", "instance", "schema_migrations"}
    assert [row.split(",")[5] for row in set(before["activity"]) ^ set(after["activity"])] in (
        ["backup.created", "backup.restored"],
        ["backup.restored", "backup.created"],
    )
    async with connected(settings.database_url) as old, connected(elsewhere.database_url) as new:
        assert await new.fetch(SHAPE) == await old.fetch(SHAPE)
    async with serving(elsewhere, clock) as restored:
        cursor = (await restored.board.get(f"{acme.path}/activity", limit=1))[0]["seq"]
        await restored.board.post(f"{acme.path}/goals", title="Go on")
        assert (await restored.board.get(f"{acme.path}/activity", limit=1))[0]["seq"] > cursor
        assert await failures(restored.board) == []


@pytest.mark.slow
async def test_files_come_back_and_nothing_is_read_through_an_agents_link(acme, board, settings, elsewhere, clock):
    script = """echo hello; mkdir -p notes/empty; echo remembered > notes/plan; chmod 750 notes/plan; mkfifo pipe
        ln -s ../../owner-token token; ln -s ../.. home; printf odd > "$(printf 'caf\\351 \\n')" """
    ada = await acme.agent("Ada", script=script)
    run = await run_ended(board, (await ada.wake())["id"])
    large, own = os.urandom(3_000_000), settings.home.agent_dir(UUID(ada.id))
    with (own / "huge").open("w") as huge:
        huge.truncate(2 * 1024**3)
    attachment = await board.attach(await acme.issue(), "large.bin", large)

    made = await board.post("/instance/backups")
    await restore(Path(made["path"]), elsewhere, clock=clock)

    assert [made["contents"][each] for each in ("attachments", "runLogs", "otherFiles")] == [1, 1, 2]
    assert made["contents"]["problems"] == [f"agents/{ada.id}/huge: it is larger than 1 GiB"]
    assert not any(board.token.encode() in (each or b"") for each in contents_of(made["path"]).values())
    assert Path(made["path"]).stat().st_mode & 0o777 == 0o600
    folder = elsewhere.home.agent_dir(UUID(ada.id))
    assert (folder / "notes/plan").read_text() == "remembered\n"
    assert ((folder / "notes/plan").stat().st_mode & 0o777, (folder / "notes/empty").is_dir()) == (0o750, True)
    assert (folder / "token").readlink() == Path("../../owner-token")
    assert (folder / os.fsdecode(b"caf\xe9 ")).read_text() == "odd"
    async with serving(elsewhere, clock) as restored:
        assert await content(restored.board, attachment) == large
        assert "hello" in (await restored.board.get(f"/heartbeat-runs/{run['id']}/log"))["content"]
        await restored.board.with_token(board.token).get("/companies", expect=401)


@pytest.mark.slow
async def test_what_was_under_way_is_neither_adopted_nor_repeated_unasked(acme, board, server, elsewhere, clock):
    ada, visitor = await acme.agent("Ada"), await acme.agent("Visitor", adapterType="external")
    issue, remote_issue = await acme.issue(to=ada), await acme.issue(to=visitor)
    run, key = await ada.next_run(), await visitor.key()
    await key.post(f"/issues/{remote_issue['id']}/checkout", agentId=visitor.id, expectedStatuses=["todo"])
    tools = await board.post(f"{acme.path}/tool-servers", name="plain", **PLAIN_SERVER)
    await board.put(f"/tool-servers/{tools['id']}/grants", access="allow")
    call = await run.api.post(f"{acme.path}/tool-calls", name="plain__count")
    # As the snapshot would have seen it a moment earlier.
    await server.database.reader().value("UPDATE tool_calls SET status = 'queued', finished_at = NULL, result = NULL")

    result = await restore(await back_up(board), elsewhere, clock=clock)

    assert (result.interrupted_runs, result.is_paused) == (2, True)
    async with serving(elsewhere, clock) as restored:
        again = restored.board
        copy = await again.get(f"/heartbeat-runs/{run.id}")
        assert (copy["status"], copy["live"]) == ("interrupted", False)
        await again.with_token(run.api.token).get("/agents/me", expect=401)
        assert (await again.with_token(key.token).get("/agents/me"))["id"] == visitor.id
        assert (await again.get(f"/issues/{remote_issue['id']}"))["checkoutRunId"] is None
        assert (await again.get(f"/tool-calls/{call['id']}"))["status"] == "unknown"
        assert (await again.get(f"/issues/{issue['id']}/why"))["reason"] == "instance_paused"
        assert await failures(again) == []

        await again.post("/instance/resume")

        retry = await ada.next_run()
        assert (retry.issue_id, retry.env["PAPERCLIP_API_URL"]) == (issue["id"], restored.server.url)
        assert len(await again.get(f"{acme.path}/heartbeat-runs", agentId=ada.id)) == 2
    # The original was never touched.
    assert (await run.finish())["status"] == "succeeded"


@pytest.mark.slow
async def test_the_master_key_is_left_out_unless_asked_for(acme, board, settings, elsewhere, clock, tmp_path):
    ada = await acme.agent("Ada", adapterConfig={"env": {"KEY": bound_to(await store_secret(acme, "Key", VALUE))}})
    key = settings.home.master_key_file.read_text().strip().encode()
    plain = await back_up(board)
    keyed = await make_backup(settings, Order("manual", clock(), settings.home.backups_dir, with_master_key=True))
    assert not any(key in each or VALUE.encode() in each for each in contents_of(plain).values())
    assert "never gives out" in (await board.get(f"/instance/backups/{keyed.id}/content", expect=403))["error"]
    (wrong := tmp_path / "wrong.key").write_text("ab" * 32)
    with pytest.raises(BackupError, match="does not have the master key"):
        await restore(plain, elsewhere, wrong)
    with pytest.raises(BackupError, match="would win"):
        await restore(Path(keyed.path), replace(elsewhere, master_key="ab" * 32))

    assert (await restore(Path(keyed.path), elsewhere, pause=False, clock=clock)).has_master_key

    async with serving(elsewhere, clock) as restored:
        await restored.board.post(f"{ada.path}/wakeup")
        assert (await ada.next_run()).env["KEY"] == VALUE


@pytest.mark.slow
async def test_without_its_key_a_restore_says_so_and_the_server_waits_for_it(acme, board, settings, elsewhere, clock):
    await store_secret(acme, "Key", VALUE)
    assert not (await restore(await back_up(board), elsewhere, clock=clock)).has_master_key
    with pytest.raises(StartupError, match="need their master key"):
        async with serving(elsewhere, clock):
            pass
    shutil.copy(settings.home.master_key_file, elsewhere.home.master_key_file)
    async with serving(elsewhere, clock) as restored:
        assert await failures(restored.board) == []


@pytest.mark.parametrize("kind", ["cwd", "repoUrl"])
@pytest.mark.slow
async def test_work_on_a_branch_goes_on_after_the_old_home_is_lost(settings, elsewhere, clock, tmp_path, kind):
    source = new_repository(tmp_path / "own") if kind == "cwd" else new_remote(tmp_path / "remote")[0]
    async with serving(settings, clock) as first:
        code = await Code.create(await Company.create(first.board, tmp_path), **{kind: str(source)})
        issue, run = await code.start()
        commit(folder_of(run), {"committed.py": "1"})
        write(folder_of(run), {"uncommitted.py": "2"})
        await run.update(issue, status="backlog")
        await run.finish()
        file = shutil.move(await back_up(first.board), tmp_path)
    shutil.rmtree(settings.home.path)

    await restore(Path(file), elsewhere, pause=False, clock=clock)

    async with serving(elsewhere, clock) as restored:
        await restored.board.patch(f"/issues/{issue['id']}", status="todo")
        folder = folder_of(await code.dev.next_run())
        assert folder.is_relative_to(elsewhere.home.path)
        assert (folder / "committed.py").exists()
        assert git(folder, "status", "--porcelain") == "?? uncommitted.py"


@pytest.mark.slow
async def test_a_folder_in_the_old_home_is_found_in_the_new_one(acme, board, settings, elsewhere, clock):
    write(old := settings.home.sample_repository("ACM"), {"app.py": "1"})
    ada = await acme.agent("Ada", adapterConfig={"cwd": str(old)})
    project = await acme.project(workspace={"cwd": str(old)})

    await restore(await back_up(board), elsewhere, clock=clock)

    new = elsewhere.home.sample_repository("ACM")
    async with serving(elsewhere, clock) as restored:
        assert (await restored.board.get(ada.path))["adapterConfig"]["cwd"] == str(new)
        assert (await restored.board.get(f"/projects/{project['id']}"))["primaryWorkspace"]["cwd"] == str(new)
    assert (new / "app.py").read_text() == "1"


@pytest.mark.slow
async def test_an_attachment_that_goes_meanwhile_stays_deleted_and_a_lost_one_is_reported(
    acme, board, settings, elsewhere, clock, monkeypatch
):
    issue = await acme.issue()
    await board.attach(issue, "lost.txt")
    (lost,) = settings.home.path.glob(f"files/{acme.id}/*")
    lost.unlink()
    doomed, _ = await board.attach(issue, "doomed.txt"), await board.attach(issue, "kept.txt")
    add_attachments = making._add_attachments

    async def after_a_delete(*arguments):
        await board.delete(f"/attachments/{doomed['id']}")
        return await add_attachments(*arguments)

    monkeypatch.setattr(making, "_add_attachments", after_a_delete)
    result = await restore(await back_up(board), elsewhere, clock=clock)

    assert result.contents.problems == [f"files/{acme.id}/{lost.name}: this attachment's content is missing"]
    async with serving(elsewhere, clock) as restored:
        found = await restored.board.get(f"/issues/{issue['id']}/attachments")
        assert {each["originalFilename"] for each in found} == {"lost.txt", "kept.txt"}


async def test_a_backup_of_an_older_schema_is_restored_at_that_schema_and_migrated(settings, elsewhere, clock):
    elsewhere.home.create()
    had = await with_old_schema(elsewhere.database_url)
    made = await make_backup(elsewhere, Order("manual", clock()))
    async with connected(elsewhere.database_url) as connection:
        await connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")

    result = await restore(Path(made.path), elsewhere, clock=clock)

    assert result.migrations == [each.name for each in bundled_migrations()[had:]]
    async with serving(elsewhere, clock) as restored:
        assert [each["name"] for each in await restored.board.get("/companies")] == ["Elder"]


@pytest.mark.slow
async def test_the_owner_of_an_external_database_needs_no_superuser(acme, board, postgres, elsewhere, clock):
    await acme.spend(5, agent=await acme.agent("Ada"))
    role = "plain_" + os.urandom(4).hex()
    async with connected(elsewhere.database_url) as admin:
        name = await admin.fetchval("SELECT current_database()")
        await admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'made-up'; ALTER DATABASE {name} OWNER TO {role}")
        await admin.execute(
            f"ALTER ROLE {role} SET DateStyle = 'SQL, DMY'; ALTER ROLE {role} SET TimeZone = 'Asia/Tokyo'"
        )
    url = f"postgresql://{role}:made-up@" + url_of_database(postgres.url, name).partition("@")[2]
    external = replace(elsewhere, database_url=url)

    await restore(await back_up(board), external, clock=clock)

    async with serving(external, clock) as restored:
        assert await restored.board.get(f"{acme.path}/cost-events") == await board.get(f"{acme.path}/cost-events")
        assert b"2031-03-14 09:" in contents_of(await back_up(restored.board))["database/cost_events/000001.tsv"]
        with pytest.raises(asyncpg.RaiseError, match="append-only"):
            await restored.server.database.reader().value("DELETE FROM cost_events")
        await restored.board.delete(acme.path)


@pytest.mark.slow
async def test_a_backup_taken_under_load_restores_to_one_moment(acme, rival, board, elsewhere, clock):
    script = 'for i in 1 2 3 4 5; do echo "line $i"; done'
    is_over, done = asyncio.Event(), []

    async def work(company, agent):
        while not is_over.is_set():
            issue = await company.issue(to=agent)
            await company.spend(3, agent=agent, issueId=issue["id"])
            await company.comment(issue, "Going well")
            await board.attach(issue, "proof.txt", issue["id"].encode())
            done.append(issue)

    pairs = [(company, await company.agent("Ada", script=script)) for company in (acme, rival, acme, rival)]
    async with asyncio.TaskGroup() as load:
        for pair in pairs:
            load.create_task(work(*pair))
        try:
            await until(lambda: len(done) >= 12, "some load")
            at_start = len(done)
            made = await board.post("/instance/backups")
            at_end = len(done)
            await until(lambda: len(done) > at_end + len(pairs), "more load")
        finally:
            is_over.set()

    await restore(Path(made["path"]), elsewhere, clock=clock)

    rows, stated = await rows_by_table(elsewhere.database_url), made["contents"]["rows"]
    for table in ("companies", "agents", "issues", "comments", "attachments", "cost_events"):
        assert len(rows[table]) == stated[table], table
    assert at_start <= stated["attachments"] <= stated["issues"] < len(done)
    async with serving(elsewhere, clock) as restored:
        again, db = restored.board, restored.server.database.reader()
        assert await failures(again) == []
        companies = await again.get("/companies")
        assert sum(each["spentMonthlyCents"] for each in companies) == 3 * stated["cost_events"]
        assert sum(each["issueCounter"] for each in companies) == stated["issues"]
        logged = dict(await db.rows("SELECT action, count(*) FROM activity GROUP BY action"))
        assert (logged["issue.created"], logged["cost.reported"]) == (stated["issues"], stated["cost_events"])
        for attachment_id, issue_id in await db.rows("SELECT id, issue_id FROM attachments"):
            assert await content(again, {"id": attachment_id}) == str(issue_id).encode()


@pytest.mark.slow
async def test_a_bucket_is_copied_on_request_and_cleared_of_a_deleted_company(
    settings, elsewhere, clock, tmp_path, monkeypatch
):
    async with s3_server(tmp_path / "s3") as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        async with serving(replace(settings, storage_url=f"s3://{BUCKET}/files"), clock) as first:
            acme, large = await Company.create(first.board, tmp_path), os.urandom(1_000_000)
            attachment = await first.board.attach(await acme.issue(), "large.bin", large)
            storage_url, key = await first.server.database.reader().row(
                "SELECT storage_url, object_key FROM attachments"
            )
            without = (await first.board.post("/instance/backups"))["contents"]
            assert (without["attachments"], without["attachmentsInBucket"]) == (0, 1)
            file = await back_up(first.board, includeBucket=True)
            await first.board.delete(acme.path)
        with pytest.raises(NotFound):
            await Bucket(storage_url).read(key)

    await restore(file, elsewhere, clock=clock)

    async with serving(elsewhere, clock) as restored:
        assert await content(restored.board, attachment) == large
