"""The MCP server, through the official client and through the real Claude Code."""

import json
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.claude import claude_command, claude_env
from tests.support.company import run_ended
from tests.support.model_script import MODEL, Hold, Say, UseTool, steps
from tests.support.model_server import ModelServer
from tests.support.repositories import Code, files_on, new_repository
from tests.support.waiting import until


class Tools:
    def __init__(self, client, listed):
        self._client = client
        self.listed = {tool.name: tool for tool in listed.tools}
        self.called = set()

    async def __call__(self, tool, /, *, refused=False, **arguments):
        self.called.add(tool)
        result = await self._client.call_tool(tool, arguments)
        assert result.is_error == refused, result.content
        return result.content[0].text if refused else json.loads(result.content[0].text.partition("\n")[0])


@asynccontextmanager
async def connected(server, token, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield Tools(client, await client.list_tools())


async def test_an_agent_follows_the_heartbeat_protocol_under_its_own_rights(acme, rival, server, board):
    grace = await acme.agent("Grace", role="cto")
    ada = await acme.agent("Ada Byron", manager=grace, capabilities="Writes APIs.")
    foreign = await rival.issue("Secret plans")
    await acme.issue("Ship the anvil", to=grace, description="Make it heavy.")
    run = await grace.next_run()
    async with connected(server, run.api.token, mode="legacy") as tools:
        assert (await tools("whoami"))["managers"] == ["board"]
        assert [each["task"] for each in await tools("inbox")] == ["ACM-1"]
        assert await tools("checkout_task", task="acm-1") == {"task": "ACM-1", "status": "in_progress"}
        assert (await tools("list_agents"))[1]["does"] == "Writes APIs."
        piece = {"title": "Cast it", "parent": "ACM-1", "assignee": "@ada byron", "idempotencyKey": "cast"}
        assert await tools("create_task", **piece) == {"task": "ACM-2", "status": "todo"}
        assert (await tools("create_task", **piece))["deduplicated"]
        await tools("create_task", title="Paint it", parent="ACM-1", blockedBy=["ACM-2"])
        assert [each["task"] for each in await tools("list_tasks", assignee="none")] == ["ACM-3"]
        await tools("add_comment", task="ACM-1", body="Delegated. " * 300)
        first = await tools("write_document", task="ACM-1", key="plan", title="Plan", body="Use iron.")
        await tools("write_document", task="ACM-1", key="plan", body="Use steel.", **first)
        assert "409" in await tools("write_document", task="ACM-1", key="plan", body="Tin.", refused=True, **first)
        plan = await tools("read_document", task="ACM-1", key="plan")
        assert (plan["title"], plan["body"]) == ("Plan", "Use steel.")
        await tools("add_work_product", task="ACM-1", type="preview_url", title="Demo", url="https://example.com/")
        assert [hit["document"] for hit in await tools("search", query="steel")] == ["plan"]

        task = await tools("get_task", task="ACM-1")
        assert (task["mission"], task["subtasks"][0]["assignee"]) == ("Make fine anvils", "Ada Byron")
        assert (task["documents"], task["workProducts"][0]["title"]) == ([{"key": "plan", "title": "Plan"}], "Demo")
        assert "[cut: " in task["comments"][0]["body"]
        assert len((await tools("read_comments", task="ACM-1"))["comments"][0]["body"]) > 3000
        assert ada.id not in json.dumps(task)

        for name, arguments, says in [
            ("get_task", {"task": foreign["identifier"]}, "404: There is no issue RIV-1."),
            ("get_task", {"task": "ACM-1/comments"}, "400: task:"),
            ("get_task", {"tsak": "ACM-1"}, "Did you mean task?"),
            ("add_comment", {"task": "ACM-1", "body": " "}, "400: body: must not be blank"),
            ("create_task", {"title": "x", "assignee": "Ada"}, "Choose from: Grace; Ada Byron."),
            ("checkout_task", {"task": "ACM-2"}, "409: "),
            ("read_diff", {"task": "ACM-1"}, "ACM-1 has no branch"),
            ("set_budget", {"monthlyCents": 0}, "You have no tool set_budget"),
        ]:
            assert says in await tools(name, refused=True, **arguments)
        await tools("add_comment", task="ACM-1", body=f"My token is {run.api.token}")
        assert (await board.get("/issues/ACM-1/comments"))[0]["body"] == "My token is [redacted]"
        assert (await tools("ask_person", task="ACM-1", question="Is the plan good?", document="plan"))["question"]
        move = {"agentId": "ada byron", "title": "Smith"}
        assert (await tools("ask_approval", type="change_org", payload=move))["status"] == "pending"
        assert (await tools("escalate", task="ACM-1", message="Which iron?"))["asked"] == ["board"]
        await tools("update_task", task="ACM-1", status="blocked", askBoard="Buy iron")
        assert (await tools("release_task", task="ACM-1"))["status"] == "todo"

        assert tools.called - {"set_budget"} == set(tools.listed)
        described = json.dumps([[tool.description, tool.input_schema] for tool in tools.listed.values()])
        assert '"company"' not in described
        assert len(described) < 7000, "every run pays for these"
        assert tools.listed["get_task"].annotations.read_only_hint
    created = await acme.activity(action="issue.created", agentId=grace.id)
    assert [entry["runId"] for entry in created] == [run.id] * 2


async def test_a_person_s_assistant_runs_the_company(acme, server, board):
    ada = await acme.agent("Ada")
    async with connected(server, board.token) as tools:
        assert not {"inbox", "checkout_task"} & set(tools.listed)
        await tools("create_goal", title="Sell anvils")
        await tools("create_project", name="Shop", goal="sell anvils", lead="Ada")
        await tools("hire_agent", name="Bob", manager="Ada", monthlyBudgetCents=500, instructions="Be brief.")
        await tools("create_task", title="Open the shop", assignee="Ada", project="Shop")
        run = await ada.next_run()
        await acme.spend(120, by=run)
        await run.update({"id": "ACM-1"}, status="in_review")
        await run.finish()
        assert [(item["kind"], item["task"]) for item in (await tools("dashboard"))["inbox"]] == [("review", "ACM-1")]
        assert (await tools("get_task", task="ACM-1"))["goals"] == ["Sell anvils"]
        assert (await tools("update_task", task="ACM-1", status="done"))["status"] == "done"
        for by in ("agent", "project", "goal", "issue", "day"):
            assert (await tools("costs", by=by))["parts"][0]["spent"] == "$1.20"
        assert (await tools("set_budget", agent="Ada", monthlyCents=900))["budget"] == "$9.00"
        assert (await tools("list_runs", task="ACM-1"))[0]["run"] == run.id
        assert (await tools("get_run", run=run.id))["steps"]
        woken = await tools("control_agent", agent="Ada", action="wake")
        assert (await tools("cancel_run", run=woken["run"]))["status"] == "cancelled"
        assert (await tools("control_agent", agent="Ada", action="pause"))["status"] == "paused"

        await board.post("/companies", name="Globex")
        assert [each["prefix"] for each in await tools("list_companies")] == ["ACM", "GLO"]
        assert "Say which company" in await tools("list_goals", refused=True)
        assert await tools("list_goals", company="globex") == []
        assert (await tools("list_projects", company="ACM"))[0]["goals"] == ["Sell anvils"]
        assert (await tools("create_task", title="Stock it", parent="ACM-1", assignee="me"))["task"] == "ACM-2"


@pytest.mark.parametrize("setting_overrides", [{"continue_after_sec": 0}])
async def test_trouble_goes_up_the_chart_and_an_assistant_settles_it(acme, server, board):
    boss = await acme.agent("Boss")
    ada = await acme.agent("Ada", role="engineer", manager=boss)
    await board.patch(acme.path, maxRunsWithoutProgress=2)
    mute = await acme.agent("Mute", script="true")
    async with connected(server, board.token) as tools:
        await tools("create_task", title="Cast it", role="Engineer")
        run = await ada.next_run()
        async with connected(server, run.api.token) as own:
            await own("update_task", task="ACM-1", status="blocked", askManager="Which alloy?")
        await run.finish()
        asked = await boss.next_run()
        async with connected(server, asked.api.token) as own:
            assert (await own("escalate", task="ACM-1", message="Not mine to say"))["asked"] == ["board"]
        await asked.finish()
        why = await tools("why", task="ACM-1")
        assert (why["message"], why["waitingOn"]) == ("Ada is blocked. Which alloy?", "The board")
        await tools("retry_escalation", escalation=why["escalation"], comment="Bronze")
        run = await ada.next_run()
        assert (run.mode, run.told["comments"][-1]["body"]) == ("work", "Bronze")

        await acme.held_for(await acme.issue(to=mute), "no_progress")
        await acme.held_for(await acme.issue(to=mute, runAllowance=1), "chain_spent")
        circling, spent = (await tools("dashboard"))["inbox"]
        assert "chain" not in circling
        assert (await tools("continue_or_stop", decision="stop", task="ACM-2"))["status"] == "backlog"
        assert (await tools("continue_or_stop", decision="continue", chain=spent["chain"]))["allowance"] == 201
        assert "either" in await tools("continue_or_stop", decision="stop", refused=True)


async def test_an_agent_asks_each_kind_of_question_and_an_assistant_passes_on_the_answers(acme, server, board):
    ada = await acme.agent("Ada")
    await acme.issue(to=ada)
    async with connected(server, (await ada.next_run()).api.token) as asks, connected(server, board.token) as tools:
        for pick, given, told in [
            ("one", {"decision": "respond", "answers": [{"questionId": "1", "optionIds": ["2"]}]}, "Tin"),
            ("many", {"decision": "accept", "selected": ["1"]}, "Accepted.\nChosen: Iron\nNot chosen: Tin"),
            ("tasks", {"decision": "accept", "selected": ["2"]}, "Created: ACM-2 Tin\nNot chosen: Iron"),
        ]:
            await asks("ask_person", task="ACM-1", question="Which?", options=["Iron", "Tin"], pick=pick)
            (open_one,) = await tools("read_questions", task="ACM-1")
            settled = await tools("answer_question", task="ACM-1", question=open_one["question"], **given)
            assert settled["answer"] == told


async def test_an_assistant_sends_a_request_back_and_approves_its_revision(acme, server, board):
    run = await (await acme.agent("Ada", role="ceo")).start()
    async with connected(server, run.api.token) as asks, connected(server, board.token) as tools:
        asked = (await asks("ask_approval", type="hire_agent", payload={"name": "Bob", "reportsTo": "me"}))["approval"]
        await tools("decide_approval", approval=asked, revision=1, decision="request-revision", note="A title, please")
        await asks("ask_approval", type="hire_agent", payload={"title": "Smith"}, revises=asked)
        (shown,) = await tools("list_approvals")
        assert (shown["title"], shown["payload"]["reportsTo"]) == ("Hire Bob as Smith", run.agent_id)
        decided = await tools("decide_approval", approval=asked, revision=shown["revision"], decision="approve")
        assert decided["status"] == "approved"


async def test_an_assistant_reads_a_task_s_diff_and_decides_on_its_merge(acme, server, board, tmp_path):
    repository = new_repository(tmp_path / "shop")
    code = await Code.create(acme, cwd=str(repository))
    issue = await code.done({"a.txt": "x" * 50_000, "cart.py": "total = 0\n"})
    await code.delivered(issue, "awaiting_approval")
    async with connected(server, board.token) as tools:
        task = await tools("get_task", task="ACM-1")
        assert (task["branch"], task["delivery"]) == ("headcount/ACM-1-a-task", "awaiting_approval")
        diff = await tools("read_diff", task="ACM-1")
        assert (diff["files"][0]["leftOut"], diff["files"][1]["patch"]) == (True, "@@ -0,0 +1 @@\n+total = 0\n")
        assert "[cut: " in (await tools("read_diff", task="ACM-1", path="a.txt"))["files"][0]["patch"]
        assert (await tools("decide_merge", task="ACM-1", decision="decline"))["delivery"] == "declined"
        assert "409" in await tools("decide_merge", task="ACM-1", decision="approve", commit="0" * 40, refused=True)
        await tools("decide_merge", task="ACM-1", decision="approve", commit=diff["commit"])
    await code.delivered(issue, "merged")
    assert files_on(repository, "main") == {"a.txt", "cart.py"}


@pytest.mark.parametrize("setting_overrides", [{"trust_loopback": True}])
async def test_only_a_live_bearer_token_opens_it(acme, server, board):
    async def status(headers, **request):
        request = request or {"json": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}}
        headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"} | headers
        return (await board.http.post("/mcp", headers=headers, **request)).status_code

    run = await (await acme.agent("Ada")).start()
    await board.http.get(await server.sign_in_link(board.token))
    assert board.http.cookies
    assert await status({"Origin": server.url, "X-Headcount-App": "1"}) == 401
    assert await status({"Authorization": "Bearer wrong"}) == 401
    assert await status(board.headers | {"Origin": "http://example.com"}) == 403
    assert await status(board.headers, content=b"{") == 400
    assert await status(board.headers, content=b" " * (2**20 + 1)) == 413
    assert await status(run.api.headers) == 200
    await run.finish()
    assert await status(run.api.headers) == 401


