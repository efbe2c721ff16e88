"""A scripted model server on loopback, for running real agent programs without a model.

    def script(request):
        return Say("Done.") if request.tool_results else bash("echo hello")

    with ModelServer(script) as server:
        ...  # point the program at server.url
        assert recorded_cost == server.cost_micros

It prices what it serves from its own constants, so that it can check the product's arithmetic.
"""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit
from uuid import uuid4

MODEL = "claude-sonnet-4-5"
SMALL_MODEL = "claude-haiku-4-5"
# Nano-dollars per token of fresh input, cache read, cache write and output.
PRICES = {
    MODEL: (3000, 300, 3750, 15_000),
    SMALL_MODEL: (1000, 100, 1250, 5000),
}


@dataclass(frozen=True)
class Tokens:
    input: int = 100
    cache_read: int = 400
    cache_write: int = 50
    output: int = 20


@dataclass(frozen=True)
class Say:
    text: str
    tokens: Tokens = field(default_factory=Tokens)


@dataclass(frozen=True)
class UseTool:
    name: str
    input: dict
    # Said before the tool is called.
    text: str = ""
    tokens: Tokens = field(default_factory=Tokens)


@dataclass(frozen=True)
class Refuse:
    status: int
    message: str = "Refused by the script."
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Hold:
    """Keeps a request waiting. Without `release`, it is dropped, unserved and free, when the server closes."""

    then: Say | UseTool | Refuse = field(default_factory=lambda: Say("Released."))
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def release(self) -> None:
        self.released.set()


Reply = Say | UseTool | Refuse | Hold


def bash(command: str, text: str = "") -> UseTool:
    return UseTool("Bash", {"command": command}, text)


@dataclass(frozen=True)
class Request:
    """A model request, in terms that do not depend on the provider."""

    model: str
    system: str
    # Everything that the user's side has said, in this run and the ones that it resumes, apart from tool results.
    user_text: str
    # The user's side of the latest turn, which is this run's prompt and what the program added to it.
    prompt: str
    # The results of the tools called since that prompt. Their number is the step that the run has reached.
    tool_results: list[str]
    tools: list[str]
    headers: dict[str, str]
    body: dict


