"""The home folder: everything that one server keeps on disk."""

import fcntl
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID, uuid4

from headcount.base.errors import StartupError

KEY_PREFIX = "pcp_"
# A person's key begins so, which spares its every request the look for an agent and a run.
BOARD_KEY_PREFIX = KEY_PREFIX + "board_"


def new_key(prefix: str = KEY_PREFIX) -> str:
    """A long-lived credential, in the shape that Paperclip's clients expect."""
    return prefix + secrets.token_hex(24)


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def locate(cls, given: Path | None = None) -> "Home":
        chosen = given or Path(os.environ.get("HEADCOUNT_HOME") or "~/.headcount")
        return cls(chosen.expanduser().absolute())

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.chmod(0o700)
        except OSError as error:
            raise StartupError(f"Cannot use {self.path} as the home folder: {error.strerror}.") from error

    @property
    def database_dir(self) -> Path:
        return self.path / "database"

    @property
    def master_key_file(self) -> Path:
        return self.path / "master.key"

    @property
    def lease_file(self) -> Path:
        """Touched each time that the server has renewed its lease in the database."""
        return self.path / "lease"

    @property
    def backups_dir(self) -> Path:
        return self.path / "backups"

    @property
    def restore_marker(self) -> Path:
        """There from the first step of a restore to the last. No server starts on a home that has it."""
        return self.path / "restore-unfinished"

    @property
    def runs_dir(self) -> Path:
        return self.path / "runs"

    def run_dir(self, run_id: UUID) -> Path:
        return self.runs_dir / str(run_id)

    @property
    def agents_dir(self) -> Path:
        return self.path / "agents"

    def agent_dir(self, agent_id: UUID) -> Path:
        """Where an agent works when its config names no folder."""
        return self.agents_dir / str(agent_id)

    @property
    def plugins_dir(self) -> Path:
        return self.path / "plugins"

    def sample_repository(self, issue_prefix: str) -> Path:
        """Where the agents of one sample company work."""
        return self.path / "demo" / issue_prefix / "users-api"

    def host_id(self) -> UUID:
        """Names this home in the database, so that a server follows only the runs it started."""
        return UUID(self.remembered("host-id", str(uuid4())))

    def owner_token(self) -> str:
        return self.remembered("owner-token", new_key(BOARD_KEY_PREFIX))

    def metrics_token(self) -> str:
        """Opens `/metrics` and nothing else."""
        return self.remembered("metrics-token", "hcm_" + secrets.token_hex(24))

    def remembered(self, name: str, first_value: str) -> str:
        """The content of a private file, which gets `first_value` if it does not exist yet."""
        file = self.path / name
        if not file.exists():
            self.create()
            # Linking a finished file means that racing processes agree and a crash leaves no half.
            with tempfile.NamedTemporaryFile("w", dir=self.path) as draft:
                draft.write(first_value + "\n")
                draft.flush()
                os.fsync(draft.fileno())
                with suppress(FileExistsError):
                    file.hardlink_to(draft.name)
        return file.read_text().strip()

    @staticmethod
    def write_durably(file: Path, text: str) -> None:
        """Replace a private file. A power cut leaves the old content or the new, and after this returns, the new."""
        file = file.resolve()
        draft = file.with_name(file.name + ".draft")
        draft.unlink(missing_ok=True)
        with open(draft, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def server_url(self) -> str | None:
        """Where the server of this home last listened."""
        try:
            return (self.path / "server-url").read_text().strip() or None
        except OSError:
            return None

    def forget_server_url(self) -> None:
        """For whoever holds the home without serving it, or clients would send the owner's token to an old port."""
        (self.path / "server-url").unlink(missing_ok=True)

    def require_whole(self) -> None:
        if self.restore_marker.exists():
            raise StartupError(f"A restore into {self.path} did not finish; run `headcount restore` again.")

    def announce(self, url: str) -> None:
        (self.path / "server-url").write_text(url + "\n")

    @contextmanager
    def exclusive(self, inherited: int | None = None) -> Iterator[int]:
        """Hold the home for one server. The kernel frees the lock however the process ends.

        Gives the lock's descriptor. A server that restarts passes a copy on, so the home is never seen to be free.
        """
        with (self.path / "server.lock").open("a") if inherited is None else os.fdopen(inherited, "a") as lock:
            # Whoever asks `is_served` holds the lock too, but shared and only for a moment.
            while not _try_lock(lock.fileno(), fcntl.LOCK_EX):
                if self.is_served():
                    where = f" at {url}" if (url := self.server_url()) else ""
                    raise StartupError(
                        f"Headcount is already running on {self.path}{where}; stop it first or choose another --home."
                    )
            yield lock.fileno()

    def is_served(self) -> bool:
        """Whether a server holds this home now."""
        try:
            with (self.path / "server.lock").open() as lock:
                return not _try_lock(lock.fileno(), fcntl.LOCK_SH)
        except FileNotFoundError:
            return False


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
