from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from asyncpg import Record

from headcount.base.actor import OWNER_ID
from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.home import BOARD_KEY_PREFIX
from headcount.base.http.shapes import Page
from headcount.domain.identity import tokens
from headcount.domain.identity.model import IssuedKey, Key


@dataclass(frozen=True, slots=True)
class Lookup:
    """A query for one row's `id` and `company_id`. Its parameters start at $3, and it may read `holder.company_id`."""

    sql: str
    args: tuple[object, ...] = ()
    # Also find out whether there are secrets to mask in what the caller sent.
    with_secrets_revision: bool = False


NOTHING = Lookup("SELECT NULL::uuid AS id, NULL::uuid AS company_id")


def of_company(company_id: UUID | None) -> Lookup:
    """For a person's role in a company that is already known."""
    return Lookup("SELECT $3::uuid AS id, $3::uuid AS company_id", (company_id,))


_KEY_HOLDER = """
    SELECT credential.user_id, credential.agent_id, credential.company_id,
        run.id AS run_id, run.issue_id AS run_issue_id, run.finished_at IS NOT NULL AS run_has_ended,
        coalesce(run.status_only, false) AS status_only, run.key_id IS NOT NULL AS run_is_external,
        credential.id AS key_id, credential.last_used_at, credential.is_owner_token, person.is_instance_owner,
        coalesce(agent.name, person.name) AS name, agent.permissions->'projectIds' AS project_ids
    FROM credentials credential
    LEFT JOIN users person ON person.id = credential.user_id
    LEFT JOIN agents agent ON agent.id = credential.agent_id
    LEFT JOIN runs run ON run.agent_id = credential.agent_id AND run.started_at IS NOT NULL
        AND run.id = coalesce($2, (SELECT id FROM runs WHERE key_id = credential.id AND status = 'running'))
    WHERE credential.token_hash = $1 AND credential.revoked_at IS NULL
        AND agent.standing IS DISTINCT FROM 'terminated'"""

_BOARD_KEY_HOLDER = """
    SELECT user_id, NULL::uuid AS agent_id, company_id, NULL AS run_id, NULL AS run_issue_id, false AS run_has_ended,
        false AS status_only, credentials.id AS key_id, last_used_at, is_owner_token, $2::uuid AS stated_run_id,
        is_instance_owner, person.name, NULL AS project_ids
    FROM credentials JOIN users person ON person.id = user_id WHERE token_hash = $1 AND revoked_at IS NULL"""

_RUN_HOLDER = """
    SELECT NULL::text AS user_id, agent_id, runs.company_id, runs.id AS run_id, issue_id AS run_issue_id,
        false AS run_has_ended, status_only, $2::uuid AS stated_run_id, false AS is_instance_owner, agent.name,
        agent.permissions->'projectIds' AS project_ids
    FROM runs JOIN agents agent ON agent.id = agent_id WHERE token_hash = $1"""

_SESSION_HOLDER = """
    SELECT session.user_id, NULL::uuid AS agent_id, NULL::uuid AS company_id,
        NULL AS run_id, NULL AS run_issue_id, false AS run_has_ended, false AS status_only, is_instance_owner,
        person.name, NULL AS project_ids
    FROM browser_sessions session JOIN users person ON person.id = session.user_id
    LEFT JOIN credentials credential ON credential.id = session.credential_id
    WHERE session.token_hash = $1 AND session.expires_at > $2 AND credential.revoked_at IS NULL"""

_ROLE = "(SELECT role FROM memberships WHERE company_id = target.company_id AND user_id = holder.user_id)"

_SECRETS_REVISION = """(
    SELECT revision FROM secrets_revision
    WHERE EXISTS (SELECT FROM secrets WHERE secrets.company_id = target.company_id OR secrets.company_id IS NULL))"""

TokenKind = Literal["key", "run", "session"]

_HOLDERS: dict[TokenKind, str] = {"key": _KEY_HOLDER, "run": _RUN_HOLDER, "session": _SESSION_HOLDER}


