import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from headcount.runtimes import templates
from headcount.runtimes.contract import AdapterConfig, EnvValue
from headcount.runtimes.gateway import ModelAccountId
from headcount.runtimes.http import signing

MAX_TEMPLATE_BYTES = 500_000
# What stands for the run's id in the status and cancel URLs.
RUN_ID = "{{runId}}"

Url = Annotated[str, Meta(max_length=4000)]

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,200}")
_OUR_HEADERS = ("content-length", "transfer-encoding", "connection", *signing.HEADERS)


class HttpConfig(AdapterConfig, kw_only=True):
    unused = frozenset({"cwd", "env"})

    url: Annotated[Url, Meta(title="URL", description="Each run is one request to it.")] = ""
    method: Annotated[Literal["POST", "PUT", "PATCH"], Meta(description="Of that request. POST by default.")] = "POST"
    headers: Annotated[
        dict[str, EnvValue], Meta(max_length=50, description="Sent with every request. Values are never shown again.")
    ] = {}
    payload_template: Annotated[
        dict[str, Any],
        Meta(
            max_length=200, description="More keys for the body. Its strings may use variables such as `{{agent.id}}`."
        ),
    ] = {}
    signing_secret: Annotated[
        str, Meta(max_length=1000, description="Signs each request. The agent's page can make one.")
    ] = ""
    timeout_ms: Annotated[
        int, Meta(ge=1, le=3_600_000, title="Request timeout", description="Milliseconds to wait for each reply.")
    ] = 15_000
    deadline_sec: Annotated[
        int, Meta(ge=1, le=7 * 86400, title="Deadline", description="Seconds that a run stays open after a 202.")
    ] = 3600
    status_url: Annotated[
        Url, Meta(title="Status URL", description="Asked how the run is going after a 202. It may contain `{{runId}}`.")
    ] = ""
    status_interval_sec: Annotated[
        int, Meta(ge=1, le=86400, title="Status interval", description="Seconds between requests to the status URL.")
    ] = 30
    cancel_url: Annotated[
        Url, Meta(title="Cancel URL", description="Told when the run is stopped. It may contain `{{runId}}`.")
    ] = ""
    api_url: Annotated[
        Url, Meta(title="Callback URL", description="Where the service reaches Headcount, if it is on another machine.")
    ] = ""
    model_account_id: ModelAccountId = None

    def __post_init__(self) -> None:
        for name, url in (self.urls() | {"apiUrl": self.api_url}).items():
            if url:
                check_url(name, url.replace(RUN_ID, "id"))
        for name in self.headers:
            check_header_name(name)
            if name.lower() in _OUR_HEADERS:
                raise ValueError(f"Headcount sets the header {name} itself")
        if len(msgspec.json.encode(self.payload_template)) > MAX_TEMPLATE_BYTES:
            raise ValueError(f"`payloadTemplate` must be at most {MAX_TEMPLATE_BYTES:,} bytes of JSON")
        templates.check_json(self.payload_template, "payloadTemplate")

    def urls(self) -> dict[str, str]:
        """Those that requests go to."""
        named = {"url": self.url, "statusUrl": self.status_url, "cancelUrl": self.cancel_url}
        return {name: url for name, url in named.items() if url}


def check_header_name(name: str) -> None:
    if not _HEADER_NAME.fullmatch(name):
        raise ValueError(f"{name[:200]!r} is not the name of a header")


def check_url(name: str, url: str, schemes: tuple[str, str] = ("http", "https")) -> None:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in schemes and (parts.hostname or "").encode("idna") and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[\x00-\x20\x7f\\]", url):
        raise ValueError(f"`{name}` must be a URL that starts with {schemes[0]}:// or {schemes[1]}://, with no spaces")
    if "@" in parts.netloc:
        raise ValueError(f"`{name}` cannot hold a user or a password. Put them in an Authorization header")
    if "{{" in url:
        raise ValueError(f"The only variable that `{name}` can hold is {RUN_ID}")
