async def test_an_agent_s_options_change_only_what_they_name(cli, acme):
    ada = await acme.agent("Ada", runtimeConfig={"modelProfiles": {"cheap": {"adapterConfig": {"timeoutSec": 60}}}})

    await cli("agent", "update", "ada", "--timer", "90", "--cheap-model", "small", "--account", "Team")
    await cli("agent", "update", "ada", "--timer", "none", "--account", "none")

    config = (await ada.record())["runtimeConfig"]
    assert (config["heartbeat"]["enabled"], config["heartbeat"]["intervalSec"]) == (False, 90)
    assert config["modelProfiles"]["cheap"] == {"enabled": True, "model": "small", "adapterConfig": {"timeoutSec": 60}}
    assert "account" not in config


async def test_a_held_wake_a_retry_and_an_answer_say_what_they_are(cli, acme, later):
    ada = await acme.agent("Ada")
    await acme.board.post("/instance/pause")
    said = await cli("agent", "wake", "ada")
    assert all(words in said for words in ("cannot start yet", "All of Headcount is paused", "headcount resume"))
    await acme.board.post("/instance/resume")
    await (await ada.next_run()).finish()

    issue = await acme.issue(to=ada)
    await (await ada.next_run()).finish(1)
    await later(minutes=11)
    run = await ada.next_run()
    for line in (("run", "show", run.id), ("why", "--run", run.id), ("activity",)):
        assert "retry, attempt 2" in await cli(*line), line

    await run.update(issue, status="blocked", unblockDescriptor={"owner": "board", "action": "I need the logo"})
    await run.finish()
    assert "headcount escalation retry" in await cli("inbox")
    await cli("escalation", "retry", "1", "-m", "In /brand")
    assert (await ada.next_run()).told["comments"][-1]["body"] == "In /brand"


async def test_mistakes_are_explained(cli, acme):
    await acme.agent("Ada")
    await acme.issue()
    for line, says in {
        "agent update ada --timer soon": "is not an interval",
        "agent update ada --timer 5s": "at least 30",
        "company update --max-runs many": "a number of runs or none",
        "issue assign 1": "Name an agent, or give --role",
        "issue assign 1 ada --role qa": "not both",
        "issue assign 1 --role qa": "has the role qa",
        "issue continue 1": "is not held",
        "why": "Name an issue",
        "escalation retry 1": "No escalation holds ACM-1 up",
        "escalation show 0123abcd": "no open escalation",
        "chain show 1": "has had no runs",
        "chain stop 0123abcd": "There is no chain",
        "hold lift ada": "No hold fits",
    }.items():
        assert says in await cli.refused(*line.split()), line
