"""A request to spend more than a budget allows."""

from datetime import datetime

from headcount.domain.activity.model import Difference
from headcount.domain.approvals.model import Draft
from headcount.domain.budgets.policy_model import Budget, from_wire


def suggested_for(budget: Budget) -> int:
    """A quarter of the budget, or enough for a few of the calls that the gateway refused, in whole units."""
    unit = from_wire(budget.metric, 1)
    return 0 if budget.run_id else -(-max(budget.amount // 4, 3 * budget.needed, 1) // unit) * unit


def draft_of(budget: Budget, more: int, *, is_permanent: bool = False, reason: str | None = None) -> Draft:
    words, (_, window_end) = budget.in_words, budget.bounds()
    payload = {
        "policyId": budget.policy_id,
        **{camel: getattr(budget, name) for camel, name in _NAMES.items()},
        "budgetAmount": budget.on_wire(budget.amount),
        "observedAmount": budget.on_wire(budget.used),
        "amount": budget.on_wire(more),
        "permanent": is_permanent,
        "reason": reason,
    }
    if is_permanent:
        raised = max(budget.amount, budget.used) + more
        title, change = f"Raise the {budget.name}", Difference("budget", words(budget.amount), words(raised))
    elif more:
        allowed = max(budget.allowed, budget.used) + more
        title = f"Allow {words(more)} more under the {budget.name}"
        change = Difference("allowed in this window", words(budget.allowed), words(allowed))
    else:
        title, change = f"Allow one more run under the {budget.name}", Difference("next run", "held", "starts")
    command = {"policyId": budget.policy_id, "runId": budget.run_id, "more": more, "isPermanent": is_permanent}
    ends = datetime.fromisoformat(window_end) if window_end and not is_permanent else None
    return Draft(title, payload, command, [change], expires_at=ends)


_NAMES = {
    "scopeType": "scope_type",
    "scopeId": "scope_id",
    "scopeName": "scope_name",
    "metric": "metric",
    "windowKind": "window_kind",
}
