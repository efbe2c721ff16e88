"""The entry point. It loads only the command that was asked for, which keeps `up` small and the others quick."""

import sys
from importlib import import_module
from typing import Annotated

import typer

from headcount import __version__

# The module in `commands/` for each first word, in the order that the help lists them.
MODULES = {
    "up": "hosting",
    "token": "hosting",
    "dashboard": "overview",
    "inbox": "overview",
    "org": "overview",
    "activity": "activity",
    "watch": "activity",
    **{noun: noun for noun in ("company", "agent", "adapter", "goal", "project", "issue", "run", "cost", "budget")},
    "whoami": "server",
    "health": "server",
    "openapi": "server",
}

_SHARED_WITH_VALUE = ("--home", "--url", "--token", "--company", "-c")


def main(arguments: list[str] | None = None) -> None:
    arguments = _with_shared_options_last(sys.argv[1:] if arguments is None else arguments)
    build_app(arguments[0] if arguments else "")(arguments, prog_name="headcount")


def build_app(first_word: str = "") -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_headcount)
    if first_word != "--version":
        for module in [MODULES[first_word]] if first_word in MODULES else dict.fromkeys(MODULES.values()):
            app.add_typer(import_module(f"headcount.cli.commands.{module}").app)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"headcount {__version__}")
        raise typer.Exit


def _headcount(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", is_eager=True, callback=_print_version)
    ] = False,
) -> None:
    """Run a company of AI agents. Start with `headcount up --demo`."""


def _with_shared_options_last(arguments: list[str]) -> list[str]:
    """The shared options belong to each command, but people also write `headcount --home DIR issue list`."""
    start = 0
    while start < len(arguments) and arguments[start].partition("=")[0] in (*_SHARED_WITH_VALUE, "--json"):
        start += 2 if arguments[start] in _SHARED_WITH_VALUE else 1
    end = arguments.index("--", start) if "--" in arguments[start:] else len(arguments)
    return [*arguments[start:end], *arguments[:start], *arguments[end:]]
