from collections.abc import Iterable
from typing import Annotated

from typer import Option

from headcount.cli import inputs
from headcount.cli.client.api import LARGEST_PAGE, Json
from headcount.cli.client.matching import is_id, pick, short_id
from headcount.cli.command import Commands
from headcount.cli.commands.budget_options import USUAL_KIND, BudgetOptions, amount_in
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, flag, given, option
from headcount.cli.output import budgets, words
from headcount.cli.output.caveats import print_caveats
from headcount.cli.output.printer import Columns
from headcount.cli.session import Session

app = Commands("budget", "Limit cost, tokens or runs, for the company or any part of it.")


@app.add("show", options=BudgetOptions)
@app.add("list", options=BudgetOptions)
def list_budgets(cli: Session, options: BudgetOptions) -> Json:
    """List each budget, and how much of it is used."""
    overview = _overview(cli, options.named_scope(cli) | options.named_kind())
    columns: Columns = {
        "BUDGET OF": budgets.owner,
        "KIND": budgets.kind,
        "LIMIT": _limit,
        "USED": _used,
        "%": lambda policy: f"{int(policy['utilizationPercent'])}%" if _runs_down(policy) else None,
        "HELD": lambda policy: budgets.figure(policy["metric"], policy["heldAmount"]) if policy["heldAmount"] else None,
        "LEFT": lambda policy: (
            budgets.figure(policy["metric"], policy["remainingAmount"]) if _runs_down(policy) else None
        ),
        "STATE": budgets.standing,
    }
    cli.out.table(columns, overview["policies"], empty="No budgets. Set one with: headcount budget set 100")
    print_caveats(cli)
    if incidents := _standing(overview):
        cli.out.heading("Needs a decision (headcount budget resolve)")
        _print_incidents(cli, incidents)
    return overview


def _limit(policy: Json) -> str:
    if not budgets.has_limit(policy):
        return "no limit"
    parts = (policy["amount"], policy["overrideAmount"])
    return " + ".join(budgets.figure(policy["metric"], part) for part in parts if part)


def _used(policy: Json) -> str | None:
    if policy["windowKind"] == "run":
        return None
    return budgets.figure(policy["metric"], policy["observedAmount"], policy["observedMicros"])


def _runs_down(policy: Json) -> bool:
    """A cap on each run starts afresh every time."""
    return budgets.has_limit(policy) and policy["windowKind"] != "run"


def _overview(cli: Session, wanted: Json) -> Json:
    """With only the budgets and incidents whose fields are as `wanted`."""
    path, kind = f"{cli.names.company_path}/budgets/overview", wanted.get("scopeType")
    overview: Json = cli.api.get(path, limit=LARGEST_PAGE, scopeType=kind)
    page = overview["policies"]
    while len(page) == LARGEST_PAGE:
        page = cli.api.get(path, limit=LARGEST_PAGE, offset=len(overview["policies"]), scopeType=kind)["policies"]
        overview["policies"] = overview["policies"] + page
    lists = ("policies", "activeIncidents", "keptPaused")
    return overview | {name: [row for row in overview[name] if wanted.items() <= row.items()] for name in lists}


def _standing(overview: Json) -> list[Json]:
    return [*overview["activeIncidents"], *overview["keptPaused"]]


def _print_incidents(cli: Session, incidents: Iterable[Json]) -> None:
    for incident in incidents:
        kept = " You kept it paused." if incident["status"] == "dismissed" else ""
        cli.out.say(budgets.what_happened(incident) + kept, lead=words.Styled(f"{short_id(incident['id'])}  ", "dim"))


@app.add("set", options=BudgetOptions)
def set_budget(
    cli: Session,
    options: BudgetOptions,
    amount: Annotated[str | None, argument("AMOUNT", "Dollars, tokens (2m) or runs, or none for no limit.")] = None,
    warn_at: Annotated[int | None, option("PERCENT", "When to warn. At first, 80.")] = None,
    stop: Annotated[bool | None, Option("--stop/--no-stop", help="Whether work stops at the limit.")] = None,
) -> Json:
    """Set a budget: by default, the company's cost per month. Raising one resumes the work that it stopped."""
    which = options.scope(cli) | USUAL_KIND | options.named_kind()
    before = next(iter(_overview(cli, which)["policies"]), None)
    rules = given(warnPercent=warn_at, hardStopEnabled=stop)
    if amount is not None:
        limit = amount_in(which["metric"], amount)
    elif rules and before and budgets.has_limit(before):
        limit = before["amount"]
    else:
        raise Failure("Give an amount. It can be left out only to change --warn-at or --stop of a budget that exists.")
    # These two are also fields of the company and the agent, which is what their routes answer with.
    paths = {"company": cli.names.company_path, "agent": f"/agents/{which['scopeId']}"}
    holder = paths.get(which["scopeType"]) if USUAL_KIND.items() <= which.items() else None
    if holder and not rules:
        reply = cli.api.patch(f"{holder}/budgets", {"budgetMonthlyCents": limit})
        (after,) = _overview(cli, which)["policies"]
    else:
        after = cli.api.post(f"{cli.names.company_path}/budgets/policies", which | rules | {"amount": limit})
        reply = cli.api.get(holder) if holder else after
    cli.out.say(f"The {after['name']} is now {budgets.amount(after['metric'], limit) if limit else 'no limit'}.")
    if limit and not after["hardStopEnabled"]:
        cli.out.say("It only warns. Add --stop to make it stop work.")
    if after["paused"] or (holder and reply["pauseReason"] == "budget"):
        cli.out.say("Its work is stopped, because a budget is spent. See: headcount budget list")
    elif before and before["paused"]:
        cli.out.say("The work that it stopped goes on.")
    return dict(reply)


