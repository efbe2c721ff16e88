"""A line of a text from around the words that were searched for."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from itertools import accumulate

from headcount.base.words import UNSPACED, fold, is_unspaced

LEAD_CHARS = 40
SNIPPET_CHARS = 180
_BLOCK_CHARS = 1000
# The marks of bold text, code and headings are noise in a line of plain text.
_MARKUP = re.compile(r"\*\*|`|^#{1,6} ", re.MULTILINE)


def snippet(source: str, words: list[str]) -> tuple[str, list[list[int]]]:
    """The text as it was written, and the start and end of each match in it."""
    text = " ".join(_MARKUP.sub("", unicodedata.normalize("NFC", source)).split())
    longest_first = sorted(words, key=len, reverse=True)
    any_word = _pattern(longest_first)
    # The longest word says most. It may be in the title only, and then any will do.
    first = _first(text, _pattern(longest_first[:1])) or _first(text, any_word) or [0, 0]
    start = max(0, first[0] - LEAD_CHARS)
    if start and (space := text.find(" ", start, first[0])) >= 0:
        start = space + 1
    end = start + SNIPPET_CHARS
    shown = ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
    return shown, _spans(shown, any_word)


def _pattern(words: list[str]) -> re.Pattern[str]:
    at_start = f"(?<![^ {UNSPACED}])"
    return re.compile("|".join(("" if is_unspaced(word) else at_start) + re.escape(word) for word in words))


def _first(text: str, pattern: re.Pattern[str]) -> list[int] | None:
    """Folding moves positions, and tracing them back is slow, so only the block that has a match is traced."""
    for start in range(0, len(text), _BLOCK_CHARS):
        block = text[start : start + _BLOCK_CHARS + SNIPPET_CHARS]
        if pattern.search(fold(block)) and (spans := _spans(block, pattern)):
            return [start + place for place in spans[0]]
    return None


def _spans(text: str, pattern: re.Pattern[str]) -> list[list[int]]:
    pieces = fold(text) if text.isascii() else [fold(character) for character in text]
    ends = list(accumulate(map(len, pieces)))
    matches = pattern.finditer("".join(pieces))
    return [[bisect_right(ends, found.start()), bisect_left(ends, found.end()) + 1] for found in matches]
