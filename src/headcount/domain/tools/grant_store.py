from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.tools.model import GrantedTool, ToolGrant, ToolGrantChange
from headcount.domain.tools.store import TOOL_COLUMNS

_SELECT = """
    SELECT id, company_id, server_id, agent_id, tool, access, created_at, updated_at,
        (SELECT name FROM agents WHERE id = agent_id) AS agent_name
    FROM tool_grants WHERE server_id = $1"""

# The one rule of access. The most specific grant wins. One that names only the agent and one that names only the tool
# are equally specific, and then the stricter wins.
_GRANTED = f"""
    SELECT {TOOL_COLUMNS}, winner.access FROM tools t JOIN tool_servers s ON s.id = t.server_id, LATERAL (
        SELECT access, tool FROM tool_grants g
        WHERE g.server_id = s.id AND (g.agent_id = $2 OR g.agent_id IS NULL)
            AND (g.tool = t.name_on_server OR g.tool IS NULL)
        ORDER BY num_nonnulls(g.agent_id, g.tool) DESC, array_position(ARRAY['deny', 'approval', 'allow'], access),
            g.tool NULLS LAST
        LIMIT 1) winner
    WHERE t.company_id = $1 AND s.enabled AND winner.access <> 'deny' AND NOT (t.is_new AND winner.tool IS NULL)"""


async def granted_to(db: Reader, agent_id: UUID, page: Page) -> list[GrantedTool]:
    sql = f"{_GRANTED} ORDER BY t.name LIMIT $3 OFFSET $4"
    return await db.load_all(GrantedTool, sql, db.company_id, agent_id, page.limit, page.offset)


async def granted(db: Reader, agent_id: UUID, name: str) -> GrantedTool | None:
    return await db.load(GrantedTool, f"{_GRANTED} AND t.name = $3", db.company_id, agent_id, name)


async def get(db: Reader, server_id: UUID, grant_id: UUID) -> ToolGrant:
    if grant := await db.load(ToolGrant, f"{_SELECT} AND id = $2", server_id, grant_id):
        return grant
    raise NotFound(f"There is no grant {grant_id}.")


async def find(db: Reader, server_id: UUID, agent_id: UUID | None, tool: str | None) -> ToolGrant | None:
    sql = f"{_SELECT} AND agent_id IS NOT DISTINCT FROM $2 AND tool IS NOT DISTINCT FROM $3"
    return await db.load(ToolGrant, sql, server_id, agent_id, tool)


async def of_server(db: Reader, server_id: UUID, page: Page) -> list[ToolGrant]:
    sql = f"{_SELECT} ORDER BY agent_name NULLS FIRST, agent_id, tool NULLS FIRST LIMIT $2 OFFSET $3"
    return await db.load_all(ToolGrant, sql, server_id, page.limit, page.offset)


async def count(db: Reader, server_id: UUID) -> int:
    return int(await db.value("SELECT count(*) FROM tool_grants WHERE server_id = $1", server_id))


async def is_granted_whole(db: Reader, server_id: UUID) -> bool:
    sql = "SELECT EXISTS (SELECT FROM tool_grants WHERE server_id = $1 AND tool IS NULL AND access <> 'deny')"
    return bool(await db.value(sql, server_id))


async def insert(tx: Tx, server_id: UUID, change: ToolGrantChange) -> UUID:
    return await tx.insert("tool_grants", change.given() | {"server_id": server_id, "updated_at": tx.now})


async def update(tx: Tx, grant_id: UUID, change: ToolGrantChange) -> None:
    await tx.update("tool_grants", grant_id, {"access": change.access})


async def delete(tx: Tx, grant_id: UUID) -> None:
    await tx.execute("DELETE FROM tool_grants WHERE id = $1", grant_id)
