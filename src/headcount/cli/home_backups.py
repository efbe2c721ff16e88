"""The part of `backup` and `restore` that works on a home and its database, with no server in between."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from headcount.base.clock import system_clock
from headcount.base.errors import StartupError
from headcount.base.home import Home
from headcount.base.settings import Settings
from headcount.cli.client.api import Json
from headcount.cli.failure import Failure
from headcount.engine.backups import direct, making, restoring
from headcount.engine.backups.model import BackupError


def can_reach_database(home: Home) -> bool:
    return direct.serves_embedded(home) or bool(Settings.from_environment(home).database_url)


def require_replaceable(output: Path) -> None:
    with _as_failure():
        making.require_replaceable(output)


def back_up(home: Home, output: Path | None, *, with_master_key: bool, with_bucket: bool) -> Json:
    order = making.Order("manual", system_clock(), output, with_master_key, with_bucket)
    with _as_failure():
        return _json(asyncio.run(direct.back_up(Settings.from_environment(home), order)))


def inspect(home: Home, file: Path, key_file: Path | None) -> Json:
    with _as_failure():
        return _json(restoring.inspect(file, Settings.from_environment(home), key_file))


def restore(home: Home, file: Path, key_file: Path | None, *, pause: bool) -> Json:
    with _as_failure():
        return _json(asyncio.run(restoring.restore(file, Settings.from_environment(home), key_file, pause=pause)))


def _json(reply: object) -> Json:
    plain: Json = msgspec.to_builtins(reply)
    return plain


@contextmanager
def _as_failure() -> Iterator[None]:
    try:
        yield
    except (BackupError, StartupError) as error:
        raise Failure(str(error)) from None
