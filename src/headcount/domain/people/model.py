from typing import Annotated
from uuid import UUID

from msgspec import Meta

from headcount.base.actor import CompanyRole
from headcount.base.http.shapes import Input, Name, Page, Reply, Timestamp
from headcount.domain.identity.model import OneTimeLink


class Person(Reply):
    id: str
    name: str
    # Not shown to agents.
    email: str | None
    # Null for someone who was removed.
    role: CompanyRole | None
    is_instance_owner: bool


class PeopleFilter(Page):
    include_removed: bool = False


class RoleChange(Input):
    role: CompanyRole


class OwnerChange(Input):
    is_instance_owner: bool


class NewInvitation(Input):
    """It takes no idempotency key, because a repeat could not give the link again."""

    # Whom it is meant for. Whoever has the link can use it.
    name: Name
    role: CompanyRole = "member"
    expires_in_days: Annotated[int, Meta(ge=1, le=30)] = 7


class Invitation(Reply):
    id: UUID
    company_id: UUID
    company_name: str
    issue_prefix: str
    name: str
    role: CompanyRole
    inviter_name: str
    created_at: Timestamp
    expires_at: Timestamp


class IssuedInvitation(Reply):
    invitation: Invitation
    link: OneTimeLink
