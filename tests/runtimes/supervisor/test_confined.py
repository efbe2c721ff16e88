"""A supervisor keeps its promises when its program is confined."""

import os

import psutil
import pytest

from headcount.runtimes.confinement import Confinement, confinement_of
from headcount.runtimes.contract import SetupError
from headcount.runtimes.supervisor.protocol import EXIT, SUPERVISOR, read_json
from tests.runtimes.harness import alive
from tests.support import bubblewrap


@pytest.fixture
def runner(runner, monkeypatch):
    bubblewrap.put_on_path(monkeypatch)
    runner.root.mkdir()
    runner.launcher.confinement = confinement_of(runner.root, "auto")
    assert isinstance(runner.launcher.confinement, Confinement)
    return runner


def shell(runner, script, **config):
    return runner.start("process", {"command": "/bin/sh", "args": ["-c", script], **config})


async def tree_of(run):
    await run.until(lambda events: "ready" in events.text())
    supervisor = psutil.Process(read_json(run.folder / SUPERVISOR)[0][0])
    return supervisor, supervisor.children(recursive=True)


@pytest.mark.parametrize(
    ("script", "code", "signal"),
    [("exit 0", 0, None), ("exit 143", 143, None), ("kill 0", None, "SIGTERM"), ("kill -PIPE $$", None, "SIGPIPE")],
)
async def test_an_exit_code_and_a_signal_are_told_apart(runner, script, code, signal):
    run = await shell(runner, script)
    await run.finish()
    assert read_json(run.folder / EXIT) == {"reason": "exited", "code": code, "signal": signal, "detail": ""}


async def test_a_cancel_gives_the_grace_and_leaves_nothing(runner):
    polite = await shell(runner, "trap 'sleep 0.2; echo tidied; exit 7' TERM; setsid sleep 600 & echo ready; wait")
    deaf = await shell(runner, "trap '' TERM; setsid sleep 600 & echo ready; wait", graceSec=0)
    processes = [*(await tree_of(polite))[1], *(await tree_of(deaf))[1]]
    assert psutil.Process(polite.pid).cmdline()[0] == "/bin/sh"

    assert "tidied" in (await polite.cancel()).text()
    await deaf.cancel()

    endings = [read_json(run.folder / EXIT) for run in (polite, deaf)]
    assert [(each["reason"], each["code"], each["signal"]) for each in endings] == [
        ("cancelled", 7, None),
        ("cancelled", None, "SIGKILL"),
    ]
    assert not any(map(alive, processes))


@pytest.mark.slow
async def test_what_a_program_leaves_behind_gets_its_grace_too(runner):
    child = "trap 'sleep 0.2; echo tidied; exit' TERM; echo > $TMPDIR/up; sleep 600 & wait"
    run = await shell(runner, f'mkfifo "$TMPDIR/up"; cd "$TMPDIR"; (TMPDIR=.; {child}) & read _ < up')
    assert "tidied" in (await run.finish()).text()
    assert read_json(run.folder / EXIT)["code"] == 0


async def test_nothing_is_left_when_the_supervisor_is_killed(runner):
    run = await shell(runner, "env -i setsid sleep 600 & echo ready; wait")
    supervisor, processes = await tree_of(run)
    supervisor.kill()
    await run.finish()
    assert not any(map(alive, processes))


async def test_what_cannot_start_says_why_and_never_starts_unconfined(runner, tmp_path):
    script = runner.root / "script"
    script.write_text("#!/bin/sh\n")
    script.chmod(0o700)
    with pytest.raises(SetupError, match=r"No such file.*hidden from runs"):
        await runner.start("process", {"command": str(script)})
    (runner.root / "worktrees" / "A-1").mkdir(parents=True)
    (runner.root / "worktrees" / "A-1" / "sub").symlink_to(runner.root)
    for cwd in (runner.root, runner.root / "worktrees", runner.root / "worktrees" / "A-1" / "sub"):
        with pytest.raises(SetupError, match="leads into Headcount's home"):
            await shell(runner, "true", cwd=str(cwd))
    script.write_text("#!/bin/sh\necho 'bwrap: no namespaces' >&2; exit 1\n")
    runner.launcher.confinement = Confinement(str(script), runner.root)
    with pytest.raises(SetupError, match=r"could not be confined \(bwrap: no namespaces\)"):
        await shell(runner, "true")


async def test_a_forged_git_file_opens_nothing_and_a_part_kept_elsewhere_is_hidden_too(runner, tmp_path):
    home, worktree = runner.root, runner.root / "worktrees" / "A-1"
    theirs = home / "repositories" / "theirs.git" / "worktrees" / "B-1"
    for folder in (worktree, theirs, tmp_path / "big disk"):
        folder.mkdir(parents=True)
    (theirs / "gitdir").write_text(f"{home}/worktrees/B-1/.git\n")
    (worktree / ".git").write_text(f"gitdir: {theirs}\n")
    for name, target, file in (("database", "big disk", "big disk/data"), ("master.key", "key", "key")):
        (home / name).symlink_to(tmp_path / target)
        (tmp_path / file).write_text("private")
    runner.launcher.confinement = Confinement(runner.launcher.confinement.command()[0], home)

    script = f"cat '{theirs}/gitdir' '{tmp_path}/key' '{tmp_path}/big disk/data'; ls -A"
    assert (await (await shell(runner, script, cwd=str(worktree))).finish()).text() == ".git\n"
    assert os.listdir(tmp_path / "big disk") == ["data"]  # noqa: PTH208
