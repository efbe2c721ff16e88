"""Times a backup, a restore and a company's deletion at two sizes, and takes the peak memory of the commands.

scripts/setup --dev && .venv/bin/python -m bench.backups
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import asyncpg

from headcount.base.embedded.postgres import EmbeddedPostgres
from tests.support.company import Company
from tests.support.instance import Instance

SIZES = (2_000, 20_000)
EVENTS_PER_RUN = 50

# Copies of one real issue and its run. Each run is caused by the one before, as in a long chain.
_COPIES = {
    "issues": "id = ids.issue, issue_number = n + 1, identifier = 'ACM-' || n + 1",
    "runs": "id = ids.run, issue_id = ids.issue",
    "wakes": "id = gen_random_uuid(), issue_id = ids.issue, run_id = ids.run, caused_by_run_id = ids.earlier",
    "comments": "id = gen_random_uuid(), issue_id = ids.issue, created_by_run_id = ids.run",
    "cost_events": "id = gen_random_uuid(), issue_id = ids.issue, run_id = ids.run",
}


async def multiply(url, runs):
    connection = await asyncpg.connect(url)
    await connection.execute(f"""
        CREATE TEMP TABLE ids AS SELECT *, lag(run) OVER (ORDER BY n) AS earlier
        FROM (SELECT n, gen_random_uuid() AS issue, gen_random_uuid() AS run FROM generate_series(1, {runs}) n) t""")
    for table, changes in _COPIES.items():
        changed = dict(change.split(" = ") for change in changes.split(", "))
        sql = """SELECT column_name FROM information_schema.columns
            WHERE table_name = $1 AND is_generated = 'NEVER' AND is_identity = 'NO'"""
        columns = [row[0] for row in await connection.fetch(sql, table)]
        values = ", ".join(changed.get(column, f"t.{column}") for column in columns)
        await connection.execute(
            f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} FROM ids, (TABLE {table} LIMIT 1) t"
        )
    await connection.execute(f"""
        INSERT INTO run_events (company_id, run_id, seq, event_type, level, message, created_at)
        SELECT c.id, run, place, 'text', 'info', repeat(md5(random()::text), 6), now()
        FROM companies c, ids, generate_series(1, {EVENTS_PER_RUN}) place; ANALYZE""")
    size = await connection.fetchval("SELECT pg_database_size(current_database())")
    await connection.close()
    return size


def timed(*arguments, **env):
    """Seconds, and the peak resident megabytes of the largest process."""
    began = time.monotonic()
    command = [sys.executable, "-m", "headcount", *map(str, arguments)]
    child = subprocess.Popen(command, env=os.environ | env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return f"{time.monotonic() - began:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


async def measure(folder, runs):
    with EmbeddedPostgres(folder / "first") as first, EmbeddedPostgres(folder / "second") as second:
        async with Instance(folder, DATABASE_URL=first.url).running() as instance:
            acme = await Company.create(instance.board, folder)
            ada = await acme.agent("Ada")
            issue, run = await acme.issue(to=ada), await ada.next_run()
            await acme.spend(1, by=run)
            await run.update(issue, status="done", comment="Done")
            await run.finish()
            size, file = await multiply(first.url, runs), folder / "backup.tar.gz"
            print(f"{runs:,} issues and runs, {runs * EVENTS_PER_RUN:,} transcript entries: {size / 1e6:.0f} MB")
            print("  backup ", timed("backup", "--home", instance.home.path, "-o", file, DATABASE_URL=first.url))
            print(f"  file    {file.stat().st_size / 1e6:.0f} MB")
            print("  restore", timed("restore", file, "--home", folder / "restored", DATABASE_URL=second.url))
            print("  delete ", timed("company", "delete", "ACM", "--yes", "--home", instance.home.path))


if __name__ == "__main__":
    for count in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(measure(Path(scratch), count))
