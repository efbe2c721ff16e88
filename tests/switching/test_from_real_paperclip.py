"""`headcount migrate`, and the fields that we accept, against real Paperclip."""

import re
from datetime import UTC, datetime

import httpx
import msgspec
import pytest

from headcount.cli.migration import paperclip as client
from headcount.server.routes import ROUTES
from tests.support.api import Api
from tests.support.clock import RunningClock
from tests.support.company import run_ended
from tests.switching.peer import PHOTO, build_company, needs_peer, running_paperclip

pytestmark = [pytest.mark.slow, needs_peer, pytest.mark.timeout(900)]

ALL_TIME = {"from": "1970-01-01T00:00:00Z"}
MEASURES = "costCents inputTokens cachedInputTokens outputTokens"


@pytest.fixture(scope="module")
def paperclip_url():
    with running_paperclip() as url:
        yield url


@pytest.fixture
async def paperclip(paperclip_url):
    async with httpx.AsyncClient(base_url=paperclip_url, timeout=60, trust_env=False) as http:
        yield Api(http, None)


@pytest.fixture
def clock():
    return RunningClock()


class Side:
    """A company as one server shows it, with names in place of ids, so that two can be compared."""

    def __init__(self, api, here):
        self.api, self.here, self.names = api, here, {}

    async def learn_names(self):
        for kind in ("agents", "goals", "projects", "issues"):
            rows = await self.api.get(f"{self.here}/{kind}")
            self.names |= {row["id"]: row.get("name") or row["title"] for row in rows}
        return self

    def id_of(self, name):
        return next(key for key, value in self.names.items() if value == name)

    def picked(self, row, keys):
        return {key: self.names.get(str(row[key]), row[key]) for key in keys.split()}

    async def rows(self, path, keys, **query):
        found = await self.api.get(path.replace("C/", f"{self.here}/"), **query)
        found = found.get("policies", [found]) if isinstance(found, dict) else found
        assert found, path
        return sorted((self.picked(row, keys) for row in found), key=str)


async def test_a_company_built_in_paperclip_comes_over_whole(cli, board, paperclip, paperclip_url, monkeypatch):
    theirs = await Side(paperclip, await build_company(paperclip)).learn_names()
    token = (await paperclip.post("/board-api-keys", name="Moving out"))["token"]
    before = await paperclip.get(f"{theirs.here}/activity", limit=500)
    monkeypatch.setattr(client, "PAGE", 4)

    assert "refused the token" in await cli.refused("migrate", "--from", paperclip_url, "--from-token", "pcp_board_0")
    outcome = await cli.json("migrate", "--from", paperclip_url, "--from-token", token)

    assert await paperclip.get(f"{theirs.here}/activity", limit=500) == before
    ours = await Side(board, f"/companies/{outcome['company']['id']}").learn_names()
    assert await board.get(f"{ours.here}/heartbeat-runs") == []
    assert {agent["status"] for agent in await board.get(f"{ours.here}/agents")} == {"paused"}
    await set_up(ours)
    await compare(theirs, ours)
    await check_what_takes_another_form(ours)
    assert outcome["copied"] == {
        "agents": 5,
        "formerAgents": 1,
        "skills": 1,
        "goals": 2,
        "projects": 3,
        "routines": 1,
        "tasks": 7,
        "comments": 2,
        "documents": 1,
        "attachments": 1,
        "workProducts": 1,
        "labels": 1,
        "budgets": 3,
        "costs": outcome["copied"]["costs"],
    }
    assert outcome["costMicros"] == outcome["paperclipCostMicros"] == 59_570_000
    assert {each["what"]: each["count"] for each in outcome["notCopied"]} == {
        "skills": 6,
        "secrets' values": 2,
        "agents' keys": 1,
        "agents' credentials": 1,
        "open questions": 1,
        "documents' revisions": 1,
        "approvals": 1,
        "activity entries": (await paperclip.get(f"{theirs.here}/export/fidelity"))["counts"]["activityLogEntries"],
        "runs": len(await paperclip.get(f"{theirs.here}/heartbeat-runs")),
    }

    zoe = f"/agents/{ours.id_of('Zoë')}"
    await board.patch(zoe, runtimeConfig={"heartbeat": {"wakeOnDemand": True}})
    woken = await board.post(f"{zoe}/wakeup", payload={"issueId": ours.id_of("Cast it")})
    run = await run_ended(board, woken["id"])
    assert (run["status"], run["stdoutExcerpt"].strip()) == ("succeeded", "night north /tmp")


