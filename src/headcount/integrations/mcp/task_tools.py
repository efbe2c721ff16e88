"""The heartbeat protocol: find a task, take it, discuss it, delegate it and report."""

from typing import Annotated

from msgspec import Meta

from headcount.base.http.routing import Who
from headcount.base.http.shapes import Input, JsonObject
from headcount.domain.issues.model import Priority
from headcount.domain.issues.statuses import Status
from headcount.integrations.mcp import brief
from headcount.integrations.mcp.api import Refusal
from headcount.integrations.mcp.caller import Caller
from headcount.integrations.mcp.tool import InCompany, Named, Paged, Step, Toolbox, about, given, only

tool = Toolbox()

RECENT_COMMENTS = 10
RECENT_DELIVERABLES = 20
MAX_RELATED = 100

Assignee = Annotated[Named | None, about("A name, me, board or none.")]
ToRole = Annotated[Named | None, about("Or the least loaded with this role.")]
Blockers = Annotated[list[Step], Meta(max_length=100)]
RetryKey = Annotated[str | None, about("Makes a repeat harmless.")]


class OnTask(Input):
    # The server's instructions say how a task is named, which is cheaper than saying it for each tool.
    task: Step


@tool(Who.CALLER, "reads")
async def whoami(caller: Caller) -> JsonObject:
    """Your role, managers, permissions and budget."""
    if not caller.agent_id:
        return {"name": "board", "role": "The people who run every company on this server."}
    me = await caller.api.get("/agents/me")
    return {
        **only(me, "name", "role", "title", "permissions"),
        "company": (await caller.api.get(await caller.company()))["name"],
        "managers": [*(manager["name"] for manager in me["chainOfCommand"]), "board"],
        **brief.monthly_spending(me),
    }


@tool(Who.AGENT, "reads")
async def inbox(caller: Caller, arguments: Paged) -> list[JsonObject]:
    """Your open tasks and the reviews asked of you, in the order to take them."""
    return [
        {
            "task": issue["identifier"],
            **only(issue, "title", "status", "priority"),
            "yourReview": issue["reviewerAgentId"] == caller.agent_id or None,
            "openBlockers": issue["unresolvedBlockerCount"] or None,
            "openSubtasks": issue["openChildCount"] or None,
        }
        for issue in await caller.api.get("/agents/me/inbox-lite", limit=arguments.limit, offset=arguments.offset)
    ]


@tool(Who.CALLER, "reads")
async def get_task(caller: Caller, arguments: OnTask) -> JsonObject:
    """A task with its goals, related tasks, deliverables and latest comments."""
    path = f"/issues/{arguments.task}"
    context = await caller.api.get(f"{path}/heartbeat-context")
    caller.enter_company_of(issue := context["issue"])
    names = await caller.agent_names()
    related = {"parents": context["ancestors"], "subtasks": context["children"], "blockedBy": issue["blockedBy"]}
    comments = await caller.api.get(f"{path}/comments", limit=RECENT_COMMENTS)
    return {
        **brief.task(issue, names),
        "createdBy": names.get(issue["createdByAgentId"])
        if issue["createdByAgentId"]
        else names.get(issue["createdByUserId"], "board"),
        "description": issue["description"],
        "waitingFor": (issue["unblockDescriptor"] or {}).get("action"),
        "mission": brief.clipped(context["mission"], 1000),
        "goals": [goal["title"] for goal in (context["goal"], *context["goalAncestors"]) if goal],
        "project": context["project"] and context["project"]["name"],
        **brief.branch(context["currentExecutionWorkspace"] or {}),
        **{kind: [brief.task(each, names) for each in issues[:MAX_RELATED]] for kind, issues in related.items()},
        "moreSubtasks": len(context["children"]) > MAX_RELATED or None,
        "documents": [only(each, "key", "title") for each in context["documentSummaries"]],
        "attachments": [
            {"name": each["originalFilename"], "path": f"/attachments/{each['id']}/content"}
            for each in context["attachments"][-RECENT_DELIVERABLES:]
        ],
        "workProducts": [
            only(each, "type", "title", "url", "status") for each in context["workProducts"][-RECENT_DELIVERABLES:]
        ],
        "comments": [
            brief.comment(each) | {"body": brief.clipped(each["body"], 2000)}
            for each in reversed(comments)
            if not each["deletedAt"]
        ],
        "earlierComments": max(context["commentCursor"]["totalComments"] - len(comments), 0) or None,
    }


class CommentRange(OnTask):
    limit: Annotated[int, Meta(ge=1, le=100)] = 20
    after: Annotated[Step | None, about("The `next` of the previous page.")] = None


@tool(Who.CALLER, "reads")
async def read_comments(caller: Caller, arguments: CommentRange) -> JsonObject:
    """A task's comments in full, newest first."""
    page = await caller.api.get(f"/issues/{arguments.task}/comments", limit=arguments.limit, after=arguments.after)
    return {
        "comments": [brief.comment(each) for each in page if not each["deletedAt"]],
        "next": page[-1]["id"] if len(page) == arguments.limit else None,
    }


class TaskFilter(Paged):
    status: Annotated[list[Status], about("By default, the open ones.")] = []
    assignee: Assignee = None
    parent: Step | None = None
    project: Named | None = None


