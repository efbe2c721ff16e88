"""The connection to the database is cut at a commit, so that the engine cannot know whether it went through."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.waiting import until


class Wire:
    """Carries TCP connections to the database's socket."""

    def __init__(self, socket_path):
        self._socket_path = socket_path
        self.commits_until_cut = -1
        self.commit_arrives = False

    async def carry(self, from_client, to_client):
        from_database, to_database = await asyncio.open_unix_connection(self._socket_path)
        is_cut = False

        async def answers():
            while (data := await from_database.read(65_536)) and not is_cut:
                to_client.write(data)
            to_client.close()

        answering = asyncio.create_task(answers())
        with suppress(ConnectionError):
            while data := await from_client.read(65_536):
                if data.endswith(b"COMMIT\0"):
                    is_cut, self.commits_until_cut = self.commits_until_cut == 0, self.commits_until_cut - 1
                if is_cut and not self.commit_arrives:
                    break
                to_database.write(data)
        to_database.close()
        await answering


@pytest.fixture
async def wire(database_url):
    address = urlsplit(database_url)
    wire = Wire(f"{parse_qs(address.query)['host'][0]}/.s.PGSQL.5432")
    async with await asyncio.start_server(wire.carry, "127.0.0.1", 0) as listener:
        port = listener.sockets[0].getsockname()[1]
        wire.url = f"postgresql://{address.netloc}127.0.0.1:{port}{address.path}?sslmode=disable"
        yield wire


@pytest.fixture
def settings(settings, wire):
    return replace(settings, database_url=wire.url, tick_seconds=0.03)


async def test_a_run_happens_once_whichever_of_its_commits_is_in_doubt(acme, wire, server, tmp_path):
    agent = await acme.agent("Ada", script=f'echo "$PAPERCLIP_RUN_ID" >> "{tmp_path}/ran"')
    unfinished = "SELECT NOT EXISTS (SELECT FROM runs WHERE live OR status = 'queued')"
    # After the wake's own come those that admit the run, record its start and finish it.
    for commit in (1, 2, 3):
        for wire.commit_arrives in (False, True):
            wire.commits_until_cut = commit
            await agent.wake()
            await until(lambda: server.database.reader().value(unfinished))
            assert wire.commits_until_cut < 0

    runs = await agent.runs()
    assert [run["status"] for run in runs] == ["succeeded", "interrupted", *["succeeded"] * 5]
    assert {run["attempt"] for run in runs} == {1}
    del runs[1]
    assert (tmp_path / "ran").read_text().split() == [run["id"] for run in runs]
    for run in runs:
        events = await acme.board.get(f"/heartbeat-runs/{run['id']}/events")
        assert ([event["seq"] for event in events], bool(run["processPid"])) == ([1, 2, 3], True)
