"""Outcomes, unusual runs, progress and the forecast are read from caches. Here they are worked out again by hand."""

import random
from collections import Counter
from datetime import datetime, timedelta
from statistics import median
from uuid import UUID

import pytest

from headcount.domain.budgets import forecast_store
from headcount.domain.budgets.charge import charge
from headcount.domain.budgets.model import CostReport
from headcount.domain.runs import store as runs
from tests.domain.test_cost_reports import correct, report
from tests.domain.test_spend_totals import assert_migrations_give_what_was_kept

# Today is 14 March.
FEBRUARY = {"from": "2031-02-01T00:00:00Z", "to": "2031-02-28T23:59:59.999Z"}
DAYS = ("2031-01-20", "2031-02-10", "2031-03-05")


async def miscounts(board):
    findings = (await board.get("/instance/doctor"))["findings"]
    return {each["check"] for each in findings if "_add" in each["check"] and each["level"] != "ok"}


async def runs_in_any_order(acme, server, rng):
    """Runs of one agent that start, spend and end out of turn. Written directly, since there must be dozens."""
    ada, company_id, made = await acme.agent("Ada"), UUID(acme.id), []
    issues = [UUID((await acme.issue(status="backlog"))["id"]) for _ in range(60)]
    async with server.database.transaction(company_id) as tx:

        async def advance(run):
            if not run["started"]:
                run["started"] = True
                start = {"status": "running", "live": True, "token_hash": run["id"].bytes, "started_at": tx.now}
                await runs.update(tx, run["id"], start)
            elif not run["status"]:
                run["status"] = rng.choice(("succeeded", "succeeded", "failed", "timed_out", "cancelled"))
                await runs.end(tx, run["id"], run["status"], None, None)
                await runs.update(tx, run["id"], {"live": False})

        async def spend(run):
            micros, day = rng.choice((0, *range(90_000, 200_000, 9001), 900_000, 3_000_000)), rng.choice(DAYS)
            run["entries"].append((day, micros))
            fields = {"provider": "p", "model": "m", "occurred_at": datetime.fromisoformat(f"{day}T12:00Z")}
            amount = {"billing_type": "subscription_included", "list_micros": micros}
            if rng.random() < 0.8:
                amount = {"cost_micros": micros}
            await charge(tx, CostReport(heartbeat_run_id=run["id"], **fields, **amount))

        for issue_id in issues:
            queued = {"agent_id": UUID(ada.id), "issue_id": issue_id, "status": "queued", "updated_at": tx.now}
            run_id = await tx.insert("runs", queued)
            made.append({"id": run_id, "started": False, "status": None, "entries": []})
            for step in (spend, advance, spend, advance, advance):
                await step(rng.choice(made[-rng.choice((2, 4, 60)) :]))
        for run in made:
            if not run["started"]:
                run["status"] = "cancelled"
                await runs.end(tx, run["id"], "cancelled", None, None)
            elif not run["status"]:
                await advance(run)
        await tx.execute("UPDATE issues SET status = 'done', completed_at = $2 WHERE id = $1", issues[0], tx.now)
    return made


def unusual_among(made):
    started = [run | {"micros": sum(micros for _, micros in run["entries"])} for run in made if run["started"]]
    for place, run in enumerate(started):
        samples = [each["micros"] for each in started[max(place - 30, 0) : place] if each["status"] and each["micros"]]
        if len(samples) >= 5 and run["micros"] >= max(3 * (usual := round(median(samples))), usual + 500_000):
            yield run | {"usual": usual}


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3, 4))])
async def test_runs_are_judged_alike_in_whatever_order_they_start_spend_and_end(acme, board, server, seed):
    made = await runs_in_any_order(acme, server, random.Random(seed))
    unusual = list(unusual_among(made))
    assert unusual

    for query, day in (({}, DAYS[2]), (FEBRUARY, DAYS[1]), (FEBRUARY | {"provider": "p"}, DAYS[1])):
        expected = {str(run["id"]): (run["micros"], run["usual"]) for run in unusual if day in dict(run["entries"])}
        found = await report(acme, "unusual-runs", **query)
        assert {row["runId"]: (row["runMicros"], row["usualMicros"]) for row in found} == expected
        assert {row["runId"] for row in await report(acme, "by-run", **query) if row["timesUsual"]} == set(expected)
        _, failed, unusual_count = (await report(acme, "outcomes", **query)).values()
        assert unusual_count == len(expected)
        assert failed.pop("runCount") == sum(
            run["status"] in ("failed", "timed_out") and day in dict(run["entries"]) for run in made
        )
        assert failed.items() <= (await report(acme, "summary", failedRuns=True, **query)).items()
    assert await miscounts(board) == set()
    async with server.database.transaction(None) as tx:
        await assert_migrations_give_what_was_kept(tx)


