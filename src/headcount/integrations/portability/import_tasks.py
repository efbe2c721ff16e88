"""An import's tasks, which arrive with their history. The log puts all of it down to the person who imports."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any
from uuid import UUID, uuid4

from msgspec.structs import replace

from headcount.base import front_matter
from headcount.base.errors import Unprocessable
from headcount.domain.activity.store import record
from headcount.domain.agents import store as agents
from headcount.domain.artefacts import attachment_store, document_store, label_store, labels, product_store
from headcount.domain.artefacts.model import MAX_DOCUMENT_CHARS, NewLabel, check_work_product, checked_key
from headcount.domain.files import media
from headcount.domain.gates import rules as gates
from headcount.domain.issues import comment_store, index_store
from headcount.domain.issues import store as issues
from headcount.domain.issues.deliverables import MAX_ATTACHMENTS, MAX_DOCUMENTS, MAX_WORK_PRODUCTS
from headcount.domain.issues.model import IssuePatch
from headcount.domain.issues.statuses import ACTIVE, CLOSED
from headcount.domain.issues.update import update_issue
from headcount.domain.runs.reasons import Reason
from headcount.domain.runs.wakes import wake
from headcount.integrations.portability.held import Held
from headcount.integrations.portability.package import BOARD, Comment, IssueLabel, Task
from headcount.integrations.portability.progress import Progress

_COPIED = ("description", "priority", "billing_code", "request_depth", "run_allowance")
_BLOB_LINK = re.compile(r"(?<![\w/])blobs/([0-9a-f]{64})\b")
_TIMES = ("started_at", "completed_at", "cancelled_at", "hidden_at")


async def import_tasks(progress: Progress) -> None:
    tx, tasks = progress.tx, progress.package.tasks
    label_ids = await _labels(progress)
    for slug, there in progress.to_write("task", tasks):
        task, held = tasks[slug], Held()
        with progress.about("task", slug):
            if there:
                await update_issue(tx, there.id, IssuePatch(task.name, task.description, priority=task.priority))
            issue_id = there.id if there else await _add(progress, slug, held)
            if task.labels:
                await issues.set_labels(tx, issue_id, list({label_ids[name] for name in task.labels}))
        await progress.written("task", slug, issue_id, task.name, replaces=there, held=held)
    for slug, outcome in progress.outcomes["task"].items():
        if outcome.action == "created":
            with progress.about("task", slug):
                await _link(progress, tasks[slug], outcome.id)


async def _labels(progress: Progress) -> dict[str, UUID]:
    wanted = {name: IssueLabel(name=name) for task in progress.package.tasks.values() for name in task.labels}
    ids = {}
    for name, label in [(each.name, each) for each in progress.package.labels] + list(wanted.items()):
        if (found := await label_store.named(progress.tx, label.name)) is None:
            found = await labels.create(progress.tx, NewLabel(label.name, label.color))
            progress.counts["labels"] += 1
        ids[name] = found.id
    return ids


def _agent_id(progress: Progress, slug: str | None) -> UUID | None:
    return progress.id_of("formerAgent", slug) or progress.id_of("agent", slug)


async def _add(progress: Progress, slug: str, held: Held) -> UUID:
    tx, task = progress.tx, progress.package.tasks[slug]
    values = await _standing(progress, task, held) | {name: getattr(task, name) for name in (*_COPIED, *_TIMES)}
    attachment_ids = {each.sha256: uuid4() for each in task.attachments}
    values["description"] = task.description and _linked(task.description, attachment_ids)
    created_at, creator_id = task.created_at or tx.now, _agent_id(progress, task.created_by)
    for status, column in (("done", "completed_at"), ("cancelled", "cancelled_at")):
        values[column] = values[column] or task.updated_at or created_at if values["status"] == status else None
    if any(check.command for check in task.checks):
        held.checks = task.checks
    gate = gates.as_stored(
        {"execution_policy": progress.policy(task.execution_policy), "checks": [] if held.checks else task.checks}
    )
    await gates.check_change(tx, gate if values["status"] not in CLOSED else {}, None, [])
    values |= gate | {"title": task.name, "own_goal_id": progress.id_of("goal", task.goal)}
    values |= {"created_by_agent_id": creator_id, "created_by_user_id": None if creator_id else tx.actor.user_id}
    if task.number and progress.is_new_company:
        await issues.skip_to_number(tx, task.number)
    issue = await issues.insert(tx, values | {"created_at": created_at, "updated_at": task.updated_at or tx.now})
    issue_id = issue.id
    await index_store.add_issue(tx, issue)
    details = {"identifier": issue.identifier, "title": issue.title, "status": issue.status, "imported": True}
    record(tx, "issue.created", "issue", issue_id, details)
    comments = (replace(each, body=_linked(each.body, attachment_ids)) for each in task.comments)
    comment_ids = [await _add_comment(progress, issue_id, issue.identifier, comment) for comment in comments]
    await _add_deliverables(progress, slug, issue_id, comment_ids, attachment_ids)
    return issue_id


def _linked(text: str, attachment_ids: Mapping[str, UUID]) -> str:
    """A link to one of the task's files in `blobs/` leads to that attachment."""
    return _BLOB_LINK.sub(
        lambda link: f"/api/attachments/{attachment_ids[link[1]]}/content" if link[1] in attachment_ids else link[0],
        text,
    )


