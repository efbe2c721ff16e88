"""A snapshot's agents and skills, as a package has them."""

from headcount.base.errors import ApiError
from headcount.base.http.decoding import cause_of
from headcount.cli.client.api import Json
from headcount.cli.migration.draft import REDACTED, Draft, prose, taken_from
from headcount.domain.agents.hidden_settings import CREDENTIALS, HEADERS
from headcount.domain.agents.model import MIN_INTERVAL_SEC, Heartbeat, RuntimeConfig
from headcount.domain.skills.bundles import bundle_of
from headcount.domain.skills.files import File, is_clutter, reason_to_skip
from headcount.integrations.portability.agent_settings import STAND_IN, understood
from headcount.integrations.portability.naming import is_built_in
from headcount.integrations.portability.package import Agent, FormerAgent, Runtime, SkillNote
from headcount.runtimes.coding.config import MAX_INSTRUCTIONS
from headcount.runtimes.registry import ADAPTERS

# These say where Paperclip keeps what the package holds itself.
_HELD_ELSEWHERE = ("env", "instructions", "paperclipSkillSync", "paperclipRuntimeSkills")
# A pause for these reasons follows from something else, which is copied or not.
_DERIVED_PAUSES = ("budget", "company_archived")


def add_skills(draft: Draft) -> None:
    for skill in draft.seen.skills:
        if is_built_in(skill["key"]):
            draft.leave("skills", "They are built into Paperclip. Headcount has one of its own.")
            continue
        files = {}
        for path, text in skill["files"].items():
            # Paperclip reads every file as text.
            if text is None or "\ufffd" in text or "\0" in text or reason_to_skip(path) or is_clutter(path):
                draft.leave("files of skills", "They are not text, may hold secrets, or Paperclip cannot read them.")
                draft.notes.append(f"The skill {skill['name']} comes without {path}.")
            else:
                files[path] = File(text.encode(), executable=text.startswith("#!"))
        try:
            bundle = bundle_of(files, skill["name"], slug=draft.name("skill", skill["key"], skill["slug"]))
        except ApiError as error:
            del draft.slugs["skill"][skill["key"]]
            draft.leave("skills", "Each is named in the notes.")
            draft.notes.append(f"The skill {skill['name']} is left out: {cause_of(error)}")
        else:
            draft.slugs["skill"][skill["key"]], draft.package.skills[bundle.slug] = bundle.slug, bundle
            draft.package.skill_notes[bundle.slug] = SkillNote(name=draft.short(bundle.slug, skill["name"], 200))


def add_agents(draft: Draft) -> None:
    managers = draft.tree(draft.seen.agents, "reportsTo", "name")
    for row in draft.seen.agents:
        name = row["name"]
        fields = taken_from(row, "role title") | {"name": draft.short(name, name, 200)}
        if slug := draft.slug("former", row["id"]):
            draft.package.former_agents[slug] = draft.fit(FormerAgent, name, fields)
            continue
        manager = managers[row["id"]]
        while manager and draft.slug("former", manager):
            manager = managers[manager]
        if manager != managers[row["id"]]:
            draft.notes.append(f"{name} reported to a terminated agent, and moves up.")
        if row["status"] == "pending_approval":
            draft.notes.append(f"{name} was a hire that nobody had approved, and stays paused.")
        is_paused = row["status"] == "paused" and row.get("pauseReason") not in _DERIVED_PAUSES
        fields |= taken_from(row, "icon capabilities permissions metadata") | {
            "reportsTo": draft.slug("agent", manager),
            "skills": _skills(draft, row),
            "instructions": _instructions(draft, row),
            "runtimeConfig": _runtime_config(draft, row),
            "inputs": draft.inputs(name, row["adapterConfig"].get("env")) | {"adapter": _credentials(row)},
            "budgetMonthlyCents": row.get("budgetMonthlyCents") or None,
            "paused": is_paused or row["status"] == "pending_approval",
        }
        agent = draft.package.agents[draft.slugs["agent"][row["id"]]] = draft.fit(Agent, name, fields)
        _add_runtime(draft, row, agent)
        draft.leave_settings(name, row, defaultEnvironmentId=None)
        draft.leave("agents' keys", "Make new ones.", sum(not key.get("revokedAt") for key in row["keys"]))


