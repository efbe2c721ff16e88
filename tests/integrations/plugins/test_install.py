import os

import pytest

from tests.support.api import explanation
from tests.support.plugins import files_of, install, install_from, write_plugin, write_wheel
from tests.support.waiting import until


async def test_a_preview_runs_nothing_and_an_install_must_name_what_it_grants(acme, board, tmp_path, settings):
    ran = tmp_path / "ran"
    folder = write_plugin(tmp_path, f"open({str(ran)!r}, 'w').write(str(os.getpid()))", capabilities=["state", "jobs"])
    path, source = f"{acme.path}/plugins", str(folder)
    preview = await board.post(f"{path}/preview", source=source)
    assert [(each["name"], each["isGranted"]) for each in preview["capabilities"]] == [
        ("state", False),
        ("jobs", False),
    ]
    refusal = await board.post(path, source=source, grant=["state"], expect=422)
    assert (refusal["code"], refusal["details"]) == ("grant_required", {"capabilities": ["jobs"]})
    (folder / "probe/more.py").touch()
    await board.post(path, source=source, grant=["state", "jobs"], digest=preview["digest"], expect=409)
    assert not ran.exists()

    plugin = await install_from(acme, folder, ["state", "jobs", "issues.create"])

    assert (await plugin.when(status="running"))["granted"] == ["state", "jobs"]
    assert int(ran.read_text()) != os.getpid()
    await board.post(path, source=source, grant=["state", "jobs"], expect=409)
    await board.delete(plugin.path)
    await until(lambda: not any(settings.home.plugins_dir.iterdir()), "its folder to go")


COUNTER = """
@plugin.job
def act(host):
    host.set_state("count", count := (host.get_state("count", int) or 0) + 1)
    tell([{}, count, host.settings])
"""


async def test_an_upgrade_that_asks_for_more_needs_a_new_grant_and_keeps_the_state(acme, tmp_path):
    job, granted = 'jobs.act.cron = "0 0 1 1 *"\nsettings.kept = {}\n', ["jobs", "state"]
    old = job + "settings.dropped = {}"
    plugin = await install(acme, COUNTER.format(1), old, capabilities=granted, settings={"kept": "a", "dropped": "b"})
    await plugin.do("jobs/act/run")
    await plugin.told(1)
    source = str(write_plugin(tmp_path, COUNTER.format(2), job, version="2.0", capabilities=[*granted, "issues.read"]))

    assert "issues.read" in (await plugin.do("upgrade", source=source, expect=422))["error"]
    assert (await plugin.record())["granted"] == granted
    await plugin.do("upgrade", source=str(write_plugin(tmp_path, name="other")), expect=422)
    await plugin.do("upgrade", source=source, grant=["issues.read"])

    await plugin.do("jobs/act/run")
    assert (await plugin.told(2))[1] == [2, 2, {"kept": "a"}]


async def test_a_bad_package_or_setting_is_refused_with_its_cause(acme, rival, board, tmp_path):
    (tmp_path / "broken.whl").write_text("no zip")
    (linked := write_plugin(tmp_path)).joinpath("probe/link").symlink_to(tmp_path)
    causes = {
        tmp_path / "nowhere": "No such file",
        tmp_path: "exactly one top-level package",
        tmp_path / "broken.whl": "not a sound wheel",
        write_wheel(tmp_path, "escaping", files_of() | {"../out.py": ""}): "lies outside",
        write_wheel(tmp_path, "needy", files_of(), ["thing @ file:///thing.tar.gz"]): "not a path or URL",
        linked: "is a link",
        "--pre": "full path",
        "relative/folder": "full path",
        write_plugin(tmp_path, "", "oops"): "not valid TOML",
        write_plugin(tmp_path, "", "evnts = []"): "Did you mean events?",
        write_plugin(tmp_path, "", 'events = ["*"]'): "must include events",
        write_plugin(tmp_path, "", 'jobs.a.cron = "daily"', capabilities=["jobs"]): "cron needs five fields",
        write_plugin(tmp_path, "", 'settings.a = {type = "secret", default = "x"}'): "does not fit",
        write_plugin(tmp_path, capabilities=["everything"]): "capabilities.0",
        write_plugin(tmp_path, name="Not A Name"): "name",
    }
    for source, cause in causes.items():
        assert cause in (await board.post(f"{acme.path}/plugins", source=str(source), expect=422))["error"]

    manifest = "".join(
        f'settings.{kind} = {{type = "{kind}", required = true}}\n' for kind in ("integer", "secret", "agent")
    )
    plugin = await install(acme, "", manifest)
    for change, status, cause in (
        ({"integer": True}, 400, "whole number"),
        ({"secret": "in the clear"}, 400, "binding to a secret"),
        ({"agent": (await rival.agent("Spy")).id}, 422, "no agent"),
        ({"other": 1}, 400, "unknown setting"),
    ):
        assert cause in explanation(await board.patch(plugin.path, settings=change, expect=status))
    assert (await plugin.record())["settings"] == {}


@pytest.mark.slow
async def test_a_requirement_is_installed_with_its_dependencies_for_that_plugin_alone(acme, tmp_path, monkeypatch):
    (index := tmp_path / "index").mkdir()
    write_wheel(index, "made_up_probe", files_of("import made_up\ntell(made_up.VALUE)"), ["made_up>=1", "headcount"])
    write_wheel(index, "made_up", {"made_up.py": "VALUE = 42"})
    for name, value in {"NO_INDEX": "1", "FIND_LINKS": str(index), "CONFIG_FILE": os.devnull}.items():
        monkeypatch.setenv(f"PIP_{name}", value)

    plugin = await install_from(acme, "made-up-probe==1.0")

    assert await plugin.told(1) == [42]
    other = await install(acme, "import made_up", name="other")
    assert "ModuleNotFoundError" in (await other.when(failures=1))["error"]
    refusal = await acme.board.post(f"{acme.path}/plugins/preview", source="made-up-probe==2", expect=422)
    assert "No matching distribution" in refusal["error"]
