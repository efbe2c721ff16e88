from collections.abc import Mapping
from typing import Any
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Forbidden
from headcount.base.references import require_known, unless_in_use
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.agents.checks import employee_named_in
from headcount.domain.goals import store
from headcount.domain.goals.model import Goal, GoalPatch, NewGoal


async def create(tx: Tx, new: NewGoal) -> Goal:
    await _check(tx, None, new.given())
    goal_id = await store.insert(tx, new.given())
    record(tx, "goal.created", "goal", goal_id, {"title": new.title})
    return await store.get(tx, goal_id)


async def update(tx: Tx, goal_id: UUID, patch: GoalPatch) -> Goal:
    before = await store.get(tx, goal_id)
    _require_board_for(tx, before.level)
    if not (values := differing(before, patch.given())):
        return before
    await _check(tx, goal_id, values)
    if "parent_id" in values:
        await require_no_budget_left(tx, before.parent_id, values["parent_id"])
    await store.update(tx, goal_id, values)
    after = await store.get(tx, goal_id)
    record(tx, "goal.updated", "goal", goal_id, {"title": after.title, "changes": describe_changes(before, values)})
    return after


async def delete(tx: Tx, goal_id: UUID) -> Goal:
    goal = await store.get(tx, goal_id)
    with unless_in_use("This goal", "Set its status to cancelled instead."):
        await store.delete(tx, goal_id)
    record(tx, "goal.deleted", "goal", goal_id, {"title": goal.title})
    return goal


async def require_no_budget_left(tx: Tx, old_goal_id: UUID | None, new_goal_id: UUID | None) -> None:
    if tx.actor.agent_id and (title := await store.left_with_budget(tx, old_goal_id, new_goal_id)):
        raise Forbidden(f"Only the board can move work out of the goal {title}, which has a budget.")


async def _check(tx: Tx, goal_id: UUID | None, values: Mapping[str, Any]) -> None:
    _require_board_for(tx, values.get("level"))
    if parent_id := values.get("parent_id"):
        await require_known(tx, "parentId", "goals", [parent_id])
        await store.GOALS.check_placement(tx, goal_id, parent_id)
    if owner_id := values.get("owner_agent_id"):
        await employee_named_in(tx, "ownerAgentId", owner_id)


def _require_board_for(tx: Tx, level: str | None) -> None:
    # Every issue falls back to the company's goal, so an agent that could edit it would steer all the others.
    if level == "company" and tx.actor.agent_id:
        raise Forbidden("Only the board sets goals of level company.")
