"""Rankings and outcomes read as little as they can. Here every entry of the ledger is added up by hand instead."""

import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import product
from statistics import median
from uuid import UUID

import pytest

from headcount.domain.budgets import contender_store, totals_recount_store
from headcount.domain.budgets.charge import charge, correct
from headcount.domain.budgets.model import Correction, CostReport
from headcount.domain.runs import store as runs
from tests.domain.test_cost_reports import report
from tests.domain.test_kept_outcomes import miscounts

# Today is 14 March.
START, DAYS = datetime(2031, 1, 20, tzinfo=UTC), 52
# The share of entries that no subscription covers, and the price of each if they all have the same.
OTHER_PRICES = ((0, None), (0.1, None), (1, None), (1, 0), (0.5, 0), (1, 10_000), (0.5, 1))
LEDGER = """
    SELECT e.*, coalesce(r.status IN ('failed', 'timed_out'), false) AS has_failed,
        i.status = 'done' AS is_done, i.completed_at,
        array(SELECT id FROM issues WHERE scope_key('issue', id::text) = ANY(e.scopes)) AS subtrees,
        array(SELECT id FROM agents WHERE scope_key('team', id::text) = ANY(e.scopes)) AS teams,
        cost_status = 'unpriced' AND NOT EXISTS (SELECT FROM cost_events WHERE corrects_id = e.id) AS is_unpriced
    FROM cost_events e LEFT JOIN runs r ON r.id = e.run_id LEFT JOIN issues i ON i.id = e.issue_id"""
FILTERS = {
    "agentId": lambda entry, value: entry["agent_id"] == value,
    "teamId": lambda entry, value: value in entry["teams"],
    "subtreeId": lambda entry, value: value in entry["subtrees"],
    "model": lambda entry, value: entry["model"] == value,
    "kind": lambda entry, value: entry["kind"] == value,
    "failedRuns": lambda entry, _: entry["has_failed"],
}
SUBJECTS = {
    "by-run": lambda entry: {entry["run_id"]},
    "by-issue": lambda entry: {entry["issue_id"]},
    "by-subtree": lambda entry: {entry["issue_id"], *entry["subtrees"]},
}


def moment_in(rng):
    time = rng.choice((timedelta(), timedelta(hours=rng.randrange(24)), timedelta(days=1, milliseconds=-1)))
    return START + timedelta(days=rng.randrange(DAYS)) + time


async def history(acme, server, rng, prices):
    """Gives the values that each filter can take. Written directly, since there must be hundreds of entries."""
    ada = await acme.agent("Ada")
    bob = await acme.agent("Bob", manager=ada)
    agents, issues = [UUID(each.id) for each in (ada, bob, await acme.agent("Cy", manager=bob))], []
    for _ in range(25):
        parent = rng.choice((None, *issues[:1] * 8, *issues[-3:]))
        issues.append(UUID((await acme.issue(status="backlog", parentId=parent and str(parent)))["id"]))
    async with server.database.transaction(UUID(acme.id)) as tx:
        for _ in range(90):
            agent_id, issue_id, at = rng.choice(agents), rng.choice((None, *issues)), moment_in(rng)
            run_id = None
            if rng.random() < 0.9:
                run_id = await tx.insert("runs", {"agent_id": agent_id, "status": "queued", "updated_at": tx.now})
            steps = ["spend"] * rng.choice((1, 2, 5)) + ["end"] * bool(run_id)
            for step in rng.sample(steps, len(steps)):
                if step == "end":
                    await runs.end(tx, run_id, rng.choice(("cancelled", "failed")), None, None)
                    continue
                at = rng.choice((at, at, at, moment_in(rng)))
                await spend(tx, rng, *prices, agent_id=agent_id, issue_id=issue_id, heartbeat_run_id=run_id, at=at)
            status, at = rng.choice((("done", moment_in(rng)), ("done", moment_in(rng)), ("backlog", None)))
            await tx.execute("UPDATE issues SET status = $2, completed_at = $3 WHERE id = $1", issue_id, status, at)
    return {
        "agentId": agents,
        "teamId": agents,
        "subtreeId": issues[:3],
        "model": ("small", "large"),
        "kind": ("usage", "correction"),
        "failedRuns": [True],
    }


