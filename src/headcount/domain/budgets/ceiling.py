"""Makes a budget a ceiling: a model call goes ahead only if its worst case fits beside all others in flight."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.domain.budgets import call_store, store
from headcount.domain.budgets.call_store import Reservation
from headcount.domain.budgets.enforce import declare_spent, spent_words
from headcount.domain.budgets.policy_model import MONEY, Budget
from headcount.domain.budgets.worst_case import WorstCase
from headcount.domain.model_accounts import pass_store
from headcount.domain.runs import wakes

# A policy and one of its periods.
Line = tuple[UUID, str | None]
# Whose calls in flight a call may still wait for.
Patience = Literal["any", "own", "none"]


@dataclass(frozen=True)
class Call:
    id: UUID
    run_id: UUID
    host_id: UUID
    provider: str
    biller: str
    worst: WorstCase


@dataclass(frozen=True)
class Granted:
    output_limit: int


@dataclass(frozen=True)
class Crowded:
    """It will fit if the calls in flight use less than their worst case."""

    line: Line


@dataclass(frozen=True)
class Refused:
    """Returned and not raised, since the end of the run must be committed before its program hears of it."""

    reason: Literal["run_ended", "unpriced", "budget_spent", "budget_reserved"]
    message: str


async def reserve(tx: Tx, call: Call, patience: Patience, busy_lines: Container[Line]) -> Granted | Crowded | Refused:
    """Admission's holds do not count here: they only keep runs from starting."""
    caller, worst, demand = await call_store.caller(tx, call.run_id), call.worst, call.worst.demand
    budgets = await _limiting(tx, caller["scopes"], call.run_id)
    if not caller["is_running"]:
        return _after_the_run(budgets)
    if worst.input_micros is None and (capped := next((each for each in budgets if each.metric in MONEY), None)):
        message = f"The model {demand.model} has no known price, so it cannot be held to the {capped.name}."
        return Refused("unpriced", f"{message} The board can give it one with `headcount price set`.")
    limit = demand.output_limit
    if budgets:
        outcome = await _limit_under(tx, call, budgets, caller["reserved"] or {}, patience, busy_lines)
        if not isinstance(outcome, int):
            return outcome
        limit = outcome
    reservation = Reservation(
        id=call.id,
        run_id=call.run_id,
        host_id=call.host_id,
        issue_id=caller["issue_id"],
        scopes=caller["scopes"],
        provider=call.provider,
        biller=call.biller,
        model=demand.model,
        input_tokens=worst.input_tokens,
        output_tokens=limit * demand.choices,
        micros=worst.micros(limit),
    )
    await call_store.insert(tx, reservation)
    if not caller["is_used"]:
        await pass_store.mark_used(tx, call.run_id)
    return Granted(limit)


async def why_it_ended(db: Reader, run_id: UUID) -> Refused:
    return _after_the_run(await _limiting(db, (await call_store.caller(db, run_id))["scopes"], run_id))


async def _limiting(db: Reader, scopes: Sequence[UUID], run_id: UUID) -> list[Budget]:
    return [each for each in await store.over(db, scopes, run_id) if each.stops and each.metric != "runs"]


def _after_the_run(budgets: Sequence[Budget]) -> Refused:
    if spent := next((each for each in budgets if each.is_spent), None):
        return Refused("budget_spent", spent_words(spent))
    return Refused("run_ended", "This token's run has ended. A run's token dies with the run.")


async def _limit_under(
    tx: Tx,
    call: Call,
    budgets: Sequence[Budget],
    reserved: dict[str, int],
    patience: Patience,
    busy_lines: Container[Line],
) -> int | Crowded | Refused:
    worst, demand, may_wait = call.worst, call.worst.demand, patience == "any"

    def alone(budget: Budget) -> int:
        return worst.limit_within(budget.metric, budget.left)

    tightest = min(budgets, key=alone)
    if alone(tightest) < demand.least_limit:
        message = spent_words(await declare_spent(tx, tightest, worst.least(tightest.metric)))
        if demand.has_unseen_input:
            message += " That is because it names a file or a stored conversation, which may fill the model's context."
        await wakes.interrupt(tx, call.run_id, "cancelled", "cancelled", message)
        return Refused("budget_spent", message)
    if may_wait and (busy := next((each for each in budgets if _line(each) in busy_lines), None)):
        return Crowded(_line(busy))

    def beside_others(budget: Budget) -> int:
        return worst.limit_within(budget.metric, budget.left - reserved.get(str(budget.policy_id), 0))

    fullest = min(budgets, key=beside_others)
    limit, wanted = beside_others(fullest), min(demand.wanted_limit, alone(tightest))
    if limit == demand.output_limit:
        return limit
    if limit < wanted and may_wait:
        return Crowded(_line(fullest))
    if limit >= demand.least_limit:
        return min(limit, wanted)
    # Ending the run would throw away what its other calls are being paid for.
    if patience == "own" and await call_store.has_calls(tx, call.run_id):
        return Crowded(_line(fullest))
    message = f"What is left of the {fullest.name} is reserved for other model calls."
    # The budget is not spent, so nobody is asked yet. The next run is not free, so the loop breakers bound repeats.
    await wakes.interrupt(tx, call.run_id, "cancelled", "cancelled", message, free=False)
    return Refused("budget_reserved", message)


def _line(budget: Budget) -> Line:
    return budget.policy_id, budget.period
