"""Random companies, checked against an account of them that is kept here, apart from the server's SQL."""

import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

TOKENS = ("inputTokens", "cachedInputTokens", "cacheWriteTokens", "outputTokens")
AMOUNTS = ("costMicros", "billedMicros", "listMicros", *TOKENS)
CODES = ("ops", "R&D", "007")
# Each breakdown, and the fields that its rows share with entries.
KEYS = {
    "by-agent": ("agentId",),
    "by-team": ("agentId",),
    "by-agent-model": ("agentId", "provider", "model"),
    "by-requester": ("requesterAgentId",),
    "by-project": ("projectId",),
    "by-goal": ("goalId",),
    "by-issue": ("issueId",),
    "by-subtree": ("issueId",),
    "by-billing-code": ("billingCode",),
    "by-run": ("runId",),
    "by-provider": ("provider", "biller", "billingType", "model"),
    "by-provider-total": ("provider",),
    "by-biller": ("biller",),
    "by-model": ("model",),
    "by-day": ("day",),
}
# What nests: its kind of budget, its filter and its breakdown.
NESTED = {
    "team": ("teamId", "by-team"),
    "goal": ("goalId", "by-goal"),
    "issue": ("subtreeId", "by-subtree"),
    "billing_code": ("billingCode", "by-billing-code"),
}
MEASURES = {"billed_cents": ("costMicros",), "list_cents": ("listMicros",), "tokens": TOKENS}
WINDOWS = ("calendar_day_utc", "calendar_month_utc", "lifetime")


class Story:
    def __init__(self, company, seed, now):
        self.company, self.board, self.random, self.now = company, company.board, random.Random(seed), now
        self.agents, self.goals, self.projects, self.issues, self.runs, self.entries = [], [], [], [], [], []
        # Of agents, goals and issues alike.
        self.parent = {}
        self.asked_on, self.code, self.budgets, self.filed, self.aims = {}, {}, {}, {}, {}

    def maybe(self, choices):
        return self.random.choice([None, *choices, *choices])

    def moment(self):
        return self.now - timedelta(hours=self.random.choice([0, 0, 5, 24 * 13 + 9, self.random.randrange(24 * 50)]))

    def line(self, node):
        return {node} | self.line(self.parent[node]) | self.line(self.asked_on.get(node)) if node else set()

    async def hire(self):
        manager = self.maybe(self.agents)
        self.agents.append(agent := await self.company.agent(f"Agent {len(self.agents)}", manager=manager))
        self.parent[agent.id] = manager and manager.id

    async def aim(self):
        goal = await self.company.goal(parentId=self.maybe(self.goals))
        self.goals.append(goal["id"])
        self.parent[goal["id"]] = goal["parentId"]
        project = await self.company.project(f"P{len(self.goals)}", goalId=self.maybe(self.goals))
        self.projects.append(project["id"])
        self.aims[project["id"]] = project["goalId"]

    def goal_of(self, issue, by_project=None):
        """The nearest goal of its own or a parent's, or else that of the highest project that has one."""
        if issue is None:
            return by_project
        filed = self.filed[issue]
        return filed["ownGoalId"] or self.goal_of(self.parent[issue], self.aims.get(filed["projectId"]) or by_project)

    async def file(self, by=None, **fields):
        if not fields:
            links = {"parentId": self.issues, "goalId": self.goals, "projectId": self.projects, "billingCode": CODES}
            fields = {
                name: self.random.choice(ids) for name, ids in links.items() if ids and self.random.random() < 0.4
            }
        issue = await self.company.issue(by=by, **fields)
        self.issues.append(issue["id"])
        self.filed[issue["id"]] = issue
        self.parent[issue["id"]], self.code[issue["id"]] = issue["parentId"], issue["billingCode"]
        self.asked_on[issue["id"]] = by and by.issue_id

    async def start_work(self, agent):
        await self.file(by=self.runs[-1] if self.runs else None, to=agent, status="todo")
        if self.runs:
            # Whoever is asked starts once the asker's run has ended, unless a person wakes it.
            await agent.wake({"id": self.issues[-1]})
        self.runs.append(await agent.next_run())

    async def delegate(self):
        await self.file(by=self.random.choice(self.runs))

    async def move(self):
        nodes, path, field = self.random.choice(
            [
                ([agent.id for agent in self.agents], "agents", "reportsTo"),
                (self.goals, "goals", "parentId"),
                (self.issues, "issues", "parentId"),
            ]
        )
        node = self.random.choice(nodes)
        self.parent[node] = self.maybe([other for other in nodes if node not in self.line(other)])
        await self.board.patch(f"/{path}/{node}", **{field: self.parent[node]})

    async def spend(self):
        pick, run = self.random.choice, self.maybe(self.runs)
        fields = {name: self.random.randrange(1, 5000) for name in TOKENS} | {
            "provider": pick("pq"),
            "biller": pick(["p", "reseller"]),
            "model": pick("mno"),
            "kind": pick(["usage", "usage", "other"]),
            "costMicros": self.maybe([self.random.randrange(10**6)]),
            "listMicros": pick([None, self.random.randrange(10**6)]),
            "billingType": pick(["metered_api", "subscription_included", "unknown"]),
            "costStatus": pick(["reported", "reported", "estimated", "simulated"]),
            "occurredAt": self.moment().isoformat(),
            "issueId": self.maybe(self.issues),
            "billingCode": pick([None] * 9 + list(CODES)),
        }
        who = {"heartbeatRunId": run.id} if run else {"agentId": pick(self.agents).id}
        entry = await self.board.post(f"{self.company.path}/cost-events", **fields, **who)
        issues = self.line(entry["issueId"])
        within = {
            "company": {self.company.id},
            "agent": {entry["agentId"]},
            "project": {entry["projectId"], *(self.filed[issue]["projectId"] for issue in issues)},
            "team": self.line(entry["agentId"]),
            "goal": self.line(entry["goalId"]).union(*(self.line(self.goal_of(issue)) for issue in issues)),
            "issue": issues,
            "billing_code": {fields["billingCode"], *(self.code[issue] for issue in issues)},
        }
        self.keep(entry, within)

    def keep(self, entry, within):
        self.entries.append(
            entry | {"within": within, "runId": entry["heartbeatRunId"], "day": entry["occurredAt"][:10]}
        )

    async def correct(self):
        wrong = self.random.choice([entry for entry in self.entries if not entry["correctsId"]])
        figure = {self.random.choice(AMOUNTS[1:]): self.random.randrange(10**6)}
        path = f"{self.company.path}/cost-events/{wrong['id']}/corrections"
        self.keep(await self.board.post(path, note="Wrong", **figure), wrong["within"])

    def scope(self, kinds):
        """One that has had spend, if there is any."""
        within = self.random.choice(self.entries)["within"]
        kind = self.random.choice([kind for kind in kinds if within[kind] - {None}])
        known = [self.company.id, *(each.id for each in self.agents), *self.goals, *self.projects, *self.issues, *CODES]
        return kind, self.random.choice([each for each in known if each in within[kind]])

    async def limit(self):
        kind, scope = self.scope(["company", "agent", "project", *NESTED])
        metric, window = self.random.choice(list(MEASURES)), self.random.choice(WINDOWS)
        policy = await self.company.budget(kind, scope, 10**9, metric=metric, windowKind=window)
        self.budgets[policy["policyId"]] = (kind, scope, metric, window)

    def under(self, kind, scope, entries=None):
        return [entry for entry in (self.entries if entries is None else entries) if scope in entry["within"][kind]]

    async def unfold(self, steps):
        for step in (*[self.hire] * 5, *[self.aim] * 3, *[self.file] * 3):
            await step()
        for agent in self.random.sample(self.agents, 2):
            await self.start_work(agent)
        await self.spend()
        weights = {self.spend: 10, self.correct: 3, self.move: 3, self.limit: 3, self.delegate: 3, self.file: 1}
        for step in self.random.choices(list(weights), list(weights.values()), k=steps):
            await step()


