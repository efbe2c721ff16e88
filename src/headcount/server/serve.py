"""Starting and stopping one server, in the order that its parts depend on each other."""

import asyncio
import errno
import gc
import logging
import os
import resource
import signal
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

import uvicorn
import uvloop
from starlette.types import ASGIApp

from headcount.base.clock import Clock, system_clock
from headcount.base.database import DATABASE_AWAY, Database, open_database
from headcount.base.embedded.postgres import EmbeddedPostgres
from headcount.base.errors import StartupError
from headcount.base.migrate import bundled_migrations, migrate
from headcount.base.settings import Settings
from headcount.base.signals import Listener
from headcount.domain.files import blobs
from headcount.domain.identity.authenticate import Credentials
from headcount.domain.identity.store import set_owner_token
from headcount.domain.identity.tokens import token_hash
from headcount.domain.secrets import vault
from headcount.engine.backups.making import back_up_before_migrating
from headcount.engine.housekeeping import Housekeeper
from headcount.engine.lease import Lease, lease_seconds
from headcount.engine.loop import Engine
from headcount.engine.rounds import Rounds
from headcount.engine.store import Host
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces.keeper import Keeper
from headcount.integrations.gateway.endpoint import GatewayEndpoint
from headcount.integrations.notifications.courier import Courier
from headcount.integrations.observability import logs
from headcount.integrations.observability.telemetry import running_telemetry
from headcount.integrations.plugins.keeper import PluginKeeper
from headcount.integrations.plugins.session import Site
from headcount.integrations.plugins.tools import call_tool
from headcount.integrations.tools.runner import ToolRunner
from headcount.runtimes.confinement import Confinement, confinement_of, enforcing
from headcount.runtimes.supervisor.launcher import Launcher
from headcount.server.app import create_app
from headcount.server.cookie import SessionCookie
from headcount.server.dispatch import Services
from headcount.server.http_protocol import HttpProtocol
from headcount.server.observability import Observability
from headcount.server.peers import Peers
from headcount.server.restart import RESTART, Handover
from headcount.server.sign_in import create_sign_in_link
from headcount.server.websocket import WebSocketProtocol
from headcount.server.worker_endpoint import serving_workers

log = logging.getLogger(__name__)

OPEN_FILES = 10_000
# Python's own 700 is less than one list of issues takes.
_ALLOCATIONS_PER_COLLECTION = 20_000


@dataclass(frozen=True)
class Server:
    url: str
    database: Database
    restart_requests: Listener
    # Set it before leaving, and runs and dev servers are left going.
    restarting: asyncio.Event
    descriptors: Handover
    # As it was at the start.
    observability: Observability

    async def sign_in_link(self, board_token: str) -> str:
        async with self.database.transaction(None) as tx:
            return self.url + (await create_sign_in_link(tx, Credentials(board_token))).path


@asynccontextmanager
async def running_server(
    settings: Settings,
    clock: Clock = system_clock,
    *,
    master_key_is_lost: bool = False,
    handover: Handover | None = None,
) -> AsyncIterator[Server]:
    """Raises StartupError, with one sentence for a person, when the server cannot start."""
    home = settings.home
    async with AsyncExitStack() as parts:
        home.create()
        home_lock = parts.enter_context(home.exclusive(handover.home_lock if handover else None))
        home.require_whole()
        await blobs.check(settings)
        telemetry = await parts.enter_async_context(running_telemetry(settings))
        listener = parts.enter_context(
            socket.socket(fileno=handover.listener) if handover else _listen(settings.host, settings.port)
        )
        descriptors = Handover(listener.fileno(), home_lock)
        url = _url_of(listener)
        home.announce(url)
        launcher = await parts.enter_async_context(Launcher(home.lease_file, lease_seconds(settings)))
        # In a thread, while the database starts.
        probe = asyncio.get_running_loop().run_in_executor(None, confinement_of, home.path, settings.confine)
        database_url = settings.database_url or parts.enter_context(EmbeddedPostgres(home.database_dir)).url
        may_have_peers, settings = bool(settings.database_url), replace(settings, database_url=database_url)
        if isinstance(found := await probe, Confinement):
            launcher.confinement = found
            parts.enter_context(enforcing(found))
        elif settings.confine == "require":
            raise StartupError(f"Runs cannot be confined, which --confine require asks for: {found.cause}")
        host, owner_token = Host.of(settings), home.owner_token()
        try:
            back_up = partial(back_up_before_migrating, settings, clock())
            await migrate(database_url, bundled_migrations(), back_up if settings.backs_up_before_migrating else None)
            database = await parts.enter_async_context(open_database(database_url, clock))
            database.observers = telemetry.observers
            async with database.transaction(None) as tx:
                await vault.check_at_start(tx, settings, accept_loss=master_key_is_lost)
            async with database.transaction(None) as tx:
                await set_owner_token(tx, host.id, token_hash(owner_token))
            await parts.enter_async_context(Lease(database, settings, host.id).running())
            instance_id = await database.reader().value("SELECT id FROM instance")
            gateway = GatewayEndpoint(database, settings, host.id)
            await gateway.settle_leftovers()
        except DATABASE_AWAY as error:
            raise StartupError(f"The database went away while Headcount was starting: {error}.") from error
        restart_requests = parts.enter_context(database.signals.listen(RESTART))
        loopback_token = owner_token if settings.trust_loopback else None
        cookie = SessionCookie.of_instance(instance_id, settings.public_url)
        if may_have_peers:
            await parts.enter_async_context(Peers(database, settings).running())
        app = create_app(Services(database, settings, cookie, loopback_token, telemetry), gateway)
        place = Workplace(database, settings, url, launcher)
        await parts.enter_async_context(_serving(serving_workers(app, place), listener, place.restarting))
        await parts.enter_async_context(gateway.running())
        site = Site(database, settings, host.id, launcher.confinement)
        await parts.enter_async_context(PluginKeeper(site).running())
        await parts.enter_async_context(ToolRunner(database, settings, partial(call_tool, database)).running())
        await parts.enter_async_context(Keeper(place).running())
        await parts.enter_async_context(Rounds(database, settings).running())
        await parts.enter_async_context(Housekeeper(database, settings).running())
        await parts.enter_async_context(Courier(database, settings, url).running())
        if address := settings.temporal_address:
            from headcount.integrations.workers.dispatcher import Dispatcher  # noqa: PLC0415 - temporalio is an extra

            await parts.enter_async_context(Dispatcher(database, settings, address).running())
        await parts.enter_async_context(Engine(place, host, settings.tick_seconds).running())
        yield Server(
            url, database, restart_requests, place.restarting, descriptors, Observability.of(telemetry, settings)
        )


