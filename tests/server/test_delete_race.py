import asyncio
from uuid import UUID

import pytest

from headcount.base.database import open_database
from headcount.engine.deletion import store
from tests.support.people import join
from tests.support.waiting import until


@pytest.mark.parametrize(
    ("caller", "status"),
    [
        ("owner", 404),
        *(pytest.param(*each, marks=pytest.mark.slow) for each in (("member", 403), ("agent", 401), ("webhook", 404))),
    ],
)
async def test_a_write_that_waited_while_its_company_was_deleted_is_refused(
    acme, board, server, database_url, clock, caller, status
):
    api, path, body = board, f"{acme.path}/goals", {"title": "Late"}
    if caller == "member":
        api = (await join(acme)).api
    elif caller == "agent":
        api, path = await (await acme.agent("Ada")).key(), f"{acme.path}/issues"
    elif caller == "webhook":
        routine = await board.post(f"{acme.path}/routines", title="Sweep", assigneeAgentId=(await acme.agent("Ada")).id)
        made = await board.post(f"/routines/{routine['id']}/triggers", kind="webhook", signingMode="none")
        path = f"/routine-triggers/public/{made['trigger']['publicId']}/fire"
    waiting = """
        SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database
        WHERE locktype = 'advisory' AND NOT granted AND datname = current_database()"""

    # As another server would, since writers of one server wait where PostgreSQL does not show them.
    async with open_database(database_url, clock) as other, other.transaction(UUID(acme.id)) as tx:
        write = asyncio.create_task(api.send("POST", path, body))
        await until(lambda: server.database.reader().value(waiting), "the write to wait for the lock")
        await store.delete_rows(tx)

    assert (await write).status_code == status
