"""When a conversation is resumed, and what replaces one that is not."""

import pytest

from headcount.runtimes.registry import ADAPTERS
from tests.support.company import run_ended
from tests.support.parrot import parrot_adapter, parrot_config
from tests.support.waiting import until


@pytest.fixture
async def ada(acme, board, tmp_path, monkeypatch):
    for name in ("parrot", "macaw"):
        monkeypatch.setitem(ADAPTERS, name, adapter := parrot_adapter())
        adapter.name = name
    ada = await acme.agent("Ada", adapterType="parrot", adapterConfig=parrot_config(tmp_path))

    async def ended(run_id):
        run = await run_ended(board, run_id)
        opening = (await board.get(f"/heartbeat-runs/{run_id}/events"))[0]
        return run | {"prompt": (tmp_path / run_id).read_text(), "notices": (opening["payload"] or {}).get("warnings")}

    async def run(issue=None, **options):
        return await ended((await ada.wake(issue, **options))["id"])

    ada.run, ada.ended = run, ended
    return ada


def resumes(run, earlier):
    return run["sessionIdBefore"] == run["sessionIdAfter"] == earlier["sessionIdAfter"] and not run["notices"]


async def starts_afresh_once(ada, earlier, because, issue=None):
    fresh = await ada.run(issue)
    assert (fresh["sessionIdBefore"], fresh["sessionIdAfter"]) == (None, fresh["id"])
    (notice,) = fresh["notices"]
    assert because in notice
    assert "## Hand-over" in fresh["prompt"]
    assert f"> Said in {earlier['id']}" in fresh["prompt"]
    assert resumes(await ada.run(issue), fresh)
    return fresh


async def test_each_issue_has_its_own_session_and_instructions_are_told_again_only_after_a_change(acme, board, ada):
    one, other = await acme.issue("One"), await acme.issue("Other")
    first = await ada.run(one)
    assert (await ada.run(other))["sessionIdBefore"] is None
    second = await ada.run(one)
    assert resumes(second, first)
    assert ("Standing instructions" in first["prompt"], "Standing instructions" in second["prompt"]) == (True, False)
    assert "Hand-over" not in first["prompt"] + second["prompt"]
    await board.patch(ada.path, adapterConfig={"instructions": "Be brief."})
    assert "Be brief." in (await ada.run(one))["prompt"]
    listed = await board.get(f"{ada.path}/task-sessions")
    assert [(each["issueIdentifier"], each["runCount"], each["inputTokens"]) for each in listed] == [
        ("ACM-1", 3, 3000),
        ("ACM-2", 1, 1000),
    ]


async def test_another_folder_or_runtime_gives_one_fresh_start_that_keeps_the_context(acme, board, ada, tmp_path):
    issue = await acme.issue("Temper the anvil")
    await acme.comment(issue, "Use oil, not water.")
    first = await ada.run(issue)
    await board.patch(ada.path, adapterConfig={"cwd": str(tmp_path)})
    fresh = await starts_afresh_once(ada, first, "another folder", issue)
    assert fresh["prompt"].count("Use oil, not water.") == 1
    assert "Temper the anvil" in fresh["prompt"]
    await board.patch(ada.path, adapterType="macaw", adapterConfig={"command": parrot_config(tmp_path)["command"]})
    await starts_afresh_once(ada, fresh, "another runtime, parrot", issue)


@pytest.mark.parametrize(
    ("limit", "because"),
    [({"maxSessionRuns": 2}, "2 runs"), ({"maxRawInputTokens": 2000}, "2,000 tokens"), ({}, "72 hours")],
)
@pytest.mark.slow
async def test_a_session_rotates_by_size_and_age(board, ada, clock, limit, because):
    await board.patch(ada.path, runtimeConfig={"heartbeat": {"sessionCompaction": limit}})
    first = await ada.run()
    clock.advance(hours=71)
    second = await ada.run()
    assert resumes(second, first)
    clock.advance(hours=0 if limit else 1)
    await starts_afresh_once(ada, second, because)

    await board.patch(ada.path, runtimeConfig={"heartbeat": {"sessionCompaction": limit | {"enabled": False}}})
    clock.advance(hours=100)
    assert (await ada.run())["notices"] is None


async def test_the_board_resets_one_session_or_all(acme, board, ada):
    issue, reset = await acme.issue(), f"{ada.path}/runtime-state/reset-session"
    on_issue, on_none = await ada.run(issue), await ada.run()
    assert await board.post(reset, taskKey=issue["id"]) == {"clearedTaskSessions": 1}
    assert resumes(await ada.run(), on_none)
    await starts_afresh_once(ada, on_issue, "was reset", issue)
    assert await board.post(reset) == {"clearedTaskSessions": 2}
    assert await board.get(f"{ada.path}/task-sessions") == []
    assert "taskKey" in str(await board.post(reset, taskKey="ACM", expect=400))


async def test_an_agent_resets_its_own_session_from_within_the_run_and_no_other(acme, board, ada, tmp_path):
    (tmp_path / "wait").touch()
    run_id = (await ada.wake())["id"]
    await until((tmp_path / run_id).exists)
    colleague = await (await acme.agent("Bob")).key()
    await colleague.post(f"{ada.path}/runtime-state/reset-session", expect=403)
    await colleague.get(f"{ada.path}/task-sessions", expect=403)
    await (await ada.key()).post(f"{ada.path}/runtime-state/reset-session", taskKey="none")
    (tmp_path / "wait").unlink()
    await starts_afresh_once(ada, await ada.ended(run_id), "was reset")


async def test_templates_add_to_the_prompt_and_a_broken_one_is_refused(acme, board, ada):
    templates = {
        "promptTemplate": "{{agent.name}} on {{context.paperclipIssue.title}}",
        "bootstrapPromptTemplate": "Hi",
    }
    await board.patch(ada.path, adapterConfig=templates)
    issue = await acme.issue('<b> & "{{agent.id}}"')
    first, second = await ada.run(issue), await ada.run(issue)
    assert second["prompt"].endswith('Ada on <b> & "{{agent.id}}"')
    assert ("\nHi\n" in first["prompt"], "Hi\n" in second["prompt"]) == (True, False)
    for broken in ("{{#a}}", "{{a", "{{/a}}", "{{#a}}" * 4 + "{{/a}}" * 4):
        refusal = await board.patch(ada.path, adapterConfig={"promptTemplate": broken}, expect=400)
        assert "promptTemplate" in str(refusal["details"])
