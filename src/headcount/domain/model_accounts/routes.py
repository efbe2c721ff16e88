from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page
from headcount.base.settings import Settings
from headcount.domain.model_accounts import edit, store
from headcount.domain.model_accounts.model import ModelAccount, ModelAccountPatch, NewModelAccount

route = Router("Model accounts")


@route("GET", "/companies/{companyId}/model-accounts", Who.BOARD)
async def list_model_accounts(db: Reader, query: Page) -> list[ModelAccount]:
    """The company's model accounts, by name."""
    return await store.list_all(db, query)


@route("POST", "/companies/{companyId}/model-accounts", Who.BOARD, creates=store.get)
async def create_model_account(tx: Tx, settings: Settings, body: NewModelAccount) -> ModelAccount:
    """Add a provider's address and key. An agent that names it in `modelAccountId` calls through the gateway."""
    return await edit.create(tx, settings, body)


@route("GET", "/model-accounts/{modelAccountId}", Who.BOARD)
async def get_model_account(db: Reader, model_account_id: UUID) -> ModelAccount:
    """One model account."""
    return await store.get(db, model_account_id)


@route("PATCH", "/model-accounts/{modelAccountId}", Who.BOARD)
async def update_model_account(
    tx: Tx, settings: Settings, model_account_id: UUID, body: ModelAccountPatch
) -> ModelAccount:
    """Change its name, address or key, from the next call on."""
    return await edit.update(tx, settings, model_account_id, body)


@route("DELETE", "/model-accounts/{modelAccountId}", Who.BOARD)
async def delete_model_account(tx: Tx, model_account_id: UUID) -> ModelAccount:
    """Delete a model account that no agent uses."""
    return await edit.delete(tx, model_account_id)
