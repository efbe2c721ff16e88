"""The `review` commands that set the stages and checks of an issue or a project."""

import re
from typing import Annotated

from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.commands.issue_changes import assignment
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, choice, flag, given, option
from headcount.cli.output.reviews import print_gates
from headcount.cli.session import Session

app = Commands()

OfIssue = Annotated[str | None, argument("[ISSUE]", "Such as ACM-12. Or give --project.")]
OfProject = Annotated[str | None, option("NAME", "A project, in place of an issue.", "--project")]

_STAGE = re.compile(r"(review|approval)(?:/(\d{1,2}))?(?::(.+))?", re.IGNORECASE)
_DELIVERABLES = ("document", "attachment", "work_product")


def target(cli: Session, issue: str | None, project: str | None) -> tuple[str, Json]:
    """Its path, and the issue or project itself."""
    if bool(issue) == bool(project):
        raise Failure("Name an issue, or give --project.")
    found = cli.names.issue(issue) if issue else cli.names.find("project", project or "")
    return f"/{'issues' if issue else 'projects'}/{found['id']}", found


@app.add("set")
def set_gates(
    cli: Session,
    issue: OfIssue = None,
    project: OfProject = None,
    stage: Annotated[
        list[str] | None,
        option("STAGE", "Such as review:Ada or approval/2:Grace,Alan. With no names, any person. Repeatable."),
    ] = None,
    comments_optional: Annotated[bool, flag("--comments-optional", "A verdict need not say why.")] = False,
    check: Annotated[list[str] | None, option("COMMAND", "A command that must exit with 0; repeatable.")] = None,
    timeout: Annotated[int | None, option("SECONDS", "For each command. By default 600.")] = None,
    watch: Annotated[list[str] | None, option("PATH", "A file or folder that the commands run; repeatable.")] = None,
    needs: Annotated[
        list[str] | None, option("TYPE[:NAME]", "A document, attachment or work-product to deliver; repeatable.")
    ] = None,
) -> Json:
    """Replace the stages, the commands or the deliverables. What is not given stays."""
    if not (stage or check or needs):
        raise Failure("Give --stage, --check or --needs.")
    if comments_optional and not stage:
        raise Failure("--comments-optional goes with --stage.")
    if (timeout is not None or watch) and not check:
        raise Failure("--timeout and --watch go with --check.")
    path, before = target(cli, issue, project)
    body: Json = {}
    if stage:
        stages = [_stage(cli, typed) for typed in stage]
        body["executionPolicy"] = {"stages": stages, "commentRequired": not comments_optional}
    if check or needs:
        commands = [given(command=command, timeoutSec=timeout, files=watch) for command in check or ()]
        commands = commands or [each for each in before["checks"] if each["command"]]
        deliverables = [*map(_deliverable, needs or ())] or [each for each in before["checks"] if not each["command"]]
        body["checks"] = [*commands, *deliverables]
    return _save(cli, path, body)


@app.add("clear")
def clear(
    cli: Session,
    issue: OfIssue = None,
    project: OfProject = None,
    stages: Annotated[bool, flag("--stages", "Only the stages.")] = False,
    checks: Annotated[bool, flag("--checks", "Only the checks.")] = False,
) -> Json:
    """Remove its own stages and checks. Work that is handed in keeps them."""
    body: Json = {"executionPolicy": None} if stages or not checks else {}
    return _save(cli, target(cli, issue, project)[0], body | ({"checks": []} if checks or not stages else {}))


def _save(cli: Session, path: str, body: Json) -> Json:
    saved: Json = cli.api.patch(path, body)
    print_gates(cli, saved)
    return saved


def _stage(cli: Session, typed: str) -> Json:
    if not (parts := _STAGE.fullmatch(typed.strip())):
        raise Failure(f'"{typed}" is not a stage. Write review or approval, as in review:Ada or approval/2:Grace,Alan.')
    kind, needed, names = parts.groups()
    participants = [_participant(cli, name.strip()) for name in names.split(",")] if names else []
    return {"type": kind.lower(), "approvalsNeeded": int(needed or 1), "participants": participants}


def _participant(cli: Session, name: str) -> Json:
    who = assignment(cli, name or "none")
    if who["assigneeAgentId"]:
        return {"type": "agent", "agentId": who["assigneeAgentId"]}
    if who["assigneeUserId"]:
        return {"type": "user", "userId": who["assigneeUserId"]}
    raise Failure("A stage names agents or people. For any person, name nobody, as in --stage review.")


def _deliverable(typed: str) -> Json:
    kind, _, pattern = typed.partition(":")
    if choice(kind) not in _DELIVERABLES:
        raise Failure(f'"{kind}" is not a deliverable. Write document, attachment or work-product.')
    return {"type": choice(kind), "matches": pattern or "*"}
