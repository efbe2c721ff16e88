"""The company that a command is about, and the things in it by name."""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from headcount.base.actor import OWNER_ID
from headcount.cli.client.api import Api, Json
from headcount.cli.client.matching import SHORT_ID_CHARS, candidates, is_id, name_of, pick
from headcount.cli.failure import Failure, Refusal

Noun = Literal["agent", "project", "goal", "issue"]

_IDENTIFIER = re.compile(r"[A-Za-z]+-[0-9]+")


def pick_person(typed: str, people: list[Json]) -> Json:
    return next((each for each in people if each["email"] == typed.lower()), None) or pick("person", typed, people)


class Directory:
    def __init__(self, api: Api, named_company: str | None, choice_file: Path) -> None:
        self._api = api
        self._named_company = named_company
        self._choice_file = choice_file
        self._company_id: str | None = None
        self._lists: dict[Noun, list[Json]] = {}
        self._names: dict[str, str] = {}

    @cached_property
    def caller(self) -> Json:
        caller: Json = self._api.get("/cli-auth/me")
        return caller

    @cached_property
    def companies(self) -> list[Json]:
        """Those that the caller can see."""
        if own := self._api.connection.company_id or self.caller["companyId"]:
            return [self._api.get(f"/companies/{own}")]
        return list(self._api.every("/companies"))

    def company(self, typed: str | None = None) -> Json:
        if typed is not None:
            self._company_id = pick("company", typed, self.companies)["id"]
        if company := self.current_company():
            return company
        if not self.companies:
            raise Failure('There is no company yet. Start one with: headcount company create "My Company"')
        advice = "Which company? Add --company NAME, or choose one with `headcount company use NAME`:"
        raise Failure(f"{advice}\n{candidates(self.companies)}")

    def current_company(self) -> Json | None:
        """That of the issue or run in hand, or else the one named, or else the one chosen, or else the only one."""
        if self._named_company and not self._company_id:
            return pick("company", self._named_company, self.companies)
        wanted = self._company_id or self._choice()
        unarchived = [each for each in self.companies if each["status"] != "archived"]
        fitting = [each for each in self.companies if each["id"] == wanted] or unarchived or self.companies
        return fitting[0] if len(fitting) == 1 else None

    @property
    def company_path(self) -> str:
        return f"/companies/{self._company_id or self.company()['id']}"

    def choose(self, company: Json) -> None:
        try:
            self._choice_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._choice_file.write_text(company["id"] + "\n")
        except OSError as error:
            raise Failure(f"Cannot write {self._choice_file}: {error.strerror}.") from None

    def _choice(self) -> str | None:
        with suppress(OSError):
            return self._choice_file.read_text().strip()
        return None

    def all(self, noun: Noun) -> list[Json]:
        if noun not in self._lists:
            self._lists[noun] = list(self._api.every(f"{self.company_path}/{noun}s"))
            self._names |= {row["id"]: name_of(row) for row in self._lists[noun]}
        return self._lists[noun]

    def find(self, noun: Noun, typed: str) -> Json:
        if noun == "issue":
            return self.issue(typed)
        if noun == "agent" and typed.lower() == "me" and self.caller["agentId"]:
            typed = self.caller["agentId"]
        return self._fetch(f"/{noun}s/{typed}") if is_id(typed) else pick(noun, typed, self.all(noun))

    def id(self, noun: Noun, typed: str | None) -> str | None:
        return None if typed is None else str(self.find(noun, typed)["id"])

    def path(self, noun: Noun, typed: str) -> str:
        return f"/{noun}s/{self.id(noun, typed)}"

    def name(self, noun: Noun, row_id: str | None) -> str | None:
        """Also for what lists leave out, such as a terminated agent."""
        if row_id is None:
            return None
        if noun != "issue":
            self.all(noun)
        if row_id not in self._names:
            try:
                row = self._api.get(f"/{noun}s/{row_id}")
                self._names[row_id] = row.get("identifier") or name_of(row)
            except Refusal as refusal:
                if refusal.status != 404:
                    raise
                self._names[row_id] = f"a deleted {noun}"
        return self._names[row_id]

    @cached_property
    def people(self) -> list[Json]:
        return list(self._api.every(f"{self.company_path}/people", includeRemoved=True))

    def person(self, typed: str) -> Json:
        return pick_person(typed, [each for each in self.people if each["role"]])

    def person_name(self, user_id: str | None) -> str:
        """The holder of the owner's token is the board, and so is a person whom nothing names."""
        people = () if user_id in (None, OWNER_ID) else self.people
        return next((each["name"] for each in people if each["id"] == user_id), "the board")

    @cached_property
    def secrets(self) -> list[Json]:
        """Those that the company can bind: its own and the instance's."""
        return list(self._api.every(f"{self.company_path}/secrets", includeInstance=True))

    def secret(self, typed: str, *, of_instance: bool = False) -> Json:
        """Where the company and the instance both have the name, it means the company's."""
        if of_instance or is_id(typed):
            return pick("secret", typed, list(self._api.every("/instance/secrets")) if of_instance else self.secrets)
        own = {name_of(each).casefold() for each in self.secrets if each["companyId"]}
        visible = [each for each in self.secrets if each["companyId"] or name_of(each).casefold() not in own]
        return pick("secret", typed, visible)

    def model_account(self, typed: str) -> Json:
        return pick("model account", typed, list(self._api.every(f"{self.company_path}/model-accounts")))

    def routine(self, typed: str) -> Json:
        if not is_id(typed):
            typed = pick("routine", typed, list(self._api.every(f"{self.company_path}/routines")))["id"]
        return self._fetch(f"/routines/{typed}")

    def approval(self, typed: str) -> Json:
        """A title means an open request where one fits, since the same thing may have been asked for before."""
        if not is_id(typed):
            path = f"{self.company_path}/approvals"
            try:
                typed = pick("request", typed, list(self._api.every(path, status="pending,revision_requested")))["id"]
            except Failure:
                typed = pick("request", typed, list(self._api.every(path)))["id"]
        return self._fetch(f"/approvals/{typed}")

    def issue(self, typed: str) -> Json:
        if typed.isdecimal():
            typed = f"{self.company()['issuePrefix']}-{typed}"
        if not (_IDENTIFIER.fullmatch(typed) or is_id(typed)):
            raise Failure(f'"{typed}" is not an identifier like ACM-7. Try: headcount issue list --search TEXT')
        return self._fetch(f"/issues/{typed}")

    def run(self, typed: str) -> Json:
        """By id or the start of one. An issue's identifier stands for its live run, or else its latest."""
        if _IDENTIFIER.fullmatch(typed):
            issue = self.issue(typed)
            path = f"/issues/{issue['id']}"
            latest = self._api.get(f"{path}/active-run") or next(iter(self._api.get(f"{path}/runs", limit=1)), None)
            if latest is None:
                raise Failure(f"{issue['identifier']} has had no runs.")
            typed = latest["id"]
        return self._fetch(f"/heartbeat-runs/{typed if is_id(typed) else self._run_starting_with(typed.lower())}")

    def _run_starting_with(self, start: str) -> str:
        current = self.current_company()
        found: list[Json] = []
        for company in sorted(self.companies, key=lambda each: each is not current) if start else []:
            for run in self._api.every(f"/companies/{company['id']}/heartbeat-runs"):
                if run["id"].startswith(start):
                    # A whole short id is as good as unique, which spares reading every older run.
                    if len(start) >= SHORT_ID_CHARS:
                        return str(run["id"])
                    found.append(run)
        if not found:
            raise Failure(f'There is no run "{start}". `headcount run list` shows them.')
        if len(found) > 1:
            raise Failure(f'"{start}" fits more than one run:\n{candidates(found)}')
        return str(found[0]["id"])

    def _fetch(self, path: str) -> Json:
        """Ids and identifiers are unique across companies, so the first one settles which company is meant."""
        row: Json = self._api.get(path)
        if self._company_id is None and self._named_company and row["companyId"] != self.company()["id"]:
            raise Failure(f"{row.get('identifier') or name_of(row)} does not belong to {self.company()['name']}.")
        self._company_id = self._company_id or row["companyId"]
        return row
