"""What any other change does to a submission. `change_issue` asks this, so no caller can leave one hanging."""

from collections.abc import Mapping
from typing import Any

import msgspec

from headcount.base.database import Tx
from headcount.domain.agents import store as agents
from headcount.domain.issues import review_store, store
from headcount.domain.issues.model import IssueDetail
from headcount.domain.issues.review_model import ExecutionState, state_of


async def to_worker(tx: Tx, issue: IssueDetail, state: ExecutionState) -> dict[str, Any]:
    worker = state.return_assignee
    agent_id = await agents.first_employed_from(tx, worker.agent_id, issue.project_id) if worker else None
    user_id = worker.user_id if worker and worker.user_id and await store.person_can_work(tx, worker.user_id) else None
    return {"assignee_agent_id": agent_id, "assignee_user_id": user_id}


async def following(tx: Tx, issue: IssueDetail, values: Mapping[str, Any]) -> dict[str, Any]:
    """`values`, with what follows from them."""
    state, status = state_of(issue), values.get("status", issue.status)
    if state is None or not (state.is_open or state.status == "completed"):
        return dict(values)
    if status != issue.status:
        if state.is_open:
            await review_store.add_step(tx, issue.id, state, "withdrawn")
        state.status, state.current_participant = "withdrawn", None
        is_named = values.get("assignee_agent_id") or values.get("assignee_user_id")
        nobody = {"assignee_agent_id": None, "assignee_user_id": None}
        values = {**(nobody if is_named else await to_worker(tx, issue, state)), **values}
    elif (
        state.status == "pending"
        and values.get("reviewer_agent_id", issue.reviewer_agent_id) != issue.reviewer_agent_id
    ):
        # A person has stopped its participant, and only a person may stand in for one.
        state.current_participant = None
        values = {**values, **await to_worker(tx, issue, state), "reviewer_agent_id": None}
    else:
        return dict(values)
    return {**values, "execution_state": msgspec.to_builtins(state)}
