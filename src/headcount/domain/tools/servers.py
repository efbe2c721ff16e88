"""Registering, changing and removing a tool server."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.base.http.decoding import invalid
from headcount.base.http.shapes import JsonObject, camel
from headcount.base.settings import Settings
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.secrets import variables
from headcount.domain.tools import store
from headcount.domain.tools.model import MAX_SERVERS, NewToolServer, ToolServer, ToolServerPatch, Transport
from headcount.runtimes.http import addresses
from headcount.runtimes.http.config import check_header_name, check_url

MAX_HEADER_CHARS = 8000

# What says where a call goes, and with which credentials. The first is required.
_DESTINATION: dict[Transport, tuple[str, ...]] = {
    "stdio": ("command", "args", "env"),
    "http": ("url", "headers"),
    "plugin": (),
}
_ANY_DESTINATION = {name for names in _DESTINATION.values() for name in names}
_OUR_HEADERS = (
    "host",
    "content-length",
    "content-type",
    "transfer-encoding",
    "connection",
    "accept",
    "accept-encoding",
)


async def create(tx: Tx, settings: Settings, new: NewToolServer) -> ToolServer:
    given = {name: value for name, value in new.given().items() if value or name not in _ANY_DESTINATION}
    if (required := _DESTINATION[new.transport][0]) not in given:
        raise invalid([required], f"is required for the transport {new.transport}")
    values = _with_stored_values(tx, given, {}, {})
    await _check(tx, settings, new.transport, values, {}, {})
    return await add(tx, values)


async def add(tx: Tx, values: Mapping[str, Any]) -> ToolServer:
    taken = await store.names(tx)
    if values["name"] in taken:
        raise Conflict(f"There is already a tool server called {values['name']}.", code="name_taken")
    if len(taken) >= MAX_SERVERS:
        raise Unprocessable(f"A company can have at most {MAX_SERVERS} tool servers.")
    return _recorded(tx, "created", await store.get(tx, await store.insert(tx, values)))


async def update(tx: Tx, settings: Settings, server_id: UUID, patch: ToolServerPatch) -> ToolServer:
    before = await store.unredacted(tx, server_id)
    if not (values := differing(before, _with_stored_values(tx, patch.given(), before.env, before.headers))):
        return await store.get(tx, server_id)
    await _check(tx, settings, before.transport, values, before.env, before.headers)
    is_repointed = bool(values.keys() & _ANY_DESTINATION)
    await store.update(tx, server_id, values | {"revision": before.revision + is_repointed})
    # Agents read the log, and an address or an argument may hold a credential.
    changes = describe_changes(before, {name: values[name] for name in values.keys() - _ANY_DESTINATION})
    fields = sorted(map(camel, values))
    return _recorded(tx, "updated", await store.get(tx, server_id), changes=changes, fields=fields)


async def delete(tx: Tx, server_id: UUID) -> ToolServer:
    server = await store.get(tx, server_id)
    if server.plugin_id:
        raise Conflict(f"{server.name} belongs to a plugin, and goes with it. You can disable it.", code="in_use")
    return await remove(tx, server)


async def remove(tx: Tx, server: ToolServer) -> ToolServer:
    """Its tools and grants go with it. Its calls stay on record."""
    await store.delete(tx, server.id)
    return _recorded(tx, "deleted", server)


def _with_stored_values(tx: Tx, given: dict[str, Any], env: JsonObject, headers: JsonObject) -> dict[str, Any]:
    if "env" in given:
        given["env"] = variables.replacing(env, given["env"], tx.warnings)
    if "headers" in given:
        given["headers"] = variables.entries(headers, given["headers"], tx.warnings, ["headers"])
    return given


async def _check(
    tx: Tx, settings: Settings, transport: Transport, values: Mapping[str, Any], env: JsonObject, headers: JsonObject
) -> None:
    """`values` are those that change, and `env` and `headers` are what was stored."""
    if foreign := values.keys() & _ANY_DESTINATION.difference(_DESTINATION[transport]):
        raise invalid([min(foreign)], f"does not go with the transport {transport}")
    if transport == "stdio" and values.keys() & _ANY_DESTINATION:
        tx.actor.require_instance_owner("set a tool server that runs on the server's machine")
    if "url" in values:
        _check_url(values["url"], settings)
        # The secrets that stay would go to another address than the one they were bound for.
        kept = variables.bindings_in(values.get("headers", headers))
        await variables.require_may_bind(tx, [binding.secret_id for binding in kept.values()])
    for name, entry in values.get("headers", {}).items():
        _check_header(name, entry)
    await variables.check_bindings(tx, "env", env, values.get("env", {}))
    await variables.check_bindings(tx, "headers", headers, values.get("headers", {}))


def _check_url(url: str, settings: Settings) -> None:
    try:
        check_url("url", url)
    except ValueError as problem:
        raise invalid(["url"], str(problem).removeprefix("`url` ")) from None
    # A name is judged by what it resolves to when a call is made.
    with suppress(ValueError):
        host = str(ip_address(urlsplit(url).hostname or ""))
        try:
            addresses.require_allowed(host, [host], settings.private_networks)
        except addresses.Refused as refusal:
            raise Unprocessable(f"url: {refusal}", code="address_refused") from None


def _check_header(name: str, entry: object) -> None:
    try:
        check_header_name(name)
    except ValueError as problem:
        raise invalid(["headers"], str(problem)) from None
    if name.lower() in _OUR_HEADERS:
        raise invalid(["headers", name], "Headcount sets this header itself")
    if isinstance(entry, str) and not (entry.isascii() and entry.isprintable() and len(entry) <= MAX_HEADER_CHARS):
        raise invalid(["headers", name], f"must be one line of ASCII, of at most {MAX_HEADER_CHARS:,} characters")


def _recorded(tx: Tx, what: str, server: ToolServer, **details: object) -> ToolServer:
    details |= {"name": server.name, "transport": server.transport}
    record(tx, f"tool_server.{what}", "tool_server", server.id, details)
    return server
