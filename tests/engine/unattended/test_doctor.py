import shutil

import pytest

from tests.support.repositories import Code, new_repository
from tests.support.waiting import between_passes

# Each breaks one promise behind the engine's back.
DAMAGE = {
    "one_owner": "UPDATE issues SET status = 'todo' WHERE identifier = 'ACM-1'",
    "all_on_record": "DELETE FROM wakes WHERE issue_id = (SELECT id FROM issues WHERE identifier = 'ACM-2')",
    "ledger_adds_up": "UPDATE monthly_spend SET micros = micros + 1",
    "reports_add_up": "UPDATE spend_totals SET output_tokens = output_tokens + 1",
    "outcomes_add_up": "UPDATE run_costs SET micros = micros + 1",
    "dashboard_adds_up": "UPDATE run_counts SET runs = runs + 1",
    "stopped_means_stopped": "UPDATE agents SET standing = 'paused' WHERE name = 'Ada'",
    "nothing_stalls": "UPDATE issues SET status = 'todo' WHERE identifier = 'ACM-3'",
    "wakes_are_served": "UPDATE wakes SET not_before = NULL",
    "queue_moves": "UPDATE projects SET paused_at = NULL",
    "loops_are_bounded": "UPDATE issues SET runs_without_progress = 7 WHERE identifier = 'ACM-1'",
    "secrets_are_there": "UPDATE secrets SET status = 'disabled'",
    "spend_is_bounded": "UPDATE budget_policies SET is_active = false",
    "ended_runs_stop": "UPDATE runs SET live = true WHERE status = 'succeeded'",
}


async def troubles(board):
    findings = (await board.get("/instance/doctor"))["findings"]
    assert all(each["fix"] and each["examples"] for each in findings if each["level"] != "ok")
    # The tests' database does not sync, for speed, and their runs are not confined.
    return {each["check"] for each in findings if each["level"] != "ok"} - {"database", "disk", "confinement"}


@pytest.mark.slow
async def test_the_doctor_passes_a_healthy_company_and_finds_each_broken_promise(acme, board, server, clock):
    await board.patch(acme.path, budgetMonthlyCents=10_000)
    secret = await board.post(f"{acme.path}/secrets", name="Key", value="a-made-up-value")
    ada = await acme.agent("Ada", adapterConfig={"env": {"KEY": {"type": "secret_ref", "secretId": secret["id"]}}})
    bob, paused = await acme.agent("Bob"), await acme.project()
    await acme.issue(to=ada)
    await acme.spend(5, by=await ada.next_run())
    finished = await acme.issue(to=bob)
    run = await bob.next_run()
    await run.update(finished, status="done")
    await run.finish()
    await acme.issue(to=bob, status="backlog")
    await acme.issue(to=bob)
    await (await bob.next_run()).finish(1)
    await board.post(f"/projects/{paused['id']}/pause")
    await acme.issue(to=bob, projectId=paused["id"])
    await acme.engine_has_looked()
    await board.patch(f"/companies/{(await board.get('/companies'))[-1]['id']}", status="archived")
    await between_passes(server)
    clock.advance(minutes=5)
    assert await troubles(board) == set()

    found = set()
    for check, sql in DAMAGE.items():
        async with server.database.transaction(None) as tx:
            await tx.execute(sql)
        if check == "ended_runs_stop":
            await between_passes(server)
            clock.advance(minutes=15)
        found.add(check)
        assert await troubles(board) == found
    async with server.database.transaction(None) as tx:
        await tx.execute("UPDATE runs SET live = false WHERE status = 'succeeded'")


async def test_the_doctor_finds_what_is_missing_from_the_machine(acme, board, settings, tmp_path):
    await board.patch(acme.path, budgetMonthlyCents=10_000)
    await Code.create(acme, cwd=str(new_repository(tmp_path / "shop")))
    await acme.agent("Ada", adapterConfig={"command": "no-such-program"})
    shutil.rmtree(tmp_path / "shop")
    settings.home.path.chmod(0o755)
    await board.post("/instance/pause")

    assert await troubles(board) == {"runtimes", "workspaces", "home", "pause"}
    assert (await board.get("/instance/doctor"))["level"] == "fail"
