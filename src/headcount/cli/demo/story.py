"""Tells the demo's story as it happens, from the activity feed, and sees that an interrupted one is finished."""

import shlex
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path

from headcount.base.money import format_dollars
from headcount.cli.client import feed
from headcount.cli.client.api import Json
from headcount.cli.hints import things_to_try
from headcount.cli.output import tables, words
from headcount.cli.output.activity import print_entry
from headcount.cli.session import Session

_CLOSED = ("done", "cancelled")
_LEFT_OUT = ("heartbeat.queued", "issue.checked_out")


def tell(cli: Session, moved_at: datetime | None) -> None:
    """`moved_at` is when the server started, if it did so at another address than last time."""
    # The app's button sends the same key.
    company = cli.api.post("/sample-company", {"idempotencyKey": "sample"})
    task = cli.api.get(f"/issues/{company['issuePrefix']}-1")
    story = _Story(cli, cli.names.company(company["id"]), task)
    is_repeat = bool(company.get("deduplicated"))
    if is_repeat and task["status"] in _CLOSED:
        cli.out.title("The demo has already run, so nothing was added.")
    else:
        story.introduce(is_repeat)
        if moved_at:
            story.cancel_runs_from_before(moved_at)
        story.follow()
        # Only what an earlier start left is taken up. A failure or a cancel during this one stands.
        if is_repeat and story.wake_whoever_is_next():
            story.follow()
    story.sum_up(cli.home.sample_repository(company["issuePrefix"]))


class _Story:
    def __init__(self, cli: Session, company: Json, task: Json) -> None:
        self._cli = cli
        self._company = company
        self._task = task
        self._path = f"/companies/{company['id']}"
        self._cursor = 0

    def introduce(self, is_repeat: bool) -> None:
        self._cli.out.title(f"{self._company['name']}: a CEO, a CTO and an engineer")
        self._cli.out.say("The agents are scripts. Their work is real, and its cost is simulated.")
        if is_repeat:
            self._cli.out.say("The story did not finish last time. Here it is so far, and then the rest.")
        self._cli.out.say()

    def cancel_runs_from_before(self, moved_at: datetime) -> None:
        """They outlived a killed server, and would spend a minute calling its old address."""
        for run in self._runs():
            if run["status"] == "running" and datetime.fromisoformat(run["startedAt"]) < moved_at:
                self._cli.api.post(f"/heartbeat-runs/{run['id']}/cancel")

    def follow(self) -> None:
        """Until nothing of the story is running or queued, and all that has happened is told."""
        company_id = self._company["id"]
        with closing(feed.frames(self._cli.api, company_id, self._cursor)) as frames:
            entries = (frame["payload"] for frame in frames if frame["type"] == "activity.logged")
            while self._is_moving():
                self._tell_until_a_run_ends(entries)
            latest = feed.latest_cursor(self._cli.api, company_id)
            while self._cursor < latest:
                self._tell(next(entries))

    def _is_moving(self) -> bool:
        while True:
            runs = self._runs()
            if any(not run["finishedAt"] for run in runs):
                return True
            if not any(run["live"] for run in runs):
                return False
            # A cancelled run's processes take a moment to go, and the feed does not say when they have.
            time.sleep(0.1)

    def _tell_until_a_run_ends(self, entries: Iterator[Json]) -> None:
        for entry in entries:
            self._tell(entry)
            if entry["details"].get("finishedAt"):
                return

    def _tell(self, entry: Json) -> None:
        self._cursor = entry["seq"]
        if entry["issueId"] and entry["action"] not in _LEFT_OUT:
            print_entry(self._cli, entry, quote_comment=True)

    def wake_whoever_is_next(self) -> bool:
        """The server carries on an interrupted run by itself, but not one that failed while it was away."""
        for issue in self._issues()[::-1]:
            if issue["status"] not in _CLOSED and (agent_id := issue["reviewerAgentId"] or issue["assigneeAgentId"]):
                wake = {"reason": "Finish the demo.", "payload": {"issueId": issue["id"]}}
                self._cli.api.post(f"/agents/{agent_id}/wakeup", wake)
                return True
        return False

    def _issues(self) -> list[Json]:
        """The task, then its subtask."""
        query = {"parentId": self._task["id"], "sortField": "created", "sortDir": "asc", "limit": 1}
        return [self._cli.api.get(f"/issues/{self._task['id']}"), *self._cli.api.get(f"{self._path}/issues", **query)]

    def _runs(self) -> list[Json]:
        """Oldest first, and from one reading, so that a hand-over cannot fall between two."""
        runs = list(self._cli.api.every(f"{self._path}/heartbeat-runs"))
        issue_ids = {issue["id"] for issue in self._issues()}
        return [run for run in reversed(runs) if run["issueId"] in issue_ids]

    def sum_up(self, repository: Path) -> None:
        cli, task = self._cli, self._issues()[0]
        cost = cli.api.get(f"/issues/{task['id']}/cost-summary")
        total, simulated = format_dollars(cost["costMicros"]), format_dollars(cost["simulatedMicros"])
        cli.out.heading(f'{task["identifier"]} "{task["title"]}" is {words.spoken(task["status"])}.')
        tables.print_runs(cli, self._runs())
        label = " of simulated cost" if total == simulated else f", of which {simulated} is simulated cost"
        cli.out.say(f"{words.counted(cost['runCount'], 'run')} and {total}{label}: the scripts call no model.")
        if task["status"] not in _CLOSED:
            cli.out.say("The story stopped before its end. `headcount inbox` says why; the next --demo tries again.")
        which = "" if len(cli.names.companies) == 1 else f" --company {self._company['issuePrefix']}"
        commands = [f"issue show {task['identifier']}", f"org{which}", f"cost by agent{which}", f"activity{which}"]
        cli.out.raw(f"\n{things_to_try(cli.home, commands)}\n  git -C {shlex.quote(str(repository))} show\n")
        cli.out.raw("\nThe server is still running. Ctrl-C stops it.\n")
