"""`headcount migrate`, from a scripted Paperclip."""

import json
import random
from collections import Counter
from datetime import date
from uuid import uuid4

import pytest

from headcount.cli.migration import paperclip as client
from headcount.cli.migration import snapshot
from headcount.cli.migration.cost_history import MEASURES, Day, shares
from tests.switching.stand_in import StandIn

ALL_TIME = {"from": "1970-01-01T00:00:00Z"}


@pytest.fixture
def paperclip(monkeypatch):
    monkeypatch.setattr(client, "PAUSES", (0, 0))
    stand_in = StandIn()
    yield stand_in
    stand_in.receiver.close()


@pytest.fixture
def migrate(cli, board, paperclip):
    """Gives the outcome, and the new company's path."""

    async def run(*options):
        outcome = await cli.json("migrate", "--from", paperclip.url, *options)
        return outcome, outcome["company"] and f"/companies/{outcome['company']['id']}"

    return run


def left(outcome):
    return sum((Counter({each["what"]: each["count"]}) for each in outcome["notCopied"]), Counter())


def by(field, rows):
    return {row[field]: row for row in rows}


async def test_a_company_comes_over_and_starts_nothing(cli, board, paperclip, monkeypatch):
    monkeypatch.setattr(client, "PAGE", 2)
    secret = paperclip.add("secrets", name="Forge key")
    config = {"command": "true", "env": {"KEY": {"type": "secret_ref", "secretId": secret["id"]}}}
    ada, tom = paperclip.agent("Ada", adapterConfig=config), paperclip.agent("Tom", status="terminated")
    goal = paperclip.add("goals", title="Sell anvils", level="company", status="active")
    shop = paperclip.project("Shop", goalIds=[goal["id"]])
    paperclip.budgets.append({"scopeType": "project", "scopeId": shop["id"], "scopeName": "Shop", "amount": 900})
    said = [{"body": f"Ask [@Ada](agent://{ada['id']}).", "authorType": "agent", "authorAgentId": tom["id"]}]
    paperclip.issue("Cast it", said, status="in_progress", assigneeAgentId=ada["id"], projectId=shop["id"])
    for number in range(4):
        paperclip.issue(f"Errand {number}", hiddenAt="2026-03-01T00:00:00Z" if number == 1 else None)
    paperclip.spend(ada, 250, "2026-02-28T23:59:59.999Z", shop)
    paperclip.spend(ada, 100, "2026-03-01T00:00:00.000Z", shop)
    paperclip.spend(tom, 7, "2024-05-05T12:00:00.000Z")

    result = await cli.run("migrate", "--from", f"{paperclip.url}/FOR/dashboard")

    assert result.code == 0, result
    assert "issues: 5 of 5" in result.err
    came, stayed = (" ".join(part.split()) for part in result.out.split("Did not come over"))
    for line in ("Agents 1", "Terminated agents 1", "Issues 5", "Budgets 1", "Cost $3.57 of Paperclip's $3.57"):
        assert line in came
    for line in ("Secrets' values 1", "Approvals 2", "Activity entries 30", "headcount set-up -c FOR"):
        assert line in stayed
    (company,) = await board.get("/companies")
    here = f"/companies/{company['id']}"
    issues = by("identifier", await board.get(f"{here}/issues", includeHidden=True))
    assert sorted(issues) == [f"FOR-{number}" for number in range(1, 6)]
    assert (issues["FOR-1"]["createdAt"], bool(issues["FOR-3"]["hiddenAt"])) == ("2026-01-02T03:04:05.000Z", True)
    (comment,) = await board.get("/issues/FOR-1/comments")
    assert (comment["authorName"], comment["body"]) == ("Tom", "Ask @Ada.")
    assert (await board.get("/issues/FOR-1"))["goal"]["title"] == "Sell anvils"
    (policy,) = (await board.get(f"{here}/budgets/overview"))["policies"]
    assert (policy["scopeName"], policy["amount"]) == ("Shop", 900)
    (march,) = await board.get(f"{here}/costs/by-project", **{"from": "2026-03-01T00:00:00Z"})
    assert (march["projectName"], march["costCents"]) == ("Shop", 100)
    assert [each["key"] for each in (await board.get(f"{here}/set-up"))["inputs"]] == ["Forge key"]
    assert await board.get(f"{here}/heartbeat-runs") == []
    assert {request.method for request in paperclip.receiver.requests if "/export" not in request.path} == {"GET"}


