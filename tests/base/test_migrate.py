import asyncio

import asyncpg
import pytest

from headcount.base.errors import StartupError
from headcount.base.migrate import Migration, bundled_migrations, migrate

NEXT = Migration("9999_next.sql", "CREATE TABLE added (id integer)")


async def ask(url, sql):
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetch(sql)
    finally:
        await connection.close()


async def test_three_servers_booting_on_an_empty_database_migrate_it_once(unmigrated_database_url):
    applied = await asyncio.gather(*(migrate(unmigrated_database_url, bundled_migrations()) for _ in range(3)))
    assert sorted(applied) == [[], [], [migration.name for migration in bundled_migrations()]]


async def test_three_servers_booting_on_an_old_schema_migrate_it_once(database_url):
    applied = await asyncio.gather(*(migrate(database_url, [*bundled_migrations(), NEXT]) for _ in range(3)))
    assert sorted(applied) == [[], [], [NEXT.name]]


async def test_a_failed_migration_leaves_the_database_as_it_was(database_url):
    with pytest.raises(StartupError, match="unchanged"):
        await migrate(database_url, [*bundled_migrations(), NEXT, Migration("9999_then.sql", "SELECT 1 / 0")])
    assert await migrate(database_url, [*bundled_migrations(), NEXT]) == [NEXT.name]


async def test_an_edited_migration_or_a_newer_database_is_refused(database_url):
    await migrate(database_url, [*bundled_migrations(), NEXT])
    with pytest.raises(StartupError, match="differs"):
        await migrate(database_url, [*bundled_migrations(), Migration(NEXT.name, "SELECT 1")])
    with pytest.raises(StartupError, match="newer than this program"):
        await migrate(database_url, bundled_migrations())


async def test_every_reference_between_company_tables_includes_the_company(database_url):
    loose = await ask(
        database_url,
        """SELECT conname FROM pg_constraint
        WHERE contype = 'f' AND confrelid::regclass::text NOT IN ('companies', 'users')
            AND conrelid::regclass::text NOT IN ('sign_in_links', 'browser_sessions', 'secret_versions', 'leftovers')
            AND pg_get_constraintdef(oid) NOT LIKE 'FOREIGN KEY (company_id, %'""",
    )
    assert loose == []
    without_company = await ask(
        database_url,
        """SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'
        EXCEPT SELECT table_name FROM information_schema.columns WHERE column_name = 'company_id'""",
    )
    assert {row[0] for row in without_company} == {
        "companies",
        "users",
        "schema_migrations",
        "sign_in_links",
        "browser_sessions",
        "password_resets",
        "password_attempts",
        "workers",
        # A secret may be the instance's, and one master key seals them all.
        "secret_versions",
        "secrets_revision",
        "instance",
        "hosts",
        "account_holds",
        "set_aside",
        "leftovers",
    }


@pytest.mark.parametrize("sql", ["UPDATE {} SET created_at = now()", "DELETE FROM {}", "TRUNCATE {}"])
@pytest.mark.parametrize("table", ["activity", "cost_events"])
async def test_the_log_and_the_ledger_are_append_only(database_url, table, sql):
    with pytest.raises(asyncpg.RaiseError, match="append-only"):
        await ask(database_url, sql.format(table))
