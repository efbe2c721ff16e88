"""The real programs, with a model account."""

import json

import pytest

from headcount.runtimes.registry import ADAPTERS
from tests.runtimes.contract.conftest import EVERY_RUNTIME
from tests.support.gateway import KEY, as_entered, as_served, ledger, model_account
from tests.support.model_script import Say, Tokens, UseTool, bash, steps

PROVIDERS = {"codex_local": "openai", "gemini_local": "google"}
ADAPTERS_WITH_ACCOUNTS = [name for name, each in ADAPTERS.items() if each.capabilities.gateway_providers]


@pytest.fixture(
    params=[each for each in EVERY_RUNTIME if each.values[0].adapter_type in set(ADAPTERS_WITH_ACCOUNTS) - {"http"}]
)
def runtime_type(request):
    return request.param


async def hire_with_account(rig, **config):
    account = await model_account(rig.company, rig.model, PROVIDERS.get(rig.runtime.adapter_type, "anthropic"))
    return await rig.hire(modelAccountId=account["id"], **config)


async def test_it_works_through_the_gateway_and_stops_at_the_cap(rig):
    """Its own key and address, in its `env` and its home, would lead straight to the same server."""
    model, ada = rig.model, await hire_with_account(rig)
    model.script = steps(bash("env"), Say("Seen."))
    await ada.wake()
    first = await rig.ended()
    assert (first["status"], first["resultJson"]["summary"]) == ("succeeded", "Seen."), first["error"]
    assert "PAPERCLIP_RUN_ID" in (environment := model.calls[-1].request.tool_results[0])
    assert KEY not in environment

    await rig.company.budget("agent", ada.id, 20 if rig.runtime.adapter_type == "gemini_local" else 150)
    model.script = lambda _: UseTool("Bash", {"command": f"echo {len(model.calls)}"}, tokens=Tokens(output=20_000))
    await ada.wake()
    stopped = await rig.ended()

    (policy,) = (await rig.board.get(f"{rig.company.path}/budgets/overview"))["policies"]
    assert (stopped["status"], "budget of Ada" in stopped["error"]) == ("cancelled", True), stopped["error"]
    assert stopped["sessionIdBefore"] == first["sessionIdAfter"]
    assert 0.6 * policy["amountMicros"] < model.cost_micros <= policy["amountMicros"]
    assert as_entered(await ledger(rig.company)) == as_served(model)
    assert all(KEY in str(request.headers) for request in model.requests)


@pytest.mark.slow
async def test_its_own_login_does_not_take_it_past_the_gateway(rig):
    model_name = rig.config["model"]
    _, login = rig.runtime.sign_in(rig.config)
    if rig.runtime.adapter_type == "claude_local":
        own = {"ANTHROPIC_BASE_URL": rig.model.url, "ANTHROPIC_API_KEY": "sk-own", "ANTHROPIC_AUTH_TOKEN": "own"}
        (rig.runtime.folder / "settings.json").write_text(json.dumps({"env": own}))
    await (await hire_with_account(rig, model=model_name)).wake()

    assert (run := await rig.ended())["status"] == "succeeded", run["error"]
    assert all(KEY in str(each.headers) and login not in str(each.headers) for each in rig.model.requests)
    assert as_entered(await ledger(rig.company)) == as_served(rig.model)


@pytest.mark.slow
async def test_an_unpriced_model_is_a_fault_in_the_set_up(rig):
    await rig.company.budget("company", rig.company.id, 100)
    ada = await hire_with_account(rig, model=rig.config["model"].replace(rig.runtime.model, "our-own"))
    await ada.wake()

    run = await rig.ended()
    assert (run["errorCode"], rig.model.requests) == ("setup_failed", []), run["error"]
