"""An export's tasks, with their comments, documents and attachments."""

import hashlib
import re
from datetime import datetime
from uuid import UUID

from headcount.base.errors import NotFound
from headcount.base.home import Home
from headcount.domain.artefacts.model import NewWorkProduct
from headcount.domain.files.blobs import store_at
from headcount.domain.issues.statuses import CLOSED
from headcount.domain.skills.files import File
from headcount.integrations.portability import package as parts
from headcount.integrations.portability.contents import require_room
from headcount.integrations.portability.export_rows import Row, Source, copied, held_of
from headcount.integrations.portability.package import BOARD
from headcount.integrations.portability.whole_package import Package

_TIMES = ("created_at", "started_at", "completed_at", "cancelled_at", "hidden_at")


async def add_tasks(source: Source, package: Package, rows: list[Row]) -> dict[str, list[Row]]:
    """Gives each task's attachments, whose bytes are fetched once the database has been read."""
    tables = ("comments", "documents", "attachments", "work_products", "issue_blockers", "issue_labels")
    comments, documents, attachments, products, blockers, labelled = [
        await source.grouped(each, "issue_id") for each in tables
    ]
    revisions = await source.grouped("document_revisions", "document_id")
    labels = {row["id"]: row["name"] for row in await source.rows("labels")}
    people = {row[0]: source.scrubber.clean(row[1]) for row in await source.db.rows("SELECT id, name FROM users")}
    for row in rows:
        key, slug = row["id"], source.slugs[row["id"]]
        task = package.tasks[slug] = _task(source, row)
        task.blocked_by = sorted(source.all_slugs(each["blocker_id"] for each in blockers[key]))
        task.labels = sorted(labels[each["label_id"]] for each in labelled[key])
        task.comments = [_comment(source, each, people) for each in comments[key]]
        task.work_products = [NewWorkProduct(**each) for each in products[key]]
        for document in documents[key]:
            (latest,), path = revisions[document["id"]], f"tasks/{slug}/documents/{document['key']}.md"
            task.documents.append(parts.Document(key=document["key"], path=path, title=latest["title"]))
            package.files[path] = File(re.sub(r"\r\n?", "\n", latest["body"]).lstrip("\ufeff").encode())
        positions = {each["id"]: number for number, each in enumerate(comments[key])}
        for attachment in attachments[key]:
            attachment["comment_index"] = positions.get(attachment["issue_comment_id"])
    if any(latest["revision_number"] > 1 for (latest,) in revisions.values()):
        source.left_out.append("Earlier revisions of documents are left out.")
    return {source.slugs[key]: each for key, each in attachments.items()}


def _any_agent(source: Source, agent_id: UUID | None) -> str | None:
    return source.slug(agent_id) or source.former_slugs.get(agent_id)  # type: ignore[arg-type]


def _task(source: Source, row: Row) -> parts.Task:
    owner, agent_id = f"The task {row['title']}", row["assignee_agent_id"]
    assignee = (
        BOARD
        if row["assignee_user_id"]
        else _any_agent(source, agent_id)
        if row["status"] in CLOSED
        else source.slug(agent_id)
    )
    is_let_go = held_of(row).starts or (row["status"] == "in_progress" and not assignee)
    task = parts.Task(
        **copied(row, "description priority billing_code request_depth run_allowance"),
        **{name: datetime.fromisoformat(row[name]) for name in _TIMES if row[name]},  # type: ignore[arg-type]
        name=row["title"],
        number=row["issue_number"],
        status="todo" if is_let_go else row["status"],
        assignee=assignee,
        created_by=_any_agent(source, row["created_by_agent_id"]),
        project=source.slug(row["project_id"]),
        goal=source.slug(row["own_goal_id"]),
        parent=source.slug(row["parent_id"]),
        execution_policy=source.policy(owner, row["execution_policy"]),
        checks=source.checks(owner, row),
    )
    if descriptor := row["unblock_descriptor"]:
        who = descriptor["owner"]
        named = source.slug(who.get("agentId")) if isinstance(who, dict) else who if who == "manager" else None
        task.unblock = parts.Unblock(action=descriptor["action"], owner=named or BOARD)
    return task


def _comment(source: Source, row: Row, people: dict[str, str]) -> parts.Comment:
    slug = _any_agent(source, row["author_agent_id"])
    name = people.get(row["author_user_id"]) or row["imported_author"] or row["author_plugin"]
    name = name or ("An agent" if row["author_agent_id"] and not slug else None)
    return parts.Comment(
        body=row["body"],
        author_type="agent" if slug else "user" if name else "system",
        author_agent_slug=slug,
        author_name=name,
        created_at=datetime.fromisoformat(row["created_at"]),
    )


async def add_attachments(source: Source, package: Package, home: Home, attachments: dict[str, list[Row]]) -> None:
    require_room(0, sum(row["byte_size"] for rows in attachments.values() for row in rows))
    for slug, rows in attachments.items():
        for row in rows:
            try:
                chunks = await store_at(home, row["storage_url"]).read(row["object_key"])
            except NotFound:
                source.left_out.append(
                    f"The attachment {row['original_filename']} is left out, as its content is gone."
                )
                continue
            content = source.scrubber.clean(b"".join([chunk async for chunk in chunks]))
            package.files[f"blobs/{(digest := hashlib.sha256(content).hexdigest())}"] = File(content)
            names = ("original_filename", "content_type", "comment_index")
            package.tasks[slug].attachments.append(
                parts.Attachment(sha256=digest, **{name: row[name] for name in names})
            )
