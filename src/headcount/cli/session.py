"""What one client command works with: the API, the names in it, and the terminal."""

import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from headcount.base.home import Home
from headcount.cli.client.api import Api, Json
from headcount.cli.client.connection import find_server
from headcount.cli.client.directory import Directory
from headcount.cli.output.printer import Printer
from headcount.cli.output.text import one_line


@dataclass(frozen=True, kw_only=True)
class SharedOptions:
    """Every client command takes these."""

    as_json: Annotated[bool, Option("--json", help="Print JSON, for scripts.")] = False
    company: Annotated[
        str | None, Option("--company", "-c", metavar="NAME", envvar="HEADCOUNT_COMPANY", help="Which company.")
    ] = None
    home: Annotated[Path | None, Option("--home", metavar="DIR", help="Use the server of this home.")] = None
    url: Annotated[str | None, Option("--url", metavar="URL", help="Another server, or HEADCOUNT_URL.")] = None
    token: Annotated[str | None, Option("--token", metavar="TOKEN", envvar="HEADCOUNT_TOKEN", help="Its token.")] = None


class Session:
    def __init__(self, options: SharedOptions) -> None:
        self.options = options
        self.home = Home.locate(options.home)
        self.out = Printer(as_json=options.as_json)
        # For a command whose answer is bad news, such as a failed test.
        self.exit_code = 0
        self._after_output: list[str] = []

    @cached_property
    def api(self) -> Api:
        """Not before it is needed, since `login` and `logout` work without a server of the home."""
        return self._connect()

    @cached_property
    def names(self) -> Directory:
        return Directory(self.api, self.options.company, self.home.path / "chosen-company")

    def _connect(self) -> Api:
        return Api(find_server(self.options.home, self.options.url, self.options.token), self.warn)

    def reconnect(self, company_id: str) -> None:
        """A server that was restarted may have another port."""
        fresh = self._connect()
        self.api.close()
        self.api = fresh
        self.names = Directory(fresh, company_id, self.home.path / "chosen-company")

    def close(self) -> None:
        if "api" in vars(self):
            self.api.close()
        for note in self._after_output:
            self.out.note(note)

    def warn(self, text: str) -> None:
        self.out.note(f"Warning: {text}")

    def mention_more(self, shown: int, option: str) -> None:
        self._after_output.append(f"Showing {shown:,}, and there are more. For the next page, add {option}.")

    def page(self, path: str, limit: int, offset: int, **query: Any) -> list[Json]:
        rows: list[Json] = self.api.get(path, limit=limit, offset=offset, **query)
        if len(rows) == limit and self.api.get(path, limit=1, offset=offset + limit, **query):
            self.mention_more(limit, f"--offset {offset + limit}")
        return rows

    def confirm(self, question: str, *, yes: bool) -> None:
        """Only a person at a terminal is asked."""
        if not yes and sys.stdin.isatty():
            typer.confirm(one_line(question), abort=True, err=True)
