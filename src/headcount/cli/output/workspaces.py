"""Workspaces, branches and diffs, as a person reads them."""

from headcount.cli.client.api import Json
from headcount.cli.output.words import Styled, counted
from headcount.cli.session import Session

_DELIVERIES = {
    None: Styled("open", ""),
    "pending": Styled("being delivered", "cyan"),
    "awaiting_approval": Styled("awaits approval", "yellow"),
    "conflict": Styled("sent back", "red"),
    "failed": Styled("not delivered", "red"),
    "declined": Styled("declined", "dim"),
    "merged": Styled("merged", "green"),
    "pushed": Styled("pushed", "green"),
    "unchanged": Styled("changed nothing", "dim"),
}


def delivery(found: Json) -> Styled | None:
    return _DELIVERIES.get(found["delivery"]) if found["branchName"] else None


def print_workspace(cli: Session, workspace: Json) -> None:
    ending = "a pull request" if workspace["finish"] == "pull_request" else "a merge that you approve"
    is_repository = workspace["kind"] == "repository"
    cli.out.facts(
        {
            "Repository" if is_repository else "Folder": workspace["cwd"] or workspace["repoUrl"],
            "Runs": "each issue in its own worktree" if is_repository else "one at a time, in the folder itself",
            "Base": workspace["repoRef"],
            "Ends in": ending if is_repository else None,
            "Set-up": workspace["setupCommand"],
            "Copies": ", ".join(workspace["copyFiles"]),
            "Dev server": workspace["devCommand"],
        }
    )


def print_diff(cli: Session, diff: Json, *, patches: bool) -> None:
    if leaking := sum(file["hasSecret"] for file in diff["files"]):
        cli.out.say(Styled(f"A secret is written in {counted(leaking, 'file')}. It is masked only here.", "red"))
    for file in diff["files"]:
        name = f"{file['oldPath']} → {file['path']}" if file["oldPath"] else file["path"]
        size = "binary" if file["binary"] else f"+{file['additions']} -{file['deletions']}"
        cli.out.say(Styled(f"{name} ({file['change']}, {size})", "bold" if patches else ""))
        if file["hasSecret"]:
            cli.out.say(Styled("Holds a secret: the file has the real value of [redacted].", "red"))
        if patches and file["patch"] is None:
            cli.out.say(Styled("Left out for its size. Ask for it alone with --file.", "dim"))
        elif patches:
            cli.out.patch(file["patch"])
    total = f"{counted(diff['fileCount'], 'file')} changed, +{diff['additions']:,} -{diff['deletions']:,}"
    cli.out.say(Styled(total, "dim") if diff["fileCount"] else "No changes.")
