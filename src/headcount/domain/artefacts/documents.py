"""Writing documents. A write names the revision it started from, so that nobody overwrites what they have not seen."""

from uuid import UUID

from msgspec.structs import asdict

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.domain.artefacts import document_store as store
from headcount.domain.artefacts.model import CreatedDocument, DocumentText
from headcount.domain.artefacts.rights import announce, authorship, issue_to_deliver_on
from headcount.domain.issues import index_store, open_questions
from headcount.domain.issues.deliverables import MAX_DOCUMENTS, Document
from headcount.domain.issues.model import Issue


async def save(tx: Tx, issue_id: UUID, key: str, text: DocumentText) -> Document:
    current = await store.find(tx, issue_id, key)
    issue = await issue_to_deliver_on(tx, issue_id)
    _require_latest(key, current, text.base_revision_id)
    if current:
        return await _revise(tx, "issue.document_saved", issue, key, current, text)
    if await store.count(tx, issue_id) >= MAX_DOCUMENTS:
        raise Unprocessable(f"An issue can have at most {MAX_DOCUMENTS} documents. Revise or delete one.")
    return CreatedDocument(**asdict(await _revise(tx, "issue.document_saved", issue, key, None, text)))


async def restore(tx: Tx, issue_id: UUID, key: str, revision_id: UUID, base_revision_id: UUID | None) -> Document:
    """The old text becomes a new revision, so that restoring loses nothing either."""
    old = await store.revision(tx, issue_id, key, revision_id)
    issue, current = await issue_to_deliver_on(tx, issue_id), await store.get(tx, issue_id, key)
    if base_revision_id:
        _require_latest(key, current, base_revision_id)
    assert isinstance(old.body, str)
    text = DocumentText(old.body, title=old.title, change_summary=f"Restored revision {old.revision_number}")
    return await _revise(tx, "issue.document_restored", issue, key, current, text)


async def delete(tx: Tx, issue_id: UUID, key: str) -> None:
    document = await store.get(tx, issue_id, key)
    issue = await issue_to_deliver_on(tx, issue_id)
    await open_questions.follow_document(tx, document.id, f"The document {key} was deleted.")
    await store.delete(tx, document.id)
    await index_store.remove(tx, issue_id, document.id)
    await announce(tx, "issue.document_deleted", issue, document.title or key, key=key, is_own=_is_own(tx, document))


def _is_own(tx: Tx, document: Document | None) -> bool:
    return document is None or tx.actor.id in (str(document.created_by_agent_id), document.created_by_user_id)


def _require_latest(key: str, current: Document | None, base_revision_id: UUID | None) -> None:
    latest_id = current.latest_revision_id if current else None
    if base_revision_id == latest_id:
        return
    if current is None:
        problem = f"There is no document {key} to revise; it may have been deleted. Leave baseRevisionId out to add it."
    elif base_revision_id is None:
        problem = f"The document {key} exists already. Read it, and send its latestRevisionId as baseRevisionId."
    else:
        problem = f"The document {key} is at revision {current.latest_revision_number} now. Read it and edit that."
    details = {"currentRevisionId": latest_id, "currentRevisionNumber": current and current.latest_revision_number}
    raise Conflict(problem, code="stale_revision", details=details)


async def _revise(
    tx: Tx, action: str, issue: Issue, key: str, current: Document | None, text: DocumentText
) -> Document:
    document_id = current.id if current else await store.insert(tx, issue.id, key)
    number = current.latest_revision_number + 1 if current else 1
    content = {"title": text.title or None, "body": text.body, "change_summary": text.change_summary}
    await store.insert_revision(
        tx, {"document_id": document_id, "revision_number": number, **content, **authorship(tx)}
    )
    await index_store.remove(tx, issue.id, document_id)
    index_store.add(tx, issue.id, "document", document_id, text.title or key, text.body)
    await announce(tx, action, issue, text.title or key, key=key, revisionNumber=number, is_own=_is_own(tx, current))
    if current:
        await open_questions.follow_document(tx, document_id, f"The document {key} is at revision {number} now.")
    return await store.get(tx, issue.id, key)
