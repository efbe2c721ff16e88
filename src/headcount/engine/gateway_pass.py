"""Points a run whose agent has a model account at the gateway."""

from dataclasses import replace
from typing import Any

import msgspec

from headcount.base.http.shapes import JsonObject
from headcount.domain.agents import model_account
from headcount.domain.identity.tokens import token_hash
from headcount.domain.model_accounts import pass_store
from headcount.domain.secrets.resolve import record_uses
from headcount.engine.admit import Admitted
from headcount.engine.bindings import actor_of
from headcount.engine.workplace import Workplace
from headcount.runtimes.contract import Adapter, Invocation, SetupError
from headcount.runtimes.gateway import RIVAL_VARIABLES, Gateway


async def issue_pass(place: Workplace, admitted: Admitted, adapter: Adapter[Any], config: JsonObject) -> Gateway | None:
    """Raises SetupError if its calls could not get through."""
    run, db = admitted.run, place.database.lookup(admitted.run.company_id)
    if (account := await model_account.named_by(db, config)) is None:
        return None
    if problem := adapter.bypasses_gateway(config, account.provider):
        raise SetupError(problem)
    uses = await model_account.key_uses(db, place.settings, account)
    async with place.database.transaction(run.company_id, actor_of(run)) as tx:
        await record_uses(tx, uses, purpose="gateway")
        await pass_store.issue(tx, run.id, token_hash(admitted.token), account)
    return Gateway(account.provider, place.api_url, admitted.token)


def through(gateway: Gateway, invocation: Invocation[Any]) -> Invocation[Any]:
    left_out = {*RIVAL_VARIABLES[gateway.provider], *gateway.variables}
    own = {name: value for name, value in invocation.config.env.items() if name not in left_out}
    config = msgspec.structs.replace(invocation.config, env=own)
    return replace(invocation, gateway=gateway, config=config, env={**invocation.env, **gateway.variables})