@tool(Who.CALLER, "reads")
async def list_tasks(caller: Caller, arguments: TaskFilter) -> list[JsonObject]:
    """The company's tasks, most urgent first."""
    query = {
        "status": ",".join(arguments.status) or "backlog,todo,in_progress,in_review,blocked",
        "parentId": arguments.parent and (await caller.task(arguments.parent))["id"],
        "projectId": await caller.id_of("project", arguments.project),
    }
    if arguments.assignee:
        assignee = await caller.assignee(arguments.assignee)
        query |= given(**assignee) or dict.fromkeys(assignee, "null")
    path = f"{await caller.company()}/issues"
    issues = await caller.api.get(path, limit=arguments.limit, offset=arguments.offset, **query)
    names = await caller.agent_names()
    return [brief.task(issue, names) for issue in issues]


@tool(Who.AGENT, "adds")
async def checkout_task(caller: Caller, arguments: OnTask) -> JsonObject:
    """Take a task before you work on it. Do not retry a refusal."""
    body = {"agentId": caller.agent_id, "expectedStatuses": ["backlog", "todo", "in_progress", "blocked"]}
    return _outcome(await caller.api.post(f"/issues/{arguments.task}/checkout", body))


class NewComment(OnTask):
    body: Annotated[str, about("Markdown.")]
    idempotency_key: RetryKey = None


@tool(Who.CALLER, "adds")
async def add_comment(caller: Caller, arguments: NewComment) -> JsonObject:
    """Comment on a task, without changing its status. It starts a paid run for the assignee and for each @Name."""
    body = given(body=arguments.body, idempotencyKey=arguments.idempotency_key)
    comment = await caller.api.post(f"/issues/{arguments.task}/comments", body)
    return {"task": arguments.task, "commented": True, **only(comment, "deduplicated")}


class TaskChange(OnTask):
    status: Status | None = None
    comment: Annotated[str | None, about("What you did, where it is and how you checked it.")] = None
    title: str | None = None
    description: str | None = None
    priority: Priority | None = None
    assignee: Assignee = None
    role: ToRole = None
    blocked_by: Annotated[Blockers | None, about("Replaces the tasks that it waits for.")] = None
    ask_manager: Annotated[str | None, about("With status blocked: what you need.")] = None
    ask_board: Annotated[str | None, about("Instead, if only a person can help.")] = None
    reopen: Annotated[bool, about("Needed to move a closed task.")] = False
    revision: int | None = None


@tool(Who.CALLER, "changes")
async def update_task(caller: Caller, arguments: TaskChange) -> JsonObject:
    """Report on, review, reassign or edit a task. Status in_review asks its creator to check the work, done closes
    or accepts it, todo sends it back, and blocked needs blockedBy, askManager or askBoard."""
    if arguments.ask_manager and arguments.ask_board:
        raise Refusal("Give askManager or askBoard, not both.")
    body = given(
        **{name: getattr(arguments, name) for name in ("status", "comment", "title", "description", "priority")}
    )
    body |= given(
        revision=arguments.revision, reopen=arguments.reopen, assigneeRole=arguments.role and arguments.role.lower()
    )
    if arguments.assignee:
        await caller.task(arguments.task)
        body |= await caller.assignee(arguments.assignee)
    if arguments.blocked_by is not None:
        body["blockedByIssueIds"] = await caller.task_ids(arguments.blocked_by)
    if need := arguments.ask_manager or arguments.ask_board:
        body["unblockDescriptor"] = {"owner": "board" if arguments.ask_board else "manager", "action": need}
    return _outcome(await caller.api.call("PATCH", f"/issues/{arguments.task}", body))


class NewTask(InCompany):
    title: str
    description: Annotated[str | None, about("What is wanted, and when it is done.")] = None
    assignee: Assignee = None
    role: ToRole = None
    parent: Annotated[Step | None, about("To delegate a piece of this task.")] = None
    priority: Priority | None = None
    blocked_by: Annotated[Blockers, about("Tasks to finish first.")] = []
    project: Named | None = None
    goal: Named | None = None
    idempotency_key: RetryKey = None


@tool(Who.CALLER, "adds")
async def create_task(caller: Caller, arguments: NewTask) -> JsonObject:
    """Create a task or a subtask. Assigning it to an agent starts that agent's run."""
    parent = await caller.task(arguments.parent) if arguments.parent else None
    body = given(
        title=arguments.title,
        description=arguments.description,
        priority=arguments.priority,
        blockedByIssueIds=await caller.task_ids(arguments.blocked_by),
        projectId=await caller.id_of("project", arguments.project),
        goalId=await caller.id_of("goal", arguments.goal),
        idempotencyKey=arguments.idempotency_key,
        assigneeRole=arguments.role and arguments.role.lower(),
        **await caller.assignee(arguments.assignee or "none"),
    )
    path = f"/issues/{parent['id']}/children" if parent else f"{await caller.company()}/issues"
    return _outcome(await caller.api.post(path, body))


@tool(Who.AGENT, "changes")
async def release_task(caller: Caller, arguments: OnTask) -> JsonObject:
    """Give up a task. Say why in a comment first."""
    return _outcome(await caller.api.post(f"/issues/{arguments.task}/release"))


@tool(Who.CALLER, "reads")
async def list_agents(caller: Caller, arguments: Paged) -> list[JsonObject]:
    """What each agent does, its manager and whether it can work."""
    names, agents = await caller.agent_names(), await caller.all("agent")
    return [
        brief.agent(agent, names) | ({} if caller.agent_id else brief.monthly_spending(agent))
        for agent in agents[arguments.offset : arguments.offset + arguments.limit]
    ]


def _outcome(issue: JsonObject) -> JsonObject:
    return {"task": issue["identifier"], **only(issue, "status", "deduplicated")}
