"""From what is typed to what the server is asked."""

import pytest

from headcount.cli.failure import Failure
from headcount.cli.inputs import budget_cents, instant, micros


@pytest.mark.parametrize(("typed", "cents"), [("50", 5000), ("$1,200.5", 120_050), (".07", 7), ("none", 0)])
def test_budgets_are_typed_in_dollars(typed, cents):
    assert budget_cents(typed) == cents


@pytest.mark.parametrize("typed", ["0", "0.001", "1,50", "-5", "1e3", "nan", ""])
def test_a_budget_that_could_be_misread_is_refused(typed):
    with pytest.raises(Failure):
        budget_cents(typed)


def test_a_cost_keeps_its_fractions_of_a_cent():
    assert micros("0.0421") == 42_100


def test_a_period_includes_its_last_day():
    assert instant("2031-03-14", end_of_day=True) == "2031-03-14T23:59:59.999999"
    with pytest.raises(Failure, match="not a time"):
        instant("yesterday")


async def test_an_agent_runs_as_its_options_say(cli, acme, tmp_path, monkeypatch):
    (tmp_path / "a folder").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FROM_SHELL", "copied")
    script = "sh -c 'echo \"$KEPT $FROM_SHELL ${DROPPED-unset} $ADDED\"; pwd'"
    variables = ["--env", "KEPT=a=b", "--env", "FROM_SHELL", "--env", "DROPPED=1"]
    await cli("agent", "create", "Ada", "--command", script, "--cwd", "a folder", *variables, "--budget", "12.50")
    changes = ["--env", "ADDED=new", "--unset-env", "DROPPED", "--can-hire", "--max-runs", "2"]
    agent = await cli.json("agent", "update", "ada", *changes, "--config", '{"graceSec": 1}')

    held = {name for name, value in agent["permissions"].items() if value}
    assert held == {"canCreateAgents", "canAssignTasks", "canReview", "canApprove"}
    assert (agent["budgetMonthlyCents"], agent["runtimeConfig"]["heartbeat"]["maxConcurrentRuns"]) == (1250, 2)
    assert agent["adapterConfig"]["graceSec"] == 1
    run = await cli.json("agent", "wake", "ada")
    assert await cli("run", "log", run["id"][:8], "--follow") == f"a=b copied unset new\n{tmp_path}/a folder\n"


async def test_a_coding_programs_command_keeps_its_other_arguments_and_takes_no_launcher(cli, acme):
    await cli("agent", "create", "Ada", "--adapter", "pi_local", "--command", "pi --offline")
    agent = await cli.json("agent", "update", "ada", "--command", "pi-next")
    assert agent["adapterConfig"] == {"command": "pi-next", "extraArgs": ["--offline"]}
    assert "name a script" in await cli.refused("agent", "update", "ada", "--command", "npx pi")


async def test_long_text_comes_from_a_file_or_stdin(cli, acme, tmp_path):
    (tmp_path / "brief.md").write_text("# Brief\n\nné\n")
    issue = await cli.json("issue", "create", "A", "--description-file", tmp_path / "brief.md")
    assert issue["description"] == "# Brief\n\nné\n"
    assert (await cli.json("issue", "comment", "1", "-", stdin="piped\ntext"))["body"] == "piped\ntext"
    assert "Cannot read" in await cli.refused("issue", "comment", "1", "--file", tmp_path / "missing")
    assert "Nothing to change" in await cli.refused("issue", "update", "1")


async def test_a_create_with_the_same_key_happens_once(cli, acme):
    assert "Created ACM-1" in await cli("issue", "create", "A", "--idempotency-key", "k")
    assert "Already created ACM-1" in await cli("issue", "create", "A", "--idempotency-key", "k")


async def test_a_goal_without_a_parent_becomes_the_mission(cli, acme):
    goal = await cli.json("goal", "create", "Sell anvils")
    assert (goal["level"], goal["status"]) == ("company", "active")
    await acme.issue()
    assert (await cli.json("issue", "context", "1"))["mission"] == "Sell anvils"


async def test_assigning_a_backlog_issue_sets_it_going(cli, acme):
    ada, issue = await acme.agent("Ada"), await acme.issue()
    await cli("issue", "assign", "1", "ada")
    assert (await ada.next_run()).issue_id == issue["id"]
    unassigned = await cli.json("issue", "assign", "1", "none")
    assert (unassigned["status"], unassigned["assigneeAgentId"]) == ("todo", None)


async def test_blockers_are_added_and_removed_one_by_one(cli, acme):
    for _ in range(3):
        await acme.issue(status="todo")
    await cli("issue", "block", "1", "--by", "2")
    assert "waiting for ACM-2 and ACM-3" in await cli("issue", "block", "1", "--by", "3")
    assert "cycle" in await cli.refused("issue", "block", "2", "--by", "1")
    assert await cli("issue", "unblock", "1", "--by", "2") == "ACM-1: blocked, assigned to nobody, waiting for ACM-3.\n"
    assert "does not block" in await cli.refused("issue", "unblock", "1", "--by", "2")
    assert await cli("issue", "unblock", "1", "--by", "3") == "ACM-1: todo, assigned to nobody.\n"


async def test_issue_filters(cli, acme):
    ada, project = await acme.agent("Ada"), await acme.project("Forge")
    parent = await acme.issue("Cast", to=ada, status="backlog", priority="high", projectId=project["id"])
    await acme.issue("Polish", parent=parent, status="in_review", assigneeUserId="local-board")
    await acme.issue("Sweep", status="done")
    expected = {
        "--assignee ada": ["Cast"],
        "--assignee me": ["Polish"],
        "--assignee none": ["Sweep"],
        "--status in-review,done": ["Polish", "Sweep"],
        "--open": ["Cast", "Polish"],
        "--priority high": ["Cast"],
        "--project forge": ["Cast", "Polish"],
        "--parent none": ["Cast", "Sweep"],
        "--under ACM-1": ["Polish"],
        "--search swe": ["Sweep"],
    }
    for options, titles in expected.items():
        assert sorted(issue["title"] for issue in await cli.json("issue", "list", *options.split())) == titles, options


async def test_raising_a_spent_budget_says_that_work_goes_on(cli, acme):
    await acme.spend(100, agent=await acme.agent("Ada", budgetMonthlyCents=100))
    assert "paused (budget)" in await cli("org")
    assert "Add --agent for: Ada" in await cli.refused("budget", "resolve", "--keep")
    assert "goes on" in await cli("budget", "set", "2", "--agent", "ada")
