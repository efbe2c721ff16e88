import asyncio

import pytest

from headcount.domain.companies.model import prefix_stem, unused_prefix


@pytest.mark.parametrize(("name", "stem"), [("Acme", "ACM"), ("Ölfaß", "OLF"), ("3M", "M"), ("株式会社", "CMP")])
def test_a_prefix_is_the_first_three_latin_letters(name, stem):
    assert prefix_stem(name) == stem


def test_prefixes_stay_short_however_many_collide():
    taken = []
    for _ in range(28):
        taken.append(unused_prefix("ACM", taken))
    assert taken[:2] + taken[-2:] == ["ACM", "ACMA", "ACMZ", "ACMAA"]


async def test_companies_created_at_once_get_their_own_prefixes(board):
    companies = await asyncio.gather(*(board.post("/companies", name="Acme") for _ in range(5)))
    assert {company["issuePrefix"] for company in companies} == {"ACM", "ACMA", "ACMB", "ACMC", "ACMD"}


async def test_each_company_has_its_own_numbers_and_lists(acme, rival, board):
    await acme.agent("Ada")
    made = [await company.issue() for company in (acme, rival, acme)]
    assert [issue["identifier"] for issue in made] == ["ACM-1", "RIV-1", "ACM-2"]
    assert [issue["identifier"] for issue in await board.get(f"{rival.path}/issues")] == ["RIV-1"]
    assert await board.get(f"{rival.path}/agents") == []
    assert {entry["companyId"] for entry in await rival.activity()} == {rival.id}
    assert await board.get("/companies/stats") == {
        acme.id: {"agentCount": 1, "issueCount": 2},
        rival.id: {"agentCount": 0, "issueCount": 1},
    }


async def test_a_change_is_logged_with_before_and_after_and_a_non_change_is_not(acme, board):
    for _ in range(2):
        await board.patch(acme.path, name="  Acme \n Inc ", description="Make fine anvils")
    (entry,) = await acme.activity(action="company.updated")
    assert entry["details"]["changes"] == {"name": {"from": "Acme", "to": "Acme Inc"}}
    assert (entry["actorType"], entry["actorName"]) == ("user", "Board")


async def test_archiving_stops_work_and_undoing_it_resumes_the_work(acme, board):
    agent = await acme.agent("Ada")
    issue = await acme.issue(to=agent)
    run = await agent.next_run()

    assert (await board.post(f"{acme.path}/archive"))["status"] == "archived"
    assert (await run.ended())["errorCode"] == "company_archived"
    assert (await agent.record())["pauseReason"] == "company_archived"

    await board.patch(acme.path, status="active")
    assert (await agent.next_run()).issue_id == issue["id"]
