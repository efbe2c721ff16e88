from pathlib import Path
from typing import Annotated

from rich.filesize import decimal

from headcount.base.file_names import name_to_save_as
from headcount.cli import inputs
from headcount.cli.client import saving
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick, short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import IssueName, argument, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.text import one_line
from headcount.cli.output.words import moment
from headcount.cli.session import Session

app = Commands("attachment", "Attach files to issues.")

Name = Annotated[str, argument("NAME", "The file's name, the start of it, or its id.")]


@app.add("list")
def list_attachments(cli: Session, issue: IssueName) -> list[Json]:
    """List an issue's attachments."""
    attachments: list[Json] = cli.api.get(f"{cli.names.path('issue', issue)}/attachments")
    print_attachments(cli, attachments)
    return attachments


def print_attachments(cli: Session, attachments: list[Json]) -> None:
    columns: Columns = {
        "ID": lambda each: short_id(each["id"]),
        "SIZE": lambda each: decimal(each["byteSize"]),
        "ADDED": lambda each: moment(each["createdAt"]),
        "NAME": lambda each: each["originalFilename"],
    }
    cli.out.table(columns, attachments, empty="No attachments.")


@app.add("add")
def add(
    cli: Session,
    issue: IssueName,
    file: Annotated[Path, argument("FILE", "Up to 100 MiB.")],
    name: Annotated[str | None, option("NAME", "By default the file's own.")] = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Attach a file to an issue."""
    target = cli.names.issue(issue)
    # A name that is not UTF-8 on the disk cannot be sent as it is.
    name = (name or file.name).encode(errors="replace").decode()
    try:
        if file.exists() and not file.is_file():
            raise Failure(f"{file} is not a plain file.")
        with file.open("rb") as content:
            attachment: Json = cli.api.upload(f"/issues/{target['id']}/attachments", name, content, idempotency_key)
    except OSError as error:
        raise Failure(f"Cannot read {file}: {error.strerror}.") from None
    cli.out.say(f"Attached {_described(attachment)} to {target['identifier']}.")
    return attachment


@app.add("get")
def get(
    cli: Session,
    issue: IssueName,
    name: Name,
    output: Annotated[Path | None, option("FILE", "A file, a folder, or - for stdout.", "--output", "-o")] = None,
) -> Json | None:
    """Save an attachment, by default in this folder."""
    attachment = _find(cli, issue, name)
    path = f"/attachments/{attachment['id']}/content"
    if output == Path("-"):
        saving.pipe(cli.api, path)
        return None
    if output is None or output.is_dir():
        output = (output or Path()) / name_to_save_as(attachment["originalFilename"])
        # Someone else chose this name, so it replaces nothing.
        if output.exists() or output.is_symlink():
            raise Failure(f"{output} exists already. To replace it, name it with --output.")
    saving.save(cli.api, path, output)
    cli.out.raw(f"Saved {one_line(str(output))}\n")
    return attachment | {"savedAs": str(output)}


@app.add("delete")
def delete(cli: Session, issue: IssueName, name: Name, yes: inputs.Yes = False) -> Json:
    """Delete an attachment."""
    attachment = _find(cli, issue, name)
    cli.confirm(f"Delete {_described(attachment)}?", yes=yes)
    cli.api.delete(f"/attachments/{attachment['id']}")
    cli.out.say(f"Deleted {_described(attachment)}.")
    return attachment


def _find(cli: Session, issue: str, typed: str) -> Json:
    attachments = {each["id"]: each for each in cli.api.get(f"{cli.names.path('issue', issue)}/attachments")}
    named = [{"id": each["id"], "name": " ".join(each["originalFilename"].split())} for each in attachments.values()]
    return dict(attachments[pick("attachment", typed, named)["id"]])


def _described(attachment: Json) -> str:
    return f"{one_line(attachment['originalFilename'])} ({decimal(attachment['byteSize'])})"