async def test_a_finished_issue_is_counted_again_when_it_is_charged_corrected_or_reopened(acme, board, clock):
    async def finished(**query):
        tasks = (await report(acme, "outcomes", **query))["finishedTasks"]
        return [tasks[each] for each in ("taskCount", "billedMicros", "meanMicros", "medianMicros")]

    ada, priced, unpriced = await acme.agent("Ada"), await acme.issue(status="backlog"), await acme.issue(status="done")
    await acme.spend(1, agent=ada, issueId=priced["id"])
    assert await finished() == [0, 0, None, None]
    entry = await acme.spend(None, agent=ada, issueId=unpriced["id"], inputTokens=1)
    assert await finished() == [1, None, None, None]
    await acme.update(priced, status="done")
    await acme.spend(2, agent=ada, issueId=priced["id"], occurredAt=FEBRUARY["from"])
    assert await finished() == [2, 30_000, 30_000, 30_000]
    await acme.update(priced, status="backlog")
    assert await finished() == [1, None, None, None]
    await correct(acme, entry, billedMicros=10)
    await acme.update(priced, status="done")
    assert await finished() == [2, 30_010, 15_005, 15_005]

    clock.advance(days=20)
    for status in ("backlog", "done"):
        await acme.update(priced, status=status)
    assert await finished() == [1, 30_000, 30_000, 30_000]
    assert await finished(**{"from": "2031-03-01T00:00:00Z", "to": "2031-03-31T23:59:59.999Z"}) == [1, 10, 10, 10]
    assert await miscounts(board) == set()


async def test_progress_follows_issues_and_goals_however_they_move(acme, board):
    rng, top = random.Random(5), await acme.goal(level="company")
    goals = [(await acme.goal(parentId=top["id"]))["id"] for _ in range(3)]
    projects = [(await acme.project(f"Project {n}", goalId=goal))["id"] for n, goal in enumerate((*goals[:2], None))]
    issues = []

    def changes(earlier):
        return {
            "status": rng.choice(("backlog", "done", "cancelled")),
            "projectId": rng.choice((None, *projects)),
            "goalId": rng.choice((None, None, None, None, rng.choice(goals))),
            "parentId": rng.choice((None, *(each["id"] for each in earlier[-3:]))),
        }

    for _ in range(12):
        issues.append(await acme.issue(**changes(issues)))
    for step in range(40):
        place = rng.randrange(len(issues))
        await acme.update(issues[place], **dict(rng.sample(list(changes(issues[:place]).items()), rng.choice((1, 2)))))
        if step % 10 == 9:
            await board.delete(f"/issues/{issues.pop()['id']}")
            await board.patch(f"/projects/{rng.choice(projects)}", goalIds=rng.sample(goals, rng.choice((0, 2))))
        counted, done = Counter(), Counter()
        for issue in await board.get(f"{acme.path}/issues"):
            holders = {top["id"], issue["goalId"], issue["projectId"]}
            counted.update(holders if issue["status"] != "cancelled" else ())
            done.update(holders if issue["status"] == "done" else ())
        progress = await board.get(f"{acme.path}/progress")
        for tally in progress["goals"] + progress["projects"]:
            assert (tally["issueCount"], tally["doneCount"]) == (counted[tally["id"]], done[tally["id"]]), step
    assert await miscounts(board) == set()


async def test_each_of_the_last_days_has_the_entries_of_exactly_its_24_hours(acme, server, clock):
    clock.advance(minutes=20)
    ada, tick, day = await acme.agent("Ada"), timedelta(milliseconds=1), timedelta(days=1)
    db = server.database.reader(UUID(acme.id))
    hour = (db.now - day).replace(minute=0, second=0, microsecond=0)
    moments = (db.now - 2 * day, hour - tick, hour, db.now - day, db.now - day + tick, hour + timedelta(hours=1))
    for place, moment in enumerate(moments):
        entry = await acme.spend(2**place, agent=ada, occurredAt=moment.isoformat())
        other = await acme.spend(1000, agent=ada, kind="other", occurredAt=moment.isoformat())
    await correct(acme, entry, billedMicros=320_007)
    await correct(acme, other, billedMicros=1)

    assert await forecast_store.recent_usage(db, 7) == [480_007, 140_000]


@pytest.mark.parametrize(
    ("check", "damage"),
    [
        ("reports_add_up", "UPDATE hourly_spend SET is_usage = false"),
        ("reports_add_up", "UPDATE spend_rankings SET cost_bound = cost_bound - 1 WHERE layer = 'run'"),
        ("reports_add_up", "UPDATE spend_rankings SET digest = gen_random_uuid() WHERE layer = 'run'"),
        ("reports_add_up", "UPDATE spend_rankings SET subject_id = company_id WHERE layer = 'subtree'"),
        ("reports_add_up", "DELETE FROM spend_totals WHERE layer = 'ever'"),
        ("outcomes_add_up", "UPDATE outcome_totals SET subjects = 2"),
        ("outcomes_add_up", "DELETE FROM outcome_totals; DELETE FROM outcomes"),
        ("outcomes_add_up", "UPDATE spend_rankings SET finished_at = NULL"),
        ("outcomes_add_up", "UPDATE failed_spend SET model = 'other'"),
        ("outcomes_add_up", "UPDATE run_costs SET usual_micros = 1"),
        ("dashboard_adds_up", "UPDATE issue_counts SET goal_id = gen_random_uuid()"),
    ],
)
@pytest.mark.slow
async def test_the_doctor_finds_a_cache_that_is_wrong(acme, board, server, check, damage):
    run = await (await acme.agent("Ada")).start()
    await acme.spend(1, by=run, issueId=(await acme.issue(status="done"))["id"])
    await run.finish(1)
    assert await miscounts(board) == set()
    async with server.database.transaction(None) as tx:
        await tx.execute(damage)
    assert await miscounts(board) == {check}
