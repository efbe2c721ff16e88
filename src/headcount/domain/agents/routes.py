from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.shapes import Input, JsonObject, Ok, Page, Reply
from headcount.base.settings import Settings
from headcount.domain.agents import config, keys, snapshots, store
from headcount.domain.agents.hidden_settings import check_bindings
from headcount.domain.agents.host_settings import host_settings
from headcount.domain.agents.model import Agent, AgentDetail, AgentFilter, OrgNode
from headcount.domain.agents.model_account import check_account
from headcount.domain.agents.readiness import try_runtime
from headcount.domain.identity import store as identity
from headcount.domain.identity.model import IssuedKey, Key, NewKey
from headcount.runtimes.contract import Capabilities, RuntimeReport
from headcount.runtimes.registry import ADAPTERS

route = Router("Agents")


@route("GET", "/companies/{companyId}/agents", Who.MEMBER)
async def list_agents(db: Reader, query: AgentFilter) -> list[Agent]:
    """The company's agents, without terminated ones unless asked."""
    return await store.search(db, query)


@route("GET", "/companies/{companyId}/org", Who.MEMBER)
async def org_chart(db: Reader) -> list[OrgNode]:
    """The whole org chart, as the agents who report to the board with everyone below them."""
    rows = await store.org_rows(db)
    nodes = {row["id"]: OrgNode(row["id"], row["name"], row["role"], row["title"], row["status"], []) for row in rows}
    roots: list[OrgNode] = []
    for row in rows:
        (nodes[row["reports_to"]].reports if row["reports_to"] else roots).append(nodes[row["id"]])
    return roots


@route("GET", "/agents/me", Who.AGENT)
async def get_own_agent(db: Reader) -> AgentDetail:
    """The calling agent, with its chain of command."""
    assert db.actor.agent_id
    return await store.get(db, db.actor.agent_id)


@route("GET", "/agents/{agentId}", Who.MEMBER)
async def get_agent(db: Reader, agent_id: UUID) -> AgentDetail:
    """One agent, with its chain of command. A colleague sees its configs as empty."""
    return await store.get(db, agent_id)


@route("POST", "/agents/{agentId}/keys", Who.BOARD, creates=identity.get_key)
async def create_key(tx: Tx, agent_id: UUID, body: NewKey) -> IssuedKey:
    """Make a long-lived key. The token is in this reply and never again, not even in a repeat."""
    return await keys.issue(tx, agent_id, body.name)


@route("GET", "/agents/{agentId}/keys", Who.BOARD, role="admin")
async def list_keys(db: Reader, agent_id: UUID, query: Page) -> list[Key]:
    """An agent's keys, without their tokens."""
    return await identity.list_keys(db, agent_id, query)


@route("DELETE", "/agents/{agentId}/keys/{keyId}", Who.BOARD)
async def revoke_key(tx: Tx, agent_id: UUID, key_id: UUID) -> Ok:
    """Revoke a key at once."""
    await keys.revoke(tx, agent_id, key_id)
    return Ok()


class AdapterInfo(Reply):
    type: str
    label: str
    capabilities: Capabilities
    config_schema: JsonObject
    # What to know before choosing it. It may be empty.
    caveat: str


class RuntimeTest(Input):
    ignored = frozenset({"agentId", "aiConnection", "environmentId", "testCredentials"})

    adapter_config: JsonObject = {}


@route("GET", "/adapters", Who.BOARD, role="person")
async def list_adapters() -> list[AdapterInfo]:
    """The kinds of runtime that an agent can use, each with the JSON Schema of its config."""
    return [
        AdapterInfo(name, adapter.label, adapter.capabilities, config.schema_of(adapter.config_type), adapter.caveat)
        for name, adapter in ADAPTERS.items()
    ]


@route("POST", "/companies/{companyId}/adapters/{adapterType}/test-environment", Who.BOARD, role="instance_owner")
async def test_adapter(
    db: Reader, write: Write, settings: Settings, adapter_type: str, body: RuntimeTest
) -> RuntimeReport:
    """Whether a runtime is installed and signed in on the server's machine, and what to do if not."""
    adapter_config = config.merge_adapter_config(adapter_type, {}, body.adapter_config, [])
    await check_bindings(db, {}, adapter_config)
    await check_account(db, adapter_type, adapter_config, {})
    return await try_runtime(db, write, settings, "this config", adapter_type, adapter_config)


@route("POST", "/agents/{agentId}/test-environment", Who.BOARD)
async def test_agent(db: Reader, write: Write, settings: Settings, agent_id: UUID) -> RuntimeReport:
    """The same test, with an agent's stored config."""
    agent = await store.settings(db, agent_id)
    if agent.standing in ("pending_approval", "terminated") and host_settings(await snapshots.take(db, agent_id)):
        db.actor.require_instance_owner("test a command that has not been approved")
    return await try_runtime(db, write, settings, f"the agent {agent.name}", agent.adapter_type, agent.adapter_config)
