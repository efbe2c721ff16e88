"""An agent proposes, a person decides, and exactly what was shown is done."""

import asyncio

import pytest

from tests.support.company import PUPPET
from tests.support.people import join


@pytest.fixture
async def ceo(acme):
    return await acme.agent("Chief", role="ceo", budgetMonthlyCents=1000)


async def working(acme, agent):
    issue = await acme.issue("Run the company", to=agent)
    return issue, await agent.next_run()


async def ask(acme, run, kind="request_board_approval", expect=None, **payload):
    return await run.api.post(f"{acme.path}/approvals", type=kind, payload=payload, expect=expect)


async def decide(board, approval, decision="approve", **body):
    return await board.post(f"/approvals/{approval['id']}/{decision}", **body)


def changes(approval):
    return {each["field"]: (each["before"], each["after"]) for each in approval["changes"]}


async def test_two_people_who_approve_at_once_make_one_hire_with_the_fields_shown(acme, board, ceo):
    _, run = await working(acme, ceo)
    wanted = {"name": "Smith", "role": "engineer", "reportsTo": ceo.id, "budgetMonthlyCents": 300}
    wanted["adapterType"] = "claude_local"
    hire = await run.api.post(f"{acme.path}/agent-hires", **wanted, adapterConfig={"model": "small"})
    approval = hire["approval"]
    assert changes(approval)["budgetMonthlyCents"] == (None, 300)
    assert changes(approval)["adapterConfig.model"] == (None, "small")
    assert [(item["kind"], item["approvalId"]) for item in await acme.inbox()] == [("hire", approval["id"])]
    await acme.issue(assigneeAgentId=hire["id"], expect=409)
    await run.finish()

    people = [await join(acme, "admin") for _ in range(2)]
    replies = await asyncio.gather(*(decide(each.api, approval, revision=1) for each in people))

    assert len({reply["decidedByUserId"] for reply in replies}) == 1
    (hired,) = [each for each in await board.get(f"{acme.path}/agents") if each["id"] != ceo.id]
    assert {name: hired[name] for name in wanted} == wanted
    assert (hired["status"], hired["adapterConfig"]) == ("idle", {"model": "small"})
    for action in ("agent.approved", "approval.approved"):
        assert len(await acme.activity(action=action)) == 1
    woken = await ceo.next_run()
    assert (woken.reason, woken.env["PAPERCLIP_APPROVAL_ID"]) == ("approval_approved", approval["id"])
    assert (await decide(board, approval, "reject", expect=422))["code"] == "already_decided"


async def test_a_hire_is_revised_and_only_what_was_seen_can_be_approved(acme, board, ceo):
    _, run = await working(acme, ceo)
    config = {"command": "/bin/true", "env": {"API_KEY": "a-made-up-value"}}
    approval = await ask(acme, run, "hire_agent", name="Smith", budgetMonthlyCents=900, adapterConfig=config)
    assert "a-made-up-value" not in str(approval)
    path, admin = f"/approvals/{approval['id']}", await join(acme, "admin")
    await run.api.post(f"{path}/resubmit", expect=422)
    await decide(admin.api, approval, "request-revision", decisionNote="Cheaper")
    assert await acme.inbox() == []

    revised = await run.api.post(f"{path}/resubmit", payload=approval["payload"] | {"budgetMonthlyCents": 100})

    assert (revised["status"], changes(revised)["budgetMonthlyCents"]) == ("pending", (None, 100))
    assert (await decide(board, approval, revision=1, expect=409))["code"] == "stale_revision"
    assert (await decide(admin.api, revised, expect=403))["code"] == "instance_owner_required"
    await board.patch(f"/agents/{approval['agentId']}", title="Senior")
    await decide(board, approval, revision=revised["revision"], expect=409)
    for path, change in (("", {"budgetMonthlyCents": 777}), ("/budgets", {"budgetMonthlyCents": 100})):
        seen = await board.get(f"/approvals/{approval['id']}")
        await board.patch(f"/agents/{approval['agentId']}{path}", **change)
        await decide(board, approval, revision=seen["revision"], expect=409)
    await decide(board, approval, revision=seen["revision"] + 1)
    hired = await board.get(f"/agents/{approval['agentId']}")
    assert (hired["budgetMonthlyCents"], hired["title"], hired["status"]) == (100, "Senior", "idle")


