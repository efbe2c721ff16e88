from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page
from headcount.domain.goals import edit, store
from headcount.domain.goals.model import Goal, GoalDetail, GoalPatch, GoalQuery, NewGoal

route = Router("Goals")


@route("GET", "/companies/{companyId}/goals", Who.MEMBER)
async def list_goals(db: Reader, query: Page) -> list[Goal]:
    """The company's goals, oldest first."""
    return await store.list_all(db, query)


@route("POST", "/companies/{companyId}/goals", Who.MEMBER, creates=store.get)
async def create_goal(tx: Tx, body: NewGoal) -> Goal:
    """Add a goal. Only the board may add one of level `company`."""
    return await edit.create(tx, body)


@route("GET", "/goals/{goalId}", Who.MEMBER)
async def get_goal(db: Reader, goal_id: UUID, query: GoalQuery) -> GoalDetail:
    """One goal, and on request those above it."""
    goal = await store.get(db, goal_id)
    if query.include_ancestors:
        goal.ancestors = await store.line_from(db, goal.parent_id)
    return goal


@route("PATCH", "/goals/{goalId}", Who.MEMBER)
async def update_goal(tx: Tx, goal_id: UUID, body: GoalPatch) -> Goal:
    """Change a goal."""
    return await edit.update(tx, goal_id, body)


@route("DELETE", "/goals/{goalId}", Who.BOARD)
async def delete_goal(tx: Tx, goal_id: UUID) -> Goal:
    """Delete a goal that nothing refers to."""
    return await edit.delete(tx, goal_id)
