from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import msgspec

from headcount.base.database import Reader, Tx
from headcount.integrations.portability.completion import unused_slug
from headcount.integrations.portability.held import Awaiting, Held
from headcount.integrations.portability.model import ImportResult
from headcount.integrations.portability.package import BOARD

TABLES = {"agent": "agents", "project": "projects", "routine": "routines", "task": "issues"}

_NAMED = {
    "agent": """SELECT id, name, package_notes FROM agents
        WHERE company_id = $1 AND standing <> 'terminated' ORDER BY seq""",
    "project": "SELECT id, name, package_notes FROM projects WHERE company_id = $1 ORDER BY seq",
    "goal": "SELECT id, title AS name, NULL AS package_notes FROM goals WHERE company_id = $1 ORDER BY seq",
    "routine": "SELECT id, title AS name, package_notes FROM routines WHERE company_id = $1 ORDER BY seq",
    "task": "SELECT id, title AS name, package_notes FROM issues WHERE company_id = $1 ORDER BY issue_number",
    "skill": """SELECT id, slug AS name, jsonb_build_object('slug', slug) AS package_notes FROM skills
        WHERE company_id = $1""",
}


@dataclass(frozen=True)
class Existing:
    id: UUID
    name: str


def slugs_for(rows: Iterable[Mapping[str, Any]], reserved: Iterable[str] = ()) -> dict[UUID, str]:
    """One that came in a package keeps its slug. Of the others with one name, the oldest has the plain one."""
    slugs: dict[UUID, str] = {}
    taken, rows = set(reserved), list(rows)
    for row in rows:
        if (slug := (row.get("package_notes") or {}).get("slug")) and slug not in taken:
            taken.add(slugs.setdefault(row["id"], slug))
    repeats: dict[str, int] = {}
    for row in rows:
        if row["id"] not in slugs:
            name = row.get("name") or row["title"]
            repeats[name] = repeats.get(name, 0) + 1
            taken.add(slugs.setdefault(row["id"], unused_slug(name, taken, repeats[name])))
    return slugs


async def existing(db: Reader, *, with_tasks: bool) -> dict[str, dict[str, Existing]]:
    """By the slugs that an export would give them."""
    found: dict[str, dict[str, Existing]] = {}
    for kind, sql in _NAMED.items():
        rows = await db.rows(sql, db.company_id) if with_tasks or kind != "task" else []
        slugs = slugs_for(map(dict, rows), {"agent": [BOARD], "task": found.get("routine", ())}.get(kind, ()))
        found[kind] = {slugs[row["id"]]: Existing(row["id"], row["name"]) for row in rows}
    return found


async def awaiting(db: Reader) -> list[Awaiting]:
    sql = "SELECT kind, id, name, held FROM awaiting_set_up WHERE company_id = $1 ORDER BY kind, seq"
    return [
        Awaiting(row[0], row[1], row[2], msgspec.convert(row["held"], Held))
        for row in await db.rows(sql, db.company_id)
    ]


async def hold(tx: Tx, kind: str, row_id: UUID, held: Held | None) -> None:
    await tx.execute(f"UPDATE {TABLES[kind]} SET awaits_set_up = $2 WHERE id = $1", row_id, held)


async def note(tx: Tx, table: str, row_id: UUID, notes: Mapping[str, object]) -> None:
    sql = f"UPDATE {table} SET package_notes = coalesce(package_notes, '{{}}') || $2 WHERE id = $1"
    await tx.execute(sql, row_id, notes)


async def notes_of(db: Reader, table: str, row_id: UUID) -> dict[str, Any]:
    return await db.value(f"SELECT package_notes FROM {table} WHERE id = $1", row_id) or {}


async def environment_of(db: Reader, kind: str, row_id: UUID) -> dict[str, Any]:
    """Of a project or a routine, with nothing hidden."""
    return await db.value(f"SELECT env FROM {TABLES[kind]} WHERE id = $1", row_id) or {}


async def keep_report(tx: Tx, report: ImportResult) -> None:
    await tx.insert("imports", {"id": report.id, "report": report})


async def get_report(db: Reader, import_id: UUID) -> ImportResult:
    return msgspec.convert(await db.value("SELECT report FROM imports WHERE id = $1", import_id), ImportResult)
