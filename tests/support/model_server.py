"""A scripted model server on loopback, for running real agent programs without a model.

    def script(request):
        return Say("Done.") if request.tool_results else bash("echo hello")

    with ModelServer(script) as server:
        ...  # point the program at server.url
        assert recorded_cost == server.cost_micros

It prices what it serves from its own constants, so that it can check the product's arithmetic.
"""

import json
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.model_script import Call, Hold, Refuse, Reply, Request, Say, Stall, UseTool, in_terms_of
from tests.support.wires.anthropic import AnthropicMessages
from tests.support.wires.chat import ChatCompletions
from tests.support.wires.gemini import CodeAssist, GeminiContent
from tests.support.wires.responses import OpenAiResponses

WIRES = [AnthropicMessages(), OpenAiResponses(), GeminiContent(), CodeAssist(), ChatCompletions()]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class ModelServer:
    """`script` is called on a thread of the request's own and may be replaced at any time.

    An exception in it is answered with a 400, and raised again when the server closes.
    """

    def __init__(self, script: Callable[[Request], Reply] = lambda _: Say("Done.")) -> None:
        self.script = script
        self.requests: list[Request] = []
        self.calls: list[Call] = []
        # JSON for a request to any other path, such as one that checks a login.
        self.answers: dict[str, object] = {}
        self._errors: list[Exception] = []
        self._closed = threading.Event()
        self._http = _Server(("127.0.0.1", 0), lambda *args: _Handler(self, *args))
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self) -> "ModelServer":
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()
        if self._errors:
            raise self._errors[0]

    @property
    def cost_micros(self) -> int:
        """What was served, with each call rounded up to a whole micro-dollar."""
        return sum(call.cost_micros for call in self.calls)

    def decide(self, wire, request: Request) -> Say | UseTool | Refuse | Stall | None:
        self.requests.append(request)
        try:
            reply = self.script(request)
        except Exception as error:
            self._errors.append(error)
            return Refuse(400, f"The script failed: {error!r}")
        if isinstance(reply, Hold):
            reply.reached.set()
            if not self.is_released(reply):
                return None
            reply = reply.then
        if isinstance(reply, Stall):
            return replace(reply, then=self._serve(wire, request, reply.then))
        return reply if isinstance(reply, Refuse) else self._serve(wire, request, reply)

    def is_released(self, reply: Hold | Stall) -> bool:
        """Waits for that, and is false if the server closes first."""
        while not reply.released.wait(0.02):
            if self._closed.is_set():
                return False
        return True

    def _serve(self, wire, request: Request, reply: Say | UseTool) -> Say | UseTool:
        output = min(reply.tokens.output, request.output_limit or reply.tokens.output)
        reply = replace(reply, tokens=replace(reply.tokens, output=output))
        self.calls.append(Call(request, wire.served(reply.tokens)))
        return in_terms_of(request.tools, reply) if isinstance(reply, UseTool) else reply


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, model: ModelServer, *args) -> None:
        self._model = model
        # A program may be killed in the middle of a request.
        with suppress(ConnectionError):
            super().__init__(*args)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = urlsplit(self.path).path
        if path in self._model.answers:
            self._send(200, "application/json", json.dumps(self._model.answers[path]), {})
            return
        if not (wire := next((each for each in WIRES if re.fullmatch(each.path, path)), None)):
            self.send_error(404)
            return
        request = wire.parse(path, {name.lower(): value for name, value in self.headers.items()}, json.loads(body))
        reply = self._model.decide(wire, request)
        if isinstance(reply, Refuse):
            self._send(reply.status, "application/json", json.dumps(wire.error(reply)), reply.headers)
        elif isinstance(reply, Stall):
            events = list(map(_event, wire.stream(request, reply.then)))
            self._send(
                200, "text/event-stream", "".join(events[: reply.after]), {"content-length": len("".join(events))}
            )
            if self._model.is_released(reply) and not reply.breaks:
                self.wfile.write("".join(events[reply.after :]).encode())
        elif reply and request.body.get("stream"):
            self._send(200, "text/event-stream", "".join(map(_event, wire.stream(request, reply))), {})
        elif reply:
            self._send(200, "application/json", json.dumps(wire.whole(request, reply)), {})

    def do_GET(self) -> None:
        if (path := urlsplit(self.path).path) in self._model.answers:
            self._send(200, "application/json", json.dumps(self._model.answers[path]), {})
            return
        # A program that tries a WebSocket first is told at once to use plain requests.
        self.protocol_version = "HTTP/1.1"
        self.send_error(426 if self.headers.get("upgrade") else 404)

    def _send(self, status: int, content_type: str, text: str, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {"content-type": content_type, "content-length": str(len(text)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        pass


def _event(event: dict) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
