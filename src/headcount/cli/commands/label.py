from collections.abc import Sequence
from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick
from headcount.cli.command import Commands
from headcount.cli.inputs import IssueName, argument, given, option
from headcount.cli.output.words import created, listed
from headcount.cli.session import Session

app = Commands("label", "Label issues.")

GREY = "#6b7280"

Name = Annotated[str, argument("LABEL", "A name, or the start of one.")]
Names = Annotated[list[str], argument("LABEL...", "Names, or their starts.")]
Color = Annotated[str | None, option("#RRGGBB", "Its colour in the app.")]


@app.add("list")
def list_labels(cli: Session) -> list[Json]:
    """List the company's labels."""
    labels = _all(cli)
    cli.out.table({"NAME": lambda each: each["name"], "COLOUR": lambda each: each["color"]}, labels, empty="No labels.")
    return labels


@app.add("create")
def create(
    cli: Session,
    name: Annotated[str, argument("NAME", "Up to 48 characters.")],
    color: Color = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Make a label."""
    body = given(name=name, color=_color(color) or GREY, idempotencyKey=idempotency_key)
    label: Json = cli.api.post(f"{cli.names.company_path}/labels", body)
    cli.out.say(f'{created(label)} the label "{label["name"]}".')
    return label


@app.add("update")
def update(
    cli: Session, label: Name, name: Annotated[str | None, option("NAME", "A new name.")] = None, color: Color = None
) -> Json:
    """Rename or recolour a label."""
    changed: Json = cli.api.patch(f"/labels/{label_ids(cli, [label])[0]}", given(name=name, color=_color(color)))
    cli.out.say(f'Updated the label "{changed["name"]}".')
    return changed


@app.add("delete")
def delete(cli: Session, name: Name, yes: inputs.Yes = False) -> Json:
    """Delete a label, and take it off every issue."""
    label = pick("label", name, _all(cli))
    cli.confirm(f'Delete the label "{label["name"]}" from every issue?', yes=yes)
    cli.api.delete(f"/labels/{label['id']}")
    cli.out.say(f'Deleted the label "{label["name"]}".')
    return label


@app.add("add")
def add(cli: Session, name: IssueName, labels: Names) -> Json:
    """Put labels on an issue."""
    issue = cli.names.issue(name)
    return _set(cli, issue, {*issue["labelIds"], *label_ids(cli, labels)})


@app.add("remove")
def remove(cli: Session, name: IssueName, labels: Names) -> Json:
    """Take labels off an issue."""
    issue = cli.names.issue(name)
    return _set(cli, issue, set(issue["labelIds"]).difference(label_ids(cli, labels)))


def label_ids(cli: Session, names: Sequence[str]) -> list[str]:
    labels = _all(cli)
    return [pick("label", name, labels)["id"] for name in names]


def _all(cli: Session) -> list[Json]:
    return list(cli.api.every(f"{cli.names.company_path}/labels"))


def _color(typed: str | None) -> str | None:
    """A shell takes a bare # for a comment, so it may be left out."""
    return typed and "#" + typed.removeprefix("#")


def _set(cli: Session, issue: Json, ids: set[str]) -> Json:
    changed: Json = cli.api.patch(f"/issues/{issue['id']}", {"labelIds": list(ids)})
    names = listed(label["name"] for label in changed["labels"])
    cli.out.say(f"{issue['identifier']} is labelled {names}." if names else f"{issue['identifier']} has no labels.")
    return changed
