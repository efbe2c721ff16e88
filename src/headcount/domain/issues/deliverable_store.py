"""Reading an issue's deliverables: as rows of their own, or as JSON within the query for the issue."""

from collections.abc import Mapping
from typing import Any, TypeVar
from uuid import UUID

import msgspec

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import camel
from headcount.domain.issues.deliverables import (
    Attachment,
    Deliverables,
    Document,
    DocumentSummary,
    WorkProduct,
)

T = TypeVar("T")


def wire_time(column: str) -> str:
    """SQL for a time as the wire has it, which JSON would otherwise spell its own way."""
    return f"""to_char({column}, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')"""


def _documents(more_columns: str) -> str:
    return f"""
        SELECT d.id, d.company_id, d.issue_id, d.key, latest.title, 'markdown' AS format,
            latest.id AS latest_revision_id, latest.revision_number AS latest_revision_number,
            first.created_by_agent_id, first.created_by_user_id, latest.created_by_agent_id AS updated_by_agent_id,
            latest.created_by_user_id AS updated_by_user_id, {wire_time("d.created_at")} AS created_at,
            {wire_time("latest.created_at")} AS updated_at {more_columns}
        FROM documents d,
            LATERAL (SELECT * FROM document_revisions WHERE document_id = d.id ORDER BY revision_number LIMIT 1) first,
            LATERAL (SELECT * FROM document_revisions WHERE document_id = d.id ORDER BY revision_number DESC LIMIT 1)
                latest"""


DOCUMENT_SUMMARIES = _documents("")
DOCUMENTS = _documents(", latest.body")

ATTACHMENTS = f"""
    SELECT a.id, a.company_id, issue_id, issue_comment_id, a.id AS asset_id, object_key, content_type, byte_size,
        CASE WHEN storage_url IS NULL THEN 'local_disk' ELSE 's3' END AS provider, sha256, original_filename,
        path AS content_path, path AS open_path, path || '?download=1' AS download_path, a.created_by_agent_id,
        a.created_by_user_id, created_by_run_id, {wire_time("a.created_at")} AS created_at,
        {wire_time("a.updated_at")} AS updated_at
    FROM attachments a, LATERAL (SELECT '/api/attachments/' || a.id || '/content' AS path) link"""

WORK_PRODUCTS = f"""
    SELECT p.id, p.company_id, (SELECT project_id FROM issues WHERE id = p.issue_id), issue_id, type, provider, p.title,
        url, external_id, summary, metadata, p.status, review_state, is_primary, health_status, created_by_run_id,
        {wire_time("p.created_at")} AS created_at, {wire_time("p.updated_at")} AS updated_at
    FROM work_products p"""


def as_json(select: str) -> str:
    """SQL for a query's rows as one value, which `from_json` reads."""
    return f"to_json(array(SELECT each FROM ({select}) each))"


def from_json(shape: type[T], rows: list[dict[str, Any]]) -> list[T]:
    return [msgspec.convert({camel(name): value for name, value in row.items()}, shape) for row in rows]


def _columns(documents: str) -> str:
    return f"""
        {as_json(f"{documents} WHERE d.issue_id = $2 ORDER BY d.seq")} AS document_summaries,
        {as_json(f"{ATTACHMENTS} WHERE issue_id = $2 ORDER BY seq")} AS attachments,
        {as_json(f"{WORK_PRODUCTS} WHERE p.company_id = $1 AND issue_id = $2 ORDER BY seq")} AS work_products"""


# For a query of company $1 and issue $2. `read` takes them apart.
COLUMNS = _columns(DOCUMENT_SUMMARIES)
COLUMNS_WITH_PLAN = _columns(_documents(", CASE WHEN d.key = 'plan' THEN latest.body END AS body"))


def read(row: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "document_summaries": from_json(DocumentSummary, row["document_summaries"]),
        "attachments": from_json(Attachment, row["attachments"]),
        "work_products": from_json(WorkProduct, row["work_products"]),
    }


def read_plan(row: Mapping[str, Any]) -> dict[str, Any]:
    plans = from_json(Document, [each for each in row["document_summaries"] if each["key"] == "plan"])
    return {"plan_document": plans[0] if plans else None}


async def of_issue(db: Reader, issue_id: UUID) -> Deliverables:
    (row,) = await db.rows(f"SELECT {COLUMNS}", db.company_id, issue_id)
    return Deliverables(**read(dict(row)))


async def link_to_comment(tx: Tx, issue_id: UUID, comment_id: UUID, attachment_ids: list[UUID]) -> list[UUID]:
    """Returns those that it could link: the issue's own, which no comment has yet."""
    sql = """
        UPDATE attachments SET issue_comment_id = $2, updated_at = $4
        WHERE issue_id = $1 AND id = ANY($3) AND issue_comment_id IS NULL RETURNING id"""
    return await tx.column(sql, issue_id, comment_id, attachment_ids, tx.now)
