"""All that is read of a company, as Paperclip's API gives it."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, TypeVar

import msgspec

from headcount.cli.client.api import Json
from headcount.cli.failure import Refusal
from headcount.cli.migration import cost_history
from headcount.cli.migration.paperclip import PAGE, Content, Paperclip
from headcount.domain.files.multipart import MAX_FILE_BYTES
from headcount.integrations.portability.contents import MAX_BYTES
from headcount.integrations.portability.naming import is_built_in

T = TypeVar("T")
R = TypeVar("R")

# An image that was pasted into a text, which is not among the issue's attachments.
PASTED = re.compile(r"/api/assets/([0-9a-f-]{36})/content")
_CALLS_AT_ONCE = 6
_SECONDS_BETWEEN_NEWS = 2
# An issue's reply has these in full, and they are read once for the company.
_REPEATED = ("project", "goal", "ancestors", "mentionedProjects", "planDocument", "relatedWork", "blocks")


@dataclass
class Snapshot:
    """An agent also has `instructions` and `keys`, a skill `files`, and an issue what is under it."""

    company: Json
    agents: list[Json] = field(default_factory=list)
    # The values of agents' plain variables, by the agent's name.
    variables: dict[tuple[str, str], Json] = field(default_factory=dict)
    goals: list[Json] = field(default_factory=list)
    projects: list[Json] = field(default_factory=list)
    routines: list[Json] = field(default_factory=list)
    skills: list[Json] = field(default_factory=list)
    issues: list[Json] = field(default_factory=list)
    labels: list[Json] = field(default_factory=list)
    budgets: list[Json] = field(default_factory=list)
    secrets: list[Json] = field(default_factory=list)
    # Names, by id.
    people: dict[str, str] = field(default_factory=dict)
    days: list[cost_history.Day] = field(default_factory=list)
    spend_cents: int = 0
    # The latest.
    runs: list[Json] = field(default_factory=list)
    # Paperclip's own count of its approvals, its activity and so on.
    totals: dict[str, int] = field(default_factory=dict)
    # By attachment. None for a file that Paperclip has lost, and absent for one that there is no room for.
    contents: dict[str, Content | None] = field(default_factory=dict)


def take_snapshot(paperclip: Paperclip, company: Json, tell: Callable[[str], None]) -> Snapshot:
    pool = ThreadPoolExecutor(_CALLS_AT_ONCE)
    try:
        return _Reading(paperclip, Snapshot(company), tell, pool).everything()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def texts_of(issue: Json) -> Iterator[str]:
    yield issue.get("description") or ""
    yield from (each["body"] or "" for each in (*issue["comments"], *issue["documents"]))


@dataclass
class _Reading:
    paperclip: Paperclip
    seen: Snapshot
    tell: Callable[[str], None]
    pool: ThreadPoolExecutor

    def everything(self) -> Snapshot:
        seen, get, here = self.seen, self.paperclip.get, self._here
        self.tell(f"Reading {seen.company['name']} from {self.paperclip.url}")
        seen.goals, seen.labels, seen.secrets = (get(f"{here}/{name}") for name in ("goals", "labels", "secrets"))
        seen.projects = get(f"{here}/projects", includeArchived="true")
        seen.budgets = get(f"{here}/budgets/overview")["policies"]
        seen.runs = get(f"{here}/heartbeat-runs", limit=PAGE, summary="true")
        seen.totals = (self.paperclip.find(f"{here}/export/fidelity") or {}).get("counts", {})
        people = (self.paperclip.find(f"{here}/user-directory") or {}).get("users", [])
        seen.people = {each["principalId"]: (each.get("user") or {}).get("name") or "A person" for each in people}
        seen.routines = self._each("routines", lambda each: get(f"/routines/{each['id']}"), get(f"{here}/routines"))
        seen.skills = self._each("skills", self._skill, get(f"{here}/skills"))
        self._issues()
        self.tell("  cost history")
        seen.days = cost_history.read_days(self.paperclip, here, self.pool)
        seen.spend_cents = get(f"{here}/costs/summary")["spendCents"]
        self._agents()
        self._attachments()
        for rows in (seen.goals, seen.projects, seen.routines, seen.agents):
            rows.sort(key=lambda row: row.get("createdAt") or "")
        return seen

    @property
    def _here(self) -> str:
        return f"/companies/{self.seen.company['id']}"

    def _each(self, what: str, read: Callable[[T], R], items: Iterable[T]) -> list[R]:
        items, done, told_at = list(items), [], monotonic()
        for result in self.pool.map(read, items):
            done.append(result)
            if len(done) == len(items) or monotonic() - told_at > _SECONDS_BETWEEN_NEWS:
                self.tell(f"  {what}: {len(done):,} of {len(items):,}")
                told_at = monotonic()
        return done

    def _skill(self, skill: Json) -> Json:
        """A file that Paperclip cannot give is None."""
        files: dict[str, str | None] = {}
        for entry in () if is_built_in(skill["key"]) else skill["fileInventory"]:
            files[entry["path"]] = self._text(f"{self._here}/skills/{skill['id']}/files", entry["path"])
        return skill | {"files": files}

    def _text(self, route: str, path: str) -> str | None:
        try:
            return str(self.paperclip.get(route, path=path)["content"])
        except Refusal as refusal:
            if refusal.status not in (404, 422):
                raise
            return None

    def _issues(self) -> None:
        listed = {each["issueNumber"]: each["id"] for each in self.paperclip.issues(self._here)}
        # No list has the hidden ones, but each answers to its number.
        company = self.seen.company
        unlisted = (f"{company['issuePrefix']}-{n}" for n in range(1, company["issueCounter"] + 1) if n not in listed)
        found = self._each("issues", self._issue, [*listed.values(), *unlisted])
        self.seen.issues = sorted(filter(None, found), key=lambda issue: issue["issueNumber"])

    def _issue(self, reference: str) -> Json | None:
        issue = self.paperclip.find(f"/issues/{reference}")
        if issue is None or issue["companyId"] != self.seen.company["id"]:
            return None

        def under(name: str, **query: Any) -> list[Json]:
            return self.paperclip.find(f"/issues/{issue['id']}/{name}", **query) or []

        return {key: value for key, value in issue.items() if key not in _REPEATED} | {
            "comments": under("comments", order="asc"),
            "documents": under("documents") if issue.get("documentSummaries") else [],
            "attachments": under("attachments") if self.seen.totals.get("issueAttachments") != 0 else [],
            "interactions": [] if issue["status"] in ("done", "cancelled") else under("interactions"),
        }

    def _agents(self) -> None:
        """Terminated ones are in no list either, and are looked up where something names them."""
        seen = self.seen
        agents = {each["id"]: each for each in self.paperclip.get(f"{self._here}/agents")}
        named = {row["agentId"] for day in seen.days for row in day.by_agent}
        named |= {issue.get(key) for issue in seen.issues for key in ("assigneeAgentId", "createdByAgentId")}
        named |= {comment.get("authorAgentId") for issue in seen.issues for comment in issue["comments"]}
        while missing := (named | {each.get("reportsTo") for each in agents.values()}) - {None, *agents}:
            for agent_id in missing:
                gone = {"id": agent_id, "name": "A deleted agent", "status": "terminated"}
                agents[agent_id] = self.paperclip.find(f"/agents/{agent_id}") or gone
        seen.agents = self._each("agents", self._agent, agents.values())
        if any(each.get("adapterConfig", {}).get("env") for each in seen.agents):
            # Only the export shows them. Without it, the set-up asks for them.
            with suppress(Refusal):
                manifest = self.paperclip.export(self._here, {"company": False, "agents": True})["manifest"]
                names = {each["slug"]: each["name"] for each in manifest["agents"]}
                inputs = [each for each in manifest["envInputs"] if each["agentSlug"] in names]
                seen.variables = {(names[each["agentSlug"]], each["key"]): each for each in inputs}

    def _agent(self, agent: Json) -> Json:
        if agent["status"] == "terminated":
            return agent
        path = f"/agents/{agent['id']}"
        bundle = self.paperclip.find(f"{path}/instructions-bundle") or {"files": []}
        files = sorted(bundle["files"], key=lambda each: (not each["isEntryFile"], each["path"]))
        # A bundle that Paperclip does not manage is somebody's folder, in which only the entry file is for the agent.
        wanted = [each for each in files if each["isEntryFile"] or bundle["mode"] == "managed"]
        instructions = {
            each["path"]: self._text(f"{path}/instructions-bundle/file", each["path"]) if each["markdown"] else None
            for each in wanted
            if not each.get("virtual")
        }
        return agent | {"instructions": instructions, "keys": self.paperclip.find(f"{path}/keys") or []}

    def _attachments(self) -> None:
        """The smallest first, for as long as the package has room."""
        seen = self.seen
        room = MAX_BYTES - len(msgspec.json.encode([seen.issues, seen.skills, seen.agents, seen.days]))
        fitting = []
        for each in sorted((each for i in seen.issues for each in i["attachments"]), key=lambda a: a["byteSize"]):
            if each["byteSize"] <= min(room, MAX_FILE_BYTES):
                room -= each["byteSize"]
                fitting.append(each["id"])
        contents = self._each(
            "attachments", lambda each: self.paperclip.content(f"/attachments/{each}/content"), fitting
        )
        seen.contents = dict(zip(fitting, contents, strict=True))
        for asset_id in dict.fromkeys(PASTED.findall("\n".join(text for i in seen.issues for text in texts_of(i)))):
            content = self.paperclip.content(f"/assets/{asset_id}/content")
            if (size := len(content.data) if content else 0) <= room:
                seen.contents[asset_id], room = content, room - size
