"""What a worker and a server say to each other, as JSON over HTTP. Both must be of the same version."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta, Struct

from headcount.domain.runs.event_store import NewEvent
from headcount.domain.skills.files import Files
from headcount.engine.transcript import Summary
from headcount.runtimes.contract import Outcome, PathText, Started, Usage
from headcount.runtimes.workspaces.packs import MAX_PACK_BYTES

PATH = "/worker"
HOME_HEADER, VERSION_HEADER = "Headcount-Home", "Headcount-Version"
# A pack, in base64, and room for what goes with it.
MAX_MESSAGE_BYTES = MAX_PACK_BYTES * 3 // 2
MAX_KNOWN_COMMITS = 200

Commit = Annotated[str, Meta(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})\Z")]
Slots = Annotated[int, Meta(ge=0, le=10_000)]


class Pulse(Struct):
    pool: str
    machine: Annotated[str, Meta(max_length=255)]
    max_runs: Slots
    max_coding_runs: Slots
    is_leaving: bool = False


class Assignment(Struct):
    """A live run of this worker."""

    run_id: UUID
    has_ended: bool
    is_claimed: bool
    # It ended itself, so its agent is not told to stop.
    has_reported: bool


class Standing(Struct):
    """The answer to a pulse."""

    worker_id: UUID
    name: str
    lease_sec: float
    temporal_address: str
    temporal_namespace: str
    assignments: list[Assignment]


class Claim(Struct):
    home: PathText
    # Where this worker, and so its agents, reach the servers.
    api_url: Annotated[str, Meta(max_length=2000)]


class Checkout(Struct):
    """An issue's worktree as the run should find it."""

    id: UUID
    workspace_id: UUID
    folder_name: str
    branch: str
    head: Commit
    files: Commit
    base: str
    base_commit: Commit
    set_up_command: str | None


class Order(Struct):
    """It holds the run's token and secrets, so it is never written down."""

    adapter_type: str
    invocation: dict[str, Any]
    skills: dict[str, Files]
    checkout: Checkout | None


@dataclass(frozen=True, kw_only=True)
class SentOutcome(Outcome):
    """JSON cannot tell a time from a duration, so each has a field."""

    resets: datetime | None = None
    resets_after: timedelta | None = None

    @classmethod
    def of(cls, outcome: Outcome) -> "SentOutcome":
        moved: dict[str, Any] = (
            {"resets": None, "resets_after": outcome.resets} if isinstance(outcome.resets, timedelta) else {}
        )
        return cls(**asdict(outcome) | moved)

    def received(self) -> Outcome:
        fields: dict[str, Any] = asdict(self) | {"resets": self.resets or self.resets_after}
        del fields["resets_after"]
        return Outcome(**fields)


class Claimed(Struct):
    """An order, or else how the run ends without having started. Neither, for a run that is over."""

    order: Order | None = None
    outcome: SentOutcome | None = None


class WantedCommits(Struct):
    wanted: Annotated[list[Commit], Meta(max_length=3)]
    known: Annotated[list[Commit], Meta(max_length=MAX_KNOWN_COMMITS)]


class Pack(Struct):
    data: bytes


class Start(Struct):
    started: Started
    warnings: tuple[str, ...]


class Progress(Struct):
    """Sending it again has no effect."""

    entries: list[NewEvent] = []
    usage: list[Usage] = []
    log_offset: Annotated[int, Meta(ge=0, le=2**40)] = 0
    log: bytes = b""


class Work(Struct):
    """The worktree as the run left it, or as it is so far."""

    head: Commit
    files: Commit
    pack: bytes


class Ending(Struct):
    """Sent once no process of the run is left."""

    outcome: SentOutcome
    summary: Summary
    last_usage: list[Usage]
    work: Work | None = None
    # Why some or all of the work could not be sent.
    unsaved: str | None = None
