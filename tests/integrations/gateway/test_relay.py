"""What passes through the gateway, what does not, and what is charged for it."""

import asyncio
import gzip
import json

import httpx
import pytest

from tests.support.gateway import (
    CHAT,
    KEY,
    MESSAGES,
    TOKENS,
    WIRES,
    as_entered,
    as_served,
    caller,
    ledger,
    model_account,
)
from tests.support.model_script import MODEL, Refuse, Say, Stall, Tokens
from tests.support.receiver import Receiver
from tests.support.secrets import places_holding, store_secret
from tests.support.waiting import until


@pytest.mark.parametrize("wire", WIRES.values(), ids=WIRES)
async def test_a_call_streams_with_our_key_and_settles_on_the_providers_figures(wire, acme, model, server, settings):
    run = await caller(acme, await model_account(acme, model, wire.provider))
    assert run.env[wire.key_variable] == run.api.token

    whole = await wire.call(run, stream=False)
    assert "Done." in json.dumps(whole.json())
    sent = model.requests[0].headers
    assert wire.credentials(KEY).items() <= sent.items()
    assert run.api.token not in str(sent)

    # The first event arrives while the provider is still holding back the rest.
    model.script = lambda _: stall
    stall = Stall(Say("Slowly now.", Tokens(output=70)))
    reply = await wire.open(run)
    chunks = reply.aiter_bytes()
    assert b"data: {" in await anext(chunks)
    assert len(await ledger(acme)) == 1
    stall.released.set()
    assert b"now." in b"".join([chunk async for chunk in chunks])
    assert as_entered(await ledger(acme)) == as_served(model)

    # A caller that leaves changes nothing about what the call costs.
    stall = Stall(Say("To nobody.", Tokens(output=33)))
    await (await wire.open(run)).aclose()
    stall.released.set()

    async def all_are_entered():
        return as_entered(await ledger(acme)) == as_served(model)

    await until(all_are_entered)
    assert {(each["costStatus"], each["billedMicros"] == each["costMicros"]) for each in await ledger(acme)} == {
        ("reported", True)
    }

    stall = Stall(Say("Cut off.", Tokens(output=900)), breaks=True)
    stall.released.set()
    with pytest.raises(httpx.RemoteProtocolError):
        await wire.call(run)
    estimate = (await ledger(acme))[-1]
    assert (estimate["costStatus"], estimate["outputTokens"], estimate["heartbeatRunId"]) == ("estimated", 1000, run.id)
    assert estimate["costMicros"] > model.calls[-1].cost_micros
    assert estimate["note"].startswith("The reply broke off")
    tokens = dict(zip(TOKENS, vars(model.calls[-1].tokens).values(), strict=True))
    await acme.board.post(f"{acme.path}/cost-events/{estimate['id']}/corrections", note="From the bill", **tokens)
    assert sum(entry["costMicros"] for entry in await ledger(acme)) == model.cost_micros
    assert KEY not in str(run.env)
    assert await places_holding(KEY, server, settings.home) == []


async def test_refusals_are_free_and_never_show_the_key(acme, model, account, run, server):
    model.script = lambda _: Refuse(429, f"Slow down, {KEY}", {"retry-after": "7", "set-cookie": "a=b"})
    limited = await MESSAGES.call(run)
    assert (limited.status_code, limited.json()["error"]["message"]) == (429, "Slow down, [redacted]")
    assert (limited.headers["retry-after"], "set-cookie" in limited.headers) == ("7", False)

    model.script = lambda _: Refuse(401, f"Wrong key {KEY[:12]}...")
    refused = await MESSAGES.call(run)
    assert (refused.status_code, KEY[:12] in refused.text, "account Anthropic" in refused.text) == (401, False, True)

    model.script = lambda _: Refuse(307, headers={"location": f"{model.url}/v1/messages"})
    assert (await MESSAGES.call(run)).json()["error"]["code"] == "redirected"
    assert len(model.requests) == 3

    await acme.board.patch(f"/secrets/{account['secretId']}", status="disabled")
    assert (await MESSAGES.call(run)).json()["error"]["code"] == "key_unusable"

    model.__exit__()
    await acme.board.patch(f"/model-accounts/{account['id']}", secretId=None)
    assert (await MESSAGES.call(run)).status_code == 502
    assert await ledger(acme) == []
    assert await server.database.reader().value("SELECT count(*) FROM gateway_calls") == 0


