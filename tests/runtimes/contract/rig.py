"""One agent on a real runtime, in a real company, and the books that are kept on it."""

import os
import shlex
from dataclasses import astuple
from datetime import datetime

from headcount.runtimes.registry import ADAPTERS
from tests.runtimes.contract import recordings
from tests.support.gateway import TOKENS, ledger
from tests.support.model_script import bash
from tests.support.waiting import until

# Some programs take a minute to start.
PATIENCE_SECONDS = 200


class Rig:
    def __init__(self, runtime, company, home, case):
        self.runtime, self.model, self.company, self.board = runtime, runtime.server, company, company.board
        self.can = ADAPTERS[runtime.adapter_type].capabilities
        self.config = runtime.config()
        self._home, self.case = home, case
        self._seen = set()
        self._calls_counted = 0

    async def hire(self, name="Ada", **config):
        self.agent = await self.company.agent(
            name, adapterType=self.runtime.adapter_type, adapterConfig=self.config | config
        )
        return self.agent

    async def next_run(self):
        """The id of the first run that the test has not had yet."""

        async def unseen():
            return [run["id"] for run in await self.company.runs() if run["id"] not in self._seen]

        run_id = (await until(unseen, "the next run"))[0]
        self._seen.add(run_id)
        return run_id

    async def ended(self, run_id=None):
        run_id = run_id or await self.next_run()

        async def over():
            run = await self.board.get(f"/heartbeat-runs/{run_id}")
            return run if run["finishedAt"] and not run["live"] else None

        run = await until(over, f"run {run_id} to end", PATIENCE_SECONDS)
        run["events"] = await self.board.get(f"/heartbeat-runs/{run_id}/events")
        return run

    async def settled(self, status="succeeded", error_code=None, *, run_id=None):
        """The next run, which must end so, and be charged exactly what was served since the last."""
        run = await self.ended(run_id)
        assert (run["status"], run["errorCode"]) == (status, error_code), (run["error"], run["stderrExcerpt"])
        calls, self._calls_counted = self.model.calls[self._calls_counted :], len(self.model.calls)
        served = [sum(astuple(call.tokens)[kind] for call in calls) for kind in range(4)]
        cost = sum(call.cost_micros for call in calls)
        if self.can.reports_usage and (status != "cancelled" or self.runtime.charges_cancelled_runs):
            assert [(run["usageJson"] or {}).get(name, 0) for name in TOKENS] == served
            # The server rounds each call up. A runtime that gives only a total is rounded once.
            entries = await ledger(self.company, runId=run["id"])
            listed = sum(entry["listMicros"] or 0 for entry in entries)
            assert cost - len(calls) < listed <= cost or listed == cost == 0
            paid_for = [entry for entry in entries if entry["billingType"] != "subscription_included"]
            assert run["costMicros"] == sum(entry["listMicros"] or 0 for entry in paid_for)
        if self.runtime.slow and os.environ.get("HEADCOUNT_RECORD"):
            recordings.save(self.runtime, f"{self.case}-{len(self._seen)}", self._home.run_dir(run["id"]), run)
        return run

    async def hold_seconds(self, clock):
        (hold,) = await self.board.get(f"{self.company.path}/holds")
        return (datetime.fromisoformat(hold["until"]) - clock.now).total_seconds()

    def billing(self, run):
        return {event["payload"]["billingType"] for event in run["events"] if event["eventType"] == "usage"}


def said(run, event_type):
    return [event["message"] for event in run["events"] if event["eventType"] == event_type]


def call_api(method, path, body):
    """As the built-in skill teaches it. The path passes through the shell, so it can name a variable."""
    headers = '-H "Authorization: Bearer $PAPERCLIP_API_KEY" -H "Content-Type: application/json"'
    return bash(f'curl -sS -X {method} {headers} "$PAPERCLIP_API_URL/api{path}" -d {shlex.quote(body)}')
