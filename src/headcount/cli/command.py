"""Declares a client command, so that each gets the shared options, `--json` and the same way of failing."""

import dataclasses
import inspect
import re
import sys
from collections.abc import Callable
from contextlib import closing
from functools import wraps
from typing import Any, TypeVar

import typer

from headcount.cli.failure import Failure
from headcount.cli.output.text import harmless
from headcount.cli.session import Session, SharedOptions

Handler = TypeVar("Handler", bound=Callable[..., object])

_SHARED = list(inspect.signature(SharedOptions).parameters.values())


class Commands(typer.Typer):
    """A group of commands under one word, or without a word, commands that stand alone."""

    def __init__(self, word: str | None = None, summary: str | None = None) -> None:
        if word:
            super().__init__(
                name=word, help=summary, short_help=summary and _first_sentence(summary), no_args_is_help=True
            )
        else:
            super().__init__()

    def add(self, name: str, *, options: type | None = None) -> Callable[[Handler], Handler]:
        """The handler takes a Session, prints for a person, and returns what `--json` prints instead.

        `options` is a dataclass of options that several commands share. It arrives as the handler's `options`.
        """

        def register(handler: Handler) -> Handler:
            own = [each for each in inspect.signature(handler).parameters.values() if each.name != "options"][1:]
            bundled = inspect.signature(options).parameters.values() if options else ()

            @wraps(handler)
            def invoke(**values: Any) -> None:
                shared = _take(SharedOptions, values)
                _run(shared, lambda cli: handler(cli, **_bundle(options, values)))

            parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *bundled, *_SHARED)]
            # Typer reads a command's options from its signature.
            invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
            invoke.__annotations__ = {each.name: each.annotation for each in parameters}
            self.command(name, short_help=_first_sentence(handler.__doc__ or ""))(invoke)
            return handler

        return register


def _first_sentence(text: str) -> str:
    """For a list of commands, which would otherwise cut it off at the edge of the terminal."""
    return re.split(r"(?<=\.)\s", text, maxsplit=1)[0]


def _take(shape: type, values: dict[str, Any]) -> Any:
    return shape(**{field.name: values.pop(field.name) for field in dataclasses.fields(shape)})


def _bundle(shape: type | None, values: dict[str, Any]) -> dict[str, Any]:
    return {"options": _take(shape, values), **values} if shape else values


def _run(options: SharedOptions, handler: Callable[[Session], object]) -> None:
    try:
        with closing(Session(options)) as cli:
            reply = handler(cli)
            if options.as_json and reply is not None:
                cli.out.json(reply)
    except Failure as failure:
        print(harmless(f"Error: {failure}"), file=sys.stderr)
        raise typer.Exit(1) from None
    raise typer.Exit(cli.exit_code)
