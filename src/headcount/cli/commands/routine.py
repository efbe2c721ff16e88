import json
from dataclasses import dataclass
from typing import Annotated, Literal

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick
from headcount.cli.command import Commands
from headcount.cli.commands.variables import VariableOptions, describe_variables
from headcount.cli.failure import Failure, Refusal
from headcount.cli.inputs import argument, given, option, reference
from headcount.cli.output.printer import Columns
from headcount.cli.output.routines import print_firings, print_next_times, result_of, trigger_in_words
from headcount.cli.output.words import created, moment, spoken, state
from headcount.cli.session import Session

app = Commands("routine", "Tasks that are made on a schedule, by a webhook or on request.")

RoutineName = Annotated[str, argument("ROUTINE", "A title, or the start of one.")]
Cron = Annotated[str | None, option("EXPRESSION", 'Five fields, such as "0 9 * * 1-5".')]
Timezone = Annotated[str | None, option("ZONE", "Such as Europe/Paris. By default, UTC.")]

_WHEN_OPEN = {"coalesce": "coalesce_if_active", "skip": "skip_if_active", "enqueue": "always_enqueue"}
_WHEN_MISSED = {"skip": "skip_missed", "enqueue": "enqueue_missed_with_cap"}


@dataclass(frozen=True, kw_only=True)
class RoutineOptions(VariableOptions):
    description: inputs.Description = None
    description_file: inputs.DescriptionFile = None
    assignee: Annotated[str | None, option("AGENT", "Who gets its tasks, or none.")] = None
    project: Annotated[str | None, option("PROJECT", "Or none.")] = None
    goal: Annotated[str | None, option("GOAL", "Or none.")] = None
    parent: Annotated[str | None, option("ISSUE", "Its tasks are subtasks of this. Or none.")] = None
    priority: Annotated[str | None, option("LEVEL", "critical, high, medium or low.")] = None
    when_open: Annotated[
        Literal["coalesce", "skip", "enqueue"] | None,
        option("POLICY", "While its last task is open: coalesce, skip or enqueue."),
    ] = None
    when_missed: Annotated[
        Literal["skip", "enqueue"] | None, option("POLICY", "For slots missed while down: skip or enqueue.")
    ] = None
    default: Annotated[list[str] | None, option("NAME=VALUE", "The default of a {{variable}}; repeatable.")] = None

    def body(self, cli: Session, before: Json) -> Json:
        variables = {each["name"]: each for each in before.get("variables", ())}
        for name, value in _pairs("--default", self.default).items():
            variables[name] = variables.get(name, {"name": name}) | {"defaultValue": value or None}
        return given(
            description=inputs.long_text(self.description, self.description_file),
            assigneeAgentId=reference(cli, "agent", self.assignee),
            projectId=reference(cli, "project", self.project),
            goalId=reference(cli, "goal", self.goal),
            parentIssueId=reference(cli, "issue", self.parent),
            priority=inputs.choice(self.priority),
            concurrencyPolicy=_WHEN_OPEN.get(self.when_open or ""),
            catchUpPolicy=_WHEN_MISSED.get(self.when_missed or ""),
            variables=list(variables.values()) if self.default else None,
            env=self.variables(cli, before.get("env", {})) if self.changes_variables else None,
        )


def _pairs(name: str, typed: list[str] | None) -> dict[str, str]:
    if any("=" not in each for each in typed or ()):
        raise Failure(f"{name} takes NAME=VALUE.")
    return dict(each.split("=", 1) for each in typed or ())


@app.add("list")
def list_routines(cli: Session, limit: inputs.Limit = 200, offset: inputs.Offset = 0) -> list[Json]:
    """List the routines."""
    routines = cli.page(f"{cli.names.company_path}/routines", limit, offset)
    columns: Columns = {
        "ROUTINE": lambda routine: routine["title"],
        "STATUS": lambda routine: state(routine["status"]),
        "ASSIGNEE": lambda routine: cli.names.name("agent", routine["assigneeAgentId"]),
        "NEXT": lambda routine: moment(min(filter(None, (t["nextRunAt"] for t in routine["triggers"])), default=None)),
        "LAST": lambda routine: routine["lastRun"] and result_of(routine["lastRun"]),
    }
    cli.out.table(columns, routines, empty="No routines. To add one: headcount routine create --help")
    return routines