async def find_holder(
    db: Reader, token: str, kind: TokenKind, stated_run_id: UUID | None, lookup: Lookup
) -> Record | None:
    holder = _BOARD_KEY_HOLDER if kind == "key" and token.startswith(BOARD_KEY_PREFIX) else _HOLDERS[kind]
    sql = f"""
        SELECT holder.*, target.id AS target_id, target.company_id AS target_company_id,
            {"NULL" if holder is _RUN_HOLDER else _ROLE} AS role,
            {_SECRETS_REVISION if lookup.with_secrets_revision else "NULL"} AS secrets_revision
        FROM ({holder}) holder LEFT JOIN LATERAL ({lookup.sql}) target ON true"""
    return await db.row(sql, tokens.token_hash(token), db.now if kind == "session" else stated_run_id, *lookup.args)


async def look_up(db: Reader, lookup: Lookup, company_id: UUID | None) -> Record | None:
    """What a request names, when no token of it has a holder."""
    sql = f"SELECT target.* FROM (SELECT $1::uuid AS company_id, $2::uuid) holder, LATERAL ({lookup.sql}) target"
    return await db.row(sql, company_id, None, *lookup.args)


async def run_of_spent_token(db: Reader, token_hash: bytes) -> Record | None:
    sql = "SELECT id, agent_id, company_id FROM runs WHERE id = (SELECT run_id FROM spent_tokens WHERE token_hash = $1)"
    return await db.row(sql, token_hash)


async def set_owner_token(tx: Tx, host_id: UUID, token_hash: bytes) -> None:
    """Each home has one owner token, so a new one replaces the old, and ends what the old one vouched for."""
    replaced = "SELECT id FROM credentials WHERE id = $1 AND token_hash <> $2"
    for table in ("sign_in_links", "browser_sessions"):
        await tx.execute(f"DELETE FROM {table} WHERE credential_id IN ({replaced})", host_id, token_hash)
    await tx.execute(
        """INSERT INTO credentials (id, token_hash, name, user_id, created_at, is_owner_token)
        VALUES ($1, $2, 'owner', $3, $4, true)
        ON CONFLICT (id) DO UPDATE SET token_hash = $2""",
        host_id,
        token_hash,
        OWNER_ID,
        tx.now,
    )


async def add_key(tx: Tx, agent_id: UUID, name: str, token_hash: bytes) -> UUID:
    return await tx.insert("credentials", {"agent_id": agent_id, "name": name, "token_hash": token_hash})


async def note_use(db: Reader, key_id: UUID) -> None:
    """One statement, which needs no lock."""
    await db.value("UPDATE credentials SET last_used_at = $2 WHERE id = $1", key_id, db.now)


_SELECT_KEY = "SELECT id, name, created_at, last_used_at, revoked_at FROM credentials"


async def get_key(db: Reader, key_id: UUID) -> IssuedKey:
    if key := await db.load(IssuedKey, f"{_SELECT_KEY} WHERE id = $1 AND company_id = $2", key_id, db.company_id):
        return key
    raise NotFound(f"There is no key {key_id}.")


async def list_keys(db: Reader, agent_id: UUID, page: Page) -> list[Key]:
    sql = f"{_SELECT_KEY} WHERE agent_id = $1 ORDER BY seq LIMIT $2 OFFSET $3"
    return await db.load_all(Key, sql, agent_id, page.limit, page.offset)


async def revoke_key(tx: Tx, agent_id: UUID, key_id: UUID) -> Key:
    sql = """
        UPDATE credentials SET revoked_at = coalesce(revoked_at, $3) WHERE id = $1 AND agent_id = $2
        RETURNING id, name, created_at, last_used_at, revoked_at"""
    if key := await tx.load(Key, sql, key_id, agent_id, tx.now):
        return key
    raise NotFound(f"This agent has no key {key_id}.")
