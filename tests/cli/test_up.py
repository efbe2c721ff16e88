"""`up` and `token` as real processes, with the embedded database, in a home whose path has a space."""

import re
import socket

import httpx
import pytest

from headcount import __version__
from tests.cli.harness import free_port, is_gone
from tests.support.waiting import until


def status_of(url, token=None, **headers):
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.get(f"{url}/api/companies", headers=headers, trust_env=False, verify=False).status_code


def assert_one_sentence(result, words):
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1), result
    assert words in result.err


@pytest.mark.slow
async def test_it_serves_its_home_alone_and_ctrl_c_leaves_no_process(programs, cli, tmp_path):
    home = tmp_path / "given home"
    server = programs.start("up", "--home", home, "--port", 0, "--no-open")
    url = await server.url()
    await server.says(f"export HEADCOUNT_HOME='{home}'")
    token = await programs.start("token", "--home", home).ended()
    assert (token.code, token.err, token.out.count("\n")) == (0, "", 1)
    assert (status_of(url, token.out.strip()), status_of(url)) == (200, 401)
    assert home.stat().st_mode & 0o777 == 0o700
    assert_one_sentence(await programs.start("up", "--home", home, "--port", 0).ended(), f"already running on {home}")

    for line in (["company", "create", "Acme"], ["agent", "create", "Ada", "--command", "sleep 600"]):
        await cli("--home", home, *line)
    await cli("--home", home, "agent", "wake", "ada")
    await until(lambda: any(not is_gone(each) and each.name() == "sleep" for each in server.descendants()))
    family = server.descendants()
    result = await server.press_ctrl_c()
    assert (result.code, result.err) == (0, "")
    assert "Stopping" in result.out
    await until(lambda: all(map(is_gone, family)), "the server's processes to go")
    assert "is not running" in await cli.refused("--home", home, "health")


@pytest.mark.slow
async def test_it_starts_again_after_kill_9_with_its_data(programs, cli):
    port = free_port()
    server = programs.start("up", "--port", port)
    await server.url()
    await cli("company", "create", "Acme")
    await server.kill()
    assert "is not running" in await cli.refused("health")

    again = programs.start("up", "--port", port, "--trust-loopback")
    assert status_of(await again.url()) == 200
    await again.says("Warning: with --trust-loopback")
    assert "Acme" in await cli("company", "list")


async def test_a_taken_port_gets_one_sentence(programs):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_one_sentence(await programs.start("up", "--port", port).ended(), f"Port {port} on 127.0.0.1 is already")


async def test_an_unreachable_database_gets_one_sentence_without_its_password(programs):
    url = f"postgresql://me:hunter2@127.0.0.1:{free_port()}/headcount"
    result = await programs.start("up", "--port", 0, DATABASE_URL=url).ended()
    assert_one_sentence(result, "Cannot connect to the database")
    assert "hunter2" not in result.err


async def test_database_url_replaces_the_embedded_database_and_an_open_host_is_warned_of(
    programs, database_url, tmp_path
):
    server = programs.start("up", "--port", 0, "--host", "0.0.0.0", DATABASE_URL=database_url)
    await server.says("Warning: other machines can reach 0.0.0.0")
    assert not (tmp_path / "a home" / "database").exists()
    assert "postgresql://" not in server.out + server.err


@pytest.fixture
def browser(tmp_path):
    """Notes the address that it is given, then stays open until the test is over."""
    program = tmp_path / "a browser"
    program.write_text('#!/bin/sh\necho "$1" >>"$0.visited"\nwhile [ -e "$0" ]; do sleep 0.05; done\n')
    program.chmod(0o755)
    yield program
    program.unlink()


async def visited(browser):
    log = browser.with_suffix(".visited")
    return (await until(lambda: log.exists() and log.read_text(), "the browser to open")).split()


def leads_to(link):
    return httpx.get(link, trust_env=False, verify=False).headers["location"]


@pytest.mark.slow
async def test_up_opens_the_link_that_it_prints_and_does_not_wait_for_the_browser(programs, browser):
    server = programs.start("up", "--port", 0, BROWSER=str(browser))
    (link,) = await visited(browser)
    assert link.startswith(await server.url())
    assert link in server.out.split()
    assert [leads_to(link), leads_to(link)] == ["/", "/?signIn=expired"]
    assert (await server.press_ctrl_c()).code == 0


@pytest.mark.slow
async def test_no_open_and_print_open_nothing_and_open_makes_another_link(programs, browser):
    server = programs.start("up", "--port", 0, "--no-open", BROWSER=str(browser))
    await server.says("In another terminal")
    printed = await programs.start("open", "--print", BROWSER=str(browser)).ended()
    opened = await programs.start("open", BROWSER=str(browser)).ended()

    assert await visited(browser) == [opened.out.strip()]
    links = [re.search(r"\S+/sign-in/\S+", server.out)[0], printed.out.strip(), opened.out.strip()]
    assert [leads_to(link) for link in links] == ["/"] * 3


async def test_a_text_mode_browser_is_not_opened(server, cli, monkeypatch, tmp_path):
    (tmp_path / "lynx").symlink_to("/bin/sh")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("BROWSER", "lynx")
    assert "No browser was found" in (await cli.run("open")).err


async def test_allow_host_admits_a_name(programs):
    url = await programs.start("up", "--port", 0, "--allow-host", "Proxy.example").url()
    assert (status_of(url, Host="proxy.example"), status_of(url, Host="other.example")) == (401, 403)
    assert "no scheme or port" in (await programs.start("up", "--allow-host", "https://proxy.example").ended()).err


async def test_version(cli):
    assert await cli("--version") == f"headcount {__version__}\n"