async def _standing(progress: Progress, task: Task, held: Held) -> dict[str, Any]:
    """Its status, and who has it."""
    tx, project_id = progress.tx, progress.id_of("project", task.project)
    user_id = tx.actor.user_id if task.assignee == BOARD and not progress.id_of("agent", BOARD) else None
    is_closed = task.status in CLOSED
    agent_id = _agent_id(progress, task.assignee) if is_closed else progress.id_of("agent", task.assignee)
    status = task.status or ("todo" if agent_id or user_id else "backlog")
    if status == "in_progress" and not (agent_id or user_id):
        status = "todo"
    if agent_id and not is_closed and not await agents.may_see(tx, agent_id, project_id):
        raise Unprocessable(f"{task.assignee} may not work in the project {task.project}.")
    if agent_id and status in ACTIVE and not progress.was_written("agent", task.assignee or ""):
        # Its agent is at work already, and would start on it now.
        status, held.starts = "backlog", True
    descriptor = None
    if status == "blocked" and task.unblock:
        owner_id = progress.id_of("agent", task.unblock.owner)
        keyword = task.unblock.owner if task.unblock.owner == "manager" else BOARD
        descriptor = {"owner": {"agentId": str(owner_id)} if owner_id else keyword, "action": task.unblock.action}
    people = {"assignee_agent_id": agent_id, "assignee_user_id": user_id}
    return people | {"status": status, "unblock_descriptor": descriptor, "project_id": project_id}


async def _link(progress: Progress, task: Task, issue_id: UUID) -> None:
    tx = progress.tx
    if parent_id := progress.id_of("task", task.parent):
        await issues.ISSUES.check_placement(tx, issue_id, parent_id)
        await issues.update(tx, issue_id, {"parent_id": parent_id, "updated_at": task.updated_at or tx.now})
    if blocker_ids := progress.ids_of("task", task.blocked_by):
        await issues.set_blockers(tx, issue_id, blocker_ids)
    if task.status not in CLOSED and progress.was_written("agent", task.assignee or ""):
        # It waits for as long as the agent is paused.
        await wake(tx, progress.outcomes["agent"][task.assignee or ""].id, issue_id, Reason.ASSIGNED)


async def _add_comment(progress: Progress, issue_id: UUID, identifier: str, comment: Comment) -> UUID:
    tx, agent_id = progress.tx, _agent_id(progress, comment.author_agent_slug)
    is_nameless = agent_id or (comment.author_type == "system" and not comment.author_name)
    name = (
        comment.author_name
        or comment.author_agent_slug
        or ("An agent" if comment.author_type == "agent" else "A person")
    )
    values = {"issue_id": issue_id, "body": comment.body, "created_at": comment.created_at or tx.now}
    values |= {"author_agent_id": agent_id, "imported_author": None if is_nameless else name}
    comment_id = await comment_store.insert_imported(tx, values)
    await index_store.add(tx, issue_id, "comment", comment_id, "", comment.body)
    record(
        tx,
        "issue.comment_added",
        "issue",
        issue_id,
        {"identifier": identifier, "commentId": comment_id, "imported": True},
    )
    progress.counts["comments"] += 1
    return comment_id


async def _add_deliverables(
    progress: Progress, slug: str, issue_id: UUID, comment_ids: list[UUID], attachment_ids: dict[str, UUID]
) -> None:
    tx, task = progress.tx, progress.package.tasks[slug]
    own = {"issue_id": issue_id, "created_by_user_id": tx.actor.user_id}
    for name, things, limit in (
        ("documents", task.documents, MAX_DOCUMENTS),
        ("attachments", task.attachments, MAX_ATTACHMENTS),
        ("workProducts", task.work_products, MAX_WORK_PRODUCTS),
    ):
        if len(things) > limit:
            raise progress.package.place("task", slug, name).fault(f"a task can have at most {limit} {name}")
        progress.counts[name] += len(things)
    if len({document.key for document in task.documents}) < len(task.documents):
        raise progress.package.place("task", slug, "documents").fault("two documents have the same key")
    for document in task.documents:
        body = front_matter.text_of(progress.package.files[document.path].content, document.path)
        body = _linked(body, attachment_ids)
        if len(body) > MAX_DOCUMENT_CHARS:
            raise Unprocessable(f"{document.path} is over {MAX_DOCUMENT_CHARS:,} characters.")
        document_id = await document_store.insert(tx, issue_id, checked_key(document.key))
        revision = {"document_id": document_id, "revision_number": 1, "title": document.title, "body": body}
        await document_store.insert_revision(tx, revision | {"created_by_user_id": tx.actor.user_id})
        await index_store.add(tx, issue_id, "document", document_id, document.title or document.key, body)
    for number, attachment in enumerate(task.attachments):
        name, comment_id = (
            media.kept_name(attachment.original_filename),
            dict(enumerate(comment_ids)).get(attachment.comment_index or 0),
        )
        values = {"original_filename": name, "content_type": media.media_type(attachment.content_type, name)}
        link = {"issue_comment_id": None if attachment.comment_index is None else comment_id}
        # Of several with the same content, links lead to the first.
        link["id"] = attachment_ids.pop(attachment.sha256, uuid4())
        await attachment_store.insert(tx, own | values | link | asdict(progress.blobs[slug, number]))
    for product in task.work_products:
        check_work_product(product.url, product.metadata)
        if product.is_primary:
            await product_store.demote_primary(tx, issue_id, product.type)
        await product_store.insert(tx, product.given() | {"issue_id": issue_id})
