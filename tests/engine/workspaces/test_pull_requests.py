"""The real `gh`, against a scripted GitHub on loopback."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.conda import conda_program
from tests.support.repositories import Code, commit, files_on, folder_of, git, new_remote

# `gh` speaks plain HTTP to this one name, and so goes through a proxy that we name.
HOST = "github.localhost"
URL = f"http://{HOST}/acme/shop/pull/7"
TOKEN = "a-made-up-github-token"


class GitHub(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        opened = self.server.opened
        if "createPullRequest" in asked["query"]:
            opened.append(asked["variables"]["input"] | {"authorization": self.headers["Authorization"]})
            data = {"createPullRequest": {"pullRequest": {"id": "PR_7", "url": URL}}}
        elif "pullRequests(" in asked["query"]:
            nodes = [{"url": URL, "state": "OPEN", "number": 7, **each} for each in opened]
            data = {"repository": {"pullRequests": {"nodes": nodes}, "defaultBranchRef": {"name": "main"}}}
        else:
            repository = {"id": "R_1", "name": "shop", "owner": {"login": "acme"}, "viewerPermission": "WRITE"}
            data = {"repository": repository | {"defaultBranchRef": {"name": "main"}}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def github():
    with ThreadingHTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.opened = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.mark.slow
async def test_a_finished_issue_gets_one_pull_request_however_often_it_is_pushed(acme, github, tmp_path):
    remote, mine = new_remote(tmp_path)
    git(mine, "remote", "set-url", "origin", f"http://{HOST}/acme/shop.git")
    git(mine, "config", f"url.{remote}.insteadOf", f"http://{HOST}/acme/shop.git")
    code = await Code.create(acme, cwd=str(mine), finish="pull_request")
    secret = await acme.board.post(f"{acme.path}/secrets", name="GH_TOKEN", value=TOKEN)
    env = {
        "PATH": f"{conda_program('gh', 'gh').parent}{os.pathsep}{os.environ['PATH']}",
        "GH_TOKEN": {"type": "secret_ref", "secretId": secret["id"]},
        "GH_TELEMETRY": "false",
        **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), f"http://127.0.0.1:{github.server_port}"),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), ""),
    }
    await acme.board.patch(f"/projects/{code.project['id']}", env=env)

    issue = await code.done({"cart.py": "1"}, "--help $(wanted)", description="Why it matters")
    pushed = await code.delivered(issue, "pushed")
    await acme.update(issue, reopen=True)
    run = await code.dev.next_run()
    git(folder_of(run), "reset", "--hard", "HEAD~")
    commit(folder_of(run), {"basket.py": "2"})
    await code.close(issue, run)
    again = await code.delivered(issue, "pushed")

    assert [(each["pullRequestUrl"], each["deliveryDetail"]) for each in (pushed, again)] == [(URL, None)] * 2
    (opened,) = github.opened
    assert (opened["title"], opened["body"]) == ("ACM-1: --help $(wanted)", "Why it matters")
    assert (opened["headRefName"], opened["baseRefName"]) == (pushed["branchName"], "main")
    assert (opened["authorization"], files_on(remote, pushed["branchName"])) == (f"token {TOKEN}", {"basket.py"})
    assert [product["url"] for product in (await acme.read(issue))["workProducts"]] == [URL]
