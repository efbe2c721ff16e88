"""Finds and starts the browser for the tests. `python -m tests.support.chromium` installs one if there is none."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.waiting import PATIENCE_SECONDS

USUAL_PLACES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/usr/bin/chromium",
    "/opt/google/chrome/chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)

FLAGS = (
    "--headless",
    "--remote-debugging-port=0",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-gpu",
    "--disable-software-rasterizer",
    # Each test's window would otherwise start two more renderers to draw a toolbar that nobody sees.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,"
    "PreloadTopChromeWebUI,SpareRendererForSitePerProcess",
    "--disable-quic",
    "--disable-sync",
    "--disable-extensions",
    "--disable-dev-shm-usage",
    "--disable-component-update",
    "--disable-background-networking",
    # A test may have two pages open, and both must keep running.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-back-forward-cache",
    "--password-store=basic",
    "--use-mock-keychain",
    "--force-color-profile=srgb",
    "--hide-scrollbars",
    # Without a screen Chromium finds no mouse, and `@media (hover: hover)` would never match.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    # No name resolves, so nothing that a page or the browser asks for leaves this machine.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
)


def find_chromium():
    if chosen := os.environ.get("HEADCOUNT_CHROMIUM"):
        if not (path := shutil.which(chosen)):
            raise RuntimeError(f"HEADCOUNT_CHROMIUM is set to {chosen}, which is not a program.")
        return path
    if path := next(filter(None, map(shutil.which, USUAL_PLACES)), None):
        return path
    with sync_playwright() as playwright:
        return shutil.which(playwright.chromium.executable_path)


@contextmanager
def running_chromium(folder: Path):
    """Yields the address at which Playwright connects to it."""
    program = find_chromium()
    assert program, "No Chromium was found. scripts/test installs one, or HEADCOUNT_CHROMIUM can name yours."
    # As root, Chromium does not start with its sandbox.
    flags = [*FLAGS, f"--user-data-dir={folder}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    log, announcement = folder / "log", folder / "DevToolsActivePort"
    with log.open("w") as output:
        process = subprocess.Popen([program, *flags, "about:blank"], stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (announcement.exists() and len(lines := announcement.read_text().split()) == 2):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{program} did not start:\n{log.read_text()}")
            time.sleep(0.02)
        port, path = lines
        yield f"ws://127.0.0.1:{port}{path}"
    finally:
        process.terminate()
        process.wait()


def install_chromium():
    """Playwright's build, or else Debian's."""
    is_root = os.geteuid() == 0
    download = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    if subprocess.run(download).returncode == 0:
        if is_root:
            subprocess.run([sys.executable, "-m", "playwright", "install-deps", "chromium"])
    elif is_root and shutil.which("apt-get"):
        env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], env=env)
        subprocess.run(["apt-get", "install", "-qq", "--no-install-recommends", "chromium"], env=env)


if __name__ == "__main__" and not find_chromium():
    install_chromium()
    if not find_chromium():
        sys.exit("Could not install Chromium. Install it or Chrome, and if need be name it in HEADCOUNT_CHROMIUM.")
