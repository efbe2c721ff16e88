"""The embedded database, against real processes."""

import asyncio
import fcntl
import os
import pwd
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg
import psutil
import pytest

import headcount
from headcount.base.embedded import address, binaries, leftovers, log, postgres
from headcount.base.embedded.account import PRIVATE_GROUP
from headcount.base.embedded.postgres import EmbeddedPostgres
from headcount.base.errors import StartupError
from headcount.base.home import Home

FAST = {"fsync": "off"}
AWKWARD = Path("my home", 'it\'s "a", b & 100% $é中', "long" * 40)
SYSTEM_PYTHON = "/usr/bin/python3"

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
root_only = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")

# Stands in for `headcount up`: it holds the home, and stays until its input ends.
SERVER = """
import signal, sys
from pathlib import Path
from headcount.base.embedded.postgres import EmbeddedPostgres
from headcount.base.home import Home

signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
home = Home(Path(sys.argv[1]))
home.create()
with home.exclusive(), EmbeddedPostgres(home.database_dir, {"fsync": "off"}) as database:
    print(database.url, database.pid, flush=True)
    sys.stdin.read()
"""


class Server(subprocess.Popen):
    def __init__(self, home, python=sys.executable, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        super().__init__([python, "-c", SERVER, home], start_new_session=True, **pipes, **options)

    def ready(self):
        self.url, pid = self.stdout.readline().split()
        self.postmaster = psutil.Process(int(pid))
        self.family = psutil.Process(self.pid).children(recursive=True)
        return self

    def kill_9(self):
        self.kill()
        self.wait()


def query(url, sql, *arguments):
    async def ask():
        connection = await asyncpg.connect(url)
        try:
            return await connection.fetchval(sql, *arguments)
        finally:
            await connection.close()

    return asyncio.run(ask())


def write_note(url):
    query(url, "CREATE TABLE notes AS SELECT 'kept' AS note")


def note_survived(directory):
    with EmbeddedPostgres(directory, FAST) as database:
        return query(database.url, "SELECT note FROM notes") == "kept"


def wait_until(condition):
    while not condition():
        time.sleep(0.01)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def directory(tmp_path):
    yield tmp_path / "database"
    shutil.rmtree(tmp_path)  # 50 MB a test, which pytest would keep


@pytest.fixture
def public_folder():
    """Unlike `tmp_path`, one that other users can reach."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def install_copy(site):
    """Install what SERVER imports in `site`."""
    package = metadata.distribution(binaries.PACKAGE)
    sources = [Path(headcount.__file__).parent, Path(psutil.__file__).parent]
    sources += [package.locate_file(name) for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}]
    for source in filter(Path.is_dir, sources):
        shutil.copytree(source, site / source.name, ignore=shutil.ignore_patterns("pginstall", "include"))


class TestDefaults:
    @pytest.fixture(scope="class")
    @staticmethod
    def directory():
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder, AWKWARD, "database")

    @pytest.fixture(scope="class")
    @staticmethod
    def database(directory):
        with EmbeddedPostgres(directory) as database:
            yield database

    def test_gives_a_superuser_on_a_durable_database(self, database):
        assert query(database.url, "SELECT current_database()") == "headcount"
        for setting in ("is_superuser", "fsync", "synchronous_commit", "full_page_writes"):
            assert query(database.url, f"SHOW {setting}") == "on"

    def test_knows_the_case_of_every_letter(self, database):
        assert query(database.url, "SELECT lower('ÉÖЖ')") == "éöж"
        assert query(database.url, "SELECT 'ÉCLAIR' ILIKE 'éc%'")

    def test_listens_on_no_port(self, database):
        assert query(database.url, "SHOW listen_addresses") == ""

    def test_requires_the_password_and_keeps_it_private(self, database, directory):
        password = urlsplit(database.url).password
        assert (directory / "password").read_text().strip() == password
        assert mode(directory / "password") == 0o600
        with pytest.raises(asyncpg.InvalidPasswordError):
            query(database.url.replace(password, "guess"), "SELECT 1")

    def test_url_overrides_variables_meant_for_another_database(self, database, monkeypatch):
        monkeypatch.setenv("PGPORT", "6543")
        monkeypatch.setenv("PGSSLMODE", "verify-full")
        assert query(database.url, "SELECT 1") == 1

    def test_refuses_a_second_server_and_leaves_the_first_alone(self, database, directory):
        with pytest.raises(StartupError, match="already using"), EmbeddedPostgres(directory):
            pass
        assert query(database.url, "SELECT 1") == 1

    @linux_only
    async def test_is_small_with_a_full_pool(self, database):
        async with asyncpg.create_pool(database.url, min_size=12, max_size=12):
            postmaster = psutil.Process(database.pid)
            try:
                used = sum(process.memory_full_info().pss for process in (postmaster, *postmaster.children()))
            except psutil.AccessDenied:
                pytest.skip("root may not inspect other users' processes here")
        assert used < 60_000_000


def test_stops_every_process_and_keeps_the_data(directory):
    before = set(psutil.Process().children(recursive=True))
    with EmbeddedPostgres(directory, FAST) as database:
        write_note(database.url)
        started = set(psutil.Process().children(recursive=True)) - before
        assert database.pid in {process.pid for process in started}
    assert all(map(has_ended, started))
    assert note_survived(directory)


def test_replaces_a_lost_password(directory):
    with EmbeddedPostgres(directory, FAST) as database:
        write_note(database.url)
    (directory / "password").unlink()
    assert note_survived(directory)


def test_link_in_the_temporary_folder_works_and_does_not_pile_up(directory, public_folder, monkeypatch):
    monkeypatch.setattr(postgres, "short_path", address.through_symlink)
    monkeypatch.setattr(tempfile, "tempdir", str(public_folder))
    never_closed = address.through_symlink(directory / AWKWARD / "cluster")
    never_closed.__enter__()
    with EmbeddedPostgres(directory / AWKWARD, FAST) as database:
        assert query(database.url, "SELECT 1") == 1
        assert len(list(public_folder.iterdir())) == 1
    assert not list(public_folder.iterdir())


class TestFailures:
    def test_bad_setting_gives_the_reason_and_frees_the_folder(self, directory):
        with pytest.raises(StartupError) as failure, EmbeddedPostgres(directory, {**FAST, "work_mem": "lots"}):
            pass
        assert str(failure.value) == (
            'The embedded PostgreSQL could not start: invalid value for parameter "work_mem": "lots".'
        )
        with EmbeddedPostgres(directory, FAST) as database:
            assert query(database.url, "SELECT 1") == 1

    def test_data_of_another_version_is_refused_and_kept(self, directory):
        with EmbeddedPostgres(directory, FAST) as database:
            write_note(database.url)
        (directory / "cluster/PG_VERSION").write_text("15\n")
        with pytest.raises(StartupError, match="database files are incompatible"), EmbeddedPostgres(directory):
            pass
        (directory / "cluster/PG_VERSION").write_text("18\n")
        assert note_survived(directory)

    def test_file_in_place_of_the_folder(self, directory):
        directory.touch()
        with pytest.raises(StartupError, match="File exists"), EmbeddedPostgres(directory):
            pass


class TestLog:
    def test_records_no_values(self, directory):
        with EmbeddedPostgres(directory, {**FAST, "log_statement": "all"}) as database:
            query(database.url, "SELECT $1::text AS logged", "hunter2")
            with pytest.raises(asyncpg.DataError, match="hunter2"):
                query(database.url, "SELECT $1::text::int", "hunter2")
        text = (directory / "postgres.log").read_text()
        assert "AS logged" in text
        assert "hunter2" not in text
        assert urlsplit(database.url).password not in text

    def test_is_bounded_while_the_database_runs(self, directory):
        flood = "DO $$ BEGIN FOR i IN 1..5000 LOOP RAISE LOG '% %', repeat('x', 1000), i; END LOOP; END $$"
        with EmbeddedPostgres(directory, FAST) as database:
            query(database.url, flood)
        logs = [file.read_bytes() for file in directory.glob("postgres.log*")]
        assert any(b"x 5000" in text for text in logs)
        assert sum(map(len, logs)) < 2.01 * log.MAX_BYTES


@pytest.mark.slow
class TestKills:
    def test_database_stops_when_the_server_is_killed(self, directory):
        with Server(directory.parent) as server:
            server.ready().kill_9()
            wait_until(lambda: all(map(has_ended, server.family)))
        assert not (directory / "cluster/postmaster.pid").exists(), "it did not shut down cleanly"

    def test_ctrl_c_reaches_only_the_server(self, directory):
        with Server(directory.parent) as server:
            server.ready()
            assert all(os.getpgid(process.pid) != server.pid for process in server.family)
            os.killpg(server.pid, signal.SIGINT)
            assert server.stdout.readline() == "interrupted\n"
            assert query(server.url, "SELECT 1") == 1

    def test_restarts_at_once_after_the_server_is_killed(self, directory):
        with Server(directory.parent) as server:
            write_note(server.ready().url)
            server.kill_9()
            assert note_survived(directory)

    def test_waits_for_an_old_postmaster_that_is_slow_to_stop(self, directory, monkeypatch):
        with Server(directory.parent) as server:
            write_note(server.ready().url)
            with monkeypatch.context() as patch:
                patch.setattr(leftovers, "PATIENCE_SECONDS", 0.1)
                worker = next(child for child in server.postmaster.children() if "walwriter" in child.cmdline()[0])
                worker.suspend()
                try:
                    server.kill_9()
                    with pytest.raises(StartupError, match="still using"), EmbeddedPostgres(directory):
                        pass
                finally:
                    worker.resume()
            assert note_survived(directory)

    @pytest.mark.slow
    @pytest.mark.parametrize("by", ["the next server", "its watchdog"])
    def test_an_old_postmaster_that_hangs_in_its_shutdown_is_ended(self, directory, by):
        with Server(directory.parent) as server:
            write_note(server.ready().url)
            next(child for child in server.postmaster.children() if "checkpointer" in child.cmdline()[0]).suspend()
            if by == "the next server":
                psutil.Process(os.getpgid(server.postmaster.pid)).kill()
            server.kill_9()
            if by == "its watchdog":
                wait_until(lambda: all(map(has_ended, server.family)))
            assert note_survived(directory)

    def test_restarts_after_the_watchdog_is_killed_with_the_server(self, directory):
        with Server(directory.parent) as server:
            write_note(server.ready().url)
            psutil.Process(os.getpgid(server.postmaster.pid)).kill()
            server.kill_9()
            assert not has_ended(server.postmaster)
            assert note_survived(directory)

    def test_restarts_after_the_postmaster_is_killed_during_an_endless_query(self, directory):
        endless = "DO $$ BEGIN RAISE LOG 'spinning'; LOOP END LOOP; END $$"
        with EmbeddedPostgres(directory, FAST) as database:
            write_note(database.url)
            with subprocess.Popen([binaries.installed() / "psql", "-X", database.url, "-c", endless]) as client:
                wait_until(lambda: "spinning" in (directory / "postgres.log").read_text())
                os.kill(database.pid, signal.SIGKILL)
                client.kill()
        assert note_survived(directory)

    @pytest.mark.parametrize("initdb_too", [False, True])
    def test_starts_after_a_kill_during_the_first_initdb(self, directory, initdb_too):
        with Server(directory.parent) as server:
            wait_until((directory / "cluster.draft/global/pg_control").exists)
            family = psutil.Process(server.pid).children(recursive=True)
            server.kill_9()
            for process in family if initdb_too else []:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        with EmbeddedPostgres(directory, FAST) as database:
            assert query(database.url, "SELECT current_database()") == "headcount"
        assert not (directory / "cluster.draft").exists()

    def test_pid_files_that_name_a_stranger(self, directory, tmp_path, monkeypatch):
        pid_files = [directory / "cluster" / name for name in (leftovers.PID_FILE, leftovers.SOCKET_PID_FILE)]
        with EmbeddedPostgres(directory, FAST) as database:
            write_note(database.url)
            contents = [file.read_text() for file in pid_files]

        # The most convincing stranger: another postmaster of the same user.
        with EmbeddedPostgres(tmp_path / "other", FAST) as stranger:
            for file, content in zip(pid_files, contents, strict=True):
                file.write_text(content.replace(str(database.pid), str(stranger.pid), 1))

            monkeypatch.setattr(leftovers, "PATIENCE_SECONDS", 0.1)
            with (directory / "postgres.lock").open() as still_held:
                fcntl.flock(still_held, fcntl.LOCK_EX)
                with pytest.raises(StartupError, match="still using"), EmbeddedPostgres(directory):
                    pass

            assert note_survived(directory)
            assert query(stranger.url, "SELECT 1") == 1

    def test_inherits_none_of_the_servers_descriptors(self, directory):
        with (directory.parent / "server.lock").open("w") as lock:
            os.set_inheritable(lock.fileno(), True)
            fcntl.flock(lock, fcntl.LOCK_EX)
            with EmbeddedPostgres(directory, FAST):
                lock.close()
                with Home(directory.parent).exclusive():
                    pass


@root_only
@pytest.mark.slow
class TestAsRoot:
    @pytest.fixture
    def private_installation(self, tmp_path, public_folder, monkeypatch):
        """The package in a folder that only root can enter. Gives the place for its public copy."""
        install_copy(tmp_path / "site")
        monkeypatch.syspath_prepend(tmp_path / "site")
        monkeypatch.setattr(binaries, "PUBLIC_COPIES", public_folder / "cache")
        umask = os.umask(0o077)
        yield public_folder / "cache"
        os.umask(umask)

    def test_runs_unprivileged_and_loosens_nothing(self, directory, private_installation):
        with EmbeddedPostgres(directory, FAST) as database:
            postmaster = psutil.Process(database.pid)
            assert set(postmaster.uids()) == {pwd.getpwnam("nobody").pw_uid}
            assert set(postmaster.gids()) == {PRIVATE_GROUP}
            assert Path(postmaster.cmdline()[0]).is_relative_to(private_installation)
            assert query(database.url, "SELECT to_tsvector('english', 'running')::text") == "'run':1"
        assert [(path.stat().st_uid, mode(path)) for path in (directory, directory.parent)] == [(0, 0o700)] * 2

    def test_copies_the_programs_once_and_over_an_interrupted_copy(self, directory, private_installation):
        (private_installation / "draft" / binaries.PREFIX / "bin").mkdir(parents=True)
        first = (binaries.runnable_by_anyone() / "postgres").stat()
        assert (binaries.runnable_by_anyone() / "postgres").stat() == first
        assert len(list(private_installation.iterdir())) == 1

    @pytest.mark.parametrize(("owner", "permissions"), [(12345, 0o755), (0, 0o777)])
    def test_refuses_programs_that_another_user_could_change(self, directory, private_installation, owner, permissions):
        binaries.runnable_by_anyone()
        os.chown(private_installation, owner, 0)
        private_installation.chmod(permissions)
        with pytest.raises(StartupError, match="others can write"), EmbeddedPostgres(directory):
            pass

    def test_other_processes_of_the_same_user_cannot_look_in(self, directory):
        nobody = pwd.getpwnam("nobody")
        with EmbeddedPostgres(directory, FAST) as database:

            def can_read(group):
                command = ["cat", f"/proc/{database.pid}/cwd/PG_VERSION"]
                return subprocess.run(command, user=nobody.pw_uid, group=group, extra_groups=[]).returncode == 0

            assert can_read(PRIVATE_GROUP)
            assert not can_read(nobody.pw_gid)

    def test_adopts_a_restored_copy_that_root_owns(self, directory, tmp_path):
        with EmbeddedPostgres(directory, FAST) as database:
            write_note(database.url)
        assert note_survived(shutil.copytree(directory, tmp_path / "restored"))

    def test_ordinary_user_restarts_after_a_kill(self, public_folder):
        recent = [SYSTEM_PYTHON, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]
        if not Path(SYSTEM_PYTHON).exists() or subprocess.run(recent).returncode != 0:
            pytest.skip("needs a Python 3.11 that other users can run")
        nobody = pwd.getpwnam("nobody")
        user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": [], "cwd": "/"}
        site, home = public_folder / "site", public_folder / "user" / AWKWARD
        install_copy(site)
        subprocess.run(["chmod", "-R", "a+rX", site], check=True)
        (public_folder / "user").mkdir()
        os.chown(public_folder / "user", nobody.pw_uid, nobody.pw_gid)

        def psql(url, sql):
            return subprocess.check_output([site / binaries.PREFIX / "bin/psql", "-XAt", url, "-c", sql], **user)

        with Server(home, SYSTEM_PYTHON, env={"PYTHONPATH": site}, **user) as server:
            psql(server.ready().url, "CREATE TABLE notes AS SELECT 'kept' AS note")
            server.kill_9()
        with Server(home, SYSTEM_PYTHON, env={"PYTHONPATH": site}, **user) as server:
            assert psql(server.ready().url, "SELECT note FROM notes") == b"kept\n"
