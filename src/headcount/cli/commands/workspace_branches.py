"""The `workspace` commands for one issue's branch."""

import time
from collections.abc import Callable
from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick, short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import IssueName, flag, given, option
from headcount.cli.output import words
from headcount.cli.output.printer import Columns
from headcount.cli.output.workspaces import delivery, print_diff
from headcount.cli.session import Session

app = Commands()

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 120
_SNAPSHOT_REASONS = {"clean_up": "before a clean-up", "restore": "before a restore"}


def path_for(cli: Session, issue_name: str) -> str:
    issue = cli.names.issue(issue_name)
    if issue["executionWorkspaceId"] is None:
        raise Failure(f"{issue['identifier']} has no workspace. It gets one from its project, at its first run.")
    return f"/execution-workspaces/{issue['executionWorkspaceId']}"


def wait_while(cli: Session, found: Json, is_busy: Callable[[Json], bool]) -> Json:
    """Gives up after a while, and returns it as it then is."""
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while is_busy(found) and time.monotonic() < give_up:
        time.sleep(_POLL_SECONDS)
        found = cli.api.get(f"/execution-workspaces/{found['id']}")
    return found


@app.add("list")
def list_branches(
    cli: Session,
    project: Annotated[str | None, option("PROJECT", "Only this project's.")] = None,
    everything: Annotated[bool, flag("--all", "Also those that have no folder now.")] = False,
    limit: inputs.Limit = 50,
    offset: inputs.Offset = 0,
) -> list[Json]:
    """List the issues' worktrees and the shared folders, newest first."""
    query = given(projectId=cli.names.id("project", project), hasFolder=None if everything else True)
    rows = cli.page(f"{cli.names.company_path}/execution-workspaces", limit, offset, **query)
    columns: Columns = {
        "ISSUE": lambda row: row["issueIdentifier"] or "shared",
        "PROJECT": lambda row: cli.names.name("project", row["projectId"]),
        "BRANCH": lambda row: row["branchName"],
        "STATE": delivery,
        "PREVIEW": lambda row: next((service["url"] for service in row["runtimeServices"]), None),
    }
    cli.out.table(columns, rows, empty="No worktrees.")
    return rows


@app.add("show")
def show(cli: Session, name: IssueName) -> Json:
    """Show an issue's folder, branch and dev server."""
    found: Json = cli.api.get(path_for(cli, name))
    service = next(iter(found["runtimeServices"]), None)
    cli.out.facts(
        {
            "Folder": found["cwd"] or "none now",
            "Branch": found["branchName"],
            "Goes into": found["mergesInto"],
            "State": delivery(found),
            "Note": found["deliveryDetail"],
            "Pull request": found["pullRequestUrl"],
            "Not cleaned up": found["cleanUpProblem"],
            "Dev server": service and (service["url"] or service["error"] or service["status"]),
        }
    )
    return found


@app.add("diff")
def diff(
    cli: Session,
    name: Annotated[str | None, inputs.argument("ISSUE", "An identifier such as ACM-7, or just its number.")] = None,
    run: Annotated[str | None, option("RUN", "Only what this run changed.", "--run")] = None,
    file: Annotated[str | None, option("PATH", "Only this file.", "--file")] = None,
    stat: Annotated[bool, flag("--stat", "Only the files' names and sizes.")] = False,
) -> Json:
    """Show what an issue's branch, or one run, changed."""
    if not (name or run):
        raise Failure("Name an issue, or a run with --run.")
    path = f"/heartbeat-runs/{cli.names.run(run)['id']}" if run else cli.names.path("issue", name or "")
    found: Json | None = cli.api.request("GET", f"{path}/diff", query={"path": file})
    if found is None:
        raise Failure("There is no diff: the work was not done in a project's repository.")
    print_diff(cli, found, patches=not stat)
    return found


@app.add("merge")
def merge(cli: Session, name: IssueName) -> Json:
    """Approve merging a finished issue, or try a failed delivery again."""
    asked = cli.api.post(f"{cli.names.path('issue', name)}/merge")
    found = wait_while(cli, asked, lambda now: now["delivery"] == "pending")
    identifier, into = found["issueIdentifier"], found["mergesInto"]
    outcomes = {
        "merged": f"Merged {identifier} into {into}.",
        "pushed": f"Pushed {found['branchName']}. {found['pullRequestUrl'] or found['deliveryDetail']}",
        "unchanged": f"{into} has all of {identifier} already.",
        "awaiting_approval": f"{identifier} is not as it was when approved. Look at its diff, then merge again.",
        "conflict": f"{identifier} went back to its assignee. {found['deliveryDetail']}",
        "failed": found["deliveryDetail"],
    }
    cli.out.say(outcomes.get(found["delivery"], f"{identifier} will be merged once no run is in its worktree."))
    cli.exit_code = int(found["delivery"] not in ("merged", "pushed", "unchanged"))
    return found


@app.add("decline")
def decline(cli: Session, name: IssueName) -> Json:
    """Leave a finished issue's work unmerged, on its branch."""
    found: Json = cli.api.post(f"{cli.names.path('issue', name)}/decline-merge")
    cli.out.say(f"The work stays on {found['branchName']}.")
    return found


@app.add("clean")
def clean(cli: Session, name: IssueName) -> Json:
    """Save an issue's worktree to a snapshot, and remove its folder."""
    found: Json = cli.api.post(f"{path_for(cli, name)}/clean-up")
    cli.out.say(f"Removed the worktree. To get it back: headcount workspace restore {found['issueIdentifier']}")
    return found


@app.add("snapshots")
def snapshots(cli: Session, name: IssueName, limit: inputs.Limit = 50, offset: inputs.Offset = 0) -> list[Json]:
    """List the states that an issue's worktree can be restored to."""
    rows = cli.page(f"{path_for(cli, name)}/snapshots", limit, offset)
    columns: Columns = {
        "ID": lambda row: short_id(row["id"]),
        "TAKEN": lambda row: words.moment(row["createdAt"]),
        "WHEN": lambda row: _SNAPSHOT_REASONS.get(row["reason"]) or f"after {row['agentName']}'s run",
        "COMMIT": lambda row: row["filesCommit"][:10],
        "HOLDS": lambda row: "uncommitted work" if row["hasUncommittedWork"] else None,
    }
    cli.out.table(columns, rows, empty="No snapshots.")
    return rows


@app.add("restore")
def restore(
    cli: Session,
    name: IssueName,
    snapshot: Annotated[str | None, option("ID", "By default, the worktree as it last was.")] = None,
) -> Json:
    """Bring an issue's worktree back. What is there now is saved first."""
    path = path_for(cli, name)
    known = [{"id": row["id"], "name": row["id"]} for row in cli.api.every(f"{path}/snapshots")] if snapshot else []
    found: Json = cli.api.post(
        f"{path}/restore", given(snapshotId=snapshot and pick("snapshot", snapshot, known)["id"])
    )
    cli.out.say(f"Restored {found['issueIdentifier']} in {found['cwd']}")
    return found
