"""Paperclip's own MCP server, unmodified, against Headcount."""

import json
import shlex
import sys

import httpx
import msgspec
import pytest

from headcount.domain.approvals.model import NewApproval
from headcount.domain.gates.model import ExecutionPolicy
from headcount.domain.issues.model import IssueFilter, IssuePatch, NewComment, NewIssue
from tests.support.repositories import Code, folder_of, new_repository, write
from tests.switching.clients import paperclip_tools, variables_of

pytestmark = pytest.mark.slow

SERVE = f'exec {shlex.quote(sys.executable)} -m http.server --bind 127.0.0.1 "$PORT"'


def each(field, rows):
    return [row[field] for row in rows]


@pytest.fixture
def as_board(server, acme, tmp_path):
    variables = {"PAPERCLIP_API_URL": server.url, "PAPERCLIP_API_KEY": acme.board.token}
    return lambda: paperclip_tools(tmp_path / "the board's home", PAPERCLIP_COMPANY_ID=acme.id, **variables)


async def test_all_41_tools_have_their_effect(acme, as_board, tmp_path):
    code = await Code.create(acme, cwd=str(new_repository(tmp_path / "shop")), devCommand=SERVE)
    goal = await acme.goal("Sell anvils")
    issue, run = await code.start("Ship the anvil", goalId=goal["id"])

    async with paperclip_tools(tmp_path / "the agent's home", **variables_of(run)) as tools, as_board() as boards:
        await look_around(tools, code, goal)
        await manage_issues(tools, acme, run)
        await discuss(tools, acme, run)
        await write_documents(tools, acme)
        await serve_a_preview(tools, code, issue, run)
        await seek_approval(tools, boards, acme, issue)
        await ask_questions(tools, acme)

    assert tools.called == set(tools.schemas)
    assert len(tools.called) == 41


async def look_around(tools, code, goal):
    assert (await tools("Me"))["id"] == code.dev.id
    assert each("identifier", await tools("InboxLite")) == ["ACM-1"]
    assert each("name", await tools("ListAgents")) == ["Dev"]
    assert (await tools("GetAgent", agentId="dev", companyId=code.company.id))["id"] == code.dev.id
    assert each("title", await tools("ListGoals")) == ["Sell anvils"]
    assert (await tools("GetGoal", goalId=goal["id"]))["title"] == "Sell anvils"
    assert each("name", await tools("ListProjects")) == ["Shop"]
    assert (await tools("GetProject", projectId="shop"))["id"] == code.project["id"]
    assert (await tools("GetIssue", issueId="ACM-1"))["title"] == "Ship the anvil"
    context = await tools("GetHeartbeatContext", issueId="ACM-1")
    assert (context["project"]["name"], context["goal"]["title"]) == ("Shop", "Sell anvils")


async def manage_issues(tools, acme, run):
    # The tool fills in defaults of its own here, such as `maxReviewRounds`.
    policy = {"stages": [{"type": "approval", "participants": [{"type": "user", "userId": "local-board"}]}]}
    piece = await tools("CreateIssue", title="Cast it", parentId=run.issue_id, priority="high", executionPolicy=policy)
    stored = await acme.read(piece)
    assert (stored["parentId"], stored["createdByAgentId"]) == (run.issue_id, run.agent_id)
    assert each("type", stored["executionPolicy"]["stages"]) == ["approval"]

    await tools("UpdateIssue", issueId="ACM-2", title="Cast it in iron", comment="Iron it is.")
    stored = await acme.read(piece)
    assert (stored["title"], stored["priority"]) == ("Cast it in iron", "high")
    filters = {"q": "iron", "status": "backlog,todo", "includeLiveDescendantSummary": True}
    assert each("identifier", await tools("ListIssues", **filters)) == ["ACM-2"]

    errand = await tools("CreateIssue", title="Buy coal", parentId=None, projectId=None)
    assert (await tools("CheckoutIssue", issueId="ACM-1"))["checkoutRunId"] == run.id
    await tools("CheckoutIssue", issueId="ACM-1", agentId=acme.id, refused=403)
    await tools("ApiRequest", method="PATCH", path="/issues/ACM-3", jsonBody=json.dumps({"billingCode": "B-1"}))
    assert (await acme.read(errand))["billingCode"] == "B-1"
    await tools("ApiRequest", method="GET", path="/companies", refused=403)


async def discuss(tools, acme, run):
    first = await tools("AddComment", issueId="ACM-1", body="Started.", presentation={"tone": "info"})
    await tools("AddComment", issueId="ACM-1", body="Half way.")
    stored = await acme.board.get("/issues/ACM-1/comments")
    assert [(said["body"], said["createdByRunId"]) for said in stored] == [("Half way.", run.id), ("Started.", run.id)]
    later = await tools("ListComments", issueId="ACM-1", after=first["id"], order="asc", limit=5)
    assert each("body", later) == ["Half way."]
    assert (await tools("GetComment", issueId="ACM-1", commentId=first["id"]))["body"] == "Started."


async def write_documents(tools, acme):
    plan = {"issueId": "ACM-1", "key": "plan"}
    first = (await tools("UpsertIssueDocument", **plan, title="Plan", body="Use iron."))["latestRevisionId"]
    await tools("UpsertIssueDocument", **plan, body="Use steel.", baseRevisionId=first, changeSummary="Harder")
    await tools("UpsertIssueDocument", **plan, body="Use tin.", baseRevisionId=first, refused=409)
    assert (await tools("GetDocument", **plan))["body"] == "Use steel."
    assert each("key", await tools("ListDocuments", issueId="ACM-1")) == ["plan"]
    assert each("body", await tools("ListDocumentRevisions", **plan)) == ["Use steel.", "Use iron."]

    await tools("RestoreIssueDocumentRevision", **plan, revisionId=first)
    stored = await acme.board.get("/issues/ACM-1/documents/plan")
    assert (stored["body"], stored["latestRevisionNumber"]) == ("Use iron.", 3)


