"""Which skills an agent has."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.base.names import url_key
from headcount.base.references import unknown
from headcount.domain.activity.store import record
from headcount.domain.skills import built_in, store
from headcount.domain.skills.bundles import BUILT_IN
from headcount.domain.skills.model import MAX_SKILLS_PER_AGENT, AgentSkills, AttachedSkill, SkillSync, key_of
from headcount.runtimes.registry import adapter_of

# Skills that ship with Paperclip and teach its API, as our built-in one teaches ours.
_PAPERCLIPS_OWN = "paperclipai/paperclip/"


async def skills_of(db: Reader, agent_id: UUID, warnings: Sequence[str] = ()) -> AgentSkills:
    agent = await store.holder(db, agent_id)
    can = adapter_of(agent.adapter_type).capabilities
    entries = [
        AttachedSkill(each.id, key_of(db.company_id, each.slug), each.slug, each.name, each.description, False)
        for each in await store.attached_to(db, agent_id)
    ]
    desired = [entry.key for entry in entries]
    if can.coding:
        ours = await built_in.skill(db.company_id)
        entries.insert(0, AttachedSkill(ours.id, ours.key, ours.slug, ours.name, ours.description, True))
    mode: Literal["ephemeral", "unsupported"] = "ephemeral" if can.takes_skills else "unsupported"
    return AgentSkills(agent.adapter_type, can.takes_skills, mode, desired, entries, list(warnings))


async def sync(tx: Tx, agent_id: UUID, change: SkillSync) -> AgentSkills:
    """It applies from the agent's next run. The caller decides who may do this."""
    agent = await store.holder(tx, agent_id)
    if agent.standing == "terminated":
        raise Conflict(f"{agent.name} was terminated.", code="agent_stopped", details={"reason": "terminated"})
    warnings: list[str] = []
    named = await _resolve(tx, change.desired_skills, warnings)
    before = {each.id: each.slug for each in await store.attached_to(tx, agent_id)}
    remaining = {skill_id: slug for skill_id, slug in before.items() if skill_id not in named}
    after = {"add": before | named, "remove": remaining, "replace": named}[change.mode]
    if len(after) > MAX_SKILLS_PER_AGENT:
        raise Unprocessable(f"An agent may have at most {MAX_SKILLS_PER_AGENT} skills.")
    if after != before:
        await store.set_attached(tx, agent_id, list(after))
        added, removed = set(after.values()) - set(before.values()), set(before.values()) - set(after.values())
        details = {"name": agent.name, "added": sorted(added), "removed": sorted(removed)}
        record(tx, "agent.skills_changed", "agent", agent_id, details)
    return await skills_of(tx, agent_id, warnings)


async def _resolve(db: Reader, names: Sequence[str], warnings: list[str]) -> dict[UUID, str]:
    slugs = {name: url_key(name.removeprefix(key_of(db.company_id, ""))) for name in names}
    ids = {}
    for name in names:
        with suppress(ValueError):
            ids[name] = UUID(name)
    by_slug = await store.by_slug(db, slugs.values(), ids.values())
    by_id = {skill.id: skill for skill in by_slug.values()}
    found = {}
    for name, slug in slugs.items():
        if skill := (name in ids and by_id.get(ids[name])) or by_slug.get(slug):
            found[skill.id] = skill.slug
        elif slug == BUILT_IN or ids.get(name) == built_in.id_in(db.company_id) or name.startswith(_PAPERCLIPS_OWN):
            warnings.append(f"{name} is ignored: every coding agent has the built-in skill.")
        else:
            raise unknown("desiredSkills", "skill", name)
    return found
