"""Ranked search. Its cost is bounded however common a word is, because it ranks a bounded number of matches."""

from headcount.base.database import Reader
from headcount.base.references import keep_in_sight
from headcount.base.sql import Conditions
from headcount.domain.artefacts.model import SearchHit, SearchQuery
from headcount.domain.artefacts.snippets import snippet
from headcount.domain.issues.index_store import OVERLAP_CHARS, PART_CHARS, Query

# The newest entries are tried one by one. If they give this many matches, the word is common and those will do.
NEWEST = 1500
ENOUGH = 200
# Otherwise the index adds up to this many.
FROM_INDEX = 1500

_ENTRY = "seq, issue_id, kind, source_id, starts_at, lexemes"


async def search(db: Reader, wanted: SearchQuery) -> list[SearchHit]:
    """An identifier, then titles, then whole words before their beginnings, then the most recently written."""
    query = Query.of(db, wanted.q)
    if not query.words:
        return []
    where = Conditions(db.company_id, wanted.limit, wanted.offset)
    where.add("company_id = $1")
    where.given("kind = {0}", wanted.kind)
    keep_in_sight(db, where, "(SELECT project_id FROM issues WHERE id = issue_id)")

    def has(tsquery: str) -> str:
        return f"lexemes @@ {where.param(tsquery)}::text::tsquery"

    def indexed(matches: str, unless: str = "false") -> str:
        return f"""(SELECT {_ENTRY} FROM (SELECT * FROM search_entries WHERE {matches} OFFSET 0) indexed
            WHERE {where} AND NOT ({unless}) LIMIT {FROM_INDEX})"""

    anywhere, in_title = query.matches(where), query.matches(where, in_title=True)
    named = has(f"'{query.tag}#{query.name or ''}'")
    whole_title = has(query.tsquery(in_title=True, whole=True))
    # A title that matches is looked for by itself, so that no number of newer comments can crowd it out.
    sql = f"""
        WITH recent AS (
            SELECT {_ENTRY}, {in_title} AS in_title
            FROM (SELECT * FROM search_entries WHERE company_id = $1 ORDER BY seq DESC LIMIT {NEWEST}) newest
            WHERE {where} AND {anywhere}
        ), found AS (
            SELECT {_ENTRY} FROM recent
            UNION ALL {indexed(anywhere, f"SELECT count(*) >= {ENOUGH} FROM recent")}
            UNION ALL {indexed(in_title, f"SELECT count(*) >= {ENOUGH} FROM recent WHERE in_title")}
            UNION ALL {indexed(named)}
        ), scored AS (
            SELECT DISTINCT ON (source_id) seq, issue_id, kind, source_id, starts_at,
                16 * ({named})::int + 8 * ({whole_title})::int + 4 * ({has(query.tsquery(in_title=True))})::int
                    + 2 * ({has(query.tsquery(whole=True))})::int + (kind <> 'comment')::int AS score
            FROM found ORDER BY source_id, score DESC, starts_at
        ), best AS (
            SELECT * FROM (SELECT * FROM scored ORDER BY score DESC, seq DESC OFFSET 0) ranked
            WHERE (SELECT hidden_at IS NULL FROM issues WHERE id = issue_id) ORDER BY score DESC, seq DESC
            LIMIT $2 OFFSET $3
        )
        SELECT kind, source_id AS id, document.key AS document_key, document.title AS document_title,
            json_build_object('id', i.id, 'identifier', i.identifier, 'title', i.title, 'status', i.status,
                'priority', i.priority, 'assigneeAgentId', i.assignee_agent_id, 'assigneeUserId', i.assignee_user_id)
                AS issue,
            substr(CASE kind WHEN 'issue' THEN i.description WHEN 'document' THEN document.body
                ELSE (SELECT body FROM comments WHERE id = source_id) END, starts_at + 1, {PART_CHARS + OVERLAP_CHARS})
                AS text
        FROM best, LATERAL (SELECT * FROM issues WHERE id = best.issue_id OFFSET 0) i LEFT JOIN LATERAL (
            SELECT key, title, body FROM documents d JOIN document_revisions ON document_id = d.id
            WHERE d.id = source_id ORDER BY revision_number DESC LIMIT 1) document ON true
        ORDER BY score DESC, best.seq DESC"""
    hits = []
    for row in map(dict, await db.rows(sql, *where.args)):
        text, highlights = snippet(row.pop("text") or "", query.words)
        hits.append(SearchHit(**row, snippet=text, highlights=highlights))
    return hits
