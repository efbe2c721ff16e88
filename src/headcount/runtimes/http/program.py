"""The process of an `http` run: it sends the request and, after a 202, waits. Standard library only, to start fast."""

import json
import signal
import ssl
import time
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple, NoReturn
from urllib.parse import urlsplit

from headcount.runtimes.bridge.voice import read_order, report
from headcount.runtimes.http.addresses import Refused
from headcount.runtimes.http.exchange import MAX_REPLY_BYTES, Reply, Request, send
from headcount.runtimes.http.signing import signed_headers
from headcount.runtimes.supervisor.masking import Masker

CANCEL_PATIENCE_SEC = 10
_SHOWN_CHARS = 2000
_QUOTED_CHARS = 300
_LONGEST_RETRY_SEC = 32 * 86400
_REFUSALS = {401: "auth_failed", 402: "quota_exhausted", 403: "auth_failed", 429: "rate_limited"}


class Order(NamedTuple):
    run_id: str
    agent_id: str
    method: str
    url: str
    headers: dict[str, str]
    body: str
    signing_secret: str
    timeout_sec: float
    deadline_sec: float
    status_url: str
    status_interval_sec: float
    cancel_url: str
    private_networks: list[str]
    secrets: list[str]
    # Exists once the agent has reported back.
    dismissed_file: str


class Stopped(BaseException):
    """The supervisor is ending the run."""


