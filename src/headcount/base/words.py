"""Text in any script as words to search by, without case or accents."""

import re
import unicodedata

MAX_WORD_CHARS = 64

# Written without spaces, or as Korean with endings joined on: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u9fff"
    "\uac00-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff"
)
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_WORD = re.compile(f"[{UNSPACED}]+|[^ {UNSPACED}]+")
_ASCII_WORD = re.compile(f"([a-z0-9]{{1,{MAX_WORD_CHARS}}})[a-z0-9]*")

# Accents, the optional vowels of Hebrew and Arabic, and variation selectors. Other marks spell the word.
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\u1ab0-\u1aff\u1dc0-\u1dff"
    "\ufe00-\ufe0f\U000e0100-\U000e01ef\u00ad\u200c\u200d]"
)
# Letters whose stroke or ligature Unicode does not take apart.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
_REMEMBERED_CHARACTERS = 20_000


class _Folded(dict[int, str]):
    """A table for `str.translate` that works each character out when it first meets it."""

    def __missing__(self, code: int) -> str:
        bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", chr(code)).casefold()))
        folded = unicodedata.normalize("NFC", "".join(map(_as_part_of_word, bare)))
        if len(self) < _REMEMBERED_CHARACTERS:
            self[code] = folded
        return folded


def _as_part_of_word(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LMN":
        return _PLAIN.get(character, character)
    # An emoji is a word of its own.
    return f" {character} " if category == "So" else " "


_FOLDED = _Folded()


def fold(text: str) -> str:
    """Only words, with spaces between."""
    return unicodedata.normalize("NFC", text.translate(_FOLDED))


def words(text: str) -> list[str]:
    """A stretch of an unspaced script counts as one, however long."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return [word if is_unspaced(word) else word[:MAX_WORD_CHARS] for word in _WORD.findall(fold(text))]


def is_unspaced(word: str) -> bool:
    return not word.isascii() and _UNSPACED_RUN.match(word) is not None


def pairs(run: str) -> list[str]:
    """Each character with the next. The last stands alone, so that every character begins one."""
    return [run[start : start + 2] for start in range(len(run))]
