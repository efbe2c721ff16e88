"""What must hold for every route, checked by walking the table, so that a new route is covered by being added."""

from uuid import uuid4

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.server.dispatch import Endpoint
from headcount.server.routes import ROUTES
from tests.server.world import PROTECTED, WRITES, contents, other_companies_are_at_rest


async def statuses(world, api, routes):
    examples = {route: world.example(route) for route in routes}
    return {
        str(route): (await api.send(route.method, example.path, example.body)).status_code
        for route, example in examples.items()
    }


def test_only_health_and_the_api_description_are_public():
    assert {str(route) for route in ROUTES} - {str(route) for route in PROTECTED} == {
        "GET /health",
        "GET /openapi.json",
    }


async def test_every_route_refuses_a_missing_or_unknown_token(world, board, server):
    before = await contents(server)
    for token in (None, "nonsense", "pcp_" + "0" * 48):
        assert await statuses(world, board.with_token(token), PROTECTED) == {str(route): 401 for route in PROTECTED}
    assert await contents(server) == before


async def test_every_route_refuses_the_token_of_an_ended_run(world):
    await world.run.finish()
    assert await statuses(world, world.run.api, PROTECTED) == {str(route): 401 for route in PROTECTED}


async def test_every_board_route_refuses_the_company_s_own_agent(world, server):
    routes = [route for route in ROUTES if route.who is Who.BOARD]
    before = await contents(server)
    assert await statuses(world, world.run.api, routes) == {str(route): 403 for route in routes}
    assert await contents(server) == before


@pytest.mark.parametrize("credential", ["key", "run"])
async def test_every_route_gives_another_company_s_agent_the_answer_for_an_unknown_id(world, rival, server, credential):
    spy = await rival.agent("Spy", role="ceo")
    api = await spy.key() if credential == "key" else (await spy.start()).api
    await rival.engine_has_looked()
    before = await contents(server)
    # The rest name no id, and answer only about the caller.
    for route in (route for route in PROTECTED if route.path_params or route.who is Who.BOARD):
        example = world.example(route)
        real_id = example.path.split("/")[2] if route.path_params else "no id"
        made_up_id = str(uuid4())
        real = await api.send(route.method, example.path, example.body)
        made_up = await api.send(route.method, example.path.replace(real_id, made_up_id), example.body)
        assert real.status_code in (403, 404), route
        assert (real.status_code, real.text.replace(real_id, made_up_id)) == (made_up.status_code, made_up.text), route
    assert await contents(server) == before


# Signing in and out belongs to no company, so there is no log to write it in.
UNLOGGED = {"POST /auth/sign-in-links", "DELETE /auth/session"}


@pytest.mark.parametrize("route", WRITES, ids=str)
async def test_every_change_leaves_an_activity_record_and_a_reply_that_fits_the_schema(world, server, board, route):
    if path := world.before.get(str(route)):
        await board.post(path)
    db = server.database.reader()
    cursor = await db.value("SELECT max(seq) FROM activity")
    example = world.example(route)

    response = await board.send(route.method, example.path, example.body)

    assert response.status_code == route.status, response.text
    logged = await db.value("SELECT count(*) FROM activity WHERE seq > $1 AND actor_id = 'local-board'", cursor)
    assert bool(logged) == (str(route) not in UNLOGGED)
    check_reply(await board.get("/openapi.json"), route, response)


async def test_every_other_route_changes_nothing_and_fits_the_schema(world, server, board):
    document = await board.get("/openapi.json")
    before = await contents(server)
    for route in (route for route in ROUTES if not route.writes):
        example = world.example(route)
        check_reply(document, route, await world.caller(route).send(route.method, example.path, example.body))
    assert await contents(server) == before


def check_reply(document, route, response):
    assert response.is_success, f"{route}: {response.text}"
    described = document["paths"]["/api" + route.path][route.method.lower()]["responses"][str(response.status_code)]
    if "application/json" not in described["content"]:
        assert response.headers["X-Content-Type-Options"] == "nosniff", route
        return
    schema = described["content"]["application/json"]["schema"]
    Draft202012Validator(schema | {"components": document["components"]}).validate(response.json())


@pytest.mark.parametrize("route", [route for route in ROUTES if route.creates], ids=str)
async def test_every_create_happens_once_for_an_idempotency_key(world, server, board, route):
    example = world.example(route)
    if route.uploads:
        first = await board.call("POST", example.path, example.body, status=201, headers={"Idempotency-Key": "once"})
    else:
        first = await board.call("POST", example.path, example.body | {"idempotencyKey": "once"}, status=201)
    await world.company.engine_has_looked()
    await other_companies_are_at_rest(server, world.company)
    before = await contents(server)

    again = await board.call("POST", example.path, example.body, status=200, headers={"Idempotency-Key": "once"})

    assert (again["id"], again["deduplicated"], again["deduplicationReason"]) == (first["id"], True, "idempotency_key")
    assert await contents(server) == before
    # A project has one workspace, so there a new request shows by being refused.
    status = 409 if route.path.endswith("/workspaces") else 201
    assert (await board.call("POST", example.path, world.example(route).body, status=status)).get("id") != first["id"]


async def test_the_api_description_is_valid_openapi(board):
    document = await board.with_token(None).get("/openapi.json")
    validate(document)
    assert sum(len(methods) for methods in document["paths"].values()) == len(ROUTES)


def test_a_route_that_cannot_be_isolated_stops_the_server_from_booting():
    async def read(db: Reader) -> None: ...

    async def write(tx: Tx) -> None: ...

    route = Router("Test")
    with pytest.raises(TypeError, match="who"):
        route("GET", "/things")
    with pytest.raises(TypeError, match="names no company"):
        route("GET", "/things", Who.MEMBER)(read)
    with pytest.raises(TypeError, match="Create body"):
        route("POST", "/things", Who.BOARD, creates=read)(write)
    route("GET", "/things/{thingId}", Who.MEMBER)(read)
    with pytest.raises(TypeError, match="which company"):
        Endpoint(None, route.routes)
