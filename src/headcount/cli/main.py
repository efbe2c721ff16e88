"""The entry point. It loads only the command that was asked for, which keeps `up` small and the others quick."""

import sys

from headcount import __version__

_SHARED_WITH_VALUE = ("--home", "--url", "--token", "--company", "-c")


def main(arguments: list[str] | None = None) -> None:
    arguments = _with_shared_options_last(sys.argv[1:] if arguments is None else arguments)
    # The app calls an issue a task.
    if arguments[:1] == ["task"]:
        arguments = ["issue", *arguments[1:]]
    first_word = arguments[0] if arguments else ""
    if first_word == "--version":
        print(f"headcount {__version__}")
    elif first_word in ("up", "token", "service") or _starts_a_worker(arguments):
        from headcount.cli import hosting  # noqa: PLC0415 - the client commands need none of it

        hosting.run(first_word, arguments[1:])
    else:
        from headcount.cli.app import build_app  # noqa: PLC0415 - typer and pydantic would stay in the server's memory

        build_app(first_word)(_with_implied_verb(arguments), prog_name="headcount")


def _starts_a_worker(arguments: list[str]) -> bool:
    """`headcount worker --pool NAME` is one. With a verb, the command manages them."""
    following = arguments[1] if len(arguments) > 1 else ""
    return arguments[:1] == ["worker"] and following.startswith("-") and arguments[1:] not in (["-h"], ["--help"])


def _with_implied_verb(arguments: list[str]) -> list[str]:
    """`headcount backup` is short for `headcount backup create`."""
    following = arguments[1] if len(arguments) > 1 else "-"
    if arguments[:1] == ["backup"] and following.startswith("-") and following not in ("-h", "--help"):
        return ["backup", "create", *arguments[1:]]
    return arguments


def _with_shared_options_last(arguments: list[str]) -> list[str]:
    """The shared options belong to each command, but people also write `headcount --home DIR issue list`."""
    start = 0
    while start < len(arguments) and arguments[start].partition("=")[0] in (*_SHARED_WITH_VALUE, "--json"):
        start += 2 if arguments[start] in _SHARED_WITH_VALUE else 1
    end = arguments.index("--", start) if "--" in arguments[start:] else len(arguments)
    return [*arguments[start:end], *arguments[:start], *arguments[end:]]
