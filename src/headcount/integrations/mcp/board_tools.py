"""What a person's own assistant needs, besides tasks, to run a company."""

from typing import Annotated, Literal

from msgspec import Meta

from headcount.base.http.routing import Who
from headcount.base.http.shapes import Input, JsonObject
from headcount.base.money import format_dollars
from headcount.domain.agents.model import Role
from headcount.domain.goals.model import GoalLevel
from headcount.domain.runs.model import RunStatus
from headcount.integrations.mcp import brief
from headcount.integrations.mcp.caller import Caller
from headcount.integrations.mcp.task_tools import RetryKey
from headcount.integrations.mcp.tool import InCompany, Named, Paged, Step, Toolbox, about, given, only

tool = Toolbox()

_COST_LABELS = {"agent": "agentName", "project": "projectName", "goal": "goalTitle", "issue": "issueIdentifier"}


@tool(Who.BOARD, "reads")
async def list_companies(caller: Caller) -> list[JsonObject]:
    """The companies on this server, with their spend this month."""
    return [
        only(company, "name", "status") | {"prefix": company["issuePrefix"]} | brief.monthly_spending(company)
        for company in await caller.every("/companies")
    ]


@tool(Who.BOARD, "reads")
async def dashboard(caller: Caller, arguments: Paged) -> JsonObject:
    """How a company stands, and the board's inbox: the reviews, questions, failures and budgets that need a person."""
    company = await caller.company()
    state = await caller.api.get(f"{company}/dashboard")
    items = await caller.api.get(f"{company}/inbox", limit=arguments.limit, offset=arguments.offset)
    return {
        **only(state, "agents", "tasks", "instancePausedAt"),
        "rateLimits": [only(hold, "agentNames", "until") for hold in state["holds"]],
        **brief.spending(state["costs"]["monthSpendMicros"], state["costs"]["monthBudgetMicros"]),
        "inbox": [
            only(item, "kind", "title")
            | {"detail": brief.clipped(item["detail"], 500), "task": item["issueIdentifier"], "run": item["runId"]}
            | brief.handles(item, item["kind"])
            for item in items
        ],
    }


@tool(Who.BOARD, "reads")
async def list_goals(caller: Caller, arguments: Paged) -> list[JsonObject]:
    """The company's goals, each with the one that it serves."""
    goals = await caller.all("goal")
    titles = {goal["id"]: goal["title"] for goal in goals}
    return [
        only(goal, "title", "level", "status") | {"parent": titles.get(goal["parentId"])}
        for goal in goals[arguments.offset : arguments.offset + arguments.limit]
    ]


class NewGoal(InCompany):
    title: str
    description: str | None = None
    parent: Annotated[Named | None, about("The goal that it serves.")] = None
    level: Annotated[GoalLevel | None, about("By default company, or team if it has a parent.")] = None
    owner: Annotated[Named | None, about("An agent.")] = None
    idempotency_key: RetryKey = None


@tool(Who.BOARD, "adds")
async def create_goal(caller: Caller, arguments: NewGoal) -> JsonObject:
    """Set a goal. Agents see the chain of goals above each task."""
    body = given(
        title=arguments.title,
        description=arguments.description,
        status="active",
        level=arguments.level or ("team" if arguments.parent else "company"),
        parentId=await caller.id_of("goal", arguments.parent),
        ownerAgentId=await caller.id_of("agent", arguments.owner),
        idempotencyKey=arguments.idempotency_key,
    )
    return only(await caller.api.post(f"{await caller.company()}/goals", body), "title", "level", "deduplicated")


@tool(Who.BOARD, "reads")
async def list_projects(caller: Caller, arguments: Paged) -> list[JsonObject]:
    """The company's projects."""
    projects = await caller.api.get(
        f"{await caller.company()}/projects", limit=arguments.limit, offset=arguments.offset
    )
    return [
        only(project, "name", "status", "targetDate") | {"goals": [goal["title"] for goal in project["goals"]]}
        for project in projects
    ]


class NewProject(InCompany):
    name: str
    description: str | None = None
    goal: Named | None = None
    lead: Annotated[Named | None, about("An agent.")] = None
    idempotency_key: RetryKey = None


@tool(Who.BOARD, "adds")
async def create_project(caller: Caller, arguments: NewProject) -> JsonObject:
    """Start a project, which groups tasks under a goal."""
    body = given(
        name=arguments.name,
        description=arguments.description,
        goalId=await caller.id_of("goal", arguments.goal),
        leadAgentId=await caller.id_of("agent", arguments.lead),
        idempotencyKey=arguments.idempotency_key,
    )
    return only(await caller.api.post(f"{await caller.company()}/projects", body), "name", "status", "deduplicated")


class CostReport(Paged):
    by: Literal["agent", "project", "goal", "issue", "day"] = "agent"
    since: Annotated[str | None, about("Such as 2031-03-01T00:00:00Z. By default, this month.")] = None


