"""The brake on all companies at once."""

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.output.unattended import paused
from headcount.cli.session import Session

app = Commands()


@app.add("pause")
def pause(cli: Session, now: inputs.Now = False) -> Json:
    """Start no more runs in any company."""
    instance: Json = cli.api.post("/instance/pause", {"mode": "stop" if now else "drain"})
    cli.out.say(f"{paused('all of Headcount', now=now)} To undo this: headcount resume")
    return instance


@app.add("resume")
def resume(cli: Session) -> Json:
    """Undo `headcount pause`."""
    was_paused = cli.api.get("/instance")["pausedAt"]
    instance: Json = cli.api.post("/instance/resume")
    others = "A company, a project or an agent that was paused by itself has its own resume."
    cli.out.say("Resumed all of Headcount." if was_paused else f"Headcount was not paused. {others}")
    return instance
