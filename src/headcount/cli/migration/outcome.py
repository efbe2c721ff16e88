"""The count of what came over and what did not."""

from collections import Counter

from headcount.base.money import MICROS_PER_CENT, format_dollars
from headcount.cli.client.api import Json
from headcount.cli.migration.draft import Draft
from headcount.cli.output.printer import Printer
from headcount.integrations.portability.package import Package

# By the names that an import counts them under.
_WORDS = {
    "agents": "agents",
    "formerAgents": "terminated agents",
    "skills": "skills",
    "goals": "goals",
    "projects": "projects",
    "routines": "routines",
    "tasks": "issues",
    "comments": "comments",
    "documents": "documents",
    "attachments": "attachments",
    "workProducts": "work products",
    "labels": "labels",
    "budgets": "budgets",
    "costs": "daily sums of cost",
}
_NOTES_SHOWN = 40


def counts_of(package: Package) -> dict[str, int]:
    """What an import of it would count."""
    counts = Counter({"formerAgents": len(package.former_agents)})
    for name in ("agents", "skills", "goals", "projects", "routines", "tasks", "labels", "budgets", "costs"):
        counts[name] = len(getattr(package, name))
    counts["budgets"] += bool(package.company.budget_monthly_cents)
    for task in package.tasks.values():
        counts.update(comments=len(task.comments), documents=len(task.documents), attachments=len(task.attachments))
        counts.update(workProducts=len(task.work_products))
    return dict(+counts)


def outcome_of(draft: Draft, counts: dict[str, int], cost_micros: int, warnings: list[str]) -> Json:
    return {
        "copied": {name: counts.get(name, 0) for name in _WORDS},
        "costMicros": cost_micros,
        "paperclipCostMicros": draft.seen.spend_cents * MICROS_PER_CENT,
        "notCopied": [{"what": what, "count": count, "why": why} for (what, why), count in (+draft.left).items()],
        "notes": list(dict.fromkeys([*draft.notes, *warnings])),
    }


def print_outcome(out: Printer, outcome: Json, *, is_done: bool) -> None:
    came = [(f"{count:,}", _WORDS[name]) for name, count in outcome["copied"].items() if count]
    came.append((format_dollars(outcome["costMicros"]), f"of Paperclip's {format_dollars(outcome['paperclipCostMicros'])}"))
    left = [(f"{each['count']:,}", f"{each['what']}. {each['why']}") for each in outcome["notCopied"]]
    if notes := outcome["notes"]:
        out.title("Notes")
        for note in notes[:_NOTES_SHOWN]:
            out.say(note, lead="  - ")
        if len(notes) > _NOTES_SHOWN:
            out.say(f"And {len(notes) - _NOTES_SHOWN:,} more, which --dry-run --json lists.", lead="  - ")
        out.say()
    width = max(len(count) for count, _ in came + left)
    titles = ("Came over", "Did not come over") if is_done else ("Would come over", "Would not come over")
    for title, rows in zip(titles, (came, left), strict=True):
        out.title(title)
        for count, words in rows or [("", "Nothing.")]:
            out.say(words, lead=f"  {count:>{width}}  ")
        out.say()
