from typing import Literal
from uuid import UUID

from msgspec import UNSET, UnsetType

from headcount.base.http.shapes import Create, Input, Prose, Reply, Timestamp, Title

GoalLevel = Literal["company", "team", "agent", "task"]
GoalStatus = Literal["planned", "active", "achieved", "cancelled"]


class Goal(Reply):
    id: UUID
    company_id: UUID
    title: str
    description: str | None
    level: GoalLevel
    status: GoalStatus
    parent_id: UUID | None
    owner_agent_id: UUID | None
    created_at: Timestamp
    updated_at: Timestamp


class GoalDetail(Goal):
    # Parent first. Present only when asked for.
    ancestors: list[Goal] | UnsetType = UNSET


class GoalQuery(Input):
    include_ancestors: bool = False


class NewGoal(Create):
    title: Title
    description: Prose | None = None
    level: GoalLevel = "task"
    status: GoalStatus = "planned"
    parent_id: UUID | None = None
    owner_agent_id: UUID | None = None


class GoalPatch(Input):
    title: Title | UnsetType = UNSET
    description: Prose | UnsetType | None = UNSET
    level: GoalLevel | UnsetType = UNSET
    status: GoalStatus | UnsetType = UNSET
    parent_id: UUID | UnsetType | None = UNSET
    owner_agent_id: UUID | UnsetType | None = UNSET
