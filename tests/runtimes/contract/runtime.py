"""What the contract suite needs to know of a runtime. Each file in `runtimes/` has one subclass, named `RUNTIME`."""

from importlib import import_module
from pathlib import Path

from tests.support.model_script import MODEL


class Runtime:
    adapter_type: str
    model = MODEL
    # Runs for real only under `--all`. The default suite replays what was recorded then.
    slow = True
    # The calls that a cancelled run is served are all charged to it, and not only to the session's next run.
    charges_cancelled_runs = True
    # Its events name the tools that it used.
    shows_tools = True
    # It works on this machine, in the worktree of its issue.
    has_worktree = True

    def __init__(self, server, scratch: Path):
        self.server = server
        self.home = scratch / "agent-home"

    def config(self) -> dict:
        """For the real program, with a made-up key and `server` as the only place to call."""
        raise NotImplementedError

    def close(self) -> None:
        """Stops whatever `config` started."""

    @classmethod
    def close_shared(cls) -> None:
        """Stops what its tests share, when the last has ended."""

    def with_variables(self, script):
        """For a runtime that has no environment of ours: the script, setting the variables as its prompt says."""
        return script

    def lose_sessions(self) -> None:
        raise NotImplementedError

    def sign_in(self, config: dict) -> tuple[Path, str] | None:
        """Swaps the key in `config` for a made-up login in the home. Gives the file, and the token that is in it."""
        return None


def runtimes() -> dict[str, type[Runtime]]:
    names = sorted(file.stem for file in Path(__file__).with_name("runtimes").glob("*.py"))
    return {name: import_module(f"tests.runtimes.contract.runtimes.{name}").RUNTIME for name in names}
