"""From a snapshot to a package."""

from headcount.base.money import MICROS_PER_CENT, format_dollars
from headcount.cli.migration import plans, staff, work
from headcount.cli.migration.draft import Draft, prose, taken_from
from headcount.cli.migration.paperclip import PAGE
from headcount.cli.migration.snapshot import Snapshot
from headcount.integrations.portability.package import Company, IssueLabel, slug_of
from headcount.integrations.portability.whole_package import Package

_HISTORY = "History stays in Paperclip."


def translate(seen: Snapshot, name: str) -> Draft:
    draft = Draft(seen, Package(slug_of(name), Company(name=name)))
    fields = taken_from(seen.company, "issuePrefix requireBoardApprovalForNewAgents") | {
        "name": draft.short(name, name, 200),
        "description": prose(seen.company.get("description")),
        "budgetMonthlyCents": seen.company.get("budgetMonthlyCents") or None,
    }
    draft.package.company = draft.fit(Company, name, fields)
    draft.package.labels = [draft.fit(IssueLabel, each["name"], taken_from(each, "name color")) for each in seen.labels]
    _give_slugs(draft)
    staff.add_skills(draft)
    staff.add_agents(draft)
    plans.add_goals(draft)
    plans.add_projects(draft)
    plans.add_routines(draft)
    work.add_issues(draft)
    plans.add_budgets(draft)
    plans.add_costs(draft)
    _count_the_rest(draft)
    return draft


def _give_slugs(draft: Draft) -> None:
    """First of all, since anything can name anything else."""
    seen = draft.seen
    for agent in sorted(seen.agents, key=lambda each: each["status"] == "terminated"):
        draft.name("former" if agent["status"] == "terminated" else "agent", agent["id"], agent["name"])
    for issue in filter(work.is_work, seen.issues):
        draft.name("task", issue["id"], f"{issue['identifier']} {issue['title']}")
    for kind, rows, key in (
        ("goal", seen.goals, "title"),
        ("project", seen.projects, "name"),
        ("routine", seen.routines, "title"),
    ):
        for row in rows:
            draft.name(kind, row["id"], row[key])


def _count_the_rest(draft: Draft) -> None:
    seen = draft.seen
    draft.leave("secrets' values", "Paperclip never shows them. The set-up asks for those in use.", len(seen.secrets))
    draft.leave("people", "Invite them. Their comments keep their names.", max(len(seen.people) - 1, 0))
    draft.leave("runs" if len(seen.runs) < PAGE else "runs, at least", _HISTORY, len(seen.runs))
    draft.leave("approvals", f"{_HISTORY} An open one has to be asked for again.", seen.totals.get("approvals", 0))
    draft.leave("activity entries", _HISTORY, seen.totals.get("activityLogEntries", 0))
    draft.leave_settings(seen.company["name"], seen.company, logoAssetId=None, interactionResolverGovernance=None)
    if not seen.totals:
        draft.notes.append("This Paperclip does not say how many approvals and activity entries stay behind.")
    if any(run["status"] in ("queued", "running", "scheduled_retry") for run in seen.runs):
        draft.notes.append("Agents were at work in Paperclip. What they did after it was read is not here.")
    if missed := seen.spend_cents * MICROS_PER_CENT - sum(cost.cost_micros for cost in draft.package.costs):
        draft.notes.append(f"Paperclip's total cost moved by {format_dollars(missed)} while it was being read.")
