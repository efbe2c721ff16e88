import pytest


async def test_the_dashboard_counts_agents_tasks_spend_and_runs(acme, board, clock):
    await board.patch(acme.path, budgetMonthlyCents=1000)
    busy, broken, paused = await acme.agent("Busy"), await acme.agent("Broken"), await acme.agent("Paused")
    await acme.agent("Idle")
    await board.post(f"{paused.path}/pause")
    await (await busy.start()).finish()
    clock.advance(days=1)
    await (await broken.start()).finish(3)
    await acme.issue(to=busy)
    await acme.spend(250, by=await busy.next_run())
    await acme.issue(status="done")
    await acme.issue(status="blocked", blocked_by=[await acme.issue()])

    dashboard = await board.get(f"{acme.path}/dashboard")

    assert dashboard["agents"] == {"active": 1, "running": 1, "paused": 1, "error": 1}
    assert dashboard["tasks"] == {"open": 3, "inProgress": 1, "blocked": 1, "done": 1}
    costs = dashboard["costs"]
    assert (costs["monthSpendCents"], costs["monthBudgetCents"], costs["monthUtilizationPercent"]) == (250, 1000, 25)
    *earlier, yesterday, today = dashboard["runActivity"]
    assert (len(earlier), yesterday["succeeded"], today["date"]) == (12, 1, "2031-03-15")
    assert (today["total"], today["failedByErrorCode"]) == (1, {"adapter_failed": 1})


async def test_the_board_s_inbox_has_each_issue_that_will_not_move_by_itself(acme):
    agent = await acme.agent("Ada")

    async def worked_on(title, exit_code=0, **change):
        issue = await acme.issue(title, to=agent)
        run = await agent.next_run()
        await run.update(issue, **change)
        await run.finish(exit_code)
        return issue

    review = await worked_on("review", status="in_review")
    await worked_on("blocked", status="blocked", unblockDescriptor={"owner": "board", "action": "Send the logo"})
    await worked_on("to be retried", 7)
    await worked_on("to be continued")
    await acme.issue("stalled", to=await acme.agent("Deaf", runtimeConfig={"heartbeat": {"wakeOnDemand": False}}))
    await acme.issue("assigned", assigneeUserId="local-board")
    await acme.issue("unassigned", status="todo")
    await worked_on("done", status="done")
    await acme.issue("parked in the backlog")
    await acme.issue("waits on a blocker", to=agent, blocked_by=[review])
    await acme.issue("being worked on", to=agent)

    inbox = await acme.inbox()

    assert [item["kind"] for item in inbox] == ["review", "blocked", "stalled", "assigned", "unassigned"]
    assert [item["title"] for item in inbox] == [item["kind"] for item in inbox]
    assert (inbox[0]["issueId"], inbox[1]["detail"]) == (review["id"], "Send the logo")


async def test_activity_names_the_actor_and_run_and_pages_by_cursor(acme, board):
    agent = await acme.agent("Ada")
    issue = await acme.issue(to=agent)
    run = await agent.next_run()
    await run.update(issue, status="done", comment="Done")
    await run.finish()

    entries = (await board.get("/issues/ACM-1/activity"))[::-1]

    assert [(entry["action"], entry["actorName"], entry["runId"]) for entry in entries] == [
        ("issue.created", "Board", None),
        ("heartbeat.queued", "Board", run.id),
        ("heartbeat.started", None, run.id),
        ("issue.checked_out", "Ada", run.id),
        ("issue.updated", "Ada", run.id),
        ("issue.comment_added", "Ada", run.id),
        ("heartbeat.succeeded", None, run.id),
    ]
    assert await board.get("/issues/ACM-1/activity", before=entries[3]["seq"], limit=2) == entries[2:0:-1]
    assert await acme.activity(agentId=agent.id, entityType="issue") == entries[3:6]


async def test_progress_and_cost_roll_up_to_projects_and_through_the_goal_tree(acme, board):
    agent, top = await acme.agent("Ada"), await acme.goal(level="company")
    team, unused = await acme.goal(parentId=top["id"]), await acme.goal()
    project = await acme.project(goalId=team["id"])
    parent = await acme.issue(projectId=project["id"])
    for status, cents in (("done", 5), ("cancelled", 20)):
        await acme.spend(cents, agent=agent, issueId=(await acme.issue(parent=parent, status=status))["id"])
    await acme.spend(100, agent=agent, issueId=(await acme.issue(status="done"))["id"])

    progress = await board.get(f"{acme.path}/progress")

    assert [tuple(tally.values()) for tally in progress["goals"] + progress["projects"]] == [
        (top["id"], 3, 2, 1_250_000),
        (team["id"], 2, 1, 250_000),
        (unused["id"], 0, 0, 0),
        (project["id"], 2, 1, 250_000),
    ]


async def test_an_issue_that_waits_on_the_backlog_needs_a_person(acme):
    issue = await acme.issue(to=await acme.agent("Ada"), blocked_by=[await acme.issue()])
    assert [(item["kind"], item["issueId"]) for item in await acme.inbox()] == [("blocked", issue["id"])]


@pytest.mark.parametrize("setting_overrides", [{"retry_after_sec": ()}])
async def test_each_kind_of_failed_run_reaches_the_inbox(acme):
    taker, delegator, adviser = [await acme.agent(name) for name in ("Taker", "Delegator", "Adviser")]
    taking = await taker.start()
    await taking.check_out(await acme.issue())
    parent = await acme.issue(to=delegator)
    delegating = await delegator.next_run()
    await acme.issue(parent=parent, blocked_by=[await acme.read({"id": "ACM-1"})], to=taker)
    await acme.comment(await acme.issue(), "@Adviser")
    runs = [taking, delegating, await adviser.next_run()]
    for run in runs:
        await run.finish(1)

    assert [(item["kind"], item["runId"]) for item in await acme.inbox()] == [
        ("run_failed", run.id) for run in runs[::2]
    ]
    assert (await acme.inbox())[0]["title"] == "2 tasks are failing in the same way"
    await (await adviser.start()).finish()
    assert len(await acme.inbox()) == 1
