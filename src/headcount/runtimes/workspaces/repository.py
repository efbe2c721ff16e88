"""A project's repository: the user's own, or our bare copy of a remote one."""

from dataclasses import dataclass
from pathlib import Path

from headcount.runtimes.git import NETWORK_TIMEOUT_SEC, GitError, Result, attempt, git
from headcount.runtimes.workspaces.locks import turn_at

OUR_NAME, FALLBACK_EMAIL = "Headcount", "headcount@localhost"

_NO_SUCH_BRANCH = "couldn't find remote ref"


@dataclass(frozen=True)
class Repository:
    path: Path
    # The branch that work starts from and ends in.
    base: str
    # Set when `path` is our copy of this address.
    address: str | None
    # Work ends on the remote, so it must not start from commits that exist only here.
    ends_on_remote: bool

    async def resolve(self, ref: str) -> str | None:
        """The commit that a ref names, if it exists."""
        found = await attempt(self.path, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        if found.code > 1:
            raise self._unreadable(found)
        return found.text or None

    async def tip(self, branch: str) -> str | None:
        return await self.resolve(f"refs/heads/{branch}")

    async def contains(self, tip: str, commit: str) -> bool:
        return tip == commit or not (await attempt(self.path, "merge-base", "--is-ancestor", commit, tip)).code

    async def fork_point(self, one: str, other: str) -> str:
        if commit := (await attempt(self.path, "merge-base", one, other)).text:
            return commit
        raise GitError("The branches have no history in common.")

    async def authors(self, after: str, until: str) -> set[str]:
        return set(
            (await git(self.path, "log", "--no-show-signature", "--format=%an", f"{after}..{until}")).splitlines()
        )

    async def tree_of(self, commit: str) -> str:
        return await git(self.path, "rev-parse", f"{commit}^{{tree}}")

    async def same_files(self, one: str, other: str) -> bool:
        return one == other or len(set((await git(self.path, "rev-parse", f"{one}:", f"{other}:")).split())) == 1

    async def keep(self, name: str, commit: str) -> None:
        """Protect a commit from garbage collection, without showing it among the branches."""
        await git(self.path, "update-ref", f"refs/headcount/{name}", commit)

    async def remote(self) -> str | None:
        if self.address:
            return "origin"
        if (listed := await attempt(self.path, "remote")).code:
            raise self._unreadable(listed)
        tracked = (await attempt(self.path, "config", f"branch.{self.base}.remote")).text
        return next((name for name in (tracked, "origin") if name in listed.text.split()), None)

    async def fetch(self) -> str | None:
        """Bring the base up to date. Where work can go on without that, a failure is returned as a warning."""
        async with turn_at(self.path):
            if self.address:
                await self._make_copy(self.address)
            if (remote := await self.remote()) is None:
                if self.ends_on_remote:
                    raise GitError(f"{self.path} has no remote to push to. Add one, or set finish to merge.")
                return None
            fetched = await self._fetch(remote, self.base)
        if not fetched.code:
            return None
        if self.ends_on_remote:
            raise GitError(f"Cannot fetch {self.base} from {self.address or remote}: {fetched.complaint}")
        if _NO_SUCH_BRANCH in fetched.stderr:
            return None
        return f"{self.base} could not be fetched from {remote}, so it may be out of date: {fetched.complaint}"

    async def remote_tip(self, branch: str) -> str | None:
        """Fetches a branch, if the remote has it."""
        remote = await self.remote() or "origin"
        async with turn_at(self.path):
            fetched = await self._fetch(remote, branch)
        if fetched.code and _NO_SUCH_BRANCH not in fetched.stderr:
            raise GitError(f"Cannot fetch {branch} from {self.address or remote}: {fetched.complaint}")
        return None if fetched.code else await self.resolve(f"refs/remotes/{remote}/{branch}")

    async def base_commit(self) -> str:
        """The remote's base as last fetched, unless merges are made here and the local branch has more."""
        remote = await self.remote()
        fetched = await self.resolve(f"refs/remotes/{remote}/{self.base}") if remote else None
        local = None if self.ends_on_remote else await self.tip(self.base)
        if fetched and (local is None or await self.contains(fetched, local)):
            return fetched
        if local:
            return local
        raise GitError(f"The branch {self.base} is gone from {self.path}.")

    async def configured_email(self) -> str | None:
        return (await attempt(self.path, "config", "user.email")).text or None

    async def identity(self) -> dict[str, str]:
        """The variables under which we commit."""
        return identity_variables(OUR_NAME, await self.configured_email() or FALLBACK_EMAIL)

    async def commit(self, tree: str, parents: list[str], message: str) -> str:
        """A commit that no ref names yet."""
        flags = (part for parent in parents for part in ("-p", parent))
        made = await attempt(self.path, "commit-tree", *flags, tree, env=await self.identity(), stdin=message.encode())
        if made.code:
            raise GitError(f"Cannot commit: {made.complaint}")
        return made.text

    def _unreadable(self, result: Result) -> GitError:
        advice = "" if self.address else " If it was moved, set the project's workspace to its new path."
        return GitError(f"The repository at {self.path} cannot be read: {result.complaint.rstrip('.')}.{advice}")

    async def _fetch(self, remote: str, branch: str) -> Result:
        wanted = f"+refs/heads/{branch}:refs/remotes/{remote}/{branch}"
        quietly = ("--quiet", "--no-write-fetch-head", "--no-auto-maintenance", "--no-recurse-submodules")
        return await attempt(self.path, "fetch", *quietly, "--", remote, wanted, timeout_sec=NETWORK_TIMEOUT_SEC)

    async def _make_copy(self, address: str) -> None:
        # Unlike a clone, these steps can be cut short and taken again.
        if not self.path.exists() or (await attempt(self.path, "--git-dir=.", "remote", "get-url", "origin")).code:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            await git(self.path, "init", "--quiet", "--bare")
            await git(self.path, "remote", "add", "--", "origin", address)


def identity_variables(name: str, email: str) -> dict[str, str]:
    roles = ("GIT_AUTHOR", "GIT_COMMITTER")
    return {f"{role}_NAME": name for role in roles} | {f"{role}_EMAIL": email for role in roles}
