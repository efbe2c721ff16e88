import sys
from typing import Annotated

import typer
from typer import Option

from headcount.base.money import format_dollars
from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, budget_cents, given, long_text, option, run_count
from headcount.cli.output import words
from headcount.cli.output.caveats import print_caveats
from headcount.cli.output.printer import Columns
from headcount.cli.output.unattended import paused
from headcount.cli.session import Session

app = Commands("company", "Start, change and choose companies.")

CompanyName = Annotated[str | None, argument("COMPANY", "A name or an issue prefix. By default the current one.")]

_APPROVED = {
    "requireBoardApprovalForNewAgents": "hires",
    "requireBoardApprovalForStrategy": "strategies",
    "requireBoardApprovalForOrgChanges": "changes to the org chart",
}


@app.add("list")
def list_companies(cli: Session, limit: inputs.Limit = 100, offset: inputs.Offset = 0) -> list[Json]:
    """List the companies. A star marks the current one."""
    companies = cli.page("/companies", limit, offset)
    stats = cli.api.get("/companies/stats", limit=limit, offset=offset)
    companies = [company | stats.get(company["id"], {}) for company in companies]
    current = cli.names.current_company() or {}
    columns: Columns = {
        "": lambda company: "*" if company["id"] == current.get("id") else None,
        "COMPANY": lambda company: company["name"],
        "PREFIX": lambda company: company["issuePrefix"],
        "STATUS": words.standing,
        "AGENTS": lambda company: company.get("agentCount"),
        "ISSUES": lambda company: company.get("issueCount"),
        "THIS MONTH": lambda company: _labelled_spend(cli, company),
        "BUDGET": lambda company: words.budget(company["budgetMonthlyMicros"]),
    }
    cli.out.table(columns, companies, empty='No companies. Start one with: headcount company create "My Company"')
    return companies


def _labelled_spend(cli: Session, company: Json) -> str:
    summary = cli.api.get(f"/companies/{company['id']}/costs/summary")
    spent, simulated = summary["spendMicros"], summary["simulatedMicros"]
    label = "" if not simulated else " simulated" if simulated == spent else " part simulated"
    return format_dollars(spent) + label + (" + unpriced" if summary["unpricedEvents"] else "")


