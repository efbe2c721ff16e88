"""Two servers on one database. They tick so rarely that whatever one learns of the other, it was told."""

import asyncio
import json
import shutil
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from dataclasses import replace
from itertools import cycle
from uuid import UUID

import httpx
import pytest
from websockets.asyncio.client import connect

from headcount.base.home import Home
from headcount.base.signals import WORKSPACES
from headcount.cli.client.api import Api as ClientApi
from headcount.cli.client.connection import Connection
from headcount.domain.runs import log_store
from headcount.engine import run_logs
from headcount.server import peers
from headcount.server.serve import running_server
from tests.support.api import Api
from tests.support.company import Company, run_ended
from tests.support.repositories import Code, commit, files_on, folder_of, new_remote, new_repository
from tests.support.waiting import until


@pytest.fixture
def far_runs():
    return 0


@pytest.fixture
async def far(server, settings, clock, tmp_path, acme, far_runs):
    """Acme, through a server that has a home of its own and usually starts no runs."""
    home = Home(tmp_path / "another home")
    home.create()
    for key in settings.home.path.glob("master.key"):
        shutil.copy(key, home.path)
    async with AsyncExitStack() as parts:
        other = await parts.enter_async_context(
            running_server(replace(settings, home=home, runs_per_host=far_runs), clock)
        )
        http = await parts.enter_async_context(httpx.AsyncClient(base_url=other.url, trust_env=False, verify=False))
        company = Company(Api(http, acme.board.token), {"id": acme.id}, tmp_path)
        await in_touch(server, other)
        await in_touch(other, server)
        company.server, company.home = other, home
        yield company


