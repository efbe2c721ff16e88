"""Bindings, and a search for a value everywhere that it could have been kept."""

import base64
import os

HIDDEN = {"type": "plain", "value": "***REDACTED***"}


def bound_to(secret, version="latest"):
    return {"type": "secret_ref", "secretId": secret["id"], "version": version}


async def store_secret(company, name, value, **fields):
    return await company.board.post(f"{company.path}/secrets", name=name, value=value, **fields)


async def places_holding(value, server, home):
    """The tables, and the files of the home, that have the value in the clear."""
    db = server.database.reader()
    spellings = [value, value.encode().hex(), base64.b64encode(value.encode()).decode()]
    found = []
    for table in await db.column("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'"):
        content = await db.value(f"SELECT coalesce(string_agg(t::text, ''), '') FROM {table} t")
        found += [table] * any(spelling in content for spelling in spellings)
    for folder, _, names in os.walk(home.path):
        files = (file for name in names if (file := home.path / folder / name).is_file())
        found += [str(file) for file in files if value.encode() in file.read_bytes()]
    return found
