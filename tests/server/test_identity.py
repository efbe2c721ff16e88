import asyncio
import base64
import json
from uuid import UUID, uuid4

import pytest
from starlette.requests import HTTPConnection

from headcount.domain.identity.tokens import token_hash
from headcount.domain.runs.lifecycle import end_run
from headcount.server.access import is_from_this_machine
from tests.support.waiting import until


async def test_no_token_is_stored(acme, board, server):
    agent = await acme.agent("Ada")
    tokens = [board.token, (await agent.key()).token, (await agent.start()).api.token]
    db = server.database.reader()
    for table in await db.column("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'"):
        stored = " ".join(await db.column(f"SELECT t::text FROM {table} t"))
        assert not [token for token in tokens if token in stored or token.encode().hex() in stored], table


async def test_a_key_works_until_it_is_revoked_and_is_shown_once(acme, board):
    agent = await acme.agent("Ada")
    key = await board.post(f"{agent.path}/keys", name="laptop", idempotencyKey="k")
    api = board.with_token(key["token"])
    assert (await api.get("/agents/me"))["id"] == agent.id
    assert (await board.post(f"{agent.path}/keys", name="laptop", idempotencyKey="k"))["token"] is None

    await board.delete(f"{agent.path}/keys/{key['id']}")

    await api.get("/agents/me", expect=401)
    (listed,) = await board.get(f"{agent.path}/keys")
    assert listed["revokedAt"]
    assert "token" not in listed


async def test_the_board_is_not_an_agent(board):
    await board.get("/agents/me", expect=401)
    assert (await board.get("/cli-auth/me"))["userId"] == "local-board"


async def test_a_run_token_carries_readable_claims_that_are_not_trusted(acme):
    run = await (await acme.agent("Ada")).start()
    header, claims, tail = run.api.token.split(".")
    claimed = json.loads(base64.urlsafe_b64decode(claims + "=="))
    assert (claimed["sub"], claimed["run_id"], claimed["company_id"]) == (run.agent_id, run.id, acme.id)
    edited = base64.urlsafe_b64encode(json.dumps(claimed | {"sub": str(uuid4())}).encode()).decode()
    await run.api.with_token(f"{header}.{edited}.{tail}").get("/agents/me", expect=401)


async def test_the_run_header_must_agree_with_a_run_token(acme):
    run = await (await acme.agent("Ada")).start()
    await run.api.with_token(run.api.token, {"X-Paperclip-Run-Id": run.id}).get("/agents/me")
    other = run.api.with_token(run.api.token, {"X-Paperclip-Run-Id": str(uuid4())})
    assert (await other.get("/agents/me", expect=422))["code"] == "agent_jwt_run_id_mismatch"
    await run.api.with_token(run.api.token, {"X-Paperclip-Run-Id": "x"}).get("/agents/me", expect=400)


async def test_a_key_acts_on_issues_only_from_a_running_run_of_its_own_agent(acme):
    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    key, run, bobs_run, issue = await ada.key(), await ada.start(), await bob.start(), await acme.issue()
    checkout = {"agentId": ada.id, "expectedStatuses": ["backlog"]}

    def from_run(run_id):
        return key.with_token(key.token, {"X-Paperclip-Run-Id": run_id})

    await key.post(f"{acme.path}/issues", title="Creating needs no run")
    await key.post(f"/issues/{issue['id']}/comments", body="Hi", expect=403)
    for api in (from_run(str(uuid4())), from_run(bobs_run.id)):
        await api.post(f"/issues/{issue['id']}/checkout", expect=401, **checkout)
    assert (await from_run(run.id).post(f"/issues/{issue['id']}/checkout", **checkout))["checkoutRunId"] == run.id
    await key.patch(f"/issues/{issue['id']}", status="done", expect=401)
    await run.finish()
    await from_run(run.id).patch(f"/issues/{issue['id']}", status="done", expect=401)


async def test_a_persons_key_works_also_without_the_mark_of_one(board, server):
    assert board.token.startswith("pcp_board_")
    plain = board.token.replace("board_", "")
    await server.database.reader().value("UPDATE credentials SET token_hash = $1", token_hash(plain))
    await board.get("/companies", expect=401)
    await board.with_token(plain).post("/companies", name="Acme")


async def test_a_write_that_was_already_authenticated_is_refused_if_its_run_ends_first(acme, server, peer_database):
    issue = await acme.issue(to=(agent := await acme.agent("Ada")))
    run = await agent.next_run()
    await acme.engine_has_looked()
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"

    async with peer_database.transaction(UUID(acme.id)) as tx:
        late_write = asyncio.create_task(run.update(issue, status="done", expect=401))
        await until(lambda: server.database.reader().value(waiting), "the write to reach the company's lock")
        await end_run(tx, UUID(run.id), "failed", "process_lost", "Declared lost")

    await late_write
    assert (await acme.read(issue))["status"] == "in_progress"


@pytest.mark.parametrize("setting_overrides", [{"trust_loopback": True}])
async def test_trusting_loopback_makes_a_request_without_a_token_the_board_s(board):
    await board.with_token(None).post("/companies", name="Acme", expect=201)
    await board.with_token("pcp_wrong").get("/companies", expect=401)
    await board.with_token(None, {"Origin": "https://pages.example"}).get("/companies", expect=401)


@pytest.mark.parametrize(
    ("client", "headers", "trusted"),
    [
        ("127.0.0.1", {"host": "127.0.0.1:3100"}, True),
        ("::1", {"host": "[::1]:3100"}, True),
        ("127.0.0.1", {"host": "localhost:3100", "origin": "http://localhost:3100"}, True),
        ("192.0.2.7", {"host": "127.0.0.1:3100"}, False),
        ("127.0.0.1", {"host": "rebound.example:3100"}, False),
        ("127.0.0.1", {"host": "localhost:3100", "origin": "http://localhost:8000"}, False),
        ("127.0.0.1", {"host": "localhost:3100", "x-forwarded-for": "192.0.2.7"}, False),
        ("127.0.0.1", {"host": "["}, False),
    ],
)
def test_what_counts_as_this_machine(client, headers, trusted):
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    assert is_from_this_machine(HTTPConnection({"type": "http", "client": (client, 1), "headers": raw})) is trusted
