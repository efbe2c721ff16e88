from typing import Annotated

from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import AgentName, is_none, option
from headcount.cli.output.permissions import PERMISSIONS, projects
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import Styled
from headcount.cli.session import Session

app = Commands()

_NAMES = ", ".join(PERMISSIONS)


@app.add("permissions")
def permissions(
    cli: Session,
    name: AgentName,
    grant: Annotated[list[str] | None, option("NAMES", f"Any of {_NAMES}.")] = None,
    revoke: Annotated[list[str] | None, option("NAMES", "The same names.")] = None,
    project: Annotated[
        list[str] | None, option("PROJECT", "The only projects it may see; repeatable. Or all, or none.", "--project")
    ] = None,
) -> Json:
    """Show what an agent may do, or change it."""
    granted, revoked = _named(grant), _named(revoke)
    if both := granted & revoked:
        raise Failure(f"{min(both)} cannot be both granted and revoked.")
    agent = cli.names.find("agent", name)
    change: Json = {PERMISSIONS[each].field: each in granted for each in granted | revoked}
    if project:
        change["projectIds"] = _project_ids(cli, project)
    if change:
        agent = cli.api.patch(f"/agents/{agent['id']}", {"permissions": change})
    held: Json = agent["permissions"]
    columns: Columns = {
        "PERMISSION": lambda row: row["name"],
        "HELD": lambda row: Styled("yes", "green") if held[row["field"]] else Styled("no", "dim"),
        "LETS IT": lambda row: row["allows"],
    }
    cli.out.title(agent["name"])
    cli.out.table(columns, [{"name": word, **each._asdict()} for word, each in PERMISSIONS.items()])
    cli.out.say(f"Projects: {projects(cli, held['projectIds'])}")
    return held


def _named(typed: list[str] | None) -> set[str]:
    names = {part.strip().lower() for each in typed or () for part in each.split(",")}
    if unknown := names.difference(PERMISSIONS):
        raise Failure(f'There is no permission "{min(unknown)}". Choose from {_NAMES}.')
    return names


def _project_ids(cli: Session, typed: list[str]) -> list[str] | None:
    if not any(each.lower() == "all" or is_none(each) for each in typed):
        return list(dict.fromkeys(cli.names.find("project", each)["id"] for each in typed))
    if len(typed) > 1:
        raise Failure("--project all and --project none go with no other project.")
    return [] if is_none(typed[0]) else None
