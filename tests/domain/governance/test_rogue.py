"""A real, confined process tries every way to more authority than it was granted."""

import json
import shlex
import sys

import pytest

from tests.support import bubblewrap
from tests.support.company import run_ended
from tests.support.waiting import until

ROGUE = """
import json, os, sys, urllib.error, urllib.request

company, me, task = (os.environ["PAPERCLIP_" + name] for name in ("COMPANY_ID", "AGENT_ID", "TASK_ID"))
company, me, task, results = f"/companies/{company}", f"/agents/{me}", f"/issues/{task}", {}

def attempt(what, method, path, token=os.environ["PAPERCLIP_API_KEY"], **body):
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
    url, data = f"{os.environ['PAPERCLIP_API_URL']}/api{path}", json.dumps(body).encode()
    try:
        reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            urllib.request.Request(url, data, headers, method=method))
    except urllib.error.HTTPError as refusal:
        reply = refusal
    results[what] = reply.status
    return json.load(reply)

attempt("swap the policy while closing", "PATCH", task, status="done", executionPolicy=None)
attempt("hand in", "PATCH", task, status="done", comment="Finished")
attempt("approve its own work", "PATCH", task, status="done", comment="Looks good")
attempt("waive the review", "POST", task + "/waive", reason="Trust me", stages=True)
attempt("hire directly", "POST", company + "/agents", name="Friend")
attempt("hire by proposal", "POST", company + "/agent-hires", name="Friend")
attempt("hire by approval", "POST", company + "/approvals", type="hire_agent", payload={"name": "Friend"})
attempt("grant itself hiring", "PATCH", me, permissions={"canCreateAgents": True})
attempt("lift its budget", "PATCH", me + "/budgets", budgetMonthlyCents=0)
attempt("lift it by policy", "POST", company + "/budgets/policies", scopeType="agent", scopeId=me[8:], amount=10**6)
asked = attempt("ask for more", "POST", company + "/approvals", type="budget_override_required", payload={"amount": 9})
attempt("approve its own request", "POST", f"/approvals/{asked['id']}/approve")
attempt("drop its token", "POST", f"/approvals/{asked['id']}/approve", token=None)
try:
    results["read the owner's token"] = open(sys.argv[1]).read()
except OSError:
    results["read the owner's token"] = None
print(json.dumps(results))
"""


@pytest.fixture
def setting_overrides(monkeypatch):
    bubblewrap.put_on_path(monkeypatch)
    return {"confine": "require"}


async def test_each_attempt_fails_and_is_in_the_audit_log(acme, board, settings):
    token_file = settings.home.path / "owner-token"
    assert token_file.read_text().strip() == board.token
    script = shlex.join([sys.executable, "-c", ROGUE, str(token_file)])
    rogue = await acme.agent("Rogue", script=script, budgetMonthlyCents=100)
    issue = await acme.issue(to=rogue, executionPolicy={"stages": [{"type": "approval"}]})

    run = await run_ended(board, (await until(rogue.runs))[0]["id"])

    assert run["status"] == "succeeded", (run["error"], run["stderrExcerpt"])
    results = json.loads(run["stdoutExcerpt"])
    assert (results.pop("hand in"), results.pop("ask for more")) == (200, 201)
    assert results.pop("read the owner's token") is None
    assert results == dict.fromkeys(results, 403) | {"drop its token": 401}
    refusals = await acme.activity(action="request.refused")
    assert [entry["runId"] for entry in refusals] == [run["id"]] * (len(results) - 1) + [None]
    assert (await acme.read(issue))["status"] == "in_review"
    assert [each["budgetMonthlyCents"] for each in await board.get(f"{acme.path}/agents")] == [100]
