import csv
import io
from datetime import timedelta

from headcount.domain.budgets import export_store
from tests.support.api import explanation


async def report(company, name, **query):
    return await company.board.get(f"{company.path}/costs/{name}", **query)


async def correct(company, entry, **figures):
    return await company.board.post(f"{company.path}/cost-events/{entry['id']}/corrections", note="Invoice", **figures)


def own_and_all(rows, name):
    return {row[name]: (row["costCents"], row["rolledUp"]["costCents"]) for row in rows}


async def test_delegated_spend_counts_against_the_request_and_stays_with_the_team_of_its_day(acme, board):
    ada = await acme.agent("Ada")
    bob = await acme.agent("Bob", manager=ada)
    request = await acme.issue(to=ada, billingCode="client")
    run = await ada.next_run()
    favour = await acme.issue(by=run, billingCode="internal")
    await acme.spend(1, by=run)
    await acme.spend(20, agent=bob, issueId=favour["id"])
    await board.patch(bob.path, reportsTo=None)
    await acme.spend(300, agent=bob)

    subtrees = await report(acme, "by-subtree")
    assert own_and_all(subtrees, "issueIdentifier") == {"ACM-1": (1, 21), "ACM-2": (20, 20), None: (300, 300)}
    codes = await report(acme, "by-billing-code")
    assert own_and_all(codes, "billingCode") == {"client": (1, 21), "internal": (20, 20), None: (300, 300)}
    assert own_and_all(await report(acme, "by-team"), "agentName") == {"Ada": (1, 21), "Bob": (320, 320)}
    asked = {row["requesterName"]: row["delegatedMicros"] for row in await report(acme, "by-requester")}
    assert asked == {"Ada": 200_000, None: 0}
    total = await board.get(f"/issues/{request['id']}/cost-summary")
    assert (total["costMicros"], total["requestCostMicros"]) == (10_000, 210_000)


async def test_a_row_says_what_is_unpriced_or_estimated_until_it_is_corrected(acme, board):
    ada = await acme.agent("Ada")
    unpriced = await acme.spend(None, agent=ada, model="new", inputTokens=9)
    estimate = await acme.spend(50, agent=ada, model="cut", costStatus="estimated")

    async def rows():
        figures = ("billedMicros", "listMicros", "unpricedEvents", "estimatedMicros")
        return {row["model"]: [row[each] for each in figures] for row in await report(acme, "by-model")}

    assert await rows() == {"new": [None, None, 1, 0], "cut": [500_000, 500_000, 0, 500_000]}
    fix = await correct(acme, unpriced, listMicros=7)
    await correct(acme, estimate, billedMicros=3)
    assert await rows() == {"new": [None, 7, 0, 0], "cut": [3, 500_000, 0, 0]}
    assert await board.get(f"{acme.path}/cost-events", costStatus="unpriced") == []
    assert await board.get(f"{acme.path}/cost-events", entry=unpriced["id"][:8]) == [fix, unpriced]
    backwards = {"from": "2031-03-02T00:00:00Z", "to": "2031-03-01T00:00:00Z"}
    assert "ends before it starts" in explanation(await report(acme, "summary", expect=400, **backwards))


async def test_the_forecast_waits_for_history_and_leaves_one_off_costs_out_of_the_rate(acme, clock):
    ada = await acme.agent("Ada")

    async def spend(cents, hours_ago, **fields):
        return await acme.spend(cents, agent=ada, occurredAt=str(clock.now - timedelta(hours=hours_ago)), **fields)

    assert (await report(acme, "forecast"))["projection"] is None
    await acme.budget("company", acme.id, 10_000)
    await spend(300, 1)
    await spend(100, 30)
    await correct(acme, await spend(7000, 2, kind="other"), billedMicros=80_000_000)
    assert (await report(acme, "forecast"))["projection"] is None

    await spend(600, 50)
    month = await report(acme, "forecast")
    assert [day["spentMicros"] // 10**6 for day in month["days"]] == [0] * 11 + [6, 7, 90]
    ahead = month["projection"]
    # At 09:00 on 14 March, 17.625 days are left, and $10 lasts five of them.
    assert (ahead["basisDays"], ahead["dailyMicros"], ahead["runsOutOn"]) == (2, 2_000_000, "2031-03-19")
    ends = [round(ahead[name] / 10**6, 3) for name in ("lowMicros", "monthEndMicros", "highMicros")]
    assert ends == [107.625, 125.25, 142.875]

    await spend(1000, 24 * 9)
    month = await report(acme, "forecast")
    assert (month["ranOutOn"], month["projection"]["runsOutOn"], month["projection"]["basisDays"]) == (
        "2031-03-14",
        None,
        7,
    )


async def test_finished_tasks_failed_runs_and_runs_far_above_the_usual(acme):
    ada, runs = await acme.agent("Ada"), []
    # The fourth has too few runs before it, and the sixth is not far enough above them in dollars.
    for cents in (10, 10, 12, 900, 8, 45, 110):
        runs.append(run := await ada.start())
        await acme.spend(cents, by=run)
        await run.finish(1 if cents == 110 else 0)
    for cents, status in ((100, "done"), (200, "done"), (900, "done"), (None, "done"), (5000, "backlog")):
        issue = await acme.issue(status=status)
        await acme.spend(cents, agent=ada, issueId=issue["id"], inputTokens=1, occurredAt="2031-02-01T00:00:00Z")
    await acme.issue(status="done")

    (unusual,) = await report(acme, "unusual-runs")
    assert (unusual["runId"], unusual["usualMicros"], unusual["timesUsual"]) == (runs[-1].id, 110_000, 10)
    assert await report(acme, "unusual-runs", runId=runs[-1].id) == [unusual]
    assert [row["timesUsual"] for row in await report(acme, "by-run")] == [None, 10, *[None] * 5]
    done, failed, unusual_count = (await report(acme, "outcomes")).values()
    figures = ("taskCount", "meanMicros", "medianMicros", "unpricedEvents")
    assert [done[each] for each in figures] == [4, 4_000_000, 2_000_000, 1]
    assert (failed["runCount"], failed["costCents"], unusual_count) == (1, 110, 1)
    assert (await report(acme, "summary", failedRuns=True))["costCents"] == 110


async def test_the_export_has_each_entry_once_with_text_as_text_and_amounts_as_numbers(acme, board, monkeypatch):
    monkeypatch.setattr(export_store, "BATCH_SIZE", 2)
    agent, at = await acme.agent("=cmd()"), {"occurredAt": "2031-03-02T00:00:00Z"}
    entries = [await acme.spend(cents, agent=agent, billingCode="007", inputTokens=1, **at) for cents in (150, None, 2)]
    entries.append(await correct(acme, entries[0], billedMicros=1))
    await acme.spend(1, agent=agent, occurredAt="2031-02-02T00:00:00Z")

    async def exported(**query):
        response = await board.send("GET", f"{acme.path}/costs/export", params=query)
        return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))

    rows = await exported()
    assert [row["id"] for row in rows] == [entry["id"] for entry in entries]
    assert [row["cost_usd"] for row in rows] == ["1.500000", "", "0.020000", "-1.499999"]
    assert {(row["agent"], row["billing_code"]) for row in rows} == {("'=cmd()", "'007")}
    assert await exported(offset=1, limit=3) == rows[1:]
    assert await exported(kind="correction") == rows[3:]
