"""Who is calling a tool, and the names that they use in place of ids."""

from collections.abc import Iterable
from itertools import count
from typing import Any

from headcount.base.actor import OWNER_ID
from headcount.base.http.shapes import JsonObject
from headcount.base.names import shorten, url_key
from headcount.integrations.mcp.api import Api, Refusal

_PAGE = 1000


class Caller:
    """Lives for one request. A tool call is about one company, which is settled by the first thing that it names."""

    def __init__(self, api: Api, identity: JsonObject) -> None:
        self.api = api
        self.agent_id: str | None = identity["agentId"]
        self.user_id: str | None = identity["userId"]
        self._company_id: str | None = identity["companyId"]
        self._lists: dict[str, list[JsonObject]] = {}

    async def company(self, named: str | None = None) -> str:
        """Its path."""
        if self._company_id is None:
            companies = await self.every("/companies")
            active = [each for each in companies if each["status"] != "archived"]
            if named is None and len(active) != 1:
                raise Refusal(f"Say which company. {_choices(active)}")
            self._company_id = (active[0] if named is None else _pick("company", named, companies))["id"]
        return f"/companies/{self._company_id}"

    def enter_company_of(self, thing: JsonObject) -> None:
        self._company_id = self._company_id or thing["companyId"]

    async def task(self, named: str) -> JsonObject:
        task: JsonObject = await self.api.get(f"/issues/{named}")
        self.enter_company_of(task)
        return task

    async def task_ids(self, named: Iterable[str]) -> list[str]:
        return [(await self.task(each))["id"] for each in named]

    async def id_of(self, noun: str, named: str | None) -> str | None:
        """Of an agent, a project or a goal."""
        if named is None:
            return None
        if noun == "agent" and named.lower() == "me" and self.agent_id:
            return self.agent_id
        return str(_pick(noun, named.removeprefix("@") if noun == "agent" else named, await self.all(noun))["id"])

    async def assignee(self, named: str) -> JsonObject:
        """As the API's two fields."""
        if named.lower() == "board" or (named.lower() == "me" and self.user_id):
            return {"assigneeAgentId": None, "assigneeUserId": OWNER_ID if named.lower() == "board" else self.user_id}
        is_agent = any(url_key(named) == url_key(agent["name"]) for agent in await self.all("agent"))
        people = [each for each in await self._people() if each["role"]]
        if not is_agent and any(named == each["id"] or url_key(named) == url_key(each["name"]) for each in people):
            return {"assigneeAgentId": None, "assigneeUserId": _pick("person", named, people)["id"]}
        agent_id = None if named.lower() == "none" else await self.id_of("agent", named)
        return {"assigneeAgentId": agent_id, "assigneeUserId": None}

    async def agent_names(self) -> dict[str, str]:
        """With the people's, since either can be an assignee. The holder of the owner's token is just the board."""
        everyone = (*await self.all("agent"), *await self._people())
        return {each["id"]: each["name"] for each in everyone if each["id"] != OWNER_ID}

    async def _people(self) -> list[JsonObject]:
        return await self.every(f"{await self.company()}/people")

    async def all(self, noun: str) -> list[JsonObject]:
        return await self.every(f"{await self.company()}/{noun}s")

    async def every(self, path: str) -> list[JsonObject]:
        if path not in self._lists:
            rows: list[JsonObject] = []
            for offset in count(0, _PAGE):
                rows += await self.api.get(path, limit=_PAGE, offset=offset)
                if len(rows) < offset + _PAGE:
                    break
            self._lists[path] = rows
        return self._lists[path]


def _name(row: JsonObject) -> Any:
    return row.get("name") or row["title"]


def _pick(noun: str, named: str, rows: list[JsonObject]) -> JsonObject:
    """Never a near match: a wrong guess would start a paid run."""
    found = [row for row in rows if named == row["id"] or named.upper() == row.get("issuePrefix")]
    found = found or [row for row in rows if url_key(_name(row)) == url_key(named)]
    if len(found) > 1:
        raise Refusal(f"More than one {noun} is called {named}. Give one of {', '.join(r['id'] for r in found[:10])}.")
    if not found:
        raise Refusal(f"There is no {noun} {named}. {_choices(rows)}", 404)
    return found[0]


def _choices(rows: list[JsonObject]) -> str:
    names = "; ".join(shorten(_name(row), 80) for row in rows[:30]) + ("; and more" if len(rows) > 30 else "")
    return f"Choose from: {names}." if rows else "There is none yet."