async def set_up(ours):
    needs = await ours.api.get(f"{ours.here}/set-up")
    assert sorted(each["key"] for each in needs["inputs"]) == ["Forge key", "headers.Authorization of Hook"]
    await ours.api.post(
        f"{ours.here}/set-up",
        defaults={"budgetMonthlyCents": 0},
        secretValues={each["key"]: "correct-horse-battery" for each in needs["inputs"]},
        # Its repository is made up.
        workspaces={ours.id_of("Shop"): {"skip": True}},
        acceptCommands=needs["commandsDigest"],
    )
    assert [each["repoUrl"] for each in needs["workspaces"]] == [None, "https://git.example/forge/moulds.git"]


async def compare(theirs, ours):
    async def same(path, keys, **query):
        assert await ours.rows(path, keys, **query) == await theirs.rows(path, keys, **query), path

    company = "name description issuePrefix budgetMonthlyCents spentMonthlyCents requireBoardApprovalForNewAgents"
    assert await ours.rows(ours.here, company) == await theirs.rows(theirs.here, company)
    await same("C/agents", "name role title capabilities adapterType budgetMonthlyCents spentMonthlyCents")
    await same("C/goals", "title description level status parentId ownerAgentId")
    await same("C/labels", "name color")
    await same("C/routines", "title assigneeAgentId projectId goalId status concurrencyPolicy catchUpPolicy")
    await same("C/costs/by-agent-model", f"agentName provider model {MEASURES}", **ALL_TIME)
    await same("C/costs/by-provider", f"provider biller billingType model {MEASURES}", **ALL_TIME)
    by_project = ("C/costs/by-project", f"projectName {MEASURES}")
    in_projects = [each for each in await ours.rows(*by_project, **ALL_TIME) if each["projectName"]]
    assert in_projects == await theirs.rows(*by_project, **ALL_TIME)
    await same("C/costs/by-agent", f"agentName {MEASURES}", **{"from": f"{datetime.now(UTC):%Y-%m}-01T00:00:00Z"})
    keys = "scopeType scopeName metric windowKind amount warnPercent hardStopEnabled observedAmount"
    billed = [each for each in await ours.rows("C/budgets/overview", keys) if each["metric"] == "billed_cents"]
    assert billed == await theirs.rows("C/budgets/overview", keys)
    keys = "name description status leadAgentId goalId targetDate color"
    assert await ours.rows("C/projects", keys) == await theirs.rows("C/projects", keys, includeArchived="true")

    prefix = (await theirs.api.get(theirs.here))["issuePrefix"]
    keys = "identifier title status priority parentId projectId billingCode createdByAgentId assigneeUserId"
    for number in (1, 2, 4, 5, 6, 7, 8):
        await same(f"/issues/{prefix}-{number}", f"{keys} createdAt updatedAt completedAt hiddenAt")
    for number in (1, 2, 4, 7):
        await same(f"/issues/{prefix}-{number}", "assigneeAgentId goalId")
    await same(f"/issues/{prefix}-1/documents", "key title body")
    await same(f"/issues/{prefix}-1/attachments", "originalFilename contentType byteSize sha256")
    await same(f"/issues/{prefix}-1/work-products", "type provider title externalId status")


