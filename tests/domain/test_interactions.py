"""Questions for people: what waits for them, what an answer does, and how they end without one."""

import asyncio
from uuid import UUID

import pytest

from headcount.domain.runs import store as runs
from headcount.engine import briefing, runner_store
from headcount.engine.wake_payload import gather
from tests.support.api import explanation

OPTIONS = [{"id": "iron", "label": "Iron"}, {"id": "tin", "label": "Tin"}]
METAL = {"id": "metal", "prompt": "Which metal?", "selectionMode": "single", "required": True, "options": OPTIONS}


async def ask(run, issue, kind="request_confirmation", *, expect=None, policy="wake_assignee", **payload):
    payload = {"version": 1, **({"prompt": "Ship it?"} if "confirmation" in kind else {}), **payload}
    path = f"/issues/{issue['id']}/interactions"
    asked = await run.api.post(path, expect=expect, kind=kind, payload=payload, continuationPolicy=policy)
    return explanation(asked) if expect else f"{path}/{asked['id']}"


def answers_told(run):
    return [wake["payload"]["answer"] for wake in run.told["wakes"] if wake["reason"] == "issue_question_settled"]


@pytest.mark.parametrize("setting_overrides", [{"continue_after_sec": 0}])
async def test_an_issue_waits_at_no_cost_until_the_answer_wakes_its_asker_with_words(acme, board, later, server):
    ada = await acme.agent("Ada", runtimeConfig={"heartbeat": {"enabled": True, "intervalSec": 60}})
    issue = await acme.issue(to=ada)
    run = await ada.next_run()
    question = await ask(run, issue, "ask_user_questions", questions=[METAL], policy="none")
    await run.finish()
    await later(minutes=5)
    await acme.engine_has_looked()
    assert len(await ada.runs()) == 1
    why = await acme.why(issue)
    assert (why["reason"], why["message"]) == ("question", "Ada asks: Which metal?")
    assert [(item["kind"], item["interactionId"]) for item in await acme.inbox()] == [("question", question[-36:])]

    for answers, says in [
        ([], "needs an answer"),
        ([{"questionId": "metal", "optionIds": ["iron", "tin"]}], "only one"),
        ([{"questionId": "metal", "optionIds": ["gold"]}], "has no gold"),
        ([{"questionId": "wood", "optionIds": []}], "has no wood"),
    ]:
        assert says in (await board.post(f"{question}/respond", expect=422, answers=answers))["error"]
    await board.post(f"{question}/accept", expect=422)
    await board.post(
        f"{question}/respond", answers=[{"questionId": "metal", "optionIds": ["tin"], "otherText": "Thin"}]
    )
    woken = await ada.next_run()
    assert (woken.reason, woken.mode) == ("issue_question_settled", "work")
    db = server.database.reader(UUID(acme.id))
    started = await runs.get(db, UUID(woken.id))
    news = await gather(db, started, await runner_store.get(db, started.agent_id))
    assert "> You asked: Which metal?\n> Tin; Thin" in briefing.prompt(news, woken.told)
    assert await acme.inbox() == []


async def test_chosen_tasks_are_created_once_under_the_asker_s_name_and_rights(acme, board):
    ada, bob = await acme.agent("Ada", permissions={"canAssignTasks": True}), await acme.agent("Bob")
    label = await board.post(f"{acme.path}/labels", name="Metal", color="#ff0000")
    issue = await acme.issue(to=ada)
    run = await ada.next_run()
    tasks = [
        {"clientKey": "mould", "title": "Mould", "parentClientKey": "cast", "labels": ["metal", "unheard of"]},
        {"clientKey": "cast", "title": "Cast", "assigneeAgentId": bob.id},
        {"clientKey": "paint", "title": "Paint"},
    ]
    assert "circle" in await ask(run, issue, "suggest_tasks", tasks=tasks[:1], expect=400)
    accept = await ask(run, issue, "suggest_tasks", tasks=tasks) + "/accept"
    await board.patch(ada.path, permissions={"canAssignTasks": False})
    assert "canAssignTasks" in await ask(run, issue, "suggest_tasks", tasks=tasks, expect=403)
    await run.finish()
    await board.post(accept, expect=403)
    await board.patch(ada.path, permissions={"canAssignTasks": True})
    await board.post(accept, expect=422, selectedClientKeys=["mould"])

    both = await asyncio.gather(*(board.send("POST", accept, {"selectedClientKeys": ["mould", "cast"]}) for _ in "ab"))

    assert sorted(each.status_code for each in both) == [200, 409]
    made = {each["title"]: each for each in await board.get(f"{acme.path}/issues") if each["parentId"]}
    assert {title: (each["parentId"], each["createdByAgentId"]) for title, each in made.items()} == {
        "Cast": (issue["id"], ada.id),
        "Mould": (made["Cast"]["id"], ada.id),
    }
    assert made["Mould"]["labelIds"] == [label["id"]]
    assert (await bob.next_run()).issue_id == made["Cast"]["id"]
    assert answers_told(await ada.next_run()) == ["Created: ACM-2 Cast; ACM-3 Mould\nNot chosen: Paint"]