@dataclass(frozen=True)
class Call:
    """A request that was answered, and so charged."""

    request: Request
    tokens: Tokens

    @property
    def cost_micros(self) -> int:
        assert self.request.model in PRICES, f"No price for {self.request.model}: set the agent's model to MODEL."
        prices = PRICES[self.request.model]
        counts = (self.tokens.input, self.tokens.cache_read, self.tokens.cache_write, self.tokens.output)
        return -(-sum(count * price for count, price in zip(counts, prices, strict=True)) // 1000)


def steps(*replies: Reply) -> Callable[[Request], Reply]:
    """A script that gives every run the same replies, one for each tool result so far."""
    return lambda request: replies[len(request.tool_results)]


class AnthropicMessages:
    """One provider's wire format. Another provider needs the four public methods and an entry in ROUTES."""

    def parse(self, headers: dict[str, str], body: dict) -> Request:
        said, prompt, results = [], [], []
        for message in body["messages"]:
            if message["role"] != "user":
                continue
            blocks = self._blocks(message["content"])
            text = self._text(blocks)
            said.append(text)
            results += [self._result(block) for block in blocks if block["type"] == "tool_result"]
            if self._has_prompt(blocks):
                prompt, results = [text], []
        tools = [tool["name"] for tool in body.get("tools", [])]
        system = self._text(body.get("system", ""))
        return Request(body["model"], system, "\n".join(said), "".join(prompt), results, tools, headers, body)

    def error(self, refusal: Refuse) -> dict:
        kinds = {
            400: "invalid_request_error",
            401: "authentication_error",
            402: "billing_error",
            403: "permission_error",
            404: "not_found_error",
            429: "rate_limit_error",
            529: "overloaded_error",
        }
        return {"type": "error", "error": {"type": kinds.get(refusal.status, "api_error"), "message": refusal.message}}

    def whole(self, request: Request, reply: Say | UseTool) -> dict:
        content = [{"type": "text", "text": reply.text}] if reply.text else []
        if isinstance(reply, UseTool):
            content.append({"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": reply.name, "input": reply.input})
        return {
            "id": f"msg_{uuid4().hex}",
            "type": "message",
            "role": "assistant",
            # Like the real service, it answers an alias with the dated name.
            "model": f"{MODEL}-20250929" if request.model == MODEL else request.model,
            "content": content,
            "stop_reason": "tool_use" if isinstance(reply, UseTool) else "end_turn",
            "stop_sequence": None,
            "usage": {
                "input_tokens": reply.tokens.input,
                "cache_read_input_tokens": reply.tokens.cache_read,
                "cache_creation_input_tokens": reply.tokens.cache_write,
                "output_tokens": reply.tokens.output,
            },
        }

    def stream(self, request: Request, reply: Say | UseTool) -> Iterator[dict]:
        message = self.whole(request, reply)
        opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
        yield {"type": "message_start", "message": message | opening}
        for index, block in enumerate(message["content"]):
            if block["type"] == "text":
                empty, kind, key, whole = {"text": ""}, "text_delta", "text", block["text"]
            else:
                empty, kind, key, whole = {"input": {}}, "input_json_delta", "partial_json", json.dumps(block["input"])
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            for part in (whole[: len(whole) // 2], whole[len(whole) // 2 :]):
                yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: part}}
            yield {"type": "content_block_stop", "index": index}
        delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": reply.tokens.output}}
        yield {"type": "message_stop"}

    def _has_prompt(self, blocks: list[dict]) -> bool:
        # Claude Code adds text of its own beside tool results.
        added = ("<system-reminder>", "Base directory for this skill")
        return any(block["type"] == "text" and not block["text"].startswith(added) for block in blocks)

    def _result(self, block: dict) -> str:
        return self._text(block.get("content", "")).partition("\n\n<system-reminder>")[0]

    def _blocks(self, content: str | list[dict]) -> list[dict]:
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    def _text(self, content: str | list[dict]) -> str:
        return "\n".join(block["text"] for block in self._blocks(content) if block["type"] == "text")


ROUTES = {"/v1/messages": AnthropicMessages()}


class ModelServer:
    """`script` is called on a thread of the request's own and may be replaced at any time.

    An exception in it is answered with a 400, and raised again when the server closes.
    """

    def __init__(self, script: Callable[[Request], Reply] = lambda _: Say("Done.")) -> None:
        self.script = script
        self.requests: list[Request] = []
        self.calls: list[Call] = []
        self._errors: list[Exception] = []
        self._closed = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), lambda *args: _Handler(self, *args))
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

    def decide(self, request: Request) -> Say | UseTool | Refuse | None:
        self.requests.append(request)
        try:
            reply = self.script(request)
        except Exception as error:
            self._errors.append(error)
            return Refuse(400, f"The script failed: {error!r}")
        if isinstance(reply, Hold):
            reply.reached.set()
            while not reply.released.wait(0.02):
                if self._closed.is_set():
                    return None
            reply = reply.then
        if not isinstance(reply, Refuse):
            self.calls.append(Call(request, reply.tokens))
        return reply


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, model: ModelServer, *args) -> None:
        self._model = model
        # A program may be killed in the middle of a request.
        with suppress(ConnectionError):
            super().__init__(*args)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not (wire := ROUTES.get(urlsplit(self.path).path)):
            self.send_error(404)
            return
        request = wire.parse({name.lower(): value for name, value in self.headers.items()}, json.loads(body))
        reply = self._model.decide(request)
        if isinstance(reply, Refuse):
            self._send(reply.status, "application/json", json.dumps(wire.error(reply)), reply.headers)
        elif reply and request.body.get("stream"):
            events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in wire.stream(request, reply))
            self._send(200, "text/event-stream", "".join(events), {})
        elif reply:
            self._send(200, "application/json", json.dumps(wire.whole(request, reply)), {})

    def _send(self, status: int, content_type: str, text: str, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {"content-type": content_type, "content-length": str(len(text)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        pass