@app.add("remove", options=BudgetOptions)
def remove(cli: Session, options: BudgetOptions, yes: inputs.Yes = False) -> Json:
    """Remove a budget. The work that it stopped goes on."""
    found = _overview(cli, options.scope(cli) | options.named_kind())["policies"]
    found = [each for each in found if each["amount"]] or found
    if not found:
        raise Failure("There is no such budget. `headcount budget list` shows them.")
    if len(found) > 1:
        kinds = words.listed(map(budgets.kind, found))
        raise Failure(f"{found[0]['scopeName']} has budgets for {kinds}. Say which with --metric and --per.")
    cli.confirm(f"Remove the {found[0]['name']}?", yes=yes)
    removed: Json = cli.api.delete(f"{cli.names.company_path}/budgets/policies/{found[0]['policyId']}")
    cli.out.say(f"Removed the {removed['name']}.")
    return removed


@app.add("incidents", options=BudgetOptions)
def list_incidents(cli: Session, options: BudgetOptions) -> list[Json]:
    """List the open warnings and stops, and the stops that you kept paused."""
    incidents = _standing(_overview(cli, options.named_scope(cli) | options.named_kind()))
    _print_incidents(cli, incidents)
    cli.out.say("To answer one: headcount budget resolve ID" if incidents else "No budget needs a decision.")
    return incidents


@app.add("resolve", options=BudgetOptions)
def resolve(
    cli: Session,
    options: BudgetOptions,
    name: Annotated[str | None, argument("ID", "From `budget incidents`. Or name its budget with options.")] = None,
    raise_to: Annotated[str | None, option("AMOUNT", "Raise the budget, so that work goes on.")] = None,
    override: Annotated[str | None, option("AMOUNT", "Allow this much more, in this window only.")] = None,
    one_more_run: Annotated[bool, flag("--one-more-run", "After a cap on each run: let the next run start.")] = False,
    keep: Annotated[bool, flag("--keep", "Leave the budget as it is, and clear it from the inbox.")] = False,
    note: Annotated[str | None, option("TEXT", "Why, for the record.")] = None,
) -> Json:
    """Answer a budget's warning or stop."""
    if [raise_to is not None, override is not None, one_more_run, keep].count(True) != 1:
        raise Failure("Choose one of --raise-to AMOUNT, --override AMOUNT, --one-more-run and --keep.")
    path = f"{cli.names.company_path}/budget-incidents/{_incident_id(cli, name, options)}"
    incident = cli.api.get(path)
    if incident["runId"] and override is not None:
        raise Failure("This is a cap on each run, and that run is over. Use --one-more-run, or --raise-to AMOUNT.")
    if one_more_run and not incident["runId"]:
        raise Failure("This is not a cap on each run. Say how much more to allow, with --override AMOUNT.")
    metric, typed = incident["metric"], override if raise_to is None else raise_to
    amount = None if typed is None else amount_in(metric, typed)
    if amount == 0:
        raise Failure("Give an amount. To lift the limit altogether, use `headcount budget remove`.")
    action = "keep_paused" if keep else "override_once" if raise_to is None else "raise_budget_and_resume"
    resolved: Json = cli.api.post(f"{path}/resolve", given(action=action, amount=amount, decisionNote=note))
    outcome = f"stays at {budgets.amount(metric, incident['budget']['amount'])}"
    if one_more_run:
        outcome += ", and the next run may start"
    elif amount:
        more = budgets.amount(metric, amount)
        outcome = f"{outcome}, with {more} more allowed this once" if raise_to is None else f"is now {more}"
    cli.out.say(f"The {incident['name']} {outcome}.")
    return resolved


def _incident_id(cli: Session, typed: str | None, options: BudgetOptions) -> str:
    if typed is not None and is_id(typed):
        return typed
    incidents = _standing(_overview(cli, {}))
    if typed is not None:
        return str(pick("incident", typed, [{"id": each["id"]} for each in incidents])["id"])
    wanted = options.scope(cli) | options.named_kind()
    found = [each for each in incidents if wanted.items() <= each.items()]
    if len(found) == 1:
        return str(found[0]["id"])
    if found:
        lines = "\n".join(f"  {short_id(each['id'])}  {budgets.what_happened(each)}" for each in found)
        raise Failure(f"That fits more than one incident. Give the id of one:\n{lines}")
    agents = words.listed(dict.fromkeys(each["scopeName"] for each in incidents if each["scopeType"] == "agent"))
    others = f" Add --agent for: {agents}." if agents else " See: headcount budget incidents" if incidents else ""
    whose = "The company's budget" if wanted["scopeType"] == "company" else "That budget"
    raise Failure(f"{whose} has no open warning or stop.{others}")
