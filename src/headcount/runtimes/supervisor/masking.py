"""Hides secrets in text that arrives in pieces."""

import json
import re
from collections.abc import Iterable

MASK = "[redacted]"
# Masking a value such as "1" or "false" would protect nothing and wreck the output.
MIN_SECRET_LENGTH = 6


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        # Agent programs print JSON, where a secret with a quote or a line break is spelled differently.
        self._spellings = {
            spelling
            for secret in secrets
            if len(secret) >= MIN_SECRET_LENGTH
            for spelling in (secret, json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1])
        }
        self._pattern: re.Pattern[str] | None = None
        self._held = ""

    def feed(self, text: str, *, last: bool = False) -> str:
        """The text that is safe to show. An ending that may be the start of a secret waits for the next piece."""
        text = self._held + text
        if not self._spellings or not text:
            return text
        # Compiled on first use, which keeps it out of the time a run takes to start.
        self._pattern = self._pattern or re.compile("|".join(map(re.escape, sorted(self._spellings, key=len)[::-1])))
        undecided = len(text) if last else min(_unfinished(spelling, text) for spelling in self._spellings)
        shown, position = [], 0
        for match in self._pattern.finditer(text):
            if match.start() >= undecided:
                break
            shown += [text[position : match.start()], MASK]
            position = match.end()
        self._held = text[max(position, undecided) :]
        return "".join(shown) + text[position:undecided]


def _unfinished(secret: str, text: str) -> int:
    """Where a beginning of `secret` runs into the end of `text`; the length of `text` if none does."""
    start = max(len(text) - len(secret) + 1, 0)
    while (start := text.find(secret[0], start)) != -1:
        if secret.startswith(text[start:]):
            return start
        start += 1
    return len(text)
