"""The one transaction pattern.

Every write belongs to a company and holds that company's lock from its first statement to its commit. So rules that
span rows (no cycles, one owner, budgets, a token that is still alive) cannot race, writers cannot deadlock, and a
company's activity is numbered in commit order. Reads take no lock.
"""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any, TypeVar
from uuid import UUID, uuid4
from weakref import WeakValueDictionary

import asyncpg
import msgspec

from headcount.base.actor import SYSTEM, Actor
from headcount.base.clock import Clock, month_of, timestamp
from headcount.base.errors import ApiError
from headcount.base.observing import Observers
from headcount.base.pulse import Pulse
from headcount.base.signals import Signals

log = logging.getLogger(__name__)

T = TypeVar("T")

POOL_SIZE = 10
# One writer holds the company's lock and the next is ready for it. The rest wait without a connection, so that a
# busy company cannot take the whole pool.
WRITERS_PER_COMPANY = 2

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

# A database whose machine vanished closes no connection. With these, the system notices within half a minute.
_KEEPALIVE = {"TCP_KEEPIDLE": 10, "TCP_KEEPALIVE": 10, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 25_000}


class Reader:
    """Queries on behalf of one actor, at one moment, usually within one company."""

    def __init__(
        self, source: "asyncpg.Pool[Any] | Any", actor: Actor, now: datetime, company_id: UUID | None = None
    ) -> None:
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
        return None if row is None else shape(**row)

    async def load_all(self, shape: Callable[..., T], sql: str, *args: object) -> list[T]:
        return [shape(**row) for row in await self.rows(sql, *args)]


class Tx(Reader):
    """A write transaction. Table and column names given to its methods come from our code, never from a request."""

    def __init__(
        self, connection: Any, actor: Actor, now: datetime, company_id: UUID | None, observers: Observers
    ) -> None:
        super().__init__(connection, actor, now, company_id)
        self.observers = observers
        self.reports: list[Callable[[], None]] = []
        self.warnings: list[str] = []
        self.topics: set[Hashable] = set()
        self._deferred: dict[str, list[tuple[object, ...]]] = {}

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
        deferred = {sql: len(batch) for sql, batch in self._deferred.items()}
        reports = len(self.reports)
        await self.execute("SAVEPOINT attempt")
        try:
            yield
        except ApiError:
            await self.execute("ROLLBACK TO attempt; RELEASE attempt")
            self._deferred = {sql: self._deferred[sql][:length] for sql, length in deferred.items()}
            del self.reports[reports:]
            raise
        await self.execute("RELEASE attempt")

    async def execute(self, sql: str, *args: object) -> None:
        await self._source.execute(sql, *args)

    async def insert(self, table: str, values: Mapping[str, object]) -> UUID:
        """Add a row of this company and return its new id."""
        row_id = uuid4()
        row = {"id": row_id, "company_id": self.company_id, "created_at": self.now, **values}
        places = ", ".join(f"${number}" for number in range(1, len(row) + 1))
        await self.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({places})", *row.values())
        return row_id

    async def update(self, table: str, row_id: UUID, values: Mapping[str, object]) -> None:
        row = {"updated_at": self.now, **values}
        settings = ", ".join(f"{column} = ${number}" for number, column in enumerate(row, start=2))
        await self.execute(f"UPDATE {table} SET {settings} WHERE id = $1", row_id, *row.values())

    def defer(self, sql: str, *args: object) -> None:
        """Run a statement just before the commit, in one round trip with others of the same text."""
        self._deferred.setdefault(sql, []).append(args)

    def notify(self, topic: Hashable) -> None:
        """Nudge this topic's listeners after the commit."""
        self.topics.add(topic)

    def after_commit(self, report: Callable[[], None]) -> None:
        """For telling observers, who must not hear of what is rolled back. A crash may lose it."""
        self.reports.append(report)

    async def flush(self) -> None:
        for sql, batch in self._deferred.items():
            await self._source.executemany(sql, batch)


