"""A create that is repeated with the same key, by the same caller at the same address, happens once."""

import hashlib
from collections.abc import Awaitable, Callable
from typing import Any
from uuid import UUID

import msgspec

from headcount.base.database import Tx
from headcount.base.errors import Conflict, NotFound
from headcount.base.http.routing import Route
from headcount.base.http.shapes import Create


class Repeated(dict[str, object]):
    """What the first request made, as it is now."""


async def create_once(
    tx: Tx, route: Route, target_id: UUID | None, body: Create, create: Callable[[], Awaitable[Any]]
) -> object:
    """The transaction's lock makes a simultaneous repeat wait for the first request and then find its key."""
    assert route.creates
    key_digest = _digest([tx.actor.id, str(route), target_id, body.idempotency_key])
    # A digest of a secret would let anyone with the database test guesses at it.
    body_digest = _digest(msgspec.structs.replace(body, **dict.fromkeys(getattr(body, "write_only", ()))))
    first = await tx.row("SELECT * FROM idempotency_keys WHERE key_digest = $1", key_digest)
    if first is None:
        made = await create()
        sql = "INSERT INTO idempotency_keys (key_digest, company_id, body_digest, entity_id) VALUES ($1, $2, $3, $4)"
        company_id = None if route.path.startswith("/instance/") else tx.company_id
        await tx.execute(sql, key_digest, company_id, body_digest, made.id)
        return made
    if first["body_digest"] != body_digest:
        tx.warnings.append("this idempotency key was first sent with a different body, which is the one that applied")
    try:
        made = await route.creates(tx, first["entity_id"])
    except NotFound:
        raise Conflict("What this idempotency key created has since been deleted. Use a new key.") from None
    return Repeated(msgspec.to_builtins(made), deduplicated=True, deduplicationReason="idempotency_key")


def _digest(value: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).digest()
