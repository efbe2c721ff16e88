"""How a tool is declared. A model pays for every token of a schema and of a reply, so both are kept lean."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

import msgspec
from msgspec import Meta

from headcount.base.errors import ApiError
from headcount.base.http.decoding import decode_body
from headcount.base.http.routing import Who
from headcount.base.http.shapes import Input, JsonObject
from headcount.integrations.mcp.api import Refusal, explanation
from headcount.integrations.mcp.caller import Caller

Effect = Literal["reads", "adds", "changes"]
Handler = TypeVar("Handler", bound=Callable[..., Awaitable[object]])

# It becomes one step of a path, and must not be able to name another route.
Step = Annotated[str, Meta(pattern=r"^[\w-]+$", max_length=100)]
Named = Annotated[str, Meta(min_length=1, max_length=500)]

_UNSAID = frozenset({"title", "pattern", "minLength", "maxLength", "maxItems", "minimum", "additionalProperties"})


def about(description: str) -> Meta:
    return Meta(description=description)


class InCompany(Input, kw_only=True):
    """An agent has one company, so only the board is shown this argument."""

    company: Annotated[Named | None, about("Name or prefix. Needed if there are several.")] = None


class Paged(InCompany, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=200)] = 50
    offset: Annotated[int, Meta(ge=0, le=10_000_000)] = 0


@dataclass(frozen=True)
class Tool:
    """Its handler takes the Caller and, if it has any, its `arguments`."""

    handler: Callable[..., Awaitable[object]]
    # Only decides who is offered it. What they may do is the API's decision.
    who: Who
    effect: Effect

    @property
    def name(self) -> str:
        return self.handler.__name__

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.handler) or "").split())

    @cached_property
    def _shape(self) -> type[Input]:
        shape: type[Input] = get_type_hints(self.handler).get("arguments", Input)
        return shape

    def is_for(self, caller: Caller) -> bool:
        return self.who in (Who.CALLER, Who.AGENT if caller.agent_id else Who.BOARD)

    def schema(self, caller: Caller) -> JsonObject:
        properties, required = self._fields
        shown = {name: each for name, each in properties.items() if not (caller.agent_id and name == "company")}
        return {"type": "object", "properties": shown} | ({"required": required} if required else {})

    @cached_property
    def _fields(self) -> tuple[JsonObject, list[str]]:
        whole = msgspec.json.schema_components([self._shape])[1][self._shape.__name__]
        return {name: _lean(each) for name, each in whole["properties"].items()}, whole["required"]

    async def call(self, caller: Caller, given: JsonObject) -> str:
        try:
            arguments = decode_body(msgspec.json.encode(given), self._shape, [])
        except ApiError as error:
            raise Refusal(explanation(error.message, error.code, error.details)) from None
        if isinstance(arguments, InCompany) and arguments.company:
            await caller.company(arguments.company)
        reply = await (self.handler(caller) if self._shape is Input else self.handler(caller, arguments))
        text = msgspec.json.encode(_without_empties(reply)).decode()
        return "\nWarning: ".join([text, *caller.api.warnings])


class Toolbox:
    def __init__(self) -> None:
        self.tools: list[Tool] = []

    def __call__(self, who: Who, effect: Effect) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.tools.append(Tool(handler, who, effect))
            return handler

        return register


def given(**fields: object) -> JsonObject:
    return {name: value for name, value in fields.items() if value is not None}


def only(row: JsonObject, *names: str) -> JsonObject:
    return {name: row.get(name) for name in names}


def _lean(schema: JsonObject) -> JsonObject:
    """An optional argument is left out, never null. Limits are told to whoever breaks them."""
    kept = {key: value for key, value in schema.items() if key not in _UNSAID and (key != "default" or value)}
    if options := kept.pop("anyOf", None):
        kept |= _lean(next(option for option in options if option.get("type") != "null"))
    if "items" in kept:
        kept["items"] = _lean(kept["items"])
    return {"type": "string"} | kept if "enum" in kept else kept


def _without_empties(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_empties(each) for each in value]
    if isinstance(value, dict):
        return {name: _without_empties(each) for name, each in value.items() if each not in (None, [], {})}
    return value
