import pytest

from tests.support.api import File
from tests.support.repositories import commit, new_repository
from tests.support.waiting import until

CALL = """curl -sf -H "Authorization: Bearer $PAPERCLIP_API_KEY" -H 'Content-Type: application/json' """
COMMENT = CALL + """ "$PAPERCLIP_API_URL/api/issues/$PAPERCLIP_TASK_ID/comments" -d '{"body": "%s"}' """
DELEGATE = (
    CALL
    + """ "$PAPERCLIP_API_URL/api/issues/$PAPERCLIP_TASK_ID/children" \
    -d '{"title": "More", "assigneeAgentId": "'$PAPERCLIP_AGENT_ID'"}' """
)
CLOSE = CALL + """ -X PATCH "$PAPERCLIP_API_URL/api/issues/$PAPERCLIP_TASK_ID" -d '{"status": "done"}' """

at_once = pytest.mark.parametrize("setting_overrides", [{"continue_after_sec": 0}])


async def started(company):
    return [run for run in await company.runs() if run["startedAt"]]


async def item_of(company, kind):
    async def found():
        return [item for item in await company.inbox() if item["kind"] == kind]

    await until(found, kind)
    await until(lambda: no_run_is_live(company))
    (item,) = await company.inbox()
    return item


async def no_run_is_live(company):
    return not any(run["live"] for run in await company.runs())


async def test_two_agents_who_always_mention_each_other_stop_and_a_person_sees_the_chain(acme, later):
    ping = await acme.agent("Ping", script=COMMENT % "Over to @Pong")
    await acme.agent("Pong", script=COMMENT % "Back to @Ping")
    issue = await acme.issue(to=ping)

    item = await item_of(acme, "no_progress")

    assert [step["agentName"] for step in item["steps"]] == ["Ping", "Pong"] * 3
    assert ("Ping → Pong → Ping" in item["detail"], item["costMicros"]) == (True, 0)
    assert (await acme.why(issue))["reason"] == "no_progress"
    causes = await acme.board.get(f"/heartbeat-runs/{item['steps'][-1]['runId']}/why")
    assert (causes["startedBy"], causes["steps"][0]["userId"], len(causes["steps"])) == ("person", "local-board", 6)
    await later(hours=1)
    await later(hours=1)
    assert (len(await started(acme)), len(await acme.activity(action="issue.held"))) == (6, 1)

    await acme.board.post(f"/issues/{issue['id']}/continue")
    await item_of(acme, "no_progress")
    assert len(await started(acme)) == 12
    stopped = await acme.board.post(f"/issues/{issue['id']}/stop")
    await later(hours=1)
    assert (stopped["status"], await acme.board.get(f"{acme.path}/live-runs")) == ("backlog", [])
    assert await acme.inbox() == []
    await acme.board.post(f"/issues/{issue['id']}/continue", expect=409)


@at_once
async def test_a_silent_agent_is_reminded_once_then_continued_then_held(acme):
    issue = await acme.issue(to=await acme.agent("Mute", script="true"))

    await item_of(acme, "no_progress")

    runs = await started(acme)
    reasons = [run["contextSnapshot"]["wakeReason"] for run in runs]
    assert reasons == ["issue_assigned", "missing_issue_comment", *["issue_continuation_needed"] * 4]
    assert [run["statusOnly"] for run in runs] == [False, True, False, False, False, False]
    await acme.comment(issue, "Anyone there?")
    await item_of(acme, "no_progress")
    assert len(await started(acme)) == 12