@app.add("show")
def show(cli: Session, name: RoutineName) -> Json:
    """Show a routine, when it fires next, and its latest firings."""
    routine = cli.names.routine(name)
    variables = [
        each["name"] + ("" if each["defaultValue"] is None else f"={each['defaultValue']}")
        for each in routine["variables"]
    ]
    cli.out.title(routine["title"])
    cli.out.facts(
        {
            "Status": state(routine["status"]),
            "Assignee": routine["assignee"]["name"] if routine["assignee"] else "nobody",
            "Project": routine["project"] and routine["project"]["name"],
            "Goal": cli.names.name("goal", routine["goalId"]),
            "Under": routine["parentIssue"] and routine["parentIssue"]["identifier"],
            "Priority": routine["priority"],
            "Policies": f"{spoken(routine['concurrencyPolicy'])}, {spoken(routine['catchUpPolicy'])}",
            "Variables": ", ".join(variables),
            "Environment": describe_variables(cli, routine["env"]),
            "Revision": routine["latestRevisionNumber"],
        }
    )
    cli.out.paragraph(routine["description"])
    cli.out.heading("Triggers")
    for number, trigger in enumerate(routine["triggers"], 1):
        cli.out.say(trigger_in_words(trigger), lead=f"{number:>2}.  ")
        if trigger["nextRunAt"]:
            print_next_times(cli.out, trigger["schedule"])
        if trigger["publicId"]:
            cli.out.say(f"POST /api/routine-triggers/public/{trigger['publicId']}/fire", lead="     ")
    if not routine["triggers"]:
        cli.out.say("It has none. To add one: headcount trigger add --help")
    cli.out.heading("Firings")
    print_firings(cli.out, routine["recentRuns"][:10])
    return routine


