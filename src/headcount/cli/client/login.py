"""The server and key that `headcount login` left for later commands."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from headcount.base.errors import StartupError
from headcount.base.home import Home
from headcount.cli.failure import Failure


@dataclass(frozen=True)
class Login:
    url: str
    token: str = field(repr=False)


def _file(home: Home) -> Path:
    return home.path / "login.json"


def stored(home: Home) -> Login | None:
    try:
        values = json.loads(_file(home).read_text())
        return Login(str(values["url"]), str(values["token"]))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, KeyError, TypeError):
        raise Failure(f"Cannot read {_file(home)}. Delete it, and run `headcount login` again.") from None


def store(home: Home, login: Login) -> None:
    try:
        home.create()
        home.write_durably(_file(home), json.dumps(asdict(login)) + "\n")
    except (OSError, StartupError) as error:
        raise Failure(f"Cannot write {_file(home)}: {error}") from None


def forget(home: Home) -> None:
    _file(home).unlink(missing_ok=True)
