from typing import Protocol, cast

from headcount.base.http.shapes import JsonObject
from headcount.base.settings import Settings
from headcount.domain.tools.credentials import Connection
from headcount.domain.tools.model import OfferedTool
from headcount.integrations.mcp.loading import import_with_sdk
from headcount.integrations.tools.outcome import Outcome


class McpClient(Protocol):
    async def list_tools(self, connection: Connection, settings: Settings) -> list[OfferedTool] | str: ...

    async def call_tool(
        self, connection: Connection, settings: Settings, name: str, arguments: JsonObject
    ) -> Outcome: ...


async def mcp_client() -> McpClient:
    return cast(McpClient, await import_with_sdk("headcount.integrations.tools.client"))
