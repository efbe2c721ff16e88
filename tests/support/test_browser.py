"""The browser tests are worth only as much as their fixtures notice, so these try the fixtures on a tiny app."""

import pytest

from tests.browser.conftest import chromium, clock, open_page, page  # noqa: F401
from tests.support.browser import check_accessibility, screenshot
from tests.support.waiting import until

PAGE = """<!doctype html><html lang="en"><title>Tiny</title><link rel="icon" href="data:,">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<style nonce="__STYLE_NONCE__">h1 { font-size: 50px }</style><main><h1>Tiny</h1></main></html>"""


@pytest.fixture(autouse=True)
def tiny_app(tmp_path, monkeypatch):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "index.html").write_text(PAGE)
    monkeypatch.setenv("HEADCOUNT_UI_DIR", str(tmp_path / "app"))


@pytest.mark.slow
async def test_a_page_is_signed_in_and_may_write_and_listen(page, acme, tmp_path, monkeypatch):  # noqa: F811
    await page.goto("/")
    write = """async (path) => (await fetch(`/api${path}/issues`,
        { method: "POST", headers: { "X-Headcount-App": "1" }, body: '{"title": "Hi"}' })).status"""
    listen = """(path) => new Promise((resolve) => {
        new WebSocket(`ws://${location.host}/api${path}/events/ws?hello=true`).onmessage = (m) => resolve(m.data) })"""
    assert await page.evaluate(write, acme.path) == 201
    assert '"ready"' in await page.evaluate(listen, acme.path)
    assert await page.evaluate("getComputedStyle(document.querySelector('h1')).fontSize") == "50px"
    size = await page.evaluate("[innerWidth, matchMedia('(hover: hover)').matches]")
    assert size == ([390, False] if page.is_phone else [1280, True])
    await check_accessibility(page)

    monkeypatch.setenv("HEADCOUNT_SCREENSHOTS", str(tmp_path / "shots"))
    await screenshot(page, "tiny")
    assert len({shot.read_bytes() for shot in (tmp_path / "shots").iterdir()}) == 2


@pytest.mark.slow
async def test_errors_and_barriers_are_noticed(open_page):  # noqa: F811
    broken = await open_page()
    await broken.goto("/")
    causes = {
        "said so": "console.error('said so')",
        "Uncaught Error: thrown": "setTimeout(() => { throw new Error('thrown') })",
        "Content Security Policy": "document.head.append(Object.assign(document.createElement('script'), {text: '1'}))",
    }
    for report, cause in causes.items():
        await broken.evaluate(f"() => {{ {cause} }}")
        await until(lambda report=report: report in "".join(broken.errors.unexpected), report)
        broken.allow_errors(report)

    await broken.evaluate("document.querySelector('main').innerHTML += '<button id=nameless></button>'")
    with pytest.raises(AssertionError, match=r"(?s)button-name.*#nameless"):
        await check_accessibility(broken)
