"""An import's goals, projects, routines, costs and budgets."""

from typing import Any

from headcount.base.names import unused_name, url_key
from headcount.base.settings import Settings
from headcount.domain.budgets import store as budgets
from headcount.domain.budgets.charge import charge
from headcount.domain.budgets.model import TOKEN_FIELDS, CostReport
from headcount.domain.budgets.policies import set_policy
from headcount.domain.budgets.policy_model import PolicyChange
from headcount.domain.goals import edit as goals
from headcount.domain.goals.model import GoalPatch, NewGoal
from headcount.domain.projects import edit as projects
from headcount.domain.projects import store as project_store
from headcount.domain.projects.model import NewProject, ProjectPatch
from headcount.domain.routines import edit as routines
from headcount.domain.routines import triggers
from headcount.domain.routines.model import NewRoutine, NewTrigger, RoutineDetail, RoutinePatch
from headcount.integrations.portability import store
from headcount.integrations.portability.held import ENV, Held, flattened
from headcount.integrations.portability.package import Budget, Inputs, Trigger, Variable, slug_of
from headcount.integrations.portability.progress import Progress, still_needed
from headcount.integrations.portability.store import Existing

_RULES = ("metric", "window_kind", "warn_percent", "hard_stop_enabled", "notify_enabled", "is_active")


async def import_goals(progress: Progress) -> None:
    """A goal is never renamed: one with the same title is the same goal."""
    for slug, goal in progress.package.goals.items():
        there = progress.collision("goal", slug, goal.title)
        if there and (progress.strategy != "replace" or ("goal", slug) in progress.package.unchanged):
            progress.settle("goal", slug, there.id, there.name, "skipped", "The company has it already.")
            continue
        values = goal.given(without=("parent", "owner"))
        values |= {
            "parent_id": progress.id_of("goal", goal.parent),
            "owner_agent_id": progress.id_of("agent", goal.owner),
        }
        with progress.about("goal", slug):
            made = await (
                goals.update(progress.tx, there.id, GoalPatch(**values))
                if there
                else goals.create(progress.tx, NewGoal(**values))
            )
        progress.settle("goal", slug, made.id, made.title, "updated" if there else "created")


async def import_projects(progress: Progress) -> None:
    tx = progress.tx
    for slug, there in progress.to_write("project", progress.package.projects):
        project = progress.package.projects[slug]
        with progress.about("project", slug):
            values = {
                name: getattr(project, name)
                for name in ("name", "description", "status", "target_date", "color", "icon")
            }
            values |= {
                "goal_ids": progress.ids_of("goal", project.goals),
                "lead_agent_id": progress.id_of("agent", project.owner),
            }
            values["execution_policy"] = progress.policy(project.execution_policy)
            held = Held(inputs=await _inputs(progress, "project", project.inputs, there))
            accepted = {each["command"] for each in (await project_store.get(tx, there.id)).checks} if there else set()
            if any(check.command and check.command not in accepted for check in project.checks):
                held.checks = project.checks
            else:
                values["checks"] = project.checks
            made = await (
                projects.update(tx, there.id, ProjectPatch(**values))
                if there
                else projects.create(tx, NewProject(**values))
            )
            if project.paused and not made.paused_at:
                await project_store.update(tx, made.id, {"paused_at": tx.now})
            if spaces := sorted(project.workspaces.values(), key=lambda each: not each.is_primary):
                held.workspace = None if made.primary_workspace else spaces[0]
                if len(spaces) > 1 or made.primary_workspace:
                    which = "keeps its own" if made.primary_workspace else "gets the primary one"
                    tx.warnings.append(f"{made.name} can have one workspace, so it {which}")
        await progress.written(
            "project", slug, made.id, made.name, replaces=there, held=held, inputs=flattened(project.inputs)
        )


