import os
from base64 import b64decode, b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from headcount.base.errors import ApiError
from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, flag, given, option
from headcount.cli.output.packages import counted, print_needs
from headcount.cli.output.printer import Columns
from headcount.cli.session import Session

app = Commands()

_PARTS = ("company", "agents", "projects", "routines", "skills", "issues")
# An export writes all of these, so whatever else is in them is out of date.
_EXPORTED_FOLDERS = ("agents", "teams", "projects", "tasks", "skills", "blobs")
_PLANS = {"agent": "agentPlans", "project": "projectPlans", "routine": "routinePlans", "skill": "skillPlans"}
_PLANS |= {"goal": "goalPlans", "task": "issuePlans"}
_SHOWN_OF_A_KIND = 30

Without = Annotated[list[str] | None, option("PART", f"Leave out {', '.join(_PARTS)}. May be repeated.", "--without")]


@app.add("starters")
def starters(cli: Session) -> list[Json]:
    """List the companies that come with Headcount."""
    found: list[Json] = cli.api.get("/starters")
    columns: Columns = {"STARTER": lambda each: each["slug"], "AGENTS": lambda each: len(each["agents"])}
    cli.out.table({**columns, "ABOUT": lambda each: each["description"]}, found)
    cli.out.say("Start one with: headcount import STARTER --starter")
    return found


