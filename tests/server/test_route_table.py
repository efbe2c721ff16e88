"""What must hold for every route, checked by walking the table, so that a new route is covered by being added."""

from uuid import uuid4

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Create
from headcount.server.dispatch import Endpoint
from headcount.server.routes import ROUTES
from tests.server.rights import RIGHTS, ROLES
from tests.server.world import WRITES, contents, harm_of, other_companies_are_at_rest
from tests.support.people import join


def test_every_route_is_in_the_table_of_rights():
    assert {str(route) for route in ROUTES} == RIGHTS.keys(), "Each route needs its line in tests/server/rights.py"


async def callers_of(world, rival):
    """By what each is: someone of the world's company, a stranger from another, or nobody."""
    board = world.company.board
    spy, leaver = await rival.agent("Spy", role="ceo"), await rival.agent("Leaver")
    ended = await leaver.start()
    await ended.finish()
    callers = {
        **{role: (await join(world.company, role)).api for role in ROLES},
        "instance-owner": board,
        "agent": world.run.api,
        "stranger's person": (await join(rival, "owner")).api,
        "stranger's agent by key": await spy.key(),
        "stranger's agent by run": (await spy.start()).api,
        "nobody, with an ended run's token": ended.api,
        **{f"nobody, with {token}": board.with_token(token) for token in (None, "nonsense", "pcp_" + "0" * 48)},
    }
    await rival.engine_has_looked()
    return callers


def refusal_of(caller, route):
    """The status that the table of rights leads this caller to expect, or None if it may pass."""
    right = RIGHTS[str(route)]
    if right.person == "public":
        return None
    if caller.startswith("nobody"):
        return 401
    is_foreign = caller.startswith("stranger") and route.names_company
    if "agent" in caller:
        if not right.agents or (is_foreign and route.path_params[0] == "companyId"):
            return 403
        return 404 if is_foreign else None
    if right.person == "-":
        return 401
    if is_foreign:
        return 404
    ranks = ("person", *ROLES, "instance-owner")
    return None if ranks.index(caller if caller in ranks else "person") >= ranks.index(right.person) else 403


async def test_every_route_treats_every_caller_as_the_table_of_rights_says(world, rival, server):
    callers = await callers_of(world, rival)
    # A key's use is noted now and then, whatever it asks for.
    await server.database.reader().value("UPDATE credentials SET last_used_at = '2999-01-01'")
    before, wrong = await contents(server), []
    for route in ROUTES:
        example = world.example(route)
        for caller, api in callers.items():
            refusal = refusal_of(caller, route)
            # Whoever may pass is stopped by the next check, of the query string, so that the world stays as it is.
            params = None if refusal else {"nope": "1"}
            response = await api.send(route.method, example.path, example.body, params=params)
            if response.status_code != (refusal or 400):
                wrong.append(f"{route} as {caller}: {response.status_code}, not {refusal or 400}")
            if caller.startswith("stranger") and route.names_company:
                real_id, made_up_id = example.path.split("/")[2], str(uuid4())
                made_up = await api.send(route.method, example.path.replace(real_id, made_up_id), example.body)
                if (response.status_code, response.text.replace(real_id, made_up_id)) != (
                    made_up.status_code,
                    made_up.text,
                ):
                    wrong.append(f"{route} tells {caller} a real id from an unknown one")
    assert wrong == []
    assert await contents(server) == before


# A link is not yet a sign-in, and a token has no session to end.
UNLOGGED = {"POST /auth/sign-in-links", "DELETE /auth/session"}
# The route is open to less, but this example says what runs on the host.
EXAMPLE_NEEDS_MORE = {"POST /companies/{companyId}/model-accounts", "POST /companies/{companyId}/tool-servers"}
# A member may do these to their own, and the example is an agent's.
EXAMPLE_NEEDS_MORE |= {
    "DELETE /issues/{issueId}/comments/{commentId}",
    "POST /approvals/{approvalId}/resubmit",
    "POST /approvals/{approvalId}/cancel",
    "POST /issues/{issueId}/approvals",
    "DELETE /issues/{issueId}/approvals/{approvalId}",
}
# And these examples are the owner's.
EXAMPLE_NEEDS_MORE |= {str(route) for route in ROUTES if route.path_params[:1] == ["channelId"]}


