import re
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from headcount import __version__
from headcount.runtimes import environment, templates
from headcount.runtimes.bridge.launch import bridged
from headcount.runtimes.contract import (
    Adapter,
    Capabilities,
    Check,
    Event,
    Invocation,
    RuntimeReport,
    SetupError,
    Started,
)
from headcount.runtimes.gateway import EVERY_PROVIDER
from headcount.runtimes.http import addresses, program, signing
from headcount.runtimes.http.config import RUN_ID, HttpConfig
from headcount.runtimes.local import follow_transcript
from headcount.runtimes.reporting import TakesReports
from headcount.runtimes.stream import Notes, StreamTranscript
from headcount.runtimes.supervisor import follower
from headcount.runtimes.supervisor.launcher import Launcher, LaunchError
from headcount.runtimes.supervisor.protocol import Launch

_DISMISSED = "dismissed"
_NO_URL = "No URL is set. Set `url` in the agent's adapter config."
_OUR_HEADERS = {"Content-Type": "application/json", "User-Agent": f"Headcount/{__version__}"}
_CREDENTIAL = re.compile("auth|cookie|key|token|secret|pass", re.IGNORECASE)


class HttpAdapter(Adapter[HttpConfig], TakesReports):
    name = "http"
    label = "HTTP service"
    capabilities = Capabilities(remote=True, gateway_providers=EVERY_PROVIDER)
    config_type = HttpConfig

    async def invoke(self, invocation: Invocation[HttpConfig], launcher: Launcher) -> Started:
        order = _order(invocation)
        launch = Launch(
            argv=[],
            cwd=str(invocation.run_dir.absolute()),
            env=environment.inherited(),
            secrets=tuple(order.secrets),
            # The program keeps the limits itself, and then has the cancel URL to call. This is in case it does not.
            timeout_sec=2 * order.timeout_sec + order.deadline_sec + 60,
            grace_sec=program.CANCEL_PATIENCE_SEC + 5,
        )
        try:
            pid = await launcher.launch(invocation.run_dir, bridged(launch, program.__name__, order._asdict()))
        except (LaunchError, OSError) as error:
            raise SetupError(str(error)) from error
        return Started(f"{order.method} to {urlsplit(order.url).netloc}", pid)

    def follow(self, run_dir: Path) -> AsyncIterator[list[Event]]:
        advice = "Check the credentials in the agent's `headers`, and its signing secret."
        return follow_transcript(run_dir, StreamTranscript(Notes(sign_in=advice)))

    async def cancel(self, run_dir: Path) -> None:
        await follower.stop(run_dir, "cancelled")

    async def dismiss(self, run_dir: Path) -> None:
        with suppress(OSError):
            (run_dir / _DISMISSED).touch()
        await self.cancel(run_dir)

    async def test_runtime(self, config: HttpConfig) -> RuntimeReport:
        """It sends nothing, since any request would be taken for a run."""
        checks = [check for name, url in config.urls().items() if (check := _address_check(name, url))]
        if config.url:
            checks.append(Check("url_set", "info", "Only a run shows whether the service answers."))
        else:
            checks.append(Check("url_missing", "error", _NO_URL))
        if not config.signing_secret:
            hint = "`headcount agent signing-secret NAME` makes one."
            checks.append(Check("no_signing_secret", "info", "With no signing secret, it cannot verify us.", hint))
        levels = {check.level for check in checks}
        return RuntimeReport(
            adapter_type=self.name,
            status="fail" if "error" in levels else "warn" if "warn" in levels else "pass",
            installed=True,
            checks=checks,
        )


def _address_check(name: str, url: str) -> Check | None:
    host = urlsplit(url).hostname or ""
    try:
        verdict = addresses.judge(host)
    except ValueError:
        # A name is judged by what it resolves to when a request is made.
        return None
    if verdict == "forbidden":
        return Check("address_refused", "error", f"`{name}` names a link-local, metadata or otherwise special address.")
    if verdict == "private":
        hint = f"The server must have been started with `--allow-private {host}`, or a network that holds it."
        return Check("address_private", "warn", f"`{name}` names a private address.", hint)
    return None


def _order(invocation: Invocation[HttpConfig]) -> program.Order:
    config, env = invocation.config, invocation.env
    if not config.url:
        raise SetupError(_NO_URL)
    run_id = env["PAPERCLIP_RUN_ID"]
    ours = {
        "runId": run_id,
        "agentId": env["PAPERCLIP_AGENT_ID"],
        "context": invocation.facts.get("context", {}),
        "apiUrl": config.api_url.rstrip("/") or env["PAPERCLIP_API_URL"],
        "apiKey": env["PAPERCLIP_API_KEY"],
    }
    if invocation.gateway:
        ours["modelEnv"] = replace(invocation.gateway, api_url=ours["apiUrl"]).variables
    body = templates.render_json(config.payload_template, {**invocation.facts, **ours}, "payloadTemplate") | ours
    headers = _headers(config)
    if "TRACEPARENT" in env and "traceparent" not in map(str.lower, headers):
        headers["traceparent"] = env["TRACEPARENT"]
    return program.Order(
        run_id=run_id,
        agent_id=ours["agentId"],
        method=config.method,
        url=config.url.replace(RUN_ID, run_id),
        headers=headers,
        body=msgspec.json.encode(body).decode(),
        signing_secret=config.signing_secret.strip() or signing.new_secret(),
        timeout_sec=config.timeout_ms / 1000,
        deadline_sec=config.deadline_sec,
        status_url=config.status_url.replace(RUN_ID, run_id),
        status_interval_sec=config.status_interval_sec,
        cancel_url=config.cancel_url.replace(RUN_ID, run_id),
        private_networks=list(invocation.private_networks),
        secrets=[*invocation.secrets, *credentials_in(headers)],
        dismissed_file=str(invocation.run_dir.absolute() / _DISMISSED),
    )


def credentials_in(headers: dict[str, str]) -> list[str]:
    credentials = [value.strip() for name, value in headers.items() if _CREDENTIAL.search(name)]
    # A service that refuses "Bearer abc" is likely to quote only the abc.
    return [*credentials, *(value.rpartition(" ")[2] for value in credentials)]


def _headers(config: HttpConfig) -> dict[str, str]:
    # A secret that was read from a file often ends in a line break.
    theirs = {name: value.strip() for name, value in config.headers.items()}
    for name, value in theirs.items():
        if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
            raise SetupError(f"The value of the header {name} holds a line break or another control character.")
    replaced = {name.lower() for name in theirs}
    return {name: value for name, value in _OUR_HEADERS.items() if name.lower() not in replaced} | theirs
