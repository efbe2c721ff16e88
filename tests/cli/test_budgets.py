import pytest

from headcount.cli.commands.budget_options import amount_in
from headcount.cli.failure import Failure
from tests.support.key_checker import KEY, key_checker


def test_an_amount_is_read_in_its_budgets_unit():
    typed = [("list_cents", "1.5"), ("tokens", "500K"), ("tokens", "1,200"), ("runs", "none")]
    assert [amount_in(*each) for each in typed] == [150, 500_000, 1200, 0]
    for metric, text in [("tokens", "1.5"), ("tokens", "$5"), ("runs", "1,50"), ("runs", "0"), ("billed_cents", "2m")]:
        with pytest.raises(Failure):
            amount_in(metric, text)


async def test_a_capped_run_is_answered_with_the_command_that_why_names(cli, acme):
    ada = await acme.agent("Ada")
    await cli("budget", "set", "100", "--agent", "ada", "--metric", "tokens", "--per", "run")
    issue = await acme.issue(to=ada)
    run = await ada.next_run()
    await acme.spend(1, by=run, inputTokens=150)
    incident = (await acme.held_for(issue, "run_cap"))["incidentId"][:8]

    assert f"headcount budget resolve {incident} --one-more-run" in await cli("why", "1")
    assert "stopped a run at 150 of 100 tokens" in await cli("budget", "incidents")
    assert "that run is over" in await cli.refused("budget", "resolve", incident, "--override", "5")
    assert "stays at 100 tokens" in await cli("budget", "resolve", incident, "--one-more-run")
    cli.enter(await ada.next_run())
    assert "one run over" in await cli("agent", "show", "me")


async def test_only_a_budget_that_stops_all_of_an_agents_spend_bounds_it(cli, acme):
    boss = await acme.agent("Boss")
    await acme.agent("Ada", manager=boss)
    await acme.agent("Solo")
    await cli("budget", "set", "5", "--metric", "runs")
    await cli("budget", "set", "5", "--team", "boss", "--no-stop", "--warn-at", "10")
    await cli("budget", "set", "5", "--metric", "tokens", "--no-stop")
    assert [agent["hasHardStop"] for agent in await cli.json("agent", "list")] == [False] * 3
    assert "Say which with --metric" in await cli.refused("budget", "remove")
    assert "only one of" in await cli.refused("budget", "set", "5", "--team", "boss", "--agent", "ada")

    await cli("budget", "remove", "--team", "boss")
    again = await cli.json("budget", "set", "5", "--team", "boss")
    assert (again["hardStopEnabled"], again["warnPercent"]) == (True, 80)
    bounded = {agent["name"]: agent["hasHardStop"] for agent in await cli.json("agent", "list")}
    assert bounded == {"Boss": True, "Ada": True, "Solo": False}


async def test_a_key_comes_from_stdin_and_a_refusal_leaves_nothing_behind(cli, acme):
    with key_checker() as url:
        create = ("model-account", "create", "Lab", "--provider", "openai", "--base-url", url)
        assert (await cli.run(*create, stdin="abc")).code == 1
        assert KEY not in await cli.refused(*create, "--secret", KEY)
        await cli(*create, stdin="not-the-right-key\n")
        assert "already a model account" in (await cli.run(*create, stdin=KEY)).err
        refused = await cli.run("model-account", "test", "lab")
        assert (refused.code, "refused the key" in refused.out) == (1, True)
        await cli("model-account", "update", "lab", "--new-key", stdin=KEY)
        await cli("model-account", "test", "lab")

    assert sorted(secret["name"] for secret in await cli.json("secret", "list")) == ["Lab key", "Lab key 2"]
    await cli("agent", "create", "Ada", "--command", "true", "--model-account", "lab")
    assert "used by Ada" in await cli.refused("model-account", "delete", "lab")