@app.add("create")
def create(
    cli: Session,
    name: Annotated[str, argument("NAME", "Its first three letters will start each issue's identifier.")],
    description: inputs.Description = None,
    description_file: inputs.DescriptionFile = None,
    budget: inputs.Budget = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Start a company. Until it has a goal, its description is its mission."""
    body = given(name=name, description=long_text(description, description_file), idempotencyKey=idempotency_key)
    company: Json = cli.api.post("/companies", body | given(budgetMonthlyCents=budget_cents(budget)))
    prefix = company["issuePrefix"]
    cli.out.say(f"{words.created(company)} {company['name']}. Its issues are {prefix}-1, {prefix}-2 and so on.")
    if (cli.names.current_company() or {}).get("id") != company["id"]:
        cli.out.say(f"To make it the current company: headcount company use {prefix}")
    return company


@app.add("show")
def show(cli: Session, name: CompanyName = None) -> Json:
    """Show a company."""
    company: Json = cli.api.get(f"/companies/{cli.names.company(name)['id']}")
    cli.out.title(company["name"])
    cli.out.facts(
        {
            "Status": words.standing(company),
            "Prefix": company["issuePrefix"],
            "Started": words.moment(company["createdAt"]),
            "Runs at once": company["maxConcurrentRuns"] or "no limit",
            "Without progress": f"{words.counted(company['maxRunsWithoutProgress'], 'run')} in a row on an issue",
            "Allowance": f"{words.counted(company['runAllowance'], 'run')} from one trigger",
            "Board approves": words.listed(word for field, word in _APPROVED.items() if company[field]),
            "Requests expire": f"after {words.counted(company['approvalExpiryDays'], 'day')}",
            "This month": words.monthly_spend(company),
        }
    )
    print_caveats(cli)
    cli.out.paragraph(company["description"])
    return company


@app.add("update")
def update(
    cli: Session,
    name: CompanyName = None,
    new_name: Annotated[str | None, option("NAME", "A new name. The prefix stays.", "--name")] = None,
    description: inputs.Description = None,
    description_file: inputs.DescriptionFile = None,
    budget: inputs.Budget = None,
    max_runs: Annotated[str | None, option("N", "Runs at the same time, or none.")] = None,
    max_runs_without_progress: Annotated[
        int | None, Option(min=1, metavar="N", help="Runs in a row with no progress, before an issue is held.")
    ] = None,
    allowance: Annotated[int | None, Option(min=1, metavar="N", help="Runs that may follow from one trigger.")] = None,
    approve_hires: Annotated[
        bool | None, Option("--approve-hires/--no-approve-hires", help="Whether a hire needs the board.")
    ] = None,
    approve_strategy: Annotated[
        bool | None, Option("--approve-strategy/--no-approve-strategy", help="Whether a strategy does.")
    ] = None,
    approve_org: Annotated[
        bool | None, Option("--approve-org/--no-approve-org", help="Whether a manager's change to its team does.")
    ] = None,
    approval_days: Annotated[
        int | None, Option(min=1, max=365, metavar="N", help="Days until an undecided request expires.")
    ] = None,
) -> Json:
    """Change a company, its limits, or what needs approval."""
    body = given(
        name=new_name,
        description=long_text(description, description_file),
        budgetMonthlyCents=budget_cents(budget),
        maxConcurrentRuns=run_count("--max-runs", max_runs),
        maxRunsWithoutProgress=max_runs_without_progress,
        runAllowance=allowance,
        requireBoardApprovalForNewAgents=approve_hires,
        requireBoardApprovalForStrategy=approve_strategy,
        requireBoardApprovalForOrgChanges=approve_org,
        approvalExpiryDays=approval_days,
    )
    company: Json = cli.api.patch(f"/companies/{cli.names.company(name)['id']}", body)
    cli.out.say(f"Updated {company['name']}.")
    return company


@app.add("pause")
def pause(cli: Session, name: CompanyName = None, now: inputs.Now = False) -> Json:
    """Let running runs finish, and start no more."""
    path = f"/companies/{cli.names.company(name)['id']}"
    company: Json = cli.api.post(f"{path}/pause", {"mode": "stop" if now else "drain"})
    cli.out.say(paused(company["name"], now=now))
    return company


@app.add("resume")
def resume(cli: Session, name: CompanyName = None) -> Json:
    """Undo a pause or an archive."""
    stored = cli.names.company(name)
    path = f"/companies/{stored['id']}"
    is_archived = stored["status"] == "archived"
    company: Json = cli.api.patch(path, {"status": "active"}) if is_archived else cli.api.post(f"{path}/resume")
    cli.out.say(f"{company['name']} is {words.standing(company).text}.")
    return company


@app.add("archive")
def archive(cli: Session, name: CompanyName = None) -> Json:
    """Stop all of a company's work, and keep its records."""
    company: Json = cli.api.post(f"/companies/{cli.names.company(name)['id']}/archive")
    cli.out.say(f"Archived {company['name']}. To undo this: headcount company resume {company['issuePrefix']}")
    return company


@app.add("delete")
def delete(
    cli: Session,
    name: Annotated[str, argument("COMPANY", "A name or an issue prefix.")],
    yes: inputs.Yes = False,
) -> Json:
    """Delete a company for good, with its history, files and worktrees. `archive` can be undone, and this cannot."""
    company = cli.names.company(name)
    prefix = company["issuePrefix"]
    if not yes:
        if not _is_at_terminal():
            raise Failure(f"Deleting {company['name']} cannot be undone. Add --yes to go ahead.")
        cli.out.note(f"This deletes {company['name']} with all of its tasks, history, costs, files and worktrees.")
        if typer.prompt(f"Type {prefix} to go ahead", err=True).strip().upper() != prefix:
            raise Failure("Nothing was deleted.")
    reply: Json = cli.api.request("DELETE", f"/companies/{company['id']}", timeout=None)
    cli.out.say(f"Deleted {company['name']}. Backups that were made earlier still have it.")
    return reply


def _is_at_terminal() -> bool:
    return sys.stdin.isatty()


@app.add("use")
def use(cli: Session, name: Annotated[str, argument("COMPANY", "A name or an issue prefix.")]) -> Json:
    """Choose the company that other commands mean."""
    company = cli.names.company(name)
    cli.names.choose(company)
    cli.out.say(f"Now using {company['name']}.")
    return company
