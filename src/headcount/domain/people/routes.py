from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Ok, Page
from headcount.base.settings import Settings
from headcount.domain.identity import account_store, accounts
from headcount.domain.identity.model import Account, OneTimeLink
from headcount.domain.people import invitations, model, roles, store

route = Router("People")


@route("GET", "/companies/{companyId}/people", Who.MEMBER)
async def list_people(db: Reader, query: model.PeopleFilter) -> list[model.Person]:
    """The company's people, with the owners of the server. An id from here is an `assigneeUserId`."""
    return await store.list_all(db, query)


@route("PATCH", "/companies/{companyId}/people/{userId}", Who.BOARD)
async def change_role(tx: Tx, user_id: str, body: model.RoleChange) -> model.Person:
    """Give a person another role. Only an owner can make or change an owner. A viewer keeps no open issues."""
    return await roles.change_role(tx, user_id, body.role)


@route("DELETE", "/companies/{companyId}/people/{userId}", Who.BOARD)
async def remove_person(tx: Tx, user_id: str) -> Ok:
    """Unassign a person's open issues and shut them out. If it was their last company, their sessions and keys end."""
    await roles.remove(tx, user_id)
    return Ok()


@route("GET", "/companies/{companyId}/invitations", Who.BOARD, role="admin")
async def list_invitations(db: Reader, query: Page) -> list[model.Invitation]:
    """The invitations that can still be accepted, without their links."""
    return await store.list_invitations(db, query)


@route("POST", "/companies/{companyId}/invitations", Who.BOARD, status=201)
async def invite(tx: Tx, settings: Settings, body: model.NewInvitation) -> model.IssuedInvitation:
    """Make a link with which one person joins. It is shown this once, and no email is sent."""
    return await invitations.issue(tx, settings, body)


@route("DELETE", "/companies/{companyId}/invitations/{invitationId}", Who.BOARD)
async def revoke_invitation(tx: Tx, invitation_id: UUID) -> Ok:
    """Make an invitation's link useless."""
    await invitations.revoke(tx, invitation_id)
    return Ok()


@route("GET", "/instance/people", Who.BOARD)
async def list_accounts(db: Reader, query: Page) -> list[Account]:
    """Every account on this server."""
    return await account_store.list_all(db, query)


@route("PATCH", "/instance/people/{userId}", Who.BOARD)
async def set_instance_owner(tx: Tx, user_id: str, body: model.OwnerChange) -> Account:
    """Make a person an owner of the server, who can run any command on its machine, or undo that."""
    return await roles.set_instance_owner(tx, user_id, body.is_instance_owner)


@route("POST", "/instance/people/{userId}/password-reset", Who.BOARD, status=201)
async def issue_password_reset(tx: Tx, settings: Settings, user_id: str) -> OneTimeLink:
    """A link that sets a new password for a person, once, within an hour."""
    return await accounts.issue_reset(tx, settings, user_id)
