import asyncio
from datetime import UTC, datetime
from uuid import UUID

import pytest

from headcount.domain.issues.create import create_issue
from headcount.domain.issues.model import NewIssue
from tests.server.world import contents
from tests.support.waiting import until


async def test_a_change_its_record_and_its_wake_commit_together_or_not_at_all(acme, server):
    agent = await acme.agent("Ada")
    before = await contents(server)

    async def crash_before_the_commit():
        async with server.database.transaction(UUID(acme.id)) as tx:
            await create_issue(tx, NewIssue(title="Lost", assignee_agent_id=UUID(agent.id)))
            await tx.flush()
            written = "SELECT (SELECT count(*) FROM wakes), (SELECT count(*) FROM activity WHERE issue_id IS NOT NULL)"
            assert tuple(await tx.row(written)) == (1, 2)
            raise RuntimeError

    with pytest.raises(RuntimeError):
        await crash_before_the_commit()
    assert await contents(server) == before


async def test_writers_waiting_on_one_company_hold_up_neither_its_readers_nor_another_company(
    acme, rival, server, peer_database
):
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    async with peer_database.transaction(UUID(acme.id)):
        writes = asyncio.gather(*(acme.issue() for _ in range(40)))
        await until(lambda: server.database.reader().value(waiting))
        await rival.issue()
        assert await acme.board.get(f"{acme.path}/issues") == []
    assert sorted(issue["issueNumber"] for issue in await writes) == list(range(1, 41))


async def test_a_lost_connection_is_a_503_and_the_next_request_works(acme, server, peer_database):
    kill_waiters = "SELECT count(pg_terminate_backend(pid)) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    kill_waiters += " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    async with peer_database.transaction(UUID(acme.id)):
        write = asyncio.create_task(acme.issue(expect=503))
        await until(lambda: server.database.reader().value(kill_waiters))
        await write
    assert (await acme.issue())["identifier"] == "ACM-1"


@pytest.mark.parametrize(("microsecond", "fraction"), [(0, "000"), (600_000, "600"), (60_000, "060"), (123_999, "123")])
async def test_times_are_read_with_exactly_three_decimals(server, microsecond, fraction):
    moment = datetime(2031, 1, 2, 3, 4, 5, microsecond, UTC)
    assert await server.database.reader().value("SELECT $1::timestamptz", moment) == f"2031-01-02T03:04:05.{fraction}Z"
