"""Changing what a person may do, down to nothing."""

from headcount.base.actor import OWNER_ID, CompanyRole
from headcount.base.database import Tx
from headcount.base.errors import Conflict, Forbidden, Unprocessable
from headcount.domain.activity.store import record
from headcount.domain.identity import account_store, accounts
from headcount.domain.identity.model import Account, entity_id_of
from headcount.domain.issues import store as issues
from headcount.domain.issues.change import change_issue
from headcount.domain.issues.submissions import pass_over
from headcount.domain.people import store
from headcount.domain.people.model import Person

_ISSUES_NAMED = 10


def require_may_manage(tx: Tx, *roles: CompanyRole | None) -> None:
    if "owner" in roles and not tx.actor.has_role("owner"):
        raise Forbidden("Only an owner of this company can add, change or remove an owner.", code="role_required")


async def change_role(tx: Tx, user_id: str, role: CompanyRole) -> Person:
    before = await store.get(tx, user_id)
    if role != before.role:
        await _set_role(tx, before, role, "person.role_changed")
    return await store.get(tx, user_id)


async def remove(tx: Tx, user_id: str) -> None:
    await _set_role(tx, await store.get(tx, user_id), None, "person.removed")
    await store.remove_invitations_by(tx, user_id)
    # One company has no say over the sessions and keys that a person uses for another.
    if not await store.belongs_anywhere(tx, user_id):
        await accounts.end_all_access(tx, user_id)


async def _set_role(tx: Tx, person: Person, role: CompanyRole | None, action: str) -> None:
    require_may_manage(tx, person.role, role)
    if person.is_instance_owner:
        raise Conflict(f"{person.name} owns this server, and so every company on it.", code="instance_owner")
    await store.set_role(tx, person.id, role)
    details = {"name": person.name, "userId": person.id, "role": role, "formerRole": person.role}
    record(tx, action, "person", entity_id_of(person.id), details)
    if role in (None, "viewer"):
        for issue_id in await store.open_issue_ids(tx, person.id):
            issue = await issues.get(tx, issue_id)
            if await pass_over(tx, issue, person.id):
                continue
            status = "todo" if issue.status == "in_progress" else issue.status
            await change_issue(tx, issue, {"assignee_user_id": None, "status": status})


async def set_instance_owner(tx: Tx, user_id: str, is_owner: bool) -> Account:
    before = await account_store.get(tx, user_id)
    if before.is_instance_owner == is_owner:
        return before
    if user_id == OWNER_ID:
        raise Unprocessable("The holder of the owner's token always owns the server, so that it cannot be locked.")
    await account_store.set_instance_owner(tx, user_id, is_owner)
    if stranded := await store.issues_out_of_reach(tx, user_id, _ISSUES_NAMED):
        raise Conflict(f"{before.name} could no longer work on {', '.join(stranded)}. Reassign those first.")
    return await accounts.log(tx, "person.instance_owner_changed", user_id, isInstanceOwner=is_owner)
