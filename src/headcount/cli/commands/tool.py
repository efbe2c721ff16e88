"""Tool servers and their grants. `tool_calls.py` adds the commands about calls."""

from dataclasses import dataclass
from typing import Annotated, Literal

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick
from headcount.cli.command import Commands
from headcount.cli.commands import tool_calls
from headcount.cli.commands.variables import VariableOptions, binding_to, describe_variables
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, flag, given, option
from headcount.cli.output.printer import Cell, Columns
from headcount.cli.output.sentences import grant_in_words
from headcount.cli.output.words import Styled, counted, created, moment
from headcount.cli.session import Session

app = Commands("tool", "Give agents the tools of MCP servers, without their credentials.")

ServerName = Annotated[str, argument("SERVER", "A name, or the start of one.")]
Agent = Annotated[str | None, option("AGENT", "For one agent. By default, for all.")]
Tool = Annotated[str | None, option("TOOL", "For one tool. By default, for the whole server.")]


@dataclass(frozen=True, kw_only=True)
class ServerOptions(VariableOptions):
    endpoint: Annotated[str | None, option("URL", "The address of a server that speaks Streamable HTTP.")] = None
    header: Annotated[list[str] | None, option("NAME=VALUE", "A header that is no secret; repeatable.")] = None
    secret_header: Annotated[
        list[str] | None, option("NAME=SECRET[@N]", "Bind a header, such as Authorization, to a secret; repeatable.")
    ] = None
    unset_header: Annotated[list[str] | None, option("NAME", "Remove a header; repeatable.")] = None
    command: Annotated[str | None, option("PROGRAM", "A server that speaks over stdio, to run on the host.")] = None
    arg: Annotated[list[str] | None, option("ARG", "One of the program's arguments; repeatable.")] = None
    timeout: Annotated[int | None, option("SECONDS", "The time limit of a call. By default 60.")] = None

    def body(self, cli: Session, before: Json) -> Json:
        body = given(url=self.endpoint, command=self.command, args=self.arg or None, timeoutSec=self.timeout)
        if self.changes_variables:
            body["env"] = self.variables(cli, before.get("env", {}))
        if self.header or self.secret_header or self.unset_header:
            body["headers"] = headers = dict(before.get("headers", {}))
            for name in self.unset_header or ():
                if headers.pop(name, None) is None:
                    raise Failure(f"It has no header {name}.")
            headers |= map(_pair, self.header or ())
            headers |= {name: binding_to(cli, secret) for name, secret in map(_pair, self.secret_header or ())}
        return body


def _pair(setting: str) -> tuple[str, str]:
    name, has_value, value = setting.partition("=")
    if not has_value:
        raise Failure("Write a header as NAME=VALUE, or with --secret-header as NAME=SECRET.")
    return name, value


def _find(cli: Session, typed: str) -> tuple[Json, str]:
    server = pick("tool server", typed, list(cli.api.every(f"{cli.names.company_path}/tool-servers")))
    return server, f"/tool-servers/{server['id']}"


@app.add("list")
def list_servers(cli: Session, limit: inputs.Limit = 200, offset: inputs.Offset = 0) -> list[Json]:
    """List the tool servers."""
    servers = cli.page(f"{cli.names.company_path}/tool-servers", limit, offset)
    columns: Columns = {
        "SERVER": lambda server: server["name"],
        "TRANSPORT": lambda server: server["transport"],
        "TOOLS": lambda server: server["toolCount"],
        "STATE": _state,
    }
    cli.out.table(columns, servers, empty="No tool servers. To add one: headcount tool add --help")
    return servers


def _state(server: Json) -> Cell:
    if not server["enabled"]:
        return "disabled"
    if server["refreshError"]:
        return Styled("has a problem", "red")
    return Styled(counted(server["newToolCount"], "new tool"), "yellow") if server["newToolCount"] else "ready"