@asynccontextmanager
async def taking_turns(*apis):
    """A load balancer that gives each connection to the next server."""
    ports = cycle(api.http.base_url.port for api in apis)

    async def copy(source, target):
        with suppress(ConnectionError), closing(target):
            while data := await source.read(65_536):
                target.write(data)

    async def carry(from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", next(ports))
        await asyncio.gather(copy(from_client, to_server), copy(from_server, to_client))

    async with await asyncio.start_server(carry, "127.0.0.1", 0) as listener:
        yield f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"


async def in_touch(one, other):
    with other.database.signals.listen(topic := UUID(int=1)) as listener:

        def is_heard():
            one.database.signals.notify(topic)
            return listener._nudged.is_set()

        await until(is_heard)


async def test_a_run_is_started_and_stopped_through_a_server_that_does_not_run_it(far):
    ada = await far.agent("Ada")
    await far.issue(to=ada)
    run = await ada.next_run()
    await far.board.post(f"/heartbeat-runs/{run.id}/cancel")
    assert (await run.ended())["status"] == "cancelled"


async def test_output_reaches_the_other_servers_socket_and_its_log_reads_the_same(acme, far):
    ada = await acme.agent("Ada", script="echo héllo; seq 60000; echo bye")
    url = f"{far.server.url.replace('http', 'ws')}/api{far.path}/events/ws?token={far.board.token}"
    async with connect(url, proxy=None) as socket:
        run_id, output, kinds = (await ada.wake())["id"], "", set()
        while not {"heartbeat.run.event", "heartbeat.run.log"} <= kinds:
            frame = json.loads(await socket.recv())
            kinds.add(frame["type"])
            output += frame["payload"].get("chunk", "")
    assert output.startswith("héllo")

    await run_ended(acme.board, run_id)
    path = f"/heartbeat-runs/{run_id}/log"
    whole = await acme.board.get(path, limitBytes=4_000_000)

    async def is_copied():
        return await far.board.get(path, limitBytes=4_000_000) == whole

    await until(is_copied)
    for offset in (0, 1, 300_000, whole["endOffset"] - 1, whole["endOffset"] + 5):
        for limit in (1, 100_000):
            assert await far.board.get(path, offset=offset, limitBytes=limit) == await acme.board.get(
                path, offset=offset, limitBytes=limit
            )


async def test_a_copy_takes_each_line_once_and_goes_when_the_log_does(acme, server, settings, clock):
    run_id = UUID((await run_ended(acme.board, (await (await acme.agent("Ada", script="true")).wake())["id"]))["id"])
    one, two = (json.dumps({"ts": "", "stream": "stdout", "chunk": "x", "seq": seq}).encode() + b"\n" for seq in (1, 2))
    db = server.database.reader()
    sizes = [
        await log_store.append(db, run_id, *part) for part in ((len(one), two), (0, one), (0, one), (0, one + two))
    ]
    assert sizes == [0, len(one), len(one), len(one + two)]
    assert (await log_store.read(db, run_id, 0, 1000)).content.encode() == one + two

    clock.advance(days=2)
    await run_logs.remove_old(server.database.reader(), settings.home, 1)
    assert await log_store.read(db, run_id, 0, 1000) is None


async def test_the_servers_find_each_other_again_after_their_connections_are_cut(server, far, monkeypatch):
    monkeypatch.setattr(peers, "_RETRY_SEC", 0.01)
    sql = """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
        WHERE datname = current_database() AND query LIKE 'SELECT pg_notify%'"""
    assert await server.database.reader().column(sql) == [True, True]
    await in_touch(far.server, server)


async def test_a_browser_that_signed_in_at_one_server_is_signed_in_at_the_other(server, board, far):
    await board.http.get(await server.sign_in_link(board.token))
    far.board.http.cookies = board.http.cookies
    assert [each["id"] for each in await far.board.with_token(None).get("/companies")] == [far.id]


@pytest.mark.parametrize("far_runs", [8])
async def test_the_server_that_has_a_workspace_does_all_its_work(acme, far, server, settings, tmp_path):
    remote, _ = new_remote(tmp_path)
    code = await Code.create(acme, repoUrl=f"file://{remote}")
    owner = await until(lambda: server.database.reader().value("SELECT host_id FROM workspaces"))
    has_it, lacks_it = (acme, far) if owner == settings.home.host_id() else (far, acme)
    home = settings.home if has_it is acme else far.home
    for number, through in enumerate([lacks_it, has_it, lacks_it]):
        issue = await through.issue(to=code.dev, projectId=code.project["id"])
        run = await code.dev.next_run()
        assert folder_of(run).is_relative_to(home.path)
        commit(folder_of(run), {f"{number}.py": "work"})
        await code.close(issue, run)
        await code.delivered(issue, "awaiting_approval")
        await code.merge(issue)
    assert files_on(remote, "main") == {"0.py", "1.py", "2.py"}
    assert [file["path"] for file in (await has_it.board.get(f"/issues/{issue['id']}/diff"))["files"]] == ["2.py"]
    assert (await lacks_it.board.get(f"/issues/{issue['id']}/diff", expect=503))["code"] == "on_another_server"

    async with taking_turns(lacks_it.board, lacks_it.board, has_it.board) as url:
        cli = ClientApi(Connection(url, acme.board.token), print)
        assert len((await asyncio.to_thread(cli.get, f"/issues/{issue['id']}/diff"))["files"]) == 1
        cli.close()


async def test_a_silent_server_s_workspace_is_taken_only_by_one_that_has_its_files(acme, server, tmp_path):
    (folder := tmp_path / "shop").mkdir()
    code = await Code.create(acme, cwd=str(folder))
    db = server.database.reader()
    await until(lambda: db.value("SELECT host_id FROM workspaces"))
    folder.rmdir()
    await db.value("UPDATE workspaces SET host_id = gen_random_uuid()")
    await acme.held_for(await code.issue(), "awaits_server")

    folder.mkdir()
    server.database.signals.notify(WORKSPACES)
    assert folder_of(await code.dev.next_run()) == folder


async def test_a_repository_is_not_taken_while_its_unfinished_work_lies_in_a_silent_server_s_home(
    acme, server, settings, tmp_path
):
    code = await Code.create(acme, cwd=str(new_repository(tmp_path / "shop")))
    issue, run = await code.start()
    await run.update(issue, status="backlog")
    await run.finish()
    (elsewhere := tmp_path / "another home").mkdir()
    async with server.database.transaction(UUID(acme.id)) as tx:
        await tx.execute("UPDATE execution_workspaces SET cwd = $1", str(elsewhere))
        await tx.execute("UPDATE workspaces SET host_id = gen_random_uuid()")

    assert (await acme.board.get(f"/issues/{issue['id']}/diff", expect=503))["code"] == "on_another_server"
    keeper = server.database.pulses["workspaces"]
    passes = keeper.passes
    await until(lambda: server.database.signals.notify(WORKSPACES) or keeper.passes > passes + 1, "the keeper to look")
    await acme.held_for(await code.issue(), "awaits_server")

    await acme.update(issue, status="cancelled")
    server.database.signals.notify(WORKSPACES)
    assert folder_of(await code.dev.next_run()).is_relative_to(settings.home.path)
