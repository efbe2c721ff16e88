"""What the browser tests check on any page."""

import os
import re
from functools import cache
from pathlib import Path

import pytest

AXE = Path(__file__).parents[2] / "ui" / "node_modules" / "axe-core" / "axe.min.js"

# For a scenario that is not its page's main action: the phone's turn comes only under `--all`.
phone_is_slow = pytest.mark.parametrize(
    "page", ["desktop", pytest.param("phone", marks=pytest.mark.slow)], indirect=True
)

_REPORT_POLICY_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`Content Security Policy: ${event.effectiveDirective} blocked ${event.blockedURI}`))"""

# Colours and positions are wrong while something fades in. Spinners never finish, so they are not waited for.
_SETTLE = """async () => {
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    await document.fonts.ready;
    const ending = document.getAnimations().filter((each) => each.effect.getComputedTiming().endTime !== Infinity);
    await Promise.allSettled(ending.filter((each) => each.playState === "running").map((each) => each.finished));
}"""


class Errors:
    """The console errors, uncaught exceptions and policy violations of all the pages in one browser context."""

    def __init__(self):
        self._seen = []
        self._allowed = []

    async def watch(self, context):
        await context.add_init_script(_REPORT_POLICY_VIOLATIONS)
        context.on("console", self._on_console)
        context.on("weberror", lambda event: self._seen.append(f"Uncaught {event.error.stack or event.error}"))

    def _on_console(self, message):
        if message.type == "error":
            self._seen.append(f"{message.text} ({message.location.get('url')})")

    def allow(self, pattern):
        """A regular expression, searched for in the message and its address. It also excuses earlier errors."""
        self._allowed.append(pattern)

    @property
    def unexpected(self):
        return [error for error in self._seen if not any(re.search(pattern, error) for pattern in self._allowed)]


async def check_accessibility(page):
    """Fails on what axe rates as serious or critical."""
    await page.evaluate(_SETTLE)
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(f"() => {{ {_axe_source()}\n}}")
    violations = await page.evaluate(
        "async () => (await axe.run({ resultTypes: ['violations'], preload: false })).violations"
    )
    findings = [
        f"{rule['id']}: {rule['help']}\n  {node['target']} {node['html'][:300]}\n  {node.get('failureSummary', '')}"
        for rule in violations
        for node in rule["nodes"]
        if node["impact"] in ("serious", "critical")
    ]
    if findings:
        raise AssertionError(f"{page.url} is not accessible:\n" + "\n".join(findings))


@cache
def _axe_source():
    return AXE.read_text()


async def screenshot(page, name):
    """Writes NAME-SIZE-THEME.png in both themes, if HEADCOUNT_SCREENSHOTS names a folder."""
    if not (folder := os.environ.get("HEADCOUNT_SCREENSHOTS")):
        return
    was_dark = await page.evaluate("matchMedia('(prefers-color-scheme: dark)').matches")
    for theme in ("light", "dark") if was_dark else ("dark", "light"):
        await page.emulate_media(color_scheme=theme)
        await page.evaluate(_SETTLE)
        await page.screenshot(path=Path(folder, f"{name}-{'phone' if page.is_phone else 'desktop'}-{theme}.png"))
