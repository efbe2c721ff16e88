import os
import re
import shlex
from pathlib import Path
from typing import Annotated

from rich.filesize import decimal
from typer import BadParameter, Option

from headcount.cli import inputs
from headcount.cli.client import login
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick, short_id
from headcount.cli.client.saving import save
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.hints import start_command
from headcount.cli.inputs import argument, flag, given, option
from headcount.cli.output.backups import REASONS, master_key_in_words, print_contents
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import counted, moment
from headcount.cli.session import Session

app = Commands()
backups = Commands("backup", "Back up the database and its files. `headcount backup` alone makes one.")
app.add_typer(backups)

BackupName = Annotated[str, argument("BACKUP", "Its short id, or the name of its file.")]

_PATH = "/instance/backups"


@backups.add("create")
def create(
    cli: Session,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="PATH", help="A file or a folder. By default the home's.", parser=_destination
        ),
    ] = None,
    with_master_key: Annotated[bool, flag("--with-master-key", "Put the key of the secrets in it too.")] = False,
    with_bucket: Annotated[bool, flag("--with-bucket", "Also copy attachments that are in a bucket.")] = False,
) -> Json:
    """Write one archive of the database and the files, whether or not the server is running."""
    from headcount.cli import home_backups  # noqa: PLC0415 - it loads the server's code

    output = output and output.expanduser().absolute()
    if with_master_key and (output is None or _is_for_another_server(cli)):
        raise Failure("--with-master-key works on the server's machine, and needs an --output to guard.")
    if output:
        home_backups.require_replaceable(output)
    # Written from here, a backup needs no room on the server's disk.
    goes_past_server = output and (with_master_key or home_backups.can_reach_database(cli.home))
    if _is_for_another_server(cli) or (cli.home.is_served() and not goes_past_server):
        made = _through_server(cli, output, with_bucket)
    else:
        made = home_backups.back_up(cli.home, output, with_master_key=with_master_key, with_bucket=with_bucket)
    cli.out.say(f"Backed up to {made['path']}")
    print_contents(cli.out, made, made["contents"])
    cli.out.paragraph(master_key_in_words(made))
    return made


def _is_for_another_server(cli: Session) -> bool:
    """As `find_server` decides, except that a home with no server running is a place to work on too."""
    if cli.options.url or cli.options.token:
        return True
    in_environment = os.environ.get("HEADCOUNT_URL") or os.environ.get("PAPERCLIP_API_URL")
    return cli.options.home is None and bool(in_environment or login.stored(cli.home))


def _through_server(cli: Session, output: Path | None, with_bucket: bool) -> Json:
    made: Json = cli.api.request("POST", _PATH, {"includeBucket": with_bucket}, timeout=None)
    if output is None:
        return made
    try:
        file = _fetch(cli, made, output)
    finally:
        cli.api.delete(f"{_PATH}/{made['id']}")
    return made | {"path": str(file), "name": file.name}


def _fetch(cli: Session, backup: Json, output: Path) -> Path:
    file = output / Path(backup["name"]).name if output.is_dir() else output
    # It has every company's data, so it is not for others to read even for a moment.
    umask = os.umask(0o077)
    try:
        save(cli.api, f"{_PATH}/{backup['id']}/content", file)
    finally:
        os.umask(umask)
    return file


@backups.add("list")
def list_backups(cli: Session, limit: inputs.Limit = 100, offset: inputs.Offset = 0) -> list[Json]:
    """List the backups in the server's folder, newest first, and say when the next is due."""
    found, status = cli.page(_PATH, limit, offset), cli.api.get(f"{_PATH}/status")
    columns: Columns = {
        "ID": lambda each: short_id(each["id"]),
        "MADE": lambda each: moment(each["createdAt"]),
        "WHY": lambda each: REASONS[each["reason"]],
        "SIZE": lambda each: decimal(each["byteSize"]),
        "VERSION": lambda each: each["version"],
    }
    cli.out.table(columns, found, empty="No backups yet. Make one with: headcount backup")
    cli.out.say()
    cli.out.facts(
        {
            "Folder": status["folder"],
            "Now": "one is being written" if status["isWriting"] else None,
            "Next daily": moment(status["nextDailyAt"]) or "none is planned",
        }
    )
    if failure := status["failure"]:
        cli.warn(f"The daily backup failed at {moment(failure['failedAt'])}. {failure['error']}")
    return found


@backups.add("download")
def download(
    cli: Session,
    name: BackupName,
    output: Annotated[Path, option("PATH", "A file or a folder. By default this folder.", "--output", "-o")] = Path(),
) -> Json:
    """Copy a backup from the server."""
    from headcount.cli import home_backups  # noqa: PLC0415 - it loads the server's code

    backup = _find(cli, name)
    home_backups.require_replaceable(output)
    cli.out.say(f"Saved {(file := _fetch(cli, backup, output))}")
    return backup | {"path": str(file.absolute())}


