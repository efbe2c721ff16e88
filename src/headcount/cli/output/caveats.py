"""What a reader must know beside a total: how much of it is simulated or estimated, and what it leaves out."""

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
    path, query = cli.names.company_path, (period or {}) | filters
    summary = cli.api.get(f"{path}/costs/summary", **query)
    if only and (summary["simulatedMicros"] or summary["unpricedEvents"] or summary["estimatedMicros"]):
        summary = _summary_of(list(filter(only, cli.api.every(f"{path}/cost-events", **query))))
    if not only and (summary["listMicros"] or 0) > summary["costMicros"]:
        listed = format_dollars(summary["listMicros"])
        cli.out.say(Styled(f"At list price, which counts use of a subscription, it is {listed}.", "yellow"))
    print_caveats_of(cli, summary)


def print_caveats_of(cli: Session, summary: Json) -> None:
    total, simulated, unpriced = summary["costMicros"], summary["simulatedMicros"], summary["unpricedEvents"]
    if simulated:
        part = "All" if simulated == total else f"Of {format_dollars(total)},"
        cli.out.say(Styled(f"{part} {format_dollars(simulated)} is simulated cost: nobody was paid for it.", "yellow"))
    if unpriced:
        where = "See: headcount cost events --status unpriced"
        cli.out.say(Styled(f"Not counted: {counted(unpriced, 'unpriced call')}. {where}", "yellow"))
    if estimated := summary["estimatedMicros"]:
        cli.out.say(
            Styled(f"{format_dollars(estimated)} is estimated. See: headcount cost events --status estimated", "yellow")
        )


def _summary_of(events: list[Json]) -> Json:
    priced_since = {each["correctsId"] for each in events if (each["billedMicros"], each["listMicros"]) != (None, None)}
    standing = [each for each in events if each["id"] not in priced_since]
    return {
        "costMicros": sum(each["costMicros"] for each in events),
        "simulatedMicros": sum(each["costMicros"] for each in events if each["costStatus"] == "simulated"),
        "estimatedMicros": sum(each["costMicros"] for each in standing if each["costStatus"] == "estimated"),
        "unpricedEvents": sum(each["costStatus"] == "unpriced" for each in standing),
    }
