"""An MCP server written with the official SDK. Run it for stdio, or serve `shop(...)` over HTTP."""

import os
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer


def shop(journal: Path):
    server = MCPServer("shop", log_level="CRITICAL")

    @server.tool()
    def stock(item: str) -> str:
        """How many of an item are left."""
        return f"7 of {item} in stock"

    @server.tool()
    def refund(order: str, cents: int) -> str:
        """Pay an order back."""
        with journal.open("a") as file:
            file.write(f"{order} {cents}\n")
        return f"Refunded {cents} cents for {order}"

    @server.tool()
    def credential(ctx: Context) -> str:
        """Says, carelessly, what it was let in with."""
        request = ctx.request_context.request
        return "I got " + (request.headers["authorization"] if request else os.environ["SHOP_KEY"])

    return server


if __name__ == "__main__":
    shop(Path(os.environ["JOURNAL"])).run()
