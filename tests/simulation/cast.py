"""What the people and the agents of a simulated company do. Each may be refused, and none may cause a 500."""

from datetime import timedelta

from headcount.runtimes.contract import Outcome, Usage

STATUSES = ["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"]
FAILURES = ["adapter_failed"] * 4 + ["provider_unavailable", "process_lost", "rate_limited", "auth_failed"]
MAX_ISSUES = 14


async def a_person_acts(sim):
    pick, board = sim.random.choice, sim.board
    issue, agent = f"/issues/{sim.any_issue()}", f"/agents/{pick(sim.agents)}"
    brake, how = pick([sim.company, f"/projects/{sim.project}", "/instance"]), pick(["drain", "stop"])
    deeds = [
        *[("POST", f"{sim.company}/issues", _new_issue(sim))] * (6 if len(sim.issues) < MAX_ISSUES else 0),
        *[
            (
                "POST",
                f"{issue}/comments",
                {"body": _remark(sim), pick(["resume", "reopen", "interrupt"]): pick([True, False])},
            )
        ]
        * 2,
        ("PATCH", issue, _move(sim, pick(STATUSES))),
        ("PATCH", issue, {"assigneeAgentId": pick([*sim.agents, None])}),
        ("PATCH", issue, {"blockedByIssueIds": [sim.any_issue()] if pick([True, False]) else []}),
        ("POST", f"{agent}/wakeup", {"payload": pick([None, {"issueId": sim.any_issue()}])}),
        ("POST", f"{agent}/pause", None),
        *[("POST", f"{agent}/resume", None)] * 3,
        ("PATCH", agent, {"budgetMonthlyCents": pick([0, 0, 5, 1000])}),
        *[("POST", f"{sim.company}/budgets/policies", _policy(sim))] * 2,
        ("POST", f"{brake}/pause", {"mode": how}),
        *[("POST", f"{paused}/resume", None) for paused in sorted(sim.paused)] * 6,
        *[("POST", f"/heartbeat-runs/{each.run_id}/cancel", None) for each in sim.alive()[:1]],
        *[_answer(sim, item) for item in (await board.get(f"{sim.company}/inbox"))[:3]],
    ]
    if sim.random.random() < 0.01:
        deeds = [("POST", f"/agents/{pick(sim.agents[1:])}/terminate", None)]
    await sim.call(board, *pick(deeds))


def _answer(sim, item):
    go_on = sim.random.choice(["continue", "continue", "stop"])
    if item["incidentId"]:
        action = sim.random.choice(["keep_paused", "override_once", "raise_budget_and_resume"])
        return "POST", f"{sim.company}/budget-incidents/{item['incidentId']}/resolve", {"action": action, "amount": 20}
    if item["escalationId"]:
        return "POST", f"/escalations/{item['escalationId']}/retry", None
    if item["kind"] == "no_progress":
        return "POST", f"/issues/{item['issueId']}/{go_on}", None
    if item["chainId"]:
        return "POST", f"/chains/{item['chainId']}/{go_on}", None
    return "PATCH", f"/issues/{item['issueId'] or sim.any_issue()}", {"status": sim.random.choice(["todo", "done"])}


def _policy(sim):
    pick = sim.random.choice
    scopes = {"team": pick(sim.agents), "project": sim.project, "issue": sim.any_issue(), "billing_code": "ops"}
    scope_type = pick(sorted(scopes))
    return {
        "scopeType": scope_type,
        "scopeId": scopes[scope_type],
        "amount": pick([0, 2, 12, 1000]),
        "metric": pick(["billed_cents", "list_cents", "tokens", "runs"]),
        "windowKind": pick(["calendar_day_utc", "calendar_month_utc", "lifetime", "run"]),
    }


def _new_issue(sim):
    pick = sim.random.choice
    return {
        "title": "A task",
        "projectId": pick([None, sim.project]),
        "billingCode": pick([None, "ops"]),
        "blockedByIssueIds": pick([[], [], [sim.any_issue()]]),
        **pick([{"assigneeAgentId": pick(sim.agents)}] * 3 + [{"assigneeRole": "engineer"}]),
    }


def _remark(sim):
    return sim.random.choice(["Noted", f"Over to [you](agent://{sim.random.choice(sim.agents)})"])


def _move(sim, status):
    owner = sim.random.choice(["manager", "board", {"agentId": sim.random.choice(sim.agents)}])
    return {"status": status} | (
        {"unblockDescriptor": {"owner": owner, "action": "Help"}} if status == "blocked" else {}
    )


async def an_agent_acts(sim, process):
    pick, api = sim.random.choice, sim.board.with_token(process.api_key)
    own, other = f"/issues/{process.task_id or sim.any_issue()}", f"/issues/{sim.any_issue()}"
    deeds = [
        *[("POST", f"{pick([own, own, other])}/comments", {"body": _remark(sim)})] * 3,
        *[("PATCH", own, _move(sim, pick([*STATUSES, "in_review", "done"])))] * 3,
        ("PATCH", other, _move(sim, pick(STATUSES))),
        *[("POST", f"{own}/children", _new_issue(sim))] * (2 if len(sim.issues) < MAX_ISSUES + 6 else 0),
        ("POST", f"{other}/checkout", {"agentId": process.agent_id, "expectedStatuses": STATUSES}),
        ("POST", f"{own}/escalate", {"message": "Help"}),
        ("POST", f"{own}/release", None),
        None,
        None,
    ]
    if deed := pick(deeds):
        await sim.call(api, *deed)
    else:
        usage = Usage(key=str(len(process.output)), provider="p", model="m", cost_micros=20_000, output_tokens=1)
        await sim.emit(process, usage)


async def an_agent_exits(sim, process):
    pick = sim.random.choice
    if sim.random.random() < 0.6:
        return await sim.emit(process, Outcome(status="succeeded", final_text=pick([None, "That is all."])))
    code = pick(FAILURES)
    resets = pick([None, timedelta(minutes=10)]) if code == "rate_limited" else None
    return await sim.emit(process, Outcome(status="failed", error_code=code, error=code, resets=resets))


async def an_agent_behaves(sim, process):
    """Once faults have stopped, all but one finish their work. That one talks for ever."""
    api, path = sim.board.with_token(process.api_key), f"/issues/{process.task_id}"
    if process.task_id and process.agent_id == sim.chatterer:
        await sim.call(api, "POST", f"{path}/comments", {"body": "Still thinking"})
    elif process.task_id and (process.run_mode == "work" or process.wake_reason == "issue_review_requested"):
        await sim.call(api, "PATCH", path, {"status": "done", "comment": "Done"})
    await sim.emit(process, Outcome(status="succeeded"))
