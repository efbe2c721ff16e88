"""What is read from running totals is exactly what the ledger itself gives."""

import random
from datetime import timedelta

import pytest

from headcount.base.migrate import bundled_migrations
from headcount.domain.budgets import outcome_store, report_sources, totals_recount_store
from tests.domain.test_cost_reports import correct, report

REPORTS = (
    *("summary", "by-agent", "by-agent-model", "by-project", "by-goal", "by-issue", "by-run", "by-day", "by-provider"),
    *("by-provider-total", "by-model", "by-biller", "by-requester", "by-team", "by-subtree", "by-billing-code"),
)
# Today is 14 March.
PERIODS = (
    {},
    {"from": "2031-02-01T00:00:00Z", "to": "2031-02-28T23:59:59.999Z"},
    {"from": "2031-01-30T23:59:59.999Z", "to": "2031-03-02T00:00:00Z"},
    {"from": "2031-01-31T00:00:00.001Z"},
    {"to": "2031-03-01T01:59:59.998+02:00"},
    {"from": "1970-01-01T00:00:00Z", "to": "2999-12-31T23:59:59.999Z"},
)
CACHES = (
    *("spend_totals", "spend_rankings", "hourly_spend", "failed_spend", "outcomes", "outcome_totals"),
    *("run_counts", "run_costs", "issue_counts"),
)


async def assert_migrations_give_what_was_kept(tx):
    async def rows():
        # A count that has gone back to nothing keeps its row.
        await tx.execute("""
            DELETE FROM outcome_totals WHERE (subjects, cost_micros, event_count) = (0, 0, 0);
            DELETE FROM issue_counts WHERE (issues, done) = (0, 0)""")
        return [await tx.column(f"SELECT t::text FROM {table} t ORDER BY 1") for table in CACHES]

    sql = {each.name.partition("_")[2]: each.sql for each in bundled_migrations()}
    kept = await rows()
    await tx.execute(f"""
        DROP TABLE {", ".join(CACHES)} CASCADE; DROP VIEW counted_entries CASCADE;
        DROP INDEX assigned_issues_in_list_order, cost_events_by_other_status, cost_events_by_other_kind;
        DROP FUNCTION count_run, count_outcome, judge_runs, count_charge, count_run_costs, goal_source, count_move,
            count_issue, bound_of, bound_subject, forget_subtree CASCADE;
        {sql["history.sql"].partition("-- Indexes")[0]} {sql["outcomes.sql"]} {sql["rankings.sql"]}""")
    assert all(kept)
    assert await rows() == kept


async def spend_at_random(acme, clock):
    """Gives some filters that take in part of it."""
    choose = random.Random(11).choice
    ada = await acme.agent("Ada")
    bob, project = await acme.agent("Bob", manager=ada), await acme.project()
    parent = await acme.issue(status="backlog", projectId=project["id"], billingCode="client")
    issues = [await acme.issue(status="done", parentId=parent["id"], billingCode=code) for code in (None, "internal")]
    days = ("01-30", "01-31", "02-01", "02-28", "03-01", "03-02", "03-07", "03-13")
    moments = [f"2031-{day}T{time}Z" for day in days for time in ("00:00:00", "09:00:00", "23:59:59.999")]
    for _ in range(50):
        cents = choose((None, 0, 1, 1, 7))
        fields = {
            "issueId": choose((None, *(each["id"] for each in issues))),
            "occurredAt": choose((*moments, str(clock.now - timedelta(hours=5)))),
            "provider": choose(("one", "other")),
            "model": choose(("small", "large")),
        } | ({"costStatus": choose(("reported", "estimated"))} if cents else {})
        entry = await acme.spend(cents, agent=choose((ada, bob)), inputTokens=3, **fields)
        for number in range(choose((0, 0, 1, 2))):
            await correct(acme, entry, **{choose(("billedMicros", "listMicros", "outputTokens")): 5 + number})
    for moments_of_run in (moments[3:4], moments[:7], [str(clock.now)]):
        run = await bob.start()
        for moment in moments_of_run:
            await acme.spend(2, heartbeatRunId=run.id, issueId=issues[0]["id"], occurredAt=moment)
        await run.finish(1)
    return {"teamId": bob.id}, {"provider": "one"}, {"billingCode": "client", "kind": "usage"}, {"failedRuns": True}


@pytest.mark.slow
async def test_every_report_is_the_same_from_the_totals_as_from_the_ledger(acme, clock, monkeypatch):
    filters = await spend_at_random(acme, clock)
    asked = [(name, query) for name in REPORTS for query in (*PERIODS, *(each | PERIODS[2] for each in filters))]
    asked += [(name, {"limit": 1, "offset": 1}) for name in REPORTS] + [("window-spend", {}), ("outcomes", {})]
    from_totals = [await report(acme, name, **query) for name, query in asked]
    assert all(answer for answer, (_, query) in zip(from_totals, asked, strict=True) if "offset" not in query)

    for module in (report_sources, outcome_store):
        monkeypatch.setattr(module, "filters_in", lambda _: {"entry"})
    for answer, (name, query) in zip(from_totals, asked, strict=True):
        assert answer == await report(acme, name, **query), (name, query)


async def test_the_migration_and_a_recount_give_the_totals_that_were_kept(acme, clock, server):
    await spend_at_random(acme, clock)
    async with server.database.transaction(None) as tx:
        for month in ("2031-01-01", "2031-02-01", "2031-03-01"):
            assert await tx.column(totals_recount_store.miscounted(f"date '{month}'")) == []
        await assert_migrations_give_what_was_kept(tx)


async def test_the_totals_stay_right_when_an_issue_that_they_count_is_deleted(acme, board):
    ada, parent = await acme.agent("Ada"), await acme.issue(status="done")
    child = await acme.issue(status="done", parentId=parent["id"])
    entry = await acme.spend(None, agent=ada, issueId=child["id"], inputTokens=1)
    await board.patch(f"/issues/{child['id']}", parentId=None)
    await board.delete(f"/issues/{parent['id']}")
    await correct(acme, entry, billedMicros=5)

    (row,) = await report(acme, "by-subtree")
    assert (row["issueId"], row["costMicros"], row["unpricedEvents"]) == (child["id"], 5, 0)
    assert (await board.get(f"{acme.path}/dashboard"))["tasks"]["done"] == 1
    levels = {each["check"]: each["level"] for each in (await board.get("/instance/doctor"))["findings"]}
    assert levels["reports_add_up"] == levels["dashboard_adds_up"] == "ok"
