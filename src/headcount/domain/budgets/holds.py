"""Sets a run's expected use aside when it starts, so that many runs cannot all start on the last of a budget."""

from collections.abc import Sequence
from datetime import date
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.domain.budgets import hold_store, store
from headcount.domain.budgets.enforce import enforce
from headcount.domain.budgets.policy_model import Budget, Metric

# For an agent that has had no run to go by: ten cents, and about as many tokens as that buys.
FIRST_GUESS: dict[Metric, int] = {"billed_cents": 100_000, "list_cents": 100_000, "tokens": 50_000}
# The gateway keeps such an agent within its budgets, so there is less reason to keep the others waiting.
GATEWAY_GUESS: dict[Metric, int] = {metric: amount // 10 for metric, amount in FIRST_GUESS.items()}


async def in_the_way(db: Reader, run_id: UUID, agent_id: UUID, issue_id: UUID) -> Budget | None:
    """A budget that a running run would come under by taking this issue, and that would not admit it."""
    budgets = await store.over(db, await hold_store.new_scopes(db, run_id, agent_id, issue_id), run_id)
    return next((each for each in budgets if each.stops and each.left <= each.held), None)


async def reserve(tx: Tx, run_id: UUID, agent_id: UUID, scopes: list[UUID], started: date) -> None:
    """For the scopes that a run gains at admission, and again with each further issue that it takes."""
    if not scopes:
        return
    await store.count_run(tx, scopes, started)
    budgets = await store.over(tx, scopes, None)
    if limiting := [each for each in budgets if each.stops and each.metric != "runs"]:
        await _hold(tx, run_id, agent_id, limiting)
    for budget in budgets:
        if budget.metric == "runs" and budget.threshold_crossed:
            await enforce(tx, budget)


async def _hold(tx: Tx, run_id: UUID, agent_id: UUID, budgets: Sequence[Budget]) -> None:
    expected = await hold_store.usual_use(tx, agent_id)
    expected = expected or (GATEWAY_GUESS if await hold_store.uses_gateway(tx, agent_id) else FIRST_GUESS)
    amounts = {each.policy_id: min(expected[each.metric], each.left - each.held) for each in budgets}
    await hold_store.insert(tx, run_id, {policy_id: amount for policy_id, amount in amounts.items() if amount > 0})