def sums(rows):
    return {amount: sum(row[amount] or 0 for row in rows) for amount in AMOUNTS}


async def check_reports(story, query, entries):
    async def report(name):
        return await story.board.get(f"{story.company.path}/{name}", **query)

    assert {each["id"] for each in await report("cost-events")} == {each["id"] for each in entries}
    summary = await report("costs/summary")
    assert sums([summary]) == sums(entries)
    priced = {each["correctsId"] for each in entries if (each["billedMicros"], each["listMicros"]) != (None, None)}
    unpriced = sum(each["costStatus"] == "unpriced" and each["id"] not in priced for each in entries)
    breakdowns = {name: await report(f"costs/{name}") for name in KEYS}
    for name, rows in breakdowns.items():
        assert sums(rows) == sums(entries), name
        assert sum(row["unpricedEvents"] for row in rows) == summary["unpricedEvents"] == unpriced, name
        for row in rows:
            own = [each for each in entries if all(each[key] == row[key] for key in KEYS[name])]
            assert (sums([row]), row["eventCount"]) == (sums(own), len(own)), name
    for kind, (_, name) in NESTED.items():
        rolled = {scope: sums([row["rolledUp"]]) for row in breakdowns[name] if (scope := row[KEYS[name][0]])}
        scopes = {scope for each in entries for scope in each["within"][kind] if scope}
        assert rolled == {scope: sums(story.under(kind, scope, entries)) for scope in scopes}, name


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 23))])
@pytest.mark.slow
async def test_attributions_add_up_and_counters_equal_the_ledger(acme, server, clock, seed):
    story = Story(acme, seed, clock.now.replace(microsecond=0))
    await story.unfold(80)

    for narrowing in ("none", "scope", "scope", "column"):
        start, end = sorted([story.moment(), story.now if narrowing != "none" else story.moment()])
        entries = [each for each in story.entries if start <= datetime.fromisoformat(each["occurredAt"]) <= end]
        query = {"from": start.isoformat(), "to": end.isoformat()}
        if narrowing == "scope":
            kind, scope = story.scope(NESTED)
            query[NESTED[kind][0]], entries = scope, story.under(kind, scope, entries)
        elif narrowing == "column":
            like = story.random.choice(story.entries)
            columns = ("agentId", "projectId", "issueId", "runId", "requesterAgentId", "provider", "biller", "model")
            column = story.random.choice([each for each in columns if like[each]])
            query[column], entries = like[column], [each for each in entries if each[column] == like[column]]
        await check_reports(story, query, entries)

    db = server.database.reader()
    counters = {
        (str(row[0]), row[1]): row[2] for row in await db.rows("SELECT policy_id, period, used FROM budget_usage")
    }
    assert story.budgets
    for policy, (kind, scope, metric, window) in story.budgets.items():
        expected = Counter()
        for each in story.under(kind, scope):
            period = {"calendar_day_utc": each["day"], "calendar_month_utc": each["day"][:8] + "01"}.get(window, window)
            expected[period] += sum(each[amount] or 0 for amount in MEASURES[metric])
        assert Counter({period: used for (of, period), used in counters.items() if of == policy}) == expected

    months = Counter()
    for each in story.entries:
        for scope in (acme.id, each["agentId"]):
            months[scope, each["day"][:8] + "01"] += each["costMicros"]
    stored = await db.rows("SELECT scope_id::text, month::text, micros FROM monthly_spend")
    assert Counter({(scope, month): micros for scope, month, micros in stored}) == months
