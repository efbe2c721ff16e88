"""The `workspace` commands that point a project at a folder or a repository."""

from pathlib import Path
from typing import Annotated

from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.commands import workspace_branches, workspace_server
from headcount.cli.failure import Failure
from headcount.cli.inputs import NULL, argument, choice, flag, full_path, given, is_none, option
from headcount.cli.output.workspaces import print_workspace
from headcount.cli.session import Session

app = Commands("workspace", "Give a project a folder or a repository, and deal with its branches.")

ProjectName = Annotated[str, argument("PROJECT", "A name, or the start of one.")]


@app.add("set")
def set_workspace(
    cli: Session,
    name: ProjectName,
    source: Annotated[str | None, argument("SOURCE", "A folder on the server's machine, or a git address.")] = None,
    base: Annotated[str | None, option("BRANCH", "The branch that work starts from and ends in.")] = None,
    finish: Annotated[str | None, option("HOW", "merge or pull-request.")] = None,
    setup: Annotated[str | None, option("COMMAND", "Run once in each new worktree, or none.")] = None,
    copy: Annotated[list[str] | None, option("PATTERN", "Ignored files to copy in, or none; repeatable.")] = None,
    copy_from: Annotated[str | None, option("DIR", "Where those files are, for a git address.")] = None,
    dev: Annotated[str | None, option("COMMAND", "Starts a dev server on $PORT, or none.")] = None,
    shared: Annotated[bool, flag("--shared", "Work in the folder itself, even if it is a repository.")] = False,
) -> Json:
    """Point a project at a folder or a repository, or change how it is used."""
    project = cli.names.find("project", name)
    body = given(
        repoRef=base,
        finish=choice(finish),
        setupCommand=_or_null(setup),
        devCommand=_or_null(dev),
        copyFrom=_or_null(copy_from and (copy_from if is_none(copy_from) else full_path(cli, copy_from))),
        copyFiles=[each for each in copy if not is_none(each)] if copy else None,
        shared=shared if shared or source else None,
    )
    if source:
        is_address = "://" in source or (":" in source.partition("/")[0] and not Path(source).exists())
        body |= {"cwd": None, "repoUrl": source} if is_address else {"cwd": full_path(cli, source), "repoUrl": None}
    path = f"/projects/{project['id']}/workspaces"
    existing = cli.api.get(path)
    workspace: Json = cli.api.patch(f"{path}/{existing[0]['id']}", body) if existing else cli.api.post(path, body)
    cli.out.title(project["name"])
    print_workspace(cli, workspace)
    return workspace


def _or_null(typed: str | None) -> object:
    return NULL if typed is not None and is_none(typed) else typed


@app.add("unset")
def unset(cli: Session, name: ProjectName) -> Json:
    """Stop using a project's folder or repository. Nothing in it is deleted."""
    project = cli.names.find("project", name)
    if not project["primaryWorkspace"]:
        raise Failure(f"{project['name']} has no workspace.")
    removed: Json = cli.api.delete(f"/projects/{project['id']}/workspaces/{project['primaryWorkspace']['id']}")
    cli.out.say(f"{project['name']} no longer uses {removed['name']}.")
    return removed


for part in (workspace_branches, workspace_server):
    app.add_typer(part.app)
