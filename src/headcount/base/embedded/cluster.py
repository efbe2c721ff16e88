"""The database's files: created completely or not at all, with a generated password."""

import os
import secrets
import shutil
from pathlib import Path

from headcount.base.embedded.files import opened, sync
from headcount.base.embedded.launcher import Launcher

NAME = "headcount"  # of both the superuser and the database

_INITDB_OPTIONS = (
    f"--username={NAME}",
    "--encoding=UTF8",
    # The builtin provider knows the case of every letter, and no upgrade of the system reorders its indexes.
    "--locale=C",
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
    "--auth-local=scram-sha-256",
    "--auth-host=reject",
)
# A script holds the password, so no setting may get its statements logged.
_SCRIPT_OPTIONS = ("--exit_on_error=on", "--log_min_messages=fatal")


def ensure_cluster(cluster: Path, launcher: Launcher, options: list[str]) -> str:
    """Create whatever is missing, and return the superuser's password."""
    password_file = cluster.with_name("password")

    def execute(folder: Path, script: str) -> None:
        launcher.run("postgres", "--single", *options, *_SCRIPT_OPTIONS, "postgres", cluster=folder, script=script)

    if not cluster.exists():
        password_file.unlink(missing_ok=True)
        draft = cluster.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        no_sync = ["--no-sync"] if "--fsync=off" in options else []
        launcher.run("initdb", *_INITDB_OPTIONS, *no_sync, cluster=draft)
        execute(draft, f"CREATE DATABASE {NAME}\n")
        _publish(draft, cluster)

    if not password_file.exists():
        password = secrets.token_hex(24)
        # Stretching adds nothing to a random password, and the client would repeat it on every connection.
        execute(cluster, f"SET scram_iterations = 1\nALTER ROLE {NAME} PASSWORD '{password}'\n")
        draft = password_file.with_suffix(".draft")
        with opened(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) as file:
            os.write(file, f"{password}\n".encode())
        _publish(draft, password_file)

    return password_file.read_text().strip()


def _publish(draft: Path, final: Path) -> None:
    sync(draft)
    draft.rename(final)
    sync(final.parent)
