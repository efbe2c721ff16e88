"""Paperclip's own CLI, unmodified, against Headcount."""

import asyncio
import json
import os
import termios
from contextlib import suppress

import pytest

from tests.support.repositories import write
from tests.support.waiting import until
from tests.switching.clients import PaperclipCli

pytestmark = pytest.mark.slow


@pytest.fixture
def paperclipai(server, board, tmp_path):
    return PaperclipCli(tmp_path / "their home").holding(server.url, board.token)


def each(field, rows):
    return [row[field] for row in rows]


async def test_it_finds_the_server_and_its_companies(paperclipai, server, acme, rival):
    assert (await paperclipai("health"))["status"] == "ok"
    assert (await paperclipai("whoami"))["userId"] == "local-board"
    assert each("name", await paperclipai("company", "list")) == ["Acme", "Rival"]
    assert (await paperclipai("company", "get", acme.id))["description"] == "Make fine anvils"
    lines = await paperclipai.text("company", "list")
    assert f"id={acme.id} name=Acme status=active" in lines
    assert "undefined" not in lines

    refused = await paperclipai.holding(server.url, "not-a-token").run("company", "get", acme.id)
    assert (refused.code, "401" in refused.err) == (1, True)


async def test_the_board_plans_work(paperclipai, acme):
    here = ("-C", acme.id)
    ada, project = await acme.agent("Ada"), await acme.project("Forge")
    mission, epic = await acme.goal("Sell anvils"), await acme.issue("An epic")

    options = ["--title", "Cast well", "--level", "team", "--status", "active", "--description", "No cracks"]
    goal = await paperclipai(
        "goal", "create", *here, *options, "--parent-id", mission["id"], "--owner-agent-id", ada.id
    )
    stored = await acme.board.get(f"/goals/{goal['id']}")
    assert (stored["level"], stored["parentId"], stored["ownerAgentId"]) == ("team", mission["id"], ada.id)

    links = ["--project-id", project["id"], "--goal-id", goal["id"], "--parent-id", epic["id"]]
    options = ["--title", "Cast it", "--description", "In iron", "--status", "backlog", "--billing-code", "B-1"]
    issue = await paperclipai("issue", "create", *here, *options, *links, "--assignee-agent-id", ada.id)
    stored = await acme.read(issue)
    assert (stored["identifier"], stored["status"], stored["billingCode"]) == ("ACM-2", "backlog", "B-1")
    assert (stored["projectId"], stored["goalId"], stored["parentId"]) == (project["id"], goal["id"], epic["id"])

    assert (await paperclipai("issue", "get", "ACM-2"))["description"] == "In iron"
    filters = ["--status", "backlog,todo", "--assignee-agent-id", ada.id, "--project-id", project["id"]]
    assert each("title", await paperclipai("issue", "list", *here, *filters)) == ["Cast it"]
    assert each("title", await paperclipai("issue", "list", *here, "--match", "epic")) == ["An epic"]

    await paperclipai("issue", "update", "ACM-2", "--priority", "high", "--status", "done", "--comment", "Cast.")
    stored = await acme.read(issue)
    assert (stored["priority"], stored["status"], stored["title"]) == ("high", "done", "Cast it")

    photo = await acme.board.attach(issue)
    options = ["--body", "It cracked.", "--reopen", "--attachment-id", photo["id"]]
    comment = await paperclipai("issue", "comment", "ACM-2", *options)
    assert (await ada.next_run()).issue_id == issue["id"]
    assert each("body", await acme.board.get("/issues/ACM-2/comments")) == ["It cracked.", "Cast."]
    assert each("issueCommentId", await acme.board.get("/issues/ACM-2/attachments")) == [comment["id"]]


