"""Makes other people's text safe for a terminal, which would otherwise obey parts of it."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Control characters but for tab and newline, those that reorder text, and halves of a pair that cannot be encoded.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Colours are dropped. Any other control character is spelled out, so that a reader can tell it was there."""
    text = _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """A line break could make the rest of a title pass for another row."""
    return re.sub(r"(?<!\s)\s*[\n\t\u2028\u2029]\s*", " ", harmless(text))
