"""Connections to PostgreSQL, in three pools.

A connection plans each statement for itself, and planning ours takes several times as long as running them. So each
kind of work keeps to a few connections that know its statements. A slow report cannot hold up a run, either.
"""

import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import asyncpg
import msgspec

from headcount.base.clock import timestamp
from headcount.base.pool import Pool

# A database whose machine vanished closes no connection. With these, the system notices within half a minute.
_KEEPALIVE = {"TCP_KEEPIDLE": 10, "TCP_KEEPALIVE": 10, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 25_000}

_SETTINGS = {
    "application_name": "headcount",
    "TimeZone": "UTC",
    "DateStyle": "ISO",
    "jit": "off",
    "default_transaction_isolation": "read committed",
    # Or a server that froze in a transaction would keep its company's lock from all the others.
    "idle_in_transaction_session_timeout": "60s",
}
# Otherwise a statement is planned for its values five times before one plan is kept.
_PLAN_ONCE = {"plan_cache_mode": "force_generic_plan"}


@dataclass(frozen=True)
class Pools:
    # One connection for each company that is being written to.
    writes: Pool
    # Authentication and the engine, whose queries go by keys.
    lookups: Pool
    # What callers ask for. The best plan for a list or a report depends on its filters.
    reads: Pool


@asynccontextmanager
async def open_pools(url: str) -> AsyncIterator[Pools]:
    async with AsyncExitStack() as opened:
        yield Pools(
            writes=await opened.enter_async_context(Pool(partial(_open, url, _PLAN_ONCE), usual=8, most=8)),
            lookups=await opened.enter_async_context(Pool(partial(_open, url, _PLAN_ONCE), usual=2, most=4)),
            reads=await opened.enter_async_context(Pool(partial(_open, url, {}), usual=2, most=6)),
        )


async def _open(url: str, settings: dict[str, str]) -> Any:
    connection = await connect(
        url, timeout=10, statement_cache_size=400, max_cached_statement_lifetime=0, server_settings=_SETTINGS | settings
    )
    try:
        await _install_codecs(connection)
    except BaseException:
        connection.terminate()
        raise
    return connection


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
