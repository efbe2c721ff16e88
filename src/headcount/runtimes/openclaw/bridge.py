"""The process of an `openclaw_gateway` run: it starts a run on the gateway, follows it, and aborts it when stopped."""

import asyncio
import signal
import time
from contextlib import suppress
from urllib.parse import urlsplit

import msgspec

from headcount.runtimes.bridge.voice import read_order, report
from headcount.runtimes.openclaw.history import History
from headcount.runtimes.openclaw.link import Dropped, Failed, Json, Link, refusal
from headcount.runtimes.openclaw.order import Order, Turn

_RECONNECT_FOR_SEC = 60
_LOOK_EVERY_SEC = 15
_WAIT_MS = 30_000
_UNDER_WAY = ("accepted", "in_flight", "pending")


class RemoteRun:
    def __init__(self, order: Order, turn: Turn) -> None:
        self._order, self._turn = order, turn
        self._history = History(turn.run_id)
        self._link: Link | None = None
        self._request: Json = {}
        self._boot: object = None
        self._was_sent = self._was_accepted = False
        self._news = asyncio.Event()
        self._ending: asyncio.Task[Json] | None = None
        self._http_status: int | None = None

    async def see_through(self) -> None:
        work = asyncio.create_task(self._work())
        stop = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
        await asyncio.wait([work, asyncio.create_task(stop.wait())], return_when=asyncio.FIRST_COMPLETED)
        if not work.done():
            work.cancel()
            await self._abort()
        elif error := work.exception():
            # Whatever went wrong here, the agent must not go on spending there.
            await self._abort()
            report("result", **_result_of_failure(error, self._order))
        else:
            report("result", **work.result())
        if self._link:
            await self._link.close()

    async def _work(self) -> Json:
        self._link = await Link.open(self._order, self._hear)
        self._boot = self._link.server.get("bootId")
        await self._choose_session(self._link)
        while True:
            try:
                return self._result_of(await self._follow(self._link))
            except Dropped as why:
                report("problem", message=f"The connection to the gateway was lost, and is made again: {why}.")
                await self._link.close()
                self._link = await self._reconnect()

    async def _choose_session(self, link: Link) -> None:
        turn = self._turn
        agent = turn.parameters.get("agentId")
        where = {"agentId": agent} if agent else {}
        # The gateway would start an unknown session anew without a word.
        if (
            turn.saved_key
            and (await link.ask("sessions.resolve", key=turn.saved_key, allowMissing=True, **where))["ok"]
        ):
            key, message = turn.saved_key, turn.message
        else:
            if turn.saved_key:
                report("fresh_start", why="The gateway no longer has it.")
            key, message = turn.fresh_key, turn.fresh_message
        self._request = turn.parameters | {"sessionKey": key, "message": message, "idempotencyKey": turn.run_id}

    async def _reconnect(self) -> Link:
        give_up_at, pause = time.monotonic() + _RECONNECT_FOR_SEC, 0.25
        while True:
            await asyncio.sleep(pause)
            try:
                return await Link.open(self._order, self._hear)
            except Dropped:
                if time.monotonic() > give_up_at:
                    raise
                pause = min(pause * 2, 5)

    async def _follow(self, link: Link) -> Json:
        # A gateway that has restarted has forgotten our key, and would run the model again.
        if link.server.get("bootId") != self._boot:
            raise Failed("provider_unavailable", "The gateway restarted during the run.")
        if self._ending is None or self._ending.cancelled() or not self._has_ended():
            self._ending = asyncio.create_task(self._await_end(link))
            self._ending.add_done_callback(lambda _: self._news.set())
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), _LOOK_EVERY_SEC)
            self._news.clear()
            end = self._ending.result() if self._ending.done() else None
            if self._was_accepted:
                await self._history.catch_up(link, self._request["sessionKey"])
            if end is not None:
                return end

    def _has_ended(self) -> bool:
        return bool(self._ending and self._ending.done() and not self._ending.exception())

    async def _await_end(self, link: Link) -> Json:
        if not self._was_accepted:
            # If it did arrive the last time, its key keeps the gateway from starting it again.
            self._was_sent = True
            request = await link.send("agent", self._request)
            frame = await link.answer_to(request)
            if not (first := frame.get("payload") or {}).get("status"):
                self._was_sent = False
                raise refusal("agent", frame)
            self._was_accepted = True
            if self._order.config.session_key_strategy != "run":
                report("session", id=self._request["sessionKey"])
            if first["status"] == "accepted":
                frame = await link.answer_to(request)
            end: Json = {"status": "error", "error": (frame.get("error") or {}).get("message")}
            if (end := end | (frame.get("payload") or {}))["status"] not in _UNDER_WAY:
                return end
        while True:
            end = await link.ask("agent.wait", runId=self._turn.run_id, timeoutMs=_WAIT_MS)
            # A wait that runs out is called a timeout too.
            if end["status"] not in _UNDER_WAY and (end["status"] != "timeout" or end.get("endedAt")):
                return end

    def _hear(self, frame: Json) -> None:
        event = frame.get("payload")
        if frame.get("event") == "agent" and isinstance(event, dict) and event.get("runId") == self._turn.run_id:
            report("pulse")
            data = event.get("data") or {}
            self._http_status = (data.get("errorObservation") or {}).get("httpStatus") or self._http_status
            if event.get("stream") in ("usage", "tool") and data.get("phase") != "update":
                self._news.set()

    def _result_of(self, end: Json) -> Json:
        result = end.get("result") or {}
        meta = result.get("meta") or {}
        self._history.settle(meta.get("agentMeta") or {})
        replies = result.get("payloads") or [end.get("terminalReply") or {}]
        if end["status"] == "ok" and not meta.get("error"):
            return {"text": replies[-1].get("text")}
        if end.get("stopReason") in ("rpc", "aborted"):
            return {"error": "The run was aborted on the gateway.", "code": "adapter_failed"}
        if end["status"] == "timeout":
            return {"error": "The gateway stopped the run at its time limit.", "code": "timeout"}
        said = (meta.get("error") or {}).get("message") or end.get("error") or end.get("summary") or end["status"]
        status = f" The provider answered {self._http_status}." if self._http_status else ""
        return {"error": f"{said}{status}", "status": self._http_status}

    async def _abort(self) -> None:
        if not self._was_sent or self._has_ended():
            return
        if self._ending:
            self._ending.cancel()
        key, run_id = self._request["sessionKey"], self._turn.run_id
        try:
            async with asyncio.timeout(self._order.config.grace_sec * 0.9):
                # The connection in use may be the very thing that is broken.
                link = await Link.open(self._order, self._hear)
                await link.ask("sessions.abort", key=key, runId=run_id)
                await self._history.catch_up(link, key)
                await link.ask("agent.wait", runId=run_id, timeoutMs=self._order.config.grace_sec * 400)
                await self._history.catch_up(link, key)
                await link.close()
        except (Dropped, Failed, TimeoutError) as error:
            why = str(error) or "it did not answer in time"
            report(
                "problem", message=f"The gateway did not confirm the abort, so the agent may still be at work: {why}"
            )


def _result_of_failure(error: BaseException, order: Order) -> Json:
    if isinstance(error, Dropped):
        message = f"Cannot reach the gateway at {urlsplit(order.config.url).netloc}: {error}."
        return {"error": message, "code": "provider_unavailable"}
    if isinstance(error, Failed):
        return {"error": str(error), "code": error.code}
    return {"error": f"The gateway's answer could not be read: {error!r}", "code": "adapter_failed"}


async def _greet(order: Order) -> None:
    try:
        link = await Link.open(order, lambda _: None)
        report("greeting", version=str(link.server.get("version", "")))
        agents = [agent["id"] for agent in (await link.ask("agents.list"))["agents"]]
        await link.close()
        if (wanted := order.config.agent_id) and wanted not in agents:
            raise Failed("setup_failed", f"The gateway has no agent {wanted}. It has {', '.join(agents)}.")
    except Exception as error:
        report("result", **_result_of_failure(error, order))
    else:
        report("result")


if __name__ == "__main__":
    given = msgspec.convert(read_order(), Order)
    asyncio.run(RemoteRun(given, given.turn).see_through() if given.turn else _greet(given))
