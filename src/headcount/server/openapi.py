"""The OpenAPI document, generated from the route table and the types that the routes really use."""

import inspect
from collections.abc import Sequence
from types import UnionType
from typing import Any, get_args

import msgspec

from headcount import __version__
from headcount.base.http.routing import Route, Who
from headcount.base.http.shapes import Input, Reply, camel
from headcount.base.http.transfer import Download
from headcount.server.access import SCOPES

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{name}"

_ERROR = {
    "type": "object",
    "required": ["error", "code"],
    "properties": {"error": {"type": "string"}, "code": {"type": "string"}, "details": {}},
}

_BYTES = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "required": ["file"], "properties": {"file": _BYTES}}

_NEEDS = {
    **{role: f" A person needs at least the role `{role}`." for role in ("member", "admin", "owner")},
    "instance_owner": " A person must be an owner of the server.",
}


def openapi_document(routes: Sequence[Route]) -> Json:
    shapes = [route.body_type for route in routes if route.body_type]
    shapes += [shape for route in routes for shape in _reply_types(route)]
    distinct = list(dict.fromkeys(shapes))
    schemas, components = msgspec.json.schema_components(distinct, ref_template=_REFERENCE)
    schema_of = dict(zip(distinct, schemas, strict=True))
    _require_what_is_always_sent(Reply, components)
    paths: dict[str, Json] = {}
    for route in routes:
        paths.setdefault("/api" + route.path, {})[route.method.lower()] = _operation(route, schema_of)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Headcount", "version": __version__},
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "schemas": components | {"Error": _ERROR},
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _reply_types(route: Route) -> tuple[Any, ...]:
    """msgspec describes no union of untagged structs, so the alternatives are described one by one."""
    reply = route.hints["return"]
    if reply is Download or route.status == 204:
        return ()
    return get_args(reply) if isinstance(reply, UnionType) else (reply,)


def _require_what_is_always_sent(shape: type[Reply], components: Json) -> None:
    """A reply's field that has a default is still always there, unless it can be UNSET."""
    if shape.__name__ in components:
        fields = msgspec.structs.fields(shape)
        components[shape.__name__]["required"] = [
            each.encode_name for each in fields if each.default is not msgspec.UNSET
        ]
    for subclass in shape.__subclasses__():
        _require_what_is_always_sent(subclass, components)


def _operation(route: Route, schema_of: dict[Any, Json]) -> Json:
    replies = [schema_of[shape] for shape in _reply_types(route)]
    reply = _json_of(replies[0] if len(replies) == 1 else {"anyOf": replies})
    if not replies:
        reply = {} if route.status == 204 else {"content": {"*/*": {"schema": _BYTES}}}
    operation: Json = {
        "operationId": camel(route.handler.__name__),
        "tags": [route.tag],
        "summary": inspect.getdoc(route.handler),
        "description": f"For {route.who.value}.{_NEEDS.get(route.role, '')}",
        "parameters": [*_path_parameters(route), *_query_parameters(route.query_type)],
        "responses": {
            str(route.status): {"description": "Success", **reply},
            "default": {"description": "A refusal", **_json_of({"$ref": _REFERENCE.format(name="Error")})},
        },
    }
    if route.creates:
        operation["responses"]["200"] = {"description": "A repeat of an earlier idempotency key", **reply}
        key = {"type": "string", "maxLength": 255}
        operation["parameters"].append({"name": "Idempotency-Key", "in": "header", "schema": key})
    if route.method == "PUT":
        operation["responses"].setdefault("201", {"description": "Success, where there was nothing before", **reply})
    if route.uploads:
        operation["requestBody"] = {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}
    if "raw_body" in route.hints:
        operation["requestBody"] = _json_of({"type": "object"})
    if route.body_type:
        operation["requestBody"] = _json_of(schema_of[route.body_type])
    if route.who is Who.PUBLIC:
        operation["security"] = []
    return operation


def _json_of(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _path_parameters(route: Route) -> list[Json]:
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}} for name in route.path_params
    ]
    if route.names_company and SCOPES[route.path_params[0]].by_key:
        about = "Lets the board use a url key in the path in place of the id."
        parameters.append({"name": "companyId", "in": "query", "description": about, "schema": {"type": "string"}})
    return parameters


def _query_parameters(shape: type[Input] | None) -> list[Json]:
    if shape is None:
        return []
    _, components = msgspec.json.schema_components([shape])
    parameters = []
    for name, schema in components[shape.__name__]["properties"].items():
        # A query string has no null: the parameter is left out instead.
        options = [option for option in schema.get("anyOf", [schema]) if option.get("type") != "null"]
        parameters.append({"name": name, "in": "query", "schema": options[0]})
    return parameters
