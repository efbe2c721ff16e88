import pytest


@pytest.fixture
async def line(acme):
    ceo = await acme.agent("CEO")
    cto = await acme.agent("CTO", manager=ceo)
    return ceo, cto, await acme.agent("Ada", manager=cto)


async def block(acme, agent, owner):
    issue = await acme.issue(to=agent)
    run = await agent.next_run()
    await run.update(issue, status="blocked", unblockDescriptor={"owner": owner, "action": "I need the logo"})
    await run.finish()
    return issue


async def test_a_blocked_agent_s_question_goes_up_the_chart_to_the_board(acme, line):
    ceo, cto, ada = line
    issue = await block(acme, ada, "manager")

    for manager in (cto, ceo):
        asked = await manager.next_run()
        assert (asked.issue_id, asked.told["escalations"][0]["detail"]) == (issue["id"], "I need the logo")
        assert await acme.inbox() == []
        await asked.finish()

    (item,) = await acme.inbox()
    why = await acme.why(issue)
    assert (item["kind"], item["issueId"], item["detail"]) == ("blocked", issue["id"], "I need the logo")
    assert (why["reason"], why["waitingOn"]["type"], len(await acme.runs())) == ("escalated_blocked", "board", 3)
    assert len({run["chainId"] for run in await acme.runs()}) == 1
    await acme.comment(issue, "Here it is", resume=True)
    assert ((await ada.next_run()).mode, await acme.inbox()) == ("work", [])
    assert len(await acme.board.get(f"{acme.path}/issues")) == 1


async def test_an_answer_that_leaves_the_issue_blocked_is_no_answer(acme, line):
    ceo, cto, ada = line
    issue = await block(acme, ada, "manager")
    asked = await cto.next_run()
    await acme.comment(issue, "Is it not in the drive?", by=asked)
    await asked.finish()
    reading = await ada.next_run()
    assert await ceo.runs() == []
    await reading.finish()

    asked = await ceo.next_run()
    await asked.update(issue, status="todo", comment="Draw one")
    await asked.finish()

    assert ((await ada.next_run()).mode, await acme.board.get(f"{acme.path}/escalations")) == ("work", [])


async def test_the_board_hears_at_once_what_is_addressed_to_it_and_only_one_manager_is_asked(acme, line):
    ceo, cto, ada = line
    await block(acme, ada, "board")
    asked = await cto.next_run()
    assert len(await acme.inbox()) == 1
    await asked.finish()
    await block(acme, ada, {"userId": "local-board"})

    await acme.engine_has_looked()
    assert (len(await acme.inbox()), len(await cto.runs()), await ceo.runs()) == (2, 1, [])


@pytest.mark.slow
async def test_asking_for_help_skips_who_cannot_answer_and_can_be_passed_up_with_a_note(acme, line, later):
    ceo, cto, ada = line
    await acme.board.post(f"{cto.path}/pause")
    issue = await acme.issue(to=ada)
    run = await ada.next_run()
    stranger = await (await acme.agent("Stranger")).start()
    await stranger.api.post(f"/issues/{issue['id']}/escalate", message="Me too", expect=403)
    await run.api.post(f"/issues/{issue['id']}/escalate", message="Which database?")
    await run.finish()

    asked = await ceo.next_run()
    await asked.api.post(f"/issues/{issue['id']}/escalate", message="Not mine to say")
    await asked.finish()
    await later(hours=5)

    (item,) = await acme.inbox()
    assert (item["kind"], item["detail"], len(await ada.runs())) == ("help", "Which database?", 1)
    await acme.comment(issue, "PostgreSQL")
    told = (await ada.next_run()).told
    assert [each["body"] for each in told["unreadComments"] + told["comments"]] == ["Not mine to say", "PostgreSQL"]
    assert await acme.inbox() == []


async def test_a_manager_who_is_too_busy_to_look_is_passed_over(acme, later):
    busy = await acme.agent("Busy", max_runs=1)
    await busy.start()
    issue = await block(acme, await acme.agent("Ada", manager=busy), "manager")
    await later(minutes=29)
    assert ((await acme.why(issue))["reason"], await acme.inbox()) == ("escalated", [])

    await later(minutes=2)

    assert [item["kind"] for item in await acme.inbox()] == ["blocked"]
    assert [run["errorCode"] for run in await busy.runs()] == [None, "no_longer_needed"]


@pytest.mark.slow
async def test_a_review_that_gets_no_verdict_is_asked_for_once_more_and_then_goes_up(acme, line, later):
    ceo, cto, ada = line
    issue = await acme.issue(to=ada, by=await cto.start())
    run = await ada.next_run()
    await run.update(issue, status="in_review", comment="Ready")
    await run.finish()
    await (await cto.next_run()).finish()
    await later(minutes=11)
    reminder = await cto.next_run()
    await reminder.finish()

    review = await ceo.next_run()
    await acme.board.post(f"/heartbeat-runs/{review.id}/cancel")
    await review.ended()
    await later(hours=1)

    assert (reminder.reason, review.reason) == ("issue_review_requested", "issue_review_requested")
    assert not (await reminder.record())["statusOnly"]
    assert ([item["kind"] for item in await acme.inbox()], len(await ceo.runs())) == (["review"], 1)


