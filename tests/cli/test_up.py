"""`up` and `token` as real processes, with the embedded database, in a home whose path has a space."""

import socket

import httpx

from headcount import __version__
from tests.cli.harness import free_port, is_gone
from tests.support.waiting import until


def status_of(url, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.get(f"{url}/api/companies", headers=headers, trust_env=False, verify=False).status_code


def assert_one_sentence(result, words):
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1), result
    assert words in result.err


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


async def test_version(cli):
    assert await cli("--version") == f"headcount {__version__}\n"