async def check_what_takes_another_form(ours):
    get, here = ours.api.get, ours.here
    agents = {agent["name"]: agent for agent in await get(f"{here}/agents")}
    managers = {name: ours.names.get(agent["reportsTo"]) for name, agent in agents.items()}
    assert managers == {"Grace": None, "Zoë": "Grace", "Claude": "Zoë", "Hook": "Grace", "Apprentice": "Grace"}
    assert [name for name, agent in agents.items() if agent["status"] == "paused"] == ["Claude"]
    timer = {"enabled": True, "intervalSec": 86_400, "maxConcurrentRuns": 3, "wakeOnDemand": False}
    assert timer.items() <= agents["Grace"]["runtimeConfig"]["heartbeat"].items()
    assert {"command": "/bin/sh", "cwd": "/tmp", "timeoutSec": 60}.items() <= agents["Zoë"]["adapterConfig"].items()
    assert agents["Zoë"]["adapterConfig"]["env"]["FORGE_KEY"]["type"] == "secret_ref"
    assert agents["Hook"]["adapterConfig"]["url"] == "https://agents.example/wake"
    assert agents["Claude"]["adapterConfig"]["instructions"] == "You design anvils.\n\n## SOUL.md\n\nBe patient."
    assert agents["Claude"]["adapterConfig"]["model"] == "claude-sonnet-4-5"

    (skill,) = [each for each in await get(f"{here}/skills") if each["slug"] == "casting"]
    assert skill["key"] in (await get(f"/agents/{agents['Claude']['id']}/skills"))["desiredSkills"]
    assert (await get(f"{here}/skills/{skill['id']}/files", path="references/alloys.md"))[
        "content"
    ] == "Iron and carbon.\n"
    (routine,) = await get(f"{here}/routines")
    triggers = {(each["cronExpression"], each["timezone"], each["signingMode"]) for each in routine["triggers"]}
    assert triggers == {("0 9 1 1 *", "Europe/Oslo", None), (None, None, "hmac_sha256")}
    assert (list(routine["env"]), routine["variables"][0]["defaultValue"]) == (["BROOM"], "yard")

    epic, cast, paint = [
        await get(f"/issues/{ours.id_of(title)}") for title in ("Ship the anvil", "Cast it", "Paint it")
    ]
    assert epic["description"] == ("Heavy. " * 400).strip()
    assert ([each["name"] for each in cast["labels"]], paint["blockedBy"][0]["id"]) == (["urgent"], cast["id"])
    assert cast["executionPolicy"]["stages"][0]["participants"][0]["agentId"] == agents["Grace"]["id"]
    comments = await get(f"/issues/{epic['id']}/comments", order="asc")
    assert [each["body"] for each in comments] == ["The mould: see the photo.", "@Zoë tell the shop."]
    (photo,) = epic["attachments"]
    assert photo["issueCommentId"] == comments[0]["id"]
    assert (await ours.api.send("GET", f"/attachments/{photo['id']}/content")).content == PHOTO
    finisher = (await get(f"/issues/{ours.id_of('Light the fire')}"))["assigneeAgentId"]
    assert (await ours.rows(f"/agents/{finisher}", "name status")) == [{"name": "Old Tom", "status": "terminated"}]


async def test_no_field_of_a_route_that_both_serve_is_unknown_here(paperclip):
    def address(method, path):
        return f"{method.upper()} {re.sub(r'{.*?}', '{}', path.removeprefix('/api'))}"

    def fields(schema):
        options = [each for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key, ())]
        return set(schema.get("properties", ())).union(*map(fields, options))

    def known(shape):
        return {each.encode_name for each in msgspec.structs.fields(shape)} | shape.ignored | shape.refused

    paths = (await paperclip.get("/openapi.json"))["paths"]
    theirs = {address(method, path): each for path, methods in paths.items() for method, each in methods.items()}
    shared = {route: theirs[key] for route in ROUTES if (key := address(route.method, route.path)) in theirs}
    unknown = {}
    for route, operation in shared.items():
        body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
        query = {each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"} - {"companyId"}
        query -= known(route.query_type) if route.query_type else set()
        if names := query | (fields(body) - known(route.body_type) if route.body_type else set()):
            unknown[str(route)] = names

    assert len(shared) > 150
    # These have another shape, as docs/switching.md says.
    del unknown["GET /companies/{companyId}/attention"], unknown["PATCH /companies/{companyId}/skills/{skillId}/files"]
    assert unknown == {"POST /companies/import": {"async"}}
