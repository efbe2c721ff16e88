from collections.abc import Mapping
from uuid import UUID

from headcount.base.actor import CompanyRole
from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.people.model import Invitation, PeopleFilter, Person

_PEOPLE = """
    SELECT id, name, CASE WHEN $2 THEN email END AS email, role_in($1, id) AS role, is_instance_owner FROM users
    WHERE (is_instance_owner OR id IN (SELECT user_id FROM memberships WHERE company_id = $1))"""

# An invitation lapses when whoever made it could no longer make it.
_OPEN_INVITATIONS = """
    SELECT n.id, n.company_id, c.name AS company_name, c.issue_prefix, n.name, n.role, u.name AS inviter_name,
        n.created_at, n.expires_at
    FROM invitations n JOIN companies c ON c.id = n.company_id JOIN users u ON u.id = n.created_by_user_id
    WHERE n.expires_at > $1
        AND role_in(n.company_id, u.id) IN ('owner', CASE WHEN n.role <> 'owner' THEN 'admin' END)"""

_OPEN_ISSUES = "assignee_user_id = $1 AND status NOT IN ('done', 'cancelled')"


async def list_all(db: Reader, wanted: PeopleFilter) -> list[Person]:
    sql = f"{_PEOPLE} AND ($3 OR role_in($1, id) IS NOT NULL) ORDER BY seq LIMIT $4 OFFSET $5"
    shows_email = db.actor.agent_id is None
    return await db.load_all(
        Person, sql, db.company_id, shows_email, wanted.include_removed, wanted.limit, wanted.offset
    )


async def find(db: Reader, user_id: str) -> Person | None:
    return await db.load(Person, f"{_PEOPLE} AND id = $3 AND role_in($1, id) IS NOT NULL", db.company_id, True, user_id)


async def get(db: Reader, user_id: str) -> Person:
    if person := await find(db, user_id):
        return person
    raise NotFound(f"This company has no person {user_id}.")


async def set_role(tx: Tx, user_id: str, role: CompanyRole | None) -> None:
    sql = "INSERT INTO memberships VALUES ($1, $2, $3, $4) ON CONFLICT (company_id, user_id) DO UPDATE SET role = $3"
    await tx.execute(sql, tx.company_id, user_id, role, tx.now)


async def belongs_anywhere(db: Reader, user_id: str) -> bool:
    return bool(await db.value("SELECT true FROM memberships WHERE user_id = $1 AND role IS NOT NULL LIMIT 1", user_id))


async def open_issue_ids(db: Reader, user_id: str) -> list[UUID]:
    sql = f"SELECT id FROM issues WHERE company_id = $2 AND {_OPEN_ISSUES} ORDER BY created_at"
    return await db.column(sql, user_id, db.company_id)


async def issues_out_of_reach(db: Reader, user_id: str, limit: int) -> list[str]:
    """The identifiers of a person's open issues in companies where they have no role that could work on them."""
    sql = f"""SELECT identifier FROM issues
        WHERE {_OPEN_ISSUES} AND coalesce(role_in(company_id, $1), 'viewer') = 'viewer' ORDER BY created_at LIMIT $2"""
    return await db.column(sql, user_id, limit)


async def add_invitation(tx: Tx, values: Mapping[str, object]) -> UUID:
    await tx.execute("DELETE FROM invitations WHERE company_id = $1 AND expires_at <= $2", tx.company_id, tx.now)
    return await tx.insert("invitations", values)


async def list_invitations(db: Reader, page: Page) -> list[Invitation]:
    sql = f"{_OPEN_INVITATIONS} AND n.company_id = $2 ORDER BY n.seq LIMIT $3 OFFSET $4"
    return await db.load_all(Invitation, sql, db.now, db.company_id, page.limit, page.offset)


async def get_invitation(db: Reader, invitation_id: UUID) -> Invitation:
    sql = f"{_OPEN_INVITATIONS} AND n.company_id = $2 AND n.id = $3"
    if invitation := await db.load(Invitation, sql, db.now, db.company_id, invitation_id):
        return invitation
    raise NotFound(f"There is no open invitation {invitation_id}.")


async def invitation_with(db: Reader, code_hash: bytes) -> Invitation | None:
    return await db.load(Invitation, f"{_OPEN_INVITATIONS} AND n.code_hash = $2", db.now, code_hash)


async def remove_invitation(tx: Tx, invitation_id: UUID) -> None:
    await tx.execute("DELETE FROM invitations WHERE id = $1", invitation_id)


async def remove_invitations_by(tx: Tx, user_id: str) -> None:
    await tx.execute(
        "DELETE FROM invitations WHERE company_id = $1 AND created_by_user_id = $2", tx.company_id, user_id
    )
