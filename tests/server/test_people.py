import asyncio
import csv
import io
import json
from uuid import UUID

import asyncpg
import pytest
from starlette.requests import HTTPConnection
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from headcount.domain.activity import store as activity
from headcount.domain.identity import passwords
from headcount.domain.people import store as people
from headcount.server.proxies import client_of
from tests.support.people import PASSWORD, enter, invite, join
from tests.support.waiting import until

ACCEPT = "/auth/invitation/accept"
NEWCOMER = {"name": "New", "email": "new@example.com", "password": PASSWORD}


async def test_an_invitation_works_once_while_it_and_its_maker_last(acme, rival, board, clock):
    admin = await join(acme, "admin")
    await admin.api.post(f"{acme.path}/invitations", name="Boss", role="owner", expect=403)
    lapsed, expired = await invite(acme, by=admin.api), await invite(acme, expiresInDays=1)
    await board.patch(f"{acme.path}/people/{admin.id}", role="member")
    clock.advance(days=2)
    for code in (lapsed, expired, "unknown"):
        await enter(board, ACCEPT, code=code, expect=404, **NEWCOMER)

    code = await invite(rival, "viewer")
    assert (await board.with_token(None).post("/auth/invitation", code=code))["companyName"] == "Rival"
    await board.with_token(None).post(ACCEPT, code=code, expect=403, **NEWCOMER)
    await enter(board, ACCEPT, code=code, expect=409, **NEWCOMER | {"email": admin.email.upper()})
    await enter(board, ACCEPT, code=code, email=admin.email, password="not the password", expect=401)
    assert [each["name"] for each in await admin.api.get("/companies")] == ["Acme"]
    assert list(await admin.api.get("/companies/stats")) == [acme.id]
    await enter(board, ACCEPT, code=code, email=admin.email, password=PASSWORD)
    await enter(board, ACCEPT, code=code, expect=404, **NEWCOMER)
    assert [each["myRole"] for each in await admin.api.get("/companies")] == ["member", "viewer"]


@pytest.mark.parametrize(
    "setting_overrides", [{"trusted_proxies": ("127.0.0.1/32",), "public_url": "https://hc.example.com"}]
)
async def test_guessing_is_throttled_and_locks_out_neither_a_known_address_nor_the_owner(
    acme, board, clock, monkeypatch
):
    monkeypatch.setattr(passwords, "TRIES_OF_ACCOUNT", 6)
    monkeypatch.setattr(passwords, "TRIES_FROM_ADDRESS", 10)
    ada = await join(acme)

    async def attempt(address, expect, email=ada.email, password="wrong"):
        headers = {"X-Forwarded-For": address}
        return (await enter(board, "/auth/session", email=email, password=password, expect=expect, headers=headers))[0]

    answers = {(await attempt("10.0.0.1", 401, email)).text for email in (ada.email, "no@example.com") * 5}
    assert len(answers) == 1
    await attempt("10.0.0.1", 429, password=PASSWORD)
    await attempt("10.9.9.9, 10.0.0.1", 429, "third@example.com")
    await attempt("10.0.0.2", 401)
    await attempt("10.0.0.3", 429, password=PASSWORD)
    await attempt("127.0.0.1", 200, password=PASSWORD)
    assert len(await board.get("/instance/activity", action="person.sign_in_failed")) == 11
    clock.advance(minutes=16)
    public = {"Host": "hc.example.com", "Origin": "https://hc.example.com", "X-Forwarded-For": "10.0.0.1"}
    response, _ = await enter(board, "/auth/session", email=ada.email, password=PASSWORD, headers=public)
    assert "Secure" in response.headers["set-cookie"]

    guess = {"email": ada.email, "password": "wrong"}
    at_once = await asyncio.gather(*(board.send("POST", "/auth/keys", guess) for _ in range(8)))
    assert sorted(each.status_code for each in at_once) == [401] * 5 + [429] * 3
    link = await board.post(f"/instance/people/{ada.id}/password-reset")
    assert link["url"].startswith("https://hc.example.com/reset-password#")
    form = {"code": link["path"].partition("#")[2], "password": "a brand new password"}
    await enter(board, "/auth/password-reset", **form)
    await enter(board, "/auth/password-reset", expect=404, **form)
    await attempt("127.0.0.1", 200, password=form["password"])
    for old in (ada.api, ada.browser):
        await old.get("/account", expect=401)