async def serve_a_preview(tools, code, issue, run):
    write(folder_of(run), {"index.html": "Draft"})
    runtime = await tools("GetIssueWorkspaceRuntime", issueId="ACM-1")
    assert runtime["workspace"]["cwd"] == str(folder_of(run))
    (service,) = runtime["runtimeServices"]
    assert service["status"] == "stopped"

    for action in ("start", "restart"):
        await tools("ControlIssueWorkspaceServices", issueId="ACM-1", action=action, runtimeServiceId=service["id"])
        awaited = await tools("WaitForIssueWorkspaceService", issueId="ACM-1", serviceName=service["serviceName"])
        async with httpx.AsyncClient(trust_env=False, verify=False) as http:
            assert (await http.get(awaited["service"]["url"])).text == "Draft"
    await tools("ControlIssueWorkspaceServices", issueId="ACM-1", action="stop")
    await code.service(issue, "stopped")


async def seek_approval(tools, boards, acme, issue):
    request = {"type": "request_board_approval", "payload": {"title": "Buy a forge"}}
    made = await tools("CreateApproval", **request, issueIds=[issue["id"]])
    one, path = {"approvalId": made["id"]}, f"/approvals/{made['id']}"
    assert each("id", await tools("ListApprovals", status="pending")) == [made["id"]]
    assert (await tools("GetApproval", **one))["payload"]["title"] == "Buy a forge"

    await tools("LinkIssueApproval", issueId="ACM-2", **one)
    assert sorted(each("identifier", await tools("GetApprovalIssues", **one))) == ["ACM-1", "ACM-2"]
    await tools("UnlinkIssueApproval", issueId="ACM-1", **one)
    assert await tools("ListIssueApprovals", issueId="ACM-1") == []
    assert each("id", await tools("ListIssueApprovals", issueId="ACM-2")) == [made["id"]]
    await tools("AddApprovalComment", **one, body="It is cheap.")
    assert each("body", await tools("ListApprovalComments", **one)) == ["It is cheap."]

    await tools("ApprovalDecision", **one, action="approve", refused=403)
    await boards("ApprovalDecision", **one, action="requestRevision", decisionNote="How cheap?")
    assert (await acme.board.get(path))["status"] == "revision_requested"
    await tools("ApprovalDecision", **one, action="resubmit", payloadJson=json.dumps({"title": "A forge for $9"}))
    await boards("ApprovalDecision", **one, action="requestRevision")
    # With no new payload, the tool sends an empty one.
    await tools("ApprovalDecision", **one, action="resubmit")
    await boards("ApprovalDecision", **one, action="approve")
    stored = await acme.board.get(path)
    assert (stored["status"], stored["payload"]["title"]) == ("approved", "A forge for $9")

    second = await tools("CreateApproval", **request)
    await boards("ApprovalDecision", approvalId=second["id"], action="reject", decisionNote="One is enough.")
    assert (await acme.board.get(f"/approvals/{second['id']}"))["status"] == "rejected"


async def ask_questions(tools, acme):
    async def ask(tool, verb, answer, **payload):
        asked = await tools(tool, issueId="ACM-1", title="A question", payload={"version": 1, **payload})
        return (await acme.board.post(f"/issues/ACM-1/interactions/{asked['id']}/{verb}", **answer))["answer"]

    options = [{"id": "sea", "label": "By sea"}, {"id": "air", "label": "By air"}]
    question = {"id": "way", "prompt": "How?", "selectionMode": "single", "options": options}
    answers = [{"questionId": "way", "optionIds": ["air"]}]
    assert "By air" in await ask("AskUserQuestions", "respond", {"answers": answers}, questions=[question])
    assert "Too soon" in await ask("RequestConfirmation", "reject", {"reason": "Too soon"}, prompt="Send it?")
    ticked = {"selectedOptionIds": ["sea"]}
    assert "By sea" in await ask("RequestCheckboxConfirmation", "accept", ticked, prompt="Which?", options=options)
    await ask("SuggestTasks", "accept", {}, tasks=[{"clientKey": "crate", "title": "Build a crate"}])
    assert each("title", await acme.board.get(f"{acme.path}/issues", q="crate")) == ["Build a crate"]

    await tools("ReleaseIssue", issueId="ACM-1")
    stored = await acme.board.get("/issues/ACM-1")
    assert (stored["status"], stored["assigneeAgentId"], stored["checkoutRunId"]) == ("todo", None, None)


async def test_no_argument_that_a_tool_offers_is_unknown_here(as_board):
    async with as_board() as tools:
        offered = {name: set(schema["properties"]) for name, schema in tools.schemas.items()}
        policy = tools.schemas["CreateIssue"]["properties"]["executionPolicy"]
    while "properties" not in policy:
        policy = next(option for option in policy["anyOf"] if "not" not in option)

    for arguments, shape in [
        (offered["CreateIssue"], NewIssue),
        (offered["UpdateIssue"], IssuePatch),
        (offered["AddComment"], NewComment),
        (offered["ListIssues"], IssueFilter),
        (offered["CreateApproval"], NewApproval),
        (set(policy["properties"]), ExecutionPolicy),
    ]:
        known = {field.encode_name for field in msgspec.structs.fields(shape)} | shape.ignored | shape.refused
        assert arguments - known - {"companyId", "issueId"} == set(), shape
