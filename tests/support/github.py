"""A stand-in for GitHub's issues on loopback, which pages, caches and rate-limits as GitHub's documentation says."""

import asyncio
import hashlib
import json
from contextlib import asynccontextmanager, suppress
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "made-up-github-token"
HOUR = 3600


class GitHub:
    def __init__(self, clock):
        self._clock = clock
        self.url = ""
        self.issues = {}
        self.comments = {}
        # Each as (method, path, status).
        self.requests = []
        self.limit = self.remaining = 5000
        self._reset = clock.now.timestamp() + HOUR
        # The headers of the secondary limits that the next requests meet.
        self.secondary = []
        # Called once a comment is stored, before the answer is sent.
        self.after_comment = lambda: None

    def add(self, title="A bug", body="It breaks.", labels=("headcount",), **fields):
        number = len(self.issues) + 1
        issue = {"number": number, "title": title, "body": body, "state": "open"}
        issue |= {"labels": [{"name": name} for name in labels], "html_url": f"https://github.test/o/r/issues/{number}"}
        self.issues[number], self.comments[number] = issue | fields, []
        return number

    def answer(self, method, target, headers, body):
        now = self._clock.now
        if now.timestamp() >= self._reset:
            self.remaining, self._reset = self.limit, now.timestamp() + HOUR
        if headers.get("Authorization") != f"Bearer {TOKEN}":
            status, value, own = 401, {"message": "Bad credentials"}, {}
        elif self.secondary:
            status, value, own = 403, {"message": "You have exceeded a secondary rate limit."}, self.secondary.pop(0)
        elif not self.remaining:
            status, value, own = 403, {"message": "API rate limit exceeded"}, {}
        else:
            status, value, own = self._serve(method, urlsplit(target), body)
            if method == "GET" and status == 200:
                own["ETag"] = f'W/"{hashlib.sha256(json.dumps(value).encode()).hexdigest()}"'
                if headers.get("If-None-Match") == own["ETag"]:
                    status, value, own = 304, None, {"ETag": own["ETag"]}
            self.remaining -= status != 304
        self.requests.append((method, urlsplit(target).path, status))
        limits = {"limit": self.limit, "remaining": self.remaining, "reset": int(self._reset)}
        own |= {f"x-ratelimit-{name}": each for name, each in limits.items()}
        return status, value, own | {"Date": format_datetime(now, usegmt=True)}

    def _serve(self, method, address, body):
        query = dict(parse_qsl(address.query))
        # GitHub's links name a repository by its id.
        path = address.path.replace("/repos/o/r/", "/repositories/7/")
        match method, path.split("/")[1:]:
            case "GET", ["repositories", "7", "issues"]:
                wanted = set(filter(None, query.get("labels", "").split(",")))
                found = [
                    issue
                    for issue in reversed(self.issues.values())
                    if issue["state"] == query.get("state", "open")
                    and wanted <= {each["name"] for each in issue["labels"]}
                ]
                return self._page(path, query, found)
            case _, ["repositories", "7", "issues", number, *_] if self.issues[int(number)]["state"] == "deleted":
                return 410, {"message": "This issue was deleted"}, {}
            case "GET", ["repositories", "7", "issues", number, "comments"]:
                return self._page(path, query, self.comments[int(number)])
            case "POST", ["repositories", "7", "issues", number, "comments"]:
                self.comments[int(number)].append(comment := {"user": {"login": "bot"}, "body": body["body"]})
                self.after_comment()
                return 201, comment, {}
            case "PATCH", ["repositories", "7", "issues", number]:
                self.issues[int(number)] |= body
                return 200, self.issues[int(number)], {}
        return 404, {"message": "Not Found"}, {}

    def _page(self, path, query, rows):
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        last = -(-len(rows) // size)
        pages = ({"prev": page - 1, "first": 1} if page > 1 else {}) | (
            {"next": page + 1, "last": last} if page < last else {}
        )
        links = ", ".join(
            f'<{self.url}{path}?{urlencode(query | {"page": to})}>; rel="{rel}"' for rel, to in pages.items()
        )
        return 200, rows[(page - 1) * size : page * size], {"Link": links} if links else {}


@asynccontextmanager
async def serving(clock):
    github = GitHub(clock)

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, value, headers = github.answer(self.command, self.path, self.headers, json.loads(sent or "null"))
            content = b"" if value is None else json.dumps(value).encode()
            self.send_response_only(status)
            for name, each in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, str(each))
            # A test may have killed the caller.
            with suppress(ConnectionError):
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_PATCH = respond  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        github.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield github
        finally:
            await asyncio.to_thread(server.shutdown)
