"""`up`, `token` and `service`, which work on the home folder.

What this imports stays in the server's memory and delays each start, so it uses argparse: typer brings pydantic.
"""

import argparse
import asyncio
import importlib.util
import ipaddress
import logging
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from headcount import __version__
from headcount.base.errors import StartupError
from headcount.base.home import Home
from headcount.base.settings import Settings
from headcount.cli.browser import open_in_browser
from headcount.cli.client.addresses import is_loopback
from headcount.cli.hints import things_to_try

_METRICS_TOKEN = "HEADCOUNT_METRICS_TOKEN"
_WORKER_TOKEN = "HEADCOUNT_WORKER_TOKEN"
_WORKER_HOME = "~/.headcount-worker"


def run(command: str, arguments: list[str]) -> None:
    try:
        if command == "up":
            _up(_up_parser().parse_args(arguments))
        elif command == "service":
            from headcount.cli import service  # noqa: PLC0415 - it would stay in the server's memory

            service.run(arguments, _up_parser())
        elif command == "worker":
            _work(_worker_parser().parse_args(arguments))
        else:
            _print_token(arguments)
    except StartupError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _print_token(arguments: list[str]) -> None:
    parser = _parser("token", "Print the owner's token for the API.")
    parser.add_argument("--metrics", action="store_true", help="print the token that opens only /metrics instead")
    options = parser.parse_args(arguments)
    home = Home.locate(options.home)
    print((os.environ.get(_METRICS_TOKEN) or home.metrics_token()) if options.metrics else home.owner_token())


def _parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"headcount {command}", description=description, allow_abbrev=False)
    parser.add_argument(
        "--home", type=Path, metavar="DIR", help="where everything is kept (HEADCOUNT_HOME, else ~/.headcount)"
    )
    return parser


def _up_parser() -> argparse.ArgumentParser:
    parser = _parser("up", "Run the server until Ctrl-C. It brings its own PostgreSQL, unless DATABASE_URL names one.")
    add = parser.add_argument
    add("--host", default=Settings.host, help="the address to listen on (%(default)s)")
    add("--port", type=_number(0, 65535), default=Settings.port, help="0 picks a free port (%(default)s)")
    add(
        "--allow-host",
        type=_host_name,
        action="append",
        default=[],
        metavar="NAME",
        help="also answer to this name, such as a proxy's; may be repeated",
    )
    add(
        "--public-url",
        type=_public_url,
        metavar="URL",
        help="where people reach this server, such as https://headcount.example.com; invitations link to it",
    )
    add(
        "--trust-proxy",
        type=_network,
        action="append",
        default=[],
        metavar="NETWORK",
        help="believe the X-Forwarded-For of a proxy at this address or network; may be repeated",
    )
    add(
        "--allow-private",
        type=_network,
        action="append",
        default=[],
        metavar="NETWORK",
        help="let http agents and the gateway call this private network, such as 10.0.0.0/8; may be repeated",
    )
    add("--no-open", action="store_true", help="do not open a browser")
    add("--demo", action="store_true", help="run a sample company of scripted agents")
    add("--trust-loopback", action="store_true", help="treat a request from this machine with no token as the board's")
    add(
        "--confine",
        choices=("auto", "require", "off"),
        default=Settings.confine,
        help="hide the home from runs: where bubblewrap works, or else refuse to start, or never (%(default)s)",
    )
    add(
        "--lost-master-key",
        action="store_true",
        help="start without the key of the stored secrets, each of which then needs a new value",
    )
    add("--no-migration-backup", action="store_true", help="after an upgrade, migrate the database without a backup")
    add(
        "--max-runs",
        type=_number(1, 10_000),
        default=Settings.runs_per_host,
        metavar="N",
        help="how many runs may be live at once on this machine (%(default)s)",
    )
    add(
        "--max-coding-runs",
        type=_number(1, 10_000),
        default=Settings.coding_runs_per_host,
        metavar="N",
        help="how many coding agents may run at once on this machine (%(default)s)",
    )
    add = parser.add_argument_group("workers on other machines").add_argument
    add(
        "--temporal",
        type=_temporal,
        metavar="HOST:PORT",
        help="send the runs of agents in a pool through this Temporal",
    )
    add("--temporal-namespace", default=Settings.temporal_namespace, metavar="NAME", help="to use there (%(default)s)")
    add = parser.add_argument_group("observability, all off by default").add_argument
    add("--otel", action="store_true", help="send OpenTelemetry traces to OTEL_EXPORTER_OTLP_ENDPOINT")
    add("--metrics", action="store_true", help="serve Prometheus metrics at /metrics, for `headcount token --metrics`")
    add("--sentry", action="store_true", help="report the server's own errors to SENTRY_DSN")
    add("--log-format", choices=("text", "json"), default="text", help="of the log on standard error (%(default)s)")
    add(
        "--log-level",
        choices=("debug", "info", "warning", "error"),
        help="info adds runs; debug adds requests, and the words of exceptions (warning, or info with json)",
    )
    return parser


