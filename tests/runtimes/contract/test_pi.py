"""What is particular to Pi."""

import json
from base64 import urlsafe_b64encode

import pytest

from tests.runtimes.contract.rig import said
from tests.runtimes.contract.runtimes.pi import Pi
from tests.support.model_script import OPENAI_MODEL, Refuse, Say, Tokens, bash, steps

pytestmark = pytest.mark.slow


@pytest.fixture
def runtime_type():
    return Pi


async def test_the_call_that_summarises_a_long_session_is_charged(rig):
    rig.runtime.set(compaction={"reserveTokens": 900_000_000, "keepRecentTokens": 1})
    work = steps(bash("true"), Say("Done."))
    rig.model.script = lambda request: work(request) if request.tools else Say("A summary.", Tokens(output=77))
    await (await rig.hire()).wake()
    assert (await rig.settled())["resultJson"]["summary"] == "Done."
    assert not rig.model.calls[-1].request.tools


async def test_after_an_overflow_it_does_not_work_on_unheard(rig):
    rig.runtime.set(compaction={"keepRecentTokens": 1})
    too_long = Refuse(400, "prompt is too long: 300000 tokens > 200000 maximum")
    replies = iter([bash("true"), bash("echo more"), too_long, Say("Done.")])
    rig.model.script = lambda request: next(replies) if request.tools else Say("A summary.")
    ada = await rig.hire()
    await ada.wake()
    assert "too long" in (await rig.settled("failed", "adapter_failed"))["error"]
    await ada.wake()
    await rig.settled()
    assert "A summary." in rig.model.calls[-1].request.user_text


async def test_the_users_own_instructions_hold(rig):
    (rig.runtime.folder / "APPEND_SYSTEM.md").write_text("Wear gloves.")
    await (await rig.hire(instructions="Speak like a smith.")).wake()
    await rig.settled()
    assert all(words in rig.model.calls[0].request.system for words in ("Wear gloves.", "Speak like a smith."))


async def test_an_error_that_passes_does_not_fail_the_run(rig):
    replies = iter([Refuse(529), Say("Done.")])
    rig.model.script = lambda _: next(replies)
    await (await rig.hire(thinking="high")).wake()
    run = await rig.settled()
    assert "529" in said(run, "error")[0]
    assert rig.model.calls[0].request.body["thinking"]["type"] == "enabled"


async def test_a_long_retry_after_is_not_sat_out(rig, clock):
    rig.runtime.set()
    rig.model.script = lambda _: Refuse(429, headers={"retry-after": "3600"})
    await (await rig.hire()).wake()
    await rig.settled("failed", "rate_limited")
    assert len(rig.model.requests) == 1
    assert await rig.hold_seconds(clock) > 3000


async def test_a_subscription_is_marked(rig):
    claims = json.dumps({"https://api.openai.com/auth": {"chatgpt_account_id": "made-up"}})
    token = f"e30.{urlsafe_b64encode(claims.encode()).decode()}.bWFkZS11cA"
    login = {"type": "oauth", "access": token, "refresh": "made-up", "expires": 4_000_000_000_000}
    (rig.runtime.folder / "auth.json").write_text(json.dumps({"openai-codex": login}))
    providers = {"openai-codex": {"baseUrl": rig.model.url}}
    (rig.runtime.folder / "models.json").write_text(json.dumps({"providers": providers}))
    rig.runtime.set(transport="sse")
    rig.model.script = steps(bash("true"), Say("Done."))
    await (await rig.hire(model=f"openai-codex/{OPENAI_MODEL}")).wake()
    assert rig.billing(await rig.settled()) == {"subscription_included"}


async def test_without_credentials_for_its_provider(rig):
    ada = await rig.hire(model=f"openai/{OPENAI_MODEL}")
    assert (await rig.board.post(f"{ada.path}/test-environment"))["signedIn"] is False
    await ada.wake()
    await rig.settled("failed", "auth_failed")
