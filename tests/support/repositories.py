"""Real git repositories, and a project that works in one."""

import os
import subprocess
from pathlib import Path

from tests.support.waiting import until

_ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_IDENTITY = ("-c", "user.name=Tester", "-c", "user.email=tester@example.com")


def git(folder, *arguments, check=True):
    done = subprocess.run(["git", *_IDENTITY, "-C", folder, *arguments], env=_ENV, capture_output=True, text=True)
    assert not (check and done.returncode), done.stderr + done.stdout
    return done.stdout.strip()


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, files, message="A change"):
    write(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", message)
    return git(folder, "rev-parse", "HEAD")


def new_repository(folder, files=None):
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet", "--initial-branch=main")
    commit(folder, files or {"README.md": "One\nTwo\nThree\n", ".gitignore": ".env\nbuilt/\n"})
    return folder


def new_remote(folder):
    """A bare repository, and someone's clone of it."""
    clone = new_repository(folder / "their clone")
    git(folder, "clone", "--quiet", "--bare", clone, "remote.git")
    git(clone, "remote", "add", "origin", folder / "remote.git")
    return folder / "remote.git", clone


def files_on(repository, ref):
    return set(git(repository, "ls-tree", "-r", "--name-only", ref).splitlines()) - {"README.md", ".gitignore"}


def folder_of(run):
    return Path(run.env["PWD"])


class Code:
    """A project with a workspace, and an agent to work in it."""

    @classmethod
    async def create(cls, company, **workspace):
        code = cls()
        code.company, code.board = company, company.board
        code.project = await company.project("Shop", workspace=workspace)
        code.workspace_path = f"/projects/{code.project['id']}/workspaces/{code.project['primaryWorkspace']['id']}"
        code.dev = await company.agent("Dev")
        return code

    async def issue(self, title="A task", **fields):
        return await self.company.issue(title, **{"to": self.dev, "projectId": self.project["id"], **fields})

    async def start(self, title="A task", **fields):
        return await self.issue(title, **fields), await self.dev.next_run()

    async def done(self, files, title="A task", **fields):
        """An issue whose one run committed these files and closed it."""
        issue, run = await self.start(title, **fields)
        commit(folder_of(run), files)
        await self.close(issue, run)
        return issue

    async def close(self, issue, run):
        await run.update(issue, status="done")
        await run.finish()

    async def workspace(self, issue):
        return (await self.board.get(f"/issues/{issue['id']}/heartbeat-context"))["currentExecutionWorkspace"]

    async def path(self, issue):
        return f"/execution-workspaces/{(await self.workspace(issue))['id']}"

    async def delivered(self, issue, expected):
        async def settled():
            workspace = await self.workspace(issue)
            return workspace if workspace["delivery"] != "pending" else None

        workspace = await until(settled, "the delivery")
        assert workspace["delivery"] == expected, workspace
        return workspace

    async def merge(self, issue, expected="merged"):
        await self.board.post(f"/issues/{issue['id']}/merge", expect=202)
        return await self.delivered(issue, expected)

    async def service(self, issue, status):
        async def reached():
            (service,) = (await self.workspace(issue))["runtimeServices"]
            return service if service["status"] in (status, "failed") else None

        service = await until(reached, f"the dev server to be {status}")
        assert service["status"] == status, service
        return service