@backups.add("delete")
def delete(cli: Session, name: BackupName, yes: inputs.Yes = False) -> Json:
    """Remove a backup from the server's folder."""
    backup = _find(cli, name)
    cli.confirm(f"Delete the backup of {moment(backup['createdAt'])}?", yes=yes)
    reply: Json = cli.api.delete(f"{_PATH}/{backup['id']}")
    cli.out.say(f"Deleted the backup of {moment(backup['createdAt'])}.")
    return reply


def _find(cli: Session, name: str) -> Json:
    return pick("backup", name, list(cli.api.every(_PATH)))


def _destination(typed: str) -> Path:
    if typed.endswith("/") and not Path(typed).expanduser().is_dir():
        raise BadParameter(f"There is no folder {typed}.")
    return Path(typed)


@app.add("restore")
def restore(
    cli: Session,
    file: Annotated[Path, argument("FILE", "A backup.")],
    master_key_file: Annotated[Path | None, option("FILE", "The key of its secrets, as in master.key.")] = None,
    no_pause: Annotated[bool, flag("--no-pause", "Let agents go on working as soon as the server starts.")] = False,
    check: Annotated[bool, flag("--check", "Only check that the file is whole, and say what it has.")] = False,
) -> Json:
    """Fill an empty home from a backup, and an empty database if DATABASE_URL names one."""
    from headcount.cli import home_backups  # noqa: PLC0415 - it loads the server's code

    if cli.options.url:
        raise Failure("A restore works on a home of this machine, and not through a server. Name one with --home.")
    if check:
        result = home_backups.inspect(cli.home, file, master_key_file)
        cli.out.say(f"{file} is whole, and this version of Headcount can restore it.")
    else:
        result = home_backups.restore(cli.home, file, master_key_file, pause=not no_pause)
        cli.out.say(f"Restored into {cli.home.path}" + (" and DATABASE_URL" if os.environ.get("DATABASE_URL") else ""))
    print_contents(cli.out, result["backup"], result["contents"])
    if not check:
        _say_what_follows(cli, result)
    if not result["hasMasterKey"]:
        cli.warn(
            f"Its secrets need their master key. Put that in {cli.home.master_key_file} or HEADCOUNT_MASTER_KEY "
            "before the server starts. If it is lost, start with --lost-master-key and give each secret a new value."
        )
    return result


def _say_what_follows(cli: Session, result: Json) -> None:
    cli.out.say()
    if result["migrations"]:
        cli.out.say(f"The database was brought up to date with {counted(len(result['migrations']), 'migration')}.")
    if result["skippedTables"]:
        cli.out.say(f"These tables are not Headcount's, and were left out: {', '.join(result['skippedTables'])}.")
    if result["interruptedRuns"]:
        cli.out.say(f"{counted(result['interruptedRuns'], 'live run')} ended as interrupted, and will be tried again.")
    cli.out.say("This home has its own owner's token, which `headcount token` prints. Other keys work as before.")
    if result["isPaused"]:
        cli.out.say("Headcount is paused, since open work may have been done after the backup. Look, and then resume.")
    at_home = "" if cli.options.home is None else f" --home {shlex.quote(str(cli.home.path))}"
    cli.out.raw(f"\n  {start_command(cli.home)}\n" + (f"  headcount resume{at_home}\n" if result["isPaused"] else ""))


@app.add("retention")
def retention(
    cli: Session,
    daily_backups: Annotated[
        int | None, Option(min=0, max=365, metavar="N", help="How many to keep. 0 makes none.")
    ] = None,
    run_log_days: Annotated[str | None, option("DAYS", "How long to keep a run's raw log, or forever.")] = None,
) -> Json:
    """Show or change how many daily backups are kept, and for how long run logs are."""
    if not (run_log_days is None or run_log_days == "forever" or re.fullmatch("[0-9]{1,9}", run_log_days)):
        raise Failure("--run-log-days takes a number of days, or forever.")
    days = run_log_days and (inputs.NULL if run_log_days == "forever" else int(run_log_days))
    body, path = given(dailyBackups=daily_backups, runLogDays=days), "/instance/retention"
    kept: Json = cli.api.patch(path, body) if body else cli.api.get(path)
    cli.out.facts(
        {
            "Daily backups": f"the last {kept['dailyBackups']}" if kept["dailyBackups"] else "off",
            "Run logs": counted(kept["runLogDays"], "day") if kept["runLogDays"] else "forever",
        }
    )
    return kept
