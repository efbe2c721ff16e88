"""All that a plugin can ask of Headcount, and the capability that each call needs."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta

from headcount.base.database import Reader, Tx
from headcount.base.errors import Forbidden, NotFound, TooLarge, Unprocessable
from headcount.base.http.shapes import Input, JsonObject, Message, Page, Prose, Title, camel
from headcount.base.names import shorten
from headcount.domain.agents import store as agents
from headcount.domain.agents.model import AgentFilter
from headcount.domain.issues import comment_store, list_store
from headcount.domain.issues import store as issues
from headcount.domain.issues.create import create_issue
from headcount.domain.issues.model import (
    CommentPage,
    Issue,
    IssueDetail,
    IssueFilter,
    IssuePatch,
    NewIssue,
    Priority,
    UnblockDescriptor,
)
from headcount.domain.issues.origin import Origin, fenced, outside_notice
from headcount.domain.issues.review_model import gates_of
from headcount.domain.issues.statuses import Status
from headcount.domain.issues.update import update_issue
from headcount.domain.plugins import state_store
from headcount.domain.plugins.manifest import Capability
from headcount.domain.plugins.model import Plugin
from headcount.domain.projects import store as projects

_MAX_DESCRIPTION_CHARS = 100_000
_COMMENT = ("id", "issue_id", "author_type", "author_name", "body", "created_at")
_ISSUE = ("id", "identifier", "title", "description", "status", "priority", "project_id", "parent_id")

Key = Annotated[str, Meta(min_length=1, max_length=150)]


class StateKey(Input):
    key: Key


class StateEntry(StateKey):
    value: Any = None


class OneIssue(Input):
    issue_id: UUID


class Issues(Page):
    status: Status | None = None


class Comments(OneIssue):
    after: UUID | None = None
    limit: Annotated[int, Meta(ge=1, le=100)] = 100


class Task(Input):
    key: Key
    title: Title
    description: Prose | None = None
    outside_text: Prose | None = None
    priority: Priority = "medium"
    assignee_agent_id: UUID | None = None
    project_id: UUID | None = None
    parent_id: UUID | None = None


class Change(OneIssue):
    title: Title | None = None
    description: Prose | None = None
    status: Status | None = None
    priority: Priority | None = None
    assignee_agent_id: UUID | None = None
    blocked_until: Title | None = None


class Remark(OneIssue):
    body: Message
    key: Key | None = None


async def _now(db: Reader, plugin: Plugin, _: Input) -> object:
    return db.now


async def _get_state(db: Reader, plugin: Plugin, asked: StateKey) -> object:
    return await state_store.get(db, plugin.id, asked.key)


async def _set_state(tx: Tx, plugin: Plugin, entry: StateEntry) -> None:
    await state_store.put(tx, plugin.id, entry.key, entry.value)


async def _get_issue(db: Reader, plugin: Plugin, asked: OneIssue) -> object:
    return _shown(plugin, await _issue(db, asked.issue_id))


async def _list_issues(db: Reader, plugin: Plugin, asked: Issues) -> object:
    wanted = IssueFilter(asked.limit, asked.offset, status=asked.status, sort_field="created", sort_dir="asc")
    return [_shown(plugin, issue) for issue in await list_store.search(db, wanted)]


async def _list_comments(db: Reader, plugin: Plugin, asked: Comments) -> object:
    issue, page = await _issue(db, asked.issue_id), CommentPage("asc", asked.after, limit=asked.limit)
    return [_only(each, *_COMMENT) for each in await comment_store.list_for_issue(db, issue.id, page)]


async def _create_issue(tx: Tx, plugin: Plugin, task: Task) -> object:
    origin = Origin("plugin", f"{plugin.name}:{task.key}")
    sql = "SELECT id FROM issues WHERE company_id = $1 AND origin_kind = 'plugin' AND origin_id = $2"
    if made := await tx.value(sql, tx.company_id, origin.id):
        issue = await issues.get(tx, made)
        # What has become of it since is for a plugin that may read.
        hidden = {} if "issues.read" in plugin.granted else {"title": task.title, "description": None}
        return _shown(plugin, issue) | hidden
    description = task.description
    if task.outside_text is not None:
        parts = (outside_notice("The title and the block below"), description, fenced(task.outside_text))
        if len(description := "\n\n".join(filter(None, parts))) > _MAX_DESCRIPTION_CHARS:
            raise TooLarge(f"With its outside text, a description can have {_MAX_DESCRIPTION_CHARS} characters.")
    new = NewIssue(description=description, **task.given(without=("key", "description", "outside_text")))
    return _shown(plugin, await create_issue(tx, new, origin))


async def _update_issue(tx: Tx, plugin: Plugin, change: Change) -> object:
    issue = await _issue(tx, change.issue_id)
    values = {name: value for name, value in change.given(without=("issue_id",)).items() if value is not None}
    if not values:
        raise Unprocessable("Name something to change.")
    if action := values.pop("blocked_until", None):
        values |= {"status": "blocked", "unblock_descriptor": UnblockDescriptor("board", action)}
    elif change.status == "blocked" and not (issue.open_blockers or issue.unblock_descriptor):
        raise Unprocessable("Say in blocked_until what the board must do before the task can go on.")
    if gates_of(issue) and values.keys() & {"status", "assignee_agent_id"}:
        message = f"{issue.identifier} has checks or stages, so a plugin cannot move or reassign it."
        raise Forbidden(message, code="gates_are_set")
    if change.assignee_agent_id:
        values["assignee_user_id"] = None
    changed = (await update_issue(tx, issue.id, IssuePatch(**values))).issue
    hidden = {} if "issues.read" in plugin.granted else {"title": change.title or "", "description": None}
    return _shown(plugin, changed) | hidden


async def _comment(tx: Tx, plugin: Plugin, remark: Remark) -> object:
    issue = await _issue(tx, remark.issue_id)
    if remark.key and (made := await comment_store.by_plugin_key(tx, issue.id, remark.key)):
        return _only(made, *_COMMENT)
    comment = (await update_issue(tx, issue.id, IssuePatch(comment=remark.body))).comment
    assert comment
    if remark.key:
        await comment_store.set_plugin_key(tx, comment.id, remark.key)
    return _only(comment, *_COMMENT)


async def _list_agents(db: Reader, plugin: Plugin, page: Page) -> object:
    found = await agents.search(db, AgentFilter(page.limit, page.offset))
    return [_only(agent, "id", "name", "role", "status") for agent in found]


async def _list_projects(db: Reader, plugin: Plugin, page: Page) -> object:
    return [_only(project, "id", "name", "status") for project in await projects.list_all(db, page)]


@dataclass(frozen=True)
class Call:
    capability: Capability | None
    params: type[Input]
    handler: Callable[[Any, Plugin, Any], Awaitable[object]]
    writes: bool = False


_CALLS = {
    "now": Call(None, Input, _now),
    "state.get": Call("state", StateKey, _get_state),
    "state.set": Call("state", StateEntry, _set_state, writes=True),
    "issues.get": Call("issues.read", OneIssue, _get_issue),
    "issues.list": Call("issues.read", Issues, _list_issues),
    "comments.list": Call("issues.read", Comments, _list_comments),
    "issues.create": Call("issues.create", Task, _create_issue, writes=True),
    "issues.update": Call("issues.update", Change, _update_issue, writes=True),
    "comments.create": Call("comments.create", Remark, _comment, writes=True),
    "agents.list": Call("agents.read", Page, _list_agents),
    "projects.list": Call("projects.read", Page, _list_projects),
}


def permitted(plugin: Plugin, method: str) -> Call:
    if (call := _CALLS.get(method)) is None:
        raise NotFound(f"There is no call {shorten(method, 100)!r}.")
    if call.capability and call.capability not in plugin.granted:
        message = f"This needs the capability {call.capability}, which {plugin.name} was not granted."
        raise Forbidden(message, code="capability_required")
    return call


async def _issue(db: Reader, issue_id: UUID) -> IssueDetail:
    """Another company's id is an unknown id."""
    if not await db.value("SELECT true FROM issues WHERE id = $1 AND company_id = $2", issue_id, db.company_id):
        raise NotFound(f"There is no issue {issue_id}.")
    return await issues.get(db, issue_id)


def _shown(plugin: Plugin, issue: Issue) -> JsonObject:
    owner, _, key = (issue.origin_id or "").partition(":")
    is_own = issue.origin_kind == "plugin" and owner == plugin.name
    return _only(issue, *_ISSUE, "assignee_agent_id") | {"key": key if is_own else None}


def _only(row: object, *fields: str) -> JsonObject:
    return {camel(name): getattr(row, name) for name in fields}
