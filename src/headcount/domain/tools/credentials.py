"""A server's variables or headers with their secrets filled in, for one connection."""

import re
from dataclasses import dataclass, field
from uuid import UUID

from headcount.base.actor import SYSTEM
from headcount.base.database import Tx
from headcount.base.settings import Settings
from headcount.domain.secrets.resolve import Layer, looks_secret, record_uses, resolve
from headcount.domain.tools import store
from headcount.domain.tools.model import ToolServer
from headcount.runtimes.contract import SetupError

_ALSO_SECRET = re.compile("auth|cookie", re.IGNORECASE)


@dataclass(frozen=True)
class Connection:
    server: ToolServer = field(repr=False)
    # The variables of a program, or the headers of a request.
    values: dict[str, str] = field(repr=False)
    # What must not come back from it.
    hidden: tuple[str, ...] = field(repr=False)


async def open_for(tx: Tx, settings: Settings, server_id: UUID, **details: object) -> Connection:
    """Raises SetupError, naming the binding. `details` go in the log with each secret's use."""
    server = await store.unredacted(tx, server_id)
    bound = await resolve(tx, settings, [Layer(f"the tool server {server.name}", server.env | server.headers)])
    values = bound.env
    if server.transport == "http":
        values = {name: _header(server, name, value.strip()) for name, value in values.items()}
    sensitive = [value for name, value in values.items() if looks_secret(name) or _ALSO_SECRET.search(name)]
    # A server may quote a token without the scheme before it.
    tokens = [value.partition(" ")[2] for name, value in values.items() if name.lower() == "authorization"]
    with tx.acting_as(SYSTEM):
        await record_uses(tx, bound.uses, toolServer=server.name, **details)
    return Connection(server, values, (*bound.hidden, *sensitive, *tokens))


def _header(server: ToolServer, name: str, value: str) -> str:
    if not (value.isascii() and value.isprintable()):
        raise SetupError(f"The header {name} of the tool server {server.name} is not one line of ASCII.")
    # So that a secret can hold just the token.
    return f"Bearer {value}" if name.lower() == "authorization" and value and " " not in value else value
