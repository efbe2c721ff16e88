import pytest

from headcount.domain.model_accounts.model import address_of
from tests.support.api import explanation
from tests.support.gateway import model_account
from tests.support.model_server import ModelServer
from tests.support.secrets import store_secret


@pytest.mark.parametrize(
    ("provider", "base", "path", "address"),
    [
        ("anthropic", "http://h/v1/", "/v1/messages", "http://h/v1/messages"),
        ("anthropic", "http://h/anthropic", "/v1/messages", "http://h/anthropic/v1/messages"),
        ("openai", "http://h:11434", "/v1/responses", "http://h:11434/v1/responses"),
        ("openai", "http://h/api/v4/", "/v1/chat/completions", "http://h/api/v4/chat/completions"),
        ("google", "http://h/v1beta", "/v1/models/m:countTokens", "http://h/v1/models/m:countTokens"),
    ],
)
def test_a_base_url_works_with_and_without_its_version(provider, base, path, address):
    assert address_of(provider, base, path) == address


async def test_bad_accounts_are_refused_with_the_cause(acme, rival):
    path, theirs = f"{acme.path}/model-accounts", await store_secret(rival, "Key", "a-rivals-own-key")
    made = await acme.board.post(path, name="Google", provider="gemini")
    assert (made["provider"], made["baseUrl"]) == ("google", "https://generativelanguage.googleapis.com")
    for fields, status, words in [
        ({"name": "GOOGLE"}, 409, "already"),
        ({"secretId": theirs["id"]}, 422, "no secret"),
        ({"baseUrl": "localhost:11434"}, 400, "http://"),
        ({"baseUrl": "https://me:pw@example.com"}, 400, "password"),
        # Saving an account connects to nothing.
        ({"baseUrl": "http://10.1.2.3"}, 422, "--allow-private"),
    ]:
        refusal = await acme.board.post(path, expect=status, **{"name": "New", "provider": "openai"} | fields)
        assert words in explanation(refusal)


async def test_an_account_is_the_boards_to_give_and_sets_the_agents_bound(acme, rival):
    board, hire = acme.board, f"{acme.path}/agents"
    with ModelServer() as model:
        account, theirs = await model_account(acme, model), await model_account(rival, model)
        assert (await board.post(f"/model-accounts/{account['id']}/test"))["level"] == "warn"
        model.answers["/v1/models"] = {}
        assert (await board.post(f"/model-accounts/{account['id']}/test"))["code"] == "reached"
    config = {"modelAccountId": account["id"].upper()}
    for kind, settings, words in [
        ("codex_local", config, "Codex needs openai"),
        ("cursor", config, "cannot use the model gateway"),
        ("pi_local", config | {"model": "openai/gpt-5.5"}, "must be anthropic/"),
        ("process", {"modelAccountId": theirs["id"]}, "no model account"),
    ]:
        assert (
            words in (await board.post(hire, expect=422, name="X", adapterType=kind, adapterConfig=settings))["error"]
        )
    ceo = await acme.agent("Ceo", role="ceo")
    key = await ceo.key()
    await key.post(f"{acme.path}/agent-hires", expect=403, name="X", adapterConfig=config)

    ada = await acme.agent("Ada", adapterConfig=config)
    assert [(await key.get(each.path))["spendBound"] for each in (ada, ceo)] == ["ceiling", "one_run"]
    assert "used by Ada" in (await board.delete(f"/model-accounts/{account['id']}", expect=409))["error"]
    assert "model account Anthropic" in (await board.delete(f"/secrets/{account['secretId']}", expect=409))["error"]

    await board.patch(f"/secrets/{account['secretId']}", status="disabled")
    assert (await board.post(f"{ada.path}/test-environment"))["status"] == "fail"

    switched = await board.send("PATCH", ada.path, {"adapterType": "hermes_local"})
    assert (switched.json()["spendBound"], "no longer a ceiling" in switched.headers["Headcount-Warning"]) == (
        "one_call",
        True,
    )
    await board.delete(f"/model-accounts/{account['id']}")
