"""The process of an `acp` run: it starts the agent, and sees one prompt through."""

import asyncio
import json
import os
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from acp import PROTOCOL_VERSION, RequestError, spawn_stdio_transport
from acp.connection import Connection, StreamDirection, StreamEvent

from headcount import __version__
from headcount.runtimes.acp.meter import Meter
from headcount.runtimes.acp.order import Order
from headcount.runtimes.acp.updates import Json, Updates, name_of
from headcount.runtimes.bridge.voice import read_order, report
from headcount.runtimes.contract import ErrorCode

_HANDSHAKE_SEC = 90
_CANCEL_PATIENCE_SEC = 3
# Some agents go on replaying a session after they have said that it is loaded.
_REPLAY_QUIET_SEC = 0.3
_REPLAY_LONGEST_SEC = 30
_AUTH_REQUIRED = -32000
_READING = ("read", "search", "think")
_STOPS: dict[object, tuple[ErrorCode, str]] = {
    "max_tokens": ("limit_reached", "The agent stopped at its limit of tokens."),
    "max_turn_requests": ("limit_reached", "The agent stopped at its limit of model calls."),
    "refusal": ("adapter_failed", "The agent refused to go on."),
    "cancelled": ("adapter_failed", "The agent cancelled its own turn."),
}


class Failed(Exception):
    def __init__(self, code: ErrorCode | None, message: str) -> None:
        super().__init__(message)
        self.code = code


