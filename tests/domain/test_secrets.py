from uuid import uuid4

from headcount.domain.secrets import edit
from tests.support.api import explanation
from tests.support.secrets import HIDDEN, bound_to, places_holding, store_secret

VALUE = "made-up-first-value"


async def test_a_secret_is_stored_rotated_and_deleted_without_ever_being_shown(acme, board, server, settings):
    secret = await store_secret(acme, "GitHub token", VALUE, idempotencyKey="k", expect=201)
    path = f"/secrets/{secret['id']}"
    expected = {"key": "github-token", "scope": "company", "provider": "local_encrypted", "status": "active"}
    assert secret.items() >= (expected | {"latestVersion": 1, "lastResolvedAt": None, "companyId": acme.id}).items()
    await store_secret(acme, "github TOKEN", VALUE, expect=409)
    for name, value, cause in [
        ("A", " abc  \n", "at least 6"),
        ("hunter22", "hunter22", "name"),
        ("A", "[redacted]", "holder"),
    ]:
        assert cause in explanation(await store_secret(acme, name, value, expect=400))

    short = await board.send("POST", f"{path}/rotate", {"value": "shortish"})
    assert (short.json()["latestVersion"], "short" in short.headers["Headcount-Warning"]) == (2, True)
    assert (await board.patch(path, name="Deploy key", description=f"Was {VALUE}"))["description"] == "Was [redacted]"
    agent = await acme.agent("Ada", adapterConfig={"env": {"TOKEN": bound_to(secret, 1)}})
    project = await acme.project("Site", env={"KEY": bound_to(secret)})
    usage = (await board.get(f"{path}/usage"))["bindings"]
    assert [(each["targetId"], each["configPath"], each["versionSelector"]) for each in usage] == [
        (agent.id, "env.TOKEN", 1),
        (project["id"], "env.KEY", "latest"),
    ]
    listed = await board.get(f"{acme.path}/secrets")
    assert (listed[0]["bindingCount"], VALUE in str(listed)) == (2, False)
    assert await places_holding(VALUE, server, settings.home) == []
    assert settings.home.master_key_file.stat().st_mode & 0o777 == 0o600

    assert "TOKEN of the agent Ada, KEY of the project Site" in (await board.delete(path, expect=409))["error"]
    assert await board.delete(f"{path}?force=true") == {"ok": True}
    assert await server.database.reader().value("SELECT count(*) FROM secret_versions") == 0
    actions = [entry["action"] for entry in await acme.activity(entityType="secret")]
    assert actions == ["secret.created", "secret.rotated", "secret.updated", "secret.deleted"]
    # A binding that has lost its secret does not stand in the way of other changes.
    await board.patch(agent.path, adapterConfig={"env": {"TOKEN": bound_to(secret, 1), "MORE": "x"}})


async def test_a_binding_is_to_the_company_s_own_secret_or_the_instance_s(acme, rival, board):
    shared = await board.post("/instance/secrets", name="Shared", value=VALUE)
    theirs = await store_secret(rival, "Shared", "made-up-rival-value")
    assert (shared["scope"], shared["companyId"], await board.get(f"{acme.path}/secrets")) == ("instance", None, [])
    for company in (acme, rival):
        run = await (await company.agent("Ada", adapterConfig={"env": {"TOKEN": bound_to(shared)}})).start()
        assert (run.env["TOKEN"], len(await company.activity(action="secret.used"))) == (VALUE, 1)
    bindable = await board.get(f"{rival.path}/secrets", includeInstance=True)
    assert {each["id"]: each["bindingCount"] for each in bindable} == {shared["id"]: 2, theirs["id"]: 0}
    for binding in (bound_to(theirs), bound_to({"id": str(uuid4())}), bound_to(shared, 2)):
        assert "env.A: there is no" in (await acme.project(env={"A": binding}, expect=422))["error"]
    await acme.project(env={"A": bound_to(shared, 0)}, expect=400)

    assert "Ada at Rival" in (await board.delete(f"/secrets/{shared['id']}", expect=409))["error"]
    await board.post(f"/secrets/{shared['id']}/rotate", value="made-up-second-value")
    log = await board.get("/instance/activity")
    assert [(entry["action"], entry["companyId"]) for entry in log] == [
        ("secret.rotated", None),
        ("secret.created", None),
    ]


async def test_a_config_that_is_sent_back_or_in_part_keeps_its_values_and_no_agent_can_change_them(acme, board):
    secret = await store_secret(acme, "Token", VALUE)
    agent = await acme.agent("Ada", role="ceo", adapterConfig={"env": {"A": "plain-a", "B": bound_to(secret)}})
    project = await acme.project(env={"C": "plain-c", "D": bound_to(secret)})
    path, shown = f"/projects/{project['id']}", (await agent.record())["adapterConfig"]
    assert (shown["env"], project["env"]) == (
        {"A": HIDDEN, "B": bound_to(secret)},
        {"C": HIDDEN, "D": bound_to(secret)},
    )
    await board.patch(agent.path, adapterConfig=shown)
    await board.patch(agent.path, adapterConfig={"timeoutSec": 99})
    await board.patch(path, env=project["env"] | {"E": "plain-e"})
    await board.patch(path, description="Changed")
    await acme.issue(to=agent, projectId=project["id"])
    run = await agent.next_run()
    assert [run.env[name] for name in "ABCDE"] == ["plain-a", VALUE, "plain-c", VALUE, "plain-e"]
    assert "plain-e" not in str(await acme.activity())

    env = {"MINE": bound_to(secret)}
    await run.api.patch(agent.path, adapterConfig={"env": env}, expect=403)
    await run.api.post(f"{acme.path}/agent-hires", name="Mule", adapterConfig={"env": env}, expect=403)
    await run.api.post(f"{acme.path}/projects", name="Mine", env=env, expect=403)
    seen = (await run.api.get(path))["env"]
    # A right guess at a hidden value is refused like a wrong one.
    for change in (env, None, seen | {"PATH": "/mine"}, seen | {"C": "plain-c"}):
        await run.api.patch(path, env=change, expect=403)
    assert (await run.api.patch(path, env=seen, description="Mine"))["env"] == seen


async def test_old_versions_are_erased_in_time_unless_they_are_bound(acme, board, server, monkeypatch):
    monkeypatch.setattr(edit, "KEPT_VERSIONS", 2)
    secret = await store_secret(acme, "Token", VALUE)
    await acme.project(env={"OLD": bound_to(secret, 1)})
    for number in range(2, 6):
        await board.post(f"/secrets/{secret['id']}/rotate", value=f"made-up-value-{number}")
    assert await server.database.reader().column("SELECT version FROM secret_versions ORDER BY 1") == [1, 4, 5]