class Database:
    def __init__(self, pool: "asyncpg.Pool[Any]", clock: Clock) -> None:
        self._pool = pool
        self._turns: WeakValueDictionary[UUID | None, asyncio.Semaphore] = WeakValueDictionary()
        self.clock = clock
        self.signals = Signals()
        self.observers = Observers()
        self.pulses: dict[str, Pulse] = {}

    def reader(self, company_id: UUID | None = None, actor: Actor = SYSTEM) -> Reader:
        return Reader(self._pool, actor, self.clock(), company_id)

    @asynccontextmanager
    async def transaction(self, company_id: UUID | None, actor: Actor = SYSTEM) -> AsyncIterator[Tx]:
        """Write to one company, or with None to the instance. Never open a second one inside it."""
        lock_key = company_id.int >> 65 if company_id else 0
        turn = self._turns.setdefault(company_id, asyncio.Semaphore(WRITERS_PER_COMPANY))
        async with turn, self._pool.acquire() as connection:
            try:
                await connection.execute(f"BEGIN; SELECT pg_advisory_xact_lock({lock_key})")
                tx = Tx(connection, actor, self.clock(), company_id, self.observers)
                yield tx
                await tx.flush()
                await connection.execute("COMMIT")
            except asyncio.CancelledError:
                # A statement may be under way, so there is no quicker way to roll back.
                with suppress(asyncpg.InterfaceError):
                    connection.terminate()
                raise
            except Exception as error:
                await _roll_back(connection)
                if isinstance(error, asyncpg.ReadOnlySQLTransactionError):
                    # After a failover. New connections will find the new primary.
                    await self._pool.expire_connections()
                    raise ConnectionError("The database takes no writes") from error
                raise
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
        if "connection is closed" in str(error) or "released back to the pool" in str(error):
            raise ConnectionError("The database connection was lost") from error
        raise


async def _roll_back(connection: Any) -> None:
    try:
        await connection.execute("ROLLBACK")
    except (asyncpg.InterfaceError, *DATABASE_AWAY) as error:
        # Whatever failed first failed because the connection is gone, and the transaction went with it.
        raise ConnectionError("The database connection was lost") from error


@asynccontextmanager
async def open_database(url: str, clock: Clock) -> AsyncIterator[Database]:
    pool = await asyncpg.create_pool(
        url,
        # With a minimum, the pool would itself keep reconnecting through an outage, and log a traceback each time.
        min_size=0,
        max_size=POOL_SIZE,
        max_inactive_connection_lifetime=30,
        statement_cache_size=400,
        max_cached_statement_lifetime=0,
        timeout=10,
        connect=connect,
        init=_install_codecs,
        reset=_keep_session,
        server_settings={
            "application_name": "headcount",
            "TimeZone": "UTC",
            "DateStyle": "ISO",
            "jit": "off",
            "default_transaction_isolation": "read committed",
            # Or a server that froze in a transaction would keep its company's lock from all the others.
            "idle_in_transaction_session_timeout": "60s",
        },
    )
    try:
        yield Database(pool, clock)
    finally:
        await pool.close()


async def connect(*args: Any, **kwargs: Any) -> Any:
    try:
        connection = await asyncpg.connect(*args, **kwargs)
        _keep_alive(connection)
    # A missing socket file, a timeout and a list of hosts with no primary mean the same as a refusal.
    except (OSError, asyncpg.TargetServerAttributeNotMatched) as error:
        raise ConnectionError(f"Cannot reach the database: {error}") from error
    return connection


def _keep_alive(connection: Any) -> None:
    """asyncpg has no option for this."""
    link = connection._transport.get_extra_info("socket")
    if link is not None and link.family != socket.AF_UNIX:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _KEEPALIVE.items():
            if hasattr(socket, name):
                link.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


async def _keep_session(_connection: object) -> None:
    """We leave no session state behind, so a connection goes back to the pool without the usual reset query."""


async def _install_codecs(connection: Any) -> None:
    for name in ("json", "jsonb"):
        await connection.set_type_codec(name, schema="pg_catalog", encoder=_json_text, decoder=msgspec.json.decode)
    # Times are compared in SQL and only shown by Python, so they are read straight into the wire's form.
    await connection.set_type_codec("timestamptz", schema="pg_catalog", encoder=timestamp, decoder=_wire_time)


def _json_text(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _wire_time(text: str) -> str:
    """`2026-01-02 03:04:05.6+00` becomes `2026-01-02T03:04:05.600Z`."""
    return f"{text[:10]}T{text[11:19]}.{text[20:-3][:3]:0<3}Z"