async def test_a_role_goes_to_the_least_loaded_able_agent_below_the_assigner(acme, line):
    _, cto, _ = line
    busy, paused, free = [await acme.agent(name, role="engineer", manager=cto) for name in ("Busy", "Paused", "Free")]
    outsider = await acme.agent("Outsider", role="engineer")
    await acme.issue(to=busy, status="blocked", blocked_by=[await acme.issue()])
    await acme.board.post(f"{paused.path}/pause")
    run = await cto.start()

    chosen = [(await acme.issue(by=run, assigneeRole="engineer"))["assigneeAgentId"] for _ in range(3)]

    assert chosen == [free.id, busy.id, free.id]
    assert (await acme.update(await acme.issue(), assigneeRole="engineer"))["assigneeAgentId"] == outsider.id
    assert "No agent below you" in (await acme.issue(by=run, assigneeRole="qa", expect=422))["error"]
    assert "not both" in (await acme.issue(to=busy, assigneeRole="engineer", expect=422))["error"]
    for agent in (busy, free):
        await acme.board.post(f"{agent.path}/pause")
    assert "Busy" in (await acme.issue(by=run, assigneeRole="engineer", expect=422))["error"]


async def test_reopening_the_work_of_a_terminated_agent_gives_it_to_the_nearest_manager(acme, line):
    ceo, cto, ada = line
    issue = await acme.issue(to=ada, status="done")
    for agent in (ada, cto):
        await acme.board.post(f"{agent.path}/terminate")

    await acme.comment(issue, "It broke again", reopen=True)

    assert (await ceo.next_run()).issue_id == issue["id"]


@pytest.mark.slow
async def test_a_bystander_is_no_answer_and_an_answer_that_did_not_help_is_not_asked_for_twice(acme, line):
    ceo, cto, ada = line
    issue = await acme.issue(to=ada)

    async def ask():
        run = await ada.next_run()
        await run.api.post(f"/issues/{issue['id']}/escalate", message="May I drop the table?")
        await run.finish()

    await ask()
    asked = await cto.next_run()
    await acme.comment(issue, "No idea, sorry", by=await (await acme.agent("Qa")).start())
    reading = await ada.next_run()
    await reading.finish()
    assert (reading.mode, bool((await acme.read(issue))["escalationId"])) == ("consult", True)

    await acme.comment(issue, "I do not know", by=asked)
    await asked.finish()
    await ask()
    assert ((await ceo.next_run()).reason, len(await cto.runs())) == ("issue_escalated", 1)


async def test_one_need_that_blocks_many_issues_is_one_item_and_a_new_need_replaces_the_old(acme):
    ada = await acme.agent("Ada")
    issues = [await block(acme, ada, "manager") for _ in range(3)]
    assert [item["title"] for item in await acme.inbox()] == ["3 tasks are blocked by one thing"]

    await acme.comment(issues[2], "Anything else?")
    await (await ada.next_run()).update(issues[2], unblockDescriptor={"owner": "manager", "action": "And the font"})

    assert [item["detail"] for item in await acme.inbox()] == ["I need the logo", "And the font"]


@pytest.mark.slow
async def test_a_grouped_escalation_follows_the_issues_that_it_still_holds_and_one_answer_reaches_them_all(acme):
    boss = await acme.agent("Boss")
    ada = await acme.agent("Ada", manager=boss)
    first, second, third, *rest = [await block(acme, ada, "manager") for _ in range(5)]
    asked = await boss.next_run()

    await asked.update(first, status="cancelled")
    await asked.finish()
    asked = await boss.next_run()
    assert (asked.issue_id, asked.reason, await acme.inbox()) == (second["id"], "issue_escalated", [])
    await asked.finish()
    await acme.held_for(second, "escalated_blocked")
    await acme.update(second, status="cancelled")
    (item,) = await acme.inbox()
    assert (item["issueId"], item["title"]) == (third["id"], "3 tasks are blocked by one thing")

    await acme.board.post(f"/escalations/{item['escalationId']}/retry", comment="It is in /brand")

    runs = [await ada.next_run() for _ in range(3)]
    told = {run.issue_id: [each["body"] for each in run.told["comments"]] for run in runs}
    assert told == {issue["id"]: ["It is in /brand"] for issue in (third, *rest)}
    assert ((await acme.read(second))["status"], await acme.inbox(), len(await boss.runs())) == ("cancelled", [], 2)


async def test_mentioning_an_agent_who_cannot_answer_neither_stops_the_work_nor_hides_it(acme, later):
    ada, pat = await acme.agent("Ada"), await acme.agent("Pat")
    await acme.board.post(f"{pat.path}/pause")
    issue = await acme.issue(to=ada)
    run = await ada.next_run()
    await acme.comment(issue, "Step one is done, @Pat", by=run)
    await run.finish()
    await later(minutes=11)

    run = await ada.next_run()
    await run.update(issue, status="blocked", unblockDescriptor={"owner": {"userId": "local-board"}, "action": "Sign"})
    await run.finish()

    assert ([item["detail"] for item in await acme.inbox()], (await acme.why(issue))["reason"]) == (["Sign"], "blocked")
