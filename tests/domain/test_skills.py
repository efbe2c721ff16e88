import os
import subprocess
from base64 import b64decode, b64encode
from pathlib import Path

import pytest

from headcount.base.errors import ApiError
from headcount.domain.skills import folders, sources
from headcount.domain.skills.files import MAX_SKILL_BYTES, File
from headcount.domain.skills.model import SkillSource
from tests.support.api import explanation

ESCAPES = ["../x", "a/../../x", "/etc/x", "a//b", "./a", "a/", "..\\x", "a\nb", "é" * 200]
LOGO = b"\x89PNG\0\xff"


def entry(name, body="Do it."):
    return f"---\nname: {name}\ndescription: About {name}.\n---\n{body}\n"


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())


def git(folder, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


def commit(folder):
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Skills")
    return git(folder, "rev-parse", "HEAD")


def outcomes(report):
    return {skill["slug"]: skill["outcome"] for skill in report["skills"]}


async def test_a_skill_is_written_and_edited_without_losing_anyone_s_change(acme, rival, board):
    library = f"{acme.path}/skills"
    skill = await board.post(library, name="Release Notes", description="When: shipping", markdown="Be brief.")
    assert (skill["key"], skill["trustLevel"]) == (f"company/{acme.id}/release-notes", "markdown_only")
    assert skill["markdown"] == "---\nname: release-notes\ndescription: 'When: shipping'\n---\n\nBe brief."
    files = f"{library}/{skill['id']}/files"
    await board.post(library, name="release notes!", expect=409)
    await board.post(library, name="Headcount", expect=422)
    await board.post(library, name="..", expect=422)
    await board.get(f"{rival.path}/skills/{skill['id']}/files", expect=404)

    read = await (await (await acme.agent("Ada")).key()).get(files)
    edit = {"path": "SKILL.md", "content": entry("notes"), "baseDigest": read["digest"]}
    renamed = await board.patch(files, files=[edit, {"path": "check", "content": "#!/bin/sh\n"}])
    assert (renamed["slug"], renamed["description"]) == ("notes", "About notes.")
    assert renamed["trustLevel"] == "scripts_executables"

    stale = await board.patch(files, files=[{"path": "new.md", "content": "Hi"}, edit], expect=409)
    edit["baseDigest"] = stale["details"]["digest"]
    broken = await board.patch(files, files=[edit | {"content": "---\nname: a\nname: b\n---\n"}], expect=422)
    assert "SKILL.md, line 3" in broken["error"]
    for nothing in (None, "\n"):
        await board.patch(files, files=[edit | {"content": nothing}], expect=422)
    for path in [*ESCAPES, "check/inside", "CHECK", "skill.md"]:
        await board.patch(files, files=[{"path": path, "content": "x"}], expect=422)
        await board.call("GET", files, params={"path": path}, status=404)
    assert await board.get(f"{library}/{skill['id']}") == renamed

    ours, listed = await board.get(library)
    assert [await board.get(library, limit=1, offset=n) for n in range(3)] == [[ours], [listed], []]
    assert "Never retry a 409" in (await board.get(f"{library}/{ours['id']}/files"))["content"]
    assert (await board.delete(f"{library}/{ours['id']}", expect=422))["code"] == "read_only"


async def test_importing_again_updates_skills_and_keeps_edits_until_told(acme, board, tmp_path):
    library, repository = f"{acme.path}/skills", tmp_path / "the repository"
    write(tmp_path, {"outside/SKILL.md": entry("outside"), "outside/secret": "private"})
    contents = {
        "README.md": "Not a skill's.",
        "skills/pdf/SKILL.md": entry("pdf"),
        "skills/pdf/assets/logo.png": LOGO,
        "skills/pdf/.env": "KEY=1",
        "skills/Nameless/skill.md": "# Title\r\n\r\nSort the mail.\r\n".encode("utf-16"),
        "skills/broken/SKILL.md": "---\nname: broken\n",
        "skills/same/SKILL.md": entry("PDF"),
        "skills/ours/SKILL.md": entry("headcount"),
    }
    write(repository, contents)
    (repository / "skills/pdf/leak").symlink_to(tmp_path / "outside/secret")
    (repository / "skills/linked").symlink_to(tmp_path / "outside")
    git(repository, "init", "-q")
    first = commit(repository)
    source = {"source": f"file://{repository}", "path": "skills/"}

    async def imported(expect=None, **change):
        return await board.call("POST", f"{library}/import", source | change, status=expect)

    report = await imported()
    assert outcomes(report) == {"nameless": "created", "pdf": "created"}
    assert [each["path"] for each in report["skipped"]] == ["broken", "linked", "ours", "pdf/.env", "pdf/leak", "same"]
    _, nameless, pdf = await board.get(library)
    assert (nameless["description"], pdf["sourcePath"], pdf["sourceCommit"]) == ("Sort the mail.", "skills/pdf", first)
    assert [file["path"] for file in pdf["fileInventory"]] == ["SKILL.md", "assets/logo.png"]
    path = f"{library}/{pdf['id']}"
    assert b64decode((await board.get(f"{path}/files?path=assets/logo.png"))["content"]) == LOGO
    assert (await board.get(path))["markdown"] == entry("pdf")

    assert (await board.patch(f"{path}/files", files=[{"path": "mine.md", "content": "Mine"}]))["edited"]
    write(repository, {"skills/pdf/SKILL.md": entry("pdf", "New."), "skills/Nameless/more.md": "More"})
    commit(repository)
    assert outcomes(await imported()) == {"nameless": "updated", "pdf": "kept"}
    assert (await board.get(f"{path}/files?path=mine.md"))["content"] == "Mine"
    replaced = await imported(overwrite=True)
    assert outcomes(replaced) == {"nameless": "unchanged", "pdf": "updated"}
    await board.get(f"{path}/files?path=mine.md", expect=404)
    await imported(path="skills/pdf", ref=first)
    assert (await board.get(path))["markdown"] == entry("pdf")
    elsewhere = await imported(source=str(repository), path="skills/pdf")
    assert "came from file://" in elsewhere["skills"][0]["reason"]

    for wrong, status, says in [
        ({"path": "skills/linked"}, 422, "symbolic link"),
        ({"source": str(repository), "path": "skills/linked"}, 422, "symbolic link"),
        ({"source": str(repository), "path": "../outside"}, 400, "inside its folder"),
        ({"ref": "no-such-branch"}, 422, "no-such-branch"),
        ({"ref": "--all"}, 400, "ref"),
        ({"path": "skills/broken"}, 422, "broken: SKILL.md, line 1"),
        ({"source": str(tmp_path / "missing")}, 422, "no folder"),
    ]:
        assert says in explanation(await imported(status, **wrong))


async def test_an_uploaded_skill_reaches_only_its_agents_runs_and_no_path_leaves_its_folder(acme, board, settings):
    parts = [("file", (f"kit/pdf/{path}", b"x")) for path in ("../../x", "a/../../x", "/x")]
    parts += [("file", (path, entry("escape"))) for path in ("/SKILL.md", "../SKILL.md")]
    parts += [("file", ("kit/pdf/SKILL.md", entry("pdf"))), ("file", ('kit/pdf/bin/"é" run', b"#!" + LOGO))]
    parts += [("file", ("kit/big/SKILL.md", entry("big"))), ("file", ("kit/big/data", bytes(MAX_SKILL_BYTES)))]
    report = await board.call("POST", f"{acme.path}/skills/upload", files=parts)
    assert (outcomes(report), len(report["skipped"])) == ({"pdf": "created"}, 6)

    cut_short = b'--b\r\nContent-Disposition: form-data; name=file; filename="pdf/SKILL.md"\r\n\r\nNew\r\n--b\r\n'
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    await board.call("POST", f"{acme.path}/skills/upload", content=cut_short, headers=form, status=400)

    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    other = await board.post(f"{acme.path}/skills", name="Other")
    sync = f"{ada.path}/skills/sync"
    await board.post(sync, mode="add", desiredSkills=["pdf", "nope"], expect=422)
    await board.post(sync, mode="add", desiredSkills=[other["id"]])
    both = await board.post(sync, mode="add", desiredSkills=["PDF", "headcount"])
    assert ([each["slug"] for each in both["entries"]], len(both["warnings"])) == (["other", "pdf"], 1)
    left = await board.post(sync, mode="remove", desiredSkills=[other["key"]])
    assert left["desiredSkills"] == [f"company/{acme.id}/pdf"]

    run = await ada.start()
    folder = Path(run.env["PAPERCLIP_SKILLS_DIR"])
    assert folder.parent == Path(run.env["PAPERCLIP_RUN_SCRATCH_DIR"])
    written = {str(each.relative_to(folder)): each for each in folder.rglob("*") if each.is_file()}
    assert {path: (file.read_bytes(), os.access(file, os.X_OK)) for path, file in written.items()} == {
        "pdf/SKILL.md": (entry("pdf").encode(), False),
        'pdf/bin/"é" run': (b"#!" + LOGO, True),
    }
    await run.finish()
    assert not list(settings.home.path.rglob("SKILL.md"))
    assert "PAPERCLIP_SKILLS_DIR" not in (await bob.start()).env

    deleted = await board.delete(f"{acme.path}/skills/{report['skills'][0]['id']}")
    assert deleted["usedByAgents"] == [{"id": ada.id, "name": "Ada"}]
    assert (await board.get(f"{ada.path}/skills"))["entries"] == []


@pytest.mark.parametrize("path", ESCAPES, ids=lambda path: path[:12])
def test_writing_a_skill_checks_its_paths_once_more(tmp_path, path):
    with pytest.raises(ApiError, match="A path m"):
        folders.write(tmp_path / "run" / "skill", {path: File(b"x")})
    assert not list(tmp_path.iterdir())


def test_a_link_to_a_page_names_its_repository_and_an_unsafe_address_is_refused():
    def parts(address):
        source = sources.source_of(SkillSource(address))
        return source.locator, source.ref, source.path

    hub, lab = "https://github.com/acme/kit", "https://git.example.com/a/b/kit"
    assert parts(hub) == (hub, None, "")
    assert parts(f"{hub}/tree/main") == (hub, "main", "")
    assert parts(f"{hub}/blob/v1.2/skills/my%20pdf/SKILL.md#top") == (hub, "v1.2", "skills/my pdf")
    assert parts(f"{hub}/blob/main/SKILL.md") == (hub, "main", "")
    assert parts(f"{lab}/-/tree/main/skills/?ref_type=heads") == (lab, "main", "skills")
    for address in ("ext::true", "--version", "https://ada:token@example.com/kit", "skills", f"{hub}/tree/main/%2E%2E"):
        with pytest.raises(ApiError, match="Validation"):
            parts(address)


async def test_no_way_into_the_library_stores_a_secret_or_a_git_folder(acme, board, tmp_path):
    secret, library = "correct-horse-battery", f"{acme.path}/skills"
    encoded = b64encode(f"key {secret}".encode()).decode()
    await board.post(f"{acme.path}/secrets", name="KEY", value=secret)
    write(tmp_path / "one", {"SKILL.md": entry("one", secret), f"{secret}.txt": f"key {secret}"})

    (one,) = (await board.post(f"{library}/import", source=str(tmp_path / "one")))["skills"]
    uploaded = {"SKILL.md": {"data": b64encode(entry("two").encode()).decode()}, "a": {"data": encoded}}
    (two,) = (await board.post(f"{library}/upload", files=uploaded))["skills"]
    files = f"{library}/{two['id']}/files"
    await board.patch(files, files=[{"path": "b", "content": encoded, "encoding": "base64"}])

    assert (await board.get(f"{library}/{one['id']}"))["markdown"] == entry("one", "[redacted]")
    for skill, path in ((one, "[redacted].txt"), (two, "a"), (two, "b")):
        assert (await board.get(f"{library}/{skill['id']}/files", path=path))["content"] == "key [redacted]"
    refusal = await board.patch(files, files=[{"path": "a.d/.GIT/config", "content": "x"}], expect=422)
    assert refusal["code"] == "invalid_path"
