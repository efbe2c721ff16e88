"""The one transaction pattern.

Every write belongs to a company and holds that company's lock from its first statement to its commit. So rules that
span rows (no cycles, one owner, budgets, a token that is still alive) cannot race, writers cannot deadlock, and a
company's activity is numbered in commit order. Reads take no lock.
"""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any, TypeVar
from uuid import UUID, uuid4
from weakref import WeakValueDictionary

import asyncpg

from headcount.base.actor import SYSTEM, Actor
from headcount.base.clock import Clock, month_of
from headcount.base.connections import Pools, open_pools
from headcount.base.errors import ApiError
from headcount.base.observing import Observers
from headcount.base.pulse import Pulse
from headcount.base.rows import builder
from headcount.base.signals import Signals
from headcount.base.sql import insert_into, update_by_id
from headcount.base.statistics import Statistics
from headcount.base.turn import Turn
from headcount.base.write_queue import WriteQueue

log = logging.getLogger(__name__)

T = TypeVar("T")

# Errors that mean the database is away, not that a statement is wrong.
DATABASE_AWAY = (
    ConnectionError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.InternalClientError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.IdleSessionTimeoutError,
)


class Reader:
    """Queries on behalf of one actor, at one moment, usually within one company."""

    def __init__(self, source: Any, actor: Actor, now: datetime, company_id: UUID | None = None) -> None:
        self._source = source
        self._company_id = company_id
        self.actor = actor
        self.now = now

    @property
    def company_id(self) -> UUID:
        if self._company_id is None:
            raise RuntimeError("This query needs a company, and its route or loop named none")
        return self._company_id

    @property
    def day(self) -> date:
        return self.now.astimezone(UTC).date()

    @property
    def month(self) -> date:
        return month_of(self.now)

    @asynccontextmanager
    async def at_one_moment(self) -> AsyncIterator["Reader"]:
        """For queries whose answers must agree with each other. Not for a Tx, whose lock does that already."""
        async with (
            self._source.acquire() as connection,
            connection.transaction(isolation="repeatable_read", readonly=True),
        ):
            yield Reader(connection, self.actor, self.now, self._company_id)

    def by_key(self, subject: UUID | None = None) -> "Reader":
        """For a query that no input can make fail, and that no deferred write bears on unless it is about `subject`.

        In a transaction, it needs no savepoint and does not wait for those writes.
        """
        return self

    async def read_ahead(self, sql: str, subject: UUID) -> asyncpg.Record | None:
        """The subject's row, if one query can get it for the next writers too. Otherwise None: ask for it alone.

        `sql` is as for `by_key`. It takes the company and a list of subjects, and gives each one's `id`.
        """
        return None

    async def rows(self, sql: str, *args: object) -> list[asyncpg.Record]:
        rows: list[asyncpg.Record] = await _answer(self._source.fetch(sql, *args))
        return rows

    async def row(self, sql: str, *args: object) -> asyncpg.Record | None:
        row: asyncpg.Record | None = await _answer(self._source.fetchrow(sql, *args))
        return row

    async def value(self, sql: str, *args: object) -> Any:
        return await _answer(self._source.fetchval(sql, *args))

    async def column(self, sql: str, *args: object) -> list[Any]:
        return [row[0] for row in await self.rows(sql, *args)]

    async def load(self, shape: Callable[..., T], sql: str, *args: object) -> T | None:
        """The first row as `shape`, whose fields the query's columns must name exactly."""
        row = await self.row(sql, *args)
        return None if row is None else builder(shape, tuple(row.keys()))(row)

    async def load_all(self, shape: Callable[..., T], sql: str, *args: object) -> list[T]:
        rows = await self.rows(sql, *args)
        return list(map(builder(shape, tuple(rows[0].keys())), rows)) if rows else []


