"""The commands that keep printing."""

import json
from dataclasses import replace

import httpx

from headcount.server.serve import running_server
from tests.cli.harness import free_port
from tests.support.api import Api


async def test_following_a_log_prints_it_as_it_is_written_and_ends_as_the_run_did(programs, acme, tmp_path):
    gate = tmp_path / "gate"
    script = f"echo first; until [ -e '{gate}' ]; do sleep 0.02; done; echo last; echo oops >&2; exit 3"
    run = await (await acme.agent("Ada", script=script)).wake()
    following = programs.start("run", "log", run["id"][:8], "--follow")
    await following.says("first")
    gate.touch()
    result = await following.ended()
    assert (result.code, result.out) == (1, "first\nlast\n")
    assert "oops\n" in result.err
    assert "failed. Exited with code 3" in result.err


async def test_watch_tells_what_happens_from_now_on(programs, acme):
    issue = await acme.issue("Before")
    watching = programs.start("watch", "--logs")
    await watching.says("Watching Acme")
    await acme.comment(issue, "Look \x1b[2J[red]here")
    await watching.says(r'"Look \x1b[2J[red]here"')
    await (await acme.agent("Ada", script=r"printf 'ring\007\n'")).wake()
    await watching.says(r"│ ring\x07")
    result = await watching.press_ctrl_c()
    assert "Before" not in result.out
    assert "Traceback" not in result.err


async def test_watch_misses_and_repeats_nothing_when_the_server_restarts_on_another_port(programs, settings):
    async def post(server, path, **body):
        async with httpx.AsyncClient(base_url=server.url, trust_env=False, verify=False) as http:
            return await Api(http, settings.home.owner_token()).post(path, **body)

    async with running_server(settings) as server:
        issues = f"/companies/{(await post(server, '/companies', name='Acme'))['id']}/issues"
        watching = programs.start("watch", "--json")
        await watching.says("Watching Acme")
        await post(server, issues, title="First")
        await watching.says("First")
    await watching.says("Lost the server")
    # Held still, so that the second issue is made while it is not connected.
    watching.suspend()
    async with running_server(replace(settings, port=free_port())) as server:
        await post(server, issues, title="Second")
        watching.resume()
        await watching.says("Second")
    assert [json.loads(line)["payload"]["details"]["title"] for line in watching.out.splitlines()] == [
        "First",
        "Second",
    ]


async def test_watch_ends_when_its_key_is_revoked(programs, acme):
    ada = await acme.agent("Ada")
    watching = programs.start("watch", "--after", "0", HEADCOUNT_TOKEN=(await ada.key()).token)
    await watching.says("made the key")
    await acme.board.post(f"{ada.path}/terminate")
    result = await watching.ended()
    assert result.code == 1
    assert result.err.splitlines()[-1].startswith("Error: ")