@app.add("import")
def import_package(
    cli: Session,
    source: Annotated[str, argument("SOURCE", "A folder, a zip or a git address.")],
    starter: Annotated[bool, flag("--starter", "SOURCE is one that `headcount starters` lists.")] = False,
    ref: Annotated[str | None, option("REF", "A branch, tag or commit of the repository.", "--ref")] = None,
    path: Annotated[str | None, option("DIR", "The package's folder in the repository.", "--path")] = None,
    name: Annotated[str | None, option("NAME", "What to call the new company.", "--name")] = None,
    into: Annotated[str | None, option("COMPANY", "Add to this company, and start no new one.", "--into")] = None,
    on_collision: Annotated[str, option("HOW", "For what it has already: rename, skip or replace.")] = "rename",
    agent: Annotated[list[str] | None, option("SLUG", "Only this agent. May be repeated.", "--agent")] = None,
    without: Without = None,
    fetch_skills: Annotated[bool, flag("--fetch-skills", "Fetch skills that only point at their content.")] = False,
    dry_run: Annotated[bool, flag("--dry-run", "Only show what would change.")] = False,
    yes: inputs.Yes = False,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Import a company package. Nothing in it starts until `headcount set-up`."""
    if cli.options.company != os.environ.get("HEADCOUNT_COMPANY") and not into:
        raise Failure("An import starts a new company. To add to one, name it with --into in place of --company.")
    if name and into:
        raise Failure("--name is for a new company, so it cannot go with --into.")
    target = (
        {"mode": "existing_company", "companyId": cli.names.company(into)["id"]} if into else given(newCompanyName=name)
    )
    body = {
        "source": {"type": "starter", "slug": source} if starter else _source(cli, source, ref, path),
        "target": target,
    }
    body |= given(include=_include(without), agents=agent, collisionStrategy=on_collision, fetchSkills=fetch_skills)
    preview: Json = cli.api.post("/companies/import/preview", body)
    if preview["errors"]:
        raise Failure("Nothing was imported.\n" + "\n".join(preview["errors"]))
    _print_preview(cli, preview)
    if dry_run:
        return preview
    cli.confirm("Import it?", yes=yes)
    result: Json = cli.api.post(
        "/companies/import", body | given(digest=preview["digest"], idempotencyKey=idempotency_key)
    )
    company = result["company"]
    cli.out.say(f"Imported {counted(result['counts'])} into {company['name']} ({company['issuePrefix']}).")
    if updated := sum(each["action"] == "update" for key in _PLANS.values() for each in preview["plan"][key]):
        cli.out.say(f"Updated {updated:,} that it had.")
    if result["needsSetUp"]:
        cli.out.say(f"Nothing starts until you run: headcount set-up -c {company['issuePrefix']}")
    return result


def _include(without: list[str] | None) -> Json:
    names = ["issues" if name == "tasks" else name for name in ",".join(without or ()).split(",") if name]
    if unknown := set(names) - set(_PARTS):
        raise Failure(f"--without takes {', '.join(_PARTS)}, and not {min(unknown)}.")
    return dict.fromkeys(names, False)


def _source(cli: Session, typed: str, ref: str | None, path: str | None) -> Json:
    from headcount.integrations.portability import contents  # noqa: PLC0415 - no other command needs it

    here = Path(typed).expanduser()
    if ":" in typed.partition("/")[0] or ref:
        return given(type="git", url=str(here.resolve()) if here.exists() else typed, ref=ref, path=path)
    here = here.resolve() / (path or "")
    try:
        if here.is_file() and here.suffix.lower() != ".md":
            contents.require_room(0, here.stat().st_size)
            return {"type": "zip", "data": b64encode(here.read_bytes()).decode()}
        found = contents.from_folder(here := here.parent if here.is_file() else here)
    except ApiError as error:
        raise Failure(error.message) from None
    except OSError as error:
        raise Failure(f"Cannot read {here}: {error.strerror}.") from None
    for skipped, why in found.skipped.items():
        cli.warn(f"{skipped} is left out. {why}")
    files = {
        name: {"data": b64encode(file.content).decode(), "executable": file.executable}
        for name, file in found.files.items()
    }
    return {"type": "inline", "rootPath": here.name, "files": files}


def _print_preview(cli: Session, preview: Json) -> None:
    cli.out.title(preview["targetCompanyName"] + (" (new)" if preview["plan"]["companyAction"] == "create" else ""))
    rows = []
    for kind, key in _PLANS.items():
        plans = sorted(preview["plan"][key], key=lambda each: each["action"] == "create" and not each["reason"])
        rows += [each | {"kind": kind} for each in plans[:_SHOWN_OF_A_KIND]]
        if len(plans) > _SHOWN_OF_A_KIND:
            rows.append(
                {
                    "kind": kind,
                    "action": None,
                    "plannedName": f"and {len(plans) - _SHOWN_OF_A_KIND:,} more",
                    "reason": None,
                }
            )
    columns: Columns = {"DO": lambda each: each["action"], "KIND": lambda each: each["kind"]}
    cli.out.table({**columns, "NAME": lambda each: each["plannedName"], "NOTE": lambda each: each["reason"]}, rows)
    if preview["plan"]["companyAction"] == "update":
        cli.out.say("The company's description, settings and budgets are replaced by those that the package states.")
    print_needs(cli.out, preview["envInputs"], preview["executables"])
    for warning in preview["warnings"]:
        cli.warn(warning)


@app.add("export")
def export(
    cli: Session,
    destination: Annotated[Path, argument("DESTINATION", "A folder, or a file that ends in .zip.")],
    issues: Annotated[
        bool, flag("--issues", "Also the tasks, with their comments, documents and attachments.")
    ] = False,
    without: Without = None,
    overwrite: Annotated[
        bool, flag("--overwrite", f"Replace the zip, or in the folder all of {', '.join(_EXPORTED_FOLDERS)}.")
    ] = False,
    yes: inputs.Yes = False,
) -> Json:
    """Write the company as a package, with no secrets and no paths of this machine."""
    from headcount.domain.skills.files import File, path_problem  # noqa: PLC0415 - no other command needs these
    from headcount.integrations.portability.contents import to_zip  # noqa: PLC0415

    is_zip = destination.suffix.lower() == ".zip"
    in_the_way = (
        [each for each in destination.iterdir() if each.name != ".git"]
        if destination.is_dir()
        else destination.exists()
    )
    if in_the_way and not overwrite:
        raise Failure(f"{destination} is not empty. To replace the package in it, add --overwrite.")
    made: Json = cli.api.post(f"{cli.names.company_path}/export", {"include": {"issues": issues} | _include(without)})
    files = {
        path: File(file.encode()) if isinstance(file, str) else File(b64decode(file["data"]), file["executable"])
        for path, file in made["files"].items()
    }
    if any(map(path_problem, files)):
        raise Failure("The server sent a path that leads out of the folder. Nothing was written.")
    there = (each for name in _EXPORTED_FOLDERS for each in (destination / name).rglob("*") if not each.is_dir())
    if stale := sorted({str(each.relative_to(destination)) for each in there} - set(files)):
        cli.out.facts({"To remove": "\n".join(stale[:50]) + f"\nand {len(stale) - 50:,} more" * (len(stale) > 50)})
        cli.confirm("The company does not have these. Remove them?", yes=yes)
    try:
        if is_zip:
            destination.write_bytes(to_zip(made["rootPath"], files))
        else:
            _write_folder(destination, {path: (file.content, file.executable) for path, file in files.items()})
    except OSError as error:
        raise Failure(f"Cannot write {error.filename or destination}: {error.strerror}.") from None
    cli.out.say(f"Wrote {len(files):,} files to {destination}.")
    cli.out.heading("Left out")
    for line in made["warnings"]:
        cli.out.say(line)
    return {"destination": str(destination), "files": list(files), "warnings": made["warnings"]}


def _write_folder(folder: Path, files: dict[str, tuple[bytes, bool]]) -> None:
    """All is written aside first, so that a full disk leaves the earlier export as it was."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".export-") as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        old.mkdir()
        for path, (content, is_executable) in files.items():
            (new / path).parent.mkdir(parents=True, exist_ok=True)
            (new / path).write_bytes(content)
            if is_executable:
                (new / path).chmod(0o755)
        for name in {*_EXPORTED_FOLDERS, *(each.name for each in new.iterdir())}:
            if os.path.lexists(folder / name):
                (folder / name).rename(old / name)
            if (new / name).exists():
                (new / name).rename(folder / name)
