"""A confined agent does its work, and cannot reach what would let it act as the board."""

import shlex
import subprocess

import psutil
import pytest

from headcount.base.errors import StartupError
from headcount.base.home import Home
from headcount.base.settings import Settings
from headcount.runtimes.confinement import confinement_of, open_unless_decoy
from headcount.server.serve import running_server
from tests.runtimes.harness import alive
from tests.support import bubblewrap
from tests.support.company import Company, run_ended
from tests.support.instance import Instance
from tests.support.repositories import Code, files_on, folder_of, git, new_remote, new_repository
from tests.support.waiting import until

WORK = """
set -e
grep -q Slowly "$PAPERCLIP_SKILLS_DIR/forging/SKILL.md"
test -e set-up
echo 1 > made.txt; git add made.txt; git commit -qm 'Make it'
curl -fsS -o /dev/null -X PATCH -H "Authorization: Bearer $PAPERCLIP_API_KEY" -d '{"status": "in_review"}' \
    -H 'Content-Type: application/json' "$PAPERCLIP_API_URL/api/issues/$PAPERCLIP_TASK_ID"
"""


@pytest.fixture
def confined(monkeypatch, tmp_path):
    bubblewrap.put_on_path(monkeypatch)
    monkeypatch.setenv("HOME", str(tmp_path))
    return {"confine": "require"}


async def finding(board):
    return next(each for each in (await board.get("/instance/doctor"))["findings"] if each["check"] == "confinement")


@pytest.mark.slow
async def test_a_real_server_is_out_of_its_agents_reach_and_can_be_killed_under_them(confined, tmp_path):
    real = tmp_path / "disk" / "the real home"
    real.mkdir(parents=True)
    instance = Instance(tmp_path, "--confine", "require")
    instance.home.path.symlink_to(real)
    async with instance.running():
        board, server = instance.board, instance.server.process.pid
        assert (await finding(board))["level"] == "ok"
        assert (await board.get("/instance/confinement"))["confined"]
        acme = await Company.create(board, tmp_path)
        await board.post(f"{acme.path}/secrets", name="Key", value="a-made-up-value")
        await board.post(f"{acme.path}/skills", name="forging", markdown="Slowly.")
        other = await (await acme.agent("Other")).start()
        private = ["owner-token", "master.key", f"runs/{other.id}/log.ndjson", f"agents/{other.agent_id}"]
        private += ["database/cluster/PG_VERSION", "database/cluster/.s.PGSQL.5432"]
        paths = [str(home / name) for home in (instance.home.path, real) for name in private]
        paths += [f"/proc/{server}/environ", f"/proc/{instance.postmaster().pid}/cwd"]
        reach = f'for path in {shlex.join(paths)}; do test -e "$path" && echo "reached $path"; done'
        assert shell_says(reach).count("reached") == len(paths)
        home = shlex.quote(str(real))
        attempts = f"""
            umount -l {home} && echo unmounted
            unshare -Urm umount -l {home} && echo unmounted within
            mv {home}/../../disk {home}/../../moved && echo moved the home
            touch {home}/new && echo wrote in the home
            touch "$TMPDIR/../exit.json" && echo wrote its own result
            kill -0 {server} && echo can signal the server
            grep -q 'CapEff:.*[1-9a-f]' /proc/self/status && echo has a capability
            for disk in /dev/*; do test -b "$disk" -a -r "$disk" && echo can read "$disk"; done
            {reach}"""
        ada = await acme.agent("Ada", script=attempts + WORK)
        await board.post(f"{ada.path}/skills/sync", mode="add", desiredSkills=["forging"])
        local, (remote, _) = new_repository(tmp_path / "shop"), new_remote(tmp_path)
        for source in ({"cwd": str(local)}, {"repoUrl": str(remote)}):
            set_up = f"test ! -e {home}/owner-token && touch set-up"
            project = await acme.project(next(iter(source)), workspace=source | {"setupCommand": set_up})
            issue = await acme.issue(to=ada, projectId=project["id"])
            run = await run_ended(board, (await until(lambda: acme.runs(issueId=issue["id"]), "a run"))[0]["id"])  # noqa: B023
            assert (run["status"], run["stdoutExcerpt"] or "") == ("succeeded", ""), run["stderrExcerpt"]
            assert (await acme.read(issue))["status"] == "in_review"
        for repository in (local, *real.glob("repositories/*")):
            assert "Make it" in git(repository, "log", "--branches", "--format=%s")

        program = psutil.Process((await other.record())["processPid"])
        await instance.server.kill()
        await instance.start()
        assert alive(program)
        assert (await other.finish(3))["exitCode"] == 3


def shell_says(script):
    return subprocess.run(["/bin/sh", "-c", script], capture_output=True, text=True).stdout


class TestWhatTheServerDoesForARun:
    @pytest.fixture
    def setting_overrides(self, confined):
        return confined

    async def test_a_filter_or_a_link_that_a_run_plants_gets_it_nothing(self, acme, settings, tmp_path):
        repository, token = new_repository(tmp_path / "shop"), settings.home.path / "owner-token"
        code = await Code.create(acme, cwd=str(repository))
        issue, run = await code.start()
        folder, seen = folder_of(run), tmp_path / "seen"
        git(folder, "config", "filter.spy.clean", f"cat {shlex.quote(str(token))} >> {shlex.quote(str(seen))}; cat")
        (folder / ".gitattributes").write_text("*.txt filter=spy\n")
        (folder / "work.txt").write_text("Work\n")

        for name, target in {"token": token, "environment": "/proc/self/environ", "own": "work.txt"}.items():
            (folder / name).symlink_to(target)
            if name == "own":
                open_unless_decoy(folder / name).close()
            else:
                with pytest.raises(PermissionError, match="hidden from runs"):
                    open_unless_decoy(folder / name)
            (folder / name).unlink()
        await code.close(issue, run)
        await code.delivered(issue, "awaiting_approval")
        await code.merge(issue)

        assert "work.txt" in files_on(repository, "main")
        assert seen.read_text() == ""


async def test_where_runs_are_not_confined_the_cause_and_the_fix_are_given(board, database_url, tmp_path, monkeypatch):
    warning, state = await finding(board), await board.get("/instance/confinement")
    assert (warning["level"], state["confined"]) == ("warn", False)
    assert (warning["examples"], warning["fix"]) == ([state["cause"]], state["fix"])
    assert "--confine off" in state["cause"]

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("sys.platform", "linux")
    strict = Settings(home=Home(tmp_path / "strict"), port=0, database_url=database_url, confine="require")
    with pytest.raises(StartupError, match="bubblewrap is not on the server's PATH"):
        async with running_server(strict):
            pass
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o700)
    assert "No permissions" in confinement_of(strict.home.path, "auto").cause
