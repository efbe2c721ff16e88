"""What a user installs serves the app, away from the checkout, though no Node is on PATH to build it or to run it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.waiting import until

ROOT = Path(__file__).parents[1]


@pytest.fixture
def path_without_node(tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("sh", "sed", "git"):
        (folder / name).symlink_to(shutil.which(name))
    return str(folder)


@pytest.fixture
def uv(path_without_node):
    def run(*arguments):
        script = 'source scripts/uv.sh && PATH=$1 && shift && uv "$@"'
        subprocess.run(["bash", "-c", script, "uv", path_without_node, *arguments], cwd=ROOT, check=True)

    return run


@pytest.fixture
def repository(tmp_path):
    """The checkout as it is now, committed, so that changes not yet committed are tested too."""
    copy = tmp_path / "repository"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *arguments], cwd=copy, env={"PATH": os.environ["PATH"]}, check=True)
    return copy


def wheel_from_the_sdist(uv, repository):
    uv("build", "--python", sys.executable, repository)
    (wheel,) = (repository / "dist").glob("*.whl")
    return wheel


def git_url(_uv, repository):
    return f"git+{repository.as_uri()}"


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", [wheel_from_the_sdist, git_url])
async def test_an_install_serves_the_app(source, uv, repository, path_without_node, database_url, tmp_path):
    venv, home = tmp_path / "venv", tmp_path / "home"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "--constraints", "requirements.lock", source(uv, repository))
    assert not (repository / "ui" / "node_modules").exists()
    shutil.rmtree(repository)

    command = [venv / "bin" / "headcount", "up", "--home", home, "--port", "0", "--no-open"]
    env = {"PATH": path_without_node, "DATABASE_URL": database_url}
    with subprocess.Popen(command, cwd=tmp_path, env=env) as server:  # noqa: ASYNC220 - nothing else is on this loop
        try:
            address = home / "server-url"
            url = await until(lambda: address.exists() and address.read_text().strip(), "the server to listen")
            await check_the_app_is_served(url)
        finally:
            server.terminate()


async def check_the_app_is_served(url):
    async with httpx.AsyncClient(base_url=url, timeout=60, trust_env=False, verify=False) as http:
        page = (await http.get("/")).raise_for_status()
        files = re.findall(r'(?:src|href)="(/[^"]+)"', page.text)
        assert {Path(file).suffix for file in files if file.startswith("/assets/")} >= {".js", ".css"}
        for file in files:
            assert "html" not in (await http.get(file)).raise_for_status().headers["content-type"], file


def test_the_app_s_lock_file_names_no_registry():
    packages = json.loads((ROOT / "ui" / "package-lock.json").read_text())["packages"]
    assert [name for name, package in packages.items() if "resolved" in package] == []
