"""Measures the web app in real Chromium: the weight of its first page, and how smoothly its longest lists scroll.

    scripts/setup --dev && .venv/bin/python -m bench.web_app

Exits with 1 if a target is missed. Run it on an otherwise idle machine.
"""

import gzip
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Locator, Page, sync_playwright

from bench.targets import Figure, Instance, report
from tests.support.chromium import running_chromium

TASKS = 10_000
# A million lines of 50 bytes.
WRITE_LOG = "seq -f 'line %044.0f' 1000000; echo the end"
# One frame at 60 Hz, with room for the timer's jitter.
FRAME_MS = 17.5

_SCROLL = """async (scroller) => {
    scroller.scrollTop = 0;
    const times = [];
    for (let frame = 0; frame <= 600; frame++) {
        times.push(await new Promise(requestAnimationFrame));
        scroller.scrollTop += 60;
    }
    if (scroller.scrollTop < 30_000) throw new Error("It did not scroll");
    return times.slice(1).map((time, index) => time - times[index]);
}"""


def seed(instance: Instance) -> str:
    """Returns the id of the run with the long log."""
    company = f"/companies/{instance.call('POST', '/companies', name='Bench')['id']}"
    for number in range(1, TASKS + 1):
        instance.call("POST", f"{company}/issues", title=f"Task number {number}")
    config = {"command": "/bin/sh", "args": ["-c", WRITE_LOG]}
    agent = instance.call("POST", f"{company}/agents", name="Agent", adapterConfig=config)
    run = instance.call("POST", f"/agents/{agent['id']}/wakeup")
    while instance.call("GET", f"{company}/live-runs"):
        time.sleep(0.1)
    return run["id"]


def first_page(page: Page, link: str) -> list[Figure]:
    responses = []
    page.on("response", lambda response: responses.append(response))
    page.goto(link, wait_until="networkidle")
    page.get_by_text("Nothing needs you").wait_for()
    scripts = sum(len(gzip.compress(each.body())) for each in responses if each.url.endswith(".js"))
    calls = [each for each in responses if "/api/" in each.url and not each.url.endswith(link)]
    return [("Home: gzipped JavaScript", scripts / 1000, 250, "KB"), ("Home: API calls", len(calls), 6, "")]


def scrolling(name: str, scroller: Locator) -> list[Figure]:
    frames = scroller.evaluate(_SCROLL)
    return [
        (f"{name}: frame, median", statistics.median(frames), FRAME_MS, "ms"),
        (f"{name}: frame, 95th percentile", statistics.quantiles(frames, n=20)[-1], 2 * FRAME_MS, "ms"),
    ]


def measure(page: Page, instance: Instance, run_id: str) -> list[Figure]:
    figures = first_page(page, instance.call("POST", "/auth/sign-in-links")["path"])

    page.goto("/BEN/tasks")
    tasks = page.get_by_role("list", name="Tasks").locator("..")
    while not page.get_by_text(f"{TASKS:,} tasks").is_visible():
        tasks.evaluate("(scroller) => scroller.scrollTo(0, scroller.scrollHeight)")
        page.wait_for_timeout(50)
    figures += scrolling("10,000 tasks", tasks)

    began = time.perf_counter()
    page.goto(f"/BEN/runs/{run_id}")
    log = page.get_by_role("region", name="Log")
    log.get_by_text("the end").wait_for()
    figures.append(("50 MB log: open at its end", time.perf_counter() - began, None, "s"))
    return figures + scrolling("50 MB log", log)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        instance = Instance(Path(folder))
        profile = Path(folder, "chromium")
        profile.mkdir()
        with instance.running(), running_chromium(profile) as address, sync_playwright() as playwright:
            run_id = seed(instance)
            browser = playwright.chromium.connect_over_cdp(address)
            size = {"width": 1280, "height": 800}
            page = browser.new_page(base_url=f"http://127.0.0.1:{instance.port}", viewport=size)
            return report(measure(page, instance, run_id))


if __name__ == "__main__":
    sys.exit(main())