@pytest.mark.parametrize("tag", dict.fromkeys(route.tag for route in WRITES))
@pytest.mark.slow
async def test_every_write_works_for_the_least_role_is_logged_and_fits_the_schema(new_world, tag, caplog):
    """Routes share a world. One that fails there may have lost what it needs to another, so it gets a new world."""
    left = [route for route in WRITES if route.tag == tag]
    left.sort(key=harm_of)
    while left:
        async with new_world(tag) as (server, world):
            document = await world.company.board.get("/openapi.json")
            roles = {RIGHTS[str(route)].person for route in left} & set(ROLES)
            people = {role: await join(world.company, role) for role in roles}
            await check_write(server, world, document, people, left.pop(0))
            for route in list(left):
                try:
                    await check_write(server, world, document, people, route)
                except AssertionError:
                    continue
                left.remove(route)
    assert not [record.getMessage() for record in caplog.records if record.levelname in ("ERROR", "CRITICAL")]


async def check_write(server, world, document, people, route):
    board, db = world.company.board, server.database.reader()
    person = None if str(route) in EXAMPLE_NEEDS_MORE else people.get(RIGHTS[str(route)].person)
    api, user_id = (person.api, person.id) if person else (board, "local-board")
    if route.who is Who.AGENT:
        api, user_id = world.run.api, world.run.agent_id
    if path := world.before.get(str(route)):
        await board.post(path)
    cursor = await db.value("SELECT max(seq) FROM activity")
    example, key = world.example(route), {"Idempotency-Key": "once"}
    body = example.body | {"idempotencyKey": "once"} if route.creates and not route.uploads else example.body

    response = await api.send(route.method, example.path, body, headers=key if route.uploads else {})

    assert response.status_code == route.status, f"{route}: {response.text}"
    logged = await db.value("SELECT count(*) FROM activity WHERE seq > $1 AND actor_id = $2", cursor, user_id)
    assert bool(logged) == (str(route) not in UNLOGGED), route
    check_reply(document, route, response)
    if not route.creates:
        return
    first = response.json()
    await world.company.engine_has_looked()
    await other_companies_are_at_rest(server, world.company)
    # So that the key's use has been noted.
    await api.get("/cli-auth/me")
    before = await contents(server)

    again = await api.call("POST", example.path, example.body, status=200, headers=key)

    assert (again["id"], again["deduplicated"], again["deduplicationReason"]) == (first["id"], True, "idempotency_key")
    assert await contents(server) == before, route
    # A project has one workspace, so there a new request shows by being refused.
    status = 409 if route.path.endswith("/workspaces") else route.status
    assert (await api.call("POST", example.path, world.example(route).body, status=status)).get("id") != first["id"]


@pytest.mark.slow
async def test_every_other_route_changes_nothing_and_fits_the_schema(world, server, board):
    document, viewer = await board.get("/openapi.json"), (await join(world.company, "viewer")).browser
    before = await contents(server)
    # The public forms, by which people come in, are in test_people.py.
    for route in (
        route for route in ROUTES if not route.writes and (route.method == "GET" or route.who is not Who.PUBLIC)
    ):
        example = world.example(route)
        api = viewer if RIGHTS[str(route)].person in ("person", "viewer") else world.caller(route)
        check_reply(document, route, await api.send(route.method, example.path, example.body))
    assert await contents(server) == before


def check_reply(document, route, response):
    assert response.is_success, f"{route}: {response.text}"
    described = document["paths"]["/api" + route.path][route.method.lower()]["responses"][str(response.status_code)]
    if response.status_code == 204:
        assert (response.content, described.get("content")) == (b"", None), route
        return
    if "application/json" not in described["content"]:
        assert response.headers["X-Content-Type-Options"] == "nosniff", route
        return
    schema = described["content"]["application/json"]["schema"]
    Draft202012Validator(schema | {"components": document["components"]}).validate(response.json())


@pytest.mark.slow
async def test_the_api_description_is_valid_openapi(board):
    document = await board.with_token(None).get("/openapi.json")
    validate(document)
    assert sum(len(methods) for methods in document["paths"].values()) == len(ROUTES)


def test_a_route_that_cannot_be_isolated_stops_the_server_from_booting():
    async def read(db: Reader) -> None: ...

    async def write(tx: Tx) -> None: ...

    async def preview(db: Reader, body: Create) -> None: ...

    route = Router("Test")
    with pytest.raises(TypeError, match="who"):
        route("GET", "/things")
    with pytest.raises(TypeError, match="names no company"):
        route("GET", "/things", Who.MEMBER)(read)
    with pytest.raises(TypeError, match="names no company"):
        route("GET", "/things", Who.BOARD, role="admin")(read)
    with pytest.raises(TypeError, match="Create body"):
        route("POST", "/things", Who.BOARD, creates=read)(write)
    with pytest.raises(TypeError, match="Create body"):
        route("POST", "/things", Who.BOARD)(preview)
    route("GET", "/things/{thingId}", Who.MEMBER)(read)
    with pytest.raises(TypeError, match="which company"):
        Endpoint(None, route.routes)
