import gzip
import json
import random
import shutil
import tarfile
import zlib
from dataclasses import replace

import pytest

from headcount.base.errors import StartupError
from headcount.base.migrate import Migration, bundled_migrations, migrate
from headcount.engine.backups.making import Order, make_backup
from headcount.engine.backups.model import BackupError
from headcount.engine.backups.restoring import inspect, restore
from tests.support.backups import back_up, connected, contents_of, repacked, rows_by_table, serving


@pytest.fixture
async def archive(acme, board):
    await board.attach(await acme.issue())
    return await back_up(board)


async def refused(file, settings, words):
    with pytest.raises((BackupError, StartupError), match=words):
        await restore(file, settings)
    assert await rows_by_table(settings.database_url) == {}
    assert {each.name for each in settings.home.path.glob("*")} <= {"server.lock"}


def entry(name, kind=tarfile.REGTYPE, link=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, link
    return info


def unpacked(data):
    try:
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error):
        return None


async def test_a_file_that_is_cut_short_or_altered_anywhere_is_refused(archive, elsewhere, tmp_path):
    whole, bad, dice = archive.read_bytes(), tmp_path / "bad.tar.gz", random.Random(10)
    # The first ten bytes of a gzip file are mostly a date and the like, which say nothing of what it holds.
    places = [*dice.sample(range(10, len(whole) - 9), 40), len(whole) - 8, len(whole) - 1]
    altered = (whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :] for at in places)
    for damaged in (b"", b"Hello", *(whole[:at] for at in places), *altered):
        # Another byte can point to another copy of the same text, and then nothing is damaged.
        if unpacked(damaged) == unpacked(whole):
            continue
        bad.write_bytes(damaged)
        with pytest.raises((BackupError, StartupError), match=r"damaged|not a backup|no backup has|this backup|newer"):
            inspect(bad, elsewhere)
    await refused(bad, elsewhere, "damaged")
    await refused(tmp_path / "nothing", elsewhere, "Cannot read .*nothing: No such file")
    await refused(tmp_path, elsewhere, "Cannot read .*: Is a directory")


@pytest.mark.slow
async def test_an_archive_whose_rows_do_not_add_up_is_refused(archive, elsewhere, tmp_path):
    bad, issues = tmp_path / "bad.tar.gz", "database/issues/000001.tsv"
    await refused(repacked(archive, bad, {"closing.json": None}), elsewhere, "last entry is missing")
    await refused(repacked(archive, bad, {issues: None}), elsewhere, "rows of issues")
    await refused(repacked(archive, bad, {issues: b"nonsense\n"}), elsewhere, "did not take the backup")
    orphan = contents_of(archive)[issues].split(b"\t")
    orphan[1] = orphan[0]
    await refused(repacked(archive, bad, {issues: b"\t".join(orphan)}), elsewhere, "foreign key")


@pytest.mark.slow
async def test_an_archive_cannot_write_outside_the_home(archive, elsewhere, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    escapes = [
        [entry("../outside/file")],
        [entry(f"{outside}/file")],
        [entry("agents/a/../../../outside/file")],
        [entry("owner-token")],
        [entry("backups/a/file")],
        [entry("agents/a", tarfile.SYMTYPE, str(outside))],
        [entry("files/a/link", tarfile.SYMTYPE, "../../master.key")],
        [entry("agents/a/link", tarfile.LNKTYPE, "master.key")],
        [entry("agents/a/pipe", tarfile.FIFOTYPE)],
        [entry("agents/a/link", tarfile.SYMTYPE, str(outside)), entry("agents/a/link/file")],
        [entry("agents/a/link", tarfile.SYMTYPE, f"{outside}/file"), entry("agents/a/link")],
    ]
    for extra in escapes:
        await refused(repacked(archive, tmp_path / "bad.tar.gz", extra=extra), elsewhere, "is refused|File exists")
    assert list(outside.iterdir()) == []


async def test_a_backup_from_a_newer_program_is_refused(archive, elsewhere, tmp_path):
    manifest = json.loads(contents_of(archive)["manifest.json"])
    for newer in ({"format": 2}, manifest | {"migrations": manifest["migrations"] | {"9999_next.sql": "0"}}):
        bad = repacked(archive, tmp_path / "newer.tar.gz", {"manifest.json": json.dumps(newer).encode()})
        await refused(bad, elsewhere, "backup is newer than this program")


async def test_a_newer_database_is_refused_untouched(settings, clock):
    await migrate(settings.database_url, [*bundled_migrations(), Migration("9999_next.sql", "SELECT 1")])
    before = await rows_by_table(settings.database_url)
    with pytest.raises(StartupError, match="database is newer than this program"):
        async with serving(settings, clock):
            pass
    with pytest.raises(BackupError, match="database is newer than this program"):
        await make_backup(settings, Order("manual", clock()))
    assert await rows_by_table(settings.database_url) == before


async def test_nothing_is_restored_over_what_is_there(archive, settings, elsewhere):
    with pytest.raises(BackupError, match="is running"):
        await restore(archive, replace(elsewhere, home=settings.home))
    async with connected(elsewhere.database_url) as connection:
        await connection.execute("CREATE TABLE theirs AS SELECT 1 AS one")
    with pytest.raises(BackupError, match="not empty: it has the table theirs"):
        await restore(archive, elsewhere)
    assert await rows_by_table(elsewhere.database_url) == {"theirs": ["(1)"]}
    (own := elsewhere.home.agents_dir / "notes").mkdir(parents=True)
    with pytest.raises(BackupError, match="not empty: it has agents/"):
        await restore(archive, elsewhere)
    assert own.exists()


@pytest.mark.slow
async def test_a_full_disk_fails_the_backup_and_the_restore_cleanly(archive, board, elsewhere, monkeypatch):
    usage = shutil.disk_usage(archive)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))

    refusal = await board.post("/instance/backups", expect=503)

    assert (refusal["code"], "0 MiB free" in refusal["error"]) == ("backup_failed", True)
    assert list(archive.parent.iterdir()) == [archive]
    await refused(archive, elsewhere, "unpacks to")
