import asyncio
import random

import asyncpg
import pytest

from headcount.base import pool as pools
from headcount.base.pool import Pool
from tests.support.waiting import until

PID = "SELECT pg_backend_pid()"


@pytest.fixture
async def pool(database_url):
    async with Pool(lambda: asyncpg.connect(database_url), usual=1, most=3) as opened:
        yield opened


async def test_quick_queries_share_the_usual_connection(pool, monkeypatch):
    monkeypatch.setattr(pools, "PATIENCE_SEC", 600)
    assert len(set(await asyncio.gather(*(pool.fetchval(PID) for _ in range(20))))) == 1


async def test_a_slow_user_holds_nobody_up_until_the_limit_is_reached(pool):
    async with pool.acquire() as first, pool.acquire() as second:
        async with pool.acquire() as third:
            assert len({each.get_server_pid() for each in (first, second, third)}) == 3
            fourth = asyncio.create_task(pool.fetchval(PID))
            await first.execute(f"SELECT pg_sleep({2 * pools.PATIENCE_SEC})")
            assert not fourth.done()
        assert await fourth == third.get_server_pid()


async def test_a_connection_that_is_lost_expired_or_left_in_a_transaction_is_not_used_again(pool):
    pids = [await pool.fetchval(PID)]
    with pytest.raises((asyncpg.PostgresConnectionError, asyncpg.AdminShutdownError)):
        await pool.fetchval("SELECT pg_terminate_backend(pg_backend_pid())")
    async with pool.acquire() as connection:
        pids.append(connection.get_server_pid())
        await connection.execute("BEGIN")
    async with pool.acquire() as connection:
        pids.append(connection.get_server_pid())
        pool.expire_connections()
    assert len({*pids, await pool.fetchval(PID)}) == 4


async def test_an_idle_connection_is_closed(pool, monkeypatch):
    monkeypatch.setattr(pools, "IDLE_SEC", 0.01)
    async with pool.acquire() as connection:
        pass
    await until(connection.is_closed)


async def test_no_place_is_lost_wherever_users_are_cancelled(pool):
    chance = random.Random(1)
    users = [asyncio.create_task(pool.fetchval("SELECT $1::int", number)) for number in range(200)]
    for user in chance.sample(users, 60):
        await asyncio.sleep(chance.choice([0, 0, 0.001]))
        user.cancel()
    await asyncio.wait(users)
    assert all(user.cancelled() or user.result() == number for number, user in enumerate(users))
    async with pool.acquire(), pool.acquire(), pool.acquire() as third:
        assert await third.fetchval("SELECT 1") == 1
