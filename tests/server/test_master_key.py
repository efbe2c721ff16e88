import asyncio
import base64
import os
from contextlib import asynccontextmanager
from dataclasses import replace

import asyncpg
import httpx
import pytest

from headcount.base.errors import StartupError
from headcount.base.home import Home
from headcount.domain.secrets import vault
from headcount.server.serve import running_server
from tests.support.api import Api
from tests.support.company import Company
from tests.support.secrets import bound_to, store_secret

VALUE = "made-up-first-value"
ROTATE = "/instance/master-key/rotate"


@asynccontextmanager
async def started(settings, **options):
    async with (
        running_server(settings, **options) as server,
        httpx.AsyncClient(base_url=server.url, trust_env=False, verify=False) as http,
    ):
        yield Api(http, settings.home.owner_token())


async def refusal_to_start(settings):
    with pytest.raises(StartupError) as refusal:
        async with running_server(settings):
            pass
    return str(refusal.value)


async def can_read(board, company, value):
    """Only a server that can decrypt a value can mask it."""
    return (await board.post(f"{company.path}/goals", title=value))["title"] == "[redacted]"


async def stored(settings):
    connection = await asyncpg.connect(settings.database_url)
    try:
        return await connection.fetch("TABLE secret_versions"), await connection.fetch("TABLE credentials")
    finally:
        await connection.close()


async def test_a_wrong_or_missing_key_stops_the_start_changes_nothing_and_can_be_recovered_from(settings, tmp_path):
    file = settings.home.master_key_file
    async with started(settings) as board:
        assert not file.exists()
        acme = await Company.create(board, tmp_path)
        secret = await store_secret(acme, "Token", VALUE)
        agent = await acme.agent("Ada", adapterConfig={"env": {"TOKEN": bound_to(secret)}})
    right, before = file.read_text(), await stored(settings)

    assert "another master key than the one in HEADCOUNT_MASTER_KEY" in await refusal_to_start(
        replace(settings, master_key="ab" * 32)
    )
    for wrong, cause in [("cd" * 32, "another master key"), ("password", "32 bytes"), ("", "neither")]:
        file.write_text(wrong)
        assert (cause in await refusal_to_start(settings), file.read_text()) == (True, wrong)
    file.unlink()
    assert "--lost-master-key" in await refusal_to_start(settings)
    assert (file.exists(), await stored(settings)) == (False, before)

    async with started(settings, master_key_is_lost=True) as board:
        assert (await board.get(f"/secrets/{secret['id']}"))["valueLost"]
        assert "Give it a new value" in str(await board.post(f"{agent.path}/test-environment"))
        await board.post(f"/secrets/{secret['id']}/rotate", value="made-up-second-value")
        assert (await board.post(f"{agent.path}/test-environment"))["status"] == "pass"
    # The key turns up, and is pasted in by an editor with habits of its own.
    file.write_bytes((file.read_text() + right).replace("\n", "\r\n").encode("utf-8-sig"))
    async with started(settings) as board:
        await board.post(ROTATE)
        assert [await can_read(board, acme, value) for value in (VALUE, "made-up-second-value")] == [True, True]
        actions = [entry["action"] for entry in await board.get("/instance/activity")]
        assert actions == ["master_key.rotated", "master_key.found", "master_key.lost"]


async def test_a_rotation_that_is_cut_short_or_raced_loses_nothing(settings, tmp_path, monkeypatch):
    def cut_short(*_):
        raise ConnectionError

    file, values = settings.home.master_key_file, [f"made-up-value-{letter}" for letter in "abcdefgh"]
    async with started(settings) as board:
        acme = await Company.create(board, tmp_path)
        await store_secret(acme, "Token", VALUE)
        first = file.read_text()
        with monkeypatch.context() as patch:
            patch.setattr(vault, "record_for_instance", cut_short)
            for _ in range(2):
                await board.post(ROTATE, expect=503)
        assert file.read_text() != first
    async with started(settings) as board:
        acme.board = board
        storing = [store_secret(acme, value[-1], value) for value in values]
        await asyncio.gather(*storing[:4], *(board.post(ROTATE) for _ in range(3)), *storing[4:])
    assert (first in file.read_text(), file.stat().st_mode & 0o777) == (False, 0o600)
    file.write_text(file.read_text().split()[0])
    async with started(settings) as board:
        assert all([await can_read(board, acme, value) for value in (VALUE, *values)])


async def test_servers_that_share_a_key_in_the_environment_rotate_it_without_stopping(settings, tmp_path):
    old, new = os.urandom(32).hex(), base64.b64encode(os.urandom(32)).decode()
    one, two = replace(settings, master_key=old), replace(settings, home=Home(tmp_path / "second"))
    async with started(one) as first, started(replace(two, master_key=f"{new},{old}")) as second:
        acme = await Company.create(first, tmp_path)
        secret = await store_secret(acme, "Token", VALUE)
        assert await can_read(first, acme, VALUE)
        assert "NEW,OLD" in (await first.post(ROTATE, expect=409))["error"]
        # The first server has neither the new key nor any word of this but the database's.
        await second.post(f"/secrets/{secret['id']}/rotate", value="made-up-second-value")
        assert await can_read(first, acme, "made-up-second-value")
        assert (await second.post(ROTATE))["id"] == (await second.get("/instance/master-key"))["id"]
        assert "another master key" in (await first.post(f"{acme.path}/goals", title=VALUE, expect=503))["error"]
    async with started(replace(one, master_key=new)) as first:
        assert await can_read(first, acme, VALUE)
    assert not [each for each in (one, two) if each.home.master_key_file.exists()]
