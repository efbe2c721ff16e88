"""Questions about the server and the caller."""

from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.command import Commands
from headcount.cli.output.words import spoken
from headcount.cli.session import Session

app = Commands()


@app.add("whoami")
def who_am_i(cli: Session) -> Json:
    """Show whose token is in use, on which server and company."""
    caller, company = cli.names.caller, cli.names.current_company()
    agent = cli.api.get("/agents/me") if caller["agentId"] else None
    cli.out.facts(
        {
            "You are": f"{agent['name']} ({spoken(agent['role'])})" if agent else "the board",
            "Run": caller["runId"] and short_id(caller["runId"]),
            "Company": company["name"] if company else "none chosen",
            "Server": cli.api.connection.url,
        }
    )
    return caller | {"url": cli.api.connection.url, "agent": agent, "company": company}


@app.add("health")
def health(cli: Session) -> Json:
    """Check that the server and its database answer."""
    reply: Json = cli.api.get("/health")
    cli.out.say(f"Headcount {reply.get('version')} is healthy at {cli.api.connection.url}")
    return reply


@app.add("openapi")
def openapi(cli: Session) -> None:
    """Print the API's OpenAPI document."""
    cli.out.json(cli.api.get("/openapi.json"))
