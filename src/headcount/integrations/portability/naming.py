"""Finds what a file means by a name: a path, a slug, a name or a title, with or without its accents."""

import difflib
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from headcount.base.names import shorten, url_key
from headcount.domain.skills.bundles import BUILT_IN
from headcount.integrations.portability.fields import Mention
from headcount.integrations.portability.package import Kind, slug_of

# What the company that is imported into already has: for each kind, the name by slug.
Known = Mapping[str, Mapping[str, str]]

_NOBODY = frozenset({"none", "nobody", "null", "n-a", "unnamed", "board", "the-board"})
_RANKS = ("path", "slug", "name", "plain", "title")


def is_built_in(skill: str) -> bool:
    """Paperclip's own skills teach its API, as our built-in one teaches ours."""
    return url_key(skill) in (BUILT_IN, "paperclip") or "paperclipai/paperclip/" in skill


@dataclass
class Names:
    warnings: list[str]
    _slugs: dict[tuple[str, str, str], set[str]] = field(default_factory=lambda: defaultdict(set))

    def add(self, kind: Kind, slug: str, name: str, *, file: str = "", title: str = "") -> None:
        folder = posixpath.dirname(file)
        keys = {
            "path": [file.casefold(), folder.casefold()],
            "slug": [slug],
            "name": [each and url_key(each) for each in (name, posixpath.basename(folder))],
            "plain": [_unaccented(slug), _unaccented(name)],
            "title": [title and _unaccented(title)],
        }
        for rank, spellings in keys.items():
            for key in filter(None, spellings):
                self._slugs[kind, rank, key].add(slug)

    def add_known(self, known: Known) -> None:
        """Call it last. What the package has itself comes first."""
        own = set(self._slugs)
        for kind, names in known.items():
            for slug, name in names.items():
                for key in {(kind, "slug", slug), (kind, "name", url_key(name))}:
                    if not {(kind, rank, key[2]) for rank in _RANKS} & own:
                        self._slugs[key].add(slug)

    def find(self, mention: Mention) -> str | None:
        text = unicodedata.normalize("NFC", mention.text).replace("\\", "/").lstrip("@")
        relative = posixpath.normpath(posixpath.join(posixpath.dirname(mention.place.file), text))
        parts = [part for part in text.split("/") if part and not part.casefold().endswith(".md")]
        is_path = "/" in text
        tries = [("path", each.casefold()) for each in (relative, posixpath.normpath(text).lstrip("/")) if is_path]
        for name in (text, *parts[-1:] * is_path):
            tries += [("slug", url_key(name)), ("slug", slug_of(name)), ("name", url_key(name))]
            tries += [("plain", _unaccented(name)), ("title", _unaccented(name))]
        for rank, key in tries:
            if len(slugs := self._slugs.get((mention.kind, rank, key), set())) > 1:
                choices = " or ".join(sorted(slugs)[:5])
                raise mention.place.fault(f"`{shorten(text, 100)}` could be the {mention.kind} {choices}. Use the slug")
            if slugs:
                return next(iter(slugs))
        return None

    def resolved(self, value: Any) -> Any:
        """With a slug for each mention in it."""
        if isinstance(value, Mention):
            return self._slug(value)
        if isinstance(value, dict):
            return {key: self.resolved(each) for key, each in value.items()}
        if isinstance(value, list) and any(isinstance(each, Mention) for each in value):
            return list(dict.fromkeys(filter(None, map(self.resolved, value))))
        return [self.resolved(each) for each in value] if isinstance(value, list) else value

    def _slug(self, mention: Mention) -> str | None:
        key, text = url_key(mention.text), shorten(mention.text, 100)
        if key in mention.keywords and (mention.kind, "slug", key) not in self._slugs:
            return key
        if slug := self.find(mention):
            return slug
        if mention.kind == "skill":
            if not is_built_in(mention.text):
                self.warnings.append(f"{mention.place}: the skill `{text}` is missing, so it is not attached.")
            return None
        if key in _NOBODY:
            return None
        slugs = [slug for kind, rank, slug in self._slugs if (kind, rank) == (mention.kind, "slug")]
        advice = [f" Did you mean {near}?" for near in difflib.get_close_matches(key[:100], slugs[:2000], 1)]
        raise mention.place.fault(f"there is no {mention.kind} `{text}`.{''.join(advice)}")


def _unaccented(name: str) -> str:
    return url_key("".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each)))