def serve(
    settings: Settings,
    on_ready: Callable[[Server], Awaitable[None]],
    *,
    master_key_is_lost: bool = False,
    handover: Handover | None = None,
) -> None:
    """Run until SIGINT, SIGTERM or SIGHUP. `on_ready` gets the running server and may run for as long as it likes.

    When a restart is asked for, this process becomes the same command again, which must pass on the `handover`.
    """
    logs.configure(settings)
    _allow_many_open_files()
    running = running_server(settings, master_key_is_lost=master_key_is_lost, handover=handover)
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        if successor := runner.run(_serve(running, on_ready)):
            # Without waiting for the loop's threads, whose work is as safe to cut short as in a kill.
            successor.execute()


async def _serve(
    running: AbstractAsyncContextManager[Server], on_ready: Callable[[Server], Awaitable[None]]
) -> Handover | None:
    stop, wake = asyncio.Event(), asyncio.Event()

    def on_signal(number: int) -> None:
        if stop.is_set() and number == signal.SIGINT:
            # A second Ctrl-C does not wait. Leaving abruptly is safe: it is no worse than being killed.
            os._exit(130)
        stop.set()
        wake.set()

    async def await_restart(server: Server) -> None:
        while not await server.restart_requests.wait(3600):
            pass
        wake.set()

    async def get_ready(server: Server) -> None:
        try:
            await on_ready(server)
        except Exception:
            log.exception("The server is up, but what should follow its start failed")

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup the hang-up is ignored, and must stay so.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, on_signal, number)
    async with running as server:
        # What starting made lasts for good, and each full collection would go through it again.
        gc.freeze()
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        companions = [asyncio.create_task(await_restart(server)), asyncio.create_task(get_ready(server))]
        await wake.wait()
        successor = None
        if not stop.is_set():
            server.restarting.set()
            successor = server.descriptors.copy()
        for companion in companions:
            companion.cancel()
    return None if stop.is_set() else successor


def _allow_many_open_files() -> None:
    """Each live run and each client holds a socket, and macOS starts with room for only 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if 0 < soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _listen(host: str, port: int) -> socket.socket:
    """Bound before anything slow starts, so that a taken port fails at once and early requests wait their turn."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StartupError(f"Port {port} on {host} is already in use; choose another with --port.") from error
        reason = str(error.strerror).partition(" (while")[0]
        raise StartupError(f"Cannot listen on {host} port {port}: {reason}.") from error


def _url_of(listener: socket.socket) -> str:
    """Where programs on this machine reach the server."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _is_news(record: logging.LogRecord) -> bool:
    """The gateway leaves a reply unfinished on purpose, when the provider's broke off."""
    return record.msg != "ASGI callable returned without completing response."


@asynccontextmanager
async def _serving(app: ASGIApp, listener: socket.socket, restarting: asyncio.Event) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        http=HttpProtocol,
        ws=WebSocketProtocol,
        ws_max_size=4096,
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
    )
    config.load()
    logging.getLogger("uvicorn.error").addFilter(_is_news)
    # Not uvicorn's own serve(), which would take over the signals and close the API before the runs have stopped.
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    try:
        yield
    finally:
        if restarting.is_set():
            # New connections now wait for the next server. One that was just accepted gets time to send its request.
            for accepting in server.servers:
                accepting.close()
            await asyncio.sleep(0.1)
        await server.shutdown()
