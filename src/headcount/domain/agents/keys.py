"""An agent's long-lived keys."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.base.home import new_key
from headcount.base.signals import ROUNDS
from headcount.domain.activity.store import record
from headcount.domain.agents import checks, store
from headcount.domain.identity import store as identity
from headcount.domain.identity.model import IssuedKey
from headcount.domain.identity.tokens import token_hash


async def issue(tx: Tx, agent_id: UUID, name: str) -> IssuedKey:
    agent = await store.settings(tx, agent_id)
    checks.require_employed(agent)
    token = new_key()
    key = await identity.get_key(tx, await identity.add_key(tx, agent_id, name, token_hash(token)))
    record(tx, "agent.key_created", "agent", agent_id, {"name": agent.name, "keyId": key.id, "keyName": name})
    key.token = token
    return key


async def revoke(tx: Tx, agent_id: UUID, key_id: UUID) -> None:
    agent = await store.settings(tx, agent_id)
    key = await identity.revoke_key(tx, agent_id, key_id)
    record(tx, "agent.key_revoked", "agent", agent_id, {"name": agent.name, "keyId": key.id, "keyName": key.name})
    # A run that it has open is over.
    tx.notify(ROUNDS)
