from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.base.references import keep_in_sight
from headcount.base.sql import Conditions
from headcount.domain.projects.model import Project
from headcount.domain.secrets import variables
from headcount.domain.workspaces import store as workspaces

_SELECT = """
    SELECT p.id, p.company_id, p.name, p.url_key, p.description, p.status, p.lead_agent_id, p.target_date, p.color,
        p.icon, p.env, p.paused_at, p.created_at, p.updated_at, aims.goal_ids, aims.goal_ids[1] AS goal_id, aims.goals,
        p.execution_policy, p.checks,
        EXISTS (SELECT FROM workspaces WHERE project_id = p.id AND retired_at IS NULL) AS has_workspace
    FROM projects p, LATERAL (
        SELECT coalesce(array_agg(g.id ORDER BY position), '{}') AS goal_ids,
            coalesce(json_agg(json_build_object('id', g.id, 'title', g.title) ORDER BY position), '[]') AS goals
        FROM project_goals JOIN goals g ON g.id = goal_id WHERE project_id = p.id
    ) aims
    WHERE p.company_id = $1"""


async def get(db: Reader, project_id: UUID) -> Project:
    if found := await _load(db, "AND p.id = $2", project_id):
        return found[0]
    raise NotFound(f"There is no project {project_id}.")


async def list_all(db: Reader, page: Page) -> list[Project]:
    where = Conditions(db.company_id)
    keep_in_sight(db, where, "p.id")
    return await _load(db, f"AND {where} ORDER BY p.seq {where.page(page)}", *where.args[1:])


async def _load(db: Reader, rest_of_query: str, *args: object) -> list[Project]:
    rows = [dict(row) for row in await db.rows(f"{_SELECT} {rest_of_query}", db.company_id, *args)]
    housed = [row["id"] for row in rows if row.pop("has_workspace")]
    homes = {each.project_id: each for each in await workspaces.of_projects(db, housed)} if housed else {}
    for row in rows:
        home = homes.get(row["id"])
        row.update(env=variables.redacted(row["env"]), primary_workspace=home, workspaces=[home] if home else [])
    return [Project(**row) for row in rows]


async def keys_starting_with(db: Reader, start: str, other_than: UUID | None = None) -> set[str]:
    sql = "SELECT url_key FROM projects WHERE company_id = $1 AND starts_with(url_key, $2) AND id IS DISTINCT FROM $3"
    return set(await db.column(sql, db.company_id, start, other_than))


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("projects", {**values, "updated_at": tx.now})


async def update(tx: Tx, project_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("projects", project_id, values)


async def set_goals(tx: Tx, project_id: UUID, goal_ids: list[UUID]) -> None:
    await tx.execute("DELETE FROM project_goals WHERE project_id = $1", project_id)
    await tx.execute(
        """INSERT INTO project_goals (company_id, project_id, goal_id, position)
        SELECT $1, $2, * FROM unnest($3::uuid[]) WITH ORDINALITY""",
        tx.company_id,
        project_id,
        goal_ids,
    )


async def delete(tx: Tx, project_id: UUID) -> None:
    await tx.execute("DELETE FROM projects WHERE id = $1", project_id)
