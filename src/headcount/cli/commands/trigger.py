from dataclasses import dataclass
from typing import Annotated, Literal

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.commands.routine import Cron, RoutineName, Timezone
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, flag, given, option
from headcount.cli.output.routines import print_next_times, trigger_in_words
from headcount.cli.session import Session

app = Commands("trigger", "What sets a routine off: a schedule, a webhook or a call to the API.")

Number = Annotated[int, argument("NUMBER", "As `routine show` lists it.")]

_SIGNING = {"bearer": "bearer", "hmac": "hmac_sha256", "github": "github_hmac", "none": "none"}


@dataclass(frozen=True, kw_only=True)
class TriggerOptions:
    cron: Cron = None
    timezone: Timezone = None
    webhook: Annotated[
        Literal["bearer", "hmac", "github", "none"] | None,
        option("PROOF", "A webhook that asks for this: bearer, hmac, github or none."),
    ] = None
    replay_window: Annotated[int | None, option("SECONDS", "How old an hmac request may be.")] = None
    label: Annotated[str | None, option("TEXT", "What to call it.")] = None

    def body(self) -> Json:
        schedule = given(cronExpression=self.cron, timezone=self.timezone, label=self.label)
        return schedule | given(signingMode=_SIGNING.get(self.webhook or ""), replayWindowSec=self.replay_window)


def _find(cli: Session, routine: str, number: int) -> Json:
    triggers: list[Json] = cli.names.routine(routine)["triggers"]
    if not 1 <= number <= len(triggers):
        raise Failure(f"It has no trigger {number}. `headcount routine show` lists them.")
    return triggers[number - 1]


def _print(cli: Session, trigger: Json, material: Json | None = None) -> None:
    cli.out.say(trigger_in_words(trigger))
    if trigger["nextRunAt"]:
        print_next_times(cli.out, trigger["schedule"])
    if trigger["kind"] == "api":
        cli.out.raw(f"triggerId: {trigger['id']}\n")
    if material:
        cli.out.raw(f"URL:    {material['webhookUrl']}\n")
    if material and material["webhookSecret"]:
        cli.out.raw(f"Secret: {material['webhookSecret']}\n")
        cli.out.say("Copy the secret now. It is not shown again.")


@app.add("add", options=TriggerOptions)
def add(
    cli: Session,
    routine: RoutineName,
    options: TriggerOptions,
    api: Annotated[bool, flag("--api", "For a program that has a token.")] = False,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Add a trigger to a routine."""
    kinds = [
        kind for kind, asked in {"schedule": options.cron, "webhook": options.webhook, "api": api}.items() if asked
    ]
    if len(kinds) != 1:
        raise Failure("Give one of --cron, --webhook and --api.")
    body = given(kind=kinds[0], idempotencyKey=idempotency_key) | options.body()
    made: Json = cli.api.post(f"/routines/{cli.names.routine(routine)['id']}/triggers", body)
    _print(cli, made["trigger"], made["secretMaterial"])
    return made


@app.add("update", options=TriggerOptions)
def update(
    cli: Session,
    routine: RoutineName,
    number: Number,
    options: TriggerOptions,
    enabled: Annotated[bool | None, flag("--on/--off", "Whether it fires.")] = None,
) -> Json:
    """Change a trigger, or turn it on or off."""
    path = f"/routine-triggers/{_find(cli, routine, number)['id']}"
    trigger: Json = cli.api.patch(path, options.body() | given(enabled=enabled))
    _print(cli, trigger)
    return trigger


@app.add("rotate")
def rotate(
    cli: Session,
    routine: RoutineName,
    number: Number,
    grace: Annotated[int, option("SECONDS", "How long the old secret keeps working.")] = 0,
) -> Json:
    """Give a webhook a new secret."""
    path = f"/routine-triggers/{_find(cli, routine, number)['id']}/rotate-secret"
    made: Json = cli.api.post(path, {"graceSec": grace})
    _print(cli, made["trigger"], made["secretMaterial"])
    return made


@app.add("delete")
def delete(cli: Session, routine: RoutineName, number: Number, yes: inputs.Yes = False) -> Json:
    """Delete a trigger."""
    trigger = _find(cli, routine, number)
    cli.confirm(f"Delete this trigger? {trigger_in_words(trigger)}", yes=yes)
    cli.api.delete(f"/routine-triggers/{trigger['id']}")
    cli.out.say(f"Deleted: {trigger_in_words(trigger)}")
    return trigger


@app.add("preview")
def preview(
    cli: Session, cron: Annotated[str, argument("EXPRESSION", "Five fields.")], timezone: Timezone = None
) -> Json:
    """Say a schedule in words, with its next five times."""
    schedule: Json = cli.api.get("/schedule-preview", cronExpression=cron or " ", timezone=timezone)
    cli.out.say(f"{schedule['inWords']} ({schedule['timezone']})")
    print_next_times(cli.out, schedule)
    return schedule
