import shlex
import sys

import httpx
import pytest

from tests.support.repositories import Code, folder_of, write

SERVE = f'echo "with $KEY"; exec {shlex.quote(sys.executable)} -m http.server --bind 127.0.0.1 "$PORT"'


async def fetch(url):
    async with httpx.AsyncClient(trust_env=False, verify=False) as http:
        return (await http.get(url)).text


@pytest.mark.slow
async def test_a_dev_server_shows_its_own_worktree_until_it_is_stopped(acme, repository):
    code = await Code.create(acme, cwd=str(repository), devCommand=SERVE)
    secret = await acme.board.post(f"{acme.path}/secrets", name="KEY", value="correct-horse-battery")
    await acme.board.patch(
        f"/projects/{code.project['id']}", env={"KEY": {"type": "secret_ref", "secretId": secret["id"]}}
    )
    (issue, run), (_, stranger) = await code.start(), await code.start("Another")
    write(folder_of(run), {"index.html": "Draft"})
    path = await code.path(issue)

    await stranger.api.post(f"{path}/runtime-services/start", expect=403)
    await run.api.post(f"{path}/runtime-services/start", expect=202)
    await run.finish()

    url = (await code.service(issue, "running"))["url"]
    assert (url, await fetch(url)) == (f"http://localhost:{run.env['PORT']}", "Draft")
    assert "with [redacted]" in (await acme.board.get(f"{path}/service-log"))["content"]
    await acme.board.post(f"{path}/runtime-services/restart")
    assert await fetch((await code.service(issue, "running"))["url"]) == "Draft"
    await acme.board.post(f"{path}/clean-up")
    await code.service(issue, "stopped")
    with pytest.raises(httpx.ConnectError):
        await fetch(url)

    await acme.board.post(f"{path}/runtime-services/start")
    assert await fetch((await code.service(issue, "running"))["url"]) == "Draft"


async def test_a_dev_server_that_dies_says_why(acme, tmp_path):
    code = await Code.create(acme, cwd=str(tmp_path), devCommand="echo Missing script: dev >&2; exit 1")
    issue = await code.issue(to=None)
    path = await code.path(issue)

    await acme.board.post(f"{path}/runtime-services/start")

    assert (await code.service(issue, "failed"))["error"] == "Exited with code 1: Missing script: dev"
    await acme.board.patch(code.workspace_path, devCommand=SERVE)
    await acme.board.post(f"{path}/runtime-services/start")
    await code.service(issue, "running")
    await acme.board.post(f"{path}/runtime-services/stop")
    await code.service(issue, "stopped")
