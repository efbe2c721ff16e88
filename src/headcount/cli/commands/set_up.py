import os
import sys
from typing import Annotated

import typer

from headcount.base.money import from_cents
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import budget_cents, flag, full_path, given, option
from headcount.cli.output import words
from headcount.cli.output.packages import print_needs
from headcount.cli.output.printer import Columns
from headcount.cli.output.text import one_line
from headcount.cli.session import Session

app = Commands()

Pairs = list[str] | None


@app.add("set-up")
def set_up(
    cli: Session,
    runtime: Annotated[
        Pairs, option("[AGENT=]ADAPTER", "For one agent, or for all. May be repeated.", "--runtime")
    ] = None,
    budget: Annotated[Pairs, option("[AGENT=]DOLLARS", "Monthly, or none. For one agent, or each.", "--budget")] = None,
    model: Annotated[Pairs, option("[AGENT=]MODEL", "For one agent, or for all.", "--model")] = None,
    only_missing: Annotated[bool, flag("--only-missing", "What is for all gives way to the package's choice.")] = False,
    model_account: Annotated[str | None, option("NAME", "Send their model calls through this account.")] = None,
    secret: Annotated[
        Pairs, option("KEY[=SECRET]", "Read from the variable KEY, or use a stored secret.", "--secret")
    ] = None,
    value: Annotated[Pairs, option("KEY=TEXT", "A value that is no secret.", "--value")] = None,
    folder: Annotated[Pairs, option("PROJECT=DIR", "A folder on the server, or none.", "--folder")] = None,
    accept_commands: Annotated[bool, flag("--accept-commands", "Let all that is listed run.")] = False,
    drop_commands: Annotated[bool, flag("--drop-commands", "Go without all that is listed.")] = False,
    show: Annotated[bool, flag("--show", "Only show what is waiting.")] = False,
) -> Json:
    """Choose runtimes, budgets and secrets for what was imported, and start it.

    At a terminal, it asks for whatever is missing.
    """
    waiting: Json = cli.api.get(path := f"{cli.names.company_path}/set-up")
    if not waiting["isNeeded"]:
        cli.out.say("Nothing is waiting to be set up.")
        return waiting
    choices: dict[str, Json] = {agent["id"]: {} for agent in waiting["agents"]}
    for field, pairs in (("adapterType", runtime), ("budgetMonthlyCents", budget), ("model", model)):
        for typed in sorted(pairs or (), key=lambda each: "=" in each):
            name, _, text = typed.rpartition("=")
            open_to = [agent for agent in waiting["agents"] if not only_missing or agent[field] is None]
            for agent in [pick("agent", name, waiting["agents"])] if name else open_to:
                choices[agent["id"]][field] = budget_cents(text) if field == "budgetMonthlyCents" else text
    workspaces: dict[str, Json] = {}
    for name, place in (_split("--folder", each) for each in folder or ()):
        project = pick("project", name, [each | {"id": each["projectId"]} for each in waiting["workspaces"]])
        workspaces[project["id"]] = _workspace(cli, place)
    _print(cli, waiting, choices, workspaces)
    if show:
        return waiting
    body: Json = {
        "agents": choices,
        "secretValues": {},
        "secretIds": {},
        "workspaces": workspaces,
        "dropCommands": drop_commands,
    }
    body["defaults"] = given(modelAccountId=model_account and cli.names.model_account(model_account)["id"])
    body["plainValues"] = dict(_split("--value", each) for each in value or ())
    for key, _, stored in (each.partition("=") for each in secret or ()):
        if not (stored or key in os.environ):
            raise Failure(f"The variable {key} is not set. Set it, or name a stored secret: --secret {key}=NAME")
        body["secretIds" if stored else "secretValues"][key] = (
            cli.names.secret(stored)["id"] if stored else os.environ[key]
        )
    if sys.stdin.isatty():
        _ask_for_the_rest(cli, waiting, body)
        if waiting["commands"] and not (accept_commands or drop_commands):
            accept_commands = typer.confirm("Let all that is listed above run?", abort=True, err=True)
    done: Json = cli.api.post(path, body | given(acceptCommands=waiting["commandsDigest"] if accept_commands else None))
    cli.out.say("It is set up, and work can start.")
    return done


def _split(name: str, typed: str) -> tuple[str, str]:
    key, is_pair, text = typed.partition("=")
    if not is_pair:
        raise Failure(f"{name} takes a name, an equals sign and a value.")
    return key, text


def _workspace(cli: Session, typed: str) -> Json:
    # An empty path is left for the server to refuse: made full, it would be the current folder.
    return {"skip": True} if typed.lower() == "none" else {"cwd": typed and full_path(cli, typed)}


def _place(workspace: Json) -> str:
    return "none" if workspace.get("skip") else workspace["cwd"] or workspace["repoUrl"] or "needs a folder"


def _print(cli: Session, waiting: Json, choices: dict[str, Json], workspaces: dict[str, Json]) -> None:
    columns: Columns = {
        "AGENT": lambda agent: agent["name"] + " (stays paused)" * agent["staysPaused"],
        "RUNTIME": lambda agent: agent["adapterType"] or "to choose",
        "BUDGET": lambda agent: (
            "to choose" if (cents := agent["budgetMonthlyCents"]) is None else words.budget(from_cents(cents))
        ),
    }
    cli.out.table(columns, [agent | choices[agent["id"]] for agent in waiting["agents"]])
    for agent in waiting["agents"]:
        for note in agent["notes"]:
            cli.warn(f"{agent['name']}: {note}")
    places = (
        f"{each['name']}: {_place(each | workspaces.get(each['projectId'], {}))}" for each in waiting["workspaces"]
    )
    cli.out.facts({"Routines": ", ".join(waiting["routines"]), "Workspaces": "\n".join(places)})
    print_needs(cli.out, waiting["inputs"], waiting["commands"])


def _ask_for_the_rest(cli: Session, waiting: Json, body: Json) -> None:
    def lacks(field: str) -> bool:
        return any((agent | body["agents"][agent["id"]])[field] is None for agent in waiting["agents"])

    if lacks("adapterType"):
        body["defaults"]["adapterType"] = typer.prompt(
            "Runtime for the agents that have none", "claude_local", err=True
        )
    if lacks("budgetMonthlyCents"):
        typed = typer.prompt("Dollars a month for each agent that has no budget, or none", err=True)
        body["defaults"]["budgetMonthlyCents"] = budget_cents(typed)
    for each in waiting["inputs"]:
        key, is_secret = each["key"], each["kind"] == "secret"
        if not (each["isSupplied"] or key in body["secretValues"] | body["secretIds"] | body["plainValues"]):
            default = None if each["requirement"] == "required" else ""
            question = one_line(f"{key} ({each['requirement']})")
            if typed := typer.prompt(question, default, hide_input=is_secret, show_default=False, err=True):
                body["secretValues" if is_secret else "plainValues"][key] = typed
    for each in waiting["workspaces"]:
        if not (each["cwd"] or each["repoUrl"] or each["projectId"] in body["workspaces"]):
            typed = typer.prompt(one_line(f"Folder on the server for {each['name']}, or none"), err=True)
            body["workspaces"][each["projectId"]] = _workspace(cli, typed)
