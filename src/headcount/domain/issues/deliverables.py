"""What an issue's replies say of its documents, attachments and work products. `artefacts` writes them."""

from typing import Literal
from uuid import UUID

from headcount.base.http.shapes import JsonObject, Reply, Timestamp

# Of each kind on one issue, so that a reply can name them all.
MAX_DOCUMENTS = 50
MAX_ATTACHMENTS = 200
MAX_WORK_PRODUCTS = 200

ProductType = Literal["preview_url", "runtime_service", "pull_request", "branch", "commit", "artifact", "document"]
ProductStatus = Literal[
    "active", "ready_for_review", "approved", "changes_requested", "merged", "closed", "failed", "archived", "draft"
]
ReviewState = Literal["none", "needs_board_review", "approved", "changes_requested"]
HealthStatus = Literal["unknown", "healthy", "unhealthy"]


class DocumentSummary(Reply):
    id: UUID
    company_id: UUID
    issue_id: UUID
    key: str
    title: str | None
    format: Literal["markdown"]
    latest_revision_id: UUID
    latest_revision_number: int
    created_by_agent_id: UUID | None
    created_by_user_id: str | None
    updated_by_agent_id: UUID | None
    updated_by_user_id: str | None
    created_at: Timestamp
    updated_at: Timestamp


class Document(DocumentSummary):
    body: str


class Attachment(Reply):
    id: UUID
    company_id: UUID
    issue_id: UUID
    issue_comment_id: UUID | None
    asset_id: UUID
    provider: Literal["local_disk", "s3"]
    object_key: str
    content_type: str
    byte_size: int
    sha256: str
    original_filename: str
    content_path: str
    open_path: str
    download_path: str
    created_by_agent_id: UUID | None
    created_by_user_id: str | None
    created_by_run_id: UUID | None
    created_at: Timestamp
    updated_at: Timestamp


class WorkProduct(Reply):
    id: UUID
    company_id: UUID
    project_id: UUID | None
    issue_id: UUID
    type: ProductType
    provider: str
    title: str
    url: str | None
    external_id: str | None
    summary: str | None
    metadata: JsonObject | None
    status: ProductStatus
    review_state: ReviewState
    is_primary: bool
    health_status: HealthStatus
    created_by_run_id: UUID | None
    created_at: Timestamp
    updated_at: Timestamp


class Deliverables(Reply):
    """Each list is oldest first."""

    document_summaries: list[DocumentSummary]
    attachments: list[Attachment]
    work_products: list[WorkProduct]
