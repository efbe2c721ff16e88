from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.shapes import Ok, Page
from headcount.base.http.transfer import Download, Upload
from headcount.base.settings import Settings
from headcount.domain.artefacts import (
    attachment_store,
    attachments,
    document_store,
    documents,
    label_store,
    labels,
    model,
    product_store,
    products,
    run_store,
    search_store,
)
from headcount.domain.identity.authenticate import Credentials
from headcount.domain.issues.deliverables import Attachment, Document, WorkProduct

route = Router("Artefacts")


@route("GET", "/issues/{issueId}/documents", Who.MEMBER)
async def list_documents(db: Reader, issue_id: UUID, query: Page) -> list[Document]:
    """An issue's documents with their bodies, oldest first."""
    return await document_store.list_for_issue(db, issue_id, query)


@route("GET", "/issues/{issueId}/documents/{key}", Who.MEMBER)
async def get_document(db: Reader, issue_id: UUID, key: str) -> Document:
    """A document at its latest revision."""
    return await document_store.get(db, issue_id, key)


@route("PUT", "/issues/{issueId}/documents/{key}", Who.MEMBER)
async def save_document(tx: Tx, issue_id: UUID, key: str, body: model.DocumentText) -> Document:
    """Add a document, or revise it. A revision needs the latest one's id as `baseRevisionId`, or it gets 409."""
    return await documents.save(tx, issue_id, key, body)


@route("DELETE", "/issues/{issueId}/documents/{key}", Who.MEMBER)
async def delete_document(tx: Tx, issue_id: UUID, key: str) -> Ok:
    """Delete a document with all of its revisions."""
    await documents.delete(tx, issue_id, key)
    return Ok()


@route("GET", "/issues/{issueId}/documents/{key}/revisions", Who.MEMBER)
async def list_revisions(db: Reader, issue_id: UUID, key: str, query: model.RevisionPage) -> list[model.Revision]:
    """A document's revisions, newest first."""
    return await document_store.revisions(db, issue_id, key, query)


@route("POST", "/issues/{issueId}/documents/{key}/revisions/{revisionId}/restore", Who.MEMBER)
async def restore_revision(tx: Tx, issue_id: UUID, key: str, revision_id: UUID, body: model.Restoring) -> Document:
    """Save an earlier revision's title and text as a new revision."""
    return await documents.restore(tx, issue_id, key, revision_id, body.base_revision_id)


@route("POST", "/issues/{issueId}/attachments", Who.MEMBER, creates=attachment_store.get)
async def attach_file(
    db: Reader, write: Write, settings: Settings, credentials: Credentials, issue_id: UUID, upload: Upload
) -> Attachment:
    """Attach a file of up to 100 MiB, sent as the multipart field `file`."""
    return await attachments.receive(db, write, settings, credentials.token, issue_id, upload)


@route("POST", "/companies/{companyId}/issues/{issueId}/attachments", Who.MEMBER, creates=attachment_store.get)
async def attach_file_in_company(
    db: Reader, write: Write, settings: Settings, credentials: Credentials, issue_id: UUID, upload: Upload
) -> Attachment:
    """Attach a file, at the address that Paperclip's clients use. It takes the issue's id, not its identifier."""
    return await attachments.receive(db, write, settings, credentials.token, issue_id, upload)


@route("GET", "/issues/{issueId}/attachments", Who.MEMBER)
async def list_attachments(db: Reader, issue_id: UUID, query: Page) -> list[Attachment]:
    """An issue's attachments, oldest first."""
    return await attachment_store.list_for_issue(db, issue_id, query)


@route("GET", "/attachments/{attachmentId}/content", Who.MEMBER)
async def attachment_content(
    db: Reader, settings: Settings, attachment_id: UUID, query: model.ContentQuery
) -> Download:
    """An attachment's bytes."""
    return await attachments.content(db, settings.home, attachment_id, download=query.download)


@route("DELETE", "/attachments/{attachmentId}", Who.MEMBER)
async def delete_attachment(db: Reader, write: Write, settings: Settings, attachment_id: UUID) -> Ok:
    """Delete an attachment and its bytes."""
    await attachments.delete(db, write, settings.home, attachment_id)
    return Ok()


@route("GET", "/issues/{issueId}/work-products", Who.MEMBER)
async def list_work_products(db: Reader, issue_id: UUID, query: model.WorkProductFilter) -> list[WorkProduct]:
    """An issue's work products, oldest first."""
    return await product_store.list_for_issue(db, issue_id, query)


@route("POST", "/issues/{issueId}/work-products", Who.MEMBER, creates=product_store.get)
async def add_work_product(tx: Tx, issue_id: UUID, body: model.NewWorkProduct) -> WorkProduct:
    """Record a result that lives elsewhere, such as a pull request or a preview."""
    return await products.add(tx, issue_id, body)


@route("PATCH", "/work-products/{workProductId}", Who.MEMBER)
async def update_work_product(tx: Tx, work_product_id: UUID, body: model.WorkProductPatch) -> WorkProduct:
    """Change a work product."""
    return await products.update(tx, work_product_id, body)


@route("DELETE", "/work-products/{workProductId}", Who.MEMBER)
async def delete_work_product(tx: Tx, work_product_id: UUID) -> WorkProduct:
    """Forget a work product. What it points to is untouched."""
    return await products.delete(tx, work_product_id)


@route("GET", "/heartbeat-runs/{runId}/artefacts", Who.MEMBER)
async def run_artefacts(db: Reader, run_id: UUID, query: Page) -> model.RunArtefacts:
    """The document revisions, attachments and work products that a run made. The page applies to each list."""
    return await run_store.made_by(db, run_id, query)


@route("GET", "/companies/{companyId}/labels", Who.MEMBER)
async def list_labels(db: Reader, query: Page) -> list[model.IssueLabel]:
    """The company's labels, by name."""
    return await label_store.list_all(db, query)


@route("POST", "/companies/{companyId}/labels", Who.MEMBER, creates=label_store.get)
async def create_label(tx: Tx, body: model.NewLabel) -> model.IssueLabel:
    """Add a label. Names are unique, whatever their case."""
    return await labels.create(tx, body)


@route("PATCH", "/labels/{labelId}", Who.BOARD, role="member")
async def update_label(tx: Tx, label_id: UUID, body: model.LabelPatch) -> model.IssueLabel:
    """Rename or recolour a label."""
    return await labels.update(tx, label_id, body)


@route("DELETE", "/labels/{labelId}", Who.BOARD)
async def delete_label(tx: Tx, label_id: UUID) -> model.IssueLabel:
    """Delete a label, and take it off every issue."""
    return await labels.delete(tx, label_id)


@route("GET", "/companies/{companyId}/search", Who.MEMBER)
async def search(db: Reader, query: model.SearchQuery) -> list[model.SearchHit]:
    """Find words in identifiers, titles, descriptions, comments and documents. The best match comes first."""
    return await search_store.search(db, query)
