import gzip

import pytest
from playwright.async_api import expect

from tests.server.world import World
from tests.support.repositories import Code, folder_of, new_repository, write

# Each page, and something that shows only when its data has come.
PAGES = {
    "/": "Worker",
    "/ACM/inbox": "Hire Hopeful",
    "/ACM/tasks": "Worker",
    "/ACM/tasks?view=board": "Worker",
    "/ACM/tasks/ACM-1": "Started",
    "/ACM/org": "Paused",
    "/ACM/agents/{agentId}": "A task",
    "/ACM/runs/{runId}": "Assigned the task",
    "/ACM/approvals": "Hire Hopeful",
    "/ACM/approvals/{approvalId}": "Discussion",
    "/ACM/goals": "0 of",
    "/ACM/projects": "0 of",
    "/ACM/search?q=first": "First",
    "/ACM/skills": "Forging",
    "/ACM/skills/{skillId}": "Written here",
    "/ACM/secrets": "Bound",
    "/ACM/costs": "Worker",
    "/ACM/budgets": "a month",
    "/ACM/models": "no model accounts",
    "/ACM/activity": "hired",
    "/ACM/people": "Server owner",
    "/ACM/account": "This browser",
}


async def check_weight(responses):
    scripts = [await each.body() for each in responses if each.url.endswith((".js", ".mjs"))]
    assert 50_000 < sum(len(gzip.compress(script)) for script in scripts) <= 250_000, responses[0].url
    assert 0 < len([each for each in responses if "/api/" in each.url]) <= 6, responses[0].url


async def test_a_diff_that_is_opened_directly_is_small_too(desktop_page, acme, tmp_path):
    page, responses = desktop_page, []
    code = await Code.create(acme, cwd=str(new_repository(tmp_path / "shop")))
    _, run = await code.start()
    write(folder_of(run), {"cart.py": "import tax\n", "cart.ts": "export {};\n"})
    page.on("response", lambda response: responses.append(response))

    await page.goto("/ACM/tasks/ACM-1?view=changes")
    await expect(page.get_by_role("region", name="Diff").locator("span.text-accent")).to_have_text(["import", "export"])
    await page.wait_for_load_state("networkidle")

    await check_weight(responses)


@pytest.mark.slow
async def test_a_first_load_is_small_and_an_idle_tab_then_makes_no_request(open_page, acme):
    world = await World.build(acme, ["Approvals", "Artefacts", "Secrets", "Skills"])
    for path, words in PAGES.items():
        page = await open_page()
        await check_first_load(page, path.format(**world.ids), words)
        await page.close()


async def check_first_load(page, path, words):
    responses, sockets, later = [], [], []
    page.on("response", lambda response: responses.append(response))
    page.on("websocket", lambda socket: sockets.append(socket))
    await page.clock.install()

    await page.goto(path)
    await expect(page.get_by_role("main").get_by_text(words).filter(visible=True).first).to_be_visible()
    await page.wait_for_load_state("networkidle")

    await check_weight(responses)
    page.on("request", lambda request: later.append(request.url.rpartition("/")[2]))
    for _ in range(3):
        await page.clock.fast_forward("10:00")
    await page.evaluate("for (const name of ['focus', 'visibilitychange', 'online']) dispatchEvent(new Event(name))")
    # A request of our own shows that any others would have been seen by now.
    await page.evaluate("fetch('/api/health')")
    assert (later, len(sockets)) == (["health"], 1), path
