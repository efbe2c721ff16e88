"""The route table. Authentication, isolation, transactions, idempotency and OpenAPI are all driven from it."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, Literal, Protocol, TypeVar, get_type_hints
from uuid import UUID

from headcount.base.actor import CompanyRole
from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import Create, Input

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])
Loader = Callable[[Reader, UUID], Awaitable[object]]
T = TypeVar("T")

# The least that a person must be: anyone with an account, the holder of a role in the company, or the server's owner.
Need = Literal["person", "instance_owner"] | CompanyRole

# The ids in these paths belong to no company, or their handler finds it.
_OUTSIDE_COMPANIES = ("/instance/", "/account/", "/routine-triggers/public/")


class Write(Protocol):
    """Runs `change` as the request's one transaction. A repeated create skips it, and gets the first reply."""

    async def __call__(self, change: Callable[[Tx], Awaitable[T]], company_id: UUID | None = None, /) -> T:
        """`company_id` is for a route of the instance whose body names the company."""


class Who(Enum):
    PUBLIC = "anyone, with no token"
    CALLER = "any valid token"
    MEMBER = "the board, or an agent of this company"
    AGENT = "an agent"
    BOARD = "the board"


@dataclass(frozen=True)
class Route:
    """One operation. Its handler asks for what it needs by parameter name.

    `db` is a Reader, `tx` makes the whole call one write transaction, `body` and `query` are decoded into their
    annotated types, `settings` are the server's, and `{issueId}` in the path arrives as `issue_id`. The first id in
    the path decides which company the call belongs to. The server's own routes may also ask for the caller's
    `credentials`, for the HTTP `exchange` and for the `raw_body`.

    Slow work must not hold the company's lock. A handler that has some, such as reading an `upload` or running git,
    asks for `write` in place of `tx`, and calls it when it is ready.
    """

    method: str
    path: str
    who: Who
    handler: Callable[..., Awaitable[Any]]
    tag: str
    status: int
    # For a create: reads back what it made, to answer a repeat with the same idempotency key.
    creates: Loader | None
    # Also open to an agent's key that still names a run which has ended.
    after_run: bool
    # Also open to a status-only run. Every other write is closed to one.
    status_only: bool
    # What it asks of a person, if not the default. See `role`.
    stated_role: Need | None = None
    # It often needs no more than to read what its path names, so calls that wait together may share that query.
    reads_ahead: bool = False

    def __post_init__(self) -> None:
        if self.who is Who.MEMBER and not self.names_company:
            raise TypeError(f"{self} is open to a company's agents but names no company")
        if self.role not in ("person", "instance_owner") and not self.names_company:
            raise TypeError(f"{self} needs a role in a company but names no company")
        if bool(self.creates) != (self.uploads or bool(self.body_type and issubclass(self.body_type, Create))):
            raise TypeError(f"{self} needs both `creates` and a Create body, or neither")

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.handler, include_extras=True)

    @cached_property
    def path_params(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)

    @cached_property
    def names_company(self) -> bool:
        return bool(self.path_params) and not self.path.startswith(_OUTSIDE_COMPANIES)

    @cached_property
    def role(self) -> Need:
        """Viewers read, members do what agents may, admins do the rest, and the instance is its owners'."""
        if self.stated_role:
            return self.stated_role
        if not self.names_company:
            return "instance_owner" if self.who is Who.BOARD else "person"
        if self.method == "GET":
            return "viewer"
        return "member" if self.who is Who.MEMBER else "admin"

    @property
    def writes(self) -> bool:
        return "tx" in self.hints or "write" in self.hints

    @property
    def uploads(self) -> bool:
        return "upload" in self.hints

    @property
    def body_type(self) -> type[Input] | None:
        return self.hints.get("body")

    @property
    def query_type(self) -> type[Input] | None:
        return self.hints.get("query")


class Router:
    def __init__(self, tag: str) -> None:
        self.tag = tag
        self.routes: list[Route] = []

    def __call__(
        self,
        method: str,
        path: str,
        who: Who,
        *,
        status: int | None = None,
        creates: Loader | None = None,
        after_run: bool = False,
        status_only: bool = False,
        role: Need | None = None,
        reads_ahead: bool = False,
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            success = status or (201 if creates else 200)
            self.routes.append(
                Route(method, path, who, handler, self.tag, success, creates, after_run, status_only, role, reads_ahead)
            )
            return handler

        return register
