"""Every version must open the backups in tests/fixtures/backups. Never replace one to make this pass."""

import re
from pathlib import Path

import msgspec
import pytest

from headcount.base.http.routing import Who
from headcount.engine.backups.archive import FOLDERS
from headcount.engine.backups.restoring import restore
from headcount.server.access import SCOPES
from headcount.server.routes import ROUTES
from tests.support.backups import failures, serving
from tests.support.company import Company, run_ended
from tests.support.secrets import bound_to

KEPT = sorted((Path(__file__).parents[2] / "fixtures" / "backups").glob("*.tar.gz"))
# Those that need no query string, and no id but their first.
READS = [
    route
    for route in ROUTES
    if route.method == "GET"
    and route.who is not Who.AGENT
    and (not route.path_params or (route.names_company and len(route.path_params) == 1))
    and not (route.query_type and any(field.required for field in msgspec.structs.fields(route.query_type)))
]


def test_there_is_one():
    assert KEPT


@pytest.mark.parametrize("file", KEPT, ids=lambda file: file.name)
async def test_it_is_migrated_and_can_be_read_worked_in_and_deleted(file, elsewhere, clock, tmp_path, caplog):
    clock.advance(hours=1)
    rows = (await restore(file, elsewhere, clock=clock)).contents.rows

    async with serving(elsewhere, clock) as restored:
        board, db = restored.board, restored.server.database.reader()
        acme = Company(board, (await board.get("/companies"))[0], tmp_path)
        assert len(await board.get(f"{acme.path}/issues")) == rows["issues"]
        assert len(await board.get(f"{acme.path}/cost-events")) == rows["cost_events"]
        for route in READS:
            table = SCOPES[route.path_params[0]].table if route.path_params else "instance"
            ids = await db.column(f"SELECT id FROM {table}")
            replies = [await board.send("GET", re.sub(r"{\w+}", str(each), route.path)) for each in ids]
            assert not [each.text for each in replies if each.is_server_error], route
            assert any(each.is_success for each in replies) or not rows.get(table), route
        assert await failures(board) == []

        for agent in await board.get(f"{acme.path}/agents"):
            await board.send("POST", f"/agents/{agent['id']}/pause")
        await board.post("/instance/resume")
        secret = next(each for each in await board.get(f"{acme.path}/secrets") if each["name"] == "Bound")
        config = {"env": {"KEY": bound_to(secret)}}
        reader = await acme.agent("Reader", script='test "$KEY" = "a-made-up-value-$((0 + 1))"', adapterConfig=config)
        assert (await run_ended(board, (await reader.wake())["id"]))["status"] == "succeeded"

        await board.delete(acme.path)
        assert [path for name in FOLDERS for path in elsewhere.home.path.glob(f"{name}/*")] == []
    assert not [record.getMessage() for record in caplog.records if record.levelname == "ERROR"]
