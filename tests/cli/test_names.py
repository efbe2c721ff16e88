"""Names where the API takes ids."""

import pytest

from headcount.cli.client.matching import pick
from headcount.cli.failure import Failure

PEOPLE = [
    {"id": "11111111-a", "name": "Ada", "urlKey": "ada"},
    {"id": "22222222-b", "name": "Ada Lovelace", "urlKey": "ada-lovelace"},
    {"id": "33333333-c", "name": "Grace", "urlKey": "grace"},
]


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("ADA", "Ada"),
        ("ada  l", "Ada Lovelace"),
        ("ada-lovelace", "Ada Lovelace"),
        ("g", "Grace"),
        ("33333333", "Grace"),
    ],
)
def test_a_name_in_any_case_or_its_unique_start(typed, name):
    assert pick("agent", typed, PEOPLE)["name"] == name


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("ad", '"ad" fits more than one agent:\n  Ada\n  Ada Lovelace$'),
        ("grase", 'There is no agent "grase". Choose from:\n  Grace\n'),
        ("", 'There is no agent ""'),
    ],
)
def test_an_unclear_name_lists_the_candidates(typed, message):
    with pytest.raises(Failure, match=message):
        pick("agent", typed, PEOPLE)


async def test_namesakes_can_be_told_apart(cli, acme):
    _, second = await acme.goal("Grow"), await acme.goal("Grow")
    assert f"Grow ({second['id'][:8]})" in await cli.refused("goal", "show", "grow")
    assert (await cli.json("goal", "show", second["id"][:8]))["id"] == second["id"]


async def test_which_company_is_meant(cli, board, monkeypatch):
    async def meant(*options):
        return (await cli.json("company", "show", *options))["name"]

    assert "headcount company create" in await cli.refused("issue", "list")
    await cli("company", "create", "Acme")
    assert await meant() == "Acme"
    await cli("company", "create", "Rival")
    assert "  Acme (ACM)\n  Rival (RIV)" in await cli.refused("issue", "list")
    await cli("company", "use", "riv")
    assert await meant() == "Rival"
    monkeypatch.setenv("HEADCOUNT_COMPANY", "ACM")
    assert await meant() == "Acme"
    assert await meant("--company", "Rival") == "Rival"


async def test_an_identifier_or_a_run_settles_the_company(cli, acme, rival):
    await acme.agent("Ada")
    theirs, issue = await rival.agent("Ada"), await rival.issue()
    await cli("company", "use", "acme")
    assert (await cli.json("issue", "assign", "riv-1", "ada"))["assigneeAgentId"] == theirs.id
    run = await theirs.next_run()
    assert (await cli.json("run", "show", run.id[:8]))["issueId"] == issue["id"]
    assert "RIV-1 does not belong to Acme" in await cli.refused("issue", "delete", "RIV-1", "--company", "acme")
    assert "There is no run" in await cli.refused("run", "show", "zzzz")
    assert "not an identifier" in await cli.refused("issue", "show", "../companies")


async def test_a_terminated_or_deleted_agent_still_reads_as_words(cli, acme):
    gone, temp = await acme.agent("Gone"), await acme.agent("Temp")
    await acme.issue("Old", to=gone, status="done")
    await acme.update(await acme.issue("Moved", to=temp, status="backlog"), assigneeAgentId=None)
    await cli("agent", "terminate", "gone")
    await cli("agent", "delete", "temp")
    assert "Gone" in await cli("issue", "list")
    assert '"Moved" for a deleted agent' in await cli("activity")


async def test_task_is_another_word_for_issue(cli, acme):
    await acme.issue()
    assert "ACM-1" in await cli("task", "list")


async def test_an_issue_whose_retry_is_waiting_gives_the_log_of_the_run_that_failed(cli, acme):
    ada = await acme.agent("Ada")
    await acme.issue(to=ada)
    failed = await ada.next_run()
    await acme.board.post("/instance/pause")
    await failed.finish(1)
    retry = await cli.json("agent", "wake", "ada", "--issue", "ACM-1")

    for command in ("log", "events"):
        assert f"so this is run {failed.id[:8]}" in (await cli.run("run", command, "ACM-1")).err
    assert await cli("run", "events", "ACM-1") == await cli("run", "events", failed.id) != ""
    assert (await cli.run("run", "log", retry["id"][:8])).err.startswith("There is no output.")


async def test_a_set_up_takes_a_folder_relative_to_the_current_one(cli, board, tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path)
    await cli("import", "software-team", "--starter")
    await board.post("/instance/pause")

    said = await cli("set-up", "--runtime", "external", "--folder", "Product=shop")

    assert f"Product: {tmp_path / 'shop'}" in said
    assert (await cli.json("project", "show", "Product"))["primaryWorkspace"]["cwd"] == str(tmp_path / "shop")
