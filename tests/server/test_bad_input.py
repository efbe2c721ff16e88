import json
from uuid import uuid4

import pytest

from headcount.base.http.decoding import MAX_BODY_BYTES
from headcount.base.http.routing import Who
from headcount.integrations.portability.model import PreviewRequest
from headcount.server.routes import ROUTES
from tests.server.world import PROTECTED, World, contents
from tests.support.api import explanation

BAD_BODIES = {
    b'{"title": ': (400, "not valid JSON"),
    b'{"title": "\xff"}': (400, "not valid JSON"),
    b'{"title": "\\ud800"}': (400, "not valid JSON"),
    b"[]": (400, "Expected `object`"),
    b'{"title": "a\\u0000b"}': (400, "NUL"),
    b'{"noSuchField": 1}': (400, "noSuchField: unknown field"),
    b'{"metadata": ' + b"[" * 40 + b"]" * 40 + b"}": (400, "nested at most 32"),
    b"[" * 100_000: (400, "nested at most 32"),
    b'{"title": "' + b"x" * MAX_BODY_BYTES + b'"}': (413, "1 MiB"),
}

ODD_VALUES = [
    *(None, True, -1, 0, 1.5, 2**31, 2**63, 10**30, [], [None], ["x"], {}, {"x": {"y": []}}),
    *("", " \n", "x", "'; DROP TABLE issues; --", "%_\\{0}", "\u202e😀", "x" * 100_001, "me", "null"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2031-03-01T00:00:00", "0001-01-01"),
]

# These name nothing of ours.
FREE_TEXT_IDS = {"clientRequestId", "externalId"}


@pytest.mark.slow
async def test_a_bad_body_is_refused_by_every_route_with_its_cause(world, server, monkeypatch):
    # Its real limit is hundreds of megabytes.
    monkeypatch.setattr(PreviewRequest, "max_bytes", MAX_BODY_BYTES)
    before = await contents(server)
    for route in (route for route in ROUTES if route.method != "GET"):
        bad_bodies = {b"{}": (400, "multipart/form-data")} if route.uploads else BAD_BODIES
        for body, (status, cause) in bad_bodies.items():
            if "raw_body" in route.hints and "unknown field" in cause:
                continue
            refusal = await world.caller(route).call(
                route.method, world.example(route).path, content=body, status=status
            )
            assert cause in explanation(refusal), route
    assert await contents(server) == before


@pytest.mark.slow
async def test_a_wrong_id_is_not_found_on_every_route(world, board):
    for route in PROTECTED:
        for name in (name for name in route.path_params if name.endswith("Id")):
            for wrong in (str(uuid4()), "wrong", "ACM-99999999999999999999", "%00", "%F0%9F%98%80"):
                path = route.path.format(**world.ids | {name: wrong})
                by_key = {"companyId": world.company.id} if route.path_params[0] in ("agentId", "projectId") else None
                if route.who is Who.AGENT and name == "companyId":
                    # To an agent, any company but its own is forbidden, whether or not it exists.
                    await world.run.api.call(route.method, path, world.example(route).body, status=403)
                    continue
                refusal = await board.call(route.method, path, world.example(route).body, params=by_key, status=404)
                assert " no " in refusal["error"]


# Each route takes a second or two, so by default only those that agents use most are tried.
MOST_USED = ("NewIssue", "IssuePatch", "NewComment", "Checkout", "CostReport", "DocumentText", "AgentPatch")


@pytest.mark.parametrize(
    "route",
    [
        pytest.param(route, marks=() if route.body_type.__name__ in MOST_USED else pytest.mark.slow, id=str(route))
        for route in ROUTES
        if route.body_type
    ],
)
@pytest.mark.slow
async def test_no_value_in_any_field_gives_a_500_and_a_refusal_changes_nothing(world, rival, server, route):
    foreign = await World.build(rival, ())
    ids = [str(uuid4()), *(foreign.ids[name] for name in ("agentId", "goalId", "projectId", "issueId", "runId"))]
    example = world.example(route)
    db = server.database.reader()
    for name in route.body_type.__struct_encode_fields__:
        for value in [*ODD_VALUES, *ids, ids[:1], ids[2:3], ids[4:5]]:
            cursor = await db.value("SELECT max(seq) FROM activity")
            body = world.example(route).body | {name: value}
            response = await world.caller(route).send(route.method, example.path, body)
            assert response.status_code < 500, f"{name}={json.dumps(value)[:100]}"
            if name.endswith(("Id", "Ids")) and name not in FREE_TEXT_IDS and str(value).strip("[']") in ids:
                assert response.is_client_error, f"{name} took an id that is not this company's"
            if response.is_client_error:
                sql = (
                    "SELECT count(*) FROM activity WHERE seq > $1 AND actor_type = 'user' AND entity_type <> 'request'"
                )
                assert await db.value(sql, cursor) == 0


READS = [route for route in ROUTES if route.method == "GET"]
ONE_READ_OF_EACH_QUERY_TYPE = list({route.query_type: route for route in READS}.values())


@pytest.mark.parametrize(
    "routes",
    [pytest.param(ONE_READ_OF_EACH_QUERY_TYPE, id="each type"), pytest.param(READS, id="all", marks=pytest.mark.slow)],
)
@pytest.mark.slow
async def test_no_value_in_any_query_parameter_gives_a_500(world, routes):
    values = [str(value)[:1000] for value in ODD_VALUES] + [str(uuid4()), "\0"]
    for route in routes:
        api, path = world.caller(route), world.example(route).path
        assert "nope: unknown field" in explanation(await api.get(path, expect=400, nope="1"))
        for name in route.query_type.__struct_encode_fields__ if route.query_type else ():
            for value in values:
                response = await api.send("GET", path, params={name: value})
                assert response.status_code < 500, f"{route} {name}={value[:100]!r}"


@pytest.mark.parametrize(
    ("body", "path", "says"),
    [
        ({"title": " \t\u200b"}, ["title"], "title: must not be blank"),
        ({}, ["title"], "title: this field is required"),
        ({"title": "x" * 501}, ["title"], "at most 500 characters"),
        ({"title": "x", "asigneeAgentId": None}, ["asigneeAgentId"], "Did you mean assigneeAgentId?"),
        ({"title": "x", "priority": "urgent"}, ["priority"], "must be one of critical, high, low, medium"),
        ({"title": "x", "status": "open"}, ["status"], "must be one of backlog"),
        ({"title": "x", "blockedByIssueIds": ["ACM-1"]}, ["blockedByIssueIds", 0], "Invalid UUID"),
        (
            {"title": "x", "unblockDescriptor": {"owner": "board", "acton": "x"}},
            ["unblockDescriptor", "acton"],
            "action?",
        ),
    ],
)
async def test_a_validation_error_names_the_field_and_what_would_be_right(acme, body, path, says):
    refusal = await acme.board.post(f"{acme.path}/issues", expect=400, **body)
    assert refusal["error"] == "Validation error"
    assert refusal["details"][0]["path"] == path
    assert says in refusal["details"][0]["message"]


async def test_a_field_that_only_paperclip_uses_is_accepted_with_a_warning(acme):
    body = {"title": "x", "allowDuplicate": True, "reviewPolicy": None}
    response = await acme.board.send("POST", f"{acme.path}/issues", body)
    assert response.status_code == 201
    assert response.headers["Headcount-Warning"] == "allowDuplicate is ignored; reviewPolicy is ignored"


async def test_a_safety_setting_that_would_not_be_enforced_is_refused(acme):
    refusal = await acme.issue(reviewPolicy="human_only", expect=422)
    assert "would not enforce reviewPolicy" in refusal["error"]


async def test_the_same_goes_for_a_field_inside_another(acme):
    body = {"title": "x", "executionPolicy": {"stages": [], "maxReviewRounds": None}}
    response = await acme.board.send("POST", f"{acme.path}/issues", body)
    assert response.status_code == 201
    assert response.headers["Headcount-Warning"] == "executionPolicy.maxReviewRounds is ignored"

    refusal = await acme.issue(executionPolicy={"maxReviewRounds": 2}, expect=422)
    assert "would not enforce executionPolicy.maxReviewRounds" in refusal["error"]


async def test_an_oversized_body_is_refused_without_a_stated_length(acme):
    async def chunks():
        for _ in range(20):
            yield b" " * 100_000

    await acme.board.call("POST", f"{acme.path}/issues", content=chunks(), status=413)


async def test_an_unknown_route_or_method_gets_json(board):
    assert "openapi.json" in (await board.get("/nope", expect=404))["error"]
    response = await board.send("PUT", "/companies")
    assert (response.status_code, response.headers["Allow"]) == (405, "GET, POST")
