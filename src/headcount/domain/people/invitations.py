"""An invitation is a link that lets one person join, once. Whoever makes it passes it on: no email is sent."""

import secrets
from datetime import timedelta
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, NotFound, Unprocessable
from headcount.base.http.shapes import Page
from headcount.base.settings import Settings
from headcount.domain.activity.store import record
from headcount.domain.identity.model import OneTimeLink, entity_id_of
from headcount.domain.identity.tokens import token_hash
from headcount.domain.people import store
from headcount.domain.people.model import Invitation, IssuedInvitation, NewInvitation
from headcount.domain.people.roles import require_may_manage

MAX_OPEN = 200
PAGE = "/join-company"


async def issue(tx: Tx, settings: Settings, new: NewInvitation) -> IssuedInvitation:
    require_may_manage(tx, new.role)
    if await store.list_invitations(tx, Page(limit=1, offset=MAX_OPEN - 1)):
        raise Unprocessable(f"A company can have {MAX_OPEN} open invitations. Revoke one first.")
    code = secrets.token_hex(16)
    values = {
        "code_hash": token_hash(code),
        "name": new.name,
        "role": new.role,
        "created_by_user_id": tx.actor.user_id,
        "expires_at": tx.now + timedelta(days=new.expires_in_days),
    }
    invitation = await store.get_invitation(tx, await store.add_invitation(tx, values))
    record(tx, "invitation.created", "invitation", invitation.id, {"name": new.name, "role": new.role})
    return IssuedInvitation(invitation, OneTimeLink.to(PAGE, code, settings.public_url, invitation.expires_at))


async def revoke(tx: Tx, invitation_id: UUID) -> None:
    invitation = await store.get_invitation(tx, invitation_id)
    require_may_manage(tx, invitation.role)
    await store.remove_invitation(tx, invitation_id)
    record(tx, "invitation.revoked", "invitation", invitation_id, {"name": invitation.name, "role": invitation.role})


async def with_code(db: Reader, code: str) -> Invitation:
    if invitation := await store.invitation_with(db, token_hash(code)):
        return invitation
    raise NotFound("This invitation was already used, was revoked or is too old. Ask for another.")


async def accept(tx: Tx, invitation: Invitation) -> None:
    """The transaction's actor joins."""
    if await store.find(tx, tx.actor.id):
        raise Conflict(f"You already belong to {invitation.company_name}. Sign in instead.", code="already_member")
    await store.remove_invitation(tx, invitation.id)
    await store.set_role(tx, tx.actor.id, invitation.role)
    person = await store.get(tx, tx.actor.id)
    details = {"name": person.name, "userId": person.id, "role": person.role, "invitationId": invitation.id}
    record(tx, "person.joined", "person", entity_id_of(person.id), details)