@pytest.mark.parametrize("ending", ["rejected", "revision_requested", "cancelled", "expired"])
async def test_every_ending_wakes_the_asker_with_the_reason(acme, board, ceo, later, ending):
    issue, run = await working(acme, ceo)
    approval = await ask(acme, run, "hire_agent", name="Smith")
    await run.update(issue, status="blocked")
    await run.finish()
    assert (await acme.held_for(issue, "approval"))["approvalId"] == approval["id"]

    note = "Nobody decided on it in time." if ending == "expired" else "We have enough smiths."
    if ending == "expired":
        await later(days=7, seconds=1)
    else:
        route = {"rejected": "reject", "revision_requested": "request-revision", "cancelled": "cancel"}[ending]
        await decide(board, approval, route, decisionNote=note)

    woken = await ceo.next_run()
    assert (woken.reason, woken.mode, woken.issue_id) == (f"approval_{ending}", "work", issue["id"])
    assert woken.told["wakes"][0]["payload"]["decisionNote"] == note
    status = (await board.get(f"/agents/{approval['agentId']}"))["status"]
    assert status == ("pending_approval" if ending == "revision_requested" else "terminated")


async def test_a_request_is_discussed_and_linked(acme, board, ceo):
    issue, run = await working(acme, ceo)
    approval, other = await ask(acme, run, title="Buy a forge"), await acme.issue("Find one")
    path = f"/approvals/{approval['id']}"
    await run.api.post(f"/issues/{other['id']}/approvals", approvalId=approval["id"])
    assert [each["id"] for each in await board.get(f"{path}/issues")] == [issue["id"], other["id"]]
    await board.delete(f"/issues/{other['id']}/approvals/{approval['id']}")
    assert await board.get(f"/issues/{other['id']}/approvals") == []
    await run.finish()

    await board.post(f"{path}/comments", body="How big?")
    asked = await ceo.next_run()
    assert (asked.mode, asked.told["wakes"][0]["payload"]["comment"]) == ("consult", "How big?")
    await asked.api.post(f"{path}/comments", body="Small.")
    assert [each["body"] for each in await board.get(f"{path}/comments")] == ["How big?", "Small."]
    bystander = await (await acme.agent("Bystander")).start()
    await bystander.api.post(f"{path}/cancel", expect=403)


@pytest.mark.parametrize("decision", ["approve", "reject"])
@pytest.mark.slow
async def test_work_under_a_strategy_starts_only_once_that_is_approved(acme, board, ceo, decision):
    smith = await acme.agent("Smith", manager=ceo)
    issue, run = await working(acme, ceo)
    approval = await ask(acme, run, "approve_ceo_strategy", title="Sell anvils", plan="Forge, then sell.")
    piece = await acme.issue("Forge", to=smith, by=run, parent=issue)
    loose = await acme.issue("Sell", to=smith, by=run)
    await run.finish()
    for each in (piece, loose):
        assert (await acme.held_for(each, "strategy"))["approvalId"] == approval["id"]
    idle = await smith.start()
    assert (await idle.check_out(piece, expect=409))["code"] == "awaits_approval"
    await idle.finish()
    shown = await board.get(f"/approvals/{approval['id']}")
    assert list(changes(shown)) == ["ACM-2 Forge", "ACM-3 Sell"]

    await decide(board, shown, decision, revision=shown["revision"])

    woken = await ceo.next_run()
    assert woken.told["wakes"][0]["payload"]["approvalId"] == approval["id"]
    if decision == "approve":
        assert {(await smith.next_run()).issue_id for _ in range(2)} == {piece["id"], loose["id"]}
    else:
        await acme.engine_has_looked()
        assert [(await acme.read(each))["status"] for each in (piece, loose)] == ["backlog"] * 2
        assert len([each for each in await smith.runs() if each["startedAt"]]) == 1
        assert (await woken.update(loose, status="todo", expect=403))["code"] == "awaits_approval"
        await woken.check_out(await acme.update(piece, assigneeAgentId=ceo.id), expect=403)
        await acme.update(loose, status="todo")


async def test_approving_a_budget_override_resumes_the_work(acme, board, ceo):
    issue, run = await working(acme, ceo)
    await acme.spend(1000, by=run)
    await run.ended()
    (approval,) = await board.get(f"{acme.path}/approvals", status="pending")
    assert approval["type"] == "budget_override_required"
    assert [item["kind"] for item in await acme.inbox()] == ["budget_stop"]

    await decide(board, approval)

    resumed = await ceo.next_run()
    assert resumed.issue_id == issue["id"]
    assert "budget_stop" not in [item["kind"] for item in await acme.inbox()]
    asked = await ask(acme, resumed, "budget_override_required", amount=500, permanent=True)
    await board.patch(ceo.path, budgetMonthlyCents=2000)
    assert (await decide(board, asked, revision=1, expect=409))["code"] == "stale_revision"
    assert changes(await decide(board, asked, revision=2)) == {"budget": ("$20.00", "$25.00")}
    assert (await ceo.record())["budgetMonthlyCents"] == 2500


