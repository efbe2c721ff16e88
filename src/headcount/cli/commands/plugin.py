import re
import sys
from pathlib import Path
from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.directory import Noun
from headcount.cli.client.matching import pick
from headcount.cli.command import Commands
from headcount.cli.commands.variables import binding_to
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, given, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import Styled, counted, literal, moment, spoken
from headcount.cli.session import Session

app = Commands("plugin", "Install plugins, set them up, and see how they are doing.")

PluginName = Annotated[str, argument("PLUGIN", "A name, or the start of one.")]
_SOURCE = "A folder or a wheel on the server, or a requirement such as name==1.2."
Grant = Annotated[list[str] | None, option("CAPABILITIES", "What you grant, with commas between; repeatable.")]
_SETTING = "A secret, an agent or a project is given by its name. An empty value removes the setting."

_COLOURS = {"running": "green", "failing": "red", "restarting": "yellow", "needs_settings": "yellow"}
_NOUNS: dict[str, Noun] = {"agent": "agent", "project": "project"}


@app.add("list")
def list_plugins(cli: Session, limit: inputs.Limit = 200, offset: inputs.Offset = 0) -> list[Json]:
    """List the plugins."""
    plugins = cli.page(f"{cli.names.company_path}/plugins", limit, offset)
    columns: Columns = {
        "PLUGIN": lambda plugin: plugin["name"],
        "VERSION": lambda plugin: plugin["manifest"]["version"],
        "STATUS": _status,
        "DESCRIPTION": lambda plugin: plugin["manifest"]["description"],
    }
    cli.out.table(columns, plugins, empty="No plugins. To add one: headcount plugin install --help")
    return plugins


@app.add("preview")
def preview(cli: Session, source: Annotated[str, argument("SOURCE", _SOURCE)]) -> Json:
    """Show what a package asks for, without running any of it."""
    found = _preview(cli, _located(source))
    _show_preview(cli, found)
    return found


