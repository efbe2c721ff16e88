"""Keeps secrets and this machine's paths out of an export."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from headcount.base.home import Home
from headcount.domain.secrets.resolve import looks_secret
from headcount.runtimes.supervisor.masking import MASK, ByteMasker, Masker

_HOME = "$HEADCOUNT_HOME"
# A path that starts a word, apart from those that every machine has.
_PATH = re.compile(
    r"""(?:^|[\s=:"'`(<>;|&,]|(?:^|\s)-[A-Za-z])(?:~/|[A-Za-z]:\\|/(?!(?:usr/)?s?bin/|dev/)[\w.-]+/)|file://"""
)
_CREDENTIAL = re.compile(
    r"://[^/\s:]*:[^/\s]*@"  # a password in an address
    r"|(?:key|token|secret|passw(?:or)?d|signature|pwd|auth(?:orization)?)[\"']?"  # a word that announces one,
    r"(?:[=:] ?| (?=\S*\d))(?![\"' ]*(?:Bearer )?\$)\S"  # followed by something other than a variable
    r"|-(?:key|token|secret|pass|passw(?:or)?d) (?![\"']?\$)\S"  # the same as an option
    r"|(?:^|\s)(?:-u|--user)[ =]?[^\s:]+:(?![\"']?\$)\S"  # a user and a password, as curl takes them
    r"|://\S{0,300}?hooks?\b\S{0,300}?/\S"  # an address that is itself the key
    r"|(?<![A-Za-z0-9])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{20}",  # a long run of letters and digits
    re.IGNORECASE,
)


class Scrubber:
    def __init__(self, hidden: Iterable[str], home: Home) -> None:
        hidden = tuple(hidden)
        self._texts, self._bytes = Masker(hidden), ByteMasker(hidden)
        homes = {str(home.path): _HOME, str(Path.home()): "~"}
        self._homes = [
            (re.compile(rf"(?<![\w./-]){re.escape(path)}(?![\w-])"), short)
            for path, short in homes.items()
            if path != "/"
        ]

    def clean(self, value: Any) -> Any:
        if isinstance(value, str):
            value = self._texts.feed(value, last=True)
            for pattern, short in self._homes:
                value = pattern.sub(short, value)
            return value
        if isinstance(value, bytes):
            return self._bytes.feed(value, last=True)
        if isinstance(value, dict):
            return {key: self.clean(each) for key, each in value.items()}
        return [self.clean(each) for each in value] if isinstance(value, list) else value


def seems_secret(name: str, value: str) -> bool:
    """Of a variable."""
    is_named_so = looks_secret(name) or re.search("PWD|AUTH(?!OR(?!IZ))|HOOK|COOKIE|PRIVATE", name, re.IGNORECASE)
    return bool(is_named_so or MASK in value or _CREDENTIAL.search(value))


def why_unportable(setting: object) -> str | None:
    """For a setting that has been cleaned. It is left out whole, since half a command would do something else."""
    text = " ".join(_words(setting))
    if MASK in text or _CREDENTIAL.search(text):
        return "may hold a secret"
    return "names a path of this machine" if _HOME in text or text == "~" or _PATH.search(text) else None


def _words(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}={' '.join(_words(each))}" for key, each in value.items()]
    return [word for each in value for word in _words(each)] if isinstance(value, list) else [str(value)]
