"""The cookie that holds a browser's session."""

from dataclasses import dataclass
from uuid import UUID

from starlette.requests import HTTPConnection

from headcount.domain.identity.sessions import SESSION_LIFETIME
from headcount.server.origins import is_https


@dataclass(frozen=True)
class SessionCookie:
    name: str
    public_url: str | None = None

    @classmethod
    def of_instance(cls, instance_id: UUID, public_url: str | None = None) -> "SessionCookie":
        """Browsers share cookies between ports, so each installation needs a name. All of its servers use that."""
        return cls(f"headcount_session_{instance_id.hex[:12]}", public_url)

    def read(self, connection: HTTPConnection) -> str | None:
        return connection.cookies.get(self.name)

    def setting(self, connection: HTTPConnection, token: str) -> dict[str, str]:
        return self._header(connection, token, int(SESSION_LIFETIME.total_seconds()))

    def clearing(self, connection: HTTPConnection) -> dict[str, str]:
        return self._header(connection, "", 0)

    def _header(self, connection: HTTPConnection, value: str, seconds: int) -> dict[str, str]:
        is_public_https = self.public_url == f"https://{connection.headers.get('host', '').lower()}"
        secure = "; Secure" if is_https(connection) or is_public_https else ""
        return {"Set-Cookie": f"{self.name}={value}; Max-Age={seconds}; Path=/api; HttpOnly; SameSite=Strict{secure}"}
