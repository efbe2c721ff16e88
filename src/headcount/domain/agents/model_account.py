"""An agent's model account, and the bound on its spend that follows from having one or not."""

from uuid import UUID

from headcount.base.database import Reader
from headcount.base.errors import Forbidden, Unprocessable
from headcount.base.http.shapes import JsonObject
from headcount.base.references import unknown
from headcount.base.settings import Settings
from headcount.domain.agents.model import SpendBound
from headcount.domain.model_accounts import store as accounts
from headcount.domain.model_accounts.model import ModelAccount
from headcount.domain.secrets.resolve import Layer, Use, resolve
from headcount.runtimes.gateway import SETTING
from headcount.runtimes.registry import adapter_of

_FIELD = f"adapterConfig.{SETTING}"


def bound_of(adapter_type: str, adapter_config: JsonObject) -> SpendBound:
    if adapter_config.get(SETTING):
        return "ceiling"
    return "one_call" if adapter_of(adapter_type).capabilities.streams_usage else "one_run"


async def named_by(db: Reader, adapter_config: JsonObject) -> ModelAccount | None:
    account_id = adapter_config.get(SETTING)
    return await accounts.get(db, UUID(account_id)) if account_id else None


async def key_uses(db: Reader, settings: Settings, account: ModelAccount) -> tuple[Use, ...]:
    """Raises SetupError if its key cannot be had."""
    binding = {"key": {"type": "secret_ref", "secretId": str(account.secret_id)}} if account.secret_id else {}
    return (await resolve(db, settings, [Layer(f"the model account {account.name}", binding)])).uses


async def check_account(db: Reader, adapter_type: str, adapter_config: JsonObject, before: JsonObject) -> None:
    """It also puts the id into the one spelling by which an account finds its agents."""
    if not adapter_config.get(SETTING):
        return
    if db.actor.agent_id and adapter_config[SETTING] != before.get(SETTING):
        raise Forbidden(f"Only the board can hand out a model account. Leave out {_FIELD}, and ask the board for it.")
    account = await accounts.find(db, UUID(adapter_config[SETTING]))
    if account is None:
        raise unknown(_FIELD, "model account", adapter_config[SETTING])
    adapter = adapter_of(adapter_type)
    if account.provider not in adapter.capabilities.gateway_providers:
        spoken = " or ".join(adapter.capabilities.gateway_providers)
        raise Unprocessable(f"{_FIELD}: {account.name} is for {account.provider}, and {adapter.label} needs {spoken}.")
    if problem := adapter.bypasses_gateway(adapter_config, account.provider):
        raise Unprocessable(problem)
    adapter_config[SETTING] = str(account.id)
