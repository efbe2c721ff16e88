"""A commit is progress also when an agent works in a repository that Headcount does not manage."""

import os
from pathlib import Path

from headcount.base.database import Reader
from headcount.domain.runs.model import Run
from headcount.runtimes.git import GitError, attempt
from headcount.runtimes.supervisor.protocol import MAIN

_FOLDER = """
    SELECT coalesce(r.folder, a.folder) FROM runs r JOIN agents a ON a.id = r.agent_id
    WHERE r.id = $1 AND (r.workspace_id IS NULL OR r.folder IS NOT NULL)
        AND EXISTS (SELECT FROM issues WHERE id = r.issue_id AND status NOT IN ('done', 'cancelled'))"""
_TAIL_BYTES = 4096


async def committed_outside_worktree(db: Reader, run: Run, run_dir: Path) -> bool:
    """Read from git's log of HEAD afterwards, so that no run has to wait for git before it starts."""
    folder = await db.value(_FOLDER, run.id) if run.mode == "work" else None
    if not (folder and Path(folder).is_absolute()):
        return False
    try:
        reflog = Path(folder, (await attempt(Path(folder), "rev-parse", "--git-path", "logs/HEAD")).text)
        if not reflog.is_file() or reflog.stat().st_mtime_ns < (run_dir / MAIN).stat().st_mtime_ns:
            return False
        return b"\tcommit" in _last_line(reflog)
    except (GitError, OSError):
        return False


def _last_line(file: Path) -> bytes:
    with file.open("rb") as lines:
        lines.seek(max(lines.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        return lines.read().rstrip().rpartition(b"\n")[2]
