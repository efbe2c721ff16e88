"""Backups, packages, plugins and git's diffs."""

import asyncio
import gzip
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

import msgspec
import pytest
from hypothesis import example
from hypothesis import strategies as st

from headcount.base.errors import Unprocessable
from headcount.domain.plugins import manifest
from headcount.domain.skills.files import File, path_problem
from headcount.engine.backups import archive
from headcount.engine.backups.model import BackupError
from headcount.integrations.portability import contents
from headcount.runtimes.plugins import bundle
from headcount.runtimes.plugins.unpack import unpack
from headcount.runtimes.workspaces import diffs
from tests.properties.strategies import DAMAGE, JSON, assert_storable, damaged, for_all, made_of
from tests.support.plugins import files_of, write_wheel
from tests.support.repositories import git, new_repository

pytestmark = pytest.mark.slow

NOW = datetime(2031, 3, 14, tzinfo=UTC)
BACKUP = Path(__file__).parents[1] / "fixtures" / "backups" / "0028.tar.gz"
NAMES = made_of("a", "b", "é", " ", ":", "*", "-", '"', "[", "x" * 40, at_most=4).map("{}.txt".format)
FILES = st.dictionaries(NAMES, st.binary(max_size=600), max_size=4)


@for_all(FILES, examples=50)
def test_a_backup_s_entries_read_back_as_they_were_written(files):
    with TemporaryDirectory() as folder:
        writer = archive.Writer(path := Path(folder, "backup"), UUID(int=1), 0, spares_disk=False)
        for name, content in files.items():
            writer.add(f"files/company/{name}", content)
        writer.publish()
        writer.close()
        assert {entry.parts[2]: entry.read() for entry in archive.entries(path)} == files


@for_all(DAMAGE, st.booleans(), examples=200)
def test_a_damaged_backup_is_refused_or_has_lost_nothing(damage, before_packing):
    whole = BACKUP.read_bytes()
    content = gzip.compress(damaged(gzip.decompress(whole), damage), 1) if before_packing else damaged(whole, damage)
    with TemporaryDirectory() as folder, suppress(BackupError):
        (path := Path(folder, "backup")).write_bytes(content)
        checked = archive.check(path)
        # What was changed before it was packed has a right checksum.
        assert before_packing or checked == archive.check(BACKUP)


@for_all(FILES, st.booleans(), examples=50)
def test_a_package_s_zip_reads_back_as_it_was_written(files, executable):
    written = {name: File(content, executable) for name, content in files.items()}
    read = contents.from_zip(contents.to_zip("top", written)).files
    assert read == {f"top/{name}": file for name, file in written.items()}


@for_all(DAMAGE, examples=1000)
def test_a_damaged_zip_is_refused_or_stays_in_its_folder(damage):
    content = damaged(contents.to_zip("top", {"a.md": File(b"Hello " * 9), "é/b": File(b"")}), damage)
    with suppress(Unprocessable):
        assert not any(map(path_problem, contents.from_zip(content).files))


@for_all(DAMAGE, examples=400)
# The index says that it starts far past the end.
@example([(-6, b"\xff\xff")])
def test_a_damaged_wheel_is_refused_or_can_be_unpacked(damage):
    with TemporaryDirectory() as folder, suppress(Unprocessable):
        wheel = Path(write_wheel(Path(folder), "probe", files_of()))
        wheel.write_bytes(damaged(wheel.read_bytes(), damage))
        found = asyncio.run(bundle.read(str(wheel)))
        asyncio.run(unpack(found.archive, [], Path(folder, "code")))
        assert Path(folder, "code", found.package, bundle.MANIFEST).is_file()


@for_all(
    st.sampled_from(["description", "timeout", "events", "settings.a.default", "jobs.a.cron", "tools.a.input.x"]),
    JSON | st.floats() | st.dates() | st.times() | st.sampled_from(["\0", "0 0 * * *", 10**30]),
    examples=200,
)
def test_any_manifest_is_refused_or_can_be_stored_and_read_again(where, value):
    tools = {"a": {"description": "d", "input": {"type": "object"}}}
    holder = written = {"name": "p", "version": "1", "capabilities": ["jobs", "tools", "events"], "tools": tools}
    *parents, key = where.split(".")
    for parent in parents:
        holder = holder.setdefault(parent, {})
    holder[key] = value
    try:
        stored = msgspec.to_builtins(manifest.checked(written, NOW))
    except Unprocessable:
        return
    assert_storable(stored)
    assert msgspec.to_builtins(manifest.checked(stored, NOW)) == stored


TREES = st.dictionaries(
    made_of("a", "é", " ", ":", "*", "\t", "\n", '"', at_most=2).map("{}x".format),
    made_of("a\n", "b\n", "diff --git a b\n", "@@ -1 +1 @@\n", "--- a\n", "\r", "c", at_most=5),
    max_size=3,
)


@for_all(TREES, TREES, examples=30)
def test_a_diff_names_each_changed_file_and_its_patch_has_the_lines_that_it_counts(before, after):
    with TemporaryDirectory() as folder:
        repository = new_repository(Path(folder, "code"))
        for tree in (before, after):
            git(repository, "rm", "-rq", "--ignore-unmatch", ".")
            for name, text in tree.items():
                (repository / name).write_bytes(text.encode())
            git(repository, "add", "-A")
            git(repository, "commit", "--allow-empty", "-m", "A change")
        files = asyncio.run(diffs.compare(repository, "HEAD~", "HEAD", None))
    named = {path for file in files for path in (file.path, file.old_path) if path}
    assert named == {name for name in before | after if before.get(name) != after.get(name)}
    for file in files:
        marks = [line[:1] for line in file.patch.split("\n")]
        assert (marks.count("+"), marks.count("-")) == (file.additions, file.deletions)
