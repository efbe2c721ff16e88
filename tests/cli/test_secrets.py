KEY_FILE = "-----BEGIN MADE-UP KEY-----\nbWFkZS11cC1tYWRlLXVw\n-----END MADE-UP KEY-----\n"


async def test_a_value_reaches_a_run_as_it_was_meant_however_it_was_given(cli, acme, tmp_path):
    (tmp_path / "key").write_bytes(KEY_FILE.replace("\n", "\r\n").encode("utf-16"))
    await cli("secret", "create", "Token", stdin="made-up-own-value \r\n")
    await cli("secret", "create", "Key", "--file", tmp_path / "key")
    shared = await cli.json("secret", "create", "Token", "--instance", stdin="made-up-shared-value")
    assert "is empty" in await cli.refused("secret", "create", "Nothing")
    agent, project = await acme.agent("Ada"), await acme.project("Site", env={"KEPT": "plain", "DROPPED": "x"})

    await cli("agent", "update", "ada", "--secret", "TOKEN", "--secret", f"SHARED={shared['id']}")
    await cli("project", "update", "site", "--secret", "SSH=key", "--unset-env", "DROPPED")
    await acme.issue(to=agent, projectId=project["id"])
    run = await agent.next_run()

    names = ("TOKEN", "SHARED", "SSH", "KEPT", "DROPPED")
    assert [run.env.get(name) for name in names] == [
        "made-up-own-value",
        "made-up-shared-value",
        KEY_FILE,
        "plain",
        None,
    ]
    assert "TOKEN of the agent Ada" in await cli.refused("secret", "delete", "token")
    cli.enter(run)
    assert "TOKEN (a secret)" in await cli("agent", "show", "me")
    assert "Only the board" in await cli.refused("secret", "list")
