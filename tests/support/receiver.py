"""A web service on loopback, for the `http` adapter to call."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import until


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """By the first part of a path, `replies` has `(status, body, headers)` or a function that gives them."""

    def __init__(self):
        self.requests, self.replies = [], {}
        self.closing = threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Received(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
                receiver.requests.append(request)
                reply = receiver.replies.get(self.path.split("/")[1], (200, "", {}))
                status, content, headers = reply(request) if callable(reply) else reply
                if not isinstance(content, bytes):
                    content = (content if isinstance(content, str) else json.dumps(content)).encode()
                with suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in ({"Content-Length": len(content)} | headers).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_POST = do_PUT = answer  # noqa: N815

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def start(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def never(self, _request):
        """A reply that does not come while the test lasts."""
        self.closing.wait()
        return 200, "", {}

    def to(self, name):
        return [request for request in self.requests if request.path.split("/")[1] == name]

    async def next(self, name, number=1):
        return (await until(lambda: self.to(name)[number - 1 :], f"request {number} to /{name}"))[0]
