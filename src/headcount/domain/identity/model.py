from typing import Annotated, ClassVar, Literal
from uuid import NAMESPACE_URL, UUID, uuid5

from msgspec import Meta
from msgspec.structs import force_setattr

from headcount.base.actor import OWNER_ID, ActorType
from headcount.base.http.shapes import Create, Input, Name, Reply, Timestamp

Email = Annotated[str, Meta(pattern=r"^\s*[^\s@]+@[^\s@]+\s*$", max_length=254)]
Password = Annotated[str, Meta(min_length=10, max_length=1000)]
# Being too short is only another way for it to be wrong.
TriedPassword = Annotated[str, Meta(max_length=1000)]
OneTimeCode = Annotated[str, Meta(max_length=200)]


def entity_id_of(user_id: str) -> UUID:
    """A person's id in the log, which takes only UUIDs."""
    return uuid5(NAMESPACE_URL, user_id) if user_id == OWNER_ID else UUID(user_id)


class KeyScope(Input):
    """A key has its agent's full rights. A narrower scope is refused, because we would not enforce it."""

    kind: Literal["standard"] = "standard"


class NewKey(Create):
    name: Name = "default"
    scope: KeyScope | None = None


class Key(Reply):
    id: UUID
    name: str
    created_at: Timestamp
    # To within ten seconds.
    last_used_at: Timestamp | None
    revoked_at: Timestamp | None


class IssuedKey(Key):
    token: str | None = None


class Caller(Reply):
    actor_type: ActorType
    user_id: str | None
    agent_id: UUID | None
    company_id: UUID | None
    run_id: UUID | None
    is_instance_admin: bool
    # Of the person's key that made this request.
    key_id: UUID | None


class Account(Reply):
    id: str
    name: str
    # Null, and so no password, only for the holder of the owner's token, until they set one.
    email: str | None
    is_instance_owner: bool


class AccountPatch(Input):
    name: Name


class NewBoardKey(Input):
    name: Name


class BrowserSession(Reply):
    id: UUID
    # Where it began.
    address: str | None
    user_agent: str | None
    created_at: Timestamp
    expires_at: Timestamp
    is_current: bool


class OneTimeLink(Reply):
    # The code follows a `#`, which a browser sends to no server or proxy.
    path: str
    # Set when the server was given its public address. Otherwise, join `path` to the address that you use.
    url: str | None
    expires_at: Timestamp

    @classmethod
    def to(cls, page: str, code: str, public_url: str | None, expires_at: Timestamp) -> "OneTimeLink":
        path = f"{page}#{code}"
        return cls(path, public_url and public_url + path, expires_at)


class _WithPassword(Input):
    write_only: ClassVar[tuple[str, ...]] = ("password", "currentPassword")

    def __post_init__(self) -> None:
        super().__post_init__()
        if email := getattr(self, "email", None):
            force_setattr(self, "email", email.strip().lower())


class SignIn(_WithPassword):
    email: Email
    password: TriedPassword


class KeyRequest(SignIn):
    name: Name = "headcount login"


class Code(Input):
    code: OneTimeCode


class Acceptance(_WithPassword):
    code: OneTimeCode
    email: Email
    password: Password
    name: Name | None = None


class PasswordReset(_WithPassword):
    code: OneTimeCode
    password: Password


class PasswordChange(_WithPassword):
    password: Password
    current_password: TriedPassword | None = None
    email: Email | None = None