async def test_an_agent_works_from_inside_its_run(paperclipai, acme):
    ada = await acme.agent("Ada Byron")
    woken = await paperclipai("agent", "wake", "ada-byron", "-C", acme.id, "--reason", "look_around")
    run = await ada.next_run()
    assert (run.id, run.reason) == (woken["id"], "look_around")
    issue = await acme.issue("Ship it", to=ada, by=run)
    own = paperclipai.inside(run)

    assert (await own("agent", "me"))["id"] == ada.id
    assert each("identifier", await own("agent", "inbox")) == ["ACM-1"]
    await own("issue", "checkout", "ACM-1", "--agent-id", ada.id)
    stored = await acme.read(issue)
    assert (stored["status"], stored["checkoutRunId"]) == ("in_progress", run.id)

    options = ["--type", "approve_ceo_strategy", "--payload", json.dumps({"plan": "Ship by sea"})]
    asked = await own("approval", "create", "-C", acme.id, *options)
    (pending,) = await paperclipai("approval", "list", "-C", acme.id, "--status", "pending")
    assert (pending["id"], pending["requestedByAgentId"]) == (asked["id"], ada.id)
    refused = await own.run("approval", "approve", asked["id"])
    assert (refused.code, "403" in refused.err) == (1, True)
    await paperclipai("approval", "approve", asked["id"], "--decision-note", "Go")
    decided = await acme.board.get(f"/approvals/{asked['id']}")
    assert (decided["status"], decided["decisionNote"]) == ("approved", "Go")

    await own("issue", "release", "ACM-1")
    stored = await acme.read(issue)
    assert (stored["status"], stored["assigneeAgentId"], stored["checkoutRunId"]) == ("todo", None, None)


async def test_the_board_asks_for_a_hire_and_approves_it(paperclipai, acme):
    issue = await acme.issue("Find a smith")
    payload = json.dumps({"name": "Smith", "role": "engineer", "adapterConfig": {"command": "true"}})
    options = ["--type", "hire_agent", "--payload", payload, "--issue-ids", issue["id"]]
    asked = await paperclipai("approval", "create", "-C", acme.id, *options)
    assert each("id", await acme.board.get(f"/approvals/{asked['id']}/issues")) == [issue["id"]]

    await paperclipai("approval", "approve", asked["id"], "--decided-by-user-id", "someone")

    (smith,) = await acme.board.get(f"{acme.path}/agents")
    assert (smith["name"], smith["role"], smith["status"]) == ("Smith", "engineer", "idle")


async def test_it_lists_and_reports(paperclipai, acme):
    here = ("-C", acme.id)
    grace = await acme.agent("Grace", role="ceo")
    ada = await acme.agent("Ada", manager=grace)
    await acme.project("Forge")
    await acme.board.post(f"{acme.path}/routines", title="Sweep up", assigneeAgentId=ada.id)
    await acme.board.post(f"{acme.path}/secrets", name="KEY", value="correct-horse-battery")
    await acme.board.patch(f"{acme.path}/budgets", budgetMonthlyCents=1000)
    await acme.spend(250, agent=ada)
    await acme.issue("Cast it", status="todo")
    run = await ada.start()
    await run.finish()

    assert sorted(each("name", await paperclipai("agent", "list", *here))) == ["Ada", "Grace"]
    assert each("name", await paperclipai("project", "list", *here)) == ["Forge"]
    assert each("title", await paperclipai("routine", "list", *here)) == ["Sweep up"]
    secrets = await paperclipai.text("secrets", "list", *here)
    assert ("name=KEY" in secrets, "correct-horse" in secrets, "undefined" in secrets) == (True, False, False)
    entries = await paperclipai("activity", "list", *here, "--entity-type", "agent", "--entity-id", grace.id)
    assert each("action", entries) == ["agent.created"]
    (listed,) = await paperclipai("run", "list", *here, "--agent-id", ada.id, "--limit", 5)
    assert (listed["id"], listed["status"]) == (run.id, "succeeded")
    dashboard = await paperclipai("dashboard", "get", *here)
    assert (dashboard["tasks"]["open"], dashboard["costs"]["monthSpendCents"]) == (1, 250)
    (root,) = await paperclipai("org", "get", *here)
    assert (root["name"], each("name", root["reports"])) == ("Grace", ["Ada"])
    summary = await paperclipai("cost", "summary", *here)
    assert (summary["spendCents"], summary["utilizationPercent"]) == (250, 25)
    (policy,) = (await paperclipai("budget", "overview", *here))["policies"]
    assert (policy["amount"], policy["observedAmount"]) == (1000, 250)