@app.add("create", options=RoutineOptions)
def create(
    cli: Session,
    title: Annotated[str, argument("TITLE", "Of its tasks. {{date}} and other variables are filled in.")],
    options: RoutineOptions,
    cron: Cron = None,
    timezone: Timezone = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Add a routine, and with --cron its schedule."""
    if timezone and not cron:
        raise Failure("--timezone goes with --cron.")
    rule = given(cronExpression=cron, timezone=timezone)
    # First, so that a bad schedule leaves no routine behind.
    schedule = cli.api.get("/schedule-preview", **rule) if cron else None
    body = given(title=title, idempotencyKey=idempotency_key) | options.body(cli, {})
    routine: Json = cli.api.post(f"{cli.names.company_path}/routines", body)
    cli.out.say(f"{created(routine)} the routine {routine['title']}.")
    if schedule:
        trigger = given(kind="schedule", idempotencyKey=idempotency_key) | rule
        try:
            routine["triggers"] = [cli.api.post(f"/routines/{routine['id']}/triggers", trigger)["trigger"]]
        except Refusal as refusal:
            raise Failure(f"It has no schedule yet. {refusal} Then: headcount trigger add") from None
        cli.out.say(trigger_in_words(routine["triggers"][0]))
        print_next_times(cli.out, schedule)
    if routine["status"] == "paused":
        cli.out.say("It is paused until it has an assignee and you resume it.")
    return routine


@app.add("update", options=RoutineOptions)
def update(
    cli: Session,
    name: RoutineName,
    options: RoutineOptions,
    title: Annotated[str | None, option("TITLE", "A new title.")] = None,
) -> Json:
    """Change a routine, for the tasks that it makes from now on."""
    before = cli.names.routine(name)
    routine: Json = cli.api.patch(f"/routines/{before['id']}", given(title=title) | options.body(cli, before))
    cli.out.say(f"{routine['title']} is at revision {routine['latestRevisionNumber']}, and {routine['status']}.")
    return routine


def _set_status(cli: Session, name: str, status: str) -> Json:
    routine: Json = cli.api.patch(f"/routines/{cli.names.routine(name)['id']}", {"status": status})
    cli.out.say(f"{routine['title']} is {status}.")
    return routine


@app.add("pause")
def pause(cli: Session, name: RoutineName) -> Json:
    """Stop its triggers. Slots that pass meanwhile are not made up for."""
    return _set_status(cli, name, "paused")


@app.add("resume")
def resume(cli: Session, name: RoutineName) -> Json:
    """Let its triggers fire again."""
    return _set_status(cli, name, "active")


@app.add("archive")
def archive(cli: Session, name: RoutineName) -> Json:
    """Retire a routine, and keep its history."""
    return _set_status(cli, name, "archived")


@app.add("delete")
def delete(cli: Session, name: RoutineName, yes: inputs.Yes = False) -> Json:
    """Delete a routine that has no open task, with its history."""
    routine = cli.names.routine(name)
    cli.confirm(f"Delete the routine {routine['title']} and its history?", yes=yes)
    deleted: Json = cli.api.delete(f"/routines/{routine['id']}")
    cli.out.say(f"Deleted the routine {routine['title']}.")
    return deleted


@app.add("run")
def run(
    cli: Session,
    name: RoutineName,
    values: Annotated[list[str] | None, option("NAME=VALUE", "A variable's value; repeatable.", "--set")] = None,
    payload: Annotated[str | None, option("JSON", "Data from outside. Or @FILE, or - for stdin.")] = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Fire a routine now."""
    body = given(payload=inputs.json_object("--payload", payload), idempotencyKey=idempotency_key)
    path = f"/routines/{cli.names.routine(name)['id']}/run"
    firing: Json = cli.api.post(path, body | {"variables": _pairs("--set", values)})
    cli.out.say(f"Fired: {result_of(firing)}")
    return firing


@app.add("firings")
def firings(
    cli: Session,
    name: RoutineName,
    firing: Annotated[str | None, argument("[ID]", "Show this one, with its payload.")] = None,
    limit: inputs.Limit = 50,
    offset: inputs.Offset = 0,
) -> list[Json] | Json:
    """List its firings, newest first."""
    found = cli.page(f"/routines/{cli.names.routine(name)['id']}/runs", limit, offset, includePayloads=False)
    if firing is None:
        print_firings(cli.out, found)
        return found
    one: Json = cli.api.get(f"/routine-runs/{pick('firing', firing, found)['id']}")
    cli.out.facts({"When": moment(one["triggeredAt"]), "By": one["source"], "Result": result_of(one)})
    cli.out.paragraph(one["triggerPayload"] and json.dumps(one["triggerPayload"], indent=2, ensure_ascii=False))
    return one


@app.add("revisions")
def revisions(cli: Session, name: RoutineName, limit: inputs.Limit = 50, offset: inputs.Offset = 0) -> list[Json]:
    """List how it has been changed."""
    found = cli.page(f"/routines/{cli.names.routine(name)['id']}/revisions", limit, offset)
    columns: Columns = {
        "REVISION": lambda each: each["revisionNumber"],
        "WHEN": lambda each: moment(each["createdAt"]),
        "BY": lambda each: (
            cli.names.name("agent", each["createdByAgentId"]) or cli.names.person_name(each["createdByUserId"])
        ),
        "CHANGE": lambda each: each["changeSummary"],
    }
    cli.out.table(columns, found)
    return found


@app.add("restore")
def restore(cli: Session, name: RoutineName, number: Annotated[int, argument("REVISION", "Its number.")]) -> Json:
    """Go back to an earlier revision, its environment included."""
    path = f"/routines/{cli.names.routine(name)['id']}/revisions"
    if not (wanted := next((each for each in cli.api.every(path) if each["revisionNumber"] == number), None)):
        raise Failure(f"It has no revision {number}.")
    routine: Json = cli.api.post(f"{path}/{wanted['id']}/restore")
    cli.out.say(f"{routine['title']} is as it was at revision {number}.")
    return routine