def test_a_forwarded_address_counts_only_as_far_as_the_proxies_are_trusted():
    def address(peer, forwarded):
        scope = {"type": "http", "client": (peer, 1), "headers": [(b"x-forwarded-for", forwarded.encode())]}
        return client_of(HTTPConnection(scope), ["10.0.0.0/8"]).address

    assert address("192.0.2.1", "192.0.2.9") == "192.0.2.1"
    assert address("::ffff:10.0.0.1", "192.0.2.8, 192.0.2.9, 10.0.0.2") == "192.0.2.9"
    assert address("10.0.0.1", "nonsense") == "10.0.0.1"
    assert address("10.0.0.1", "2a00:1:2:3:4::5") == "2a00:1:2:3::/64"


async def test_a_new_password_ends_other_sessions_and_nobody_reaches_another_s(acme, board):
    ada = await join(acme)
    _, second = await enter(board, "/auth/session", email=ada.email, password=PASSWORD)
    sessions = await second.get("/account/sessions")
    assert [each["isCurrent"] for each in sessions] == [True, False]
    await board.delete(f"/account/sessions/{sessions[0]['id']}", expect=404)
    (key,) = await second.get("/account/keys")
    await board.delete(f"/account/keys/{key['id']}", expect=404)

    await second.post("/account/password", password="a brand new password", expect=422)
    await second.post("/account/password", password="a brand new password", currentPassword="wrong", expect=403)
    await second.post("/account/password", password="a brand new password", currentPassword=PASSWORD)
    await ada.browser.get("/account", expect=401)
    await enter(board, "/auth/session", email=ada.email, password=PASSWORD, expect=401)
    await ada.api.get("/account")
    await second.delete(f"/account/keys/{key['id']}")
    await ada.api.get("/account", expect=401)
    await board.patch("/instance/people/local-board", isInstanceOwner=False, expect=422)


async def test_a_person_has_their_own_work_and_loses_it_with_their_place(acme, rival, board, server):
    ada, admin, stranger = await join(acme, "owner", "Ada"), await join(acme, "admin"), await join(rival)
    await acme.issue(assigneeUserId=stranger.id, expect=422)
    issue = await acme.issue(assigneeUserId=ada.id, status="in_progress")
    closed = await acme.issue("Closed", assigneeUserId=ada.id, status="todo")
    await board.patch(f"/issues/{closed['id']}", status="cancelled")
    assert [each["kind"] for each in await ada.api.get(f"{acme.path}/inbox")] == ["assigned"]
    assert await admin.api.get(f"{acme.path}/inbox") == []
    assert len(await ada.api.get(f"{acme.path}/issues", assigneeUserId="me")) == 2
    await admin.api.delete(f"{acme.path}/people/{ada.id}", expect=403)
    await admin.api.patch(f"{acme.path}/people/{admin.id}", role="owner", expect=403)
    await board.delete(f"{acme.path}/people/local-board", expect=409)

    address = f"{server.url.replace('http', 'ws')}/api{acme.path}/events/ws?hello=true&token="
    with pytest.raises(InvalidStatus):
        await connect(address + stranger.api.token, proxy=None)
    await enter(board, ACCEPT, code=await invite(rival), email=ada.email, password=PASSWORD)
    async with connect(address + ada.api.token, proxy=None) as socket:
        await socket.recv()
        await board.delete(f"{acme.path}/people/{ada.id}")
        with pytest.raises(ConnectionClosed):
            await socket.recv()

    after = await board.get(f"/issues/{issue['id']}")
    assert (after["status"], after["assigneeUserId"]) == ("todo", None)
    assert (await board.patch(f"/issues/{closed['id']}", status="todo"))["assigneeUserId"] is None
    await ada.browser.get(acme.path, expect=404)
    await board.delete(f"{rival.path}/people/{ada.id}")
    for old in (ada.api, ada.browser):
        await old.get("/account", expect=401)


