"""The company at a glance."""

from headcount.cli import inputs
from headcount.cli.client.api import LARGEST_PAGE, Json
from headcount.cli.command import Commands
from headcount.cli.output import words
from headcount.cli.output.caveats import print_caveats
from headcount.cli.output.printer import Columns
from headcount.cli.output.trees import branches
from headcount.cli.output.unattended import command_for_item, end_of_hold, held_agents
from headcount.cli.output.words import Styled
from headcount.cli.session import Session

app = Commands()

_NEEDS = {
    "budget_stop": Styled("budget spent", "red"),
    "budget_warning": Styled("budget low", "yellow"),
    "hire": Styled("hire", "yellow"),
    "run_failed": Styled("run failed", "red"),
    "review": Styled("review", "yellow"),
    "merge": Styled("merge", "yellow"),
    "merge_failed": Styled("not merged", "red"),
    "blocked": Styled("blocked", "red"),
    "assigned": Styled("yours", "cyan"),
    "help": Styled("needs help", "yellow"),
    "setup_failed": Styled("not set up", "red"),
    "no_progress": Styled("no progress", "red"),
    "chain_spent": Styled("out of runs", "red"),
    "chain_warning": Styled("few runs left", "yellow"),
    "set_up": Styled("set up", "yellow"),
    "routine_failed": Styled("routine", "red"),
    "notification_failed": Styled("not sent", "red"),
    "account_limit": Styled("over a limit", "red"),
}


@app.add("dashboard")
def dashboard(cli: Session) -> Json:
    """Show the company's agents, issues, runs and spend."""
    company = cli.names.company()
    board: Json = cli.api.get(f"{cli.names.company_path}/dashboard")
    agents, tasks, costs = board["agents"], board["tasks"], board["costs"]
    endings = {"succeeded": "succeeded", "failed": "failed", "stopped": "other"}
    runs = {word: sum(day[key] for day in board["runActivity"]) for word, key in endings.items()}
    staff = {"idle": agents["active"], "running": agents["running"], "paused": agents["paused"]}
    among_open = _counts({"in progress": tasks["inProgress"], "blocked": tasks["blocked"]})
    cli.out.title(company["name"])
    cli.out.facts(
        {
            "Status": None if company["status"] == "active" else words.standing(company),
            "Paused": board["instancePausedAt"] and Styled("all of Headcount: headcount resume", "yellow"),
            "On hold": "\n".join(f"{held_agents(hold)}: {end_of_hold(hold)}" for hold in board["holds"]),
            "Agents": _counts(staff | {"in error": agents["error"]}) or "none",
            "Approvals": _counts({"pending": board["pendingApprovals"]}),
            "Issues": f"{tasks['open']:,} open{f' ({among_open})' if among_open else ''}, {tasks['done']:,} done",
            "Runs": f"{_counts(runs) or 'none'} in the last two weeks",
            "Needs you": None if cli.names.caller["agentId"] else _waiting_for_the_board(cli),
            "This month": words.spend_against(costs["monthSpendMicros"], costs["monthBudgetMicros"]),
        }
    )
    print_caveats(cli)
    return board


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {label}" for label, number in counts.items() if number)


def _waiting_for_the_board(cli: Session) -> Styled:
    waiting = len(cli.api.get(f"{cli.names.company_path}/inbox", limit=LARGEST_PAGE))
    if not waiting:
        return Styled("nothing", "")
    return Styled(
        f"{words.counted(waiting, 'item')}{' or more' * (waiting == LARGEST_PAGE)}: headcount inbox", "yellow"
    )


@app.add("inbox")
def inbox(cli: Session, limit: inputs.Limit = 50, offset: inputs.Offset = 0) -> list[Json]:
    """List what needs you, as the board or as an agent."""
    if cli.names.caller["agentId"]:
        return _agent_inbox(cli, limit, offset)
    items = cli.page(f"{cli.names.company_path}/inbox", limit, offset)
    for item in items:
        need = _NEEDS.get(item["kind"]) or Styled(words.spoken(item["kind"]), "yellow")
        cli.out.say(
            f"{item['issueIdentifier'] or ''} {item['title']}".strip(), lead=Styled(f"{need.text:<14}", need.style)
        )
        cli.out.say(Styled(item["detail"] or "", "dim"), lead=" " * 14)
        if command := command_for_item(cli, item):
            cli.out.say(Styled(command, "cyan"), lead=" " * 14)
    if not items:
        cli.out.say("Nothing needs you.")
    return items


def _agent_inbox(cli: Session, limit: int, offset: int) -> list[Json]:
    issues = cli.page("/agents/me/inbox-lite", limit, offset)
    columns: Columns = {
        "ISSUE": lambda issue: issue["identifier"],
        "STATUS": lambda issue: words.state(issue["status"]),
        "PRIORITY": lambda issue: words.state(issue["priority"]),
        "WAITS FOR": _waits_for,
        "TITLE": lambda issue: issue["title"],
    }
    cli.out.table(columns, issues, empty="Nothing needs you.")
    return issues


def _waits_for(issue: Json) -> str:
    waits = {"blocker": issue["unresolvedBlockerCount"], "subtask": issue["openChildCount"]}
    return ", ".join(words.counted(number, noun) for noun, number in waits.items() if number)


@app.add("org")
def org(cli: Session) -> list[Json]:
    """Draw the org chart, with what each agent is doing."""
    roots: list[Json] = cli.api.get(f"{cli.names.company_path}/org")
    agents = {agent["id"]: agent for agent in cli.names.all("agent")}
    working_on: dict[str, list[str]] = {}
    for run in cli.api.every(f"{cli.names.company_path}/heartbeat-runs", status="running"):
        working_on.setdefault(run["agentId"], []).append(run["issueIdentifier"])
    columns: Columns = {
        "The board": lambda node: node["branch"] + node["name"],
        "ROLE": lambda node: node["title"] or words.spoken(node["role"]),
        "STATUS": lambda node: words.standing(agents.get(node["id"], node)),
        "WORKING ON": lambda node: words.listed(working_on.get(node["id"], ())),
    }
    cli.out.table(columns, branches(roots, lambda node: node["reports"]), empty="No agents.")
    return roots
