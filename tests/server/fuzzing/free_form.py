"""Fields that the document calls any object, and that have a type all the same, which another field may choose."""

from functools import cache

import msgspec
import schemathesis

from headcount.domain.agents.model import AgentPatch, CheapProfile, Heartbeat, NewAgent, PermissionsPatch, RuntimeConfig
from headcount.domain.governance.agent_changes import AgentChange, OrgChange
from headcount.domain.governance.budget_requests import BudgetRequest
from headcount.domain.interactions.payloads import SHAPES
from headcount.domain.secrets.variables import SecretRef
from headcount.runtimes.registry import ADAPTERS
from tests.server.fuzzing.generation import generated, some_of

_APPROVALS = {
    "hire_agent": NewAgent,
    "change_org": OrgChange,
    "change_agent": AgentChange,
    "budget_override_required": BudgetRequest,
}


def filled(shape, chance):
    """Some such fields for a body of this type, or None if it has none."""
    fields = shape.__struct_encode_fields__

    def one(kind):
        return chance.choice(_bodies_of(kind))

    def few(kind):
        return some_of(one(kind), chance)

    def environment():
        return {"NAME": chance.choice([one(SecretRef), {"type": "plain", "value": "x"}, "x", None])}

    if shape.__name__ == "NewInteraction":
        kind = chance.choice(list(SHAPES))
        return {"kind": kind, "payload": one(SHAPES[kind])}
    if shape.__name__ == "NewApproval":
        kind = chance.choice(list(_APPROVALS))
        known = {
            "hire_agent": {"name": "Hopeful"} | filled(NewAgent, chance),
            "change_agent": {"changes": few(AgentPatch) | filled(AgentPatch, chance)},
        }
        return {"type": kind, "payload": chance.choice([one, few])(_APPROVALS[kind]) | known.get(kind, {})}
    if "adapterType" in fields and "adapterConfig" in fields:
        name = chance.choice(list(ADAPTERS))
        config_type = ADAPTERS[name].config_type
        # In place of the adapter's usual program or address. `cases.py` makes these harmless.
        reach = {key: "given" for key in ("command", "url") if key in config_type.__struct_encode_fields__}
        runtime = [few(RuntimeConfig), {"heartbeat": few(Heartbeat)}, {"modelProfiles": {"cheap": few(CheapProfile)}}]
        return {"adapterType": name, "adapterConfig": few(config_type) | reach} | chance.choice(
            [{}, {"runtimeConfig": chance.choice(runtime)}, {"permissions": few(PermissionsPatch)}]
        )
    if "adapterConfig" in fields:
        return {"adapterConfig": few(ADAPTERS["process"].config_type) | {"env": environment()}}
    return {"env": environment()} if "env" in fields else None


@cache
def _bodies_of(kind):
    (schema,), components = msgspec.json.schema_components([kind], ref_template="#/components/schemas/{name}")
    operation = {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
    document = {"openapi": "3.1.0", "paths": {"/": {"post": operation}}, "components": {"schemas": components}}
    bodies = (case.body for case in generated(schemathesis.openapi.from_dict(document)["/"]["POST"]))
    return [body for body in bodies if isinstance(body, dict)]
