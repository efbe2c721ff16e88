import shlex
from typing import Annotated

from headcount.base.money import format_dollars
from headcount.base.names import shorten
from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.command import Commands
from headcount.cli.commands import agent_keys, agent_permissions, agent_revisions, agent_sessions
from headcount.cli.commands.adapter import print_report
from headcount.cli.commands.agent_options import AgentOptions
from headcount.cli.commands.variables import describe_variables
from headcount.cli.inputs import AgentName, argument, flag, given, option
from headcount.cli.output import budgets, costs, permissions, words
from headcount.cli.output.caveats import print_caveats
from headcount.cli.output.printer import Cell, Columns
from headcount.cli.output.unattended import why_facts
from headcount.cli.session import Session

_CREDENTIALS = ("authToken", "password", "deviceToken", "devicePrivateKeyPem")

app = Commands("agent", "Hire, change, pause and wake agents.")
app.add_typer(agent_keys.app)
app.add_typer(agent_sessions.app)
app.add_typer(agent_permissions.app)
app.add_typer(agent_revisions.app)


@app.add("list")
def list_agents(cli: Session, limit: inputs.Limit = 100, offset: inputs.Offset = 0) -> list[Json]:
    """List the agents, without terminated ones."""
    agents = cli.page(f"{cli.names.company_path}/agents", limit, offset)
    spent = {} if cli.out.as_json else _spent_this_month(cli)
    columns: Columns = {
        "AGENT": lambda agent: agent["name"],
        "ROLE": lambda agent: words.spoken(agent["role"]),
        "STATUS": words.standing,
        "MANAGER": lambda agent: cli.names.name("agent", agent["reportsTo"]) or "the board",
        "THIS MONTH": lambda agent: spent.get(agent["id"], format_dollars(0)),
        "BUDGET": lambda agent: words.budget(agent["budgetMonthlyMicros"]),
        "BOUND": budgets.bound,
    }
    cli.out.table(columns, agents, empty="No agents. Hire one with: headcount agent create NAME --adapter claude_local")
    print_caveats(cli)
    return agents