@pytest.mark.parametrize(("code", "status"), [(0, "succeeded"), (3, "failed")])
async def test_it_follows_a_run_to_its_end(paperclipai, acme, tmp_path, code, status):
    go = tmp_path / "go"
    script = f"echo Hammering; until [ -e '{go}' ]; do sleep 0.05; done; echo 'Out of coal' >&2; exit {code}"
    ada = await acme.agent("Ada", script=script)

    process = await paperclipai.start("heartbeat", "run", "--agent-id", ada.id)
    try:
        async with asyncio.timeout(60):
            seen = await process.stdout.readuntil(b"Hammering")
    finally:
        go.touch()
        rest, errors = await process.communicate()

    out, run = (seen + rest).decode(), (await ada.runs())[0]
    assert (process.returncode, errors) == (bool(code), b"")
    assert f"Run {run['id']} completed with status {status}" in out
    assert "Status: running" in out
    assert not code or "Error: Exited with code 3: Out of coal" in out


async def test_it_exports_a_company_and_imports_it_again(paperclipai, acme, tmp_path):
    folder = tmp_path / "acme"
    grace = await acme.agent("Grace", role="ceo", adapterType="codex_local", adapterConfig={"instructions": "Lead."})
    await acme.agent("Ada", manager=grace, adapterType="codex_local")
    await acme.board.post(f"{acme.path}/skills", name="Casting", markdown="Pour slowly.")
    issue = await acme.issue("Cast it", projectId=(await acme.project("Forge"))["id"])
    await acme.comment(issue, "In iron.")
    await acme.board.attach(issue, "mould.bin", bytes(range(256)))

    await paperclipai("company", "export", acme.id, "--out", folder)
    assert "Lead." in (folder / "agents" / "grace" / "AGENTS.md").read_text()
    assert not (folder / "tasks").exists()
    assert "422" in (await paperclipai.run("company", "export", acme.id, "--out", folder, "--issues", "ACM-1")).err
    everything = ("--include", "company,agents,projects,issues,skills")
    await paperclipai("company", "export", acme.id, "--out", folder, "--force", *everything)

    tried = await paperclipai.text("company", "import", folder, "--dry-run")
    assert ("- agents: 2" in tried, len(await acme.board.get("/companies"))) == (True, 1)
    told = await paperclipai.text("company", "import", folder, "--new-company-name", "Copy", "--yes")
    assert ("Copy (created)" in told, "casting -> casting" in told, "undefined" in tried + told) == (True, True, False)
    copy = (await acme.board.get("/companies"))[1]
    (root,) = await acme.board.get(f"/companies/{copy['id']}/org")
    assert (root["name"], root["status"], each("name", root["reports"])) == ("Grace", "paused", ["Ada"])
    copied = await acme.board.get(f"/issues/{copy['issuePrefix']}-1")
    assert (copied["project"]["name"], each("byteSize", copied["attachments"])) == ("Forge", [256])
    assert each("body", await acme.board.get(f"/issues/{copied['id']}/comments")) == ["In iron."]

    write(folder, {"agents/ada/AGENTS.md": "---\nname: Ada\nreportsTo: nobody-at-all\n---\n"})
    assert "agents/ada/AGENTS.md, line 3" in await paperclipai.text("company", "import", folder, "--dry-run")


async def test_at_a_terminal_it_imports_what_was_chosen(paperclipai, board, tmp_path):
    names = {"COMPANY.md": "Forge", "agents/ada/AGENTS.md": "Ada", "skills/casting/SKILL.md": "casting"}
    names["skills/welding/SKILL.md"] = "welding"
    write(tmp_path / "forge", {path: f"---\nname: {name}\n---\nAbout it." for path, name in names.items()})
    keyboard, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (50, 200))
    os.set_blocking(keyboard, False)
    screen = bytearray()

    async def press(keys, once_it_says):
        def says():
            with suppress(BlockingIOError):
                screen.extend(os.read(keyboard, 65536))
            return once_it_says.encode() in screen

        await until(says, once_it_says)
        screen.clear()
        os.write(keyboard, keys.encode())

    process = await paperclipai.start("company", "import", tmp_path / "forge", terminal=terminal)
    try:
        await press("\x1b[A\r", "files selected")
        await press(" \r", "Skills to import")
        await press("\r", "files selected")
        await press("y", "Apply this import?")
        await press("n", "in your browser?")
        assert await asyncio.wait_for(process.wait(), 60) == 0
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        os.close(keyboard)
        os.close(terminal)

    (company,) = await board.get("/companies")
    assert each("name", await board.get(f"/companies/{company['id']}/agents")) == ["Ada"]
    skills = each("slug", await board.get(f"/companies/{company['id']}/skills"))
    assert ("casting" in skills, "welding" in skills) == (False, True)
