"""A provider on loopback that only lists its models, and only for the right key."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "a-made-up-provider-key"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if any(KEY in value for value in self.headers.values()) else 401)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def key_checker():
    """Yields its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