async def test_what_paperclip_allows_and_we_do_not_costs_only_itself(migrate, board, paperclip):
    odd = {"command": "true", "timeoutSec": "soon", "sparkle": True, "args": ["--token", "***REDACTED***"]}
    timer = {"heartbeat": {"enabled": True, "intervalSec": 5, "maxDailyRuns": 3, "cooldownSec": 10}}
    ada = paperclip.agent("Board", adapterConfig=odd, runtimeConfig=timer)
    paperclip.agent("Cy", adapterType="kimi_local", adapterConfig={"model": "auto"}, status="pending_approval")
    tom = paperclip.agent("Tom", status="terminated", reportsTo=ada["id"])
    paperclip.agent("Pupil", reportsTo=tom["id"], permissions={"canCreateAgents": True})
    ada["permissions"] = {"canCreateAgents": True}
    first = paperclip.issue("  ", [{"body": "y" * 100_001}], description="x" * 100_005, assigneeAgentId=ada["id"])
    second = paperclip.issue("t" * 600, parentId=first["id"], status="todo", assigneeAgentId=tom["id"])
    first["parentId"] = second["id"]
    paperclip.issue("Only plan", status="todo", workMode="planning", assigneeAgentId=ada["id"])
    paperclip.issue("Stuck", status="blocked", assigneeAgentId=ada["id"])
    state = {"returnAssignee": {"type": "agent", "agentId": ada["id"]}}
    paperclip.issue("Reviewed", status="in_review", assigneeUserId="someone", executionState=state)
    paperclip.issue("A chat", conversationAgentId=ada["id"])
    never = {"kind": "schedule", "cronExpression": "0 0 30 2 *", "timezone": "UTC"}
    paperclip.add("routines", title="Never", status="active", assigneeAgentId=ada["id"], triggers=[never])
    paperclip.spend(ada, 9, "2026-05-05T12:00:00.000Z", billingType="subscription_included")
    paperclip.spend({"id": str(uuid4())}, 4, "2900-01-01T00:00:00.000Z")

    outcome, here = await migrate()

    agents, issues = by("name", await board.get(f"{here}/agents")), by("issueNumber", await board.get(f"{here}/issues"))
    assert agents["Board"]["runtimeConfig"]["heartbeat"]["intervalSec"] == 30
    assert agents["Pupil"]["reportsTo"] == issues[1]["assigneeAgentId"] == agents["Board"]["id"]
    assert (issues[1]["title"], len(issues[2]["title"]), issues[2]["assigneeAgentId"]) == ("Untitled", 500, None)
    assert sum(bool(each["parentId"]) for each in issues.values()) == 1
    bodies = [each["body"] for each in await board.get("/issues/FOR-1/comments", order="asc")]
    assert (await board.get("/issues/FOR-1"))["description"] + "".join(bodies) == "x" * 100_005 + "y" * 100_001
    assert [issues[number]["status"] for number in (3, 4, 5)] == ["backlog", "blocked", "todo"]
    assert (issues[4]["unblockDescriptor"]["owner"], issues[5]["assigneeAgentId"]) == ("board", agents["Board"]["id"])
    awaiting = by("name", (await board.get(f"{here}/set-up"))["agents"])
    assert (awaiting["Cy"]["adapterType"], awaiting["Cy"]["staysPaused"]) == (None, True)
    assert outcome["costMicros"] == outcome["paperclipCostMicros"] == 130_000
    assert (left(outcome)["settings"], left(outcome)["issues"]) == (9, 1)
    notes = "\n".join(outcome["notes"])
    assert "Board, Pupil: may propose a hire, as in Paperclip." in notes
    for word in (
        "timeoutSec",
        "sparkle",
        "args",
        "maxDailyRuns",
        "cooldownSec",
        "kimi_local",
        "circle",
        "planning",
        "never fire",
    ):
        assert word in notes


