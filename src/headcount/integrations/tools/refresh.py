"""Asks a server for its tools, between two transactions."""

from uuid import UUID

from headcount.base.actor import Actor
from headcount.base.database import Database
from headcount.base.settings import Settings
from headcount.domain.tools import catalogue, credentials, store
from headcount.domain.tools.model import ToolServer
from headcount.integrations.tools.loading import mcp_client
from headcount.runtimes.contract import SetupError


async def refresh(
    database: Database, settings: Settings, actor: Actor, company_id: UUID, server_id: UUID
) -> ToolServer:
    """A server that cannot be reached is no error here: its `refresh_error` says why."""
    async with database.transaction(company_id, actor) as tx:
        try:
            connection = await credentials.open_for(tx, settings, server_id)
        except SetupError as problem:
            return await catalogue.note_failure(tx, server_id, str(problem))
    answer = await (await mcp_client()).list_tools(connection, settings)
    async with database.transaction(company_id, actor) as tx:
        server = await store.get(tx, server_id)
        # It was pointed elsewhere meanwhile, and that change asks for itself.
        if server.revision != connection.server.revision:
            return server
        if isinstance(answer, str):
            return await catalogue.note_failure(tx, server_id, answer)
        return await catalogue.replace_all(tx, server, answer)