@at_once
async def test_each_kind_of_progress_buys_more_runs_and_repeating_a_status_does_not(acme, tmp_path):
    await acme.board.patch(acme.path, maxRunsWithoutProgress=1)
    repository = new_repository(tmp_path / "own")
    ada = await acme.agent("Ada", adapterConfig={"cwd": str(repository)})
    issue = await acme.issue(to=ada)
    path = f"/issues/{issue['id']}"

    async def block_and_unblock(run):
        await run.update(issue, status="blocked", unblockDescriptor={"owner": {"userId": "local-board"}, "action": "x"})
        await run.update(issue, status="todo")

    async def make_a_commit(_):
        commit(repository, {"new": "1"})

    deeds = [
        lambda run: acme.issue(by=run, parent=issue),
        lambda run: run.api.put(f"{path}/documents/plan", body="A plan"),
        lambda run: run.api.post(f"{path}/work-products", type="branch", provider="git", title="main"),
        make_a_commit,
        block_and_unblock,
        block_and_unblock,
    ]
    for deed in deeds:
        run = await ada.next_run()
        await deed(run)
        await acme.comment(issue, "Working on it", by=run)
        await run.finish()

    await item_of(acme, "no_progress")
    assert len(await started(acme)) == len(deeds)


@pytest.mark.slow
async def test_work_that_feeds_itself_runs_out_of_allowance_however_much_progress_it_makes(acme, later):
    await acme.board.patch(acme.path, runAllowance=5)
    breeder = await acme.agent("Breeder", script=DELEGATE)
    root = await acme.issue("Grow", to=breeder, runAllowance=10)

    item = await item_of(acme, "chain_spent")

    assert (item["issueId"], len(await started(acme))) == (root["id"], 10)
    why = await acme.why(root)
    assert (why["reason"], why["chainId"], "ACM-11 is held" in why["message"]) == ("chain_spent", item["chainId"], True)
    assert "Last: Breeder (10 runs)." in item["detail"]
    (warning,) = await acme.activity(action="chain.warned")
    assert (warning["details"]["runs"], (await acme.why({"id": "ACM-11"}))["reason"]) == (8, "chain_spent")
    await acme.board.post(f"/chains/{item['chainId']}/continue")
    await item_of(acme, "chain_spent")
    assert len(await started(acme)) == 15

    await acme.comment({"id": "ACM-16"}, "A person's word starts a new chain")
    again = await item_of(acme, "chain_spent")
    assert (again["issueIdentifier"], len(await started(acme))) == ("ACM-16", 25)
    await acme.board.post(f"/chains/{again['chainId']}/stop")
    await acme.board.post(f"/chains/{item['chainId']}/stop")
    await later(hours=1)
    assert {issue["status"] for issue in await acme.board.get(f"{acme.path}/issues")} == {"backlog"}
    assert (await acme.inbox(), await acme.board.get(f"{acme.path}/live-runs")) == ([], [])


async def test_a_pause_costs_nothing_and_an_agent_cannot_raise_its_allowance(acme):
    await acme.board.patch(acme.path, runAllowance=1, maxRunsWithoutProgress=1)
    ada = await acme.agent("Ada")
    issue = await acme.issue(to=ada)
    run = await ada.next_run()
    await run.update(issue, runAllowance=1000, expect=403)
    await acme.issue(by=run, runAllowance=1000, expect=403)

    for _ in range(2):
        await acme.board.post(f"{ada.path}/pause")
        await acme.board.post(f"{ada.path}/resume")
        run = await ada.next_run()

    assert (await acme.board.get(f"/chains/{(await run.record())['chainId']}"))["runs"] == 1


@at_once
async def test_a_reminder_is_cheap_and_can_only_report(acme):
    profiles = {"cheap": {"adapterConfig": {"model": "small", "timeoutSec": 60}}}
    ada = await acme.agent("Ada", runtimeConfig={"modelProfiles": profiles})
    issue = await acme.issue(to=ada)
    path = f"/issues/{issue['id']}"
    await (await ada.next_run()).finish()

    run = await ada.next_run()

    flags = {"allowDeliverableWork": False, "allowDocumentUpdates": False, "resumeRequiresNormalModel": True}
    assert flags.items() <= run.told.items()
    assert flags.items() <= (await run.record())["contextSnapshot"].items()
    assert (run.told["modelProfile"], run.told["model"]) == ("cheap", "small")
    refusals = [
        await run.api.put(f"{path}/documents/plan", body="x", expect=403),
        await run.api.post(f"{path}/work-products", type="branch", provider="git", title="x", expect=403),
        await run.api.call("POST", f"{path}/attachments", File(), status=403),
        await run.update(issue, description="Rewritten", expect=403),
        await run.check_out(issue, expect=403),
        await acme.issue(by=run, expect=403),
    ]
    assert {refusal["code"] for refusal in refusals} == {"status_only_run"}
    await run.update(issue, status="todo", comment="Half done")
    await run.finish(1)
    assert not (await ada.next_run()).told.keys() & {*flags, "modelProfile"}