@app.add("add", options=ServerOptions)
def add(
    cli: Session,
    name: Annotated[str, argument("NAME", "Starts its tools' names: up to 20 of a-z, 0-9 and single underscores.")],
    options: ServerOptions,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Register an MCP server, and ask it for its tools. No agent gets any until it is granted."""
    if bool(options.endpoint) == bool(options.command):
        raise Failure("Give either --endpoint or --command.")
    body = given(name=name, transport="http" if options.endpoint else "stdio", idempotencyKey=idempotency_key)
    server: Json = cli.api.post(f"{cli.names.company_path}/tool-servers", body | options.body(cli, {}))
    _report(cli, f"{created(server)} the tool server", server)
    cli.out.say(f"To let agents use it: headcount tool grant {name} allow")
    return server


@app.add("update", options=ServerOptions)
def update(
    cli: Session,
    name: ServerName,
    options: ServerOptions,
    enable: Annotated[bool, flag("--enable", "Offer its tools again.")] = False,
    disable: Annotated[bool, flag("--disable", "Take its tools from every agent, and keep the grants.")] = False,
) -> Json:
    """Change a server. With a new address, command or credential, calls that await approval can no longer run."""
    if enable and disable:
        raise Failure("Give either --enable or --disable.")
    before, path = _find(cli, name)
    body = options.body(cli, before) | ({"enabled": enable} if enable or disable else {})
    return _report(cli, "Updated the tool server", cli.api.patch(path, body))


@app.add("refresh")
def refresh(cli: Session, name: ServerName) -> Json:
    """Ask a server for its tools again."""
    server = _report(cli, "Asked the tool server", cli.api.post(f"{_find(cli, name)[1]}/refresh"))
    cli.exit_code = int(bool(server["refreshError"]))
    return server


def _report(cli: Session, deed: str, server: Json) -> Json:
    cli.out.say(f"{deed} {server['name']}, which has {counted(server['toolCount'], 'tool')}.")
    if server["refreshError"]:
        cli.out.say(Styled(server["refreshError"], "red"))
    if server["newToolCount"]:
        cli.out.say(f"Some are new, and wait to be accepted: headcount tool show {server['name']}")
    return server


@app.add("show")
def show(cli: Session, name: ServerName) -> Json:
    """A server, its tools and its grants."""
    path = _find(cli, name)[1]
    server, tools, grants = (
        cli.api.get(path),
        list(cli.api.every(f"{path}/tools")),
        list(cli.api.every(f"{path}/grants")),
    )
    cli.out.title(server["name"])
    cli.out.facts(
        {
            "State": _state(server),
            "Address": server["url"],
            "Headers": describe_variables(cli, server["headers"]),
            "Command": server["command"] and " ".join([server["command"], *server["args"]]),
            "Variables": describe_variables(cli, server["env"]),
            "Time limit": f"{server['timeoutSec']} s",
            "Refreshed": moment(server["refreshedAt"]),
            "Problem": server["refreshError"],
        }
    )
    cli.out.heading("Tools")
    tool_columns: Columns = {
        "TOOL": lambda tool: tool["nameOnServer"],
        "STATE": lambda tool: Styled("new", "yellow") if tool["isNew"] else "known",
        "DESCRIPTION": lambda tool: tool["description"],
    }
    cli.out.table(tool_columns, tools, empty="It has no tools.")
    cli.out.heading("Grants")
    grant_columns: Columns = {
        "AGENT": lambda each: each["agentName"] or "every agent",
        "TOOL": lambda each: each["tool"] or "every tool",
        "ACCESS": lambda each: each["access"],
    }
    cli.out.table(grant_columns, grants, empty="Nothing is granted.")
    return {**server, "tools": tools, "grants": grants}


@app.add("accept")
def accept(cli: Session, name: ServerName, tools: Annotated[list[str], argument("TOOL...", "Its new tools.")]) -> Json:
    """Let the grants of a whole server cover tools that it has added since."""
    server: Json = cli.api.post(f"{_find(cli, name)[1]}/accept-tools", {"tools": tools})
    cli.out.say(f"Accepted {counted(len(tools), 'tool')} of {server['name']}.")
    return server


@app.add("grant")
def grant(
    cli: Session,
    name: ServerName,
    access: Annotated[Literal["allow", "approval", "deny"], argument("ACCESS", "allow, approval or deny.")],
    agent: Agent = None,
    tool: Tool = None,
) -> Json:
    """Allow, deny or require approval. The most specific grant wins, and of two alike the stricter."""
    server, path = _find(cli, name)
    body = given(access=access, tool=tool, agentId=cli.names.id("agent", agent))
    made: Json = cli.api.request("PUT", f"{path}/grants", body)
    cli.out.say(f"Set {grant_in_words(made | {'name': server['name']})} to {access}.")
    return made


@app.add("revoke")
def revoke(cli: Session, name: ServerName, agent: Agent = None, tool: Tool = None) -> Json:
    """Remove a grant. A less specific one then decides, and with none the tool is denied."""
    (server, path), wanted = _find(cli, name), (cli.names.id("agent", agent), tool)
    for each in cli.api.every(f"{path}/grants"):
        if (each["agentId"], each["tool"]) == wanted:
            removed: Json = cli.api.delete(f"{path}/grants/{each['id']}")
            cli.out.say(f"Removed {grant_in_words(removed | {'name': server['name']})}.")
            return removed
    raise Failure(f"There is no such grant. `headcount tool show {server['name']}` lists them.")


@app.add("delete")
def delete(cli: Session, name: ServerName, yes: inputs.Yes = False) -> Json:
    """Delete a server with its grants. Its calls stay on record."""
    server, path = _find(cli, name)
    cli.confirm(f"Delete the tool server {server['name']} and its grants?", yes=yes)
    deleted: Json = cli.api.delete(path)
    cli.out.say(f"Deleted the tool server {server['name']}.")
    return deleted


app.add_typer(tool_calls.app)
