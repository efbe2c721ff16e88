"""A worker's copy of an issue's worktree. It is kept between runs, with whatever git ignores."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from headcount.base.home import Home
from headcount.engine.workers.protocol import MAX_KNOWN_COMMITS, Checkout, WantedCommits, Work
from headcount.runtimes.git import GitError, git
from headcount.runtimes.workspaces import packs
from headcount.runtimes.workspaces.locks import turn_at
from headcount.runtimes.workspaces.repository import Repository
from headcount.runtimes.workspaces.worktree import State, Worktree

_DRAFT_EVERY_SEC = 3.0
# Each draft stays in the project's repository as a pack of its own. So each lengthens the pause by this share, and
# together they have a limit.
_SLOWER_EACH_TIME = 0.05
MAX_DRAFT_BYTES = 32 * 1024 * 1024


def worktree_of(home: Home, checkout: Checkout) -> Worktree:
    path = home.path / "repositories" / f"{checkout.workspace_id}.git"
    repository = Repository(path, checkout.base, None, ends_on_remote=False)
    return Worktree(checkout.id, repository, home.path / "worktrees" / checkout.folder_name, checkout.branch)


async def lay_out(
    worktree: Worktree, checkout: Checkout, fetch: Callable[[WantedCommits], Awaitable[bytes]], *, resets: bool
) -> None:
    """As the server has it. Without `resets`, a folder that is already there is left as it is."""
    path = worktree.repository.path
    async with turn_at(path):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        await git(path, "init", "--quiet", "--bare")
        newest = ("--sort=-committerdate", f"--count={MAX_KNOWN_COMMITS}", "--format=%(objectname)")
        known = (await git(path, "for-each-ref", *newest)).split()
        wanted = WantedCommits([checkout.head, checkout.files, checkout.base_commit], known)
        await packs.unpack(path, await fetch(wanted), strict=False)
        await git(path, "update-ref", f"refs/heads/{checkout.base}", checkout.base_commit)
        await worktree.keep(checkout.files)
    async with turn_at(worktree.folder):
        if not await worktree.is_filled():
            await git(path, "update-ref", f"refs/heads/{checkout.branch}", checkout.head)
            await worktree.add()
            worktree.mark_filled()
        elif not resets:
            return
        else:
            # What a lost run left never reached the server, and would otherwise be gone for good.
            await worktree.keep((await worktree.state()).files)
        await worktree.put_back(State(checkout.head, checkout.files))


async def send_drafts(worktree: Worktree, checkout: Checkout, send: Callable[[Work], Awaitable[None]]) -> None:
    """Until it is cancelled, or the next would pass the limit."""
    known, pause = [checkout.head, checkout.files, checkout.base_commit], _DRAFT_EVERY_SEC
    shown: str | None = await worktree.repository.tree_of(checkout.files)
    sent, count, room = checkout.files, 0, MAX_DRAFT_BYTES
    while True:
        await asyncio.sleep(pause)
        began = time.monotonic()
        # An agent at work can trip git up for a moment.
        with suppress(GitError, OSError):
            if (state := await worktree.state()).tree != shown:
                pack = await packs.pack(worktree.repository.path, [state.files], [*known, sent])
                if (room := room - len(pack)) < 0:
                    return
                await send(Work(state.head, state.files, pack))
                shown, sent, count = state.tree, state.files, count + 1
        # In a large repository, looking must not take the machine from the agent.
        pause = max(_DRAFT_EVERY_SEC * (1 + count * _SLOWER_EACH_TIME), 20 * (time.monotonic() - began))


async def gather(worktree: Worktree, checkout: Checkout) -> tuple[Work, str | None]:
    """The work, and git's words for any files that it had to leave out."""
    async with turn_at(worktree.folder):
        state = await worktree.state()
        await worktree.keep(state.files)
    known = [checkout.head, checkout.files, checkout.base_commit]
    return Work(
        state.head, state.files, await packs.pack(worktree.repository.path, [state.files], known)
    ), state.unsaved
