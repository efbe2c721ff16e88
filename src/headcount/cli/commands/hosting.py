"""`up` and `token`, which work on the home folder. What this imports stays in the server's memory."""

import asyncio
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, TextIO

import typer
from typer import Option

from headcount import __version__
from headcount.base.errors import StartupError
from headcount.base.home import Home
from headcount.base.settings import Settings
from headcount.cli.client.addresses import is_loopback
from headcount.cli.hints import things_to_try

app = typer.Typer()

HomeFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Where everything is kept. By default HEADCOUNT_HOME, else ~/.headcount.")
]


@app.command()
def up(
    home: HomeFolder = None,
    host: Annotated[str, Option(help="The address to listen on.")] = Settings.host,
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free port.")] = Settings.port,
    no_open: Annotated[bool, Option("--no-open", help="Do not open a browser.")] = False,
    demo: Annotated[bool, Option("--demo", help="Run a sample company of scripted agents.")] = False,
    trust_loopback: Annotated[
        bool, Option("--trust-loopback", help="Treat a request from this machine with no token as the board's.")
    ] = False,
    max_coding_runs: Annotated[
        int, Option(min=1, max=10_000, help="How many coding agents may run at once on this machine.")
    ] = Settings.coding_runs_per_host,
) -> None:
    """Run the server until Ctrl-C.

    It brings its own PostgreSQL, unless DATABASE_URL names another.
    """
    from headcount.server.serve import serve  # noqa: PLC0415 - `token` and the help need no server

    settings = Settings(
        home=Home.locate(home),
        host=host,
        port=port,
        database_url=os.environ.get("DATABASE_URL") or None,
        trust_loopback=trust_loopback,
        coding_runs_per_host=max_coding_runs,
    )
    last_url, started = settings.home.server_url(), datetime.now(UTC)

    async def accompany(url: str) -> None:
        try:
            _announce(settings, url, demo)
            if demo:
                await _tell_demo(settings.home, moved_at=started if last_url not in (None, url) else None)
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            _say("\nStopping. Unfinished work goes on at the next start.")
            raise

    with _one_sentence_on_failure():
        serve(settings, accompany)


@app.command()
def token(home: HomeFolder = None) -> None:
    """Print the owner's token for the API."""
    with _one_sentence_on_failure():
        print(Home.locate(home).owner_token())


async def _tell_demo(home: Home, moved_at: datetime | None) -> None:
    """In a process of its own, whose memory is given back when the story ends."""
    arguments = ["-P", "-m", "headcount.cli.demo", str(home.path), *([moved_at.isoformat()] if moved_at else [])]
    narrator = await asyncio.create_subprocess_exec(
        # Outside the terminal's process group, so that Ctrl-C reaches only the server.
        sys.executable,
        *arguments,
        stdin=asyncio.subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        await narrator.wait()
    finally:
        if narrator.returncode is None:
            with suppress(ProcessLookupError):
                narrator.kill()


def _announce(settings: Settings, url: str, demo: bool) -> None:
    _say(f"Headcount {__version__} is running at {url} (Ctrl-C stops it)")
    _say(f"  Home      {settings.home.path}")
    _say(f"  Database  {'from DATABASE_URL' if settings.database_url else 'embedded PostgreSQL'}")
    _say(f"  API       {url}/api/openapi.json\n")
    if settings.trust_loopback:
        _say(
            "Warning: with --trust-loopback, every program on this machine can act as the\n"
            "board without a token. That includes your agents.\n",
            sys.stderr,
        )
    if not is_loopback(settings.host):
        _say(
            f"Warning: other machines can reach {settings.host}, and plain HTTP shows tokens to\n"
            "the network. Put a proxy with TLS in front of it.\n",
            sys.stderr,
        )
    if not demo:
        _say(things_to_try(settings.home, ['company create "My Company"', "dashboard", "--help"]))


def _say(text: str, stream: TextIO | None = None) -> None:
    # A closed terminal or pipe must not take the server with it.
    with suppress(OSError):
        print(text, file=stream, flush=True)


@contextmanager
def _one_sentence_on_failure() -> Iterator[None]:
    try:
        yield
    except StartupError as error:
        _say(str(error), sys.stderr)
        raise typer.Exit(1) from None
