from base64 import b64encode
from pathlib import Path
from typing import Annotated

from headcount.base.errors import ApiError
from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick
from headcount.cli.command import Commands
from headcount.cli.failure import Failure, Refusal
from headcount.cli.inputs import argument, flag, given, long_text, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import Styled, created
from headcount.cli.session import Session

app = Commands("skill", "Keep the company's library of skills.")

SkillName = Annotated[str, argument("SKILL", "A name, or the start of one.")]
SkillNames = Annotated[list[str], argument("SKILL...", "Names, or the starts of them.")]
FilePath = Annotated[str, argument("PATH", "A path within the skill.")]

_SOURCES = {"built_in": "built in", "app": "written here", "upload": "uploaded"}


def _library(cli: Session) -> list[Json]:
    return list(cli.api.every(f"{cli.names.company_path}/skills"))


def _pick(typed: str, library: list[Json]) -> Json:
    return next((skill for skill in library if skill["slug"] == typed), None) or pick("skill", typed, library)


def _path(cli: Session, typed: str) -> str:
    return f"{cli.names.company_path}/skills/{_pick(typed, _library(cli))['id']}"


def _source(skill: Json) -> str:
    return str(_SOURCES.get(skill["sourceType"]) or skill["sourceLocator"])


@app.add("list")
def list_skills(cli: Session, agent: inputs.OfAgent = None) -> list[Json]:
    """List the library, or the skills that an agent's runs get."""
    skills = cli.api.get(f"{cli.names.path('agent', agent)}/skills")["entries"] if agent else _library(cli)
    columns: Columns = {
        "SKILL": lambda skill: skill["slug"],
        "AGENTS": lambda skill: skill["attachedAgentCount"] if skill.get("editable") else None,
        "SOURCE": lambda skill: None if agent else _source(skill),
        "DESCRIPTION": lambda skill: skill["description"],
    }
    cli.out.table(columns, skills, empty="No skills. Attach one with: headcount skill attach AGENT SKILL")
    return list(skills)


@app.add("show")
def show(cli: Session, name: SkillName) -> Json:
    """Show where a skill came from, who has it and its files."""
    skill: Json = cli.api.get(_path(cli, name))
    cli.out.title(skill["name"])
    cli.out.facts(
        {
            "Source": _source(skill) + (", edited since" if skill["edited"] else ""),
            "Folder": skill["sourcePath"],
            "Ref": skill["sourceRef"],
            "Commit": skill["sourceCommit"],
            "Agents": ", ".join(agent["name"] for agent in skill["usedByAgents"]),
            "Files": "\n".join(file["path"] for file in skill["fileInventory"]),
        }
    )
    cli.out.paragraph(skill["description"])
    return skill


