"""The count of what came over and what did not."""

import re
from collections import Counter, defaultdict

from headcount.base.money import MICROS_PER_CENT, format_dollars
from headcount.cli.client.api import Json
from headcount.cli.migration.draft import Draft
from headcount.cli.output.printer import Printer
from headcount.integrations.portability.whole_package import Package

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
        "notes": _notes(draft, warnings),
    }


def _notes(draft: Draft, warnings: list[str]) -> list[str]:
    """What is said of many is said once. Paperclip gives every agent rights that here only a CEO has at first."""
    notes, shared = list(draft.notes), defaultdict(list, draft.lost_settings)
    for warning in warnings:
        if right := re.fullmatch(r"(.+) is given the right to (.+)\.", warning):
            shared[f"may {right[2]}, as in Paperclip."].append(right[1])
        else:
            notes.append(warning)
    return list(dict.fromkeys([*(f"{', '.join(owners)}: {note}" for note, owners in shared.items()), *notes]))


def print_outcome(out: Printer, outcome: Json, *, is_done: bool) -> None:
    if notes := outcome["notes"]:
        out.title("Notes")
        for note in notes[:_NOTES_SHOWN]:
            out.say(note, lead="  - ")
        if len(notes) > _NOTES_SHOWN:
            out.say(f"And {len(notes) - _NOTES_SHOWN:,} more, which --dry-run --json lists.", lead="  - ")
        out.say()
    came = [(_WORDS[name], f"{count:,}", "") for name, count in outcome["copied"].items() if count]
    total = format_dollars(outcome["paperclipCostMicros"])
    came.append(("cost", format_dollars(outcome["costMicros"]), f"of Paperclip's {total}"))
    left = [(each["what"], f"{each['count']:,}", each["why"]) for each in outcome["notCopied"]]
    name_width, count_width = (max(len(row[column]) for row in came + left) for column in (0, 1))
    titles = ("Came over", "Did not come over") if is_done else ("Would come over", "Would not come over")
    for title, rows in zip(titles, (came, left), strict=True):
        out.title(title)
        for name, count, remark in rows or [("nothing", "", "")]:
            out.say(remark, lead=f"  {name.capitalize():<{name_width}}  {count:>{count_width}}  ")
        out.say()