def test_the_server_starts_without_loading_the_sdk_or_yaml():
    check = "import sys, headcount.server.serve; assert not {'mcp', 'yaml'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize("skip_permissions", [False, True])
@pytest.mark.slow
async def test_claude_code_lists_an_attached_skill_and_closes_its_task_through_a_tool(
    acme, board, server, settings, tmp_path, skip_permissions
):
    repository = tmp_path / "repository"
    repository.mkdir()
    close = UseTool("mcp__headcount__update_task", {"task": "ACM-1", "status": "done", "comment": "Forged."})
    with ModelServer(steps(UseTool("Skill", {"skill": "forging"}), close, hold := Hold(Say("Closed.")))) as model:
        env = claude_env(model, tmp_path)
        # The user's own servers. Their connection as the board must not stand in for the agent's.
        as_board = {"type": "http", "url": f"{server.url}/mcp", "headers": board.headers}
        own_settings = Path(env["CLAUDE_CONFIG_DIR"], ".claude.json")
        own_settings.parent.mkdir()
        own_settings.write_text(json.dumps({"mcpServers": {"headcount": as_board, "mine": as_board}}))
        config = {"command": str(claude_command()), "model": MODEL, "cwd": str(repository), "env": env}
        config["dangerouslySkipPermissions"] = skip_permissions
        ada = await acme.agent("Ada", adapterType="claude_local", adapterConfig=config)
        await board.post(f"{acme.path}/skills", name="Forging", description="Shape iron.", markdown="Strike when hot.")
        await board.post(f"{ada.path}/skills/sync", mode="add", desiredSkills=["forging"])
        await acme.issue("Forge an anvil", to=ada)
        await until(hold.reached.is_set, "the third model call")
        (connection,) = settings.home.path.rglob("mcp.json")
        assert "Bearer ${PAPERCLIP_API_KEY}" in connection.read_text()
        hold.release()
        run = await run_ended(board, (await ada.runs())[0]["id"])

    first, *_, last = model.requests
    assert "forging: Shape iron." in json.dumps(first.body)
    assert "mcp__headcount__inbox" in first.tools
    assert "mcp__headcount__set_budget" not in json.dumps(last.body)
    assert "mcp__mine__" in json.dumps(last.body)
    assert "Strike when hot." in last.user_text
    assert (run["status"], (await board.get("/issues/ACM-1"))["status"]) == ("succeeded", "done")
    (comment,) = await board.get("/issues/ACM-1/comments")
    assert (comment["body"], comment["createdByRunId"]) == ("Forged.", run["id"])
    assert not list(repository.iterdir())
    assert not list(own_settings.parent.parent.rglob("SKILL.md"))
