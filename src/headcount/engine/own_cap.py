"""The cap that a runtime is given, so that it stops by itself even while the server is away."""

from headcount.base.database import Reader
from headcount.domain.budgets import price_store
from headcount.domain.budgets import store as budgets
from headcount.domain.budgets.policy_model import MONEY
from headcount.domain.runs.model import Run
from headcount.runtimes.contract import Billing


async def micros_left(db: Reader, run: Run) -> dict[Billing, int]:
    over = await budgets.over(db, await budgets.scopes_of(db, run.agent_id, run.issue_id, run.id), run.id)
    limiting = [each for each in over if each.stops and each.metric in MONEY]
    # A runtime counts at published prices, and would stop too soon under a company's lower ones.
    if not limiting or await price_store.count(db):
        return {}
    left: dict[Billing, int] = {"metered_api": min(each.left for each in limiting)}
    if by_list := [each.left for each in limiting if each.metric == "list_cents"]:
        left["subscription_included"] = left["unknown"] = min(by_list)
    return left
