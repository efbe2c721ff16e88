"""A snapshot's issues, with all that is under them, as a package has them."""

import mimetypes
import re

from headcount.base.errors import ApiError
from headcount.cli.client.api import Json
from headcount.cli.migration.draft import Draft, prose, taken_from
from headcount.cli.migration.snapshot import PASTED, texts_of
from headcount.domain.artefacts.model import MAX_DOCUMENT_CHARS, NewWorkProduct, check_work_product
from headcount.domain.issues.deliverables import MAX_ATTACHMENTS, MAX_DOCUMENTS, MAX_WORK_PRODUCTS
from headcount.domain.issues.statuses import CLOSED
from headcount.domain.skills.files import File
from headcount.integrations.portability.contents import MAX_BYTES
from headcount.integrations.portability.package import BOARD, Attachment, Comment, Document, Task

_MAX_TEXT = 100_000
_FILE_LINK = re.compile(r"/api/(?:assets|attachments)/([0-9a-f-]{36})/content(?:\?download=1)?")
_COPIED = "priority billingCode requestDepth createdAt updatedAt startedAt completedAt cancelledAt hiddenAt"
_PRODUCT = "type provider title url externalId summary metadata status reviewState isPrimary healthStatus"
_TOO_MANY = "One issue has more than Headcount allows."


def is_work(issue: Json) -> bool:
    """Paperclip also keeps chats, tests of skills and plugins' own operations as issues."""
    is_a_plugins = re.fullmatch(r"plugin:.*:operation(:.*)?", issue.get("originKind") or "")
    return not (issue.get("conversationAgentId") or issue.get("harnessKind") or is_a_plugins)


def add_issues(draft: Draft) -> None:
    issues = list(filter(is_work, draft.seen.issues))
    why = "They are chats, tests of skills or plugins' own operations."
    draft.leave("issues", why, len(draft.seen.issues) - len(issues))
    parents = draft.tree(issues, "parentId", "identifier")
    for issue in issues:
        slug, owner = draft.slugs["task"][issue["id"]], issue["identifier"]
        fields = taken_from(issue, _COPIED) | _standing(draft, issue)
        fields |= {
            "name": draft.short(owner, issue["title"], 500),
            "number": issue["issueNumber"],
            "project": draft.slug("project", issue.get("projectId")),
            "goal": draft.slug("goal", issue.get("goalId")),
            "parent": draft.slug("task", parents[issue["id"]]),
            "blockedBy": draft.slugs_of("task", (each["id"] for each in issue.get("blockedBy") or ())),
            "labels": [each["name"] for each in issue.get("labels") or ()],
            "createdBy": draft.any_agent(issue.get("createdByAgentId")),
            "executionPolicy": _policy(draft, issue),
        }
        task = draft.package.tasks[slug] = draft.fit(Task, owner, fields)
        _add_contents(draft, issue, task, slug)
        _add_work_products(draft, issue, task)
        asked = sum(each["status"] == "pending" for each in issue["interactions"])
        draft.leave("open questions", "An agent asks again when it needs to.", asked)


def _standing(draft: Draft, issue: Json) -> Json:
    """Its status, and who has it."""
    owner, status = issue["identifier"], issue["status"]
    agent_id, user_id = issue.get("assigneeAgentId"), issue.get("assigneeUserId")
    if status in CLOSED:
        return {"status": status, "assignee": BOARD if user_id else draft.any_agent(agent_id)}
    draft.leave_settings(owner, issue, reviewPolicy="anyone", assigneeAdapterOverrides=None)
    # During a review, Paperclip makes the reviewer the assignee.
    if status == "in_review" and (worker := (issue.get("executionState") or {}).get("returnAssignee")):
        status, agent_id, user_id = "todo", worker.get("agentId"), worker.get("userId")
        draft.notes.append(f"{owner} was being reviewed. It goes back to whoever worked on it, to be submitted again.")
    if (mode := issue.get("workMode") or "standard") != "standard":
        status = "backlog"
        draft.leave_setting(owner, f"the mode {mode} would not be enforced, so it waits in the backlog.")
    if draft.slug("former", agent_id):
        draft.notes.append(f"{owner} was assigned to a terminated agent, and now has no assignee.")
    if user_id and len(draft.seen.people) > 1:
        draft.notes.append(f"{owner} was assigned to {draft.seen.people.get(user_id, 'a person')}, and is now yours.")
    fields: Json = {"status": status, "assignee": BOARD if user_id else draft.slug("agent", agent_id)}
    descriptor = issue.get("unblockDescriptor")
    if status == "blocked" and (descriptor or all(each["status"] == "done" for each in issue.get("blockedBy") or ())):
        who = descriptor and descriptor["owner"]
        helper = draft.slug("agent", who.get("agentId")) if isinstance(who, dict) else None
        action = descriptor["action"] if descriptor else "It was blocked in Paperclip. Decide whether it can go on."
        fields["unblock"] = {"owner": helper or BOARD, "action": action}
    return fields