async def test_a_compressed_reply_is_metered_and_a_word_for_a_key_is_left_alone(acme):
    service, said = Receiver().start(), {"choices": ["Ask ollama"], "usage": {"prompt_tokens": 7}}
    service.replies["v1"] = (200, gzip.compress(json.dumps(said).encode()), {"Content-Encoding": "gzip"})
    fields = {
        "provider": "openai",
        "baseUrl": service.url,
        "secretId": (await store_secret(acme, "Key", "ollama"))["id"],
    }
    try:
        run = await caller(acme, await acme.board.post(f"{acme.path}/model-accounts", name="Local", **fields))
        assert (await CHAT.call(run, stream=False)).json() == said
    finally:
        service.close()
    assert as_entered(await ledger(acme)) == [(7, 0, 0, 0, 35)]


async def test_only_known_routes_of_a_live_run_are_forwarded(acme, model, run):
    http, key = run.api.http, {"x-api-key": run.api.token}
    model.answers |= {"/v1/messages/count_tokens": {"input_tokens": 9}, "/v1/models": {"data": []}, "/v1/files": {}}
    assert (await http.post("/gateway/v1/messages/count_tokens", json={}, headers=key)).json() == {"input_tokens": 9}
    assert (await http.get("/gateway/v1/models", headers=key | {"authorization": "Bearer own"})).json() == {"data": []}
    for path in ("v1/files", "v1/messages/batches", "v1/chat/completions", "v1/models/%2e%2e/files", "v1/messages/"):
        for method in ("GET", "POST"):
            assert (await http.request(method, f"/gateway/{path}", headers=key)).status_code == 404

    ask = f'{{"model": "{MODEL}", "messages": [], "max_tokens": 1%s}}'
    bodies = ["", "[]", "{}", "[" * 10**5, ask % ".5", ask % ("0" * 30), b"\x1f\x8b\xff"]
    for body in bodies:
        refusal = await http.post("/gateway/v1/messages", content=body, headers=key)
        assert (refusal.status_code, refusal.json()["error"]["type"]) == (400, "invalid_request_error"), body[:80]
    assert (await http.post("/gateway/v1/messages", content=b" " * (2**25 + 1), headers=key)).status_code == 413

    without_account = await (await acme.agent("Bob")).start()
    for token in ("", acme.board.token, without_account.api.token):
        assert (await http.get("/gateway/v1/models", headers={"x-api-key": token})).status_code == 401
    await run.finish()
    assert (await MESSAGES.call(run)).status_code == 401
    assert (model.requests, await ledger(acme)) == ([], [])


async def test_a_chat_stream_is_asked_for_its_usage_and_the_caller_sees_only_what_it_asked_for(acme, model):
    run = await caller(acme, await model_account(acme, model, "openai"))
    plain, asked = await asyncio.gather(CHAT.call(run), CHAT.call(run, stream_options={"include_usage": True}))

    assert [request.body["stream_options"] for request in model.requests] == [{"include_usage": True}] * 2
    assert (plain.text.count("data: "), asked.text.count("data: "), "prompt_tokens" in plain.text) == (3, 4, False)
    assert as_entered(await ledger(acme)) == as_served(model)

    report = {"provider": "openai", "model": "m", "costCents": 1}
    again = await run.api.send("POST", f"{acme.path}/cost-events", report)
    assert "charged already" in again.headers["Headcount-Warning"]
