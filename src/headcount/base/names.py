"""Names that people type, and the keys that stand for them in URLs."""

import re
import unicodedata
from collections.abc import Collection
from itertools import count


def url_key(name: str) -> str:
    return key_start(name) or "unnamed"


def key_start(name: str) -> str:
    """How the keys of the name and of its numbered variants all begin. It may be empty."""
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def unused_name(name: str, taken_keys: Collection[str]) -> str:
    """The name itself, or else the first of `name 2`, `name 3`, … whose key is free."""
    candidates = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(candidate for candidate in candidates if url_key(candidate) not in taken_keys)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