async def test_a_write_that_waited_for_the_lock_is_judged_by_the_role_that_is_left(acme, peer_database):
    ada = await join(acme)
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    async with peer_database.transaction(UUID(acme.id)) as tx:
        await people.set_role(tx, ada.id, "viewer")
        write = asyncio.create_task(ada.api.post(f"{acme.path}/issues", title="Late", expect=403))
        await until(lambda: tx.value(waiting))
    assert (await write)["code"] == "role_required"


async def test_a_company_s_owner_cannot_say_what_runs_on_the_host(acme, board, tmp_path):
    api = (await join(acme, "owner")).api
    secret = await board.post("/instance/secrets", name="Shared", value="a-made-up-value-1")
    project = await api.post(f"{acme.path}/projects", name="Plain")
    account = await api.post(f"{acme.path}/model-accounts", name="Plain", provider="openai")
    for method, path, body in [
        ("POST", f"{acme.path}/projects", {"name": "P", "workspace": {"cwd": str(tmp_path)}}),
        ("POST", f"{acme.path}/projects", {"name": "P", "env": {"PATH": "bin"}}),
        ("PATCH", f"/projects/{project['id']}", {"env": {"PATH": "bin"}}),
        ("PATCH", f"/model-accounts/{account['id']}", {"secretId": secret["id"]}),
        ("PATCH", f"/model-accounts/{account['id']}", {"baseUrl": "https://models.example.com"}),
    ]:
        assert (await api.call(method, path, body, status=403))["code"] == "instance_owner_required"
    await api.get(f"/secrets/{secret['id']}", expect=404)
    assert await api.get(f"{acme.path}/secrets", includeInstance=True) == []


async def test_refusals_are_logged_within_a_ration_and_the_log_exports_whole(
    acme, rival, board, server, clock, monkeypatch
):
    viewer, worker = await join(acme, "viewer"), await acme.agent("Worker")
    run = await worker.start()
    await run.api.post(f"{rival.path}/issues", title="Spying", expect=403)
    await run.finish()
    await run.api.post(f"{acme.path}/issues", title="Late", expect=401)
    await board.with_token(None).post(f"{worker.path}/pause", expect=401)
    for _ in range(activity.RATION_PER_MINUTE + 3):
        await viewer.api.post(f"{acme.path}/issues", title="No", expect=403)
    clock.advance(minutes=2)
    await viewer.api.get(f"{acme.path}/secrets", expect=403)

    monkeypatch.setattr(activity, "BATCH_SIZE", 4)
    path = f"{acme.path}/activity/export"
    lines = (await board.send("GET", path, params={"action": "request.refused"})).text.splitlines()
    refused = [json.loads(line) for line in lines]
    assert [(each["actorId"], each["runId"], each["details"]["status"]) for each in refused] == [
        *((worker.id, run.id, 403), (worker.id, run.id, 401), ("system", None, 401)),
        *[(viewer.id, None, 403)] * (activity.RATION_PER_MINUTE + 1),
    ]
    assert refused[-2]["details"]["reachedLimit"]
    assert refused[2]["details"]["route"] == "POST /agents/{agentId}/pause"
    assert await board.get(f"{rival.path}/activity", action="request.refused") == []
    text = (
        await board.send("GET", path, params={"format": "csv", "after": refused[2]["seq"], "actorId": viewer.id})
    ).text
    assert [int(row["seq"]) for row in csv.DictReader(io.StringIO(text))] == [each["seq"] for each in refused[3:]]

    for change in ("UPDATE activity SET action = 'x'", "DELETE FROM activity", "TRUNCATE activity"):
        with pytest.raises(asyncpg.RaiseError, match="append-only"):
            async with server.database.transaction(None) as tx:
                await tx.execute(f"SET LOCAL session_replication_role = replica; {change}")
