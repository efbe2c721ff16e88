import re
from typing import Annotated, ClassVar, Literal
from urllib.parse import urlsplit
from uuid import UUID

import msgspec
from msgspec import UNSET, Meta, UnsetType

from headcount.base.http.decoding import invalid
from headcount.base.http.shapes import NOT_BLANK, Create, Input, JsonObject, Label, Name, Page, Reply, Timestamp, Title
from headcount.domain.issues.deliverables import (
    Attachment,
    Document,
    HealthStatus,
    ProductStatus,
    ProductType,
    ReviewState,
    WorkProduct,
)
from headcount.domain.issues.index_store import Kind
from headcount.domain.issues.model import IssueRef

MAX_DOCUMENT_CHARS = 524_288
MAX_METADATA_BYTES = 8192
MAX_LABELS = 500

_KEY = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")

Summary = Annotated[str, Meta(max_length=4000)]
Url = Annotated[str, Meta(max_length=2000)]
LabelName = Annotated[str, Meta(pattern=NOT_BLANK, max_length=48)]
Color = Annotated[str, Meta(pattern="^#[0-9a-fA-F]{6}$", max_length=7)]


def checked_key(key: str) -> str:
    if not _KEY.fullmatch(key):
        rule = "must be up to 64 lowercase letters, digits, _ and -, and start with a letter or a digit"
        raise invalid(["key"], rule, "invalid_format")
    return key


class DocumentText(Input):
    body: Annotated[str, Meta(max_length=MAX_DOCUMENT_CHARS)]
    format: Literal["markdown"] = "markdown"
    # Left out, it is cleared.
    title: Label | None = None
    change_summary: Annotated[str, Meta(max_length=500)] | None = None
    # The revision that the writer started from. A new document has none.
    base_revision_id: UUID | None = None


class CreatedDocument(Document):
    http_status: ClassVar[int] = 201


class Restoring(Input):
    # If given, it must still be the latest.
    base_revision_id: UUID | None = None


class Revision(Reply):
    id: UUID
    company_id: UUID
    document_id: UUID
    issue_id: UUID
    key: str
    revision_number: int
    title: str | None
    format: Literal["markdown"]
    change_summary: str | None
    created_by_agent_id: UUID | None
    created_by_user_id: str | None
    created_by_run_id: UUID | None
    created_at: Timestamp
    body: str | UnsetType = UNSET


class RevisionPage(Page):
    limit: Annotated[int, Meta(ge=1, le=100)] = 50
    # Only those before this revision number.
    before: Annotated[int, Meta(ge=1, le=2**31 - 1)] | None = None
    include_body: bool = True


class AttachmentFields(Input):
    """The form's fields besides the file."""

    issue_comment_id: UUID | None = None


class ContentQuery(Input):
    # Have a browser save the file and not show it.
    download: bool = False


class NewWorkProduct(Create):
    # The run and the project are the caller's and the issue's.
    ignored = frozenset({"createdByRunId", "executionWorkspaceId", "projectId", "runtimeServiceId"})

    type: ProductType
    provider: Name
    title: Title
    url: Url | None = None
    external_id: Label | None = None
    summary: Summary | None = None
    metadata: JsonObject | None = None
    status: ProductStatus = "active"
    review_state: ReviewState = "none"
    # An issue has one primary work product of each type.
    is_primary: bool = False
    health_status: HealthStatus = "unknown"


class WorkProductFilter(Page):
    ignored = frozenset({"refreshPullRequests"})


class WorkProductPatch(Input):
    ignored = NewWorkProduct.ignored

    type: ProductType | UnsetType = UNSET
    provider: Name | UnsetType = UNSET
    title: Title | UnsetType = UNSET
    url: Url | UnsetType | None = UNSET
    external_id: Label | UnsetType | None = UNSET
    summary: Summary | UnsetType | None = UNSET
    metadata: JsonObject | UnsetType | None = UNSET
    status: ProductStatus | UnsetType = UNSET
    review_state: ReviewState | UnsetType = UNSET
    is_primary: bool | UnsetType = UNSET
    health_status: HealthStatus | UnsetType = UNSET


def check_work_product(url: str | None, metadata: JsonObject | None) -> None:
    if url is not None and not _is_web_address(url):
        raise invalid(["url"], "must be an http:// or https:// address", "invalid_format")
    if len(msgspec.json.encode(metadata)) > MAX_METADATA_BYTES:
        raise invalid(["metadata"], f"may be at most {MAX_METADATA_BYTES} bytes of JSON", "too_big")


def _is_web_address(url: str) -> bool:
    try:
        return bool(re.fullmatch(r"(?i)https?://\S+", url) and url.isprintable() and urlsplit(url).hostname)
    except ValueError:
        return False


class RunArtefacts(Reply):
    """Each list is oldest first."""

    # Without their bodies.
    revisions: list[Revision]
    attachments: list[Attachment]
    work_products: list[WorkProduct]


class IssueLabel(Reply):
    id: UUID
    company_id: UUID
    name: str
    color: str
    created_at: Timestamp
    updated_at: Timestamp


class NewLabel(Create):
    name: LabelName
    color: Color


class LabelPatch(Input):
    name: LabelName | UnsetType = UNSET
    color: Color | UnsetType = UNSET


class SearchQuery(Input):
    q: Label = ""
    kind: Kind | None = None
    limit: Annotated[int, Meta(ge=1, le=100)] = 20
    offset: Annotated[int, Meta(ge=0, le=1000)] = 0


class SearchHit(Reply):
    kind: Kind
    # Of the issue, the comment or the document.
    id: UUID
    issue: IssueRef
    document_key: str | None
    document_title: str | None
    # Plain text from around the first match.
    snippet: str
    # Where the words are in the snippet: each a start and an end, counted in code points.
    highlights: list[list[int]]