class Conversation:
    """It reads messages as they came, because the library's types lack the older fields that agents still send."""

    connection: Connection

    def __init__(self, order: Order) -> None:
        self.order = order
        self.session_id = ""
        self.updates = Updates()
        self.last_words = ""
        self._can: Json = {}
        self._meter = Meter("")
        self._is_prompting = False
        self._heard_at = 0.0
        self._stop = asyncio.Event()

    async def run(self) -> None:
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._stop.set)
        try:
            async with spawn_stdio_transport(*self.order.argv, env=os.environ) as (reader, writer, process):
                assert process.stderr
                listening = asyncio.create_task(self._pass_on(process.stderr))
                self.connection = Connection(self._answer, writer, reader, observers=[self._observe])
                result = await self._see_through(process, listening)
                self.wind_up()
                if result is not None:
                    report("result", **result)
                with suppress(ConnectionError):
                    await self.connection.close()
        except OSError as error:
            report("result", error=f"Cannot start {self.order.argv[0]}: {error.strerror}.", code="setup_failed")
        self.wind_up()

    def wind_up(self) -> None:
        """Report what is still held back. Called before the result, and again when the agent has ended."""
        self.updates.end_message()

    def is_worth_logging(self, line: str) -> bool:
        return True

    def takes_mcp(self) -> bool:
        return bool((self._can.get("mcpCapabilities") or {}).get("http"))

    async def ask(self, method: str, **params: object) -> Json:
        return await self.connection.send_request(method, params) or {}

    async def load(self, session_id: str) -> Json:
        method = "session/load" if self._can.get("loadSession") else "session/resume"
        opened = await self.ask(method, sessionId=session_id, **self._place())
        self._heard_at = began = time.monotonic()
        while (left := min(self._heard_at + _REPLAY_QUIET_SEC, began + _REPLAY_LONGEST_SEC) - time.monotonic()) > 0:  # noqa: ASYNC110 (it waits for silence)
            await asyncio.sleep(left)
        return opened

    async def set_up(self, opened: Json) -> str:
        """Choose the mode and the model. Gives the model that is then in use."""
        await self._choose("mode", self.order.mode, opened)
        return await self._choose("model", self.order.model, opened)

    async def prompt(self, text: str) -> Json:
        self._report_session()
        self._is_prompting = True
        try:
            return await self.ask("session/prompt", sessionId=self.session_id, prompt=[{"type": "text", "text": text}])
        finally:
            self._is_prompting = False

    def conclude(self, answer: Json) -> None:
        """Charge the turn, and raise if it did not succeed."""
        self._meter.take_tokens(answer.get("usage"))
        if (reason := answer.get("stopReason")) != "end_turn":
            raise Failed(*_STOPS.get(reason, ("adapter_failed", f"The agent stopped for an unknown reason: {reason}.")))

    async def cancel(self) -> None:
        with suppress(ConnectionError):
            await self.connection.send_notification("session/cancel", {"sessionId": self.session_id})

    async def _see_through(self, process: asyncio.subprocess.Process, listening: asyncio.Task[None]) -> Json | None:
        """The result, or None for a run that was stopped."""
        talk, stop = asyncio.create_task(self._talk()), asyncio.create_task(self._stop.wait())
        # A child that it left behind may hold its output open.
        while not (talk.done() or stop.done() or process.returncode is not None):
            await asyncio.wait([talk, stop], timeout=0.5, return_when=asyncio.FIRST_COMPLETED)
        if stop.done() and self._is_prompting:
            await self.cancel()
        if not talk.done():
            await asyncio.wait([talk], timeout=_CANCEL_PATIENCE_SEC if self._is_prompting else 0)
        error = talk.exception() if talk.done() else ConnectionError()
        talk.cancel()
        if isinstance(error, ConnectionError):
            await asyncio.wait([listening, stop], timeout=1, return_when=asyncio.FIRST_COMPLETED)
            error = Failed(None, f"The agent ended without an answer. {self.last_words}".strip())
        return None if stop.done() else _result_of(error)

    async def _talk(self) -> None:
        await self._greet()
        order = self.order
        if order.session and order.keeps_session and order.prompt is not None and await self._resume(order.session.id):
            answer = await self.prompt(order.prompt)
            # Some agents load any id, and only then turn out not to know it.
            if answer.get("stopReason") != "refusal" or self.updates.has_acted:
                self.conclude(answer)
                return
            report("fresh_start", why="The agent refused to go on with it.")
        try:
            opened = await self.ask("session/new", **self._place())
        except RequestError as error:
            if error.code == _AUTH_REQUIRED:
                raise Failed("auth_failed", _words_of(error)) from error
            raise
        self.session_id = opened["sessionId"]
        self._meter = Meter(await self.set_up(opened))
        if order.prompt is not None:
            self.conclude(await self.prompt(order.fresh_prompt))

    async def _greet(self) -> None:
        us = {"name": "headcount", "version": __version__}
        try:
            async with asyncio.timeout(_HANDSHAKE_SEC):
                hello = await self.ask(
                    "initialize", protocolVersion=PROTOCOL_VERSION, clientCapabilities={}, clientInfo=us
                )
        except TimeoutError:
            message = f"The program did not answer in {_HANDSHAKE_SEC} s. Do its arguments start it as an ACP agent?"
            raise Failed("setup_failed", message) from None
        if (version := hello.get("protocolVersion")) != PROTOCOL_VERSION:
            raise Failed("setup_failed", f"The agent speaks version {version} of ACP, and not {PROTOCOL_VERSION}.")
        self._can, about = hello.get("agentCapabilities") or {}, hello.get("agentInfo") or {}
        if self.order.prompt is None:
            version = str(about.get("version") or "")
            report("greeting", version=version, loads_sessions=self._can_resume(), takes_mcp=self.takes_mcp())
        if method := self.order.auth_method:
            _require_offered("authMethod", method, [each["id"] for each in hello.get("authMethods") or ()])
            await self.ask("authenticate", methodId=method)

    def _can_resume(self) -> bool:
        resumes = (self._can.get("sessionCapabilities") or {}).get("resume") is not None
        return bool(self._can.get("loadSession")) or resumes

    async def _resume(self, session_id: str) -> bool:
        assert self.order.session
        if not self._can_resume():
            report("fresh_start", why="This agent cannot load sessions.")
            return False
        try:
            opened = await self.load(session_id)
        except RequestError as error:
            # Nothing is wrong with the session, which is kept for when the agent is signed in again.
            if error.code == _AUTH_REQUIRED:
                raise Failed("auth_failed", _words_of(error)) from error
            report("fresh_start", why=_words_of(error))
            return False
        self.session_id = session_id
        self._meter = Meter(await self.set_up(opened), self.order.session.state.get("charged", "0"))
        return True

    def _place(self) -> Json:
        servers = []
        if (mcp := self.order.mcp) and self.takes_mcp():
            headers = [{"name": "Authorization", "value": f"Bearer {os.environ[mcp.token_variable]}"}]
            servers.append({"type": "http", "name": mcp.name, "url": mcp.url, "headers": headers})
        return {"cwd": str(Path.cwd()), "mcpServers": servers}

    async def _choose(self, what: str, wanted: str, opened: Json) -> str:
        """Through a config option, or else the older request of its own."""
        options = opened.get("configOptions") or ()
        option = next((each for each in options if what in (each.get("category"), each.get("id"))), None)
        older = opened.get(f"{what}s") or {}
        current = option["currentValue"] if option else older.get(f"current{what.title()}Id", "")
        if not wanted or wanted == current:
            return str(current)
        try:
            if option:
                await self.ask(
                    "session/set_config_option", sessionId=self.session_id, configId=option["id"], value=wanted
                )
            else:
                # Agents take models that they do not list. A mode may be a restriction, so it must be known.
                if what == "mode":
                    _require_offered(what, wanted, [each["id"] for each in older.get("availableModes", ())])
                await self.ask(f"session/set_{what}", sessionId=self.session_id, **{f"{what}Id": wanted})
        except RequestError as error:
            raise Failed("setup_failed", f"The agent did not take the `{what}` {wanted}: {_words_of(error)}") from error
        return wanted

    def _report_session(self) -> None:
        if self.order.keeps_session:
            report("session", id=self.session_id, state={"charged": str(self._meter.charged)})

    def _observe(self, event: StreamEvent) -> None:
        """Unlike a handler, an observer gets each message before the next, so a replay is told from what is new."""
        if event.direction is not StreamDirection.INCOMING:
            return
        report("pulse")
        self._heard_at = time.monotonic()
        if event.message.get("method") == "session/update" and self._is_prompting:
            update = event.message["params"]["update"]
            self.updates.take(update)
            if update.get("sessionUpdate") == "usage_update" and self._meter.take_cost(update.get("cost")):
                self._report_session()

    async def _answer(self, method: str, params: Any, is_notification: bool) -> Json | None:
        if is_notification:
            return None
        if method != "session/request_permission":
            raise RequestError.method_not_found(method)
        call, mode = params.get("toolCall") or {}, self.order.permission_mode
        call = self.describe(call)
        allows = mode == "approve-all" or (mode == "approve-reads" and call.get("kind") in _READING)
        if not allows:
            report("problem", message=f"The agent's permissions refuse this: {call.get('title') or name_of(call)}")
        # An answer for always may be saved in the user's own settings.
        kinds = ("allow_once", "allow_always") if allows else ("reject_once",)
        chosen = next((each for kind in kinds for each in params["options"] if each.get("kind") == kind), None)
        if chosen is None or self._stop.is_set():
            return {"outcome": {"outcome": "cancelled"}}
        return {"outcome": {"outcome": "selected", "optionId": chosen["optionId"]}}

    def describe(self, call: Json) -> Json:
        """A request for permission may be the first word of its call, or name one that is known."""
        return self.updates.tool(call)

    async def _pass_on(self, stderr: asyncio.StreamReader) -> None:
        unfinished = b""
        while data := await stderr.read(65_536) or (b"\n" if unfinished else b""):
            *lines, unfinished = (unfinished[-1_000_000:] + data).split(b"\n")
            for line in lines:
                if (text := line.decode(errors="replace").strip()) and self.is_worth_logging(text):
                    self.last_words = text
                    os.write(2, line + b"\n")


def _result_of(error: BaseException | None) -> Json:
    if isinstance(error, Failed):
        return {"error": str(error), "code": error.code}
    if isinstance(error, RequestError):
        # Some agents pass on the provider's status as their code.
        return {"error": _words_of(error), "status": error.code if error.code in range(400, 600) else None}
    return {"error": f"The agent's answer could not be read: {error!r}", "code": "adapter_failed"} if error else {}


def _words_of(error: RequestError) -> str:
    if isinstance(error.data, dict) and error.data.keys() == {"details"}:
        return f"{error}: {error.data['details']}"
    return f"{error} {json.dumps(error.data, ensure_ascii=False)}" if error.data else str(error)


def _require_offered(setting: str, wanted: str, offered: list[str]) -> None:
    if wanted not in offered:
        raise Failed(
            "setup_failed", f"The agent has no `{setting}` {wanted}. It offers {', '.join(offered) or 'none'}."
        )


def main(kind: type[Conversation]) -> None:
    asyncio.run(kind(msgspec.convert(read_order(), Order)).run())


if __name__ == "__main__":
    main(Conversation)
