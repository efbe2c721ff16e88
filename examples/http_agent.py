"""A service for the `http` adapter. Set SIGNING_SECRET, and give it a port to listen on."""

import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from headcount.client import BadSignature, Client, verify


class Agent(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            run = verify(os.environ["SIGNING_SECRET"], self.headers, body)
        except BadSignature:
            return self.answer(401)
        self.answer(202)
        with Client.for_request(run) as headcount:
            # Your own work goes here, and may take as long as the agent's deadline.
            if run["context"].get("paperclipHarnessCheckedOut"):
                headcount.update(run["context"]["issueId"], status="done", comment="Done by a web service.")
            headcount.finish()
        return None

    def answer(self, status):
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Agent)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