def _worker_parser() -> argparse.ArgumentParser:
    description = f"Take the runs of a pool's agents until Ctrl-C. Its token is read from {_WORKER_TOKEN}."
    parser = argparse.ArgumentParser("headcount worker", description=description, allow_abbrev=False)
    add, slots = parser.add_argument, _number(1, 10_000)
    add("--pool", required=True, metavar="NAME", help="the pool that its token was made for")
    url = os.environ.get("HEADCOUNT_URL") or None
    add("--url", type=_public_url, default=url, required=not url, help="where the servers are (HEADCOUNT_URL)")
    add("--temporal", type=_temporal, metavar="HOST:PORT", help="if Temporal has another address than for the servers")
    add("--home", type=Path, default=Path(_WORKER_HOME), metavar="DIR", help="for its runs and worktrees (%(default)s)")
    add("--max-runs", type=slots, default=16, metavar="N", help="how many runs it takes at once (%(default)s)")
    add("--max-coding-runs", type=slots, default=4, metavar="N", help="and how many of coding agents (%(default)s)")
    add("--confine", choices=("auto", "require", "off"), default="auto", help="hide its home from runs (%(default)s)")
    return parser


def _work(options: argparse.Namespace) -> None:
    _require_temporal()
    from headcount.integrations.workers.worker import WorkerSettings, work  # noqa: PLC0415 - temporalio is an extra

    if not re.fullmatch(r"[!-~]+", token := os.environ.pop(_WORKER_TOKEN, "").strip()):
        raise StartupError(f"Set {_WORKER_TOKEN}. `headcount worker create NAME --pool {options.pool}` makes one.")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    settings = WorkerSettings(
        home=Home.locate(options.home),
        pool=options.pool,
        url=options.url,
        token=token,
        temporal_address=options.temporal,
        max_runs=options.max_runs,
        max_coding_runs=options.max_coding_runs,
        confine=options.confine,
    )
    asyncio.run(work(settings, lambda news: print(news, flush=True)))


def _require_temporal() -> None:
    if importlib.util.find_spec("temporalio") is None:
        raise StartupError("Workers need the `temporal` extra. In the checkout: pip install '.[temporal]'")


def _temporal(text: str) -> str:
    if not re.fullmatch(r"([A-Za-z0-9_.-]{1,253}|\[[0-9A-Fa-f:]{2,39}\]):[0-9]{1,5}", text):
        raise argparse.ArgumentTypeError("must be a host and a port, such as localhost:7233")
    return text


def _number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"must be a number from {least} to {most}")
        return int(text)

    return parse


def _network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text, strict=False))
    except ValueError:
        raise argparse.ArgumentTypeError("must be an address or a network, such as 192.168.1.7 or 10.0.0.0/8") from None


def _host_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,253}", text):
        raise argparse.ArgumentTypeError("must be a name such as headcount.example.com, with no scheme or port")
    return text


def _public_url(text: str) -> str:
    if not re.fullmatch(r"https?://([A-Za-z0-9_.-]{1,253}|\[[0-9A-Fa-f:]{2,39}\])(:[0-9]{1,5})?/?", text):
        raise argparse.ArgumentTypeError("must be an address such as https://headcount.example.com, with no path")
    return text.lower().removesuffix("/")


