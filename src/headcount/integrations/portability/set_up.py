"""The one step in which a person lets what was imported start: runtimes, budgets, secrets and commands."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from uuid import UUID

import msgspec

from headcount.base.database import Reader, Tx
from headcount.base.errors import ApiError, Conflict, Unprocessable
from headcount.base.http.decoding import cause_of, invalid
from headcount.base.http.shapes import JsonObject
from headcount.base.names import unused_name, url_key
from headcount.base.settings import Settings
from headcount.domain.activity.store import record
from headcount.domain.agents import store as agents
from headcount.domain.agents.config import adapter_named
from headcount.domain.agents.model import AgentPatch
from headcount.domain.gates import rules as gates
from headcount.domain.governance import staffing
from headcount.domain.issues import store as issues
from headcount.domain.issues.model import IssuePatch
from headcount.domain.issues.update import update_issue
from headcount.domain.projects import edit as projects
from headcount.domain.projects.model import ProjectPatch
from headcount.domain.routines import edit as routines
from headcount.domain.routines import store as routine_store
from headcount.domain.routines.model import RoutinePatch
from headcount.domain.secrets import edit as secrets
from headcount.domain.secrets import store as secret_store
from headcount.domain.secrets.model import NewSecret
from headcount.domain.workspaces import edit as workspaces
from headcount.domain.workspaces import store as workspace_store
from headcount.domain.workspaces.model import NewWorkspace
from headcount.integrations.portability import store
from headcount.integrations.portability.held import ENV, Awaiting, Held, commands_of, inputs_of, is_asked_for, key_of
from headcount.integrations.portability.import_agents import takes_instructions
from headcount.integrations.portability.model import (
    AgentChoice,
    AwaitingAgent,
    AwaitingWorkspace,
    SetUp,
    SetUpChoices,
    WorkspaceChoice,
)
from headcount.integrations.portability.package import Workspace
from headcount.runtimes.gateway import SETTING

# What an agent keeps when it is given another runtime than its package's.
_FOR_ANY_RUNTIME = ("instructions", "promptTemplate", "bootstrapPromptTemplate", "env")
_NEEDED = {"process": "command", "acp": "command", "http": "url", "openclaw_gateway": "url", "plugin": "plugin"}


async def describe(db: Reader) -> SetUp:
    everything = await store.awaiting(db)
    sql = "SELECT id, adapter_config ->> 'model' FROM agents WHERE company_id = $1 AND awaits_set_up IS NOT NULL"
    models = {row[0]: row[1] for row in await db.rows(sql, db.company_id)}
    return SetUp(
        is_needed=bool(everything),
        agents=[
            AwaitingAgent(
                each.id,
                each.name,
                held.adapter_type,
                models.get(each.id),
                held.budget_cents,
                not held.starts,
                held.notes,
            )
            for each in everything
            if each.kind == "agent" and (held := each.held)
        ],
        workspaces=[
            AwaitingWorkspace(each.id, each.name, each.held.workspace.repo_url, each.held.workspace.cwd)
            for each in everything
            if each.held.workspace
        ],
        routines=[each.name for each in everything if each.kind == "routine"],
        inputs=inputs_of(everything),
        commands=commands_of(everything),
        commands_digest=_digest(everything),
    )


def _digest(everything: list[Awaiting]) -> str:
    return hashlib.sha256(msgspec.json.encode(commands_of(everything))).hexdigest()


async def examine(db: Reader, choices: SetUpChoices) -> tuple[list[Awaiting], dict[UUID, workspaces.Columns]]:
    """The slow part, which comes before the transaction: it looks at each folder and asks each repository."""
    everything = await store.awaiting(db)
    _require_complete(everything, choices)
    found = {}
    for each in everything:
        choice = choices.workspaces.get(each.id, WorkspaceChoice())
        if each.held.workspace and not choice.skip:
            commands = ("setup_command", "dev_command", "copy_files") * choices.drop_commands
            cwd = _folder(each.held.workspace, choice, choices)
            # Files are copied from a folder.
            values = each.held.workspace.given(without=("cwd", "is_primary", *commands, *("copy_files",) * (not cwd)))
            with _about(each):
                found[each.id] = await workspaces.examine(NewWorkspace(cwd=cwd, **values))
    return everything, found


def _folder(workspace: Workspace, choice: WorkspaceChoice, choices: SetUpChoices) -> str | None:
    return choice.cwd or (None if choices.drop_commands else workspace.cwd)


def _require_complete(everything: list[Awaiting], choices: SetUpChoices) -> None:
    if not everything:
        raise Conflict("Nothing is waiting to be set up.", code="nothing_to_set_up")
    inputs, supplied = inputs_of(everything), {*choices.secret_values, *choices.secret_ids, *choices.plain_values}
    for field, stated, known in (
        ("agents", choices.agents, {each.id for each in everything if each.kind == "agent"}),
        ("workspaces", choices.workspaces, {each.id for each in everything if each.held.workspace}),
        ("secretValues", supplied, {each.key for each in inputs}),
        ("plainValues", choices.plain_values, {each.key for each in inputs if each.kind == "plain"}),
    ):
        if strangers := set(stated) - known:
            raise invalid([field], f"{min(map(str, strangers))} is not waiting for this")
    chosen = {each.name: _choice(each, choices) for each in everything if each.kind == "agent"}
    lacking = {
        "a runtime for": [name for name, choice in chosen.items() if not choice.adapter_type],
        "a monthly budget for": [name for name, choice in chosen.items() if choice.budget_monthly_cents is None],
        "a value for": [
            each.key
            for each in inputs
            if each.requirement == "required" and not (each.is_supplied or each.key in supplied)
        ],
        "a folder for": [
            each.name
            for each in everything
            if each.held.workspace
            and not each.held.workspace.repo_url
            and not (choice := choices.workspaces.get(each.id, WorkspaceChoice())).skip
            and not _folder(each.held.workspace, choice, choices)
        ],
    }
    needs = [
        f"{what} {', '.join(names[:10])}{' and others' * (len(names) > 10)}" for what, names in lacking.items() if names
    ]
    if commands_of(everything) and not (choices.drop_commands or choices.accept_commands):
        needs.append("its commands to be accepted or dropped")
    if needs:
        raise Unprocessable(f"The set-up still needs {'; '.join(needs)}.", code="set_up_incomplete")
    if choices.accept_commands not in (None, _digest(everything)):
        raise Conflict("The commands are not the ones that you accepted. Look at them again.", code="commands_changed")


def _choice(each: Awaiting, choices: SetUpChoices) -> AgentChoice:
    own, defaults, held = choices.agents.get(each.id, AgentChoice()), choices.defaults, each.held
    budgets = (own.budget_monthly_cents, held.budget_cents, defaults.budget_monthly_cents)
    adapter_type = own.adapter_type or held.adapter_type or defaults.adapter_type
    # A model and an account belong to one runtime.
    shared = defaults if defaults.adapter_type in (None, adapter_type) else AgentChoice()
    cents = next((each for each in budgets if each is not None), None)
    return AgentChoice(adapter_type, own.model, own.model_account_id or shared.model_account_id, cents)


async def apply(
    tx: Tx,
    settings: Settings,
    choices: SetUpChoices,
    everything: list[Awaiting],
    folders: Mapping[UUID, workspaces.Columns],
) -> SetUp:
    if await store.awaiting(tx) != everything:
        raise Conflict(
            "Something else was imported or set up meanwhile. Look at the set-up again.", code="set_up_changed"
        )
    ids = {key: await store_secret(tx, settings, key, value) for key, value in choices.secret_values.items()}
    for each in everything:
        values = _values(each.held, choices, choices.secret_ids | ids)
        await store.hold(tx, each.kind, each.id, None)
        with _about(each):
            if each.kind == "agent":
                await _set_agent_up(tx, each, choices, values)
            else:
                await _set_work_up(tx, each, choices, {name.removeprefix(ENV): value for name, value in values.items()})
            if each.id in folders and not await workspace_store.of_projects(tx, [each.id]):
                await workspaces.create(tx, each.id, folders[each.id])
    # Last, so that each finds its work as it is meant to be.
    for each in everything:
        if each.kind == "agent" and each.held.starts:
            await staffing.resume(tx, each.id)
    commands = {
        "commandsDigest": _digest(everything),
        "commandsAccepted": 0 if choices.drop_commands else len(commands_of(everything)),
    }
    record(
        tx,
        "company.set_up",
        "company",
        tx.company_id,
        commands | {"agents": sum(each.kind == "agent" for each in everything)},
    )
    return await describe(tx)


async def store_secret(tx: Tx, settings: Settings, key: str, value: str) -> UUID:
    taken = {url_key(name) for name, _ in await secret_store.names_and_keys(tx, tx.company_id, None)}
    try:
        return (await secrets.create(tx, settings, tx.company_id, NewSecret(unused_name(key, taken), value))).id
    except ApiError as error:
        raise Unprocessable(
            f"{key}: {cause_of(error)}", code=error.code.replace("validation_error", "rule_violation")
        ) from None


def _values(held: Held, choices: SetUpChoices, secret_ids: Mapping[str, UUID]) -> JsonObject:
    values: JsonObject = {}
    for target, variable in held.inputs.items():
        key = key_of(target, variable)
        if not is_asked_for(variable):
            values |= {} if choices.drop_commands else {target: variable.default}
        elif secret_id := secret_ids.get(key) or held.secret_ids.get(key):
            values[target] = {"type": "secret_ref", "secretId": str(secret_id)}
        elif key in choices.plain_values:
            values[target] = choices.plain_values[key]
    return values


async def _set_agent_up(tx: Tx, each: Awaiting, choices: SetUpChoices, values: JsonObject) -> None:
    agent, choice, held = await agents.settings(tx, each.id), _choice(each, choices), each.held
    assert choice.adapter_type
    assert choice.budget_monthly_cents is not None
    known = adapter_named(choice.adapter_type).config_type.__struct_encode_fields__
    config, runtime = dict(agent.adapter_config), {}
    if choice.adapter_type != agent.adapter_type:
        config = {key: value for key, value in config.items() if key in _FOR_ANY_RUNTIME and key in known}
        # A runtime that has no place for instructions leaves them to the next export.
        kept = agent.adapter_config.get("instructions") or (await store.notes_of(tx, "agents", each.id)).get(
            "instructions"
        )
        config |= {"instructions": kept} if takes_instructions(choice.adapter_type) else {}
        await store.note(
            tx, "agents", each.id, {"instructions": None if takes_instructions(choice.adapter_type) else kept}
        )
    elif not choices.drop_commands:
        config, runtime = config | held.config, held.runtime_config
    for target, value in values.items():
        key, _, name = target.partition(".")
        if key in known:
            config[key] = config.get(key, {}) | {name: value} if name else value
    if "model" in known:
        default = choices.defaults.model if choices.defaults.adapter_type in (None, choice.adapter_type) else None
        config["model"] = (config.get("model") or default if choice.model is None else choice.model) or None
    if choice.model_account_id:
        config[SETTING] = str(choice.model_account_id)
    patch = AgentPatch(
        adapter_type=choice.adapter_type, adapter_config=config, replace_adapter_config=True, runtime_config=runtime
    )
    if choice.budget_monthly_cents != (await agents.get(tx, each.id)).budget_monthly_cents:
        patch.budget_monthly_cents = choice.budget_monthly_cents
    await staffing.update(tx, each.id, patch)
    if (needed := _NEEDED.get(choice.adapter_type)) and not config.get(needed):
        tx.warnings.append(f"an agent with the runtime {choice.adapter_type} cannot run until you set its {needed}")


async def _set_work_up(tx: Tx, each: Awaiting, choices: SetUpChoices, env: JsonObject) -> None:
    held = each.held
    checks = [check for check in held.checks if not (check.command and choices.drop_commands)]
    if each.kind == "task":
        if held.checks:
            await issues.update(tx, each.id, gates.as_stored({"checks": checks}))
        if held.starts and (await issues.get(tx, each.id)).status == "backlog":
            await update_issue(tx, each.id, IssuePatch(status="todo"))
        return
    change: JsonObject = {"env": await store.environment_of(tx, each.kind, each.id) | env} if env else {}
    if each.kind == "project":
        change |= {"checks": checks} if held.checks else {}
        await projects.update(tx, each.id, ProjectPatch(**change))
        return
    routine = await routine_store.stored(tx, each.id)
    is_staffed = (
        routine.assignee_agent_id and (await agents.settings(tx, routine.assignee_agent_id)).standing != "terminated"
    )
    if held.starts and is_staffed and routine.status == "paused":
        change["status"] = "active"
    await routines.update(tx, each.id, RoutinePatch(**change))


@contextmanager
def _about(each: Awaiting) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        raise Unprocessable(f"The {each.kind} {each.name}: {cause_of(error)}", code="set_up_failed") from None