async def test_files_come_with_their_links_and_those_that_cannot_are_counted(migrate, board, paperclip, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_BYTES", 50_000)
    issue, pasted = paperclip.issue("Look", [{"body": "Here."}]), uuid4()
    (comment,) = paperclip.replies[f"/issues/{issue['id']}/comments"]
    paperclip.attach(issue, "huge.txt", b"x" * 50_000)
    small = paperclip.attach(issue, "small.txt", b"Hello", issueCommentId=comment["id"])
    del paperclip.replies[f"/attachments/{paperclip.attach(issue, 'lost.txt', b'?')['id']}/content"]
    paperclip.replies[f"/assets/{pasted}/content"] = (200, b"\x89PNG", {"Content-Type": "image/png"})
    issue["description"] = f"![](/api/assets/{pasted}/content) [notes](/api/attachments/{small['id']}/content)"

    outcome, _ = await migrate()

    assert (outcome["copied"]["attachments"], left(outcome)["attachments"]) == (2, 2)
    files = by("originalFilename", await board.get("/issues/FOR-1/attachments"))
    paths = [files[name]["contentPath"] for name in ("pasted.png", "small.txt")]
    assert (await board.get("/issues/FOR-1"))["description"] == "![]({}) [notes]({})".format(*paths)
    assert (await board.send("GET", paths[1].removeprefix("/api"))).content == b"Hello"
    assert files["small.txt"]["issueCommentId"] == (await board.get("/issues/FOR-1/comments"))[0]["id"]


async def test_a_project_s_folder_is_used_once_it_is_accepted_and_is_never_exported(
    migrate, board, paperclip, tmp_path
):
    (folder := tmp_path / "the-shop").mkdir()
    space = {"name": "Shop", "cwd": str(folder)}
    paperclip.project("Shop", workspaces=[space, {"cwd": "/elsewhere"}], primaryWorkspace=space)

    outcome, here = await migrate()

    assert left(outcome)["workspaces"] == 1
    assert "the-shop" not in json.dumps(await board.post(f"{here}/export"))
    waiting = await board.get(f"{here}/set-up")
    assert [(each["setting"], each["value"]) for each in waiting["commands"]] == [("cwd", str(folder))]
    assert "a folder for Shop" in (await board.post(f"{here}/set-up", dropCommands=True, expect=422))["error"]
    await board.post(f"{here}/set-up", acceptCommands=waiting["commandsDigest"])
    (project,) = await board.get(f"{here}/projects")
    assert (project["primaryWorkspace"]["cwd"], project["primaryWorkspace"]["kind"]) == (str(folder), "folder")


async def test_a_dry_run_and_a_saved_package_count_the_same_and_keep_nothing(cli, migrate, board, paperclip, tmp_path):
    env = {"API_TOKEN": {"type": "plain", "value": "correct-horse"}, "REGION": {"type": "plain", "value": "north"}}
    paperclip.company["budgetMonthlyCents"] = 5000
    paperclip.spend(paperclip.agent("Ada"), 5, "2026-05-05T12:00:00.000Z", paperclip.project("Shop", env=env))
    paperclip.attach(paperclip.issue("Cast it", [{"body": "Soon."}]), "a.txt", b"Hello")
    folder = tmp_path / "new" / "forge"

    (tried, _), (saved, _) = await migrate("--dry-run"), await migrate("--save", folder)

    assert await board.get("/companies") == []
    written = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert (b"north" in written, b"correct-horse" in written) == (True, False)
    assert "is there already" in await cli.refused("migrate", "--from", paperclip.url, "--save", folder)
    done, _ = await migrate()
    for key in ("copied", "costMicros", "notCopied"):
        assert tried[key] == saved[key] == done[key]
    company = (await cli.json("import", folder, "--yes"))["company"]
    assert (await board.get(f"/companies/{company['id']}/costs/summary", **ALL_TIME))["spendCents"] == 5


async def test_a_second_migration_needs_a_name_of_its_own(cli, migrate, board, paperclip):
    paperclip.issue("Cast it")
    _, here = await migrate()

    assert "has a company called Forge already" in await cli.refused("migrate", "--from", paperclip.url)
    await board.patch(here, name="Smithy")
    assert "was migrated before" in await cli.refused("migrate", "--from", paperclip.url)
    outcome, _ = await migrate("--name", "Forge again")

    assert [each["name"] for each in await board.get("/companies")] == ["Smithy", "Forge again"]
    assert outcome["company"]["issuePrefix"] in outcome["notes"][0]


async def test_the_token_and_the_company_are_chosen(cli, migrate, board, paperclip, monkeypatch, tmp_path):
    paperclip.token = "pcp_board_right"
    paperclip.replies["/companies"].append({"id": str(uuid4()), "name": "Bakery", "issuePrefix": "BAK"})
    command = ("migrate", "--from", paperclip.url)
    (tmp_path / "token").write_text("pcp_board_right\n")

    assert "needs a token" in await cli.refused(*command)
    refusal = await cli.refused(*command, "--from-token", "pcp_board_wrong")
    assert ("refused the token" in refusal, "pcp_board_wrong" in refusal) == (True, False)
    assert "--company:\n  Forge (FOR)\n  Bakery (BAK)" in await cli.refused(*command, "--from-token", paperclip.token)
    assert 'no company in Paperclip "x"' in await cli.refused(
        *command, "--from-token-file", tmp_path / "token", "-c", "x"
    )
    monkeypatch.setenv("HEADCOUNT_FROM_TOKEN", paperclip.token)

    assert (await migrate("--company", "for"))[0]["company"]["name"] == "Forge"
    assert board.token not in json.dumps([request.headers for request in paperclip.receiver.requests])


async def test_a_wrong_address_says_what_is_there(cli, server, paperclip, monkeypatch):
    assert "--from: " in await cli.refused("migrate", "--from", "localhost:3100")
    assert "is Headcount" in await cli.refused("migrate", "--from", server.url)
    with monkeypatch.context() as patched:
        patched.setenv("PAPERCLIP_API_URL", paperclip.url)
        assert "which is not Headcount" in await cli.refused("migrate", "--from", paperclip.url)
    paperclip.replies["/health"] = (200, "<html>", {})
    assert "does not answer as Paperclip does" in await cli.refused("migrate", "--from", paperclip.url)
    paperclip.replies["/health"] = (302, "", {"Location": "/login"})
    assert "redirects to /login" in await cli.refused("migrate", "--from", paperclip.url)
    paperclip.receiver.close()
    assert "Cannot reach Paperclip" in await cli.refused("migrate", "--from", paperclip.url)


async def test_a_passing_fault_is_outlasted_and_a_lasting_one_leaves_nothing(cli, migrate, board, paperclip):
    path = f"/issues/{paperclip.issue('Cast it')['id']}/comments"
    for reply, says in (((500, {"error": "Broken"}, {}), "with 500: Broken"), ([{}], "not as those of version")):
        paperclip.replies[path] = reply
        assert says in await cli.refused("migrate", "--from", paperclip.url)
    assert await board.get("/companies") == []

    replies = iter([(503, "", {}), (429, "", {}), [{"id": "1", "body": "At last"}]])
    paperclip.replies[path] = lambda _: next(replies)
    assert (await migrate())[0]["copied"]["comments"] == 1


@pytest.mark.parametrize("seed", range(20))
def test_a_days_shares_add_up_by_agent_and_by_project(seed):
    dice, sums = random.Random(seed), {"agentId": {}, "projectId": {}}
    for _ in range(dice.randint(1, 30)):
        amounts = {measure: dice.choice([0, dice.randint(1, 999)]) for measure in MEASURES}
        for key, owner in (("agentId", dice.choice("abcd")), ("projectId", dice.choice(["x", "y", "z", None]))):
            sums[key].setdefault(owner, Counter()).update(amounts)
    rows = ([{key: owner, **total} for owner, total in each.items() if owner] for key, each in sums.items())

    for row, project_id, share in shares(Day(date(2026, 1, 1), *rows), {("a", "x")}):
        sums["agentId"][row["agentId"]].subtract(share)
        sums["projectId"][project_id].subtract(share)

    assert not any(amount for each in sums.values() for total in each.values() for amount in total.values())
