from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import flag, long_text, option
from headcount.cli.session import Session

app = Commands()


@app.add("migrate")
def migrate(
    cli: Session,
    source: Annotated[str, option("URL", "The address of a running Paperclip.", "--from")],
    from_token: Annotated[
        str | None,
        Option(
            metavar="TOKEN", envvar="HEADCOUNT_FROM_TOKEN", help="A board token of that Paperclip, if it needs one."
        ),
    ] = None,
    from_token_file: Annotated[Path | None, option("FILE", "Read that token from a file, or - for stdin.")] = None,
    name: Annotated[str | None, option("NAME", "What to call the company here.", "--name")] = None,
    dry_run: Annotated[bool, flag("--dry-run", "Say what would come over, and keep none of it.")] = False,
    save: Annotated[Path | None, option("DIR", "Write the package to a new folder, and import nothing.")] = None,
) -> Json:
    """Copy a company from Paperclip, with its goals, budgets and cost history.

    --company chooses among Paperclip's. Nothing changes there, and nothing starts here before `headcount set-up`.
    """
    from headcount.cli.migration import steps  # noqa: PLC0415 - it loads the package format, which --help does not need
    from headcount.cli.migration.paperclip import Paperclip  # noqa: PLC0415

    if dry_run and save:
        raise Failure("Give --dry-run or --save, not both.")
    if name is not None and not name.strip():
        raise Failure("--name cannot be blank.")
    token = long_text(None, from_token_file) if from_token_file else from_token
    with closing(Paperclip(source, token)) as paperclip:
        if save:
            return steps.save(cli, paperclip, name, save)
        return steps.copy(cli, paperclip, name, dry_run=dry_run)