@app.add("install")
def install(
    cli: Session,
    source: Annotated[str, argument("SOURCE", _SOURCE)],
    grant: Grant = None,
    settings: Annotated[list[str] | None, option("KEY=VALUE", f"A setting; repeatable. {_SETTING}", "--set")] = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Install a plugin. Without --grant, you are shown what it asks for, and asked."""
    found = _preview(cli, source := _located(source))
    body = given(source=source, digest=found["digest"], idempotencyKey=idempotency_key)
    body |= {"settings": _values(cli, found["manifest"], settings or []), "grant": _granted(cli, found, grant)}
    plugin: Json = cli.api.post(f"{cli.names.company_path}/plugins", body)
    return _said(cli, plugin, f"Installed {plugin['name']} {plugin['manifest']['version']}.")


@app.add("upgrade")
def upgrade(
    cli: Session,
    name: PluginName,
    source: Annotated[str | None, argument("[SOURCE]", f"{_SOURCE} By default, where it came from.")] = None,
    grant: Grant = None,
) -> Json:
    """Replace a plugin's code. It keeps its settings, its state and its place in the events."""
    plugin = _find(cli, name)
    found = _preview(cli, source := _located(source) if source else plugin["source"])
    body = {"source": source, "digest": found["digest"], "grant": _granted(cli, found, grant)}
    plugin = cli.api.post(f"/plugins/{plugin['id']}/upgrade", body)
    return _said(cli, plugin, f"Upgraded {plugin['name']} to {plugin['manifest']['version']}.")


@app.add("show")
def show(cli: Session, name: PluginName) -> Json:
    """Show a plugin's health, capabilities, settings and jobs."""
    plugin: Json = cli.api.get(f"/plugins/{_find(cli, name)['id']}")
    manifest, waiting = plugin["manifest"], plugin["eventsWaiting"]
    cli.out.title(f"{plugin['name']} {manifest['version']}")
    cli.out.facts(
        {
            "Status": _status(plugin),
            "Last crash": plugin["error"],
            "Restarts": moment(plugin["retryAt"]),
            "Events": f"{counted(waiting, 'event')} waiting" if manifest["events"] else None,
            "Stuck on": plugin["eventError"],
            "Granted": ", ".join(plugin["granted"]) or "nothing",
            "Tools": ", ".join(manifest["tools"]),
            "Source": plugin["source"],
        }
    )
    cli.out.paragraph(manifest["description"])
    if manifest["settings"]:
        cli.out.heading("Settings")
        cli.out.facts({key: _setting(cli, plugin, key) for key in manifest["settings"]})
    if plugin["jobs"]:
        cli.out.say()
        columns: Columns = {
            "JOB": lambda job: job["name"],
            "SCHEDULE": lambda job: f"{job['cron']} {job['timezone']}",
            "LAST": lambda job: moment(job["lastRunAt"]),
            "NEXT": lambda job: moment(job["nextRunAt"]),
            "ERROR": lambda job: job["error"],
        }
        cli.out.table(columns, plugin["jobs"])
    return plugin


@app.add("set")
def set_settings(
    cli: Session, name: PluginName, settings: Annotated[list[str], argument("KEY=VALUE", _SETTING)]
) -> Json:
    """Change a plugin's settings, which restarts it."""
    plugin = _find(cli, name)
    plugin = cli.api.patch(f"/plugins/{plugin['id']}", {"settings": _values(cli, plugin["manifest"], settings)})
    return _said(cli, plugin, f"Saved the settings of {plugin['name']}.")


@app.add("start")
def start(cli: Session, name: PluginName) -> Json:
    """Start a plugin, or restart it without waiting. It catches up on its events."""
    plugin = cli.api.post(f"/plugins/{_find(cli, name)['id']}/start")
    return _said(cli, plugin, f"Started {plugin['name']}.")


@app.add("stop")
def stop(cli: Session, name: PluginName) -> Json:
    """Stop a plugin."""
    plugin: Json = cli.api.post(f"/plugins/{_find(cli, name)['id']}/stop")
    cli.out.say(f"Stopped {plugin['name']}. Its events wait for it.")
    return plugin


@app.add("run")
def run(cli: Session, name: PluginName, job: Annotated[str, argument("JOB", "As `plugin show` lists it.")]) -> Json:
    """Run one of a plugin's jobs now."""
    plugin = _find(cli, name)
    if job not in plugin["manifest"]["jobs"]:
        raise Failure(f"{plugin['name']} has no job {job}. It has: {', '.join(plugin['manifest']['jobs']) or 'none'}.")
    plugin = cli.api.post(f"/plugins/{plugin['id']}/jobs/{job}/run")
    return _said(cli, plugin, f"The job {job} of {plugin['name']} is due now.")


@app.add("skip")
def skip(cli: Session, name: PluginName, yes: inputs.Yes = False) -> Json:
    """Pass over the next event of a plugin, which it may keep failing on."""
    plugin = cli.api.get(f"/plugins/{_find(cli, name)['id']}")
    if not (event := plugin["nextEvent"]):
        raise Failure(f"No event is waiting for {plugin['name']}.")
    what = f"event {event['seq']} ({spoken(event['action'])})"
    cli.confirm(f"Skip {what}? {plugin['name']} will never get it.", yes=yes)
    changed: Json = cli.api.post(f"/plugins/{plugin['id']}/skip-event", {"seq": event["seq"]})
    cli.out.say(f"Skipped {what}.")
    return changed


@app.add("log")
def log(cli: Session, name: PluginName, limit: inputs.Limit = 200) -> list[Json]:
    """Print the end of a plugin's log."""
    lines: list[Json] = cli.api.get(f"/plugins/{_find(cli, name)['id']}/log", limit=limit)
    for line in lines:
        text = Styled(line["text"], "bold" if line["source"] == "headcount" else "")
        cli.out.say(text, lead=Styled(f"{moment(line['createdAt'])}  ", "dim"))
    if not lines:
        cli.out.say("Its log is empty.")
    return lines


@app.add("remove")
def remove(cli: Session, name: PluginName, yes: inputs.Yes = False) -> Json:
    """Remove a plugin with its state and its log. The tasks and comments that it made stay."""
    plugin = _find(cli, name)
    cli.confirm(f"Remove {plugin['name']} with its state?", yes=yes)
    removed: Json = cli.api.delete(f"/plugins/{plugin['id']}")
    cli.out.say(f"Removed {plugin['name']}.")
    return removed


def _find(cli: Session, typed: str) -> Json:
    return pick("plugin", typed, list(cli.api.every(f"{cli.names.company_path}/plugins")))


def _located(source: str) -> str:
    """A relative path means what it does here. A bare name is a package's, whatever this folder holds."""
    is_path = "/" in source or source.startswith(".") or source.endswith(".whl")
    return str(Path(source).absolute()) if is_path and not source.startswith("~") and "://" not in source else source


def _preview(cli: Session, source: str) -> Json:
    found: Json = cli.api.post(f"{cli.names.company_path}/plugins/preview", {"source": source})
    return found


def _show_preview(cli: Session, found: Json) -> None:
    manifest = found["manifest"]
    cli.out.title(f"{manifest['name']} {manifest['version']}")
    cli.out.facts({"Depends on": ", ".join(found["dependencies"]), "Settings": ", ".join(manifest["settings"])})
    cli.out.paragraph(manifest["description"])
    cli.out.heading("It asks for" if found["capabilities"] else "It asks for no capability")
    cli.out.facts({each["name"]: each["meaning"] + " (granted)" * each["isGranted"] for each in found["capabilities"]})
    cli.out.paragraph("Its code runs on the server and can reach the network. Install only what you trust.")


def _granted(cli: Session, found: Json, typed: list[str] | None) -> list[str]:
    if typed is not None:
        return [name for each in typed for name in each.replace(",", " ").split()]
    if new := [each["name"] for each in found["capabilities"] if not each["isGranted"]]:
        _show_preview(cli, found)
        if cli.out.as_json or not sys.stdin.isatty():
            raise Failure(f"Nothing is granted unless you name it. Add: --grant {','.join(new)}")
        cli.confirm(f"Grant {', '.join(new)}?", yes=False)
    return new


def _values(cli: Session, manifest: Json, typed: list[str]) -> Json:
    values: Json = {}
    for key, has_value, text in (each.partition("=") for each in typed):
        if not has_value or key not in manifest["settings"]:
            raise Failure(f"Write a setting as KEY=VALUE. The keys are: {', '.join(manifest['settings']) or 'none'}.")
        values[key] = _value(cli, key, manifest["settings"][key]["type"], text) if text else None
    return values


def _value(cli: Session, key: str, kind: str, text: str) -> object:
    """What does not fit its type goes as text, for the server to explain."""
    if kind in _NOUNS:
        return cli.names.id(_NOUNS[kind], text)
    if kind == "integer" and re.fullmatch(r"-?[0-9]{1,15}", text):
        return int(text)
    if kind != "secret":
        return {"true": True, "false": False}.get(text.lower(), text) if kind == "boolean" else text
    try:
        return binding_to(cli, text)
    except Failure:
        # What was typed may be the secret's value, which must not be echoed.
        raise Failure(f"{key} takes the name of a stored secret. See: headcount secret list") from None


def _setting(cli: Session, plugin: Json, key: str) -> str:
    declared, value = plugin["manifest"]["settings"][key], plugin["settings"].get(key)
    if value is None and declared["default"] is None:
        return "not set, and required" if declared["required"] else "not set"
    if declared["type"] == "secret":
        return "bound to a secret"
    if declared["type"] in _NOUNS:
        return str(cli.names.name(_NOUNS[declared["type"]], value))
    return f"{literal(declared['default'])} (default)" if value is None else literal(value)


def _status(plugin: Json) -> Styled:
    return Styled(spoken(plugin["status"]), _COLOURS.get(plugin["status"], ""))


def _said(cli: Session, plugin: Json, sentence: str) -> Json:
    cli.out.say(sentence)
    if plugin["lacking"]:
        cli.out.say(f"It waits for settings: headcount plugin set {plugin['name']} {'=… '.join(plugin['lacking'])}=…")
    elif plugin["status"] in ("stopped", "paused"):
        cli.out.say("It is stopped." if plugin["status"] == "stopped" else "It waits until work is resumed.")
    return plugin
