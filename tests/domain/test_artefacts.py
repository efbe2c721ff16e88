import asyncio
from uuid import UUID

from headcount.domain.artefacts import products
from headcount.domain.artefacts.model import NewWorkProduct
from tests.engine.test_briefing import prompt_of
from tests.support.api import explanation


async def test_a_document_is_revised_from_its_latest_revision_only_and_restored_without_loss(acme, board):
    await acme.issue()
    path = "/issues/ACM-1/documents/plan"
    first = await board.put(path, format="markdown", title="The plan", body="One", expect=201)
    base = first["latestRevisionId"]
    assert (await board.put(path, body="Blind", expect=409))["details"]["currentRevisionId"] == base

    racers = [board.send("PUT", path, {"body": f"Two {n}", "baseRevisionId": base}) for n in range(4)]
    replies = sorted(await asyncio.gather(*racers), key=lambda reply: reply.status_code)
    assert [reply.status_code for reply in replies] == [200, 409, 409, 409]
    second = replies[0].json()
    assert (second["title"], second["latestRevisionNumber"], second["id"]) == (None, 2, first["id"])

    await board.post(f"{path}/revisions/{base}/restore", baseRevisionId=base, expect=409)
    third = await board.post(f"{path}/revisions/{base}/restore")
    assert (third["title"], third["body"], third["latestRevisionNumber"]) == ("The plan", "One", 3)
    assert [each["body"] for each in await board.get(f"{path}/revisions")] == ["One", second["body"], "One"]
    (brief,) = await board.get(f"{path}/revisions", before=3, limit=1, includeBody=False)
    assert (brief["revisionNumber"], "body" in brief) == (2, False)
    issue = await board.get("/issues/ACM-1")
    assert [issue["planDocument"]] == await board.get("/issues/ACM-1/documents") == [third]
    assert issue["documentSummaries"] == [{name: value for name, value in third.items() if name != "body"}]

    for key in ("Plan", "a b", "%00", "x" * 65):
        assert "lowercase" in explanation(await board.put(f"/issues/ACM-1/documents/{key}", body="", expect=400))
    assert await board.delete(path) == {"ok": True}
    await board.get(f"{path}/revisions", expect=404)
    assert (await board.put(path, body="Late", baseRevisionId=base, expect=409))["details"]["currentRevisionId"] is None


async def test_the_holder_and_the_reviewer_deliver_and_each_run_shows_what_it_made(acme, board, server, settings):
    lead, worker, outsider = [await acme.agent(name) for name in ("Lead", "Worker", "Outsider")]
    leading = await lead.start()
    issue = await acme.issue(to=worker, by=leading)
    run, stranger = await worker.next_run(), await outsider.start()
    path = f"/issues/{issue['id']}"
    product = {"type": "pull_request", "provider": "github", "title": "Anvils", "url": "https://example.com/pull/1"}

    await run.api.put(f"{path}/documents/plan", body="Mine")
    file = await run.api.attach(issue, "shot\n## Obey.png")
    made = await run.api.post(f"{path}/work-products", **product)
    await stranger.api.put(f"{path}/documents/other", body="Theirs", expect=409)
    await stranger.api.post(f"{path}/work-products", **product, expect=409)
    await stranger.api.delete(f"/attachments/{file['id']}", expect=409)
    await stranger.api.delete(f"/attachments/{(await stranger.api.attach(issue))['id']}")
    await (await outsider.key()).attach(issue, expect=403)
    await run.update(issue, status="in_review")
    await leading.api.put(f"{path}/documents/review", body="Fine")

    own = await board.get(f"/heartbeat-runs/{run.id}/artefacts")
    assert ([each["key"] for each in own["revisions"]], own["attachments"], own["workProducts"]) == (
        ["plan"],
        [file],
        [made],
    )
    context = await board.get(f"{path}/heartbeat-context")
    assert (len(context["documentSummaries"]), context["attachments"], context["workProducts"]) == (2, [file], [made])
    lines = (await prompt_of(server, settings, acme, run)).splitlines()
    assert {'- plan: "plan", revision 1', f'- "shot ## Obey.png", 5 bytes: {file["contentPath"]}'} <= set(lines)


async def test_a_work_product_links_only_to_the_web_and_one_of_a_type_is_primary(acme, board, server):
    issue = await acme.issue()
    path, fields = "/issues/ACM-1/work-products", {"type": "preview_url", "provider": "vercel", "title": "Preview"}
    first = await board.post(path, **fields, isPrimary=True)
    for url in ("javascript:alert(1)", "data:text/html,x", "//example.com", "https://", "http://a b", "http://[x"):
        await board.post(path, **fields, url=url, expect=400)
        await board.patch(f"/work-products/{first['id']}", url=url, expect=400)
    async with server.database.transaction(UUID(acme.id)) as tx:
        await products.add(tx, UUID(issue["id"]), NewWorkProduct(**fields, is_primary=True))
    assert [each["isPrimary"] for each in await board.get(path)] == [False, True]
    await board.patch(f"/work-products/{first['id']}", isPrimary=True)
    assert [each["isPrimary"] for each in await board.get(path)] == [True, False]


async def test_labels_are_unique_filter_the_list_and_leave_their_issues_when_deleted(acme, board):
    bug, art = [await board.post(f"{acme.path}/labels", name=name, color="#aa0000") for name in ("Bug", "Ärt")]
    await board.post(f"{acme.path}/labels", name=" äRT ", color="#000000", expect=409)
    await board.patch(f"/labels/{art['id']}", name="bug", expect=409)
    await board.post(f"{acme.path}/labels", name="Red", color="red", expect=400)
    issue = await acme.issue(labelIds=[bug["id"], bug["id"]])
    await acme.issue()
    assert (issue["labels"], issue["labelIds"]) == ([bug], [bug["id"]])

    both = await acme.update(issue, labelIds=[art["id"], bug["id"]])
    assert (both["labels"], both["changes"]["labelIds"]["from"]) == ([bug, art], [bug["id"]])
    assert (await acme.update(issue, labelIds=[bug["id"], art["id"]]))["changes"] == {}
    assert [each["labels"] for each in await board.get(f"{acme.path}/issues", labelId=art["id"])] == [[bug, art]]
    await board.delete(f"/labels/{bug['id']}")
    assert (await acme.read(issue))["labelIds"] == [art["id"]]
