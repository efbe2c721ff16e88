"""A commit is progress also when an agent works in a repository that Headcount does not manage."""

from pathlib import Path

from headcount.base.database import Reader
from headcount.domain.runs.model import Run
from headcount.runtimes.git import GitError, attempt


async def committed_outside_worktree(db: Reader, run: Run) -> bool:
    """Git is asked only if the issue is still open, since otherwise nothing is going to be continued."""
    if run.mode != "work":
        return False
    sql = """
        SELECT coalesce(r.folder, a.folder), floor(extract(epoch FROM $2 - r.started_at))::bigint
        FROM runs r JOIN agents a ON a.id = r.agent_id
        WHERE r.id = $1 AND (r.workspace_id IS NULL OR r.folder IS NOT NULL)
            AND EXISTS (SELECT FROM issues WHERE id = r.issue_id AND status NOT IN ('done', 'cancelled'))"""
    folder, age = await db.row(sql, run.id, db.now) or (None, 0)
    if not (folder and Path(folder).is_absolute()):
        return False
    try:
        return bool((await attempt(Path(folder), "rev-list", "-1", f"--since={age + 1} seconds ago", "HEAD")).stdout)
    except GitError:
        return False
