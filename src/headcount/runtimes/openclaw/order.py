"""What the bridge is told."""

from typing import Any

from msgspec import Struct

from headcount.runtimes.openclaw.config import OpenClawConfig


class Turn(Struct, kw_only=True):
    run_id: str
    # Of the `agent` request, apart from the message and the session.
    parameters: dict[str, Any]
    # The session that an earlier run left, with the message for it.
    saved_key: str | None
    message: str
    # For when there is none, or the gateway has lost it.
    fresh_key: str
    fresh_message: str


class Order(Struct, kw_only=True):
    config: OpenClawConfig
    # Holds this server's device key. The first connection makes it.
    key_file: str
    private_networks: list[str]
    # None for the runtime test, which only connects.
    turn: Turn | None = None
