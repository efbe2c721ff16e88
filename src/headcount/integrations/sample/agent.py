"""A scripted agent, and an example of the heartbeat protocol. It needs only Python's standard library and git.

Headcount starts this program once for each run, with PAPERCLIP_* variables that say who it is and why it woke. It reads
its task, takes one step, records that step on the issue, and exits. It never waits for a colleague: it is woken again
when there is more to do.

A run can be cut short at any moment, so every step is safe to repeat. Creates carry an idempotency key, and what to do
next is read from the issue and not remembered.
"""

import http.client
import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]

TASK = "Write API endpoint /users"
SUBTASK = "Add GET /users, with a test"
# A subtask inherits it, which tells the story's two issues from any others of the same title.
BILLING_CODE = "demo"

PATIENCE_SECONDS = 60

SUBMITTED = "Ready for review:"
ACCEPTED = "Accepted:"
DELIVERED = "Delivered:"
ONLY_A_SCRIPT = "I am a script from the demo, not a model."

FILES = {
    "users.py": '''\
"""The users API, as a WSGI application."""

import json

USERS = [{"id": 1, "name": "Ada"}, {"id": 2, "name": "Grace"}]


def app(environ, start_response):
    if (environ["REQUEST_METHOD"], environ["PATH_INFO"]) == ("GET", "/users"):
        status, body = "200 OK", USERS
    else:
        status, body = "404 Not Found", {"error": "Not found"}
    start_response(status, [("Content-Type", "application/json")])
    return [json.dumps(body).encode()]
''',
    "test_users.py": """\
import json
import unittest

from users import app


def get(path):
    statuses = []
    body = app({"REQUEST_METHOD": "GET", "PATH_INFO": path}, lambda status, _: statuses.append(status))
    return statuses[0], json.loads(b"".join(body))


class UsersTest(unittest.TestCase):
    def test_lists_the_users(self):
        status, users = get("/users")
        self.assertEqual(status, "200 OK")
        self.assertEqual([user["name"] for user in users], ["Ada", "Grace"])

    def test_other_paths_are_not_found(self):
        self.assertEqual(get("/other")[0], "404 Not Found")
""",
}


def heartbeat() -> None:
    me = api("GET", "/agents/me")
    if not (issue_id := os.environ.get("PAPERCLIP_TASK_ID")):
        print(f"{ONLY_A_SCRIPT} I was woken without an issue, so there is nothing for me to do.")
        return
    # In a `work` run the issue is already checked out for us. In a `consult` we only answer or review.
    is_work = os.environ["PAPERCLIP_RUN_MODE"] == "work"
    context = api("GET", f"/issues/{issue_id}/heartbeat-context")
    issue = context["issue"]
    print(f"{me['name']} woke for {issue['identifier']} ({os.environ['PAPERCLIP_WAKE_REASON']}).")

    part = (me["role"], issue["title"]) if issue["billingCode"] == BILLING_CODE else None
    is_reviewer = issue["reviewerAgentId"] == me["id"]
    if part == ("cto", TASK) and is_work and not has_said(me, issue, DELIVERED):
        lead(me, issue, context["children"])
    elif part == ("engineer", SUBTASK) and is_work and not has_said(me, issue, SUBMITTED):
        implement(issue)
    elif part == ("cto", SUBTASK) and is_reviewer and not has_said(me, issue, ACCEPTED):
        review(issue)
    elif is_work or is_reviewer:
        say(issue, f"{ONLY_A_SCRIPT} I cannot do this, and have done nothing. Give it to a real agent.")
        if is_work:
            api("POST", f"/issues/{issue['id']}/release")
        return
    if was_spoken_to():
        say(issue, f"{ONLY_A_SCRIPT} I cannot read or act on comments.")


def lead(me: Json, task: Json, children: list[Json]) -> None:
    """The CTO hands the work down and ends its run. Waiting between runs costs nothing."""
    if children and all(child["status"] == "done" for child in children):
        deliver(task["id"], children[0])
        return
    colleagues = api("GET", f"/companies/{me['companyId']}/agents")
    engineer = next((each for each in colleagues if each["reportsTo"] == me["id"] and each["role"] == "engineer"), None)
    if engineer is None:
        sys.exit("No engineer reports to me, so I cannot delegate.")
    report_cost("delegate", cents=40)
    body = {
        "title": SUBTASK,
        "description": "Return the users as JSON. Commit the code with a passing test, then ask for review.",
        "assigneeAgentId": engineer["id"],
        "idempotencyKey": "subtask",
    }
    subtask = api("POST", f"/issues/{task['id']}/children", body)
    say(task, f"Delegated to {engineer['name']} as {subtask['identifier']}. I will review it.", key="delegated")


