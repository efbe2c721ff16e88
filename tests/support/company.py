"""A company to test with. Its agents are real processes that only wait, so a test can act with their runs' tokens."""

import json
import os
from pathlib import Path

from tests.support.waiting import until

# Publishes the run's environment, then exits with whatever code it is sent.
PUPPET = """
mkfifo "$1/$PAPERCLIP_RUN_ID.exit"
exec 3<>"$1/$PAPERCLIP_RUN_ID.exit"
{ env -0; printf 'PID=%s' $$; } > "$1/$PAPERCLIP_RUN_ID.draft"
mv "$1/$PAPERCLIP_RUN_ID.draft" "$1/$PAPERCLIP_RUN_ID.env"
read -r code <&3
exit "$code"
"""


class Run:
    def __init__(self, board, env_file):
        self._board = board
        self._exit_pipe = env_file.with_suffix(".exit")
        self.env = dict(entry.split("=", 1) for entry in env_file.read_text().split("\0"))
        self.id = self.env["PAPERCLIP_RUN_ID"]
        self.pid = int(self.env["PID"])
        self.api = board.with_token(self.env["PAPERCLIP_API_KEY"])
        self.agent_id = self.env["PAPERCLIP_AGENT_ID"]
        self.issue_id = self.env.get("PAPERCLIP_TASK_ID")
        self.reason = self.env["PAPERCLIP_WAKE_REASON"]
        self.mode = self.env["PAPERCLIP_RUN_MODE"]
        self.told = json.loads(self.env["PAPERCLIP_WAKE_PAYLOAD_JSON"])

    async def record(self):
        return await self._board.get(f"/heartbeat-runs/{self.id}")

    async def check_out(self, issue, expect=None, statuses=("todo", "backlog", "blocked")):
        body = {"agentId": self.agent_id, "expectedStatuses": statuses}
        return await self.api.post(f"/issues/{issue['id']}/checkout", expect=expect, **body)

    async def update(self, issue, expect=None, **change):
        return await self.api.patch(f"/issues/{issue['id']}", expect=expect, **change)

    def exit(self, code=0):
        pipe = os.open(self._exit_pipe, os.O_WRONLY | os.O_NONBLOCK)
        os.write(pipe, f"{code}\n".encode())
        os.close(pipe)

    async def finish(self, code=0):
        self.exit(code)
        return await self.ended()

    async def ended(self):
        return await run_ended(self._board, self.id)


async def run_ended(board, run_id):
    async def over():
        run = await board.get(f"/heartbeat-runs/{run_id}")
        return run if run["finishedAt"] and not run["live"] else None

    return await until(over, f"run {run_id} to end")


class Agent:
    def __init__(self, company, record, folder):
        self._board = company.board
        self._company = company
        self._folder = folder
        self._seen = set()
        self.id = record["id"]
        self.path = f"/agents/{self.id}"

    async def record(self):
        return await self._board.get(self.path)

    async def runs(self):
        return await self._company.runs(agentId=self.id)

    async def next_run(self):
        """The earliest of this agent's started runs that the test has not had yet."""

        def unseen():
            return sorted(set(self._folder.glob("*.env")) - self._seen, key=lambda file: file.stat().st_mtime_ns)

        env_file = (await until(unseen, "the agent's next run"))[0]
        self._seen.add(env_file)
        return Run(self._board, env_file)

    async def wake(self, issue=None, expect=202, **options):
        options.setdefault("payload", {"issueId": issue["id"]} if issue else None)
        return await self._board.post(f"{self.path}/wakeup", expect=expect, **options)

    async def start(self, issue=None):
        await self.wake(issue)
        return await self.next_run()

    async def key(self):
        return self._board.with_token((await self._board.post(f"{self.path}/keys"))["token"])


class Company:
    def __init__(self, board, record, folder: Path):
        self.board = board
        self.folder = folder
        self.id = record["id"]
        self.path = f"/companies/{self.id}"

    @classmethod
    async def create(cls, board, folder, name="Acme", **fields):
        return cls(board, await board.post("/companies", name=name, **fields), folder)

    async def agent(self, name, *, manager=None, max_runs=None, script=None, **fields):
        """A puppet, or with `script` a shell script that acts by itself."""
        folder = self.folder / "puppets" / os.urandom(6).hex()
        folder.mkdir(parents=True)
        config = {"command": "/bin/sh", "args": ["-c", script or PUPPET, "agent", str(folder)]}
        if fields.get("adapterType", "process") == "process":
            fields["adapterConfig"] = config | fields.get("adapterConfig", {})
        if max_runs:
            fields["runtimeConfig"] = {"heartbeat": {"maxConcurrentRuns": max_runs}} | fields.get("runtimeConfig", {})
        record = await self.board.post(f"{self.path}/agents", name=name, reportsTo=manager and manager.id, **fields)
        return Agent(self, record, folder)

    async def issue(self, title="A task", *, to=None, by=None, parent=None, blocked_by=(), **fields):
        links = {"parentId": parent and parent["id"], "blockedByIssueIds": [each["id"] for each in blocked_by]}
        fields = {"assigneeAgentId": to and to.id, **links, **fields}
        return await (by.api if by else self.board).post(f"{self.path}/issues", title=title, **fields)

    async def goal(self, title="A goal", **fields):
        return await self.board.post(f"{self.path}/goals", title=title, **fields)

    async def project(self, name="A project", **fields):
        return await self.board.post(f"{self.path}/projects", name=name, **fields)

    async def read(self, issue):
        return await self.board.get(f"/issues/{issue['id']}")

    async def update(self, issue, expect=None, **change):
        return await self.board.patch(f"/issues/{issue['id']}", expect=expect, **change)

    async def comment(self, issue, body, *, by=None, **options):
        return await (by.api if by else self.board).post(f"/issues/{issue['id']}/comments", body=body, **options)

    async def spend(self, cents, *, by=None, agent=None, **fields):
        fields = {"provider": "test", "model": "m", "costCents": cents, "agentId": agent and agent.id, **fields}
        return await (by.api if by else self.board).post(f"{self.path}/cost-events", **fields)

    async def budget(self, scope_type, scope_id, amount, **fields):
        policy = {"scopeType": scope_type, "scopeId": scope_id, "amount": amount}
        return await self.board.post(f"{self.path}/budgets/policies", **policy, **fields)

    async def resolve(self, incident_id, action, **fields):
        return await self.board.post(f"{self.path}/budget-incidents/{incident_id}/resolve", action=action, **fields)

    async def runs(self, **filters):
        """Oldest first."""
        return (await self.board.get(f"{self.path}/heartbeat-runs", limit=1000, **filters))[::-1]

    async def activity(self, **filters):
        """Oldest first."""
        return (await self.board.get(f"{self.path}/activity", limit=1000, **filters))[::-1]

    async def inbox(self):
        return await self.board.get(f"{self.path}/inbox")

    async def why(self, issue):
        return await self.board.get(f"/issues/{issue['id']}/why")

    async def held_for(self, issue, reason):
        """Its `why`, once that gives this reason."""

        async def so():
            why = await self.why(issue)
            return why if why["reason"] == reason else None

        return await until(so, f"{issue['identifier']} to wait for {reason}")

    async def engine_has_looked(self):
        """Returns once admission has considered everything queued so far: a later run elsewhere has come and gone."""
        elsewhere = await Company.create(self.board, self.folder, "Elsewhere")
        sentinel = await elsewhere.agent("Sentinel", script="true")
        await run_ended(self.board, (await sentinel.wake())["id"])