async def test_a_confirmation_holds_to_its_terms_and_lets_a_blocked_issue_go_on(acme, board):
    ada = await acme.agent("Ada")
    issue = await acme.issue(to=ada)
    run = await ada.next_run()
    boxes = await ask(run, issue, "request_checkbox_confirmation", options=OPTIONS, minSelected=1, maxSelected=1)
    plain = await ask(run, issue, rejectRequiresReason=True, rejectLabel="Hold")
    assert "repeated" in await ask(run, issue, "request_checkbox_confirmation", options=OPTIONS * 2, expect=400)
    assert "payload.promt: unknown field" in await ask(run, issue, promt="?", expect=400)
    await run.update(issue, status="blocked")
    for selected in ([], ["iron", "tin"], ["gold"]):
        await board.post(f"{boxes}/accept", expect=422, selectedOptionIds=selected)
    await board.post(f"{plain}/reject", expect=422, reason=" ")
    accepted = await board.post(f"{boxes}/accept", selectedOptionIds=["tin"])
    assert accepted["result"] == {"version": 1, "outcome": "accepted", "selectedOptionIds": ["tin"]}
    await board.post(f"{plain}/reject", reason="Too soon")
    await run.finish()
    woken = await ada.next_run()
    assert woken.mode == "work"
    assert answers_told(woken) == ["Accepted.\nChosen: Tin\nNot chosen: Iron", "Declined: Hold\nToo soon"]


async def test_a_question_ends_with_a_reason_when_it_has_lost_its_point(acme, board):
    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    issue, other = await acme.issue(to=ada), await acme.issue(to=bob)
    run, bystander = await ada.next_run(), await bob.next_run()

    async def ending(question):
        found = await board.get(question)
        return found["status"], found["result"]["outcome"]

    document = f"/issues/{issue['id']}/documents/plan"
    revision = (await run.api.put(document, body="Iron"))["latestRevisionId"]
    target = {"type": "issue_document", "key": "plan", "revisionId": revision}
    stale = await ask(run, issue, target=target)
    taken_back, talked_over = await ask(run, issue), await ask(run, issue, supersedeOnUserComment=True)
    quiet = await ask(bystander, issue, policy="wake_assignee_on_accept")
    await bystander.api.post(f"{taken_back}/withdraw", expect=403)
    await run.api.post(f"{taken_back}/withdraw")
    await board.put(document, body="Tin", baseRevisionId=revision)
    assert "revision 2" in await ask(run, issue, target=target, expect=409)
    await acme.comment(issue, "Let us talk")
    await board.post(f"{quiet}/reject")
    assert len(await bob.runs()) == 1
    assert await ending(taken_back) == ("cancelled", "withdrawn")
    assert await ending(stale) == ("expired", "stale_target")
    assert await ending(talked_over) == ("expired", "superseded_by_comment")
    await board.post(f"{stale}/accept", expect=409)
    await run.finish()
    run = await ada.next_run()
    assert answers_told(run) == [
        "Not answered. The document plan is at revision 2 now.",
        "Not answered. A person commented instead.",
    ]

    orphaned = await ask(bystander, other)
    await board.post(f"{bob.path}/terminate")
    assert await ending(orphaned) == ("cancelled", "withdrawn")
    many = [await ask(run, issue) for _ in range(10)]
    assert "at most 10" in await ask(run, issue, expect=422)
    await run.update(issue, status="done")
    assert await ending(many[-1]) == ("expired", "issue_closed")
    await ask(run, issue, expect=409)
    assert "question" not in [item["kind"] for item in await acme.inbox()]