async def spend(tx, rng, paid_share, flat_price, at, **about):
    micros = rng.choice((1000, 1001, rng.randrange(1, 5000), rng.randrange(1, 10**6)))
    micros = micros if flat_price is None else flat_price
    amount = {"billing_type": "subscription_included", "list_micros": micros}
    if rng.random() < paid_share:
        amount = rng.choice(({"cost_micros": micros},) * 5 + ({"cost_status": "unpriced", "input_tokens": 1},))
    model = rng.choice(("small", "large"))
    entry_id = await charge(tx, CostReport(provider="p", model=model, occurred_at=at, **about, **amount))
    if rng.random() < (0.2 if flat_price is None else 0.02):
        micros = rng.choice((0, micros * 30 + 1)) if micros else 1
        await correct(tx, entry_id, Correction("Invoice", micros if "billing_type" not in amount else None, micros))


def sum_of(entries, column):
    known = [entry[column] for entry in entries if entry[column] is not None]
    return sum(known) if known or not entries else None


def total_of(entries):
    figures = {f"{name}Micros": sum_of(entries, f"{name}_micros") for name in ("cost", "billed", "list")}
    return figures | {"eventCount": len(entries), "unpricedEvents": sum(entry["is_unpriced"] for entry in entries)}


def grouped(entries, subjects_of):
    groups = defaultdict(list)
    for entry in entries:
        for subject in subjects_of(entry):
            groups[subject].append(entry)
    return groups


def ranking(name, entries, company_id):
    """Each row's id, its own total and its whole one."""
    rows = []
    for subject, all_of_it in grouped(entries, SUBJECTS[name]).items():
        own = total_of([entry for entry in all_of_it if name != "by-subtree" or entry["issue_id"] == subject])
        rows.append((subject and str(subject), own, total_of(all_of_it)))

    def order(row):
        subject, own, whole = row
        listed = whole["listMicros"]
        return -whole["costMicros"], listed is None, -(listed or 0), own["costMicros"], -UUID(subject or company_id).int

    return sorted(rows, key=order)


def figures_in(row):
    return {name: row[name] for name in total_of([])}


def assert_outcomes(found, matching, first, last):
    finished = [entry for entry in matching if entry["is_done"] and first <= entry["completed_at"] <= last]
    tasks = [total_of(each) for each in grouped(finished, SUBJECTS["by-issue"]).values()]
    priced = [task["costMicros"] for task in tasks if task["costMicros"] > 0 or not task["unpricedEvents"]]
    assert figures_in(found["finishedTasks"]) == total_of(finished)
    assert found["finishedTasks"]["taskCount"] == len(tasks)
    averages = [found["finishedTasks"][name] for name in ("meanMicros", "medianMicros")]
    assert averages == (pytest.approx([sum(priced) / len(priced), median(priced)], abs=0.5) if priced else [None] * 2)
    failed = [entry for entry in matching if entry["has_failed"] and first <= entry["occurred_at"] <= last]
    assert figures_in(found["failedRuns"]) == total_of(failed)
    assert found["failedRuns"]["runCount"] == len({entry["run_id"] for entry in failed})


