"""The history of an agent's settings."""

from datetime import datetime
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import JsonObject, Page
from headcount.domain.agents import snapshots
from headcount.domain.agents.model import ConfigRevision

KEPT_REVISIONS = 200

_SELECT = """
    SELECT id, company_id, agent_id, source, rolled_back_from_revision_id, before_config, after_config,
        created_by_agent_id, created_by_user_id, created_at, coalesce(
            (SELECT name FROM users WHERE id = r.created_by_user_id),
            (SELECT name FROM agents WHERE id = r.created_by_agent_id)) AS created_by_name
    FROM agent_config_revisions r WHERE agent_id = $1"""


async def add(tx: Tx, agent_id: UUID, before: JsonObject, after: JsonObject, origin: JsonObject) -> None:
    author = {"created_by_agent_id": tx.actor.agent_id, "created_by_user_id": tx.actor.user_id}
    configs = {"agent_id": agent_id, "before_config": before, "after_config": after}
    await tx.insert("agent_config_revisions", configs | author | origin)
    sql = f"""
        DELETE FROM agent_config_revisions WHERE id IN (
            SELECT id FROM agent_config_revisions WHERE agent_id = $1 ORDER BY seq DESC OFFSET {KEPT_REVISIONS})"""
    await tx.execute(sql, agent_id)


async def with_hidden_values(db: Reader, agent_id: UUID, revision_id: UUID) -> ConfigRevision:
    if revision := await db.load(ConfigRevision, f"{_SELECT} AND id = $2", agent_id, revision_id):
        return revision
    raise NotFound(f"This agent has no revision {revision_id}.")


async def newest(db: Reader, agent_id: UUID, page: Page) -> list[ConfigRevision]:
    sql = f"{_SELECT} ORDER BY seq DESC LIMIT $2 OFFSET $3"
    return [as_shown(each) for each in await db.load_all(ConfigRevision, sql, agent_id, page.limit, page.offset)]


def as_shown(revision: ConfigRevision) -> ConfigRevision:
    before, after = revision.before_config, revision.after_config
    revision.changed_keys = [key for key in after if after[key] != before.get(key)]
    revision.changes = snapshots.differences(before, after)
    revision.before_config, revision.after_config = snapshots.redacted(before), snapshots.redacted(after)
    return revision


async def fields_changed_since(db: Reader, agent_id: UUID, moment: str) -> set[str]:
    sql = "SELECT before_config, after_config FROM agent_config_revisions WHERE agent_id = $1 AND created_at > $2"
    rows = await db.rows(sql, agent_id, datetime.fromisoformat(moment))
    return {each.field for before, after in rows for each in snapshots.differences(before, after)}
