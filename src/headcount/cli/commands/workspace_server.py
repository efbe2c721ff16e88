"""The `workspace` commands for the dev server."""

import json

from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.commands.workspace_branches import path_for, wait_while
from headcount.cli.inputs import IssueName
from headcount.cli.session import Session

app = Commands("server", "Start and stop the dev server of an issue's workspace.")


def _control(cli: Session, issue_name: str, action: str) -> Json:
    def service_of(found: Json) -> Json:
        return next(iter(found["runtimeServices"]), {"status": "stopped"})

    asked = cli.api.post(f"{path_for(cli, issue_name)}/runtime-services/{action}")
    found = wait_while(cli, asked, lambda now: service_of(now)["status"] in ("starting", "stopping"))
    service = service_of(found)
    outcomes = {
        "running": f"The dev server is at {service.get('url')}",
        "starting": f"Nothing answers on port {found['port']} yet. Its command must listen on $PORT.",
        "failed": f"The dev server failed. {service.get('error')}",
    }
    cli.out.say(outcomes.get(service["status"], f"The dev server is {service['status']}."))
    cli.exit_code = int(action != "stop" and service["status"] != "running")
    return found


@app.add("start")
def start(cli: Session, name: IssueName) -> Json:
    """Start it, and print its address once it answers."""
    return _control(cli, name, "start")


@app.add("restart")
def restart(cli: Session, name: IssueName) -> Json:
    """Stop it and start it again."""
    return _control(cli, name, "restart")


@app.add("stop")
def stop(cli: Session, name: IssueName) -> Json:
    """Stop it."""
    return _control(cli, name, "stop")


@app.add("log")
def log(cli: Session, name: IssueName) -> Json:
    """Print the end of its output."""
    page: Json = cli.api.get(f"{path_for(cli, name)}/service-log")
    for line in page["content"].split("\n")[:-1]:
        cli.out.raw(json.loads(line)["chunk"])
    return page
