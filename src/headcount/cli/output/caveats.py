"""What a reader must know beside a total: how much of it is simulated, and what it leaves out."""

from collections.abc import Callable

from headcount.base.money import format_dollars
from headcount.cli.client.api import Json
from headcount.cli.output.words import Styled, counted
from headcount.cli.session import Session

ALL_TIME = {"from": "1970-01-01T00:00:00Z"}


def print_caveats(
    cli: Session, period: Json | None = None, *, only: Callable[[Json], bool] | None = None, **filters: str | None
) -> None:
    """About the company's cost events in `period`, this month by default. `only` and `filters` narrow them."""
    if cli.out.as_json:
        return
    path, period = cli.names.company_path, period or {}
    summary = cli.api.get(f"{path}/costs/summary", **period)
    total, simulated, unpriced = summary["spendMicros"], summary["simulatedMicros"], summary["unpricedEvents"]
    if (simulated or unpriced) and (only or filters):
        events = list(filter(only, cli.api.every(f"{path}/cost-events", **period, **filters)))
        total = sum(event["costMicros"] for event in events)
        simulated = sum(event["costMicros"] for event in events if event["costStatus"] == "simulated")
        unpriced = sum(event["costStatus"] == "unpriced" for event in events)
    if simulated:
        part = "All" if simulated == total else f"Of {format_dollars(total)},"
        cli.out.say(Styled(f"{part} {format_dollars(simulated)} is simulated cost: nobody was paid for it.", "yellow"))
    if unpriced:
        cli.out.say(Styled(f"Not counted: {counted(unpriced, 'unpriced call')}, so the real cost is higher.", "yellow"))
