"""A company's WebSocket: the activity log by cursor, with run output as it happens."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from uuid import UUID

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from headcount.base.actor import Actor
from headcount.base.clock import timestamp
from headcount.base.database import DATABASE_AWAY, Reader
from headcount.base.errors import ApiError, NotFound
from headcount.base.http.decoding import decode_query
from headcount.base.http.routing import Who
from headcount.base.http.shapes import Cursor, Input
from headcount.base.signals import Listener
from headcount.domain.activity import store as activity
from headcount.domain.activity.model import Activity
from headcount.domain.agents import store as agents
from headcount.domain.identity.authenticate import Credentials, authenticate
from headcount.domain.identity.store import of_company
from headcount.engine.follow import RunOutput
from headcount.runtimes.contract import Output
from headcount.server import access, project_limits
from headcount.server.dispatch import Services

PATH = "/companies/{companyId}/events/ws"
BATCH = 200
# Without a nudge, how long until we look anyway.
LOOK_AGAIN_SECONDS = 5
MAX_CHUNK_CHARS = 8000

POLICY_VIOLATION = 1008
TRY_AGAIN_LATER = 1013

Frame = tuple[str, object]


class _Query(Input):
    token: str | None = None
    # The id of the last `activity.logged` frame received. Without it, the stream starts now.
    after: Cursor | None = None
    # Start with a `ready` frame, whose id says where to resume from even if nothing happens.
    hello: bool = False


async def stream_events(services: Services, socket: WebSocket) -> None:
    database = services.database
    try:
        query = decode_query(socket.query_params.multi_items(), _Query, [])
        credentials = access.credentials_of(socket, services.cookie, services.loopback_token, query.token)
        named = access.Named(access.SCOPES["companyId"], socket.path_params["companyId"])
        actor, company = await access.identify(database.reader(), credentials, named)
        await access.authorize(database.reader(), actor, Who.MEMBER, "viewer", named, company)
        assert company
        _require_whole_company(actor)
        with database.signals.listen(company.id) as listener:
            latest = await activity.latest_cursor(database.reader(company.id))
            await socket.accept()
            feed = _Feed(services, socket, credentials, company.id, latest if query.after is None else query.after)
            await _until_disconnect(socket, asyncio.create_task(feed.run(listener, query.hello)))
    except ApiError:
        # Before the handshake, this answers 403.
        await socket.close(POLICY_VIOLATION)
    except DATABASE_AWAY:
        await socket.close(TRY_AGAIN_LATER)


def _require_whole_company(actor: Actor) -> None:
    if actor.project_ids is not None:
        project_limits.require_open("GET", PATH)


async def _until_disconnect(socket: WebSocket, sending: asyncio.Task[None]) -> None:
    async def listen() -> None:
        while (await socket.receive())["type"] != "websocket.disconnect":
            pass

    listening = asyncio.create_task(listen())
    try:
        done, _ = await asyncio.wait((sending, listening), return_when=asyncio.FIRST_COMPLETED)
        if listening not in done:
            with suppress(WebSocketDisconnect):
                sending.result()
    finally:
        sending.cancel()
        listening.cancel()


class _Feed:
    def __init__(
        self, services: Services, socket: WebSocket, credentials: Credentials, company_id: UUID, cursor: int
    ) -> None:
        self._database = services.database
        self._socket = socket
        self._credentials = credentials
        self._company_id = company_id
        self._cursor = cursor

    async def run(self, listener: Listener, hello: bool) -> None:
        if hello:
            await self._send(("ready", {}), timestamp(self._database.clock()))
        outputs: list[RunOutput] = []
        while True:
            # Again each time, so that a listener is cut off when its run, session, key or membership ends.
            actor, _ = await authenticate(self._database.reader(), self._credentials, of_company(self._company_id))
            access.require_role(actor, "viewer")
            _require_whole_company(actor)
            db = self._database.reader(self._company_id, actor)
            for output in outputs:
                if actor.may_see_private(output.run.agent_id):
                    for frame in _output_frames(output):
                        await self._send(frame, timestamp(db.now))
            entries = await activity.following(db, self._cursor, BATCH)
            for entry in entries:
                self._cursor = entry.seq
                async for frame in _activity_frames(db, entry):
                    await self._send(frame, entry.created_at)
            outputs = [] if len(entries) == BATCH else await listener.wait(LOOK_AGAIN_SECONDS)

    async def _send(self, frame: Frame, created_at: str) -> None:
        kind, payload = frame
        envelope = {"id": self._cursor, "companyId": self._company_id, "type": kind, "createdAt": created_at}
        await self._socket.send_text(msgspec.json.encode(envelope | {"payload": payload}).decode())


async def _activity_frames(db: Reader, entry: Activity) -> AsyncIterator[Frame]:
    """`activity.logged` comes last, so a client that resumes after it has missed none of the others."""
    agent_id = None
    if entry.entity_type == "heartbeat_run":
        queued = entry.details["status"] == "queued"
        yield "heartbeat.run.queued" if queued else "heartbeat.run.status", {"runId": entry.entity_id, **entry.details}
        agent_id = None if queued else UUID(entry.details["agentId"])
    elif entry.action in ("agent.paused", "agent.resumed", "agent.terminated", "agent.approved"):
        agent_id = entry.entity_id
    elif entry.action in ("budget.hard_threshold_crossed", "budget.policy_upserted"):
        agent_id = UUID(entry.details["scopeId"]) if entry.details["scopeType"] == "agent" else None
    if agent_id:
        with suppress(NotFound):
            agent = await agents.get(db, agent_id)
            state = {"status": agent.status, "lastHeartbeatAt": agent.last_heartbeat_at}
            yield "agent.status", {"agentId": agent_id, "outcome": entry.details.get("status"), **state}
    yield "activity.logged", entry


def _output_frames(output: RunOutput) -> Iterator[Frame]:
    about = {"runId": output.run.id, "agentId": output.run.agent_id, "issueId": output.run.issue_id}
    for item in output.items:
        if isinstance(item, Output):
            chunk = {"chunk": item.chunk[:MAX_CHUNK_CHARS], "truncated": len(item.chunk) > MAX_CHUNK_CHARS}
            yield "heartbeat.run.log", {**about, "ts": item.ts, "seq": item.seq, "stream": item.stream, **chunk}
        else:
            yield "heartbeat.run.event", {**msgspec.to_builtins(item), **about}
