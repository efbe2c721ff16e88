from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.base.references import unknown
from headcount.base.settings import Settings
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.model_accounts import store
from headcount.domain.model_accounts.model import (
    MAX_ACCOUNTS,
    OWN_URLS,
    ModelAccount,
    ModelAccountPatch,
    NewModelAccount,
)
from headcount.domain.secrets import store as secrets
from headcount.domain.secrets.variables import require_may_bind
from headcount.runtimes.gateway import Provider
from headcount.runtimes.http import addresses

_USERS_NAMED = 5


async def create(tx: Tx, settings: Settings, new: NewModelAccount) -> ModelAccount:
    provider: Provider = "google" if new.provider == "gemini" else new.provider
    values = new.given() | {"provider": provider, "base_url": new.base_url or OWN_URLS[provider]}
    await _check(tx, settings, None, values)
    return _recorded(tx, "created", await store.get(tx, await store.insert(tx, values)))


async def update(tx: Tx, settings: Settings, account_id: UUID, patch: ModelAccountPatch) -> ModelAccount:
    """It holds from the next call on, also for runs that are under way."""
    before, given = await store.get(tx, account_id), patch.given()
    if "base_url" in given:
        given["base_url"] = given["base_url"] or OWN_URLS[before.provider]
    if not (values := differing(before, given)):
        return before
    # Even a provider's own address is not the one that the secret was bound for.
    if "base_url" in values and (kept := values.get("secret_id", before.secret_id)):
        await require_may_bind(tx, [kept])
    await _check(tx, settings, account_id, values)
    await store.update(tx, account_id, values)
    return _recorded(tx, "updated", await store.get(tx, account_id), changes=describe_changes(before, values))


async def delete(tx: Tx, account_id: UUID) -> ModelAccount:
    account = await store.get(tx, account_id)
    if users := await store.names_of_users(tx, account_id, _USERS_NAMED):
        more = f" and {account.agent_count - len(users)} more" if account.agent_count > len(users) else ""
        raise Conflict(f"{account.name} is used by {', '.join(users)}{more}. Take it from them first.", code="in_use")
    await store.delete(tx, account_id)
    return _recorded(tx, "deleted", account)


async def _check(tx: Tx, settings: Settings, account_id: UUID | None, values: Mapping[str, Any]) -> None:
    others = await store.names(tx, account_id)
    if len(others) >= MAX_ACCOUNTS:
        raise Unprocessable(f"A company can have at most {MAX_ACCOUNTS} model accounts.")
    if values.get("name", "").casefold() in map(str.casefold, others):
        raise Conflict(f"There is already a model account called {values['name']}.", code="name_taken")
    if (secret_id := values.get("secret_id")) and not await secrets.bindable(tx, [secret_id]):
        raise unknown("secretId", "secret", secret_id)
    if secret_id:
        await require_may_bind(tx, [secret_id])
    if values.get("base_url") not in (None, *OWN_URLS.values()):
        # The server calls it from inside its own network, and agents run the commands that it answers with.
        tx.actor.require_instance_owner("give a model account an address of its own")
    # A name is judged by what it resolves to when a call is made.
    with suppress(ValueError):
        host = str(ip_address(urlsplit(values.get("base_url", "")).hostname or ""))
        try:
            addresses.require_allowed(host, [host], settings.private_networks)
        except addresses.Refused as refusal:
            raise Unprocessable(f"baseUrl: {refusal}", code="address_refused") from None


def _recorded(tx: Tx, what: str, account: ModelAccount, **details: object) -> ModelAccount:
    details |= {"name": account.name, "provider": account.provider}
    record(tx, f"model_account.{what}", "model_account", account.id, details)
    return account
