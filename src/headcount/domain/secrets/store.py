"""What is known about secrets apart from their values. A company of None is the instance."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import JsonObject, Page
from headcount.domain.secrets.model import Binding, Secret, SecretStatus


def _select(bindings: str) -> str:
    return f"""
        SELECT s.id, s.company_id, s.key, s.name, s.description, s.status, s.latest_version, s.created_by_user_id,
            s.created_at, s.updated_at, v.key_lost AS value_lost, v.created_at AS last_rotated_at,
            CASE WHEN s.company_id IS NULL THEN 'instance' ELSE 'company' END AS scope,
            coalesce(bound.count, 0) AS binding_count,
            (SELECT created_at FROM activity WHERE entity_id = s.id AND action = 'secret.used'
                ORDER BY seq DESC LIMIT 1) AS last_resolved_at
        FROM secrets s JOIN secret_versions v ON v.secret_id = s.id AND v.version = s.latest_version
        LEFT JOIN (SELECT secret_id, count(*) FROM secret_bindings WHERE {bindings} GROUP BY secret_id) bound
            ON bound.secret_id = s.id"""


async def get(db: Reader, secret_id: UUID) -> Secret:
    if secret := await db.load(Secret, f"{_select('secret_id = $1')} WHERE s.id = $1", secret_id):
        return secret
    raise NotFound(f"There is no secret {secret_id}.")


async def list_all(db: Reader, company_id: UUID | None, page: Page, *, include_instance: bool = False) -> list[Secret]:
    # The instance's secrets may be bound in any company.
    bindings = "company_id = $1" if company_id and not include_instance else "true"
    owner = "s.company_id = $1" + (" OR s.company_id IS NULL" if include_instance or not company_id else "")
    sql = f"{_select(bindings)} WHERE {owner} ORDER BY lower(s.name), s.id LIMIT $2 OFFSET $3"
    return await db.load_all(Secret, sql, company_id, page.limit, page.offset)


async def names_and_keys(db: Reader, company_id: UUID | None, other_than: UUID | None) -> list[tuple[str, str]]:
    sql = "SELECT name, key FROM secrets WHERE company_id IS NOT DISTINCT FROM $1 AND id IS DISTINCT FROM $2"
    return [(row[0], row[1]) for row in await db.rows(sql, company_id, other_than)]


async def id_with_key(db: Reader, key: str) -> UUID | None:
    secret_id: UUID | None = await db.value(
        "SELECT id FROM secrets WHERE company_id = $1 AND key = $2", db.company_id, key
    )
    return secret_id


async def bindings(db: Reader, secret_id: UUID, page: Page) -> list[Binding]:
    sql = """
        SELECT company_id, companies.name AS company_name, target_type, target_id, variable, version_selector,
            json_build_object('type', target_type, 'id', target_id, 'label', target_name) AS target,
            config_path
        FROM secret_bindings JOIN companies ON companies.id = company_id WHERE secret_id = $1
        ORDER BY companies.seq, target_type, target_name, variable LIMIT $2 OFFSET $3"""
    return await db.load_all(Binding, sql, secret_id, page.limit, page.offset)


@dataclass(frozen=True)
class Bindable:
    id: UUID
    name: str
    status: SecretStatus
    latest_version: int
    versions: list[int]


async def bindable(db: Reader, ids: Collection[UUID]) -> dict[UUID, Bindable]:
    """Those of `ids` that are this company's or the instance's."""
    sql = """
        SELECT id, name, status, latest_version,
            ARRAY(SELECT version FROM secret_versions WHERE secret_id = id) AS versions
        FROM secrets WHERE id = ANY($2) AND (company_id = $1 OR company_id IS NULL)"""
    return {secret.id: secret for secret in await db.load_all(Bindable, sql, db.company_id, ids)}


async def used_by_run(db: Reader, run_id: UUID) -> set[UUID]:
    return set(await db.column("SELECT entity_id FROM activity WHERE run_id = $1 AND action = 'secret.used'", run_id))


async def project_variables(db: Reader, project_id: UUID) -> tuple[str, JsonObject]:
    """The project's name, and its environment as stored."""
    if row := await db.row(
        "SELECT name, env FROM projects WHERE company_id = $1 AND id = $2", db.company_id, project_id
    ):
        return row[0], row[1]
    raise NotFound(f"There is no project {project_id}.")


async def variables_of_issue(db: Reader, issue_id: UUID, agent_id: UUID) -> list[tuple[str, JsonObject]]:
    """Each environment and its owner: the project's, then the routine's, which is only for its assignee."""
    sql = """
        SELECT 1, 'the project ' || p.name, p.env FROM issues i JOIN projects p ON p.id = project_id WHERE i.id = $1
        UNION ALL SELECT 2, 'the routine ' || title, env FROM routine_environments WHERE issue_id = $1 AND agent_id = $2
        ORDER BY 1"""
    return [(owner, env) for _, owner, env in await db.rows(sql, issue_id, agent_id)]


async def insert(
    tx: Tx, secret_id: UUID, company_id: UUID | None, name: str, key: str, description: str | None
) -> None:
    sql = """
        INSERT INTO secrets (id, company_id, name, key, description, latest_version, created_by_user_id, created_at,
            updated_at) VALUES ($1, $2, $3, $4, $5, 1, $6, $7, $7)"""
    await tx.execute(sql, secret_id, company_id, name, key, description, tx.actor.user_id, tx.now)


async def leave_unmasked(tx: Tx, secret_id: UUID) -> None:
    await tx.execute("UPDATE secrets SET is_masked = false WHERE id = $1", secret_id)


async def update(tx: Tx, secret_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("secrets", secret_id, values)


async def delete(tx: Tx, secret_id: UUID) -> None:
    await tx.execute("DELETE FROM secrets WHERE id = $1", secret_id)


async def any_of_instance(db: Reader, secret_ids: Iterable[UUID]) -> bool:
    return bool(await db.value("SELECT true FROM secrets WHERE id = ANY($1) AND company_id IS NULL", list(secret_ids)))