@app.add("create", options=AgentOptions)
def create(
    cli: Session,
    name: Annotated[str, argument("NAME", "What colleagues call it.")],
    options: AgentOptions,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Hire an agent. An agent's own hire waits for the board's approval."""
    body = given(name=name, idempotencyKey=idempotency_key) | options.body(cli, {})
    if cli.names.caller["agentId"]:
        hire = cli.api.post(f"{cli.names.company_path}/agent-hires", body)
        agent: Json = hire["agent"] | given(deduplicated=hire.get("deduplicated"))
    else:
        agent = cli.api.post(f"{cli.names.company_path}/agents", body)
    cli.out.say(f"{words.created(agent)} {agent['name']}, who reports to {_managers(agent)[0]}.")
    if agent["status"] == "pending_approval":
        cli.out.say("It starts work when the board approves.")
    elif agent["adapterType"] == "external":
        cli.out.say(f"It connects with a key. Make one with: headcount agent keys create {agent['urlKey']}")
    elif agent["adapterType"] == "process" and not agent["adapterConfig"].get("command"):
        cli.warn("it has nothing to run yet. Give it --command or --adapter with `headcount agent update`.")
    return agent


@app.add("show")
def show(cli: Session, name: AgentName) -> Json:
    """Show an agent, its runtime and its spend."""
    agent: Json = cli.api.get(cli.names.path("agent", name))
    runtime, timer = agent["runtimeConfig"], cli.api.get(f"/agents/{agent['id']}/timer")
    heartbeat, cheap = runtime.get("heartbeat", {}), runtime.get("modelProfiles", {}).get("cheap", {})
    held_by = agent["escalationId"] and short_id(agent["escalationId"])
    only_in = agent["permissions"]["projectIds"]
    cli.out.title(agent["name"])
    cli.out.facts(
        {
            "Role": words.spoken(agent["role"]),
            "Title": agent["title"],
            "Status": words.standing(agent),
            "Problem": agent["errorReason"],
            "Held": held_by and f"Its runs wait. See: headcount escalation show {held_by}",
            "Reports to": ", then ".join(_managers(agent)),
            "May": permissions.held(agent["permissions"]),
            "Projects": None if only_in is None else permissions.projects(cli, only_in),
            "Last run": words.moment(agent["lastHeartbeatAt"]),
            "Last contact": words.moment(agent["lastContactAt"]),
            "Runs at once": heartbeat.get("maxConcurrentRuns"),
            "Wakes": None
            if heartbeat.get("wakeOnDemand", True)
            else "only on its timer"
            if timer["intervalSec"]
            else "never",
            "Timer": _timer(timer, when_idle=heartbeat.get("wakeWhenIdle")),
            "Context": runtime.get("contextMode"),
            "Cheap model": cheap.get("model") or cheap["adapterConfig"].get("model") if cheap.get("enabled") else None,
            "Account": runtime.get("account"),
            "Pool": runtime.get("pool"),
            "Adapter": agent["adapterType"],
            **_settings(cli, agent["adapterConfig"]),
            "This month": words.monthly_spend(agent) if agent["spentMonthlyMicros"] else _without_cost(cli, agent),
            "Bound": budgets.bound_explained(agent) + _way_to_ceiling(cli, agent),
        }
    )
    print_caveats(cli, agentId=agent["id"])
    cli.out.paragraph(agent["capabilities"])
    return agent | {"timer": timer}


def _spent_this_month(cli: Session) -> dict[str, str]:
    return {
        row["agentId"]: costs.cost_or_list(row) for row in cli.api.every(f"{cli.names.company_path}/costs/by-agent")
    }


def _timer(timer: Json, *, when_idle: bool) -> str | None:
    if timer["state"] == "off":
        return None
    outlook = timer["message"] if timer["state"] == "skipping" else f"Next tick: {words.moment(timer['dueAt'])}"
    return f"every {words.interval(timer['intervalSec'])}{', even with nothing to do' if when_idle else ''}\n{outlook}"


def _without_cost(cli: Session, agent: Json) -> str:
    total = cli.api.get(f"{cli.names.company_path}/costs/summary", agentId=agent["id"])
    return costs.cost(total) if total["unpricedEvents"] else words.monthly_spend(agent)


def _way_to_ceiling(cli: Session, agent: Json) -> str:
    """Only the board can give it one."""
    if agent["spendBound"] == "ceiling" or cli.names.caller["agentId"]:
        return ""
    adapters = cli.api.get("/adapters")
    if any(each["capabilities"]["gatewayProviders"] for each in adapters if each["type"] == agent["adapterType"]):
        return f"\nFor a ceiling: headcount agent update {agent['urlKey']} --model-account NAME"
    return "\nA ceiling needs a runtime that takes a model account."


def _account_name(cli: Session, account_id: str | None) -> str | None:
    """Only the board can read an account."""
    if not account_id:
        return None
    return "set" if cli.names.caller["agentId"] else str(cli.api.get(f"/model-accounts/{account_id}")["name"])


def _managers(agent: Json) -> list[str]:
    return [*(manager["name"] for manager in agent["chainOfCommand"]), "the board"]


def _settings(cli: Session, config: Json) -> dict[str, Cell]:
    rest = dict(config)
    line = [rest.pop("command", ""), *rest.pop("args", ()), *rest.pop("extraArgs", ())]
    return {
        "Command": shlex.join(line if line[0] else line[1:]),
        "Folder": rest.pop("cwd", None),
        "Model account": _account_name(cli, rest.pop("modelAccountId", None)),
        "Variables": describe_variables(cli, rest.pop("env", {})),
        "URL": rest.pop("url", None),
        "Headers": describe_variables(cli, rest.pop("headers", {})),
        "Signing secret": "set" if rest.pop("signingSecret", None) else None,
        **{words.spoken(key).capitalize(): "set" for key in _CREDENTIALS if rest.pop(key, None)},
        **{words.spoken(key).capitalize(): shorten(words.literal(value), 300) for key, value in rest.items()},
    }


@app.add("update", options=AgentOptions)
def update(
    cli: Session,
    name: AgentName,
    options: AgentOptions,
    new_name: Annotated[str | None, option("NAME", "A new name.", "--name")] = None,
    replace_config: Annotated[bool, flag("--replace-config", "Drop the adapter settings not given here.")] = False,
) -> Json:
    """Change an agent. What you leave out stays as it is."""
    stored = cli.names.find("agent", name)
    body = {"replaceAdapterConfig": True, "adapterConfig": {}} if replace_config else {}
    body |= given(name=new_name) | options.body(cli, stored | {"adapterConfig": {}} if replace_config else stored)
    agent: Json = cli.api.patch(f"/agents/{stored['id']}", body)
    cli.out.say(f"Updated {agent['name']}.")
    return agent


@app.add("pause")
def pause(cli: Session, name: AgentName) -> Json:
    """Stop an agent's runs until it is resumed."""
    return _move(cli, cli.names.path("agent", name), "pause")


@app.add("resume")
def resume(cli: Session, name: AgentName) -> Json:
    """Undo a pause. Its interrupted work goes on."""
    return _move(cli, cli.names.path("agent", name), "resume")


@app.add("approve")
def approve(cli: Session, name: AgentName) -> Json:
    """Approve a proposed hire as it is now. `approval show` shows it first."""
    return _move(cli, cli.names.path("agent", name), "approve")


@app.add("terminate")
def terminate(cli: Session, name: AgentName, yes: inputs.Yes = False) -> Json:
    """End an agent for good. Its reports and open issues pass to its manager."""
    agent = cli.names.find("agent", name)
    cli.confirm(f"Terminate {agent['name']}? This cannot be undone.", yes=yes)
    return _move(cli, f"/agents/{agent['id']}", "terminate")


def _move(cli: Session, path: str, verb: str) -> Json:
    agent: Json = cli.api.post(f"{path}/{verb}")
    cli.out.say(f"{agent['name']} is now {words.standing(agent).text}.")
    return agent


@app.add("delete")
def delete(cli: Session, name: AgentName, yes: inputs.Yes = False) -> Json:
    """Delete an agent that has no history."""
    agent = cli.names.find("agent", name)
    cli.confirm(f"Delete {agent['name']}?", yes=yes)
    reply: Json = cli.api.delete(f"/agents/{agent['id']}")
    cli.out.say(f"Deleted {agent['name']}.")
    return reply


@app.add("wake")
def wake(
    cli: Session,
    name: AgentName,
    issue: Annotated[str | None, option("ISSUE", "The issue to wake it for.", "--issue")] = None,
    reason: Annotated[str | None, option("TEXT", "A line for the agent to read.")] = None,
    payload: Annotated[str | None, option("JSON", "Data for the agent, or @FILE.")] = None,
    fresh: Annotated[bool, flag("--fresh", "Do not resume its earlier conversation.")] = False,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Start a run now."""
    data = (inputs.json_object("--payload", payload) or {}) | given(issueId=cli.names.id("issue", issue))
    body = given(reason=reason, payload=data or None, forceFreshSession=fresh, idempotencyKey=idempotency_key)
    run: Json = cli.api.post(f"{cli.names.path('agent', name)}/wakeup", body)
    if run["status"] == "skipped":
        cli.out.say(f"No run was queued. {run['message']}")
        return run
    follow = f"To follow the run: headcount run log {short_id(run['id'])} --follow"
    wait = cli.api.get(f"/heartbeat-runs/{run['id']}/why")["wait"]
    if wait and wait["reason"] != "starting":
        cli.out.say(f"Woke {run['agentName']}, but the run cannot start yet. {follow}")
        cli.out.facts(why_facts(cli, {"identifier": run["issueIdentifier"]}, wait))
    else:
        cli.out.say(f"Woke {run['agentName']}. {follow}")
    return run


@app.add("test")
def test(cli: Session, name: AgentName) -> Json:
    """Check that an agent's runtime is installed and signed in."""
    return print_report(cli, cli.api.post(f"{cli.names.path('agent', name)}/test-environment"))


@app.add("signing-secret")
def signing_secret(cli: Session, name: AgentName) -> Json:
    """Give an http agent a new signing secret, and print it this once."""
    made: Json = cli.api.post(f"{cli.names.path('agent', name)}/signing-secret")
    cli.out.raw(made["value"] + "\n")
    cli.out.note("Give this to the service now. It replaces any earlier one, and is not shown again.")
    return made