class Tx(Reader):
    """A write transaction. Table and column names given to its methods come from our code, never from a request."""

    def __init__(self, turn: Turn, actor: Actor, now: datetime, company_id: UUID | None, observers: Observers) -> None:
        super().__init__(turn, actor, now, company_id)
        self._turn = turn
        self.observers = observers
        self.reports: list[Callable[[], None]] = []
        self.warnings: list[str] = []
        self.topics: set[Hashable] = set()

    @cached_property
    def trigger_id(self) -> UUID:
        """Names all that this one transaction sets off."""
        return uuid4()

    def enter_new_company(self, company_id: UUID) -> None:
        """Nobody else can see a company before this transaction commits, so it needs no lock."""
        self._company_id = company_id

    @contextmanager
    def acting_as(self, actor: Actor) -> Iterator[None]:
        """For steps that the log must not put down to whoever opened the transaction."""
        opener, self.actor = self.actor, actor
        try:
            yield
        finally:
            self.actor = opener

    @asynccontextmanager
    async def attempt(self) -> AsyncIterator[None]:
        """A refusal raised inside undoes only what was done inside, so that the caller can record it and go on."""
        await self.flush()
        reports = len(self.reports)
        await self.execute("SAVEPOINT attempt")
        try:
            yield
        except ApiError:
            await self.execute("ROLLBACK TO attempt; RELEASE attempt")
            self._turn.deferred.clear()
            del self.reports[reports:]
            raise
        await self.execute("RELEASE attempt")

    async def execute(self, sql: str, *args: object) -> None:
        await self._source.execute(sql, *args)

    async def insert(self, table: str, values: Mapping[str, object], *, flushes: bool = False) -> UUID:
        """Add a row of this company and return its new id. With `flushes`, it goes as in `flush_with`."""
        row_id = uuid4()
        row = {"id": row_id, "company_id": self.company_id, "created_at": self.now, **values}
        await (self.flush_with if flushes else self.execute)(insert_into(table, *row), *row.values())
        return row_id

    async def update(self, table: str, row_id: UUID, values: Mapping[str, object], *, flushes: bool = False) -> None:
        row = {"updated_at": self.now, **values}
        # One statement cannot change a row twice, so what is deferred about this one goes first.
        together = flushes and row_id not in self._turn.deferred.subjects
        await (self.flush_with if together else self.execute)(update_by_id(table, *row), row_id, *row.values())

    def by_key(self, subject: UUID | None = None) -> Reader:
        if not self._turn.is_up_to_date_on(subject):
            return self
        return Reader(self._turn.connection, self.actor, self.now, self._company_id)

    async def read_ahead(self, sql: str, subject: UUID) -> asyncpg.Record | None:
        return await _answer(self._turn.read_ahead(sql, self.company_id, subject))

    def defer(self, sql: str, *args: object, about: UUID | None = None) -> None:
        """Write later, at the latest before the commit. Our own queries do not wait for it, as suits a log.

        With `about`, they do, and so do those of later writers unless they are `by_key` for another subject. Call
        `make_room_to_defer` first.
        """
        self._turn.deferred.add(sql, args, about)

    async def make_room_to_defer(self, subject: UUID | None) -> None:
        """Deferred writes do not see each other, so any that may bear on the next are written now."""
        if not self._turn.is_up_to_date_on(subject):
            await self.flush()

    def times_deferred(self, sql: str) -> int:
        """By this writer and by those before it, and not yet written."""
        return self._turn.times_deferred(sql)

    def notify(self, topic: Hashable) -> None:
        """Nudge this topic's listeners after the commit."""
        self.topics.add(topic)

    def after_commit(self, report: Callable[[], None]) -> None:
        """For telling observers, who must not hear of what is rolled back. A crash may lose it."""
        self.reports.append(report)

    async def flush(self) -> None:
        await self._turn.flush()

    async def flush_with(self, sql: str, *args: object) -> list[asyncpg.Record]:
        """A write that takes what was deferred along, and does not see it."""
        rows: list[asyncpg.Record] = await _answer(self._turn.flush({sql: args}))
        return rows


class Database:
    def __init__(self, pools: Pools, statistics: Statistics, clock: Clock) -> None:
        self._pools = pools
        self._statistics = statistics
        self._queues: WeakValueDictionary[UUID | None, WriteQueue] = WeakValueDictionary()
        self.clock = clock
        self.signals = Signals()
        self.observers = Observers()
        self.pulses: dict[str, Pulse] = {}

    def reader(self, company_id: UUID | None = None, actor: Actor = SYSTEM) -> Reader:
        """For what a caller asks, and for anything else that may be slow or that filters by its values."""
        return Reader(self._pools.reads, actor, self.clock(), company_id)

    def lookup(self, company_id: UUID | None = None, actor: Actor = SYSTEM) -> Reader:
        """For the short queries that every request or every run makes."""
        return Reader(self._pools.lookups, actor, self.clock(), company_id)

    @asynccontextmanager
    async def transaction(
        self, company_id: UUID | None, actor: Actor = SYSTEM, *, shared: bool = False, subject: UUID | None = None
    ) -> AsyncIterator[Tx]:
        """Write to one company, or with None to the instance. Never open a second one inside it.

        A `shared` one may commit together with others, and see their work before that. So it must do nothing outside
        the database that a rollback would make wrong. Its `subject` is what earlier writers may `read_ahead` for it.
        """
        if (queue := self._queues.get(company_id)) is None:
            queue = self._queues[company_id] = WriteQueue(self._pools.writes, company_id.int >> 65 if company_id else 0)
        try:
            async with queue.turn(shares=shared and company_id is not None, subject=subject) as turn:
                tx = Tx(turn, actor, self.clock(), company_id, self.observers)
                yield tx
                await turn.end()
        except asyncpg.ReadOnlySQLTransactionError as error:
            # After a failover. New connections will find the new primary.
            for pool in vars(self._pools).values():
                pool.expire_connections()
            raise ConnectionError("The database takes no writes") from error
        self._statistics.note_write()
        for topic in tx.topics:
            self.signals.notify(topic)
        for report in tx.reports:
            try:
                report()
            except Exception:
                log.exception("A change was made, but its observers could not be told")


async def _answer(query: Awaitable[T]) -> T:
    try:
        return await query
    except asyncpg.InterfaceError as error:
        # The connection was lost between two steps of the query, which asyncpg reports as a misuse.
        if "connection is closed" in str(error):
            raise ConnectionError("The database connection was lost") from error
        raise


@asynccontextmanager
async def open_database(url: str, clock: Clock) -> AsyncIterator[Database]:
    async with open_pools(url) as pools, Statistics(pools.reads) as statistics:
        yield Database(pools, statistics, clock)
