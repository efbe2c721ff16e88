"""Stages, checks and the steps of a review."""

from headcount.cli.client.api import Json
from headcount.cli.output.printer import Columns
from headcount.cli.output.tables import assignee
from headcount.cli.output.words import moment, spoken
from headcount.cli.session import Session

_OUTPUT_LINES = 20


def situation(cli: Session, issue: Json) -> str:
    state = issue["executionState"] or {"status": None}
    if state["status"] == "checking":
        return "in review, waiting for its checks"
    if state["status"] == "pending":
        asked = _name(cli, state["currentParticipant"]) if state["currentParticipant"] else "any person"
        return f"waiting for {state['currentStageType']} by {asked}"
    return (
        "done" if issue["status"] == "done" else f"{spoken(issue['status'])}, with {assignee(cli, issue) or 'nobody'}"
    )


def print_gates(cli: Session, owner: Json) -> None:
    """Those that are set on an issue or a project itself."""
    name = owner.get("identifier") or owner["name"]
    if not (owner["executionPolicy"] or owner["checks"]):
        cli.out.say(f"{name} has no stages or checks of its own.")
        return
    cli.out.title(f"What {name} must pass")
    _print_checks(cli, owner["checks"], {})
    _print_stages(cli, (owner["executionPolicy"] or {}).get("stages", []), None)


def print_review(cli: Session, issue: Json, review: Json) -> None:
    state, steps = review["state"], review["steps"]
    frozen = state if state and state["status"] in ("checking", "pending", "completed") else None
    stages = (frozen or review["policy"] or {}).get("stages", [])
    checks = (frozen or review)["checks"]
    if not (state or stages or checks):
        cli.out.say(f"{issue['identifier']} has no stages or checks.")
        return
    cli.out.title(f"{issue['identifier']}  {issue['title']}")
    files = state["changedCheckFiles"] if state else []
    cli.out.facts(
        {
            "Status": situation(cli, issue),
            "Revision": state and str(state["revision"]),
            "Checks": state["checksStatus"] if state and state["checks"] else None,
            "Changed check files": "\n".join(files),
        }
    )
    results = {step["name"]: step for step in steps if step["name"] and step["revision"] == state["revision"]}
    _print_checks(cli, checks, results)
    _print_stages(cli, stages, frozen)
    if steps:
        cli.out.heading("Steps")
        columns: Columns = {
            "WHEN": lambda step: moment(step["createdAt"]),
            "REVISION": lambda step: str(step["revision"]),
            "STEP": lambda step: spoken(step["outcome"]),
            "BY": lambda step: step["actorName"] or "Headcount",
            "NOTE": lambda step: step["name"] or step["body"],
        }
        cli.out.table(columns, steps[::-1])


def _print_checks(cli: Session, checks: list[Json], results: dict[str, Json]) -> None:
    if checks:
        cli.out.heading("Checks")
    for check in checks:
        result = results.get(check["name"])
        cli.out.say(check["name"] + (f" ({result['outcome'].removeprefix('check_')})" if result else ""), lead="  - ")
        if check["command"] not in (None, check["name"]):
            cli.out.say(check["command"], lead="    $ ")
        for line in (result["body"] or "").splitlines()[-_OUTPUT_LINES:] if result else ():
            if line.strip():
                cli.out.say(line, lead=" " * 6)


def _print_stages(cli: Session, stages: list[Json], state: Json | None) -> None:
    if stages:
        cli.out.heading("Stages")
    for number, stage in enumerate(stages, 1):
        needed, names = stage["approvalsNeeded"], [_name(cli, each) for each in stage["participants"]]
        who = " or ".join(names) or "any person"
        if needed > 1:
            who = f"{needed} of {', '.join(names)}" if names else f"any {needed} people"
        progress = ""
        if state and stage["id"] in state["completedStageIds"]:
            progress = " (over)"
        elif state and stage["id"] == state["currentStageId"]:
            progress = f" (now, {len(state['approvedBy'])} of {needed})"
        cli.out.say(f"{stage['type'].capitalize()} by {who}{progress}", lead=f"{number:>3}. ")


def _name(cli: Session, participant: Json) -> str:
    return cli.names.name("agent", participant["agentId"]) or cli.names.person_name(participant["userId"])
