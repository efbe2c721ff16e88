from dataclasses import dataclass


@dataclass
class File:
    """A body that is sent as a multipart form."""

    name: str = "notes.txt"
    content: bytes = b"Hello"
    type: str | None = None


class Api:
    """The HTTP API as one caller sees it. Every call checks its status, by default for success."""

    def __init__(self, http, token, headers=None):
        self.http = http
        self.token = token
        self.headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})

    def with_token(self, token, headers=None):
        return Api(self.http, token, headers)

    async def send(self, method, path, body=None, **options):
        """The raw response, unchecked."""
        headers = self.headers | options.pop("headers", {})
        if isinstance(body, File):
            body, options["files"] = None, {"file": (body.name, body.content, body.type)}
        return await self.http.request(method, "/api" + path, json=body, headers=headers, **options)

    async def call(self, method, path, body=None, *, status=None, **options):
        response = await self.send(method, path, body, **options)
        as_expected = response.status_code == status if status else response.is_success
        assert as_expected, f"{method} {path} gave {response.status_code}: {response.text[:2000]}"
        return response.json()

    async def get(self, path, /, *, expect=None, **params):
        return await self.call("GET", path, status=expect, params=params or None)

    async def post(self, path, *, expect=None, **body):
        return await self.call("POST", path, body, status=expect)

    async def patch(self, path, *, expect=None, **body):
        return await self.call("PATCH", path, body, status=expect)

    async def put(self, path, *, expect=None, **body):
        return await self.call("PUT", path, body, status=expect)

    async def attach(self, issue, *file, expect=None, **options):
        return await self.call("POST", f"/issues/{issue['id']}/attachments", File(*file), status=expect, **options)

    async def delete(self, path, *, expect=None):
        return await self.call("DELETE", path, status=expect)


def explanation(refusal):
    """All the words of an error reply."""
    details = refusal["details"] if refusal["code"] == "validation_error" else []
    return " ".join([refusal["error"], *(each["message"] for each in details)])
