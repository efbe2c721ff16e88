"""The search index: putting text into it, and the query that finds it again.

A lexeme is a word, or two characters of an unspaced script. A title's are there a second time after `^`, and an issue's
identifier and number after `#`. Each starts with the first digits of the company's id, so that a search does not wade
through the matches of other companies.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import filterfalse
from typing import Literal
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.sql import Conditions
from headcount.base.words import fold, is_unspaced, pairs, words
from headcount.domain.issues.model import Issue

Kind = Literal["issue", "comment", "document"]

# No text of this length can overflow a tsvector. Parts overlap by the longest query, so that a cut hides nothing.
PART_CHARS = 30_000
OVERLAP_CHARS = 200
# Up to here it is quicker to fetch the issues that match than to try each issue in turn.
FEW_MATCHES = 4000
# Words are taken to be common if this many entries of the sample have them. A wrong guess costs only time.
COMMON_IN_SAMPLE = 4
TRIES_PER_MATCH = 40
# Of company $1. Twenty entries from each of ten places in its history, since any one stretch may have one subject.
_SAMPLE = """
    SELECT entry.* FROM (SELECT min(seq), max(seq) FROM search_entries WHERE company_id = $1) span,
        generate_series(1, 10) place, LATERAL (
            SELECT * FROM search_entries WHERE company_id = $1 AND seq <= min + (max - min) * place / 10
            ORDER BY seq DESC LIMIT 20) entry"""

_IDENTIFIER = re.compile(r"[a-z]{1,20}-[0-9]{0,10}|[0-9]{1,10}")


def add(tx: Tx, issue_id: UUID, kind: Kind, source_id: UUID, title: str, body: str, names: Iterable[str] = ()) -> None:
    tag, title_words = _tag(tx), words(title)
    heading = {f"#{name.lower()}" for name in names} | {f"^{lexeme}" for lexeme in _lexemes(title_words)}
    sql = """
        INSERT INTO search_entries (company_id, issue_id, kind, source_id, starts_at, lexemes, unspaced)
        VALUES ($1, $2, $3, $4, $5, array_to_tsvector($6), $7)"""
    for start in range(0, len(body) or 1, PART_CHARS):
        found = dict.fromkeys(title_words + words(body[start : start + PART_CHARS + OVERLAP_CHARS]))
        lexemes = [tag + lexeme for lexeme in heading | _lexemes(found)]
        unspaced = " ".join(_unspaced(found))
        tx.defer(sql, tx.company_id, issue_id, kind, source_id, start, lexemes, unspaced)


def add_issue(tx: Tx, issue: Issue) -> None:
    names = (issue.identifier, str(issue.issue_number))
    add(tx, issue.id, "issue", issue.id, issue.title, issue.description or "", names)


async def remove(tx: Tx, issue_id: UUID, source_id: UUID) -> None:
    await tx.flush()
    await tx.execute("DELETE FROM search_entries WHERE issue_id = $1 AND source_id = $2", issue_id, source_id)


def _tag(db: Reader) -> str:
    return db.company_id.hex[:4]


def _lexemes(found: Collection[str]) -> set[str]:
    unspaced = _unspaced(found)
    return set(found).difference(unspaced).union(*map(pairs, unspaced))


def _unspaced(found: Iterable[str]) -> list[str]:
    return list(filter(is_unspaced, filterfalse(str.isascii, found)))


@dataclass(frozen=True)
class Query:
    """What someone typed. Every word must be there, and each may be the start of a longer one."""

    tag: str
    words: list[str]
    # The text itself, if it could be an identifier or the start of one.
    name: str | None
    # The last word, if punctuation follows it as in `100%`. Nobody is still typing that one.
    finished: str | None

    @classmethod
    def of(cls, db: Reader, text: str) -> "Query":
        name, found = text.strip().lower(), words(text)
        finished = found[-1] if found and fold(name).endswith(" ") else None
        return cls(_tag(db), list(dict.fromkeys(found)), name if _IDENTIFIER.fullmatch(name) else None, finished)

    def tsquery(self, *, in_title: bool = False, whole: bool = False) -> str:
        """Folding leaves no quote or backslash in a word, so nothing needs escaping."""
        start, rest = self.tag + "^" * in_title, "" if whole else ":*"
        terms = []
        for word in self.words:
            if not is_unspaced(word):
                terms.append(f"'{start}{word}'{'' if word == self.finished else rest}")
            else:
                terms += [f"'{start}{pair}'" for pair in pairs(word)[:-1]] or [f"'{start}{word}':*"]
        # A bare number names one issue, not the thousands whose numbers start with it.
        named = f" | '{self.tag}#{self.name}'{rest if '-' in self.name else ''}" if self.name else ""
        return " & ".join(terms) + named

    def matches(self, where: Conditions, *, in_title: bool = False) -> str:
        """SQL that is true of an entry which matches.

        The subquery hides the words from the planner, which would read the whole table for one it takes to be common.
        """
        wanted = where.param(self.tsquery(in_title=in_title))
        runs = where.param([f"%{word}%" for word in self.words if is_unspaced(word) and len(word) > 2])
        return f"lexemes @@ (SELECT {wanted}::text::tsquery) AND unspaced LIKE ALL({runs}::text[])"


async def restrict(db: Reader, where: Conditions, text: str, order: str, needed: int) -> None:
    """Keep those issues `i` that have the words in their own text, in a comment or in a document.

    Only the first `needed` in `order` are sure to be kept.
    """
    query = Query.of(db, text)
    if not query.words:
        where.add("false")
        return
    for shortcut in (_near_the_top, _among_few):
        if (ids := await shortcut(db, where, query, order, needed)) is not None:
            where.given("i.id IN (SELECT unnest({0}::uuid[]))", ids)
            return
    where.add(_has_words(where, query))


def _has_words(where: Conditions, query: Query) -> str:
    own = "SELECT * FROM search_entries WHERE issue_id = i.id OFFSET 0"
    return f"EXISTS (SELECT FROM ({own}) own WHERE {query.matches(where)} OFFSET 0)"


async def _near_the_top(db: Reader, where: Conditions, query: Query, order: str, needed: int) -> list[UUID] | None:
    """The index lists every match before it gives one, so common words are first tried on the top of the list."""
    if needed > FEW_MATCHES:
        return None
    probe = Conditions(*where.args)
    top = f"SELECT id FROM issues i WHERE {where} ORDER BY {order} LIMIT {probe.param(needed * TRIES_PER_MATCH)}"
    sql = f"""
        SELECT array(SELECT id FROM ({top}) i WHERE {_has_words(probe, query)} LIMIT {probe.param(needed)})
        FROM ({_SAMPLE}) sample WHERE {query.matches(probe)} HAVING count(*) >= {COMMON_IN_SAMPLE}"""
    ids: list[UUID] | None = await db.value(sql, *probe.args)
    return ids if ids and len(ids) == needed else None


async def _among_few(db: Reader, where: Conditions, query: Query, order: str, needed: int) -> list[UUID] | None:
    """None if the index has too many matches."""
    probe = Conditions(*where.args)
    sql = f"""
        WITH matched AS (SELECT issue_id FROM search_entries WHERE {query.matches(probe)} LIMIT {FEW_MATCHES})
        SELECT array(
            SELECT i.id FROM (SELECT DISTINCT issue_id FROM matched) found,
                LATERAL (SELECT * FROM issues WHERE id = found.issue_id OFFSET 0) i
            WHERE {where} ORDER BY {order} LIMIT {probe.param(needed)})
        FROM matched HAVING count(*) < {FEW_MATCHES}"""
    ids: list[UUID] | None = await db.value(sql, *probe.args)
    return ids
