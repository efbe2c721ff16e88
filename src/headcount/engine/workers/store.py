from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.engine.workers.model import Worker
from headcount.engine.workers.protocol import Assignment, Pulse


def lives(now: str, leases: float = 1) -> str:
    """Of the worker `k`: that it was heard within so many leases."""
    heard = f"k.heard_at > {now}::timestamptz - k.lease_sec * {leases} * interval '1 second'"
    return f"(k.revoked_at IS NULL AND NOT k.is_leaving AND {heard})"


# It is given no more runs long before its issues go to others.
_ONLINE = f"""({lives("$1", 0.25)} AND k.max_runs > 0)"""
_SELECT = f"""
    SELECT id, name, pool, machine, max_runs, max_coding_runs, heard_at AS last_seen_at, created_at,
        (SELECT count(*) FROM runs WHERE live AND host_id = k.id) AS live_runs,
        CASE WHEN revoked_at IS NOT NULL THEN 'revoked' WHEN heard_at IS NULL THEN 'new'
            WHEN {_ONLINE} THEN 'online' ELSE 'offline' END AS status
    FROM workers k"""


async def get(db: Reader, worker_id: UUID) -> Worker:
    if worker := await db.load(Worker, f"{_SELECT} WHERE id = $2", db.now, worker_id):
        return worker
    raise NotFound(f"There is no worker {worker_id}.")


async def listed(db: Reader, page: Page) -> list[Worker]:
    sql = f"{_SELECT} ORDER BY revoked_at DESC NULLS FIRST, pool, lower(name) LIMIT $2 OFFSET $3"
    return await db.load_all(Worker, sql, db.now, page.limit, page.offset)


async def online(db: Reader) -> list[Worker]:
    return await db.load_all(Worker, f"{_SELECT} WHERE {_ONLINE}", db.now)


async def names_in_use(db: Reader) -> list[str]:
    return await db.column("SELECT lower(name) FROM workers WHERE revoked_at IS NULL")


async def insert(tx: Tx, worker_id: UUID, name: str, pool: str, token_hash: bytes) -> None:
    sql = "INSERT INTO workers (id, name, pool, token_hash, created_at) VALUES ($1, $2, $3, $4, $5)"
    await tx.execute(sql, worker_id, name, pool, token_hash, tx.now)


async def revoke(tx: Tx, worker_id: UUID) -> None:
    await tx.execute("UPDATE workers SET revoked_at = $2 WHERE id = $1", worker_id, tx.now)


async def holder_of(db: Reader, token_hash: bytes) -> Record | None:
    sql = "SELECT id, name, pool, home_id, machine FROM workers WHERE token_hash = $1 AND revoked_at IS NULL"
    return await db.row(sql, token_hash)


async def renew(db: Reader, worker_id: UUID, home_id: UUID, pulse: Pulse, lease_sec: float) -> bool:
    """Takes no lock, as a server's renewal takes none. False while the token is in use on another home."""
    sql = f"""
        UPDATE workers k SET home_id = $3, machine = $4, max_runs = $5, max_coding_runs = $6, is_leaving = $7,
            lease_sec = $8, heard_at = $1, renewals = renewals + 1
        WHERE id = $2 AND revoked_at IS NULL AND (home_id IS NULL OR home_id = $3
            OR NOT {lives("$1")} AND NOT EXISTS (SELECT FROM runs WHERE live AND host_id = k.id))
        RETURNING true"""
    said = pulse.machine, pulse.max_runs, pulse.max_coding_runs, pulse.is_leaving
    return bool(await db.value(sql, db.now, worker_id, home_id, *said, lease_sec))


async def assignments(db: Reader, worker_id: UUID) -> list[Assignment]:
    sql = """
        SELECT id AS run_id, status <> 'running' AS has_ended, claimed_at IS NOT NULL AS is_claimed,
            false AS has_reported
        FROM runs WHERE live AND host_id = $1"""
    return await db.load_all(Assignment, sql, worker_id)


async def company_of_run(db: Reader, worker_id: UUID, run_id: UUID) -> UUID | None:
    sql = "SELECT company_id FROM runs WHERE id = $1 AND host_id = $2"
    company_id: UUID | None = await db.value(sql, run_id, worker_id)
    return company_id


async def is_claimed(db: Reader, run_id: UUID) -> bool:
    return bool(await db.value("SELECT claimed_at IS NOT NULL FROM runs WHERE id = $1", run_id))


async def live_runs(db: Reader) -> list[Record]:
    sql = """
        SELECT r.id, r.company_id, r.host_id, r.status = 'running' AS is_running,
            r.claimed_at IS NOT NULL AS is_claimed, k.revoked_at IS NOT NULL AS is_revoked
        FROM runs r JOIN workers k ON k.id = r.host_id WHERE r.live ORDER BY r.seq"""
    return await db.rows(sql)
