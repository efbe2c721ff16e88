"""What the bridge is told. It is apart from the bridge, so that the server never loads the protocol's library."""

from typing import Literal

from msgspec import Struct

from headcount.runtimes.contract import McpServer, Session

PermissionMode = Literal["approve-all", "approve-reads", "deny-all"]


class Order(Struct, kw_only=True):
    argv: list[str]
    # None for the runtime test, which only opens a session.
    prompt: str | None = None
    fresh_prompt: str = ""
    session: Session | None = None
    keeps_session: bool = True
    mcp: McpServer | None = None
    model: str = ""
    mode: str = ""
    auth_method: str = ""
    permission_mode: PermissionMode = "deny-all"
    # These two are for Hermes.
    provider: str = ""
    max_turns: int = 0
