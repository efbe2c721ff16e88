"""One seeded night in a company, with the promises checked after every step."""

import random
from collections import Counter
from contextlib import suppress
from datetime import timedelta

from headcount.engine import why
from headcount.engine.doctor import promises
from headcount.runtimes.contract import Outcome, Usage
from tests.simulation import cast
from tests.simulation.machine import Crash

COMPANY_CAP, AGENT_CAP = 4, 2
ROUNDS_TO_SETTLE = 150
# These allow for the time that a loop takes, so they are judged only when the loops have had their turn.
NEED_TIME = {"wakes_are_served", "nothing_stalls", "queue_moves", "ended_runs_stop"}
MAY_WAIT = {"blockers", "subtasks", "closed", "backlog"}


class Simulation:
    def __init__(self, seed, machine, board, clock):
        self.random = random.Random(seed)
        self.machine, self.board, self.clock = machine, board, clock
        self.trace = []
        self.issues, self.comments, self.paused = [], [], set()
        self._just_started = []
        machine.adapter.on_start = self._just_started.append

    async def found(self):
        company = await self.board.post("/companies", name="Acme")
        self.company_id, self.company = company["id"], f"/companies/{company['id']}"
        await self.board.patch(self.company, maxConcurrentRuns=COMPANY_CAP, maxRunsWithoutProgress=4, runAllowance=15)
        self.project = (await self.board.post(f"{self.company}/projects", name="Site"))["id"]
        self.agents = []
        timers = [{}, {}, {}, {"enabled": True, "intervalSec": 60}, {"enabled": True, "wakeOnDemand": False}]
        for number, (manager, timer) in enumerate(zip([None, 0, 1, 1, 1], timers, strict=True)):
            agent = await self.board.post(
                f"{self.company}/agents",
                name=f"Agent {number}",
                role="engineer",
                adapterType="scripted",
                reportsTo=None if manager is None else self.agents[manager],
                runtimeConfig={"heartbeat": {"maxConcurrentRuns": AGENT_CAP, **timer}, "account": f"Plan {number % 2}"},
            )
            self.agents.append(agent["id"])
        self.chatterer = self.agents[2]
        for agent in [*self.agents, self.agents[3]]:
            await self.call(self.board, "POST", f"{self.company}/issues", {"title": "First", "assigneeAgentId": agent})

    def any_issue(self):
        return self.random.choice(self.issues)

    def alive(self):
        return [each for each in self.machine.adapter.processes.values() if not each.exited]

    async def call(self, api, method, path, body):
        has_ended = api is not self.board and not await self._is_running(api.token)
        armed = self.machine.database.fuse
        if has_ended and armed == (0, "outage"):
            # It would meet the record of the refusal, and a 503 would not show whether the token was refused.
            armed = self.machine.database.fuse = None
        self.trace.append(f"{'board' if api is self.board else 'agent'}: {method} {path} {body}")
        response = await api.send(method, path, body)
        self.trace[-1] += f" -> {response.status_code}"
        assert response.status_code < 500 or (armed and response.status_code == 503), response.text
        assert not has_ended or response.status_code == 401, "The token of an ended run was accepted"
        if response.status_code == 201:
            (self.comments if path.endswith("/comments") else self.issues).append(response.json()["id"])

    async def _is_running(self, token):
        (process,) = (each for each in self.machine.adapter.processes.values() if each.api_key == token)
        return await self.machine.reader().value("SELECT status = 'running' FROM runs WHERE id = $1", process.run_id)

    async def emit(self, process, event):
        self.trace.append(f"run {process.run_id}: {event}")
        await self.machine.emit(process, event)

    async def stormy_step(self):
        chance, machine = self.random.random, self.machine
        if chance() < 0.1:
            machine.database.fuse = self.random.randrange(3), self.random.choice(["before", "after", "outage"])
            self.trace.append(f"fuse {machine.database.fuse}")
        process = self.random.choice(self.alive() or [None])
        steps = [lambda: cast.a_person_acts(self)] * 3 + [machine.engine_pass] * 4 + [self._time_passes] * 2
        if process:
            steps += [lambda: cast.an_agent_acts(self, process)] * 6 + [lambda: self._exit(process)] * 4
        try:
            with suppress(ConnectionError):
                await self.random.choice(steps)()
        except Crash:
            self.trace.append("crash")
            await machine.crash()
        machine.database.fuse = None
        await self.check()

    async def _exit(self, process):
        if process.told_to_stop:
            await self.emit(process, Outcome(status="cancelled", error_code="cancelled"))
        else:
            await cast.an_agent_exits(self, process)

    async def _time_passes(self):
        self.clock.advance(seconds=self.random.choice([3, 10, 40, 400, 2000]))
        self.trace.append(f"rounds at {self.clock.now:%H:%M}")
        await self.machine.make_rounds()

    async def check(self, *, at_rest=False):
        db = self.machine.reader()
        findings = await promises.check(db, self.machine.host, timedelta())
        broken = [each for each in findings if each.level != "ok" and each.check != "spend_is_bounded"]
        broken = [each for each in broken if at_rest or each.check not in NEED_TIME]
        assert not broken, broken
        await self._check_starts(db)
        kept = await db.value("SELECT count(*) FROM comments WHERE id = ANY($1)", self.comments)
        assert kept == len(self.comments), "A comment that was accepted is lost"
        sql = """
            SELECT (SELECT count(*) FROM comments) - count(*) FILTER (WHERE action = 'issue.comment_added'),
                (SELECT count(*) FROM issues) - count(*) FILTER (WHERE action = 'issue.created') FROM activity"""
        assert tuple(await db.row(sql)) == (0, 0), "A change and its record did not commit together"
        sql = """
            SELECT '/instance' FROM instance WHERE paused_at IS NOT NULL
            UNION SELECT '/projects/' || id FROM projects WHERE paused_at IS NOT NULL
            UNION SELECT '/companies/' || id FROM companies WHERE status = 'paused'"""
        self.paused = set(await db.column(sql))

    async def _check_starts(self, db):
        """Judged from the processes, not from what the engine believes about them."""
        alive = self.alive()
        workers = Counter(each.task_id for each in alive if each.run_mode == "work" and each.task_id)
        assert max(workers.values(), default=0) <= 1, "Two processes are working on one issue"
        assert len(alive) <= COMPANY_CAP, "The company is over its cap"
        assert max(Counter(each.agent_id for each in alive).values(), default=0) <= AGENT_CAP, (
            "An agent is over its cap"
        )
        while self._just_started:
            process = self._just_started.pop()
            self.trace.append(f"started {process.run_id}: {process.wake_reason}")
            project = await db.value("SELECT '/projects/' || project_id FROM issues WHERE id = $1", process.task_id)
            assert not self.paused & {"/instance", self.company, project}, "A run started under a pause"
            sql = """
                SELECT true FROM runs r JOIN account_holds h USING (account)
                WHERE r.id = $1 AND r.started_at > h.created_at AND h.probe_run_id IS DISTINCT FROM r.id"""
            assert not await db.value(sql, process.run_id), "A run started on an account that is on hold"
            sql = """
                SELECT true FROM runs r, budgets_on(r.started_at::date, NULL) b
                WHERE r.id = $1 AND r.status = 'running' AND b.scope = ANY(r.scopes) AND b.is_spent
                    AND (b.metric <> 'runs' OR b.used > b.allowed)"""
            assert not await db.value(sql, process.run_id), "A run started under a budget that is spent"

    async def calm(self):
        """Faults stop, the brakes come off, and the people go to bed."""
        for path in (*sorted(self.paused), *(f"/agents/{agent}" for agent in self.agents)):
            if path.startswith("/agents"):
                await self.call(self.board, "PATCH", path, {"budgetMonthlyCents": 0})
            await self.call(self.board, "POST", f"{path}/resume", None)
        await self.check()
        quiet = 0
        for _ in range(ROUNDS_TO_SETTLE):
            before = await self._latest_activity()
            for process in self.alive():
                await (self._exit(process) if process.told_to_stop else cast.an_agent_behaves(self, process))
            self.clock.advance(minutes=31)
            await self.machine.make_rounds()
            await self.machine.engine_pass()
            await self.check()
            quiet = quiet + 1 if before == await self._latest_activity() and not self.alive() else 0
            # Longer than the longest pause for a rate limit.
            if quiet == 3:
                return await self._check_the_morning()
        raise AssertionError("The company never came to rest")

    async def _latest_activity(self):
        return await self.machine.reader().value("SELECT max(seq) FROM activity")

    async def _check_the_morning(self):
        await self.check(at_rest=True)
        db, inbox = self.machine.reader(self.company_id), await self.board.get(f"{self.company}/inbox")
        told = {item[key] for item in inbox for key in ("issueId", "escalationId", "chainId")} - {None}
        told |= {item["incidentId"] for item in inbox if item["incidentId"]}
        told |= set(await db.column("SELECT id::text FROM budget_incidents WHERE status = 'dismissed'"))
        for issue_id in await db.column("SELECT id FROM issues ORDER BY issue_number"):
            answer = await why.of_issue(db, self.machine.host, issue_id)
            is_told = told & {
                str(each) for each in (issue_id, answer.escalation_id, answer.chain_id, answer.incident_id)
            }
            assert answer.reason in MAY_WAIT or is_told, f"Nobody is told of {issue_id}: {answer}"
        calls = {
            (run_id, event.key)
            for run_id, process in self.machine.adapter.processes.items()
            for event in process.output
            if isinstance(event, Usage)
        }
        charged = [tuple(row) for row in await db.rows("SELECT run_id::text, call_key FROM cost_events")]
        assert sorted(charged) == sorted(calls), "The ledger differs from the calls that were made"
