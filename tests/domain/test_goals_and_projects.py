async def test_a_goal_gives_its_ancestors_on_request_and_cannot_be_its_own(acme, board):
    top = await acme.goal("Top", level="company")
    middle = await acme.goal("Middle", parentId=top["id"])
    leaf = await acme.goal("Leaf", parentId=middle["id"])

    assert "ancestors" not in await board.get(f"/goals/{leaf['id']}")
    ancestors = (await board.get(f"/goals/{leaf['id']}", includeAncestors=True))["ancestors"]
    assert [goal["title"] for goal in ancestors] == ["Middle", "Top"]
    assert (await board.patch(f"/goals/{top['id']}", parentId=leaf["id"], expect=422))["code"] == "cycle"
    assert "goals belong to it" in (await board.delete(f"/goals/{middle['id']}", expect=409))["error"]


async def test_only_the_board_sets_the_company_s_goal(acme):
    mission = await acme.goal(level="company")
    key = await (await acme.agent("Ada")).key()
    own = await key.post(f"{acme.path}/goals", title="Mine", parentId=mission["id"])
    await key.post(f"{acme.path}/goals", title="Ours", level="company", expect=403)
    await key.patch(f"/goals/{own['id']}", level="company", expect=403)
    await key.patch(f"/goals/{mission['id']}", title="Mine", expect=403)


async def test_an_issue_takes_its_own_goal_or_its_parent_s_its_project_s_or_the_company_s(acme, board):
    async def goal_of(issue):
        return ((await acme.read(issue))["goal"] or {}).get("title")

    async def mission(issue):
        return (await board.get(f"/issues/{issue['id']}/heartbeat-context"))["mission"]

    parent = await acme.issue()
    child = await acme.issue(parent=parent)
    assert (await goal_of(child), await mission(child)) == (None, "Make fine anvils")

    await acme.goal("Company", level="company")
    assert (await goal_of(child), await mission(child)) == ("Company", "Company")

    project = await acme.project(goalId=(await acme.goal("Project"))["id"])
    await acme.update(child, projectId=project["id"])
    assert (await goal_of(child), await goal_of(parent)) == ("Project", "Company")

    parents_goal = await acme.goal("Parent")
    await acme.update(parent, goalId=parents_goal["id"])
    assert await goal_of(child) == "Parent"
    assert len(await board.get(f"{acme.path}/issues", goalId=parents_goal["id"])) == 2

    await acme.update(child, goalId=(await acme.goal("Own"))["id"])
    assert await goal_of(child) == "Own"
    await acme.update(child, goalId=None)
    assert await goal_of(child) == "Parent"


async def test_the_heartbeat_context_has_the_whole_ancestry(acme, board):
    top = await acme.goal("Reach orbit", level="company")
    team = await acme.goal("Build engine", level="team", parentId=top["id"])
    project = await acme.project("Engine", goalId=team["id"], targetDate="2031-12-01")
    epic = await acme.issue("Epic", projectId=project["id"])
    story = await acme.issue("Story", parent=epic)
    task = await acme.issue("Task", parent=story)
    await acme.issue("Step", parent=task)
    comments = [await acme.comment(task, body) for body in ("one", "two")]

    context = await board.get(f"/issues/{task['identifier']}/heartbeat-context", wakeCommentId=comments[0]["id"])

    assert [issue["title"] for issue in context["ancestors"]] == ["Story", "Epic"]
    assert [issue["title"] for issue in context["children"]] == ["Step"]
    assert (context["project"]["name"], context["project"]["targetDate"]) == ("Engine", "2031-12-01")
    assert [goal["title"] for goal in (context["goal"], *context["goalAncestors"])] == ["Build engine", "Reach orbit"]
    assert context["wakeComment"]["body"] == "one"
    cursor = context["commentCursor"]
    assert (cursor["totalComments"], cursor["latestCommentId"]) == (2, comments[1]["id"])


async def test_a_project_keeps_its_goals_in_order_and_its_name_unique(acme, board):
    first, second = (await acme.goal("First"))["id"], (await acme.goal("Second"))["id"]
    project = await acme.project("Web site", goalIds=[second, first, second])
    assert (project["goalId"], [goal["title"] for goal in project["goals"]]) == (second, ["Second", "First"])
    twin = await acme.project("Web site")
    assert (await board.get("/projects/web-site-2", companyId=acme.id))["id"] == twin["id"]
    await board.patch(f"/projects/{twin['id']}", name="web  site", expect=409)

    path = f"/projects/{project['id']}"
    assert (await board.patch(path, goalId=first))["goalIds"] == [first]
    assert (await board.patch(path, status="completed"))["goalIds"] == [first]
    assert (await board.patch(path, goalId=None))["goalIds"] == []
    await acme.issue(projectId=project["id"])
    await board.delete(path, expect=409)
