"""Opens a pull request through GitHub's own program, where that is installed."""

import re
import shutil
from collections.abc import Mapping

from headcount.runtimes.git import GitError, git, run_tool
from headcount.runtimes.workspaces.repository import Repository

_TIMEOUT_SEC = 120
_PULL_REQUEST = re.compile(r"https?://\S+/pull/\d+")


async def open_pull_request(repository: Repository, branch: str, title: str, body: str, env: Mapping[str, str]) -> str:
    """The address of the branch's pull request, which may have been open already."""
    if (program := shutil.which("gh", path=env.get("PATH"))) is None:
        raise GitError("`gh` is not installed.")
    address = await git(repository.path, "config", f"remote.{await repository.remote()}.url")
    options = {"repo": address, "head": branch, "base": repository.base, "title": title, "body-file": "-"}
    argv = [program, "pr", "create", *(f"--{name}={value}" for name, value in options.items())]
    quiet = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
    created = await run_tool(argv, {**env, **quiet}, body.encode(), _TIMEOUT_SEC, 65_536)
    if found := _PULL_REQUEST.search(created.stderr if "already exists" in created.stderr else created.text):
        return found[0]
    raise GitError(f"`gh` said: {created.complaint}")
