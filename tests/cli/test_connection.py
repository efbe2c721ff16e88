"""Which server a command reaches, and which token it shows there."""

import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from headcount.base.home import Home
from tests.cli.harness import free_port


@pytest.fixture
def stranger():
    """Some other program on a port, which notes the credentials that it is sent."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers.get("Authorization"))
            self.send_error(404)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        listener.url, listener.seen = f"http://127.0.0.1:{listener.server_port}", seen
        yield listener
        listener.shutdown()


async def test_with_no_server_it_says_how_to_start_one_and_creates_nothing(cli, tmp_path):
    message = await cli.refused("--home", tmp_path / "not yet", "issue", "list")
    assert f"headcount up --home '{tmp_path}/not yet'" in message
    assert not (tmp_path / "not yet").exists()
    assert "headcount up" in await cli.refused("health", "--url", f"http://127.0.0.1:{free_port()}")


async def test_the_owners_token_goes_to_no_other_address(cli, server, stranger):
    assert "does not answer as Headcount" in await cli.refused("whoami", "--url", stranger.url)
    assert stranger.seen == [None]
    assert (await cli.json("whoami", "--url", f"{server.url}/api/"))["actorType"] == "user"


async def test_the_owners_token_does_not_go_to_whoever_took_a_stopped_servers_port(cli, stranger):
    home = Home.locate()
    home.owner_token()
    with home.exclusive():
        home.announce(stranger.url)
    assert "is not running" in await cli.refused("whoami")
    assert "is not running" in await cli.refused("whoami", "--url", stranger.url)
    assert stranger.seen == []


async def test_loopback_is_not_reached_through_a_proxy(cli, acme, programs, stranger, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "ws_proxy"):
        monkeypatch.setenv(name, stranger.url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NO_PROXY", "")
    assert "Acme" in await cli("company", "list")
    await programs.start("watch", "--after", "0").says("started the company Acme")
    assert stranger.seen == []


async def test_a_url_and_a_token_need_no_home(cli, acme, server, monkeypatch, tmp_path):
    key = await (await acme.agent("Ada")).key()
    monkeypatch.setenv("HEADCOUNT_HOME", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("HEADCOUNT_URL", server.url)
    assert "needs a token" in await cli.refused("whoami")
    assert "characters that no token has" in await cli.refused("whoami", "--token", "two\nlines")
    monkeypatch.setenv("HEADCOUNT_TOKEN", key.token)
    assert (await cli.json("whoami"))["agent"]["name"] == "Ada"
    assert "Only the board" in await cli.refused("agent", "pause", "me")


async def test_a_home_that_is_typed_wins_over_a_url_in_the_environment(cli, server, settings, stranger, monkeypatch):
    monkeypatch.setenv("HEADCOUNT_URL", stranger.url)
    assert (await cli.json("whoami", "--home", settings.home.path))["url"] == server.url


async def test_inside_a_run_it_is_the_agent_and_never_the_board(cli, acme, rival, stranger, monkeypatch):
    run = await (await acme.agent("Ada")).start()
    cli.enter(run)
    me = await cli.json("whoami")
    assert (me["runId"], me["company"]["name"]) == (run.id, "Acme")

    await cli.refused("whoami", "--url", stranger.url)
    assert stranger.seen == [None]
    monkeypatch.delenv("PAPERCLIP_API_KEY")
    assert "needs a token" in await cli.refused("whoami")


@pytest.mark.parametrize(
    "url", ["127.0.0.1:3100", "ftp://127.0.0.1", "http://127.0.0.1:port", "http://me:pw@127.0.0.1"]
)
async def test_a_malformed_address_is_explained(cli, url):
    assert "must look like http://" in await cli.refused("health", "--url", url)


def modules_loaded_by(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split())


def test_the_server_and_the_client_do_not_load_each_other():
    of_up = modules_loaded_by("import headcount.cli.main, headcount.cli.hosting, headcount.server.serve")
    assert not of_up & {"httpx", "rich", "pydantic", "typer"}
    of_client = modules_loaded_by("from headcount.cli.app import build_app; build_app()")
    assert not of_client & {"headcount.server", "headcount.domain", "asyncpg", "uvicorn"}
