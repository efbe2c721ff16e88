"""One tour of every command, which also shows that the commands reach every route."""

import json
import re

import pytest
import typer.main

from headcount.cli.app import build_app
from headcount.cli.client.api import Api
from headcount.server.routes import ROUTES
from tests.cli.tours import (
    approvals,
    artefacts,
    backups,
    budgets,
    company,
    cost_reports,
    migration,
    notifications,
    packages,
    people,
    plugins,
    questions,
    remote,
    reviews,
    routines,
    secrets,
    skills,
    tools,
    unattended,
    workers,
    workspaces,
)

# A tour has COMMANDS and a `take_tour` that visits them all. They reach the routes with its TAGS, but for those in
# UNREACHED; the company's tour has every other tag. Commands in VERBATIM print text that is not ours to shape.
TOURS = (company, cost_reports, artefacts, questions, secrets, skills, workspaces, unattended, remote, budgets, people)
TOURS += (reviews, approvals, routines, notifications, tools, plugins, backups, packages, migration, workers)

UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-"
# Adapters' names are the only words with an underscore that a person has to type.
RAW_ENUM = r"\b(?![a-z]+_local|openclaw_gateway|pcp_)[a-z]+_[a-z_]+\b"


each_tour = pytest.mark.parametrize("tour", TOURS, ids=lambda tour: tour.__name__.rpartition(".")[2])


@pytest.fixture
def setting_overrides(tour):
    return getattr(tour, "SETTINGS", {})


@each_tour
@pytest.mark.usefixtures("terminal")
@pytest.mark.slow
async def test_every_command_speaks_plainly_within_80_columns(cli, acme, tmp_path, tour):
    async def visit(arguments, expected):
        out = await cli(*arguments)
        assert " ".join(expected.split()) in " ".join(out.split()), arguments
        if not " ".join(arguments).startswith(tour.VERBATIM):
            assert not re.search(f"{UUID}|{RAW_ENUM}|None|recorded: ", out), (arguments, out)
            assert all(len(line) <= 80 and line == line.rstrip() for line in out.splitlines()), (arguments, out)

    await tour.take_tour(cli, acme, visit, tmp_path)


@each_tour
@pytest.mark.slow
async def test_every_command_prints_json_and_together_they_reach_every_route(cli, acme, tmp_path, monkeypatch, tour):
    requests, send = set(), Api.request

    def recording(self, method, path, *arguments, **options):
        requests.add(f"{method} {path}")
        return send(self, method, path, *arguments, **options)

    async def visit(arguments, _):
        out = await cli(*arguments, "--json")
        is_stream = arguments[:2] in (["run", "log"], ["run", "events"])
        assert all(isinstance(json.loads(each), dict | list) for each in (out.splitlines() if is_stream else [out]))

    monkeypatch.setattr(Api, "request", recording)
    await tour.take_tour(cli, acme, visit, tmp_path)

    # As in the server, `/agents/me` is tried before `/agents/{agentId}`.
    routes = sorted(map(str, ROUTES), key=lambda route: route.count("{"))
    reached = {next(route for route in routes if re.fullmatch(re.sub(r"{\w+}", "[^/]+", route), r)) for r in requests}
    claimed = {tag for other in TOURS if other is not company for tag in other.TAGS}
    own = {str(route) for route in ROUTES if (route.tag not in claimed if tour is company else route.tag in tour.TAGS)}
    assert own - reached == set(tour.UNREACHED)


def test_the_tour_takes_in_every_command():
    def commands(group, words=()):
        for name, command in group.commands.items():
            if hasattr(command, "commands"):
                yield from commands(command, (*words, name))
            else:
                yield " ".join((*words, name))

    lines = [f"{line} " for tour in TOURS for line in tour.COMMANDS]
    every = list(commands(typer.main.get_command(build_app())))
    # These two need a process of their own, and have tests that give them one.
    assert [name for name in every if not any(line.startswith(f"{name} ") for line in lines)] == ["watch", "restart"]