def _skills(draft: Draft, row: Json) -> list[str]:
    """An agent names a skill by its key or, in older versions, by its slug."""
    keys = {skill["slug"]: skill["key"] for skill in draft.seen.skills}
    wanted = (row["adapterConfig"].get("paperclipSkillSync") or {}).get("desiredSkills") or ()
    names = (each.get("key", "") if isinstance(each, dict) else each for each in wanted)
    return draft.slugs_of("skill", (keys.get(name, name) for name in names))


def _instructions(draft: Draft, row: Json) -> str | None:
    """The entry file, and then the others under their names."""
    parts: list[str] = []
    for number, (path, text) in enumerate(row["instructions"].items()):
        part = prose(f"## {path}\n\n{text.strip()}" if number and text and text.strip() else text) or ""
        if text is None or sum(len(each) + 2 for each in parts) + len(part) > MAX_INSTRUCTIONS:
            draft.leave("files of instructions", "They are not Markdown, are too long, or Paperclip cannot read them.")
            draft.notes.append(f"The instructions of {row['name']} come without {path}.")
        elif part:
            parts.append(part.strip())
    return "\n\n".join(parts) or None


def _runtime_config(draft: Draft, row: Json) -> Json:
    runtime = row.get("runtimeConfig") or {}
    heartbeat = dict(runtime.get("heartbeat") or {})
    draft.leave_settings(row["name"], heartbeat, **dict.fromkeys(sorted(Heartbeat.ignored)))
    draft.leave_settings(row["name"], runtime, **dict.fromkeys(sorted(RuntimeConfig.ignored)))
    heartbeat = {key: value for key, value in heartbeat.items() if key not in Heartbeat.ignored}
    if heartbeat.get("enabled"):
        # With no interval, Paperclip's timer never fires.
        seconds = heartbeat.setdefault("intervalSec", 0)
        if isinstance(seconds, int) and 0 < seconds < MIN_INTERVAL_SEC:
            heartbeat["intervalSec"] = MIN_INTERVAL_SEC
            draft.notes.append(f"The timer of {row['name']} is slowed to every {MIN_INTERVAL_SEC} seconds.")
    return {key: value for key, value in runtime.items() if key not in RuntimeConfig.ignored} | {"heartbeat": heartbeat}


def _credentials(row: Json) -> Json:
    """Each is asked for under its agent's name, since it is meant for that agent's server alone."""
    config = row["adapterConfig"]
    headers = config[HEADERS] if isinstance(config.get(HEADERS), dict) else {}
    values = {f"{HEADERS}.{name}": value for name, value in headers.items()}
    values |= {key: config[key] for key in CREDENTIALS if config.get(key)}
    return {
        target: {"default": value}
        if target.startswith(HEADERS) and isinstance(value, str) and REDACTED not in value
        else {"kind": "secret", "requirement": "required", "key": f"{target} of {row['name']}"[:200]}
        for target, value in values.items()
    }


def _add_runtime(draft: Draft, row: Json, agent: Agent) -> None:
    adapter_type, config, notes = row["adapterType"], {}, []
    for key, value in row["adapterConfig"].items():
        if key.startswith(_HELD_ELSEWHERE) or key in (HEADERS, *CREDENTIALS) or value in (None, ""):
            continue
        if REDACTED in str(value):
            notes.append(f"Paperclip hides some of adapterConfig.{key}, so it is left out.")
        else:
            config[key] = value
    if adapter_type in ADAPTERS:
        agent.adapter = Runtime(type=adapter_type, config=config)
        shape = ADAPTERS[adapter_type].config_type
        draft.leave_settings(row["name"], config, **dict.fromkeys(sorted(shape.ignored | shape.unused)))
    else:
        notes = [f"there is no runtime called {adapter_type} here. The set-up asks for another."]
        agent.inputs.adapter.clear()
    settings, _ = understood(agent.adapter.type or STAND_IN, agent, notes, forgiving=True)
    agent.adapter.config, agent.runtime_config = settings["adapterConfig"], settings["runtimeConfig"]
    agent.permissions = settings["permissions"]
    for note in notes:
        draft.leave_setting(row["name"], note)
    secrets = sum(each.kind == "secret" for each in agent.inputs.adapter.values())
    draft.leave("agents' credentials", "Paperclip hides them. The set-up asks for them.", secrets)