def _up(options: argparse.Namespace) -> None:
    from headcount.server.restart import Handover  # noqa: PLC0415 - `token` and the help need no server
    from headcount.server.serve import Server, serve  # noqa: PLC0415

    if options.temporal:
        _require_temporal()
    handover = Handover.received()
    settings = replace(
        Settings.from_environment(Home.locate(options.home)),
        host=options.host,
        port=options.port,
        allowed_hosts=tuple(options.allow_host),
        public_url=options.public_url,
        trusted_proxies=tuple(options.trust_proxy),
        private_networks=tuple(options.allow_private),
        backs_up_before_migrating=not options.no_migration_backup,
        trust_loopback=options.trust_loopback,
        confine=options.confine,
        otel=options.otel,
        sentry=options.sentry,
        metrics=options.metrics,
        metrics_token=os.environ.get(_METRICS_TOKEN) or None,
        log_format=options.log_format,
        log_level=options.log_level or ("info" if options.log_format == "json" else "warning"),
        temporal_address=options.temporal,
        temporal_namespace=options.temporal_namespace,
        runs_per_host=options.max_runs,
        coding_runs_per_host=options.max_coding_runs,
    )
    last_url, started = settings.home.server_url(), datetime.now(UTC)

    async def welcome(server: Server) -> None:
        url, link = server.url, await server.sign_in_link(settings.home.owner_token())
        _announce(settings, url, link, options.demo, server.observability.turned_on())
        if not options.no_open:
            open_in_browser(link)
        if options.demo:
            await _tell_demo(settings.home, moved_at=started if last_url not in (None, url) else None)

    async def accompany(server: Server) -> None:
        try:
            if handover:
                _say(f"Headcount {__version__} is back at {server.url}")
            else:
                await welcome(server)
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            if server.restarting.is_set():
                _say("\nRestarting. Runs and dev servers carry on.")
            else:
                _say("\nStopping. Unfinished work goes on at the next start.")
            raise

    # Consent to losing the secrets was for the first start only.
    serve(settings, accompany, master_key_is_lost=options.lost_master_key and not handover, handover=handover)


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


def _announce(settings: Settings, url: str, link: str, demo: bool, telemetry: list[str]) -> None:
    _say(f"Headcount {__version__} is running at {url} (Ctrl-C stops it)")
    _say(f"  Home      {settings.home.path}")
    _say(f"  Database  {'from DATABASE_URL' if settings.database_url else 'embedded PostgreSQL'}")
    _say(f"  Runs      {_how_runs_are_kept(settings)}")
    _say(f"  Telemetry {', '.join(telemetry) or 'off'}")
    _say(f"  API       {url}/api/openapi.json\n")
    if settings.log_format == "json":
        # Whatever collects the log is likely to keep this stream too.
        _say("`headcount open` signs you in to the app.\n")
    else:
        _say(f"This link signs you in to the app, once. `headcount open` makes another.\n  {link}\n")
    if settings.trust_loopback:
        _warn(
            settings,
            "with --trust-loopback, every program on this machine can act as the\n"
            "board without a token. That includes your agents.",
        )
    if not is_loopback(settings.host):
        _warn(
            settings,
            f"other machines can reach {settings.host}, and plain HTTP shows tokens to\n"
            "the network. Put a proxy with TLS in front of it.",
        )
    if not demo:
        _say(things_to_try(settings.home, ["company list", 'company create "My Company"', "--help"]))


def _how_runs_are_kept(settings: Settings) -> str:
    from headcount.runtimes.confinement import Unconfined, confinement_of  # noqa: PLC0415 - as for the server

    is_confined = not isinstance(confinement_of(settings.home.path, settings.confine), Unconfined)
    return "confined" if is_confined else "not confined: `headcount doctor` says what that means"


def _warn(settings: Settings, text: str) -> None:
    if settings.log_format == "json":
        logging.getLogger(__name__).warning("%s", text.replace("\n", " "))
    else:
        _say(f"Warning: {text}\n", sys.stderr)


def _say(text: str, stream: TextIO | None = None) -> None:
    # A closed terminal or pipe must not take the server with it.
    with suppress(OSError):
        print(text, file=stream, flush=True)
