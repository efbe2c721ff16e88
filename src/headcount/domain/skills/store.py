from collections.abc import Collection, Mapping
from dataclasses import dataclass
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.domain.skills.files import ENTRY, File, Files
from headcount.domain.skills.model import ImportedSkill, Skill, SkillDetail, SkillImport, SkippedPath, SourceType

_USERS = "agent_skills u JOIN agents a ON a.id = u.agent_id WHERE u.skill_id = s.id AND a.standing <> 'terminated'"
_COLUMNS = f"""
    id, company_id, slug, name, description, source_type, source_locator, source_ref, source_path, source_commit,
    coalesce(digest <> imported_digest, false) AS edited, created_at, updated_at,
    (SELECT json_agg(json_build_object('path', path, 'size', octet_length(content), 'executable', executable)
        ORDER BY path <> '{ENTRY}', path COLLATE "C") FROM skill_files WHERE skill_id = s.id) AS file_inventory,
    (SELECT count(*) FROM {_USERS}) AS attached_agent_count"""


@dataclass(frozen=True)
class Known:
    """What rules need of a skill."""

    id: UUID
    slug: str
    name: str
    description: str
    source_type: SourceType
    source_locator: str | None
    source_ref: str | None
    source_path: str | None
    source_commit: str | None
    digest: str
    imported_digest: str | None


_KNOWN = f"SELECT {', '.join(Known.__annotations__)} FROM skills"


@dataclass(frozen=True)
class Holder:
    name: str
    adapter_type: str
    standing: str


def no_such(skill_id: UUID) -> NotFound:
    return NotFound(f"There is no skill {skill_id}.")


async def get(db: Reader, skill_id: UUID) -> SkillDetail:
    sql = f"""
        SELECT {_COLUMNS},
            (SELECT content FROM skill_files WHERE skill_id = s.id AND path = '{ENTRY}') AS markdown,
            (SELECT coalesce(json_agg(used), '[]') FROM (
                SELECT a.id, a.name FROM {_USERS} ORDER BY a.name LIMIT 1000) used) AS used_by_agents
        FROM skills s WHERE company_id = $1 AND id = $2"""
    if row := await db.row(sql, db.company_id, skill_id):
        return SkillDetail(**{**dict(row), "markdown": row["markdown"].decode()})
    raise no_such(skill_id)


async def list_all(db: Reader, limit: int, offset: int) -> list[Skill]:
    sql = f"SELECT {_COLUMNS} FROM (SELECT * FROM skills WHERE company_id = $1 ORDER BY slug LIMIT $2 OFFSET $3) s"
    return await db.load_all(Skill, f"{sql} ORDER BY slug", db.company_id, limit, offset)


async def by_slug(db: Reader, slugs: Collection[str], ids: Collection[UUID] = ()) -> dict[str, Known]:
    sql = f"{_KNOWN} WHERE company_id = $1 AND (slug = ANY($2) OR id = ANY($3))"
    return {each.slug: each for each in await db.load_all(Known, sql, db.company_id, list(slugs), list(ids))}


async def count(db: Reader) -> int:
    return int(await db.value("SELECT count(*) FROM skills WHERE company_id = $1", db.company_id))


async def files_of(db: Reader, skill_id: UUID, only: str | None = None) -> dict[str, File]:
    sql = """
        SELECT path, content, executable FROM skill_files
        WHERE company_id = $1 AND skill_id = $2 AND ($3::text IS NULL OR path = $3)"""
    rows = await db.rows(sql, db.company_id, skill_id, only)
    return {row["path"]: File(row["content"], row["executable"]) for row in rows}


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("skills", {**values, "updated_at": tx.now})


async def update(tx: Tx, skill_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("skills", skill_id, values)


async def set_files(tx: Tx, skill_id: UUID, files: Files) -> None:
    """Only those that differ are sent and written."""
    rows = await tx.rows("SELECT path, digest, executable FROM skill_files WHERE skill_id = $1", skill_id)
    stored = {row["path"]: (row["digest"], row["executable"]) for row in rows}
    new = {path: file for path, file in files.items() if stored.get(path) != (file.digest, file.executable)}
    if stale := [path for path in stored if path in new or path not in files]:
        await tx.execute("DELETE FROM skill_files WHERE skill_id = $1 AND path = ANY($2)", skill_id, stale)
    sql = """
        INSERT INTO skill_files (company_id, skill_id, path, content, executable, digest)
        SELECT $1, $2, * FROM unnest($3::text[], $4::bytea[], $5::boolean[], $6::text[])"""
    columns = ([getattr(file, name) for file in new.values()] for name in ("content", "executable", "digest"))
    await tx.execute(sql, tx.company_id, skill_id, list(new), *columns)


async def delete(tx: Tx, skill_id: UUID) -> None:
    await tx.execute("DELETE FROM skills WHERE id = $1", skill_id)


async def holder(db: Reader, agent_id: UUID) -> Holder:
    sql = "SELECT name, adapter_type, standing FROM agents WHERE company_id = $1 AND id = $2"
    if agent := await db.load(Holder, sql, db.company_id, agent_id):
        return agent
    raise NotFound(f"There is no agent {agent_id}.")


async def attached_to(db: Reader, agent_id: UUID) -> list[Known]:
    sql = f"{_KNOWN} JOIN agent_skills ON skill_id = id WHERE agent_id = $1 ORDER BY slug"
    return await db.load_all(Known, sql, agent_id)


async def set_attached(tx: Tx, agent_id: UUID, skill_ids: list[UUID]) -> None:
    await tx.execute("DELETE FROM agent_skills WHERE agent_id = $1 AND skill_id <> ALL($2)", agent_id, skill_ids)
    sql = """
        INSERT INTO agent_skills (company_id, agent_id, skill_id) SELECT $1, $2, unnest($3::uuid[])
        ON CONFLICT DO NOTHING"""
    await tx.execute(sql, tx.company_id, agent_id, skill_ids)


async def insert_import(tx: Tx, skills: list[ImportedSkill], skipped: list[SkippedPath]) -> SkillImport:
    return SkillImport(await tx.insert("skill_imports", {"skills": skills, "skipped": skipped}), skills, skipped)


async def get_import(db: Reader, import_id: UUID) -> SkillImport:
    sql = "SELECT id, skills, skipped FROM skill_imports WHERE company_id = $1 AND id = $2"
    if report := await db.load(SkillImport, sql, db.company_id, import_id):
        return report
    raise NotFound(f"There is no import {import_id}.")
