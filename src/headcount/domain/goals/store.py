from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.base.trees import Tree
from headcount.domain.goals.model import Goal, GoalDetail

GOALS = Tree(
    "goals", "parent_id", "A goal cannot be placed under itself or one of its subgoals: that would be a cycle."
)

_COLUMNS = "id, company_id, title, description, level, status, parent_id, owner_agent_id, created_at, updated_at"


# As a subquery, it is looked up once and not for each row.
_COMPANY_GOAL = "(SELECT company_goal($1))"

# The goal of issue `i` in company $1: its own, its parent's, its project's, or else the company's.
ISSUE_GOAL = f"""coalesce(
    i.own_goal_id,
    CASE WHEN i.parent_id IS NOT NULL OR i.project_id IS NOT NULL THEN inherited_goal(i.parent_id, i.project_id) END,
    {_COMPANY_GOAL})"""

# The title of company $1's goal, or until there is one, the company's description.
MISSION = f"""coalesce(
    (SELECT title FROM goals WHERE id = {_COMPANY_GOAL}), (SELECT description FROM companies WHERE id = $1))"""


async def get(db: Reader, goal_id: UUID) -> GoalDetail:
    sql = f"SELECT {_COLUMNS} FROM goals WHERE company_id = $1 AND id = $2"
    if goal := await db.load(GoalDetail, sql, db.company_id, goal_id):
        return goal
    raise NotFound(f"There is no goal {goal_id}.")


async def line_from(db: Reader, goal_id: UUID | None) -> list[Goal]:
    """A goal and those above it, nearest first."""
    if goal_id is None:
        return []
    sql = f"SELECT {_COLUMNS} FROM ({GOALS.upward('$1::uuid')}) above JOIN goals USING (id) ORDER BY depth"
    return await db.load_all(Goal, sql, goal_id)


async def list_all(db: Reader, page: Page) -> list[Goal]:
    sql = f"SELECT {_COLUMNS} FROM goals WHERE company_id = $1 ORDER BY seq LIMIT $2 OFFSET $3"
    return await db.load_all(Goal, sql, db.company_id, page.limit, page.offset)


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("goals", {**values, "updated_at": tx.now})


async def update(tx: Tx, goal_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("goals", goal_id, values)


async def delete(tx: Tx, goal_id: UUID) -> None:
    await tx.execute("DELETE FROM goals WHERE id = $1", goal_id)


async def left_with_budget(db: Reader, old_id: UUID | None, new_id: UUID | None) -> str | None:
    """The title of a goal with a budget that work would no longer be under, if it went from one goal to another."""
    sql = f"""
        SELECT title FROM goals g
        WHERE id IN (SELECT id FROM ({GOALS.upward("$1::uuid")}) old
                EXCEPT SELECT id FROM ({GOALS.upward("$2::uuid")}) new)
            AND EXISTS (SELECT FROM budget_policies WHERE scope = scope_key('goal', g.id::text)
                AND is_active AND amount > 0)
        LIMIT 1"""
    title: str | None = await db.value(sql, old_id, new_id)
    return title