def _policy(draft: Draft, issue: Json) -> Json | None:
    """A stage that nobody here could pass goes to the board."""
    policy = issue.get("executionPolicy") or {}
    if issue["status"] not in CLOSED:
        unused = dict.fromkeys(("monitor", "maxReviewRounds", "reviewPreset", "authorizationPolicy"))
        draft.leave_settings(issue["identifier"], policy, mode="normal", **unused)
    stages = []
    for stage in policy.get("stages") or ():
        slugs = (draft.slug("agent", each.get("agentId")) or BOARD for each in stage["participants"])
        stages.append({"type": stage["type"], "participants": list(dict.fromkeys(slugs))})
    return {"stages": stages, "commentRequired": policy.get("commentRequired", True)} if stages else None


def _add_contents(draft: Draft, issue: Json, task: Task, slug: str) -> None:
    attached = _attach(draft, issue, task)
    paths = {row_id: f"blobs/{each.sha256}" for row_id, each in attached.items()}

    def text(original: str | None) -> str:
        return _FILE_LINK.sub(lambda link: paths.get(link[1], link[0]), prose(original) or "")

    description = text(issue.get("description"))
    task.description = description[:_MAX_TEXT] or None
    if rest := description[_MAX_TEXT:]:
        draft.notes.append(f"The description of {issue['identifier']} is too long, and goes on in its first comment.")
        _add_comment(draft, task, {"authorType": "system", "createdAt": issue["createdAt"]}, rest)
    positions = {}
    for comment in issue["comments"]:
        if not comment.get("deletedAt") and (body := text(comment["body"])):
            positions[comment["id"]] = len(task.comments)
            _add_comment(draft, task, comment, body)
    for row in issue["attachments"]:
        if row["id"] in attached:
            attached[row["id"]].comment_index = positions.get(row.get("issueCommentId"))
    for row in issue["documents"]:
        body, path = text(row["body"]), f"tasks/{slug}/documents/{row['key']}.md"
        if len(task.documents) == MAX_DOCUMENTS or len(body) > MAX_DOCUMENT_CHARS:
            draft.leave("documents", _TOO_MANY)
            continue
        task.documents.append(draft.fit(Document, issue["identifier"], taken_from(row, "key title") | {"path": path}))
        draft.package.files[path] = File(body.encode())
        draft.leave("documents' revisions", "Only the latest is copied.", row["latestRevisionNumber"] - 1)


def _add_comment(draft: Draft, task: Task, row: Json, body: str) -> None:
    agent = draft.any_agent(row.get("authorAgentId"))
    fields = taken_from(row, "authorType createdAt") | {"authorAgentSlug": agent}
    fields["authorName"] = None if agent else draft.seen.people.get(row.get("authorUserId") or "")
    parts = (body[start : start + _MAX_TEXT] for start in range(0, len(body), _MAX_TEXT))
    task.comments += [draft.fit(Comment, task.name, fields | {"body": part}) for part in parts if part.strip()]


def _attach(draft: Draft, issue: Json, task: Task) -> dict[str, Attachment]:
    """Its attachments, and the images that were pasted into its texts. Returns them by their ids in Paperclip."""
    names = {row["id"]: row.get("originalFilename") for row in issue["attachments"]}
    names |= {asset_id: None for text in texts_of(issue) for asset_id in PASTED.findall(text)}
    attached: dict[str, Attachment] = {}
    for row_id, name in names.items():
        if row_id not in draft.seen.contents:
            draft.leave("attachments", f"They are the largest, and one package holds {MAX_BYTES >> 20} MiB.")
        elif not (content := draft.seen.contents[row_id]) or not content.data:
            draft.leave("attachments", "Paperclip no longer has their content.")
        elif len(attached) == MAX_ATTACHMENTS:
            draft.leave("attachments", _TOO_MANY)
        else:
            file, name = File(content.data), name or f"pasted{mimetypes.guess_extension(content.media_type) or ''}"
            fields = {"sha256": file.digest, "originalFilename": name, "contentType": content.media_type}
            attached[row_id] = draft.fit(Attachment, issue["identifier"], fields)
            draft.package.files[f"blobs/{file.digest}"] = file
    task.attachments = list(attached.values())
    return attached


def _add_work_products(draft: Draft, issue: Json, task: Task) -> None:
    rows = issue.get("workProducts") or []
    draft.leave("work products", _TOO_MANY, len(rows[MAX_WORK_PRODUCTS:]))
    for row in rows[:MAX_WORK_PRODUCTS]:
        fields = taken_from(row, _PRODUCT) | {"title": draft.short(issue["identifier"], row["title"], 500)}
        for key, alone in (("url", (fields["url"], None)), ("metadata", (None, fields["metadata"]))):
            try:
                check_work_product(*alone)
            except ApiError:
                fields[key] = None
                draft.leave_setting(issue["identifier"], f"the {key} of {row['title']} is not valid here.")
        task.work_products.append(draft.fit(NewWorkProduct, issue["identifier"], fields))