@app.add("create")
def create(
    cli: Session,
    name: Annotated[str, argument("NAME", "What to call it.")],
    description: Annotated[str | None, option("TEXT", "When to use it.", "--description", "-d")] = None,
    file: Annotated[Path | None, option("FILE", "Its instructions in Markdown, or - for stdin.", "--file")] = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Write a skill."""
    body = given(name=name, description=description, markdown=long_text(None, file), idempotencyKey=idempotency_key)
    skill: Json = cli.api.post(f"{cli.names.company_path}/skills", body)
    cli.out.say(f"{created(skill)} the skill {skill['slug']}.")
    return skill


@app.add("import")
def import_skills(
    cli: Session,
    source: Annotated[str, argument("SOURCE", "A git address, or a folder or Markdown file on this machine.")],
    ref: Annotated[str | None, option("REF", "A branch, tag or commit of the repository.", "--ref")] = None,
    path: Annotated[str | None, option("DIR", "Only this subfolder.", "--path")] = None,
    overwrite: Annotated[bool, flag("--overwrite", "Replace skills that were edited, or came from elsewhere.")] = False,
    on_server: Annotated[bool, flag("--on-server", "SOURCE is a path on the server's machine.")] = False,
) -> Json:
    """Import every skill in a repository or a folder.

    Importing again updates them. It exits with 1 if it kept a skill that it would have had to overwrite.
    """
    library = f"{cli.names.company_path}/skills"
    if on_server or ":" in source.partition("/")[0]:
        body = given(source=source, ref=ref, path=path, overwrite=overwrite)
        report: Json = cli.api.post(f"{library}/import", body)
    elif ref:
        raise Failure("--ref is for a git address. A folder is imported as it is now.")
    else:
        inline, skipped = _read_here(Path(source, path or ""))
        report = cli.api.request("POST", f"{library}/upload", {"files": inline}, {"overwrite": overwrite})
        report["skipped"] += skipped
    columns: Columns = {
        "SKILL": lambda skill: skill["slug"],
        "OUTCOME": lambda skill: skill["outcome"],
        "NOTE": lambda skill: skill["reason"] or ("Has scripts." if skill["hasScripts"] else None),
    }
    cli.out.table(columns, report["skills"])
    for each in report["skipped"]:
        cli.out.say(f"{each['path']}: {each['reason']}", lead=Styled("Left out ", "dim"))
    if any(skill["outcome"] == "kept" for skill in report["skills"]):
        cli.out.say("To replace what was kept, add --overwrite.")
        cli.exit_code = 1
    return report


def _read_here(source: Path) -> tuple[Json, list[Json]]:
    """Paths start with the folder's own name, which is what a skill without a name is called."""
    from headcount.domain.skills import files, folders  # noqa: PLC0415 - no other command needs the server's code

    try:
        if files.is_entry(source.name):
            source = source.parent
        if source.is_file():
            return {source.name: {"data": b64encode(source.read_bytes()).decode()}}, []
        tree = folders.read(source)
    except ApiError as error:
        raise Failure(error.message) from None
    except OSError as error:
        raise Failure(f"Cannot read {source}: {error.strerror}.") from None
    if not tree.files:
        reasons = "".join(f"\n  {path}: {reason}" for path, reason in list(tree.skipped.items())[:10])
        raise Failure(f"There is no skill to import in {source}. A skill is a folder with a SKILL.md.{reasons}")
    inline = {
        f"{tree.name}/{path}": {"data": b64encode(file.content).decode(), "executable": file.executable}
        for path, file in tree.files.items()
    }
    return inline, [{"path": path, "reason": reason} for path, reason in tree.skipped.items()]


def _get_file(cli: Session, skill_path: str, path: str) -> Json:
    file: Json = cli.api.request("GET", f"{skill_path}/files", query={"path": path})
    return file


@app.add("cat")
def cat(cli: Session, name: SkillName, path: FilePath = "SKILL.md") -> Json:
    """Print a file of a skill, by default its SKILL.md."""
    file = _get_file(cli, _path(cli, name), path)
    if file["encoding"] != "utf8" and not cli.options.as_json:
        raise Failure(f"{path} is not text. --json gives it in base64.")
    cli.out.raw(file["content"])
    return file


@app.add("put")
def put(
    cli: Session, name: SkillName, path: FilePath, file: Annotated[Path, argument("FILE", "Or - for stdin.")]
) -> Json:
    """Add a file to a skill, or replace one."""
    skill_path = _path(cli, name)
    change: Json = {"path": path}
    try:
        if file == Path("-"):
            change["content"] = long_text("-")
        else:
            change |= {"content": b64encode(file.read_bytes()).decode(), "encoding": "base64"}
            change |= {"executable": True} if file.stat().st_mode & 0o100 else {}
        change["baseDigest"] = _get_file(cli, skill_path, path)["digest"]
    except OSError as error:
        raise Failure(f"Cannot read {file}: {error.strerror}.") from None
    except Refusal as refusal:
        if refusal.status != 404:
            raise
    skill: Json = cli.api.patch(f"{skill_path}/files", {"files": [change]})
    cli.out.say(f"Saved {path} in {skill['slug']}.")
    return skill


@app.add("rm")
def remove_file(cli: Session, name: SkillName, path: FilePath) -> Json:
    """Remove a file from a skill."""
    skill_path = _path(cli, name)
    change = {"path": path, "content": None, "baseDigest": _get_file(cli, skill_path, path)["digest"]}
    skill: Json = cli.api.patch(f"{skill_path}/files", {"files": [change]})
    cli.out.say(f"Removed {path} from {skill['slug']}.")
    return skill


@app.add("attach")
def attach(cli: Session, agent: inputs.AgentName, skills: SkillNames) -> Json:
    """Give an agent skills, from its next run."""
    return _sync(cli, agent, "add", skills)


@app.add("detach")
def detach(cli: Session, agent: inputs.AgentName, skills: SkillNames) -> Json:
    """Take skills from an agent, from its next run."""
    return _sync(cli, agent, "remove", skills)


def _sync(cli: Session, name: str, mode: str, skills: list[str]) -> Json:
    agent, library = cli.names.find("agent", name), _library(cli)
    body = {"mode": mode, "desiredSkills": [_pick(typed, library)["slug"] for typed in skills]}
    result: Json = cli.api.post(f"/agents/{agent['id']}/skills/sync", body)
    for warning in result["warnings"]:
        cli.warn(warning)
    cli.out.say(f"{agent['name']} has {', '.join(entry['slug'] for entry in result['entries']) or 'no skills'}.")
    return result


@app.add("delete")
def delete(cli: Session, name: SkillName, yes: inputs.Yes = False) -> Json:
    """Delete a skill, and take it from the agents that have it."""
    skill = _pick(name, _library(cli))
    cli.confirm(f"Delete the skill {skill['slug']}?", yes=yes)
    deleted: Json = cli.api.delete(f"{cli.names.company_path}/skills/{skill['id']}")
    cli.out.say(f"Deleted the skill {skill['slug']}.")
    return deleted
