"""`up --demo` as a real process."""

import os
import shutil
import subprocess
from contextlib import suppress

import httpx
import psutil
import pytest

from headcount.base.home import Home
from tests.cli.harness import free_port, is_gone
from tests.support.api import Api
from tests.support.waiting import until

THE_END = "The server is still running"


@pytest.fixture
def repository(tmp_path):
    return tmp_path / "a home" / "demo" / "ACM" / "users-api"


class Trap:
    """A `git` that holds an agent still, once, at a chosen point of the story."""

    def __init__(self, folder, subcommand):
        folder.mkdir()
        self.sprung, self._released = folder / "sprung", folder / "released"
        self.path = f"{folder}{os.pathsep}{os.environ['PATH']}"
        (folder / "git").write_text(f"""#!/bin/sh
            '{shutil.which("git")}' "$@" || exit
            if [ "$1" = {subcommand} ] && [ ! -e '{self.sprung}' ]; then
                touch '{self.sprung}'
                until [ -e '{self._released}' ] || [ ! -e '{folder}' ]; do sleep 0.02; done
            fi""")
        (folder / "git").chmod(0o755)

    def release(self):
        self._released.touch()


def git(repository, *arguments):
    command = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.check_output(command, env={"PATH": os.environ["PATH"]}, text=True)


async def assert_told_once(cli, repository):
    issues = await cli.json("issue", "list", "--sort", "created")
    assert [(issue["identifier"], issue["status"]) for issue in issues] == [("ACM-2", "done"), ("ACM-1", "done")]
    total = await cli.json("cost", "summary", "--since", "1d")
    assert (total["spendMicros"], total["simulatedMicros"]) == (2_300_000, 2_300_000)
    assert len(await cli.json("agent", "list")) == 3
    assert git(repository, "rev-list", "--count", "HEAD") == "1\n"


@pytest.mark.slow
async def test_the_story_is_told_once_however_often_it_is_started(programs, cli, repository, tmp_path):
    # A user whose git has no identity, and would refuse any commit.
    user = tmp_path / "user"
    (user / "hooks").mkdir(parents=True)
    (user / "hooks" / "pre-commit").write_text("#!/bin/sh\nexit 1")
    (user / "hooks" / "pre-commit").chmod(0o755)
    (user / ".gitconfig").write_text(f"[commit]\ngpgsign=true\n[gpg]\nprogram=false\n[core]\nhooksPath={user}/hooks\n")

    first = programs.start("up", "--demo", "--port", 0, HOME=str(user))
    await first.says(THE_END)
    story = ['created ACM-1 "Write API endpoint /users" for CTO', "Engineer moved ACM-2 to in review"]
    story += ["CTO started consult run", "CTO moved ACM-1 to done", "3 runs and $2.30 of simulated cost"]
    places = [first.out.index(line) for line in story]
    assert places == sorted(places)
    assert "Ran 2 tests" in await cli("run", "log", "ACM-2"), "the review runs the tests again"
    await assert_told_once(cli, repository)
    assert (await first.press_ctrl_c()).err == ""

    second = programs.start("up", "--demo", "--port", 0)
    await second.says(THE_END)
    assert "has already run" in second.out
    assert "is done" in second.out
    await assert_told_once(cli, repository)
    runs = [(run["agentName"], run["mode"], run["status"]) for run in await cli.json("run", "list")]
    assert runs == [("CTO", "consult", "succeeded"), ("Engineer", "work", "succeeded"), ("CTO", "work", "succeeded")]


@pytest.mark.slow
async def test_the_demo_takes_up_the_company_that_the_app_started(programs, cli, repository):
    first = programs.start("up", "--port", 0)
    async with httpx.AsyncClient(base_url=await first.url(), trust_env=False, verify=False) as http:
        await Api(http, Home.locate().owner_token()).post("/sample-company", idempotencyKey="sample", expect=201)
    await first.press_ctrl_c()

    await programs.start("up", "--demo", "--port", 0).says(THE_END)
    assert len(await cli.json("company", "list")) == 1
    await assert_told_once(cli, repository)


@pytest.mark.slow
async def test_the_scripts_do_not_pretend_to_do_other_work(programs, cli):
    async def answer_on(issue):
        async def is_quiet():
            return not await cli.json("run", "list", "--live")

        await until(is_quiet)
        found = await cli.json("issue", "show", issue)
        assert found["comments"][-1]["body"].startswith("I am a script")
        return found["status"], found["assigneeAgentId"]

    await programs.start("up", "--demo", "--port", 0).says(THE_END)
    await cli("issue", "create", "Write API endpoint /users", "--to", "cto")
    assert await answer_on("ACM-3") == ("todo", None)
    await cli("issue", "comment", "ACM-1", "What do you think, @CEO?")
    assert (await answer_on("ACM-1"))[0] == "done"
    await cli("issue", "reopen", "ACM-2", "-m", "Add paging too")
    assert await answer_on("ACM-2") == ("todo", None)
    assert (await cli.json("cost", "summary", "--since", "1d"))["spendCents"] == 230


@pytest.mark.slow
async def test_the_review_refuses_code_whose_tests_fail(programs, cli, repository, tmp_path):
    trap = Trap(tmp_path / "trap", "commit")
    server = programs.start("up", "--demo", "--port", 0, PATH=trap.path)
    await until(trap.sprung.exists)
    (repository / "users.py").write_text((repository / "users.py").read_text().replace("Grace", "Nobody"))
    git(repository, "commit", "--all", "--amend", "--no-edit")
    trap.release()
    await server.says("The story stopped before its end")
    assert "its tests fail" in await cli("inbox")


async def ctrl_c(server):
    family = server.descendants()
    assert (await server.press_ctrl_c()).err == ""
    await until(lambda: all(map(is_gone, family)), "the server's processes to go")


async def kill_the_server(server):
    await server.kill()


async def kill_everything(server):
    family = server.descendants()
    await server.kill()
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.mark.parametrize(
    ("after_git", "stop", "same_port"),
    [
        ("commit", ctrl_c, False),
        ("show", kill_the_server, True),
        ("add", kill_the_server, False),
        ("show", kill_everything, True),
    ],
)
@pytest.mark.slow
async def test_a_story_that_was_cut_short_is_finished(programs, cli, repository, tmp_path, after_git, stop, same_port):
    trap, port = Trap(tmp_path / "trap", after_git), free_port()
    first = programs.start("up", "--demo", "--port", port, PATH=trap.path)
    await until(trap.sprung.exists)
    await stop(first)
    trap.release()

    second = programs.start("up", "--demo", "--port", port if same_port else free_port())
    await second.says(THE_END)
    assert "$2.30 of simulated cost" in second.out
    await assert_told_once(cli, repository)
