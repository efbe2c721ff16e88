"""The server itself, and the caller."""

import time
from contextlib import suppress

from headcount.base.actor import OWNER_ID
from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure, Unreachable
from headcount.cli.output.words import spoken
from headcount.cli.session import Session

app = Commands()

_RESTART_PATIENCE_SEC = 120


@app.add("whoami")
def who_am_i(cli: Session) -> Json:
    """Show whose token is in use, on which server and company."""
    caller, company = cli.names.caller, cli.names.current_company()
    agent = cli.api.get("/agents/me") if caller["agentId"] else None
    cli.out.facts(
        {
            "You are": f"{agent['name']} ({spoken(agent['role'])})" if agent else _person(cli),
            "Run": caller["runId"] and short_id(caller["runId"]),
            "Company": company["name"] if company else "none chosen",
            "Server": cli.api.connection.url,
        }
    )
    return caller | {"url": cli.api.connection.url, "agent": agent, "company": company}


def _person(cli: Session) -> str:
    return "the board" if cli.names.caller["userId"] == OWNER_ID else str(cli.api.get("/account")["name"])


@app.add("health")
def health(cli: Session) -> Json:
    """Check that the server and its database answer, and show any warning."""
    reply: Json = cli.api.get("/health")
    state = "healthy" if reply["status"] == "ok" else reply["status"]
    cli.out.say(f"Headcount {reply.get('version')} is {state} at {cli.api.connection.url}")
    for warning in reply.get("warnings", []):
        cli.warn(warning)
    return reply


@app.add("restart")
def restart(cli: Session) -> Json:
    """Restart the server, as after an upgrade. Live runs carry on."""
    url = cli.api.connection.url
    is_ours = cli.home.server_url() == url and cli.home.is_served()
    leaving = cli.api.post("/instance/server/restart")
    deadline = time.monotonic() + _RESTART_PATIENCE_SEC
    # Once the server has let go of its home, it has ended, and any other program may have its port.
    while time.monotonic() < deadline and (cli.home.is_served() or not is_ours):
        with suppress(Unreachable):
            server: Json = cli.api.get("/instance/server")
            if server["startedAt"] != leaving["startedAt"]:
                cli.api.get("/health")
                cli.out.say(f"Headcount {server['version']} is back at {url}. Live runs: {server['liveRuns']:,}.")
                return server
        time.sleep(0.1)
    raise Failure("The server has not come back. Its terminal or log says why. Runs wait a minute for `headcount up`.")


@app.add("openapi")
def openapi(cli: Session) -> None:
    """Print the API's OpenAPI document."""
    cli.out.json(cli.api.get("/openapi.json"))
