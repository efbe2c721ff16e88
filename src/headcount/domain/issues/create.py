from typing import Any
from uuid import UUID

import msgspec
from msgspec.structs import replace

from headcount.base.database import Tx
from headcount.base.errors import Unprocessable
from headcount.base.references import is_in_sight, unknown
from headcount.domain.activity.store import record
from headcount.domain.agents import store as agents
from headcount.domain.agents.checks import require_able_to_work
from headcount.domain.gates import rules as gates
from headcount.domain.issues import gate_changes, index_store, progress, requests, rules, store
from headcount.domain.issues.consequences import wake_those_concerned
from headcount.domain.issues.delegation import agent_for_role
from headcount.domain.issues.model import IssueDetail, IssuePatch, NewChild, NewIssue
from headcount.domain.issues.origin import Origin
from headcount.domain.issues.update import update_issue


async def create_issue(tx: Tx, new: NewIssue, origin: Origin | None = None) -> IssueDetail:
    actor = tx.actor
    if actor.agent_id:
        # A paused company lets its runs finish what they are doing.
        require_able_to_work(await agents.settings(tx, actor.agent_id), despite="company_paused")
    inherited = await _inherited(tx, new)
    if new.assignee_role:
        named = bool(new.assignee_agent_id or new.assignee_user_id)
        project_id = inherited.get("project_id", new.project_id)
        chosen = await agent_for_role(tx, new.assignee_role, project_id, also_names_assignee=named)
        new = replace(new, assignee_agent_id=chosen)
    status = new.status or ("todo" if new.assignee_agent_id or new.assignee_user_id else "backlog")
    rules.check_combination(status, new.assignee_agent_id, new.assignee_user_id, new.unblock_descriptor)
    values = new.given(without=("goal_id", "work_mode", "block_parent_until_done", "assignee_role")) | {
        "status": status,
        "own_goal_id": new.goal_id,
        "unblock_descriptor": msgspec.to_builtins(new.unblock_descriptor),
        "reviewer_agent_id": new.assignee_agent_id if status == "in_review" else None,
        "created_by_agent_id": actor.agent_id,
        "created_by_user_id": actor.user_id,
        "origin_run_id": actor.run_id or actor.plugin_cause,
    }
    if origin:
        values |= {"origin_kind": origin.kind, "origin_id": origin.id}
    if origin and actor.type == "system":
        values |= {"created_by_user_id": origin.user_id, "origin_run_id": origin.run_id}
        values |= {"created_by_agent_id": origin.agent_id, "requester_agent_id": origin.agent_id}
    values = gates.as_stored(values)
    await gates.check_change(tx, values, None, [])
    await rules.check_references(tx, None, values)
    del values["blocked_by_issue_ids"], values["label_ids"]
    values |= inherited | await requests.of_new_issue(tx, new)
    issue = await store.insert(tx, values | rules.status_stamps(tx, status, None))
    issue_id = issue.id
    if new.blocked_by_issue_ids:
        await store.set_blockers(tx, issue_id, list(set(new.blocked_by_issue_ids)))
    await requests.file_under_strategies(tx, issue_id)
    if new.label_ids:
        await store.set_labels(tx, issue_id, list(set(new.label_ids)))
    if new.blocked_by_issue_ids or new.label_ids:
        issue = await store.get(tx, issue_id)

    rules.check_new_status(issue)
    await rules.check_assignee_sees(tx, issue)
    gate_changes.check_new(tx, issue)
    await index_store.add_issue(tx, issue)
    details = {
        "identifier": issue.identifier,
        "title": issue.title,
        "status": status,
        "parentId": issue.parent_id,
        "assigneeAgentId": issue.assignee_agent_id,
        "assigneeUserId": issue.assignee_user_id,
    }
    record(tx, "issue.created", "issue", issue_id, details)
    if new.parent_id:
        await progress.note(tx, new.parent_id)
    await wake_those_concerned(tx, None, issue, reason=None, comment_id=None)
    return issue


async def create_child(tx: Tx, parent_id: UUID, new: NewChild) -> IssueDetail:
    if new.parent_id not in (None, parent_id):
        raise Unprocessable("parentId names a different issue than the path does.")
    new.parent_id = parent_id
    child = await create_issue(tx, new)
    if not new.block_parent_until_done:
        return child
    blocker_ids = [*(await store.get(tx, parent_id)).blocked_by_issue_ids, child.id]
    await update_issue(tx, parent_id, IssuePatch(blocked_by_issue_ids=blocker_ids))
    return await store.get(tx, child.id)


async def _inherited(tx: Tx, new: NewIssue) -> dict[str, Any]:
    """The goal is not copied: it is looked up through the parent on every read."""
    if new.parent_id is None:
        return {}
    parent = await store.find_parent(tx, new.parent_id)
    if parent is None or not is_in_sight(tx, parent["project_id"]):
        raise unknown("parentId", "issue", new.parent_id)
    return {
        "project_id": new.project_id or parent["project_id"],
        "billing_code": new.billing_code or parent["billing_code"],
        "request_depth": max(new.request_depth, parent["request_depth"] + 1),
    }