async def test_a_change_to_an_agent_is_shown_before_and_after_and_refused_once_stale(acme, board, ceo):
    smith = await acme.agent("Smith")
    _, run = await working(acme, ceo)
    move = await ask(acme, run, "change_org", agentId=smith.id, reportsTo=ceo.id, title="Master")
    assert changes(move)["title"] == (None, "Master")
    assert (await smith.record())["reportsTo"] is None
    await decide(board, move)
    assert (await smith.record())["reportsTo"] == ceo.id
    assert (await ask(acme, run, "change_org", agentId=ceo.id, reportsTo=smith.id, expect=422))["code"] == "cycle"

    wanted = {"permissions": {"canMerge": True}, "budgetMonthlyCents": 2000}
    rights = await ask(acme, run, "change_agent", changes=wanted)
    assert changes(rights) == {"permissions.canMerge": (False, True), "budgetMonthlyCents": (1000, 2000)}
    await board.patch(ceo.path, budgetMonthlyCents=3000)
    assert "changed since" in (await board.get(f"/approvals/{rights['id']}"))["outOfDate"]
    assert (await decide(board, rights, expect=409))["code"] == "stale_approval"
    assert not (await ceo.record())["permissions"]["canMerge"]
    await decide(board, rights, "request-revision")
    await decide(board, await run.api.post(f"/approvals/{rights['id']}/resubmit"))
    now = await ceo.record()
    assert (now["permissions"]["canMerge"], now["budgetMonthlyCents"]) == (True, 2000)

    await acme.agent("Apprentice", manager=smith)
    ending = await decide(board, await ask(acme, run, "change_org", agentId=smith.id, terminate=True))
    assert changes(ending)["1 direct report"] == ("Smith", "Chief")
    assert (await smith.record())["status"] == "terminated"


async def test_without_required_approvals_an_agent_still_gains_nothing_that_it_lacks(acme, board, ceo):
    flags = ("NewAgents", "Strategy", "OrgChanges")
    await board.patch(acme.path, **{f"requireBoardApprovalFor{name}": False for name in flags})
    peer = await acme.agent("Peer")
    _, run = await working(acme, ceo)

    async def hired(**fields):
        hire = await run.api.post(f"{acme.path}/agent-hires", name="Hand", reportsTo=ceo.id, **fields)
        return hire["agent"]

    hand = await hired(budgetMonthlyCents=100)
    assert hand["status"] == "idle"
    other_command = {"command": "/bin/sh", "args": ["-c", PUPPET + "true"]}
    for more in ({"budgetMonthlyCents": 1001}, {}, {"budgetMonthlyCents": 1, "adapterConfig": other_command}):
        assert (await hired(**more))["status"] == "pending_approval"
    await run.api.post(f"{acme.path}/agent-hires", name="Hand", permissions={"canMerge": True}, expect=403)
    assert (await ask(acme, run, "approve_ceo_strategy", title="Go"))["status"] == "approved"
    assert (await ask(acme, run, "change_org", agentId=hand["id"], title="Left"))["status"] == "approved"
    assert (await ask(acme, run, "change_org", agentId=peer.id, reportsTo=ceo.id))["status"] == "pending"
    assert (await ask(acme, run, "change_agent", changes={"budgetMonthlyCents": 0}))["status"] == "pending"


async def test_a_worker_cannot_cancel_its_way_past_checks(acme, ceo):
    smith = await acme.agent("Smith", manager=ceo)
    issue = await acme.issue(to=smith, checks=[{"type": "document"}])
    run = await smith.next_run()
    assert (await run.update(issue, status="cancelled", expect=403))["code"] == "gates_are_set"
    await run.finish()
    await (await ceo.start()).update(issue, status="cancelled")


async def test_settings_are_rolled_back_with_their_hidden_values(acme, board):
    smith = await acme.agent("Smith", adapterConfig={"env": {"API_KEY": "the-first-made-up-value"}})
    await board.patch(smith.path, title="Master", adapterConfig={"env": {"API_KEY": "the-second-made-up-value"}})
    await board.patch(smith.path, permissions={"canMerge": True})
    second, first = revisions = await board.get(f"{smith.path}/config-revisions")
    assert "made-up" not in str(revisions)
    assert changes(second) == {"permissions.canMerge": (False, True)}
    assert changes(first).keys() == {"title", "adapterConfig.env.API_KEY"}
    back = f"{smith.path}/config-revisions/{first['id']}/rollback"
    admin = await join(acme, "admin")
    assert (await admin.api.post(back, to="before", expect=403))["code"] == "instance_owner_required"

    assert (await admin.api.post(back))["permissions"]["canMerge"] is False
    assert (await board.post(back, to="before"))["title"] is None

    assert (await smith.start()).env["API_KEY"] == "the-first-made-up-value"
    assert (await board.get(f"{smith.path}/config-revisions"))[0]["rolledBackFromRevisionId"] == first["id"]
