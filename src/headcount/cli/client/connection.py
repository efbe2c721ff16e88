"""Which server to call, and with which token."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from headcount.base.home import Home
from headcount.cli.client import login
from headcount.cli.client.addresses import is_loopback
from headcount.cli.failure import Failure, Unreachable
from headcount.cli.hints import start_command


@dataclass(frozen=True)
class Connection:
    url: str
    token: str | None = field(repr=False)
    # Set when the token came from a run's environment.
    run_id: str | None = None
    company_id: str | None = None

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")

    @property
    def headers(self) -> dict[str, str]:
        values = {"Authorization": self.token and f"Bearer {self.token}", "X-Paperclip-Run-Id": self.run_id}
        return {name: value for name, value in values.items() if value}


def find_server(home_folder: Path | None, url: str | None = None, token: str | None = None) -> Connection:
    """A token that we find for ourselves, such as a run's or a login's, goes only to the server that it came from."""
    if home_folder is None:
        url = url or os.environ.get("HEADCOUNT_URL")
    url, token = base_url(url) if url else None, checked_token(token)
    if home_folder is None and (run_url := os.environ.get("PAPERCLIP_API_URL")):
        run_url = base_url(run_url)
        if url not in (None, run_url) or token:
            return Connection(url or run_url, token)
        key, run_id, company_id = (os.environ.get(f"PAPERCLIP_{name}") for name in ("API_KEY", "RUN_ID", "COMPANY_ID"))
        return Connection(run_url, checked_token(key), run_id, company_id)

    home = Home.locate(home_folder)
    # `--home` on the server's machine always means that server and its owner, whoever has logged in there.
    saved = None if token or (home_folder and home.is_served()) else login.stored(home)
    if saved and url in (None, saved.url):
        return Connection(saved.url, checked_token(saved.token))
    home_url = home.server_url()
    if url and (token or url != home_url):
        return Connection(url, token)
    # Once the server has stopped, any other program may have its port.
    if home_url is None or not home.is_served():
        raise Unreachable(f"Headcount is not running on {home.path}. Start it with: {start_command(home)}")
    return Connection(home_url, token or home.owner_token())


def base_url(text: str) -> str:
    try:
        address = urlsplit(text)
        valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        valid = False
    if not valid or address.username or address.query or address.fragment:
        raise Failure("The server's address must look like http://127.0.0.1:3100.")
    return address.geturl().rstrip("/").removesuffix("/api")


def checked_token(token: str | None) -> str | None:
    """An HTTP library would quote a malformed token in its error."""
    token = (token or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise Failure("The token has characters that no token has.")
    return token or None
