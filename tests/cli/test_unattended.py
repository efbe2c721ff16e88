async def test_an_agent_s_options_change_only_what_they_name(cli, acme):
    ada = await acme.agent("Ada", runtimeConfig={"modelProfiles": {"cheap": {"adapterConfig": {"timeoutSec": 60}}}})

    await cli("agent", "update", "ada", "--timer", "90", "--cheap-model", "small", "--account", "Team")
    await cli("agent", "update", "ada", "--timer", "none", "--account", "none")

    config = (await ada.record())["runtimeConfig"]
    assert (config["heartbeat"]["enabled"], config["heartbeat"]["intervalSec"]) == (False, 90)
    assert config["modelProfiles"]["cheap"] == {"enabled": True, "model": "small", "adapterConfig": {"timeoutSec": 60}}
    assert "account" not in config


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
