"""Hides secrets in text that arrives in pieces."""

import json
import re
from collections.abc import Iterable

MASK = "[redacted]"
# Masking a value such as "1" or "false" would protect nothing and wreck the output.
MIN_SECRET_LENGTH = 6
# A diff or a numbered listing breaks up a value of several lines, so each line that is this long is masked by itself.
MIN_LINE_LENGTH = 20


def spellings_of(secrets: Iterable[str]) -> set[str]:
    parts = set()
    for secret in secrets:
        parts |= {whole for whole in (secret, secret.strip()) if len(whole) >= MIN_SECRET_LENGTH}
        # The BEGIN and END lines of a key are the same for everyone.
        lines = (line for line in map(str.strip, secret.splitlines()) if not line.startswith("-----"))
        parts |= {line for line in lines if len(line) >= MIN_LINE_LENGTH}
    # In JSON and in Python's own notation, a secret with a quote or a line break is spelled differently.
    return {
        spelling
        for part in parts
        for spelling in (part, json.dumps(part)[1:-1], json.dumps(part, ensure_ascii=False)[1:-1], repr(part)[1:-1])
    }


class Masker:
    def __init__(self, secrets: Iterable[str] = (), *, spellings: Iterable[str] = ()) -> None:
        """`spellings` are masked just as they are."""
        self._longest_first = sorted({*spellings_of(secrets), *spellings}, key=len, reverse=True)
        self._held = ""

    def feed(self, text: str, *, last: bool = False) -> str:
        """The text that is safe to show. An ending that may be the start of a secret waits for the next piece."""
        text = self._held + text
        if not self._longest_first or not text:
            return text
        undecided = len(text) if last else min(_unfinished(spelling, text) for spelling in self._longest_first)
        shown, position = [], 0
        # A plain search is far quicker than a pattern of every secret, and nearly always finds nothing.
        if present := [spelling for spelling in self._longest_first if spelling in text]:
            for match in re.finditer("|".join(map(re.escape, present)), text):
                if match.start() >= undecided:
                    break
                shown += [text[position : match.start()], MASK]
                position = match.end()
        self._held = text[max(position, undecided) :]
        return "".join(shown) + text[position:undecided]


class ByteMasker:
    """Masks the UTF-8 of each secret in bytes that need not be text. Latin-1 maps them to characters one for one."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._masker = Masker(spellings=(spelling.encode().decode("latin-1") for spelling in spellings_of(secrets)))

    def feed(self, data: bytes, *, last: bool = False) -> bytes:
        return self._masker.feed(data.decode("latin-1"), last=last).encode("latin-1")


def _unfinished(secret: str, text: str) -> int:
    """Where a beginning of `secret` runs into the end of `text`; the length of `text` if none does."""
    start = max(len(text) - len(secret) + 1, 0)
    while (start := text.find(secret[0], start)) != -1:
        if secret.startswith(text[start:]):
            return start
        start += 1
    return len(text)
