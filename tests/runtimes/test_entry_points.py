"""An adapter from another package, in a real server."""

import shutil
import tomllib

import pytest

from headcount.runtimes.registry import ADAPTERS
from tests.support.company import Company, run_ended
from tests.support.instance import Instance
from tests.support.parrot import EXAMPLE, parrot_adapter, parrot_config


def install(site):
    """Lays the example out as an installer would, with three entries that cannot be used beside it."""
    points = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]["headcount.adapters"]
    points |= {
        "absent": "no_such_module:Adapter",
        "quitter": "quitter:Adapter",
        "thief": "headcount.runtimes.process:ProcessAdapter",
    }
    (about := site / "headcount_parrot-1.0.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: headcount-parrot\nVersion: 1.0\n")
    lines = (f"{name} = {value}\n" for name, value in points.items())
    (about / "entry_points.txt").write_text("[headcount.adapters]\n" + "".join(lines))
    shutil.copy(EXAMPLE / "parrot.py", site)
    (site / "quitter.py").write_text("raise SystemExit('needs a key')")


@pytest.mark.slow
async def test_an_installed_adapter_is_offered_and_keeps_its_session_and_one_that_is_removed_says_so(
    tmp_path, database_url
):
    install(site := tmp_path / "site")
    async with Instance(tmp_path, PYTHONPATH=str(site), DATABASE_URL=database_url).running() as instance:
        board = instance.board
        (offered,) = (each for each in await board.get("/adapters") if each["type"] == "parrot")
        assert "Answer in capitals." in str(offered["configSchema"])
        diagnosis = str(await board.get("/instance/doctor"))
        assert all(fault in diagnosis for fault in ("no_such_module", "needs a key", "is taken"))
        acme = await Company.create(board, tmp_path)
        ada = await acme.agent("Ada", adapterType="parrot", adapterConfig=parrot_config(tmp_path))
        first = await run_ended(board, (await ada.wake())["id"])
        assert (first["status"], first["usageJson"]["inputTokens"]) == ("succeeded", 1000)

        await instance.restart()
        second = await run_ended(board, (await ada.wake())["id"])
        assert second["sessionIdBefore"] == first["sessionIdAfter"] == first["id"]

        shutil.rmtree(site)
        await instance.restart()
        await board.patch(ada.path, title="Still editable")
        third = await run_ended(board, (await ada.wake())["id"])
        assert (third["errorCode"], "`parrot` is not installed" in third["error"]) == ("setup_failed", True)


async def test_a_fault_in_an_adapter_is_put_down_to_it(acme, board, tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(ADAPTERS, "parrot", adapter := parrot_adapter())
    monkeypatch.setitem(adapter.command.__globals__, "flags", lambda _: {}["oops"])
    ada = await acme.agent("Ada", adapterType="parrot", adapterConfig=parrot_config(tmp_path))
    run = await run_ended(board, (await ada.wake())["id"])
    assert (run["errorCode"], run["error"][:36]) == ("setup_failed", "The adapter `parrot` raised KeyError")
    assert "oops" in caplog.text
    caplog.clear()
