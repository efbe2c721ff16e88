"""A scripted Paperclip, with only the routes that a migration reads. `test_from_real_paperclip.py` keeps it honest."""

from collections import Counter, defaultdict
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

from tests.support.receiver import Receiver

_MEASURES = ("costCents", "inputTokens", "cachedInputTokens", "outputTokens")
_OF_AGENT = ("agentId", "provider", "biller", "billingType", "model")
_WHEN = {"createdAt": "2026-01-02T03:04:05.000Z", "updatedAt": "2026-02-03T04:05:06.000Z"}
_LISTS = ("agents", "goals", "labels", "secrets", "projects", "routines", "skills", "heartbeat-runs")


class StandIn:
    def __init__(self):
        self.receiver = Receiver().start()
        self.receiver.replies["api"] = self._answer
        self.url = self.receiver.url
        self.token = None
        self.company = {"id": str(uuid4()), "name": "Forge", "issuePrefix": "FOR", "issueCounter": 0}
        self.here = f"/companies/{self.company['id']}"
        self.issues, self.costs, self.budgets = [], [], []
        # By path. A tuple is a whole reply, and a function is given the query.
        self.replies = {f"{self.here}/{name}": [] for name in _LISTS} | {
            "/health": {"status": "ok", "deploymentMode": "authenticated"},
            "/companies": [self.company],
            f"{self.here}/issues": self._page,
            f"{self.here}/budgets/overview": {"policies": self.budgets},
            f"{self.here}/export/fidelity": {"counts": {"approvals": 2, "activityLogEntries": 30}},
            f"{self.here}/costs/summary": lambda _: {"spendCents": sum(cost["costCents"] for cost in self.costs)},
            f"{self.here}/costs/by-agent-model": lambda query: self._sums(query, _OF_AGENT),
            f"{self.here}/costs/by-project": lambda query: self._sums(query, ("projectId",)),
        }

    def add(self, kind, listed=True, **fields):
        row = {"id": str(uuid4()), "companyId": self.company["id"], **_WHEN, **fields}
        self.replies[f"/{kind}/{row['id']}"] = row
        if listed:
            self.replies[f"{self.here}/{kind}"].append(row)
        return row

    def agent(self, name, **fields):
        usual = {"status": "idle", "role": "general", "adapterType": "process", "adapterConfig": {"command": "true"}}
        return self.add("agents", fields.get("status") != "terminated", name=name, **usual | fields)

    def project(self, name, **fields):
        return self.add("projects", name=name, **{"status": "planned", "workspaces": []} | fields)

    def issue(self, title, comments=(), **fields):
        number = self.company["issueCounter"] = self.company["issueCounter"] + 1
        usual = {"issueNumber": number, "identifier": f"FOR-{number}", "status": "backlog", "priority": "medium"}
        self.issues.append(row := self.add("issues", False, title=title, **usual | fields))
        self.replies[f"/issues/FOR-{number}"] = row
        said = [{"id": str(uuid4()), "authorType": "user", **_WHEN, **each} for each in comments]
        self.replies[f"/issues/{row['id']}/comments"] = said
        return row

    def attach(self, issue, name, content, **fields):
        row = {"id": str(uuid4()), "originalFilename": name, "byteSize": len(content), **fields}
        self.replies.setdefault(f"/issues/{issue['id']}/attachments", []).append(row)
        self.replies[f"/attachments/{row['id']}/content"] = (200, content, {"Content-Type": "text/plain"})
        return row

    def spend(self, agent, cents, when, project=None, **fields):
        usual = {"provider": "test", "biller": "test", "billingType": "metered_api", "model": "small"}
        owners = {"agentId": agent["id"], "projectId": project and project["id"]}
        self.costs.append(dict.fromkeys(_MEASURES, 0) | usual | owners | {"costCents": cents, "when": when} | fields)

    def _page(self, query):
        later = [each for each in self.issues if each["id"] > query.get("afterId", "") and not each.get("hiddenAt")]
        return sorted(later, key=lambda each: each["id"])[: int(query["limit"])]

    def _sums(self, query, keys):
        sums = defaultdict(Counter)
        for cost in self.costs:
            if query["from"] <= cost["when"] <= query["to"] and cost[keys[0]]:
                sums[tuple(cost[key] for key in keys)].update({measure: cost[measure] for measure in _MEASURES})
        return [dict(zip(keys, group, strict=True)) | total for group, total in sums.items()]

    def _answer(self, request):
        address = urlsplit(request.path)
        path = address.path.removeprefix("/api")
        if self.token and path != "/health" and request.headers.get("authorization") != f"Bearer {self.token}":
            return 401, {"error": "Unauthorized"}, {}
        reply = self.replies.get(path, (404, {"error": "Not found"}, {}))
        reply = reply(dict(parse_qsl(address.query))) if callable(reply) else reply
        return reply if isinstance(reply, tuple) else (200, reply, {})
