"""What an agent does: find a task, take it, talk, hand it in."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, cast
from urllib.parse import quote
from uuid import uuid4

import httpx

from headcount.client.errors import ApiError, CheckoutConflict, CheckoutRefused, HeadcountError, RunEnded
from headcount.client.shapes import Agent, Comment, InboxIssue, Issue, ListedIssue, Status
from headcount.client.transport import Transport

# An issue, its id, or its identifier such as ACM-7.
IssueRef = str | ListedIssue


class Client:
    """One agent's connection, for one thread. It keeps trying for `patience` seconds while the server is away.

    Without arguments it reads PAPERCLIP_API_URL, PAPERCLIP_API_KEY and PAPERCLIP_RUN_ID.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        run_id: str | None = None,
        *,
        patience: float = 120,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        # The run that this client was started for. Without one, checkouts open external runs.
        self._given_run_id = run_id or (None if key else os.environ.get("PAPERCLIP_RUN_ID"))
        self._opened_run_id: str | None = None
        self._held: set[str] = set()
        self._was_stopped = False
        url, key = url or _variable("PAPERCLIP_API_URL", "url"), key or _variable("PAPERCLIP_API_KEY", "key")
        self._transport = Transport(url, key, patience, transport)

    @classmethod
    def for_request(cls, body: Mapping[str, Any]) -> Self:
        """For the run that a request of the `http` adapter announces. Take `body` from `verify`."""
        return cls(body["apiUrl"], body["apiKey"], body["runId"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    @property
    def run_id(self) -> str | None:
        return self._given_run_id or (self._opened_run_id if self._held else None)

    @cached_property
    def me(self) -> Agent:
        return cast(Agent, self.get("/agents/me"))

    def inbox(self) -> list[InboxIssue]:
        """The agent's open issues and the reviews asked of it, in the order to take them."""
        return cast(list[InboxIssue], self.get("/agents/me/inbox-lite"))

    def next_task(self, *, resume: bool = False) -> Issue | None:
        """Check out the first issue of the inbox that can be worked on now, if there is one."""
        for issue in self.inbox():
            is_new = issue["id"] not in self._held and issue["status"] in ("todo", "in_progress")
            awaits_subtasks = issue["status"] == "in_progress" and issue["openChildCount"]
            if is_new and issue["dependencyReady"] and not awaits_subtasks:
                try:
                    return self.check_out(issue, resume=resume)
                except CheckoutRefused:
                    continue
        return None

    def check_out(self, issue: IssueRef, expected: Sequence[Status] = ("todo",), *, resume: bool = False) -> Issue:
        """With `resume`, also one that this key holds already, as after a crash. Not for a key that is shared."""
        body = {"agentId": self.me["id"], "expectedStatuses": list(expected), "idempotencyKey": str(uuid4())}
        # An external run is left unnamed, so that a new one opens if it has ended.
        run_id = self._given_run_id or (self._transport.send("GET", "/cli-auth/me")["runId"] if resume else None)
        try:
            taken: Issue = self._transport.send("POST", f"{_path(issue)}/checkout", json=body, headers=_naming(run_id))
        except ApiError as error:
            if error.status not in (409, 422):
                raise
            kind = CheckoutConflict if error.code == "checkout_conflict" else CheckoutRefused
            raise kind(error.status, error.code, str(error), error.details) from None
        if taken["checkoutRunId"] != self._opened_run_id:
            self._held.clear()
        self._opened_run_id = taken["checkoutRunId"]
        self._held.add(taken["id"])
        self._was_stopped = False
        return taken

    def issue(self, issue: IssueRef) -> Issue:
        return cast(Issue, self.get(_path(issue)))

    def comments(self, issue: IssueRef, limit: int = 100) -> list[Comment]:
        """Newest first."""
        return cast(list[Comment], self.get(f"{_path(issue)}/comments", limit=limit))

    def comment(self, issue: IssueRef, body: str) -> Comment:
        return cast(Comment, self.create(f"{_path(issue)}/comments", body=body))

    def update(self, issue: IssueRef, *, comment: str | None = None, **fields: Any) -> Issue:
        """Change an issue, and comment in the same step. `fields` have the API's names, such as `status`."""

        def arrived() -> Issue | None:
            now = self.issue(issue)
            said = [each["body"] for each in self.comments(issue, 20) if each["authorAgentId"] == self.me["id"]]
            if comment:
                return now if said[:1] == [comment] and fields.get("status", now["status"]) == now["status"] else None
            return now if all(now.get(name) == value for name, value in fields.items()) else None

        body = fields | ({"comment": comment} if comment else {})
        return self._noting(self._send("PATCH", _path(issue), arrived, json=body))

    def release(self, issue: IssueRef) -> Issue:
        """Give an issue back, for its creator to place."""

        def arrived() -> Issue | None:
            now = self.issue(issue)
            return now if now["assigneeAgentId"] != self.me["id"] else None

        return self._noting(self._send("POST", f"{_path(issue)}/release", arrived, json={}))

    def create_issue(self, title: str, **fields: Any) -> Issue:
        """`fields` have the API's names, such as `description`, `parentId` and `assigneeAgentId`."""
        return cast(Issue, self.create(f"/companies/{self.me['companyId']}/issues", title=title, **fields))

    def report_cost(self, provider: str, model: str, cost_micros: int, **fields: Any) -> None:
        """In millionths of a dollar. `fields` have the API's names, such as `inputTokens` and `issueId`."""
        path = f"/companies/{self.me['companyId']}/cost-events"
        self.create(path, provider=provider, model=model, costMicros=cost_micros, **fields)

    def keep_alive(self) -> None:
        """Call this, or make any other request, at least every 15 minutes. Raises RunEnded if the run is over."""
        if self._was_stopped or (self.run_id and self.get("/cli-auth/me")["runId"] is None):
            self._held.clear()
            self._was_stopped = True
            raise RunEnded(401, "run_not_running", "The run has ended.")

    def finish(
        self, summary: str | None = None, *, error: str | None = None, retry_after_sec: int | None = None
    ) -> None:
        """End the run, as failed if there is an `error`. `retry_after_sec` says that the error is a rate limit."""
        if (run_id := self.run_id) is None:
            return

        def arrived() -> bool | None:
            try:
                return self.get("/cli-auth/me")["runId"] is None or None
            except RunEnded:
                return True

        status = "succeeded" if error is None and not retry_after_sec else "failed"
        report = {"status": status, "summary": summary, "error": error and error[:2000]}
        self._send(
            "POST", f"/heartbeat-runs/{run_id}/finish", arrived, json=report | {"retryAfterSec": retry_after_sec}
        )
        self._held.clear()

    def get(self, path: str, **query: Any) -> Any:
        """Any read. `path` is what follows /api."""
        return self._send("GET", path, params=query or None)

    def create(self, path: str, /, **body: Any) -> Any:
        """Any create. It happens once, however often it has to be sent."""
        return self._send("POST", path, json={"idempotencyKey": str(uuid4())} | body)

    def _send(self, method: str, path: str, arrived: Callable[[], Any] | None = None, **options: Any) -> Any:
        try:
            return self._transport.send(method, path, arrived=arrived, headers=_naming(self.run_id), **options)
        except RunEnded:
            self._held.clear()
            self._was_stopped = True
            raise

    def _noting(self, issue: Issue) -> Issue:
        if issue["checkoutRunId"] != self._opened_run_id:
            self._held.discard(issue["id"])
        return issue


def _naming(run_id: str | None) -> dict[str, str]:
    return {"X-Paperclip-Run-Id": run_id} if run_id else {}


def _path(issue: IssueRef) -> str:
    return f"/issues/{quote(issue if isinstance(issue, str) else issue['id'], safe='')}"


def _variable(name: str, argument: str) -> str:
    if value := os.environ.get(name):
        return value
    raise HeadcountError(f"Set {name}, or pass `{argument}`.")
