"""Makes the secret with which an agent's requests are signed. It is kept, and bound, like any other."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Conflict
from headcount.base.http.shapes import Reply
from headcount.base.names import shorten
from headcount.base.settings import Settings
from headcount.domain.agents import store as agents
from headcount.domain.agents.config import adapter_named
from headcount.domain.agents.hidden_settings import SIGNING_SECRET
from headcount.domain.agents.model import AgentPatch
from headcount.domain.governance import staffing
from headcount.domain.secrets import edit as secrets
from headcount.domain.secrets import store as secret_store
from headcount.domain.secrets.model import NewSecret
from headcount.runtimes.http.signing import new_secret


class SigningSecret(Reply):
    secret_id: UUID
    # In this reply and never again.
    value: str


async def renew(tx: Tx, settings: Settings, agent_id: UUID) -> SigningSecret:
    agent = await agents.settings(tx, agent_id)
    if SIGNING_SECRET not in adapter_named(agent.adapter_type).config_type.__struct_encode_fields__:
        raise Conflict(f"{agent.name} uses the adapter {agent.adapter_type}, which sends no requests to sign.")
    key, value = f"signing-{agent_id}", new_secret()
    if secret_id := await secret_store.id_with_key(tx, key):
        await secrets.rotate(tx, settings, secret_id, value)
    else:
        name = f"Signing secret of {shorten(agent.name, 100)} ({agent_id.hex[:8]})"
        secret_id = (await secrets.create(tx, settings, tx.company_id, NewSecret(name, value, key))).id
    binding = {"type": "secret_ref", "secretId": str(secret_id)}
    await staffing.update(tx, agent_id, AgentPatch(adapter_config={SIGNING_SECRET: binding}))
    return SigningSecret(secret_id, value)
