"""The life of a call: find its run, reserve its worst case, relay it, settle."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID, uuid4

from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from headcount.base.database import DATABASE_AWAY, Database
from headcount.base.errors import ApiError
from headcount.base.http.transfer import require_fits, stated_length
from headcount.base.settings import Settings
from headcount.domain.budgets import call_store, ceiling
from headcount.domain.budgets.ceiling import Call, Refused
from headcount.domain.budgets.settlement import Served, settle, settle_abandoned
from headcount.domain.budgets.worst_case import worst_case
from headcount.domain.identity.tokens import token_hash
from headcount.domain.model_accounts import pass_store
from headcount.domain.model_accounts.model import biller_of
from headcount.domain.model_accounts.pass_store import Pass
from headcount.engine.background import for_each
from headcount.integrations.gateway import known_routes
from headcount.integrations.gateway.meter import Meter
from headcount.integrations.gateway.refusal import Refusal, bad_request
from headcount.integrations.gateway.relay import Relay
from headcount.integrations.gateway.upstream import Upstream
from headcount.integrations.gateway.waiting import Lines
from headcount.integrations.gateway.wires.base import Ask
from headcount.integrations.observability import requests
from headcount.runtimes.gateway import PATH

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 32 * 2**20
# How long a server that is stopping waits for its calls, each of which would otherwise be charged at its worst case.
DRAIN_SEC = 30
# How long the end of a reply waits for its ledger entry. That takes longer only while the database is away.
_SETTLE_PATIENCE_SEC = 5

_STATUSES = {"run_ended": 401, "unpriced": 400, "budget_spent": 402, "budget_reserved": 402}


class GatewayEndpoint:
    def __init__(self, database: Database, settings: Settings, host_id: UUID) -> None:
        self._database, self._settings, self._host_id = database, settings, host_id
        self._upstream = Upstream(settings.private_networks)
        self._lines = Lines(database, settings.gateway_wait_sec)
        # One for each call that has a reservation, or may get one.
        self._unsettled: set[asyncio.Task[None]] = set()
        self._is_closing, self._closed = False, asyncio.Event()

    async def settle_leftovers(self) -> None:
        """Of this home's last server. Call it before any request is taken."""
        calls = await call_store.of_host(self._database.reader(), self._host_id)
        await for_each(self._database, "settle model call", calls, settle_abandoned)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            self._is_closing = True
            if self._unsettled and (await asyncio.wait(self._unsettled, timeout=1))[1]:
                log.warning("Waiting up to %d s for the model calls in flight to end.", DRAIN_SEC)
                for settling in (await asyncio.wait(self._unsettled, timeout=DRAIN_SEC))[1]:
                    settling.cancel()
            self._closed.set()
            await self._upstream.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._answer(Request(scope, receive), send)
        except Refusal as refusal:
            await refusal.response()(scope, receive, send)
        except DATABASE_AWAY:
            await Refusal(503, "unavailable", "Its database is not answering.").response()(scope, receive, send)
        except ApiError as error:
            await Refusal(error.status, error.code, error.message).response()(scope, receive, send)

    async def _answer(self, request: Request, send: Send) -> None:
        path = request.scope["path"].removeprefix(PATH)
        held = await self._pass_of(request)
        requests.note(company_id=held.company_id)
        await requests.note_run(self._database, held.run_id)
        known = known_routes.find(held.destination.provider, request.method, path)
        body = await _body_of(request)
        relay = Relay(self._upstream, held.destination, request, path, send)
        if known.ask:
            await self._meter(held, known.ask(body, known.model), relay, request)
        else:
            await relay.forward(body, None)
        await relay.end()

    async def _pass_of(self, request: Request) -> Pass:
        """A program may send a login of its own beside the run's token, so each credential is tried."""
        headers = request.headers
        bearer = headers.get("authorization", "").rpartition(" ")[2]
        tokens = (bearer, headers.get("x-api-key"), headers.get("x-goog-api-key"), request.query_params.get("key"))
        hashes = [token_hash(token) for token in tokens if token]
        held = await pass_store.find(self._database.lookup(), self._settings, hashes)
        if held is None:
            raise Refusal(401, "unauthorized", "The key must be the token of a run whose agent has a model account.")
        if not held.is_running:
            raise _as_refusal(await ceiling.why_it_ended(self._database.reader(held.company_id), held.run_id))
        return held

    async def _meter(self, held: Pass, ask: Ask, relay: Relay, request: Request) -> None:
        to = held.destination
        db = self._database.lookup(held.company_id)
        worst = await worst_case(db, to.provider, ask.demand, company_has_prices=held.company_has_prices)
        call = Call(uuid4(), held.run_id, self._host_id, to.provider, biller_of(to.provider, to.base_url), worst)

        async def is_pointless() -> bool:
            return self._is_closing or await request.is_disconnected()

        if not self._is_closing:
            async with self._settling(held, call, relay):
                answer = await self._lines.reserve(held.company_id, call, is_pointless)
                if isinstance(answer, Refused):
                    raise _as_refusal(answer)
                if answer:
                    if answer.output_limit < ask.demand.output_limit:
                        ask.lower(answer.output_limit, at_own_address=call.biller == to.provider)
                        ask.is_changed = True
                    await relay.forward(ask.encoded(), Meter(ask.reading(), ask.hidden_event))
                    return
        if self._is_closing:
            # Answered at once, a program would use up its retries before the next server is there.
            await self._closed.wait()
        raise Refusal(503, "unavailable", "The server is stopping.")

    @asynccontextmanager
    async def _settling(self, held: Pass, call: Call, relay: Relay) -> AsyncIterator[None]:
        """Also for a call that was not made: a reservation may have been committed without our hearing of it."""
        is_over = asyncio.Event()

        async def settle_when_over() -> None:
            await is_over.wait()
            await self._settle(held, call, relay.served())

        settling = asyncio.create_task(settle_when_over())
        self._unsettled.add(settling)
        settling.add_done_callback(self._unsettled.discard)
        try:
            yield
        finally:
            is_over.set()
            await asyncio.wait([settling], timeout=_SETTLE_PATIENCE_SEC)

    async def _settle(self, held: Pass, call: Call, served: Served) -> None:
        while True:
            try:
                async with self._database.transaction(held.company_id, shared=True) as tx:
                    return await settle(tx, call.id, call.run_id, served)
            except DATABASE_AWAY:
                await asyncio.sleep(0.5)
            except Exception:
                log.exception("Model call %s stays reserved until the next start", call.id)
                return None


def _as_refusal(refused: Refused) -> Refusal:
    return Refusal(_STATUSES[refused.reason], refused.reason, refused.message)


async def _body_of(request: Request) -> bytes:
    body = bytearray()
    require_fits(stated_length(request.headers), MAX_BODY_BYTES)
    try:
        async for chunk in request.stream():
            body += chunk
            require_fits(len(body), MAX_BODY_BYTES)
    except ClientDisconnect:
        raise bad_request("The connection closed before the body was complete.") from None
    return bytes(body)
