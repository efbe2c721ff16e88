import os
from dataclasses import dataclass, field
from typing import Literal

from headcount.base.home import Home


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How one server runs."""

    home: Home
    host: str = "127.0.0.1"
    port: int = 3100
    # Names that this server answers to besides `host`, localhost and IP addresses, such as a proxy's.
    allowed_hosts: tuple[str, ...] = ()
    # Where people reach this server, such as `https://headcount.example.com`. Links that are passed on start with it.
    public_url: str | None = None
    # The networks of proxies whose X-Forwarded-For is believed.
    trusted_proxies: tuple[str, ...] = ()
    # None starts the embedded database. The parts of a running server get its address here.
    database_url: str | None = field(default=None, repr=False)
    # None keeps the key that encrypts secrets in a file of the home.
    master_key: str | None = field(default=None, repr=False)
    # `s3://bucket/prefix`. None keeps attachments in the home.
    storage_url: str | None = None
    # Without it, a database is migrated even though it could not be put back.
    backs_up_before_migrating: bool = True
    # Treat a request from this machine that has no token as the board's.
    trust_loopback: bool = False
    # Where requests of the `http` adapter may go, besides public addresses and loopback.
    private_networks: tuple[str, ...] = ()
    # Whether the home is hidden from runs: where that works, or else the server does not start, or never.
    confine: Literal["auto", "require", "off"] = "auto"
    # Send traces, and errors, to where the OTEL_* variables and SENTRY_DSN say. Those alone turn nothing on.
    otel: bool = False
    sentry: bool = False
    # Serve `/metrics`. With no token here, the home has one.
    metrics: bool = False
    metrics_token: str | None = field(default=None, repr=False)
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "warning"
    # Where Temporal is, as HOST:PORT. Without it there are no workers.
    temporal_address: str | None = None
    temporal_namespace: str = "default"
    runs_per_host: int = 500
    coding_runs_per_host: int = 8
    # The pause before unfinished work is continued, and those before the second and third attempts at a failed run.
    continue_after_sec: float = 2
    retry_after_sec: tuple[float, ...] = (5, 30)
    # How long the gateway keeps a model call waiting for others to end and leave it room.
    gateway_wait_sec: float = 30
    # How long an agent waits for a tool call, before it is told that the call is pending.
    tool_wait_sec: float = 30
    # How often the engine looks for what no signal announces, such as a new month.
    tick_seconds: float = 2.0
    # How long a run goes on with no server in charge of it. Rare ticks lengthen it: see `engine/lease.py`.
    lease_sec: float = 60

    @classmethod
    def from_environment(cls, home: Home) -> "Settings":
        """With the variables that say where the data is kept."""
        return cls(
            home=home,
            database_url=os.environ.get("DATABASE_URL") or None,
            master_key=os.environ.get("HEADCOUNT_MASTER_KEY") or None,
            storage_url=os.environ.get("HEADCOUNT_STORAGE_URL") or None,
        )
