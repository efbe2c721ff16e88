"""What a server takes from a worker, and from whom. No Temporal is needed to be refused."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import httpx
import msgspec
import pytest

from headcount import __version__
from headcount.engine.workers.protocol import HOME_HEADER, VERSION_HEADER, SentOutcome
from headcount.runtimes.contract import Outcome
from tests.support.people import join

PULSE = {"pool": "far", "machine": "attic", "max_runs": 1, "max_coding_runs": 1}


async def test_a_workers_token_opens_only_its_own_door_and_no_other_token_opens_that(server, board, acme):
    token = (await board.post("/instance/workers", name="One", pool="far"))["token"]
    run = await (await acme.agent("Local")).start()

    async def ask(path, token=token, version=__version__, body=PULSE):
        headers = {"Authorization": f"Bearer {token}", HOME_HEADER: str(uuid4()), VERSION_HEADER: version}
        async with httpx.AsyncClient(trust_env=False, verify=False) as http:
            response = await http.post(f"{server.url}/worker{path}", json=body, headers=headers)
        return f"{response.status_code} {response.json()['error']}"

    await board.with_token(token).get("/companies", expect=401)
    assert (await ask("/pulse", token=board.token)).startswith("401")
    assert (await ask("/pulse", token=run.api.token)).startswith("401")
    assert "its workers must be too" in await ask("/pulse", version="0.0.0")
    assert "headcount up --temporal" in await ask("/pulse")
    assert (await ask("/pulse", body=[])).startswith("400")
    assert (await ask(f"/runs/{run.id}/claim")).startswith("404")


async def test_names_are_unique_until_revoked_and_a_token_is_shown_once(board):
    made = await board.post("/instance/workers", name="One", pool="far")
    await board.post("/instance/workers", name="one", pool="near", expect=409)
    assert "token" not in (await board.get("/instance/workers"))[0]
    await board.delete(f"/instance/workers/{made['id']}")
    await board.post("/instance/workers", name="One", pool="far")
    assert [each["status"] for each in await board.get("/instance/workers")] == ["new", "revoked"]


async def test_only_the_servers_owner_says_where_an_agent_runs_and_no_server_runs_a_pools_agent(acme, board):
    ada, admin = await acme.agent("Ada"), await join(acme, "admin")
    await admin.api.patch(ada.path, runtimeConfig={"pool": "far"}, expect=403)
    await board.patch(ada.path, runtimeConfig={"pool": "far"})
    await admin.api.patch(ada.path, runtimeConfig={"pool": None}, expect=403)
    issue = await acme.issue(to=ada)
    await acme.engine_has_looked()
    assert (await acme.why(issue))["reason"] == "awaits_worker"

    await board.patch(ada.path, runtimeConfig={"pool": None})

    assert (await ada.next_run()).issue_id == issue["id"]


@pytest.mark.parametrize("resets", [None, timedelta(seconds=90), datetime(2030, 1, 1, tzinfo=UTC)])
def test_the_end_of_a_rate_limit_crosses_the_wire(resets):
    outcome = Outcome(status="failed", error_code="rate_limited", resets=resets)
    assert msgspec.json.decode(msgspec.json.encode(SentOutcome.of(outcome)), type=SentOutcome).received() == outcome


def test_the_server_does_not_import_temporalio():
    check = "import sys, headcount.cli.hosting, headcount.server.serve; sys.exit('temporalio' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