@pytest.mark.parametrize(
    ("seed", "prices"),
    [(1, (0.8, None)), *(pytest.param(*each, marks=pytest.mark.slow) for each in enumerate(OTHER_PRICES, 2))],
)
async def test_any_page_of_any_period_and_filter_is_what_the_ledger_gives(acme, server, monkeypatch, seed, prices):
    rng = random.Random(seed)
    values = await history(acme, server, rng, prices)
    db = server.database.reader(UUID(acme.id))
    ledger = [dict(entry) for entry in await db.rows(LEDGER)]
    for entry, column in product(ledger, ("occurred_at", "completed_at")):
        entry[column] = entry[column] and datetime.fromisoformat(entry[column])
    assert await db.value("SELECT bool_or(cost_bound > 1e18) FROM spend_rankings")

    for _ in range(100):
        # Either way of finding the rows must be right, whichever is quicker.
        monkeypatch.setattr(contender_store, "_PASSED_PER_FETCH", rng.choice((0, 10**9, 10**9)))
        first, last = sorted((moment_in(rng), moment_in(rng)))
        first = rng.choice((first, first, first, first.replace(day=1, hour=0, minute=0, second=0, microsecond=0)))
        last = rng.choice((last, last, last, first + timedelta(hours=9), START + timedelta(days=90)))
        if rng.random() < 0.1:
            first, last = datetime(2031, 2, 1, tzinfo=UTC), datetime(2031, 3, 1, tzinfo=UTC) - timedelta(milliseconds=1)
        filters = {name: rng.choice(values[name]) for name in rng.sample(list(FILTERS), rng.choice((0, 0, 1, 1, 2)))}
        query = filters | {"from": first.isoformat(), "to": last.isoformat()}
        matching = [entry for entry in ledger if all(FILTERS[name](entry, value) for name, value in filters.items())]
        within = [entry for entry in matching if first <= entry["occurred_at"] <= last]
        limit, offset = rng.choice((1, 2, 3, 5, 500)), rng.choice((0, 0, 0, 1, 4))
        for name in SUBJECTS:
            rows = await report(acme, name, limit=limit, offset=offset, **query)
            found = [
                (row.get("runId", row.get("issueId")), figures_in(row), figures_in(row.get("rolledUp", row)))
                for row in rows
            ]
            assert found == ranking(name, within, acme.id)[offset : offset + limit], (name, query, limit, offset)
        assert_outcomes(await report(acme, "outcomes", **query), matching, first, last)
    assert await miscounts(acme.board) == set()
    for month in ("2031-01-01", "2031-02-01"):
        assert await db.column(totals_recount_store.miscounted(f"date '{month}'")) == []


@pytest.mark.parametrize(
    ("amount", "step"),
    [("costMicros", 1000), ("listMicros", 1000), ("costMicros", 0)],
    ids=["paid", "included", "free"],
)
async def test_a_page_does_not_read_those_that_cannot_be_on_it(acme, server, amount, step):
    ada = await acme.agent("Ada")
    issues = sorted([await acme.issue(status="backlog") for _ in range(5)], key=lambda issue: issue["id"])
    billing = {"billingType": "subscription_included"} if amount == "listMicros" else {}
    for place, issue in enumerate(issues, 1):
        await acme.spend(None, agent=ada, issueId=issue["id"], **billing, **{amount: step * place})
    async with server.database.transaction(None) as tx:
        # It would come first if it were read.
        await tx.execute(f"""
            SET LOCAL session_replication_role = replica;
            UPDATE spend_rankings SET cost_micros = 1e9 WHERE subject_id = '{issues[0]["id"]}'""")

    assert [row["issueId"] for row in await report(acme, "by-issue", limit=1)] == [issues[-1]["id"]]
    assert (await report(acme, "by-issue"))[0]["issueId"] == issues[0]["id"]


async def test_a_filter_by_kind_ranks_what_it_leaves_and_not_the_corrected_cost(acme, monkeypatch):
    monkeypatch.setattr(contender_store, "_are_few", lambda *_: False)
    ada = await acme.agent("Ada")
    lowered, raised, plain = [(await acme.issue(status="backlog"))["id"] for _ in range(3)]
    for issue_id, moment, micros, billed in (
        (lowered, "2031-03-01T12:00:00Z", 9000, 1),
        (lowered, "2031-03-02T12:00:00Z", 1, 1000),
        (raised, "2031-03-02T12:00:00Z", 1, 50),
        (plain, "2031-03-02T12:00:00Z", 5000, 5001),
    ):
        entry = await acme.spend(None, agent=ada, issueId=issue_id, costMicros=micros, occurredAt=moment)
        await acme.board.post(f"{acme.path}/cost-events/{entry['id']}/corrections", note="Bill", billedMicros=billed)

    async def dearest(**query):
        return (await report(acme, "by-issue", limit=1, **query))[0]["issueId"]

    assert await dearest(kind="usage") == lowered
    assert await dearest(kind="correction", **{"from": "2031-03-01T06:00:00Z"}) == raised
