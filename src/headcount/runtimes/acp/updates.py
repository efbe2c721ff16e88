"""Turns an agent's stream of session updates into reports."""

import json
from typing import Any

from headcount.runtimes.bridge.voice import report

Json = dict[str, Any]

_MAX_NAME_CHARS = 200
_MAX_MESSAGE_CHARS = 4_000_000


class Updates:
    def __init__(self) -> None:
        self.has_acted = False
        self._message = ""
        self._message_id: object = None
        self._tools: dict[str, Json] = {}
        self._announced: set[str] = set()

    @property
    def is_using_a_tool(self) -> bool:
        return any(self._tools.values())

    def take(self, update: Json) -> None:
        kind = update.get("sessionUpdate")
        if kind == "agent_message_chunk":
            if update.get("messageId") != self._message_id or len(self._message) > _MAX_MESSAGE_CHARS:
                self.end_message()
            self.has_acted, self._message_id = True, update.get("messageId")
            self._message += _text_of(update.get("content"))
        elif kind in ("tool_call", "tool_call_update"):
            self.tool(update)

    def end_message(self) -> None:
        """Only a whole message is reported, since a secret that is split between fragments could not be masked."""
        if text := self.withdraw_message():
            report("text", text=text)

    def withdraw_message(self) -> str:
        text, self._message = self._message.strip(), ""
        return text

    def tool(self, update: Json) -> Json:
        """All that is known of the call so far. An update has only the fields that changed."""
        self.has_acted = True
        key = str(update.get("toolCallId"))[:_MAX_NAME_CHARS]
        if key not in self._tools:
            self.end_message()
        call = self._tools.setdefault(key, {})
        call |= {name: value for name, value in update.items() if value is not None}
        status = call.get("status")
        # Some agents name a call before they have its input.
        if key not in self._announced and (status not in (None, "pending") or call.get("rawInput") != {}):
            self._announced.add(key)
            given = call.get("rawInput") or {"title": call.get("title")}
            report("tool_call", id=key, name=name_of(call), input=given)
        if status in ("completed", "failed"):
            report("tool_result", id=key, output=_output_of(call), is_error=status == "failed")
            self._tools[key] = {}
        return call


def name_of(call: Json) -> str:
    """A title can quote the input, and is used only whole: a secret that is cut short could not be masked."""
    kind = call.get("kind") if call.get("kind") != "other" else None
    names = (call.get("name"), kind, call.get("title"))
    return next((name for name in names if isinstance(name, str) and 0 < len(name) <= _MAX_NAME_CHARS), "tool")


def _output_of(call: Json) -> str:
    parts = (
        f"Changed {part.get('path')}" if part.get("type") == "diff" else _text_of(part.get("content"))
        for part in call.get("content") or ()
    )
    raw = call.get("rawOutput", "")
    return "\n".join(filter(None, parts)) or (raw if isinstance(raw, str) else json.dumps(raw, ensure_ascii=False))


def _text_of(block: Json | None) -> str:
    return str(block.get("text", "")) if block else ""
