"""The contract, for an adapter that has no tools, folder, usage or session here."""

import httpx
import psutil
import pytest

from tests.runtimes.contract import test_contract
from tests.runtimes.contract.runtime import Runtime
from tests.runtimes.harness import alive
from tests.support.gateway import MESSAGES, as_entered, as_served, ledger, model_account
from tests.support.receiver import Receiver
from tests.support.repositories import git, new_repository
from tests.support.waiting import until


class Http(Runtime):
    """A service that asks the model, and passes a refusal on."""

    adapter_type = "http"
    slow = False

    def config(self):
        self.service = Receiver().start()
        self.service.replies["run"] = self._ask_model
        return {"url": f"{self.service.url}/run", "cancelUrl": f"{self.service.url}/cancel"}

    def close(self):
        self.service.close()

    def _ask_model(self, request):
        messages = [{"role": "user", "content": request.json.get("prompt", "Hello")}]
        body = {"model": self.model, "max_tokens": 100, "messages": messages}
        reply = httpx.post(f"{self.server.url}/v1/messages", json=body, trust_env=False, verify=False)
        return reply.status_code, reply.text, {}


@pytest.fixture
def runtime_type():
    return Http


test_a_refusal = test_contract.test_a_refusal
test_the_runtime_test = test_contract.test_the_runtime_test


async def test_a_task(rig, tmp_path):
    def work(request):
        sent = request.json
        url, headers = f"{sent['apiUrl']}/api/issues/ACM-1", {"Authorization": f"Bearer {sent['apiKey']}"}
        httpx.patch(url, json={"status": "done"}, headers=headers, trust_env=False, verify=False).raise_for_status()
        return 200, {"summary": "All done."}, {}

    rig.runtime.service.replies["run"] = work
    repository = new_repository(tmp_path / "the shop")
    project = await rig.company.project("Shop", workspace={"cwd": str(repository)})
    issue = await rig.company.issue("Forge an anvil", to=await rig.hire(), projectId=project["id"])
    run = await rig.settled()
    assert ((await rig.company.read(issue))["status"], run["resultJson"]["summary"]) == ("done", "All done.")
    assert "Forge an anvil" in rig.runtime.service.requests[0].json["context"]["paperclipTaskMarkdown"]
    assert len(git(repository, "worktree", "list").splitlines()) == 1


async def test_a_cancel(rig):
    service = rig.runtime.service
    service.replies["run"] = service.never
    await (await rig.hire()).wake()
    run_id = (await service.next("run")).json["runId"]

    async def pid():
        return (await rig.board.get(f"/heartbeat-runs/{run_id}"))["processPid"]

    process = psutil.Process(await until(pid))
    await rig.board.post(f"/heartbeat-runs/{run_id}/cancel")
    await rig.settled("cancelled", "cancelled", run_id=run_id)
    assert [each.json for each in service.to("cancel")] == [
        {"runId": run_id, "agentId": rig.agent.id, "reason": "cancelled"}
    ]
    assert not alive(process)


@pytest.mark.slow
async def test_a_prompt_of_200_kb(rig):
    words = " ".join(f"é{number:05}" for number in range(25_000))
    await (await rig.hire(payloadTemplate={"prompt": "{{agent.name}}: " + words})).wake()
    await rig.settled()
    assert f"Ada: {words}" in rig.model.calls[0].request.user_text


async def test_it_can_call_a_model_through_the_gateway(rig):
    def work(request):
        with httpx.Client(trust_env=False, verify=False) as http:
            return http.send(MESSAGES.build(http, request.json["modelEnv"])).status_code, {}, {}

    rig.runtime.service.replies["run"] = work
    await (await rig.hire(modelAccountId=(await model_account(rig.company, rig.model))["id"])).wake()
    assert (await rig.ended())["status"] == "succeeded"
    assert as_entered(await ledger(rig.company)) == as_served(rig.model) != []