@tool(Who.BOARD, "reads")
async def costs(caller: Caller, arguments: CostReport) -> JsonObject:
    """What the company has spent, in all and broken down. list_agents has each agent's budget."""
    path, period = f"{await caller.company()}/costs", {"from": arguments.since}
    total = await caller.api.get(f"{path}/summary", **period)
    rows = await caller.api.get(f"{path}/by-{arguments.by}", limit=arguments.limit, offset=arguments.offset, **period)
    label = _COST_LABELS.get(arguments.by, "day")
    return {
        **brief.spending(total["spendMicros"], total["budgetMicros"]),
        "callsWithoutPrice": total["unpricedEvents"] or None,
        "parts": [{arguments.by: row[label] or "none", "spent": format_dollars(row["costMicros"])} for row in rows],
    }


class Budget(InCompany):
    monthly_cents: Annotated[int, about("0 removes the limit.")]
    agent: Annotated[Named | None, about("Leave out for the whole company.")] = None


@tool(Who.BOARD, "changes")
async def set_budget(caller: Caller, arguments: Budget) -> JsonObject:
    """Set a monthly budget. Work stops when it is spent, and raising it resumes that work."""
    agent_id = await caller.id_of("agent", arguments.agent)
    path = f"/agents/{agent_id}" if agent_id else await caller.company()
    record = await caller.api.call("PATCH", f"{path}/budgets", {"budgetMonthlyCents": arguments.monthly_cents})
    return only(record, "name", "status") | brief.monthly_spending(record)


class NewAgent(InCompany):
    name: str
    monthly_budget_cents: Annotated[int, about("0 is no limit.")]
    role: Role = "general"
    title: str | None = None
    manager: Named | None = None
    does: Annotated[str | None, about("What colleagues should hand it.")] = None
    instructions: str | None = None
    idempotency_key: RetryKey = None


@tool(Who.BOARD, "changes")
async def hire_agent(caller: Caller, arguments: NewAgent) -> JsonObject:
    """Hire a Claude Code agent. Once it has a task, it runs commands on the server's machine without asking."""
    body = given(
        name=arguments.name,
        role=arguments.role,
        title=arguments.title,
        reportsTo=await caller.id_of("agent", arguments.manager),
        capabilities=arguments.does,
        adapterType="claude_local",
        adapterConfig=given(instructions=arguments.instructions),
        budgetMonthlyCents=arguments.monthly_budget_cents,
        idempotencyKey=arguments.idempotency_key,
    )
    return only(await caller.api.post(f"{await caller.company()}/agents", body), "name", "status", "deduplicated")


class Order(InCompany):
    agent: Named
    action: Literal["pause", "resume", "wake", "approve"]
    task: Annotated[Step | None, about("To wake it for.")] = None


@tool(Who.BOARD, "changes")
async def control_agent(caller: Caller, arguments: Order) -> JsonObject:
    """Pause an agent, which stops its runs; resume it; wake it for a paid run now; or approve its proposed hire."""
    payload = {"issueId": (await caller.task(arguments.task))["id"]} if arguments.task else None
    path = f"/agents/{await caller.id_of('agent', arguments.agent)}"
    if arguments.action != "wake":
        return only(await caller.api.post(f"{path}/{arguments.action}"), "name", "status", "pauseReason")
    run = await caller.api.post(f"{path}/wakeup", given(payload=payload))
    return only(run, "status", "message") if run["status"] == "skipped" else brief.run(run)


class RunFilter(Paged):
    agent: Named | None = None
    task: Step | None = None
    status: RunStatus | None = None


@tool(Who.BOARD, "reads")
async def list_runs(caller: Caller, arguments: RunFilter) -> list[JsonObject]:
    """Agents' runs, newest first."""
    query = {
        "issueId": arguments.task and (await caller.task(arguments.task))["id"],
        "agentId": await caller.id_of("agent", arguments.agent),
        **arguments.given(without=("company", "agent", "task")),
    }
    return [brief.run(run) for run in await caller.api.get(f"{await caller.company()}/heartbeat-runs", **query)]


class OnRun(Input):
    run: Step


class RunRange(OnRun):
    after_step: Annotated[int, Meta(ge=0)] = 0


@tool(Who.BOARD, "reads")
async def get_run(caller: Caller, arguments: RunRange) -> JsonObject:
    """How a run ended, and up to 50 steps of what it did."""
    run = await caller.api.get(f"/heartbeat-runs/{arguments.run}")
    events = await caller.api.get(f"/heartbeat-runs/{arguments.run}/events", afterSeq=arguments.after_step, limit=50)
    return brief.run(run) | {
        "result": brief.clipped((run["resultJson"] or {}).get("summary") or run["stdoutExcerpt"], 4000),
        "steps": [
            f"{event['seq']} {event['eventType']}: {brief.clipped(event['message'], 300)}"
            for event in events
            if event["eventType"] != "usage"
        ],
        "moreAfterStep": events[-1]["seq"] if len(events) == 50 else None,
    }


@tool(Who.BOARD, "changes")
async def cancel_run(caller: Caller, arguments: OnRun) -> JsonObject:
    """Stop a run. Its task is blocked until someone moves it."""
    return brief.run(await caller.api.post(f"/heartbeat-runs/{arguments.run}/cancel"))
