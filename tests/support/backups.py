"""Restoring into a second home and database, and taking archives apart."""

import io
import tarfile
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import asyncpg
import httpx

from headcount.base.catalogue import TABLES
from headcount.base.migrate import bundled_migrations, migrate
from headcount.server.serve import Server, running_server
from tests.support.api import Api


@dataclass
class Running:
    server: Server
    board: Api


@asynccontextmanager
async def serving(settings, clock):
    async with (
        running_server(settings, clock) as server,
        httpx.AsyncClient(base_url=server.url, timeout=60, trust_env=False, verify=False) as http,
    ):
        yield Running(server, Api(http, settings.home.owner_token()))


async def back_up(board, **options):
    return Path((await board.post("/instance/backups", **options))["path"])


async def failures(board):
    return [each for each in (await board.get("/instance/doctor"))["findings"] if each["level"] == "fail"]


@asynccontextmanager
async def connected(url):
    connection = await asyncpg.connect(url)
    try:
        yield connection
    finally:
        await connection.close()


async def rows_by_table(url, where="true"):
    """Every row as text, sorted. `where` may use the row as `t`."""
    async with connected(url) as connection, connection.transaction(isolation="repeatable_read"):
        sql = "SELECT array(SELECT t::text FROM {} t WHERE {} ORDER BY 1)"
        return {
            table["name"]: await connection.fetchval(sql.format(table["name"], where))
            for table in await connection.fetch(TABLES)
        }


async def with_old_schema(url):
    """As the first version with budgets left it, with one company. Gives how many migrations it has."""
    await migrate(url, bundled_migrations()[:12])
    async with connected(url) as connection:
        await connection.execute("""INSERT INTO companies (id, name, issue_prefix, created_at, updated_at)
            VALUES (gen_random_uuid(), 'Elder', 'ELD', now(), now())""")
    return 12


def contents_of(archive):
    """As any tar program sees it. A folder or a link has None."""
    with tarfile.open(archive) as tar:
        return {each.name: tar.extractfile(each).read() if each.isreg() else None for each in tar}


def repacked(archive, target, changes=None, extra=()):
    """`changes` replaces entries by name, or with None drops them. `extra` TarInfos come before the last one."""
    changes = changes or {}
    with tarfile.open(archive) as old, tarfile.open(target, "w:gz") as new:
        for each in old:
            for added in extra if each.name == "closing.json" else ():
                new.addfile(added, io.BytesIO())
            content = changes.get(each.name, old.extractfile(each).read() if each.isreg() else b"")
            if content is not None:
                each.size = len(content)
                new.addfile(each, io.BytesIO(content))
    return target
