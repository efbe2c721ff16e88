"""What is kept of a tool server's answer: masked first, and then cut to size, so that no cut divides a secret."""

import base64
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from headcount.base.http.shapes import JsonObject
from headcount.base.names import shorten
from headcount.domain.tools.calls import MAY_HAVE_RUN
from headcount.domain.tools.model import CallStatus
from headcount.runtimes.supervisor.masking import ByteMasker, Masker

MAX_TEXT_CHARS = 100_000
MAX_RESULT_BYTES = 1_000_000
MAX_PARTS = 100
_MAX_CAUSE_CHARS = 1000


@dataclass(frozen=True)
class Outcome:
    status: CallStatus
    result: JsonObject | None = None
    error: str | None = None


def not_sent(cause: str, hidden: Iterable[str]) -> Outcome:
    return Outcome("failed", error=f"The call was not made. {safe_words(cause, hidden)}")


def unknown(cause: str, hidden: Iterable[str]) -> Outcome:
    return Outcome("unknown", error=f"{safe_words(cause, hidden)} {MAY_HAVE_RUN}")


def safe_words(cause: str, hidden: Iterable[str]) -> str:
    return shorten(masked(cause, Masker(hidden)), _MAX_CAUSE_CHARS)


def answered(result: JsonObject, hidden: Iterable[str]) -> Outcome:
    masker, parts = Masker(hidden), result.get("content", [])
    content, left_out = [], len(parts) > MAX_PARTS
    chars, room = MAX_TEXT_CHARS, MAX_RESULT_BYTES
    for whole in parts[:MAX_PARTS]:
        part = _masked_part(whole, masker, hidden)
        if part["type"] == "text":
            left_out |= len(part["text"]) > chars
            part = {"type": "text", "text": part["text"][:chars]}
            chars -= len(part["text"])
        if (size := len(msgspec.json.encode(part))) > room:
            left_out = True
        elif part.get("text") != "":
            room -= size
            content.append(part)
    kept: JsonObject = {"content": content, "isError": bool(result.get("isError"))}
    if (structured := result.get("structuredContent")) is not None:
        structured = masked(structured, masker)
        if len(msgspec.json.encode(structured)) <= min(room, MAX_TEXT_CHARS) and not left_out:
            kept["structuredContent"] = structured
        else:
            left_out = True
    if left_out:
        content.append({"type": "text", "text": "[Headcount cut this result short. Ask the tool for less.]"})
    return Outcome("failed" if kept["isError"] else "succeeded", kept)


def masked(value: Any, masker: Masker) -> Any:
    """Also without NUL, which the database cannot hold."""
    if isinstance(value, str):
        return masker.feed(value.replace("\0", "\ufffd"), last=True)
    if isinstance(value, list):
        return [masked(each, masker) for each in value]
    if isinstance(value, dict):
        return {masked(key, masker): masked(each, masker) for key, each in value.items()}
    if isinstance(value, int) and (shown := masked(str(value), masker)) != str(value) and not isinstance(value, bool):
        return shown
    return value


def _masked_part(part: JsonObject, masker: Masker, hidden: Iterable[str]) -> JsonObject:
    shown: JsonObject = masked(part, masker) | {"type": part["type"]}
    # A file comes as base64, in which a secret is spelled differently.
    for holder, key in ((shown, "data"), (shown.get("resource", {}), "blob")):
        with suppress(KeyError, ValueError):
            holder[key] = base64.b64encode(ByteMasker(hidden).feed(base64.b64decode(holder[key]), last=True)).decode()
    return shown
