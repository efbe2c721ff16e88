import re
from typing import Annotated, Literal
from urllib.parse import urlsplit
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.http.shapes import Create, Input, Name, Reply, Timestamp
from headcount.runtimes.gateway import Provider
from headcount.runtimes.http.config import check_url

MAX_ACCOUNTS = 200

BaseUrl = Annotated[str, Meta(max_length=2000)]

OWN_URLS: dict[Provider, str] = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com/v1",
    "google": "https://generativelanguage.googleapis.com",
}


class ModelAccount(Reply):
    id: UUID
    company_id: UUID
    name: str
    provider: Provider
    base_url: str
    secret_id: UUID | None
    # Null also when the secret has been deleted.
    secret_name: str | None
    agent_count: int
    created_at: Timestamp
    updated_at: Timestamp


class NewModelAccount(Create):
    name: Name
    # The API that it speaks, which for most local servers is `openai`. `gemini` is another name for `google`.
    provider: Literal["anthropic", "openai", "google", "gemini"]
    # By default, the provider's own.
    base_url: BaseUrl | None = None
    # Holds the key. A server that asks for none needs none.
    secret_id: UUID | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_base_url(self.base_url)


class ModelAccountPatch(Input):
    name: Name | UnsetType = UNSET
    base_url: BaseUrl | UnsetType | None = UNSET
    secret_id: UUID | UnsetType | None = UNSET

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_base_url(self.base_url or None)


def _check_base_url(url: str | None) -> None:
    if not url:
        return
    if re.search(r"[?#{}]|[^!-~]|^[^/]*//[^/]*@", url):
        raise ValueError("`baseUrl` must be plain ASCII with no spaces, query or password. The key belongs in a secret")
    check_url("baseUrl", url)


def address_of(provider: Provider, base_url: str, path: str) -> str:
    """`path` starts with a version. People give a base URL both with and without one, so both work."""
    base, (_, version, rest) = base_url.rstrip("/"), path.split("/", 2)
    if provider == "openai":
        return f"{base}/{rest}" if urlsplit(base).path else f"{base}/v1/{rest}"
    return f"{re.sub(r'/v1(beta|alpha)?$', '', base)}/{version}/{rest}"


def biller_of(provider: Provider, base_url: str) -> str:
    host = urlsplit(base_url).hostname or ""
    return provider if host == urlsplit(OWN_URLS[provider]).hostname else host[:200]
