"""Writers that share a commit. Each is held at the door until all are waiting, so that they do share one."""

import asyncio
from uuid import UUID

import asyncpg
import pytest

from headcount.base import statistics, write_queue
from headcount.base.errors import Conflict
from tests.support.waiting import until

COMPANY = UUID(int=7 << 100)


@pytest.fixture
async def database(peer_database, monkeypatch):
    monkeypatch.setattr(write_queue, "LONGEST_SEC", 600)
    await peer_database.reader().value("CREATE TABLE notes (word text PRIMARY KEY)")
    return peer_database


async def write(database, word, then=None, *, shared=True):
    async with database.transaction(COMPANY, shared=shared) as tx:
        await tx.execute("INSERT INTO notes VALUES ($1)", word)
        if then:
            await then(tx)
        return await tx.value("SELECT pg_current_xact_id()::text")


async def stored(database):
    return await database.reader().column("SELECT word FROM notes ORDER BY word")


async def refuse(_tx):
    raise Conflict("No.")


async def test_a_writer_that_fails_undoes_only_its_own_work(database):
    writers = [write(database, "a"), write(database, "b", refuse), write(database, "a"), write(database, "c")]
    first, refused, repeated, last = await asyncio.gather(*writers, return_exceptions=True)
    assert (type(refused), type(repeated)) == (Conflict, asyncpg.UniqueViolationError)
    assert first == last
    assert await stored(database) == ["a", "c"]


async def test_nobody_is_answered_before_the_commit_and_all_hear_if_it_fails(database):
    has_come, may_go = asyncio.Event(), asyncio.Event()

    async def lose_the_connection(tx):
        has_come.set()
        await may_go.wait()
        await tx.execute("SELECT pg_terminate_backend(pg_backend_pid())")

    steps = {"a": None, "b": refuse, "c": lose_the_connection}
    writers = [asyncio.create_task(write(database, word, then)) for word, then in steps.items()]
    await has_come.wait()
    assert await stored(database) == []
    assert not any(writer.done() for writer in writers)
    may_go.set()
    assert {type(each) for each in await asyncio.gather(*writers, return_exceptions=True)} == {ConnectionError}
    await write(database, "d")
    assert await stored(database) == ["d"]


@pytest.mark.parametrize("order", ["abc", "bac"])
async def test_a_writer_that_is_cancelled_in_a_statement_takes_no_other_with_it(database, order):
    steps = {"b": lambda tx: tx.execute("SELECT pg_sleep(600)")}
    writers = {word: asyncio.create_task(write(database, word, steps.get(word))) for word in order}
    sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    await until(lambda: database.reader().value(sleeping))
    writers.pop("b").cancel()
    await asyncio.gather(*writers.values())
    assert await stored(database) == ["a", "c"]


async def test_an_error_that_a_writer_swallows_is_nobody_s_success(database):
    async def swallow():
        async with database.transaction(COMPANY, shared=True) as tx:
            with pytest.raises(asyncpg.DivisionByZeroError):
                await tx.execute("SELECT 1 / 0")

    results = await asyncio.gather(write(database, "a"), swallow(), return_exceptions=True)
    assert [type(each) for each in results] == [RuntimeError, RuntimeError]
    assert await stored(database) == []


async def leave(database, number, then=None):
    """Makes no ordinary statement, unless `then` does."""
    async with database.transaction(COMPANY, shared=True) as tx:
        await tx.make_room_to_defer(UUID(int=number))
        tx.defer("INSERT INTO notes VALUES ($1)", str(number), about=UUID(int=number))
        if then:
            await then(tx)


async def test_deferred_rows_of_several_writers_are_one_statement_without_those_of_one_that_failed(database):
    await asyncio.gather(leave(database, 1), leave(database, 2, refuse), leave(database, 3), return_exceptions=True)
    assert await stored(database) == ["1", "3"]
    assert await database.reader().value("SELECT count(DISTINCT (xmin::text, cmin::text)) FROM notes") == 1


async def test_rows_that_a_writer_wrote_for_others_outlast_its_failure(database):
    async def look_and_refuse(tx):
        assert await tx.column("SELECT word FROM notes ORDER BY word") == ["1", "2"]
        await refuse(tx)

    results = await asyncio.gather(leave(database, 1), leave(database, 2, look_and_refuse), return_exceptions=True)
    assert [type(each) for each in results] == [type(None), Conflict]
    assert await stored(database) == ["1"]


async def test_a_query_by_key_waits_only_for_the_rows_of_its_subject(database):
    async def look():
        async with database.transaction(COMPANY, shared=True) as tx:
            return [await tx.by_key(UUID(int=number)).value("SELECT count(*) FROM notes") for number in (2, 1)]

    assert await asyncio.gather(leave(database, 1), look()) == [None, [0, 1]]


async def test_what_was_read_ahead_holds_only_until_somebody_may_have_changed_it(database):
    sql = "SELECT $1::uuid, id, (SELECT count(*) FROM notes), statement_timestamp()::text FROM unnest($2::uuid[]) id"

    async def look(number):
        async with database.transaction(COMPANY, shared=True, subject=UUID(int=number)) as tx:
            row = await tx.read_ahead(sql, UUID(int=number))
            return row and tuple(row)[2:]

    first, second, _, third, _ = await asyncio.gather(look(1), look(2), write(database, "a"), look(3), look(4))
    assert first == second
    assert (first[0], third[0]) == (0, 1)


async def test_a_deferred_row_that_cannot_be_written_is_nobody_s_success(database):
    await write(database, "2")
    results = await asyncio.gather(leave(database, 1), leave(database, 2), return_exceptions=True)
    assert [type(each) for each in results] == [asyncpg.UniqueViolationError] * 2
    assert await stored(database) == ["2"]


async def test_a_slow_writer_does_not_keep_back_the_answer_of_the_commit_before(database):
    first = asyncio.create_task(write(database, "a", shared=False))
    await asyncio.create_task(write(database, "b", lambda _: first))
    assert await stored(database) == ["a", "b"]


async def test_a_commit_is_shared_only_by_those_who_may_and_by_no_more_than_the_limit(database):
    may = [True, False, *[True] * (write_queue.MOST_WRITERS + 1)]
    commits = await asyncio.gather(*(write(database, str(n), shared=each) for n, each in enumerate(may)))
    assert [commits.count(each) for each in dict.fromkeys(commits)] == [1, 1, write_queue.MOST_WRITERS, 1]


async def test_the_last_writer_to_give_up_on_the_lock_leaves_nobody_waiting_for_it(database, server):
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    waiting += " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"

    async def waiters_are(count):
        return await database.reader().value(waiting) == count

    async with server.database.transaction(COMPANY):
        writer = asyncio.create_task(write(database, "a"))
        await until(lambda: waiters_are(1))
        writer.cancel()
        await until(lambda: waiters_are(0))
    await write(database, "b")
    assert await stored(database) == ["b"]


async def test_a_table_that_a_burst_has_grown_is_analysed(database, monkeypatch):
    monkeypatch.setattr(statistics, "WRITES_BETWEEN_LOOKS", 2)
    await database.reader().value("ALTER TABLE notes SET (autovacuum_enabled = off)")
    await write(database, "a", lambda tx: tx.execute("INSERT INTO notes SELECT generate_series(1, 9000)"))
    await write(database, "b")
    await until(lambda: database.reader().value("SELECT reltuples > 9000 FROM pg_class WHERE relname = 'notes'"))
