import os
from uuid import uuid4

from headcount.base.home import Home
from headcount.engine.workers.protocol import Checkout
from headcount.integrations.workers import checkouts
from headcount.runtimes.git import git
from headcount.runtimes.workspaces import packs


async def test_a_file_that_keeps_changing_cannot_fill_the_server_s_repository(tmp_path, monkeypatch):
    monkeypatch.setattr(checkouts, "_DRAFT_EVERY_SEC", 0)
    monkeypatch.setattr(checkouts, "MAX_DRAFT_BYTES", 25_000)
    await git(tmp_path, "init", "--quiet")
    await git(tmp_path, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "First")
    head = await git(tmp_path, "rev-parse", "HEAD")
    commits = {"head": head, "files": head, "base_commit": head}
    names = {"folder_name": "task", "branch": "task", "base": "main"}
    checkout = Checkout(id=uuid4(), workspace_id=uuid4(), set_up_command=None, **commits, **names)
    worktree = checkouts.worktree_of(Home(tmp_path / "worker"), checkout)
    await checkouts.lay_out(worktree, checkout, lambda body: packs.pack(tmp_path, body.wanted, []), resets=True)
    sizes = []

    async def take_and_change(work):
        sizes.append(len(work.pack))
        assert len(sizes) <= 2
        (worktree.folder / "output").write_bytes(os.urandom(10_000))

    (worktree.folder / "output").write_bytes(os.urandom(10_000))
    await checkouts.send_drafts(worktree, checkout, take_and_change)
    assert [size > 10_000 for size in sizes] == [True, True]
