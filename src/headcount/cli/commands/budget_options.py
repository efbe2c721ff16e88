"""The options that say which budget is meant, and amounts in its unit."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from headcount.cli.client.api import Json
from headcount.cli.client.directory import Noun
from headcount.cli.failure import Failure
from headcount.cli.inputs import budget_cents, given, option
from headcount.cli.output.budgets import is_money
from headcount.cli.session import Session

_METRICS = {"cost": "billed_cents", "list-price": "list_cents", "tokens": "tokens", "runs": "runs"}
_WINDOWS = {"day": "calendar_day_utc", "month": "calendar_month_utc", "lifetime": "lifetime", "run": "run"}
_NOUNS: dict[str, Noun] = {"agent": "agent", "team": "agent", "project": "project", "goal": "goal", "issue": "issue"}
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}

USUAL_KIND = {"metric": "billed_cents", "windowKind": "calendar_month_utc"}


@dataclass(frozen=True, kw_only=True)
class BudgetOptions:
    agent: Annotated[str | None, option("AGENT", "This agent's budget.", "--agent")] = None
    team: Annotated[str | None, option("AGENT", "That of this manager and everyone below.")] = None
    project: Annotated[str | None, option("NAME", "This project's.")] = None
    goal: Annotated[str | None, option("TITLE", "That of this goal and those below it.")] = None
    issue: Annotated[str | None, option("ISSUE", "That of this issue and all that is done for it.", "--issue")] = None
    billing_code: Annotated[str | None, option("CODE", "This billing code's.")] = None
    metric: Annotated[
        Literal["cost", "list-price", "tokens", "runs"] | None, option("WHAT", "cost, list-price, tokens or runs.")
    ] = None
    per: Annotated[
        Literal["day", "month", "lifetime", "run"] | None, option("WINDOW", "day, month, lifetime or run.")
    ] = None

    def named_scope(self, cli: Session) -> Json:
        """Empty if none was named."""
        named = given(**{kind: getattr(self, kind) for kind in (*_NOUNS, "billing_code")})
        if len(named) > 1:
            raise Failure("Give only one of --agent, --team, --project, --goal, --issue and --billing-code.")
        for kind, typed in named.items():
            return {"scopeType": kind, "scopeId": cli.names.id(_NOUNS[kind], typed) if kind in _NOUNS else typed}
        return {}

    def scope(self, cli: Session) -> Json:
        return self.named_scope(cli) or {"scopeType": "company", "scopeId": cli.names.company()["id"]}

    def named_kind(self) -> Json:
        return given(metric=self.metric and _METRICS[self.metric], windowKind=self.per and _WINDOWS[self.per])


def amount_in(metric: str, typed: str) -> int:
    """In cents, tokens or runs, and 0 for `none`."""
    if is_money(metric) or typed.lower() in ("none", "0"):
        return budget_cents(typed) or 0
    count = re.fullmatch(r"([1-9][0-9]{0,2}(?:,[0-9]{3}){1,4}|[1-9][0-9]{0,12})([kmb]?)", typed.lower())
    if count is None:
        raise Failure(f'"{typed}" is not a number of {metric}, such as 200, 500k or 2m.')
    return int(count[1].replace(",", "")) * _MULTIPLES[count[2]]
