"""A rate or quota limit holds every agent on the account until it resets. Then one run goes first, as a probe."""

from datetime import datetime, timedelta
from uuid import UUID, uuid4

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.signals import RUNS
from headcount.domain.activity.store import record
from headcount.domain.agents.store import ACCOUNT
from headcount.domain.runs.model import AccountHold, Run

FIRST_WAIT = timedelta(minutes=1)
LONGEST_GUESS = timedelta(hours=1)
LONGEST_STATED = timedelta(days=32)
# A reset that was wrong this often is no longer believed if it is sooner than our own guess.
TRUSTED_STRIKES = 3
# By now it is unlikely to pass by itself.
STRIKES_FOR_INBOX = 6


async def hold(tx: Tx, run: Run, error_code: str, detail: str, resets: datetime | timedelta | None) -> None:
    account = await tx.value("SELECT account FROM runs WHERE id = $1", run.id)
    present = await tx.row("SELECT strikes, probe_run_id FROM account_holds WHERE account = $1", account)
    # Runs that were already under way meet the same limit, and say nothing new about it.
    strikes = 1 if present is None else present["strikes"] + (present["probe_run_id"] == run.id)
    wait = min(FIRST_WAIT * 2 ** min(strikes - 1, 10), LONGEST_GUESS)
    stated = resets - tx.now if isinstance(resets, datetime) else resets
    is_stated = stated is not None and stated > (timedelta() if strikes <= TRUSTED_STRIKES else wait)
    until = tx.now + (min(stated, LONGEST_STATED) if stated and is_stated else wait)
    sql = """
        INSERT INTO account_holds AS h (id, account, error_code, detail, held_until, is_stated, strikes, created_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
        ON CONFLICT (account) DO UPDATE SET error_code = $3, detail = $4, strikes = $7,
            held_until = CASE WHEN h.held_until <= $8 OR $6 AND NOT h.is_stated THEN $5
                WHEN $6 THEN greatest($5, h.held_until) ELSE h.held_until END,
            is_stated = $6 OR h.is_stated AND h.held_until > $8
        RETURNING id, held_until"""
    (held,) = await tx.rows(sql, uuid4(), account, error_code, detail, until, is_stated, strikes, tx.now)
    if present is None or strikes > present["strikes"]:
        details = {"name": run.agent_name, "until": held["held_until"], "error": detail}
        record(tx, "account.held", "account_hold", held["id"], details, agent_id=run.agent_id, run_id=run.id)


async def claim_probe(tx: Tx, account: str, run_id: UUID) -> bool:
    """Companies share accounts and not locks, so the check and the claim are one statement."""
    sql = """
        UPDATE account_holds SET probe_run_id = $2 WHERE account = $1 AND probe_run_id IS NULL AND held_until <= $3
        RETURNING true"""
    return bool(await tx.value(sql, account, run_id, tx.now))


async def probe_got_through(tx: Tx, run: Run) -> None:
    """Does nothing for a run that is no probe. If the account met its limit again meanwhile, the hold stays."""
    sql = """
        WITH renewed AS (UPDATE account_holds SET probe_run_id = NULL WHERE probe_run_id = $1 AND held_until > $2)
        DELETE FROM account_holds WHERE probe_run_id = $1 AND held_until <= $2 RETURNING id"""
    if hold_id := await tx.value(sql, run.id, tx.now):
        _announce_lifted(tx, hold_id, run.agent_name)


async def probe_is_over(tx: Tx, run: Run) -> None:
    await tx.execute("UPDATE account_holds SET probe_run_id = NULL WHERE probe_run_id = $1", run.id)


async def lift(tx: Tx, hold_id: UUID) -> AccountHold:
    found = next((each for each in await of_company(tx) if each.id == hold_id), None)
    if found is None:
        raise NotFound(f"There is no hold {hold_id}.")
    await tx.execute("DELETE FROM account_holds WHERE id = $1", hold_id)
    _announce_lifted(tx, hold_id, found.agent_names[0])
    return found


def _announce_lifted(tx: Tx, hold_id: UUID, agent_name: str) -> None:
    record(tx, "account.released", "account_hold", hold_id, {"name": agent_name})
    tx.notify(RUNS)


# Each hold `h` on which company $1 has agents.
HOLDS = f"""
    account_holds h CROSS JOIN LATERAL (
        SELECT (array_agg(name ORDER BY seq))[:20] AS agent_names, count(*) AS agent_count FROM agents a
        WHERE company_id = $1 AND standing <> 'terminated' AND {ACCOUNT} = h.account
    ) held
    WHERE agent_count > 0"""


async def of_company(db: Reader) -> list[AccountHold]:
    """One whose time is up is only waiting for a run to probe with, so it is left out."""
    sql = f"""
        SELECT id, agent_names, agent_count, error_code, detail, held_until AS until, is_stated,
            probe_run_id IS NOT NULL AS is_probing, created_at AS since
        FROM {HOLDS} AND (held_until > $2 OR probe_run_id IS NOT NULL) ORDER BY held_until LIMIT 100"""
    return await db.load_all(AccountHold, sql, db.company_id, db.now)