def implement(subtask: Json) -> None:
    """The engineer writes the code, tests it, commits it and asks for review."""
    # A killed run may have left git's locks behind. Only this agent writes here, and it has one run at a time.
    for lock in Path(".git").rglob("*.lock"):
        lock.unlink()
    git("init", "--quiet", "--template=")
    for name, content in FILES.items():
        Path(name).write_text(content)
    if not tests_pass():
        sys.exit("The tests fail.")
    git("add", *FILES)
    if git("status", "--porcelain", *FILES):
        git("commit", "--quiet", "--message", f"Add GET /users ({subtask['identifier']})")
    report_cost("implement", cents=150)
    commit = git("rev-parse", "--short", "HEAD")
    move(subtask["id"], "in_review", f"{SUBMITTED} commit {commit} adds GET /users. Its tests pass.")


def review(subtask: Json) -> None:
    """The CTO believes the repository, not the engineer's comment."""
    commit, *changed = git("show", "--name-only", "--format=%h", "HEAD").split()
    git("show", "HEAD")
    is_sound = set(changed) == set(FILES) and not git("status", "--porcelain", *FILES) and tests_pass()
    report_cost("review", cents=40)
    if is_sound:
        move(subtask["id"], "done", f"{ACCEPTED} I read commit {commit} and ran its tests again. They pass.")
        deliver(subtask["parentId"], subtask)
    else:
        need = {"owner": "board", "action": f"Look at commit {commit}: it is incomplete, or its tests fail."}
        api("PATCH", f"/issues/{subtask['id']}", {"status": "blocked", "unblockDescriptor": need})


def deliver(task_id: str, subtask: Json) -> None:
    move(task_id, "done", f"{DELIVERED} GET /users is written, tested and reviewed in {subtask['identifier']}.")


def move(issue_id: str, status: str, comment: str) -> None:
    """One request, so that the status and its explanation cannot be parted."""
    api("PATCH", f"/issues/{issue_id}", {"status": status, "comment": comment})
    print(comment)


def say(issue: Json, text: str, key: str | None = None) -> None:
    body = {"body": text, "idempotencyKey": key or os.environ["PAPERCLIP_RUN_ID"]}
    api("POST", f"/issues/{issue['id']}/comments", body)
    print(text)


def has_said(me: Json, issue: Json, opening: str) -> bool:
    """If we have played our part and the issue is back, somebody wants a change that a script cannot make."""
    comments = api("GET", f"/issues/{issue['id']}/comments")
    return any(each["authorAgentId"] == me["id"] and each["body"].startswith(opening) for each in comments)


def was_spoken_to() -> bool:
    """The payload has every comment that this run was woken for. Those of the other scripts need no answer."""
    comments = json.loads(os.environ["PAPERCLIP_WAKE_PAYLOAD_JSON"])["comments"]
    return any(not each["body"].startswith((SUBMITTED, ACCEPTED, DELIVERED, ONLY_A_SCRIPT)) for each in comments)


def report_cost(step: str, cents: int) -> None:
    """The agent, run, issue, project and goal come from the token."""
    body = {"provider": "demo", "model": "script", "costCents": cents, "costStatus": "simulated"}
    api("POST", f"/companies/{os.environ['PAPERCLIP_COMPANY_ID']}/cost-events", {**body, "idempotencyKey": step})


def tests_pass() -> bool:
    print("$ python -m unittest", flush=True)
    command = [sys.executable, "-B", "-m", "unittest", "--verbose", "test_users"]
    return subprocess.run(command, stderr=subprocess.STDOUT).returncode == 0


def git(*arguments: str) -> str:
    # Without HOME, git reads none of the user's settings, which might sign the commit or run hooks.
    env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": ".git"}
    for who in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{who}_NAME": "Demo Engineer", f"GIT_{who}_EMAIL": "engineer@example.com"}
    print("$ git", *arguments, flush=True)
    result = subprocess.run(["git", *arguments], env=env, stdout=subprocess.PIPE, text=True)
    print(result.stdout, end="")
    if result.returncode:
        sys.exit(f"git {arguments[0]} failed.")
    return result.stdout.strip()


def api(method: str, path: str, body: Json | None = None) -> Any:
    """A server that is away may be restarting, so it gets a minute. A refusal, a 409 above all, is never retried."""
    request = urllib.request.Request(
        f"{os.environ['PAPERCLIP_API_URL']}/api{path}",
        method=method,
        data=None if body is None else json.dumps(body).encode(),
        headers={
            "Authorization": f"Bearer {os.environ['PAPERCLIP_API_KEY']}",
            "X-Paperclip-Run-Id": os.environ["PAPERCLIP_RUN_ID"],
            "Content-Type": "application/json",
        },
    )
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            with without_proxy.open(request, timeout=PATIENCE_SECONDS) as response:
                return json.load(response)
        except urllib.error.HTTPError as refusal:
            problem = f"{method} {path} was refused with {refusal.code}: {refusal.read().decode()}"
            if refusal.code != http.HTTPStatus.SERVICE_UNAVAILABLE:
                sys.exit(problem)
        except (OSError, http.client.HTTPException) as error:
            problem = f"The server did not answer for a minute: {error}"
        if time.monotonic() > deadline:
            sys.exit(problem)
        time.sleep(0.5)


if __name__ == "__main__":
    heartbeat()
