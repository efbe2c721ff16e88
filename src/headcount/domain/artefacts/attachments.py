"""Files on an issue. The bytes move before and after the transaction, never in it."""

from dataclasses import asdict
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Unprocessable
from headcount.base.home import Home
from headcount.base.http.decoding import decode_query
from headcount.base.http.routing import Write
from headcount.base.http.transfer import Download, Upload
from headcount.base.settings import Settings
from headcount.domain.artefacts import attachment_store as store
from headcount.domain.artefacts.model import AttachmentFields
from headcount.domain.artefacts.rights import announce, authorship, issue_to_deliver_on
from headcount.domain.files import blobs, media
from headcount.domain.files.multipart import FileForm
from headcount.domain.files.sweep import discard, sweep
from headcount.domain.issues import access, comment_store
from headcount.domain.issues import store as issues
from headcount.domain.issues.deliverables import MAX_ATTACHMENTS, Attachment
from headcount.domain.secrets.hidden import hidden_values, mask_stream, mask_text


async def receive(
    db: Reader, write: Write, settings: Settings, token: str, issue_id: UUID, upload: Upload
) -> Attachment:
    """Whoever may comment on an issue may attach a file to it. Secrets and the caller's `token` are masked."""
    # What can be refused is refused before the bytes are read.
    await issues.get(db, issue_id)
    access.require_may_comment(db)
    form = FileForm(upload)
    hidden = (token, *await hidden_values(db, settings))
    blob = await blobs.save(settings, db.company_id, mask_stream(form.content(), hidden))
    try:
        pairs = [(name, value.decode(errors="replace")) for name, value in form.fields.items()]
        comment_id = decode_query(pairs, AttachmentFields, []).issue_comment_id
        name, content_type = mask_text(form.filename or "", hidden), mask_text(form.content_type, hidden)
        return await write(lambda tx: add(tx, issue_id, blob, name, content_type, comment_id))
    finally:
        # A refusal or a repeat leaves no row. The table is asked, because a commit can land and still seem to fail.
        if not await store.names_blob(db, issue_id, blob.object_key):
            await discard(db, settings.home, blob)


async def add(
    tx: Tx, issue_id: UUID, blob: blobs.Blob, filename: str, content_type: str = "", comment_id: UUID | None = None
) -> Attachment:
    issue = await issues.get(tx, issue_id)
    if await store.count(tx, issue_id) >= MAX_ATTACHMENTS:
        raise Unprocessable(f"An issue can have at most {MAX_ATTACHMENTS} attachments. Delete one first.")
    if comment_id and not any(each.issue_id == issue_id for each in await comment_store.by_ids(tx, [comment_id])):
        raise Unprocessable(f"issueCommentId: this issue has no comment {comment_id}.", code="unknown_reference")
    name = media.kept_name(filename)
    values = {
        "issue_id": issue_id,
        "issue_comment_id": comment_id,
        "original_filename": name,
        "content_type": media.media_type(content_type, name),
    }
    attachment_id = await store.insert(tx, values | asdict(blob) | authorship(tx))
    await announce(tx, "issue.attachment_added", issue, name, attachmentId=attachment_id)
    return await store.get(tx, attachment_id)


async def content(db: Reader, home: Home, attachment_id: UUID, *, download: bool) -> Download:
    storage_url, key, name, content_type, size = await store.whereabouts(db, attachment_id)
    chunks = await blobs.store_at(home, storage_url).read(key)
    return Download(media.content_headers(name, content_type, size, download=download), chunks)


async def delete(db: Reader, write: Write, home: Home, attachment_id: UUID) -> None:
    await write(lambda tx: _remove(tx, attachment_id))
    await sweep(db, home)


async def _remove(tx: Tx, attachment_id: UUID) -> None:
    attachment = await store.get(tx, attachment_id)
    access.require_may_comment(tx)
    is_own = tx.actor.agent_id == attachment.created_by_agent_id
    issue = await (issues.get if is_own else issue_to_deliver_on)(tx, attachment.issue_id)
    await store.delete(tx, attachment_id)
    await announce(
        tx,
        "issue.attachment_deleted",
        issue,
        attachment.original_filename,
        is_own=is_own and bool(tx.actor.agent_id),
        attachmentId=attachment_id,
    )
