"""From suggested tasks to issues. A person's yes lends the asker no rights that it lacks."""

from uuid import UUID

from headcount.base.actor import Actor
from headcount.base.database import Tx
from headcount.base.errors import Unprocessable
from headcount.domain.artefacts import label_store
from headcount.domain.interactions.model import Interaction
from headcount.domain.interactions.payloads import Draft, Suggestions
from headcount.domain.issues import rules
from headcount.domain.issues.create import create_issue
from headcount.domain.issues.model import IssueDetail, NewIssue
from headcount.domain.runs import store as runs


async def check(tx: Tx, issue_id: UUID, suggested: Suggestions) -> None:
    """Tell the asker now of what would be refused later, when only a person would hear of it."""
    for draft in suggested.tasks:
        rules.check_combination("todo", draft.assignee_agent_id, draft.assignee_user_id, None)
        parent_id = draft.parent_id or suggested.default_parent_id or issue_id
        await rules.check_references(tx, None, draft.given() | {"own_goal_id": draft.goal_id, "parent_id": parent_id})
    if missing := sorted(_label_names(suggested.tasks) - (await _label_ids(tx, suggested.tasks)).keys()):
        tx.warnings.append(f"{len(missing)} of the labels do not exist, and are left out unless they are added")


async def create_chosen(
    tx: Tx, question: Interaction, suggested: Suggestions, keys: list[str]
) -> dict[str, IssueDetail]:
    chosen = [draft for draft in suggested.parents_first() if draft.client_key in keys]
    if orphan := next((draft for draft in chosen if draft.parent_client_key not in (None, *keys)), None):
        raise Unprocessable(f'"{orphan.title}" is part of a task that was not chosen. Choose both, or neither.')
    label_ids = await _label_ids(tx, chosen)
    made: dict[str, IssueDetail] = {}
    with tx.acting_as(await _requester(tx, question)):
        for draft in chosen:
            parent_id = draft.parent_id or suggested.default_parent_id or question.issue_id
            new = NewIssue(
                title=draft.title,
                description=draft.description,
                priority=draft.priority or "medium",
                parent_id=made[draft.parent_client_key].id if draft.parent_client_key else parent_id,
                assignee_agent_id=draft.assignee_agent_id,
                assignee_user_id=draft.assignee_user_id,
                project_id=draft.project_id,
                goal_id=draft.goal_id,
                billing_code=draft.billing_code,
                label_ids=[label_ids[name] for name in draft.labels if name in label_ids],
            )
            made[draft.client_key] = await create_issue(tx, new)
    return made


async def _requester(tx: Tx, question: Interaction) -> Actor:
    """With the run that asked, so that the tasks are in its chain and under its budgets."""
    if question.created_by_agent_id is None:
        return tx.actor
    run_id = question.source_run_id
    run_issue_id = (await runs.get(tx, run_id)).issue_id if run_id else None
    return Actor(
        agent_id=question.created_by_agent_id, company_id=tx.company_id, run_id=run_id, run_issue_id=run_issue_id
    )


def _label_names(drafts: list[Draft]) -> set[str]:
    return {name for draft in drafts for name in draft.labels}


async def _label_ids(tx: Tx, drafts: list[Draft]) -> dict[str, UUID]:
    return {name: label.id for name in _label_names(drafts) if (label := await label_store.named(tx, name))}
