from dataclasses import dataclass
from typing import Annotated

from typer import Option

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick, short_id
from headcount.cli.command import Commands
from headcount.cli.commands.attachment import print_attachments
from headcount.cli.inputs import NULL, IssueName, argument, choice, given, is_none, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import spoken, state
from headcount.cli.session import Session

app = Commands("product", "Record what work produced: links, pull requests, previews.")

TYPES = "artifact, pull-request, preview-url, branch, commit, document or runtime-service."
STATUSES = "draft, active, ready-for-review, approved, changes-requested, merged, closed, failed or archived."

Name = Annotated[str, argument("PRODUCT", "Its title, the start of it, or its id.")]


@dataclass(frozen=True, kw_only=True)
class ProductOptions:
    kind: Annotated[str | None, option("TYPE", TYPES, "--type", "-t")] = None
    # --url names the server.
    link: Annotated[str | None, option("URL", "Its http or https address, or none.")] = None
    provider: Annotated[str | None, option("NAME", "Where it lives, such as github.")] = None
    status: Annotated[str | None, option("STATUS", STATUSES, "--status", "-s")] = None
    summary: Annotated[str | None, option("TEXT", "A few words about it.")] = None
    primary: Annotated[bool | None, Option("--primary/--not-primary", help="The main one of its type.")] = None

    def body(self) -> Json:
        return given(
            type=choice(self.kind),
            url=NULL if self.link is not None and is_none(self.link) else self.link,
            provider=self.provider,
            status=choice(self.status),
            summary=self.summary,
            isPrimary=self.primary,
        )


@app.add("list")
def list_products(cli: Session, issue: IssueName) -> list[Json]:
    """List an issue's work products."""
    products = _all(cli, issue)
    print_products(cli, products)
    return products


def print_products(cli: Session, products: list[Json]) -> None:
    columns: Columns = {
        "ID": lambda each: short_id(each["id"]),
        "TYPE": lambda each: spoken(each["type"]),
        "STATUS": lambda each: state(each["status"]),
        "TITLE": lambda each: each["title"],
        "LINK": lambda each: each["url"],
    }
    cli.out.table(columns, products, empty="No work products.")


@app.add("add", options=ProductOptions)
def add(
    cli: Session,
    issue: IssueName,
    title: Annotated[str, argument("TITLE", "What it is.")],
    options: ProductOptions,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Record a result on an issue."""
    target = cli.names.issue(issue)
    body = given(type="artifact", provider="custom", title=title, idempotencyKey=idempotency_key) | options.body()
    product: Json = cli.api.post(f"/issues/{target['id']}/work-products", body)
    cli.out.say(f'Recorded "{product["title"]}" on {target["identifier"]}.')
    return product


@app.add("update", options=ProductOptions)
def update(
    cli: Session,
    issue: IssueName,
    name: Name,
    options: ProductOptions,
    title: Annotated[str | None, option("TEXT", "A new title.")] = None,
) -> Json:
    """Change a work product, such as its status."""
    path = f"/work-products/{pick('work product', name, _all(cli, issue))['id']}"
    product: Json = cli.api.patch(path, given(title=title) | options.body())
    cli.out.say(f'Updated "{product["title"]}": {spoken(product["status"])}.')
    return product


@app.add("delete")
def delete(cli: Session, issue: IssueName, name: Name, yes: inputs.Yes = False) -> Json:
    """Forget a work product. What it points to stays."""
    product = pick("work product", name, _all(cli, issue))
    cli.confirm(f'Delete "{product["title"]}"?', yes=yes)
    cli.api.delete(f"/work-products/{product['id']}")
    cli.out.say(f'Deleted "{product["title"]}".')
    return product


@app.add("made-by")
def made_by(
    cli: Session, run: Annotated[str, argument("RUN", "A run's id or its start, or an issue for its latest run.")]
) -> Json:
    """Show the documents, files and products that a run made."""
    made: Json = cli.api.get(f"/heartbeat-runs/{cli.names.run(run)['id']}/artefacts")
    kinds = {
        "revisions": ("Documents", _print_revisions),
        "attachments": ("Attachments", print_attachments),
        "workProducts": ("Work products", print_products),
    }
    for name, (heading, print_all) in kinds.items():
        if made[name]:
            cli.out.heading(heading)
            print_all(cli, made[name])
    if not any(made.values()):
        cli.out.say("This run made no documents, attachments or work products.")
    return made


def _print_revisions(cli: Session, revisions: list[Json]) -> None:
    columns: Columns = {
        "ISSUE": lambda each: cli.names.name("issue", each["issueId"]),
        "KEY": lambda each: each["key"],
        "REVISION": lambda each: each["revisionNumber"],
        "CHANGE": lambda each: each["changeSummary"],
    }
    cli.out.table(columns, revisions)


def _all(cli: Session, issue: str) -> list[Json]:
    return list(cli.api.every(f"{cli.names.path('issue', issue)}/work-products"))