async def import_routines(progress: Progress, settings: Settings) -> None:
    tx, taken = progress.tx, {url_key(each.name) for each in progress.existing.get("routine", {}).values()}
    for slug, there in progress.to_write("routine", progress.package.routines):
        routine = progress.package.routines[slug]
        names = ("description", "priority", "concurrency_policy", "catch_up_policy", "variables")
        values: dict[str, Any] = {name: getattr(routine, name) for name in names} | {
            "title": routine.name if there else unused_name(routine.name, taken),
            "status": "archived" if routine.status == "archived" else "paused",
            "assignee_agent_id": progress.id_of("agent", routine.assignee),
            "project_id": progress.id_of("project", routine.project),
            "goal_id": progress.id_of("goal", routine.goal),
            "parent_issue_id": progress.id_of("task", routine.parent),
        }
        held = Held(inputs=await _inputs(progress, "routine", routine.inputs, there), starts=routine.status == "active")
        with progress.about("routine", slug):
            made = await (
                routines.update(tx, there.id, RoutinePatch(**values))
                if there
                else routines.create(tx, NewRoutine(**values))
            )
        await _set_triggers(progress, settings, slug, made)
        if held.starts and not (made.assignee_agent_id and routine.triggers):
            lack = "trigger, so it runs only by hand" if made.assignee_agent_id else "assignee, so it stays paused"
            progress.warnings.append(f"The routine {made.title} has no {lack}.")
        await progress.written(
            "routine", slug, made.id, made.title, replaces=there, held=held, inputs=flattened(routine.inputs)
        )


async def _inputs(progress: Progress, kind: str, inputs: Inputs, there: Existing | None) -> dict[str, Variable]:
    env = await store.environment_of(progress.tx, kind, there.id) if there else {}
    return still_needed(flattened(Inputs(env=inputs.env)), {ENV + name: value for name, value in env.items()})


async def _set_triggers(progress: Progress, settings: Settings, slug: str, routine: RoutineDetail) -> None:
    """One that is there already stays, so that a webhook keeps its address."""
    unmatched = list(routine.triggers)
    for number, trigger in enumerate(progress.package.routines[slug].triggers):
        stated = _stated(trigger)
        if same := [old for old in unmatched if all(getattr(old, name) == value for name, value in stated.items())]:
            unmatched.remove(same[0])
            continue
        with progress.about("routine", slug, "triggers", number):
            await triggers.create(progress.tx, settings, "", routine.id, NewTrigger(**stated))
        if trigger.kind == "webhook":
            progress.warnings.append(
                f"The webhook of {routine.title} has a new address. Rotate its secret to see both."
            )
    for old in unmatched:
        await triggers.delete(progress.tx, old.id)


def _stated(trigger: Trigger) -> dict[str, Any]:
    own = {"schedule": ("cron_expression", "timezone"), "webhook": ("signing_mode", "replay_window_sec"), "api": ()}
    names = ("kind", "label", "enabled", *own[trigger.kind])
    return {name: value for name in names if (value := getattr(trigger, name)) is not None}


async def import_costs(progress: Progress) -> None:
    """Only for an agent that this import made, so that a second import counts nothing twice."""
    made = progress.outcomes["formerAgent"] | progress.outcomes["agent"]
    for number, cost in enumerate(progress.package.costs):
        if (agent := made.get(slug_of(cost.agent))) is None or agent.action != "created":
            continue
        names = ("provider", "model", "cost_micros", "occurred_at", "billing_code", "biller", "billing_type", "note")
        values = {name: getattr(cost, name) for name in (*names, *TOKEN_FIELDS)}
        for kind, field in (("task", "issue_id"), ("project", "project_id"), ("goal", "goal_id")):
            values[field] = (slug := getattr(cost, kind)) and progress.id_of(kind, slug_of(slug))
        with progress.about("costs", number):
            await charge(progress.tx, CostReport(agent_id=agent.id, **values))
        progress.counts["costs"] += 1


async def import_budgets(progress: Progress, *, of_company: bool) -> None:
    tx, cents = progress.tx, progress.package.company.budget_monthly_cents
    for number, budget in enumerate([*progress.package.budgets, *[Budget(amount=cents or 0)] * bool(cents)]):
        scope, name = budget.scope()
        kind = "agent" if scope == "team" else scope
        is_taken = progress.was_written(kind, name) or (kind, name) in progress.package.unchanged
        if not (of_company if kind in ("company", "billing_code") else is_taken):
            continue
        scope_id = {"company": tx.company_id, "billing_code": name}.get(kind) or progress.id_of(kind, name)
        scope_type: Any = "issue" if scope == "task" else scope
        rules = {name: getattr(budget, name) for name in _RULES}
        is_new = not await budgets.find(tx, scope_type, str(scope_id), budget.metric, budget.window_kind)
        with progress.about("budgets", number):
            await set_policy(tx, PolicyChange(scope_type, str(scope_id), budget.amount, **rules))
        progress.counts["budgets"] += is_new
