"""A snapshot's goals, projects, routines, budgets and costs, as a package has them."""

from datetime import UTC, datetime, time

from headcount.base.errors import ApiError
from headcount.base.money import MICROS_PER_CENT
from headcount.cli.client.api import Json
from headcount.cli.migration.cost_history import shares
from headcount.cli.migration.draft import Draft, prose, taken_from
from headcount.domain.routines import schedule
from headcount.integrations.portability.package import Budget, Cost, Goal, Project, Routine

_RULES = "amount metric windowKind warnPercent hardStopEnabled notifyEnabled isActive"
_TRIGGER = "kind label enabled cronExpression timezone signingMode replayWindowSec"
_COST_NOTE = "A day's sum from Paperclip"


def add_goals(draft: Draft) -> None:
    parents = draft.tree(draft.seen.goals, "parentId", "title")
    for row in draft.seen.goals:
        fields = taken_from(row, "level status") | {
            "title": draft.short(row["title"], row["title"], 500),
            "description": prose(row.get("description")),
            "parent": draft.slug("goal", parents[row["id"]]),
            "owner": draft.slug("agent", row.get("ownerAgentId")),
        }
        draft.package.goals[draft.slugs["goal"][row["id"]]] = draft.fit(Goal, row["title"], fields)


def add_projects(draft: Draft) -> None:
    for row in draft.seen.projects:
        name = row["name"]
        fields = taken_from(row, "status targetDate color icon") | {
            "name": draft.short(name, name, 200),
            "description": prose(row.get("description")),
            "owner": draft.slug("agent", row.get("leadAgentId")),
            "goals": draft.slugs_of("goal", row.get("goalIds") or ()),
            "paused": bool(row.get("pausedAt")) and row.get("pauseReason") != "budget",
            "inputs": draft.inputs(name, row.get("env")),
            "workspaces": _workspaces(draft, row),
        }
        if row.get("archivedAt") and row["status"] not in ("completed", "cancelled"):
            fields["status"] = "cancelled"
            draft.notes.append(f"The project {name} was archived, and comes as cancelled.")
        draft.package.projects[draft.slugs["project"][row["id"]]] = draft.fit(Project, name, fields)


def _workspaces(draft: Draft, project: Json) -> Json:
    space, policy = project.get("primaryWorkspace") or {}, project.get("executionWorkspacePolicy") or {}
    is_usable = bool(space.get("cwd") or space.get("repoUrl"))
    draft.leave("workspaces", "A project has one, on this machine or in git.", len(project["workspaces"]) - is_usable)
    if not is_usable:
        return {}
    is_isolated = policy.get("enabled") and policy.get("defaultMode") in ("isolated_workspace", "operator_branch")
    draft.leave_settings(project["name"], project, executionWorkspacePolicy=None)
    draft.leave_settings(project["name"], space, cleanupCommand=None, runtimeConfig=None)
    fields = taken_from(space, "name cwd repoUrl repoRef setupCommand")
    if space.get("cwd") and not is_isolated:
        # Its agents work in the folder itself, and go on doing so.
        fields = taken_from(space, "name cwd setupCommand") | {"shared": True}
    return {"primary": {key: value for key, value in fields.items() if value}}


def add_routines(draft: Draft) -> None:
    for row in draft.seen.routines:
        title = row["title"]
        fields = taken_from(row, "priority status concurrencyPolicy catchUpPolicy variables") | {
            "name": draft.short(title, title, 500),
            "recurring": True,
            "description": prose(row.get("description")),
            "assignee": draft.slug("agent", row.get("assigneeAgentId")),
            "project": draft.slug("project", row.get("projectId")),
            "goal": draft.slug("goal", row.get("goalId")),
            "parent": draft.slug("task", row.get("parentIssueId")),
            "inputs": draft.inputs(title, row.get("env")),
            "triggers": [taken_from(each, _TRIGGER) for each in row["triggers"] if _can_fire(draft, title, each)],
        }
        draft.leave_settings(title, row, activityGatePolicy="always")
        draft.package.routines[draft.slugs["routine"][row["id"]]] = draft.fit(Routine, title, fields)


def _can_fire(draft: Draft, title: str, trigger: Json) -> bool:
    try:
        if trigger["kind"] == "schedule":
            schedule.checked(trigger["cronExpression"], trigger.get("timezone") or "UTC", datetime.now(UTC))
    except ApiError as error:
        draft.leave_setting(title, f"a schedule is left out. {error.message}")
        return False
    return True


def add_budgets(draft: Draft) -> None:
    """Paperclip shows a budget on the agent or the company, and enforces the policy. Either one is enforced here."""
    package = draft.package
    for row in (each for each in draft.seen.budgets if each["amount"] > 0):
        kind, fields = row["scopeType"], taken_from(row, _RULES)
        if kind != "company":
            fields[kind] = draft.slug(kind, row["scopeId"])
            if fields[kind] is None:
                draft.leave("budgets", "They are of terminated agents, or of projects that are gone.")
                continue
        package.budgets.append(budget := draft.fit(Budget, f"The budget of {row['scopeName']}", fields))
        if (budget.metric, budget.window_kind) == ("billed_cents", "calendar_month_utc") and kind != "project":
            holder = package.agents[budget.agent] if budget.agent else package.company
            holder.budget_monthly_cents = budget.amount if budget.agent and budget.is_active else None


def add_costs(draft: Draft) -> None:
    works_in = {(issue.get("assigneeAgentId") or "", issue.get("projectId") or "") for issue in draft.seen.issues}
    today = datetime.now(UTC).date()
    if any(day.day > today for day in draft.seen.days):
        draft.notes.append("Costs that Paperclip has in the future are entered as today's.")
    for day in draft.seen.days:
        for row, project_id, share in shares(day, works_in):
            cents = share.pop("costCents")
            fields = taken_from(row, "provider model biller billingType") | share
            fields |= {
                "agent": draft.any_agent(row["agentId"]),
                "project": draft.slug("project", project_id),
                "costMicros": cents * MICROS_PER_CENT,
                "occurredAt": datetime.combine(min(day.day, today), time.min, UTC),
                "note": _COST_NOTE,
            }
            if cents and row["billingType"] == "subscription_included":
                # Paperclip counts it as spent, and we would not.
                fields["billingType"] = "subscription_overage"
            draft.package.costs.append(draft.fit(Cost, f"A cost of {day.day}", fields))
