from typing import Annotated

from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick
from headcount.cli.command import Commands
from headcount.cli.commands.agent_options import RuntimeOptions
from headcount.cli.inputs import argument, choice
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import Styled, literal, state
from headcount.cli.session import Session

app = Commands("adapter", "See and test the runtimes that agents can use.")

AdapterType = Annotated[str, argument("TYPE", "Such as process or claude_local.")]

_FEATURES = {"resumesSessions": "sessions", "reportsUsage": "usage", "takesSkills": "skills", "speaksMcp": "MCP"}
_VERDICTS = {"pass": "is ready", "warn": "may work, with a warning", "fail": "is not ready"}
_LEVELS = {"info": "ok", "warn": "warning", "error": "error"}


@app.add("list")
def list_adapters(cli: Session) -> list[Json]:
    """List the adapters."""
    adapters: list[Json] = cli.api.get("/adapters")
    columns: Columns = {
        "TYPE": lambda adapter: adapter["type"],
        "RUNS": lambda adapter: adapter["label"],
        "FEATURES": lambda adapter: ", ".join(
            word for name, word in _FEATURES.items() if adapter["capabilities"][name]
        ),
    }
    cli.out.table(columns, adapters)
    return adapters


@app.add("show")
def show(cli: Session, name: AdapterType) -> Json:
    """Show the settings that an adapter takes in --config."""
    adapter = _named(cli, name)
    schema = adapter["configSchema"]
    settings = schema["$defs"][schema["$ref"].rpartition("/")[2]]["properties"]
    cli.out.title(f"{adapter['label']} ({adapter['type']})")
    cli.out.facts({key: _explained(setting) for key, setting in settings.items()})
    return adapter


def _explained(setting: Json) -> str:
    options = f" One of {', '.join(filter(None, setting['enum']))}." if "enum" in setting else ""
    default = f" Default: {literal(setting['default'])}." if setting.get("default") else ""
    return f"{setting.get('description', '')}{options}{default}".strip()


@app.add("test", options=RuntimeOptions)
def test(cli: Session, name: AdapterType, options: RuntimeOptions) -> Json:
    """Check that a runtime is installed and signed in. No model is called."""
    adapter = _named(cli, name)["type"]
    body = {"adapterConfig": options.adapter_config(cli, adapter, {})}
    return print_report(cli, cli.api.post(f"{cli.names.company_path}/adapters/{adapter}/test-environment", body))


def _named(cli: Session, name: str) -> Json:
    adapters = {adapter["type"]: adapter for adapter in cli.api.get("/adapters")}
    found: Json = adapters[pick("adapter", choice(name) or "", [{"id": key, "name": key} for key in adapters])["id"]]
    return found


def print_report(cli: Session, report: Json) -> Json:
    version = f" {report['version']}" if report["version"] else ""
    cli.out.title(f"The {report['adapterType']}{version} runtime {_VERDICTS[report['status']]}.")
    for check in report["checks"]:
        level = state(_LEVELS[check["level"]])
        text, hint = check["message"], check["hint"] or ""
        if hint not in text:
            text += f"\n{hint}"
        cli.out.say(text, lead=Styled(level.text.ljust(9), level.style))
    cli.exit_code = int(report["status"] == "fail")
    return report
