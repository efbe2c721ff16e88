from typing import Annotated

from typer import Option

from headcount.base.money import format_dollars, from_cents
from headcount.cli.client.api import LARGEST_PAGE, Json
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, budget_cents, flag, given, option
from headcount.cli.output import words
from headcount.cli.output.caveats import print_caveats
from headcount.cli.output.printer import Columns
from headcount.cli.session import Session

app = Commands("budget", "Limit what may be spent in a month.")

Whose = Annotated[str | None, option("AGENT", "This agent's budget. By default the company's.", "--agent")]


@app.add("show")
def show(cli: Session) -> Json:
    """Show each budget, and how much of it is spent."""
    overview = _overview(cli)
    columns: Columns = {
        "BUDGET OF": lambda policy: policy["scopeName"] + (" (company)" if policy["scopeType"] == "company" else ""),
        "SPENT": lambda policy: format_dollars(policy["observedMicros"]),
        "LIMIT": lambda policy: words.budget(_limit(policy)),
        "USED": lambda policy: f"{int(policy['utilizationPercent'])}%" if _limit(policy) else None,
        "STATE": lambda policy: words.state(policy["status"]),
        "AT THE LIMIT": lambda policy: None if policy["hardStopEnabled"] else "work goes on",
    }
    cli.out.table(columns, overview["policies"], empty="No budgets. Set one with: headcount budget set 100")
    print_caveats(cli)
    if overview["activeIncidents"]:
        cli.out.heading("Needs a decision (headcount budget resolve)")
    for incident in overview["activeIncidents"]:
        outcome = "is stopped at" if incident["thresholdType"] == "hard" else "was warned about"
        cli.out.say(f"{incident['scopeName']} {outcome} its budget of {format_dollars(incident['limitMicros'])}.")
    return overview


def _limit(policy: Json) -> int:
    return int(policy["amountMicros"]) if policy["isActive"] else 0


def _overview(cli: Session) -> Json:
    path = f"{cli.names.company_path}/budgets/overview"
    overview: Json = cli.api.get(path, limit=LARGEST_PAGE)
    page = overview["policies"]
    while len(page) == LARGEST_PAGE:
        page = cli.api.get(path, limit=LARGEST_PAGE, offset=len(overview["policies"]))["policies"]
        overview["policies"] = overview["policies"] + page
    return overview


@app.add("set")
def set_budget(
    cli: Session,
    amount: Annotated[str, argument("DOLLARS", "Such as 50 or 12.50, or none for no limit.")],
    agent: Whose = None,
    warn_at: Annotated[int | None, option("PERCENT", "When to warn. At first, 80.")] = None,
    stop: Annotated[bool | None, Option("--stop/--no-stop", help="Whether work stops at the limit.")] = None,
) -> Json:
    """Set a monthly budget. Raising it resumes the work that it stopped."""
    cents = budget_cents(amount) or 0
    scope = cli.names.find("agent", agent) if agent is not None else cli.names.company()
    path = f"/agents/{scope['id']}" if agent else f"/companies/{scope['id']}"
    if rules := given(warnPercent=warn_at, hardStopEnabled=stop):
        policy = {"scopeType": "agent" if agent else "company", "scopeId": scope["id"], "amount": cents}
        cli.api.post(f"{cli.names.company_path}/budgets/policies", policy | rules)
        after: Json = cli.api.get(path)
    else:
        after = cli.api.patch(f"{path}/budgets", {"budgetMonthlyCents": cents})
    cli.out.say(f"The monthly budget of {after['name']} is now {words.budget(from_cents(cents))}.")
    if after["pauseReason"] == "budget":
        cli.out.say("Its work is stopped, because a budget is spent. See: headcount budget show")
    elif scope["pauseReason"] == "budget":
        cli.out.say("The work that was stopped goes on.")
    return after


@app.add("resolve")
def resolve(
    cli: Session,
    agent: Whose = None,
    raise_to: Annotated[str | None, option("DOLLARS", "Raise the budget, so that work goes on.")] = None,
    keep: Annotated[bool, flag("--keep", "Leave the budget as it is, and clear it from the inbox.")] = False,
    note: Annotated[str | None, option("TEXT", "Why, for the record.")] = None,
) -> Json:
    """Answer a budget's warning or stop."""
    if keep == (raise_to is not None):
        raise Failure("Choose one of --raise-to DOLLARS and --keep.")
    scope = cli.names.find("agent", agent) if agent is not None else cli.names.company()
    incidents = _overview(cli)["activeIncidents"]
    incident = next((each for each in incidents if each["scopeId"] == scope["id"]), None)
    if incident is None:
        others = words.listed(each["scopeName"] for each in incidents if each["scopeType"] == "agent")
        raise Failure(
            f"{scope['name']} has no open warning or stop." + (f" Add --agent for: {others}." if others else "")
        )
    cents = budget_cents(raise_to)
    body = given(action="keep_paused" if keep else "raise_budget_and_resume", amount=cents, decisionNote=note)
    resolved: Json = cli.api.post(f"{cli.names.company_path}/budget-incidents/{incident['id']}/resolve", body)
    limit = format_dollars(from_cents(cents) if cents else incident["limitMicros"])
    cli.out.say(f"The monthly budget of {scope['name']} {'stays at' if keep else 'is now'} {limit}.")
    return resolved
