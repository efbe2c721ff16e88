"""Paperclip lists no cost events. It sums them over any span, so the history is rebuilt a day at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from datetime import date

from headcount.cli.client.api import Json
from headcount.cli.migration.paperclip import Paperclip

MEASURES = ("costCents", "inputTokens", "cachedInputTokens", "outputTokens")
_ALL_TIME = (date(1970, 1, 1).toordinal(), date(2999, 12, 31).toordinal())

# The first day and the last, as ordinals.
Span = tuple[int, int]


@dataclass
class Day:
    day: date
    # A row for each agent and model.
    by_agent: list[Json]
    by_project: list[Json]


def read_days(paperclip: Paperclip, company_path: str, pool: Executor) -> list[Day]:
    """A span with costs is halved and an empty one is dropped, so the calls grow with the days that had any."""

    def sums(report: str, span: Span) -> list[Json]:
        first, last = map(date.fromordinal, span)
        query = {"from": f"{first}T00:00:00.000Z", "to": f"{last}T23:59:59.999Z"}
        return list(paperclip.get(f"{company_path}/costs/{report}", **query))

    spans = [_ALL_TIME]
    found: dict[int, list[Json]] = {}
    while spans:
        rows = pool.map(lambda span: sums("by-agent-model", span), spans)
        spent = {span: each for span, each in zip(spans, rows, strict=True) if each}
        found |= {first: each for (first, last), each in spent.items() if first == last}
        middles = {(first, last): (first + last) // 2 for first, last in spent if first < last}
        spans = [half for (first, last), middle in middles.items() for half in ((first, middle), (middle + 1, last))]
    days = sorted(found)
    by_project = pool.map(lambda day: sums("by-project", (day, day)), days)
    return [Day(date.fromordinal(day), found[day], rows) for day, rows in zip(days, by_project, strict=True)]


def shares(day: Day, works_in: Collection[tuple[str, str]]) -> Iterator[tuple[Json, str | None, dict[str, int]]]:
    """Each agent's row, divided among projects so that the day's sums by agent and by project both hold.

    Paperclip does not say who spent what in which project. An agent is first put where it `works_in`.
    """
    own = [{measure: row[measure] for measure in MEASURES} for row in day.by_agent]
    wanted = {row["projectId"]: {measure: row[measure] for measure in MEASURES} for row in day.by_project}
    pairs = [(number, project_id) for number in range(len(own)) for project_id in wanted]
    given: dict[int, dict[str | None, dict[str, int]]] = defaultdict(dict)
    for number, project_id in sorted(
        pairs,
        key=lambda pair: (own[pair[0]] != wanted[pair[1]], (day.by_agent[pair[0]]["agentId"], pair[1]) not in works_in),
    ):
        share = {measure: min(own[number][measure], wanted[project_id][measure]) for measure in MEASURES}
        if any(share.values()):
            given[number][project_id] = share
            for measure, amount in share.items():
                own[number][measure] -= amount
                wanted[project_id][measure] -= amount
    for number, row in enumerate(day.by_agent):
        outside = {None: own[number]} if any(own[number].values()) else {}
        yield from ((row, project_id, share) for project_id, share in (given[number] | outside).items())
