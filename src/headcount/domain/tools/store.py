"""Servers and their catalogues."""

from collections.abc import Collection, Mapping
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.secrets.variables import redacted
from headcount.domain.tools.model import OfferedTool, Tool, ToolServer

TOOL_COLUMNS = """t.server_id, s.name AS server_name, t.name, t.name_on_server, t.description, t.input_schema,
    t.annotations, t.is_new"""

_SELECT = """
    SELECT id, company_id, name, transport, command, args, env, headers, url, plugin_id, enabled, timeout_sec, revision,
        refreshed_at, refresh_error, created_at, updated_at,
        (SELECT count(*) FROM tools WHERE server_id = s.id) AS tool_count,
        (SELECT count(*) FROM tools WHERE server_id = s.id AND is_new) AS new_tool_count
    FROM tool_servers s WHERE company_id = $1"""


def _shown(server: ToolServer) -> ToolServer:
    server.env, server.headers = redacted(server.env), redacted(server.headers)
    return server


async def unredacted(db: Reader, server_id: UUID) -> ToolServer:
    if server := await db.load(ToolServer, f"{_SELECT} AND id = $2", db.company_id, server_id):
        return server
    raise NotFound(f"There is no tool server {server_id}.")


async def get(db: Reader, server_id: UUID) -> ToolServer:
    return _shown(await unredacted(db, server_id))


async def of_plugin(db: Reader, plugin_id: UUID) -> ToolServer | None:
    return await db.load(ToolServer, f"{_SELECT} AND plugin_id = $2", db.company_id, plugin_id)


async def list_all(db: Reader, page: Page) -> list[ToolServer]:
    sql = f"{_SELECT} ORDER BY name LIMIT $2 OFFSET $3"
    return [_shown(each) for each in await db.load_all(ToolServer, sql, db.company_id, page.limit, page.offset)]


async def names(db: Reader) -> list[str]:
    return await db.column("SELECT name FROM tool_servers WHERE company_id = $1", db.company_id)


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("tool_servers", {**values, "updated_at": tx.now})


async def update(tx: Tx, server_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("tool_servers", server_id, values)


async def delete(tx: Tx, server_id: UUID) -> None:
    await tx.execute("DELETE FROM tool_servers WHERE id = $1", server_id)


async def tools_of(db: Reader, server_id: UUID, page: Page) -> list[Tool]:
    sql = f"""
        SELECT {TOOL_COLUMNS} FROM tools t JOIN tool_servers s ON s.id = t.server_id
        WHERE s.id = $1 ORDER BY t.name LIMIT $2 OFFSET $3"""
    return await db.load_all(Tool, sql, server_id, page.limit, page.offset)


async def tool_names(db: Reader, server_id: UUID) -> set[str]:
    return set(await db.column("SELECT name_on_server FROM tools WHERE server_id = $1", server_id))


async def server_offering(db: Reader, name: str) -> UUID | None:
    sql = "SELECT server_id FROM tools WHERE company_id = $1 AND name = $2"
    server_id: UUID | None = await db.value(sql, db.company_id, name)
    return server_id


async def replace_tools(tx: Tx, server_id: UUID, tools: Mapping[str, OfferedTool], *, added_are_new: bool) -> None:
    """`tools` go by the names that agents know."""
    kept = [tool.name for tool in tools.values()]
    await tx.execute("DELETE FROM tools WHERE server_id = $1 AND name_on_server <> ALL($2)", server_id, kept)
    sql = """
        INSERT INTO tools (company_id, server_id, name, name_on_server, description, input_schema, annotations, is_new)
        SELECT $1, $2, key, value ->> 'name', value ->> 'description', value -> 'input_schema',
            (value -> 'annotations')::jsonb, $4
        FROM json_each($3)
        ON CONFLICT (server_id, name_on_server) DO UPDATE
        SET description = excluded.description, input_schema = excluded.input_schema,
            annotations = excluded.annotations"""
    await tx.execute(sql, tx.company_id, server_id, tools, added_are_new)


async def accept(tx: Tx, server_id: UUID, names_on_server: Collection[str]) -> None:
    sql = "UPDATE tools SET is_new = false WHERE server_id = $1 AND name_on_server = ANY($2)"
    await tx.execute(sql, server_id, names_on_server)
