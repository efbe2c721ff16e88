import asyncio


async def test_simultaneous_repeats_make_one_issue_and_one_wake(acme):
    agent = await acme.agent("Ada")
    replies = await asyncio.gather(*(acme.issue(to=agent, idempotencyKey="k") for _ in range(20)))
    assert {reply["identifier"] for reply in replies} == {"ACM-1"}
    assert len(await acme.runs()) == 1


async def test_a_repeated_title_is_not_a_duplicate(acme):
    assert (await acme.issue("Same"))["id"] != (await acme.issue("Same"))["id"]


async def test_a_key_belongs_to_its_caller_and_outlives_the_run(acme, rival):
    agent = await acme.agent("Ada")
    run = await agent.start()
    made = [await acme.issue(idempotencyKey="k"), await rival.issue(idempotencyKey="k")]
    made.append(await acme.issue(idempotencyKey="k", by=run))
    assert len({issue["id"] for issue in made}) == 3
    await run.finish()
    assert (await acme.issue(idempotencyKey="k", by=await agent.start()))["id"] == made[2]["id"]


async def test_a_refused_request_does_not_use_up_its_key(acme):
    await acme.issue(status="in_progress", idempotencyKey="k", expect=422)
    assert (await acme.issue(idempotencyKey="k", expect=201))["identifier"] == "ACM-1"


async def test_a_repeat_with_another_body_warns_and_changes_nothing(acme):
    await acme.issue("First", idempotencyKey="k")
    response = await acme.board.send("POST", f"{acme.path}/issues", {"title": "Second", "idempotencyKey": "k"})
    assert response.json()["title"] == "First"
    assert "different body" in response.headers["Headcount-Warning"]


async def test_a_repeat_of_something_deleted_says_so(acme):
    issue = await acme.issue(idempotencyKey="k")
    await acme.board.delete(f"/issues/{issue['id']}")
    assert "deleted" in (await acme.issue(idempotencyKey="k", expect=409))["error"]


async def test_a_comment_s_client_request_id_is_its_key(acme):
    issue = await acme.issue()
    first, second = [await acme.comment(issue, "Hi", clientRequestId="c") for _ in range(2)]
    assert first["id"] == second["id"]
