"""From a company to a Package, as it is at one moment."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

import msgspec

from headcount.base.database import Reader
from headcount.base.http.shapes import JsonObject
from headcount.base.money import to_cents
from headcount.base.settings import Settings
from headcount.domain.agents import hidden_settings
from headcount.domain.agents.host_settings import HARMLESS
from headcount.domain.agents.model import Heartbeat
from headcount.domain.budgets.policy_model import MONEY
from headcount.domain.identity.permissions import PERMISSIONS, defaults_for
from headcount.domain.routines.model import RoutineStatus, RoutineVariable
from headcount.domain.secrets.hidden import hidden_values
from headcount.domain.skills.bundles import Bundle
from headcount.domain.skills.files import File
from headcount.integrations.portability import export_tasks
from headcount.integrations.portability import package as parts
from headcount.integrations.portability.agent_settings import values_in
from headcount.integrations.portability.completion import TEAM_PATHS
from headcount.integrations.portability.contents import require_room
from headcount.integrations.portability.coverage import LEFT_OUT
from headcount.integrations.portability.export_rows import Row, Source, copied, held_of, notes_of
from headcount.integrations.portability.held import ENV
from headcount.integrations.portability.importer import SETTINGS
from headcount.integrations.portability.model import Include
from headcount.integrations.portability.package import BOARD, slug_of
from headcount.integrations.portability.scrubbing import Scrubber
from headcount.integrations.portability.store import slugs_for
from headcount.integrations.portability.whole_package import Package
from headcount.runtimes.gateway import SETTING

_USUAL = {"max_runs_without_progress": 6, "run_allowance": 200, "approval_expiry_days": 7}
_USUAL |= {name: True for name in SETTINGS if name.startswith("require_")}


async def export(db: Reader, settings: Settings, include: Include) -> Package:
    """Its `warnings` list all that is left out."""
    async with db.at_one_moment() as moment:
        source = Source(moment, Scrubber(await hidden_values(moment, settings), settings.home))
        sql = "SELECT id::text, name FROM secrets WHERE company_id = $1 OR company_id IS NULL"
        source.secret_names = {row[0]: row[1] for row in await moment.rows(sql, db.company_id)}
        if include.issues:
            require_room(await moment.value("SELECT count(*) FROM issues WHERE company_id = $1", db.company_id), 0)
        package, attachments = await _gather(source, include)
        await _list_the_rest(source, include)
    await export_tasks.add_attachments(source, package, settings.home, attachments)
    package.warnings = list(dict.fromkeys(source.left_out))
    return package


async def _gather(source: Source, include: Include) -> tuple[Package, dict[str, list[Row]]]:
    (company,) = await source.rows("companies")
    wanted = {"agents": include.agents, "projects": include.projects, "routines": include.routines}
    wanted |= {"goals": include.company, "skills": include.skills, "issues": bool(include.issues)}
    rows = {table: await source.rows(table) if is_wanted else [] for table, is_wanted in wanted.items()}
    former = [row for row in rows["agents"] if row["standing"] == "terminated" and include.issues]
    rows["agents"] = [row for row in rows["agents"] if row["standing"] != "terminated"]
    rows["goals"] = _parents_first(rows["goals"])
    source.slugs = (agents := slugs_for(rows["agents"], [BOARD])) | (routines := slugs_for(rows["routines"]))
    source.slugs |= (
        slugs_for(rows["projects"]) | slugs_for(rows["goals"]) | slugs_for(rows["issues"], routines.values())
    )
    source.slugs |= {row["id"]: row["slug"] for row in rows["skills"]}
    source.former_slugs = slugs_for(former, [BOARD, *agents.values()])

    package = _company(company, with_settings=include.company)
    for row in former:
        package.former_agents[source.former_slugs[row["id"]]] = parts.FormerAgent(
            name=row["name"], title=row["title"], role=row["role"]
        )
    for row in rows["goals"]:
        links = {"parent": source.slug(row["parent_id"]), "owner": source.slug(row["owner_agent_id"])}
        own: JsonObject = {name: row[name] for name in ("title", "description", "level", "status")}
        own |= links | {"description": parts.plain_text(row["description"] or "") or None}
        package.goals[source.slugs[row["id"]]] = parts.Goal(**own)
    package.company.goals = [each.title for each in package.goals.values() if each.level == "company"]
    await _add_skills(source, package, rows["skills"])
    attached = await source.grouped("agent_skills", "agent_id")
    for row in rows["agents"]:
        agent = package.agents[source.slugs[row["id"]]] = _agent(source, row)
        agent.skills = sorted(source.all_slugs(each["skill_id"] for each in attached[row["id"]]))
    await _add_projects(source, package, rows["projects"])
    await _add_routines(source, package, rows["routines"])
    _add_teams(package, notes_of(company).get("teams", {}))
    await _add_budgets(source, package, of_company=include.company)
    if include.company or include.issues:
        package.labels = [parts.IssueLabel(name=row["name"], color=row["color"]) for row in await source.rows("labels")]
    return package, await export_tasks.add_tasks(source, package, rows["issues"]) if include.issues else {}


def _parents_first(goals: list[Row]) -> list[Row]:
    """The order in which an import makes them, and so the order of the next export."""
    parents = {row["id"]: row["parent_id"] for row in goals}

    def depth(goal_id: UUID | None) -> int:
        return 1 + depth(parents[goal_id]) if goal_id else 0

    return sorted(goals, key=lambda row: depth(row["id"]))


def _company(row: Row, *, with_settings: bool) -> Package:
    notes = notes_of(row)
    company = parts.Company(**copied(row, "name description issue_prefix"), about=notes.get("about"))
    for name in SETTINGS if with_settings else ():
        setattr(company, name, None if row[name] == _USUAL.get(name) else row[name])
    return Package(notes.get("slug") or slug_of(row["name"]), company, notices=notes.get("notices", {}))


async def _add_skills(source: Source, package: Package, rows: list[Row]) -> None:
    sql = "SELECT count(*), coalesce(sum(length(content)), 0) FROM skill_files WHERE company_id = $1"
    if not rows:
        return
    require_room(*(await source.db.rows(sql, source.db.company_id))[0])
    files = await source.grouped("skill_files", "skill_id")
    for row in rows:
        own = {each["path"]: File(each["content"], each["executable"]) for each in files[row["id"]]}
        package.skills[row["slug"]] = Bundle(row["slug"], row["name"], row["description"], own)
        name = row["name"] if row["name"] != row["slug"] else None
        package.skill_notes[row["slug"]] = parts.SkillNote(name=name, **notes_of(row).get("credit", {}))


def _agent(source: Source, row: Row) -> parts.Agent:
    notes, held, owner = notes_of(row), held_of(row), f"The agent {row['name']}"
    is_held, config = row["awaits_set_up"] is not None, row["adapter_config"] | held.config
    if config.pop(SETTING, None):
        source.left_out.append(f"{owner}: its model account is left out. The set-up after an import can choose one.")
    instructions = config.pop("instructions", None) or notes.get("instructions")
    settings = {key: value for key, value in config.items() if key not in (*hidden_settings.KEYS, *HARMLESS)}
    settings = source.portable(owner, settings) | {key: config[key] for key in HARMLESS & config.keys()}
    runtime = _without_defaults(row["runtime_config"] | held.runtime_config)
    usual: Mapping[str, Any] = defaults_for(row["role"])
    limit = row["permissions"]["projectIds"]
    return parts.Agent(
        **copied(row, "name role title icon capabilities metadata"),
        description=notes.get("description"),
        instructions=instructions,
        reports_to=source.slug(row["reports_to"]),
        adapter=parts.Runtime(
            type=held.adapter_type if is_held else row["adapter_type"], config=dict(sorted(settings.items()))
        ),
        runtime_config=source.portable(owner, runtime),
        permissions={name: row["permissions"][name] for name in PERMISSIONS if row["permissions"][name] != usual[name]},
        projects=None if limit is None else sorted(source.all_slugs(limit)),
        budget_monthly_cents=held.budget_cents,
        inputs=source.inputs(owner, row, values_in(row["adapter_config"])),
        paused=not held.starts if is_held else row["standing"] == "paused",
    )


def _without_defaults(runtime: JsonObject) -> JsonObject:
    usual = msgspec.to_builtins(Heartbeat())
    heartbeat = {key: value for key, value in runtime.get("heartbeat", {}).items() if usual.get(key) != value}
    return {key: value for key, value in sorted((runtime | {"heartbeat": heartbeat}).items()) if value}


def _variables(row: Row) -> JsonObject:
    return {ENV + name: value for name, value in row["env"].items()}


async def _add_projects(source: Source, package: Package, rows: list[Row]) -> None:
    goals, spaces = (
        await source.grouped("project_goals", "project_id"),
        await source.grouped("workspaces", "project_id"),
    )
    for row in rows:
        owner = f"The project {row['name']}"
        project = package.projects[source.slugs[row["id"]]] = parts.Project(
            **copied(row, "name description status target_date color icon"),
            owner=source.slug(row["lead_agent_id"]),
            goals=source.all_slugs(each["goal_id"] for each in goals[row["id"]]),
            paused=bool(row["paused_at"]),
            inputs=source.inputs(owner, row, _variables(row)),
            execution_policy=source.policy(owner, row["execution_policy"]),
            checks=source.checks(owner, row),
        )
        if workspace := held_of(row).workspace:
            project.workspaces = {"main": msgspec.structs.replace(workspace, cwd=None)}
        for space in spaces[row["id"]]:
            names = ("name", "repo_url", "repo_ref", "setup_command", "dev_command", "copy_files", "finish")
            stated = source.portable(owner, {name: space[name] for name in names if space[name]})
            project.workspaces = {"main": parts.Workspace(**stated, shared=space["kind"] == "folder", is_primary=True)}
            if "repo_url" not in stated:
                source.left_out.append(f"{owner}: its folder is left out, and an import asks for one.")


async def _add_routines(source: Source, package: Package, rows: list[Row]) -> None:
    triggers = await source.grouped("routine_triggers", "routine_id")
    for row in rows:
        status: RoutineStatus = "active" if held_of(row).starts else row["status"]
        assignee = source.slug(row["assignee_agent_id"])
        package.routines[source.slugs[row["id"]]] = parts.Routine(
            **copied(row, "description priority concurrency_policy catch_up_policy"),
            name=row["title"],
            recurring=True,
            status="paused" if status == "active" and not assignee else status,
            assignee=assignee,
            project=source.slug(row["project_id"]),
            goal=source.slug(row["goal_id"]),
            parent=source.slug(row["parent_issue_id"]),
            variables=msgspec.convert(row["variables"], list[RoutineVariable]),
            triggers=[parts.Trigger(**each) for each in triggers[row["id"]]],
            inputs=source.inputs(f"The routine {row['title']}", row, _variables(row)),
        )


def _add_teams(package: Package, kept: JsonObject) -> None:
    """As their packages had them, without whoever has gone since."""
    things: dict[str, Mapping[str, object]] = {"agent": package.agents, "skill": package.skills, "team": kept}
    paths = {path.format(slug) for kind, path in TEAM_PATHS.items() for slug in things[kind]}
    for slug, team in msgspec.convert(kept, dict[str, parts.Team]).items() if package.agents else ():
        team.includes = [path for path in team.includes if path in paths]
        team.manager = team.manager if team.manager in package.agents else None
        package.teams[slug] = team


async def _add_budgets(source: Source, package: Package, *, of_company: bool) -> None:
    for row in await source.rows("budget_policies"):
        scope, scope_id, amount = row.pop("scope_type"), row.pop("scope_id"), row.pop("amount")
        del row["is_removed"]
        is_companys = scope in ("company", "billing_code")
        name = scope_id if is_companys else source.slug(scope_id)
        if not name or (is_companys and not of_company):
            source.left_out.append(f"Budgets are left out with the {scope.replace('_', ' ')} that they are on.")
            continue
        budget = parts.Budget(amount=to_cents(amount) if row["metric"] in MONEY else amount, **row)
        holder = package.company if scope == "company" else package.agents[name] if scope == "agent" else None
        if holder and budget == parts.Budget(amount=budget.amount):
            if holder.budget_monthly_cents is None:
                holder.budget_monthly_cents = budget.amount or None
            continue
        if (
            holder
            and (budget.metric, budget.window_kind) == ("billed_cents", "calendar_month_utc")
            and scope == "agent"
        ):
            holder.budget_monthly_cents = budget.amount if budget.is_active else 0
        if scope != "company":
            setattr(budget, "task" if scope == "issue" else scope, name)
        package.budgets.append(budget)
    package.budgets.sort(key=lambda each: (each.scope(), each.metric, each.window_kind))


async def _list_the_rest(source: Source, include: Include) -> None:
    async def has(tables: str, condition: str = "true") -> bool:
        tests = (f"EXISTS (SELECT FROM {table} WHERE company_id = $1 AND {condition})" for table in tables.split())
        return bool(await source.db.value(f"SELECT {' OR '.join(tests)}", source.db.company_id))

    unasked = {name: name for name, is_wanted in include.given().items() if not is_wanted and name != "company"}
    unasked |= {} if include.company else {"goals": "goals"}
    if names := [name for name, table in unasked.items() if await has(table)]:
        source.left_out.append(f"Not asked for: {', '.join(names)}.")
    if await has(
        "agents",
        "standing = 'pending_approval'" + " OR company_id = $1 AND standing = 'terminated'" * (not include.issues),
    ):
        source.left_out.append("Agents that were terminated, or whose hire awaits approval, are left out.")
    names = [name for name, tables in LEFT_OUT.items() if await has(tables)]
    source.left_out.append(f"No package holds {'; '.join(names)}. A backup does.")
