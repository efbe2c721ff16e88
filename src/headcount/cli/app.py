"""The tree of client commands."""

from importlib import import_module

import typer

# The module in `commands/` for each first word, in the order that the help lists them.
_MODULES = {
    "open": "sign_in",
    **dict.fromkeys(("login", "logout", "account"), "account"),
    "dashboard": "overview",
    "inbox": "overview",
    "org": "overview",
    "why": "why",
    "approval": "approval",
    "activity": "activity",
    "watch": "activity",
    **{noun: noun for noun in ("company", "agent", "adapter", "goal", "project", "issue", "run", "cost", "budget")},
    "price": "price",
    "model-account": "model_account",
    "tool": "tool",
    **{noun: noun for noun in ("document", "attachment", "product", "label", "search", "workspace", "secret", "skill")},
    **{noun: noun for noun in ("escalation", "chain", "hold", "question", "person", "audit")},
    "review": "review",
    "routine": "routine",
    "trigger": "trigger",
    "channel": "channel",
    "plugin": "plugin",
    **dict.fromkeys(("starters", "import", "export"), "package"),
    "set-up": "set_up",
    "migrate": "migrate",
    "pause": "instance",
    "resume": "instance",
    "whoami": "server",
    "health": "server",
    "restart": "server",
    "openapi": "server",
    "doctor": "doctor",
    **dict.fromkeys(("backup", "restore", "retention"), "backup"),
}


def build_app(first_word: str = "") -> typer.Typer:
    """With only the commands under `first_word`, if it is one that we know."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_headcount)
    for module in [_MODULES[first_word]] if first_word in _MODULES else dict.fromkeys(_MODULES.values()):
        app.add_typer(import_module(f"headcount.cli.commands.{module}").app)
    return app


def _headcount() -> None:
    """Run a company of AI agents.

    \b
    On the server's machine:
      headcount up         Run the server. Add --demo to see a company at work.
      headcount token      Print the owner's token for the API.
      headcount service    Have systemd or launchd keep the server running.
      headcount --version  Print the version.

    The commands below talk to a running server. `backup` and `restore` need none.
    """
