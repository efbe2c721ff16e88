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