class Failed(Exception):
    """`code` is an ErrorCode."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Call:
    def __init__(self, order: Order) -> None:
        self._order = order

    def see_through(self) -> None:
        try:
            signal.signal(signal.SIGTERM, _stop)
            try:
                result = self._result()
            except Failed as failure:
                result = {"error": str(failure), "code": failure.code}
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        except Stopped:
            self._cancel("cancelled")
            return
        if result.get("code") == "timeout":
            self._cancel("timeout")
        report("result", **result)

    def _result(self) -> dict[str, Any]:
        order = self._order
        reply = self._send_and_show(order.run_id, order.method, order.url, order.body, order.timeout_sec)
        if reply.status == 202:
            return self._wait()
        if reply.is_cut and reply.status < 300 and reply.text.lstrip().startswith("{"):
            raise Failed("adapter_failed", f"The reply is over {MAX_REPLY_BYTES:,} bytes, so its `status` is unknown.")
        if reply.is_cut:
            report("problem", message=f"Only the first {MAX_REPLY_BYTES:,} bytes of the reply were read.")
        if 200 <= reply.status < 300:
            return self._conclusion(_object_in(reply))
        answered = f"{_host_of(order.url)} answered {reply.status}."
        if 300 <= reply.status < 400:
            raise Failed("setup_failed", f"{answered} Redirects are not followed, so set `url` to the final address.")
        error = f"{answered} {self._excerpt(reply.text, _QUOTED_CHARS)}".strip()
        # By the status alone: a service's page may have any words in it.
        code = "provider_unavailable" if reply.status >= 500 else _REFUSALS.get(reply.status, "adapter_failed")
        return {"error": error, "code": code, "resets_in_sec": seconds_until(reply.retry_after)}

    def _wait(self) -> dict[str, Any]:
        order = self._order
        deadline, asked, last_problem = time.monotonic() + order.deadline_sec, 0, ""
        while (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, order.status_interval_sec) if order.status_url else left)
            if not order.status_url:
                continue
            asked += 1
            try:
                if result := self._ask_status(asked):
                    return result
            except Failed as failure:
                # The work may well be going on, so only the deadline ends the run.
                if str(failure) != last_problem:
                    report("problem", message=f"The status is unknown. {failure}")
                last_problem = str(failure)
        raise Failed("timeout", f"The agent accepted the run, but did not report back in {order.deadline_sec:g} s.")

    def _ask_status(self, number: int) -> dict[str, Any] | None:
        order = self._order
        reply = self._send(f"{order.run_id}_status_{number}", "GET", order.status_url, "", order.timeout_sec)
        answered = f"{_host_of(order.status_url)} answered {reply.status}"
        if reply.status in (404, 410):
            return {"error": f"{answered} when asked about the run, so it has lost it.", "code": "adapter_failed"}
        said = _object_in(reply) if 200 <= reply.status < 300 else {}
        if said.get("status") in ("succeeded", "failed"):
            return self._conclusion(said)
        if said.get("status") in ("queued", "running"):
            return None
        raise Failed("adapter_failed", f"{answered}, with no `status` of queued, running, succeeded or failed.")

    def _conclusion(self, said: dict[str, Any]) -> dict[str, Any]:
        summary, error = (text if isinstance(text := said.get(key), str) else "" for key in ("summary", "error"))
        result = {"text": self._excerpt(summary, 16_000) or None}
        if said.get("status") not in ("failed", "error") and not (error and said.get("status") != "succeeded"):
            return result
        return result | {
            "error": self._excerpt(error, 900) or "The agent said that it failed.",
            "code": "adapter_failed",
        }

    def _cancel(self, reason: str) -> None:
        order = self._order
        if order.cancel_url and not Path(order.dismissed_file).exists():
            body = json.dumps({"runId": order.run_id, "agentId": order.agent_id, "reason": reason})
            seconds = min(order.timeout_sec, CANCEL_PATIENCE_SEC)
            with suppress(Failed):
                self._send_and_show(f"{order.run_id}_cancel", "POST", order.cancel_url, body, seconds)

    def _send_and_show(self, message_id: str, method: str, url: str, body: str, seconds: float) -> Reply:
        # A query string often holds a credential.
        report("tool_call", id=message_id, name=method, input={"url": url.partition("?")[0]})
        try:
            reply = self._send(message_id, method, url, body, seconds)
        except Failed as failure:
            report("tool_result", id=message_id, output=str(failure), is_error=True)
            raise
        shown = f"{reply.status} {self._excerpt(reply.text, _SHOWN_CHARS)}".strip()
        report("tool_result", id=message_id, output=shown, is_error=reply.status >= 300)
        return reply

    def _send(self, message_id: str, method: str, url: str, body: str, seconds: float) -> Reply:
        order, host = self._order, _host_of(url)
        headers = order.headers | signed_headers(order.signing_secret, message_id, body.encode())
        try:
            return send(Request(method, url, headers, body.encode()), seconds, order.private_networks)
        except Refused as refusal:
            raise Failed("setup_failed", str(refusal)) from None
        except TimeoutError:
            raise Failed("timeout", f"{host} did not answer within {seconds * 1000:g} ms.") from None
        except ssl.SSLCertVerificationError as error:
            raise Failed("setup_failed", f"The certificate of {host} is not trusted: {error.verify_message}") from None
        except OSError as error:
            raise Failed("provider_unavailable", f"Cannot reach {host}: {error.strerror or error}.") from None
        except HTTPException as error:
            raise Failed("adapter_failed", f"{host} gave no valid HTTP reply ({type(error).__name__}).") from None

    def _excerpt(self, text: str, chars: int) -> str:
        """Masked here, because the supervisor would not know a secret that has been cut in two."""
        shown = Masker(self._order.secrets).feed(text[:chars], last=len(text) <= chars)
        return shown.replace("\0", "").encode(errors="replace").decode().strip()


def seconds_until(retry_after: str) -> float | None:
    """The header gives either seconds or a date."""
    try:
        if retry_after.strip().isdecimal():
            return min(int(retry_after), _LONGEST_RETRY_SEC)
        moment = parsedate_to_datetime(retry_after)
        left = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)
    except (ValueError, OverflowError):
        return None
    return min(max(left.total_seconds(), 0), _LONGEST_RETRY_SEC)


def _object_in(reply: Reply) -> dict[str, Any]:
    try:
        said = json.loads(reply.text)
    except (ValueError, RecursionError):
        return {}
    return said if isinstance(said, dict) else {}


def _host_of(url: str) -> str:
    """Colleagues can read a run's error, and the rest of a webhook's URL may be its only protection."""
    return urlsplit(url).netloc


def _stop(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Stopped


if __name__ == "__main__":
    Call(Order(**read_order())).see_through()