async def test_a_parent_that_nothing_is_going_to_wake_is_carried_on(acme, later):
    ada = await acme.agent("Ada")
    parent = await acme.issue(to=ada)
    run = await ada.next_run()
    child = await acme.issue(parent=parent, by=run, assigneeUserId="local-board")
    await run.finish()
    await later(hours=1)
    why = await acme.why(parent)
    assert (why["reason"], why["waitingOn"]["id"], len(await acme.runs())) == ("subtasks", child["id"], 1)

    await acme.update(child, status="backlog")
    go_between = await acme.issue(to=ada, blocked_by=[parent])
    await acme.issue(parent=parent, to=ada, blocked_by=[go_between])
    await later(minutes=1)
    await later(minutes=11)

    carried_on = await ada.next_run()
    assert (carried_on.issue_id, carried_on.reason) == (parent["id"], "issue_continuation_needed")
    assert (await carried_on.record())["chainId"] == (await run.record())["chainId"]


async def test_a_subtask_that_is_finished_is_progress_and_a_person_s_mentions_are_one_chain_and_never_held(acme):
    await acme.board.patch(acme.path, maxRunsWithoutProgress=1)
    boss = await acme.agent("Boss")
    parent = await acme.issue(to=boss, status="backlog")
    child = await acme.issue(parent=parent, to=await acme.agent("Ada", script=CLOSE), status="backlog")
    await acme.update(parent, status="todo")
    await (await boss.next_run()).finish()
    await acme.update(child, status="todo")
    assert (await boss.next_run()).reason == "issue_children_completed"

    advisers = [await acme.agent(name) for name in ("One", "Two")]
    await acme.comment(parent, "Views? @One @Two")

    assert len({(await (await each.next_run()).record())["chainId"] for each in advisers}) == 1


async def test_another_run_cannot_check_out_what_is_held_or_stopped(acme, later):
    await acme.board.patch(acme.path, maxRunsWithoutProgress=1)
    ada = await acme.agent("Ada")
    issue = await acme.issue(to=ada)
    await (await ada.next_run()).finish()
    await later(minutes=11)
    idle = await ada.start()

    assert (await idle.check_out(issue, expect=409))["code"] == "held"
    await acme.board.post(f"/issues/{issue['id']}/stop")
    assert (await idle.check_out(issue, expect=409))["code"] == "held"


async def test_neither_a_timer_nor_a_key_takes_work_out_of_its_chain_and_stopping_it_parks_all_of_it(acme, later):
    await acme.board.patch(acme.path, runAllowance=2)
    idle = await acme.agent("Idle", runtimeConfig={"heartbeat": {"enabled": True, "wakeWhenIdle": True}})
    ada = await acme.agent("Ada", runtimeConfig={"heartbeat": {"enabled": True, "wakeOnDemand": False}})
    key = await ada.key()
    await later(minutes=6)
    first = await acme.issue(to=ada, by=await idle.next_run())
    await later(minutes=6)
    run = await ada.next_run()
    second = await key.post(f"{acme.path}/issues", title="Next", assigneeAgentId=ada.id)
    await acme.issue(to=ada, by=run, blocked_by=[second])
    await run.update(first, status="done")
    await run.finish()
    await later(minutes=6)

    await acme.board.post(f"/chains/{(await acme.held_for(second, 'chain_spent'))['chainId']}/stop")

    assert await acme.inbox() == []
