import asyncio
from uuid import UUID

from headcount.base.database import Reader
from headcount.base.http.routing import Router, Who
from headcount.base.settings import Settings
from headcount.domain.model_accounts import pass_store
from headcount.integrations.gateway.refusal import Refusal
from headcount.integrations.gateway.upstream import BROKEN, NOT_SENT, Upstream, unreachable
from headcount.runtimes.contract import Check
from headcount.runtimes.http import addresses

route = Router("Model accounts")

_PATIENCE_SEC = 15


@route("POST", "/model-accounts/{modelAccountId}/test", Who.BOARD)
async def test_model_account(db: Reader, settings: Settings, model_account_id: UUID) -> Check:
    """Ask the provider for its list of models, which is free and shows whether it takes the key."""
    to, upstream = await pass_store.destination_of(db, settings, model_account_id), Upstream(settings.private_networks)
    path = "/v1beta/models" if to.provider == "google" else "/v1/models"
    try:
        async with asyncio.timeout(_PATIENCE_SEC), upstream.open(to, "GET", path, "", {}, b"") as reply:
            status = reply.status
    except Refusal as refusal:
        return Check(refusal.reason, "error", str(refusal))
    except (*NOT_SENT, *BROKEN, addresses.Refused) as error:
        return Check((failure := unreachable(to, error)).reason, "error", str(failure))
    finally:
        await upstream.close()
    if status == 200:
        return Check("reached", "info", "The provider answered with its list of models.")
    # Google answers a wrong key with a 400.
    if status in (401, 403) or (to.provider, status) == ("google", 400):
        if not to.key:
            return Check("key_needed", "error", f"The provider asks for a key ({status}).", "Give the account one.")
        return Check("key_refused", "error", f"The provider refused the key ({status}).", "Check the secret's value.")
    hint = "Check the base URL. A server that does not list its models may still work."
    return Check("unexpected_answer", "warn", f"Asked for its list of models, the provider answered {status}.", hint)
