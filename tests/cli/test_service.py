"""No service manager runs in a test. Its control program is a script that notes what it was asked."""

import os
import plistlib
import shutil
import subprocess
from dataclasses import replace

import httpx
import pytest

from headcount.base.errors import StartupError
from headcount.base.home import Home
from headcount.cli import service
from tests.support.waiting import until


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / '50% "of" $HOME')


@pytest.fixture
def unit(home, tmp_path, monkeypatch):
    (control := tmp_path / "systemctl").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/asked\n')
    control.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return replace(service.systemd(home, ["--port", "0"]), file=tmp_path / "headcount.service")


def test_it_is_installed_and_removed_and_its_secrets_stay_in_the_home(unit, home, tmp_path, monkeypatch):
    monkeypatch.setenv("HEADCOUNT_MASTER_KEY", "made up")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    monkeypatch.setenv("PGPASSWORD", "made-up")
    service.install(unit, home)
    variables = home.path / service.ENV_FILE
    assert "PGPASSWORD=made-up" in variables.read_text()
    assert "HEADCOUNT_MASTER_KEY='made up'" in variables.read_text()
    assert "ANTHROPIC" not in variables.read_text()
    assert (variables.stat().st_mode & 0o777, "made up" in unit.file.read_text()) == (0o600, False)

    service.uninstall(unit, home)
    asked = (tmp_path / "asked").read_text().replace("--user ", "").splitlines()
    assert asked == ["daemon-reload", "enable headcount", "restart headcount", "disable --now headcount"]
    assert not unit.file.exists()


def test_it_is_refused_beside_a_running_server(unit, home):
    home.create()
    with home.exclusive(), pytest.raises(StartupError):
        service.install(unit, home)
    assert not unit.file.exists()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_finds_no_fault_in_the_unit(unit):
    unit.file.write_bytes(unit.content)
    verdict = subprocess.run(["systemd-analyze", "verify", unit.file], capture_output=True, text=True, check=False)
    assert (verdict.returncode, "headcount.service" in verdict.stderr) == (0, False), verdict.stderr


@pytest.mark.slow
async def test_the_command_starts_a_server_with_its_variables_from_an_empty_environment(
    unit, home, database_url, monkeypatch
):
    monkeypatch.setenv("DATABASE_URL", database_url)
    service.install(unit, home)
    command = plistlib.loads(service.launchd(home, ["--port", "0"]).content)["ProgramArguments"]
    with subprocess.Popen(command, env={"HOME": str(home.path.parent)}, stdout=subprocess.DEVNULL) as server:  # noqa: ASYNC220
        try:
            await until((home.path / "server-url").exists, patience=60)
            async with httpx.AsyncClient(trust_env=False, timeout=60) as http:
                health = await http.get((home.path / "server-url").read_text().strip() + "/api/health")
        finally:
            server.terminate()
    assert (health.status_code, server.returncode, home.database_dir.exists()) == (200, 0, False)
