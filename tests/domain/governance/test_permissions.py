"""What an agent may do beyond its own work, and where."""

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from headcount.server.routes import ROUTES
from tests.server.rights import RIGHTS
from tests.server.world import World


async def test_each_permission_opens_its_own_door(acme, board):
    ada, bob = await acme.agent("Ada", permissions={"canAssignTasks": False}), await acme.agent("Bob")
    run = await ada.start()
    for permission, path, body in [
        ("canAssignTasks", "issues", {"title": "Yours", "assigneeAgentId": bob.id}),
        ("canCreateAgents", "agent-hires", {"name": "Hand"}),
        ("canCreateSkills", "skills", {"name": "forging", "markdown": "Slowly."}),
    ]:
        refusal = await run.api.post(f"{acme.path}/{path}", expect=403, **body)
        assert permission in refusal["error"]
        await board.patch(ada.path, permissions={permission: True})
        await run.api.post(f"{acme.path}/{path}", **body)


@pytest.mark.slow
async def test_an_agent_that_is_limited_to_projects_reads_nothing_of_another(acme, board, server):
    world = await World.build(acme)
    await board.patch(f"/projects/{world.ids['projectId']}", name="Zebra")
    await board.patch(f"/issues/{world.ids['issueId']}", title="Zebra")
    own = await acme.project("Own")
    limited = await acme.agent("Limited", permissions={"projectIds": [own["id"]]})
    mine = await acme.issue("Zebr", to=limited, projectId=own["id"])
    run, everyone = await limited.next_run(), await (await acme.agent("Unlimited")).start()
    hidden = ("Zebra", world.ids["projectId"], world.ids["issueId"])

    telling = {run: [], everyone: []}
    for route in ROUTES:
        if route.method == "GET" and RIGHTS[str(route)].agents:
            path = world.example(route).path.partition("?")[0]
            for caller, routes in telling.items():
                reply = await caller.api.send("GET", path, params={"q": "zebr"} if "search" in path else None)
                if reply.is_success and any(each in reply.text for each in hidden):
                    routes.append(str(route))

    assert telling[run] == []
    assert len(telling[everyone]) > 25
    assert [each["issue"]["id"] for each in await run.api.get(f"{acme.path}/search", q="zebr")] == [mine["id"]]
    with pytest.raises(InvalidStatus):
        await connect(f"ws{server.url[4:]}/api{acme.path}/events/ws?token={run.api.token}", proxy=None)


async def test_it_is_given_no_work_in_another_project(acme, board):
    own, other = await acme.project("Own"), await acme.project("Other")
    boss = await acme.agent("Boss")
    ada = await acme.agent("Ada", role="engineer", manager=boss)
    elsewhere = await acme.issue(to=ada, projectId=other["id"])
    running = await ada.next_run()

    await board.patch(ada.path, permissions={"projectIds": [own["id"]]})

    assert (await running.ended())["status"] == "cancelled"
    assert (await boss.next_run()).issue_id == elsewhere["id"]
    assert (await acme.update(elsewhere, assigneeAgentId=ada.id, expect=422))["code"] == "project_limited"
    assert (await acme.issue(to=ada, parent=elsewhere, expect=422))["code"] == "project_limited"
    assert (await acme.issue(assigneeRole="engineer", parent=elsewhere, expect=422))["code"] == "no_agent_for_role"
    await acme.comment(elsewhere, "@Ada, what do you think?")
    mine = await acme.issue(to=ada, projectId=own["id"])
    run = await ada.next_run()
    assert run.issue_id == mine["id"]
    await acme.update(mine, projectId=other["id"], expect=422)
    await run.check_out(elsewhere, expect=404)
    await run.api.attach(elsewhere, expect=404)
    for fields in ({"projectId": other["id"]}, {"parent": elsewhere}, {"blocked_by": [elsewhere]}):
        assert (await acme.issue(by=run, expect=422, **fields))["code"] == "unknown_reference"
    await run.api.post(f"{acme.path}/projects", name="New", expect=403)
    await acme.engine_has_looked()
    assert len(await ada.runs()) == 2
