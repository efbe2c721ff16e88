"""Everything that a client command prints goes through here, and is treated as text whoever wrote it."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from headcount.cli.output.text import harmless, one_line
from headcount.cli.output.words import Styled

Cell = str | int | Styled | None
Columns = Mapping[str, Callable[[dict[str, Any]], Cell]]

_GAP = "  "
_NARROWEST = 8
_NUMBER = re.compile(r"-?\$?[\d,.]+%?|no limit|unpriced|unknown|")


class Printer:
    """A terminal gets colour and lines that fit it. A pipe gets whole values, one row to a line.

    With `as_json`, stdout is kept for JSON, and what is meant for a person is left out.
    """

    def __init__(self, *, as_json: bool = False) -> None:
        self.as_json = as_json
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A locale that lacks a character must not end the command.
            sys.stdout.reconfigure(errors="replace")
        self._console = Console(soft_wrap=True)
        self._width = self._console.width if self._console.is_terminal else None

    def json(self, value: object, *, indent: int | None = 2) -> None:
        print(json.dumps(value, indent=indent), flush=True)

    def note(self, text: str) -> None:
        """On stderr, so that it reaches a person and stays out of a pipe."""
        print(harmless(text), file=sys.stderr, flush=True)

    def raw(self, text: str, *, stderr: bool = False) -> None:
        if not self.as_json:
            print(harmless(text), end="", file=sys.stderr if stderr else sys.stdout, flush=True)

    def say(self, text: Cell = "", *, lead: Cell = "") -> None:
        """Text of any length. Its lines after the first are indented as far as `lead` reaches."""
        start, body = _text(lead), _text(text, harmless)
        body.expand_tabs(4)
        room = self._width and max(self._width - start.cell_len, 20)
        for number, line in enumerate(body.wrap(self._console, room) if room else body.split(allow_blank=True)):
            self._print(Text.assemble(start if number == 0 else " " * start.cell_len, line))

    def patch(self, hunks: str) -> None:
        """Lines of a diff, coloured and never wrapped."""
        for line in harmless(hunks).split("\n")[:-1]:
            self._print(Text(line, style={"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "")))

    def title(self, text: str) -> None:
        self.say(Styled(text, "bold"))

    def heading(self, text: str) -> None:
        self.say()
        self.title(text)

    def paragraph(self, text: str | None) -> None:
        if text:
            self.say()
            self.say(text.strip("\n"))

    def facts(self, facts: Mapping[str, Cell]) -> None:
        """Labelled values, without those that are empty."""
        known = {label: value for label, value in facts.items() if value not in (None, "")}
        width = max(map(cell_len, known), default=0)
        for label, value in known.items():
            self.say(value, lead=Styled(label.ljust(width) + _GAP, "dim"))

    def table(self, columns: Columns, rows: Iterable[dict[str, Any]], *, empty: str = "") -> None:
        if self.as_json:
            return
        if not (rows := list(rows)):
            self.say(empty)
            return
        cells = [[_text(Styled(name, "dim")), *(_text(read(row)) for row in rows)] for name, read in columns.items()]
        cells = [column for column in cells if any(column[1:])]
        for column, width in zip(cells, self._widths(cells), strict=True):
            is_numeric = not column[0].plain.endswith("ID") and all(_NUMBER.fullmatch(c.plain) for c in column[1:])
            for cell in column:
                cell.truncate(width, overflow="ellipsis")
                cell.align("right" if is_numeric else "left", width)
        for line in zip(*cells, strict=True):
            self._print(Text(_GAP).join(line))

    def _widths(self, columns: Sequence[Sequence[Text]]) -> list[int]:
        """The widest columns give way, so that identifiers and amounts stay whole."""
        widths = [min(max(cell.cell_len for cell in column), self._width or sys.maxsize) for column in columns]
        while self._width and sum(widths) + len(_GAP) * (len(widths) - 1) > self._width and max(widths) > _NARROWEST:
            widths[widths.index(max(widths))] -= 1
        return widths

    def _print(self, line: Text) -> None:
        if not self.as_json:
            line.rstrip()
            self._console.print(line)


def _text(cell: Cell, clean: Callable[[str], str] = one_line) -> Text:
    if isinstance(cell, Styled):
        return Text.assemble((clean(cell.text), cell.style))
    return Text(f"{cell:,}" if isinstance(cell, int) else clean(cell or ""))
