from typing import Annotated

from headcount.base.money import format_dollars
from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.inputs import argument, budget_cents, given, long_text, option
from headcount.cli.output import words
from headcount.cli.output.caveats import print_caveats
from headcount.cli.output.printer import Columns
from headcount.cli.session import Session

app = Commands("company", "Start, change and choose companies.")

CompanyName = Annotated[str | None, argument("COMPANY", "A name or an issue prefix. By default the current one.")]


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
) -> Json:
    """Change a company."""
    text = long_text(description, description_file)
    company = _change(cli, name, given(name=new_name, description=text, budgetMonthlyCents=budget_cents(budget)))
    cli.out.say(f"Updated {company['name']}.")
    return company


@app.add("pause")
def pause(cli: Session, name: CompanyName = None) -> Json:
    """Let running runs finish, and start no more."""
    company = _change(cli, name, {"status": "paused"})
    cli.out.say(f"Paused {company['name']}. Its running runs will finish, and no more will start.")
    return company


@app.add("resume")
def resume(cli: Session, name: CompanyName = None) -> Json:
    """Undo a pause or an archive."""
    company = _change(cli, name, {"status": "active"})
    cli.out.say(f"{company['name']} is {words.standing(company).text}.")
    return company


@app.add("archive")
def archive(cli: Session, name: CompanyName = None) -> Json:
    """Stop all of a company's work, and keep its records."""
    company: Json = cli.api.post(f"/companies/{cli.names.company(name)['id']}/archive")
    cli.out.say(f"Archived {company['name']}. To undo this: headcount company resume {company['issuePrefix']}")
    return company


@app.add("use")
def use(cli: Session, name: Annotated[str, argument("COMPANY", "A name or an issue prefix.")]) -> Json:
    """Choose the company that other commands mean."""
    company = cli.names.company(name)
    cli.names.choose(company)
    cli.out.say(f"Now using {company['name']}.")
    return company


def _change(cli: Session, name: str | None, body: Json) -> Json:
    company: Json = cli.api.patch(f"/companies/{cli.names.company(name)['id']}", body)
    return company
