"""Real Chromium against the test's own server. A page starts blank: set the company up, then `page.goto("/")`."""

import os
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect

from headcount.runtimes.registry import ADAPTERS
from headcount.server.web.files import build_folder
from tests.support.browser import Errors
from tests.support.chromium import running_chromium
from tests.support.claude import claude_command
from tests.support.clock import RunningClock

PATIENCE_MILLISECONDS = 30_000

DEVICES = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True},
}

expect.set_options(timeout=PATIENCE_MILLISECONDS)


@pytest.fixture
def clock():
    """The app says "2 minutes ago" by the browser's clock, so the server must keep the same time."""
    return RunningClock()


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """One browser for each test process. Each test has its own event loop, and so its own connection to it."""
    with running_chromium(tmp_path_factory.mktemp("chromium")) as address, pytest.MonkeyPatch.context() as patch:
        # Playwright's driver starts again for each connection.
        patch.setenv("NODE_COMPILE_CACHE", str(tmp_path_factory.mktemp("node-cache")))
        yield address


@pytest.fixture
async def open_page(chromium, server, settings):
    """Opens a page with cookies and storage of its own. Any error in it fails the test."""
    assert (build_folder() / "index.html").exists(), f"There is no app in {build_folder()}. scripts/setup builds it."
    watched = []
    async with async_playwright() as playwright, AsyncExitStack() as opened:
        browser = await opened.enter_async_context(await playwright.chromium.connect_over_cdp(chromium))

        async def open_one(device="desktop", *, signed_in=True):
            context = await browser.new_context(
                base_url=server.url, locale="en-US", timezone_id="UTC", **DEVICES[device]
            )
            await opened.enter_async_context(context)
            context.set_default_timeout(PATIENCE_MILLISECONDS)
            watched.append(errors := Errors())
            await errors.watch(context)
            if signed_in:
                await context.request.get(await server.sign_in_link(settings.home.owner_token()), max_redirects=0)
            page = await context.new_page()
            page.is_phone, page.errors, page.allow_errors = device == "phone", errors, errors.allow
            return page

        yield open_one
        unexpected = [error for errors in watched for error in errors.unexpected]
    if unexpected:
        pytest.fail("The browser reported errors:\n" + "\n".join(unexpected), pytrace=False)


@pytest.fixture(params=DEVICES)
async def page(request, open_page):
    return await open_page(request.param)


@pytest.fixture
async def desktop_page(open_page):
    return await open_page()


@pytest.fixture
async def signed_out_page(open_page):
    page = await open_page(signed_in=False)
    # That is how the app learns that nobody is signed in.
    page.allow_errors("status of 401")
    return page


@pytest.fixture
def programs(monkeypatch, tmp_path):
    """The wizard and the set-up run the agent programs on the server's PATH, so it leads only to those put here."""
    claude_command()
    folder = tmp_path / "bin"
    folder.mkdir()
    names = {getattr(adapter.config_type(), "command", "") for adapter in ADAPTERS.values()} - {""}
    others = [each for each in os.get_exec_path() if not any(Path(each, name).exists() for name in names)]
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder), *others]))
    monkeypatch.setenv("HOME", str(tmp_path))
    return folder
