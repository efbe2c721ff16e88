"""YAML as a tree of text with line numbers, and back. What a word means is left to whoever knows the field's type."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import yaml

from headcount.base import front_matter
from headcount.base.errors import Unprocessable
from headcount.base.names import shorten
from headcount.integrations.portability.whole_package import Place

MAX_NESTING = 32
# What aliases may add to a file, which is what a YAML bomb multiplies.
MAX_ALIASED_VALUES, MAX_ALIASED_CHARS = 100_000, 2_000_000
MAX_VALUES = 2_000_000
_MAX_FORGIVEN_CHARS = 200_000

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_HASH_IN_PROSE = re.compile(r" +#[^\s#][^\n]*")
# A line such as `  - Ship it: now: fast` or `    description: Use when: …`, which a strict reader refuses.
_NESTED_PROSE = re.compile(r"^( *- +(?![\w-]+: )| +(?:- +)?[\w-]+: +)(\w[^\n]*: [^\n]*)$", re.MULTILINE)
_SLIPS = {
    "^\t": "indent with spaces, not tabs",
    "^```": "take out the ``` lines around the YAML",
    "(^|:)\u00a0": "there is a non-breaking space here. Type an ordinary one",
}


@dataclass(slots=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    line: int
    # It had no quotes, so it may be a number, a truth value or null.
    is_plain: bool = False
    # In `We are #1`, what YAML takes for a comment.
    cut_off: str = ""
    values: int = 1
    chars: int = 0

    @property
    def is_null(self) -> bool:
        return self.is_plain and self.value in ("", "~", "null", "Null", "NULL")


def parse(source: str, file: str, first_line: int = 1) -> Node:
    try:
        return _Composer(source, file, first_line).root()
    except yaml.YAMLError as error:
        if len(source) > _MAX_FORGIVEN_CHARS:
            raise _fault(error, source, file, first_line) from None
    source = front_matter.with_prose_quoted(source)
    source = _NESTED_PROSE.sub(lambda line: line[1] + _quoted(line[2].rstrip()), source)
    try:
        return _Composer(source, file, first_line).root()
    except yaml.YAMLError as error:
        raise _fault(error, source, file, first_line) from None


def _fault(error: yaml.YAMLError, source: str, file: str, first_line: int) -> Unprocessable:
    if not isinstance(error, yaml.MarkedYAMLError):
        line = source.encode().count(b"\n", 0, getattr(error, "position", 0))
        return Place(file, first_line + line).fault("YAML cannot hold this control character")
    is_left_open = "quoted" in (error.context or "") or "flow" in (error.context or "")
    mark = error.context_mark if is_left_open else error.problem_mark
    line = mark.line if mark else 0
    near = [each.lstrip(" ") for each in source.split("\n")[max(line - 1, 0) : line + 1]]
    causes = (advice for each in reversed(near) for sign, advice in _SLIPS.items() if re.search(sign, each))
    problem = next(causes, f"this is not valid YAML: {error.problem}")
    return Place(file, first_line + line).fault(shorten(problem, 200))


class _Composer:
    """libyaml's own composer recurses without a limit, so this builds the tree from its events."""

    def __init__(self, source: str, file: str, first_line: int) -> None:
        self._source, self._file, self._first_line = source, file, first_line
        self._events: Iterator[yaml.Event] = yaml.parse(source, _Loader)
        self._anchors: dict[str, Node] = {}
        self._values = self._aliased_values = self._aliased_chars = 0

    def root(self) -> Node:
        roots = [self._node(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)]
        if len(roots := [root for root in roots if not root.is_null]) > 1:
            raise Place(self._file, roots[1].line).fault("a second YAML document starts here. Take out the `---`")
        return roots[0] if roots else Node({}, self._first_line)

    def _node(self, event: yaml.Event, depth: int) -> Node:
        assert event.start_mark
        assert event.end_mark
        assert isinstance(event, yaml.NodeEvent)
        line = self._first_line + event.start_mark.line
        self._values += 1
        if depth > MAX_NESTING or self._values > MAX_VALUES:
            raise Place(self._file, line).fault(f"this has over {MAX_NESTING} levels or {MAX_VALUES:,} values")
        if isinstance(event, yaml.AliasEvent):
            return self._aliased(event.anchor or "", line)
        if isinstance(event, yaml.ScalarEvent):
            if "\0" in event.value:
                raise Place(self._file, line).fault("text cannot contain a NUL character")
            node = Node(event.value, line, not (event.style or event.tag), chars=len(event.value))
            if node.is_plain and (rest := _HASH_IN_PROSE.match(self._source, event.end_mark.index)):
                node.cut_off = rest[0].rstrip()
        else:
            below = []
            while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
                below.append(self._node(inner, depth + 1))
            node = Node(below if isinstance(event, yaml.SequenceStartEvent) else self._mapping(below), line)
            node.values, node.chars = 1 + sum(each.values for each in below), sum(each.chars for each in below)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _aliased(self, anchor: str, line: int) -> Node:
        if (node := self._anchors.get(anchor)) is None:
            raise Place(self._file, line).fault(f"*{shorten(anchor, 50)} names no anchor. If it is text, quote it")
        self._aliased_values += node.values
        self._aliased_chars += node.chars
        if self._aliased_values > MAX_ALIASED_VALUES or self._aliased_chars > MAX_ALIASED_CHARS:
            limits = f"{MAX_ALIASED_VALUES:,} values or {MAX_ALIASED_CHARS:,} characters"
            raise Place(self._file, line).fault(f"the aliases expand to over {limits}")
        return node

    def _mapping(self, below: list[Node]) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in zip(below[::2], below[1::2], strict=True):
            if not isinstance(key.value, str):
                raise Place(self._file, key.line).fault("a key must be a word. If this is text, put it in quotes")
            if key.value in entries:
                raise Place(self._file, key.line).fault(f"`{shorten(key.value, 100)}` is given twice")
            if key.is_plain and key.value == "<<" and isinstance(value.value, dict):
                merged |= value.value
            else:
                entries[key.value] = Node(value.value, key.line, value.is_plain, value.cut_off)
        return merged | entries


_SAFE_WORDS = re.compile(r"[^\W\d_][\w./-]*(?: [\w./()&,'-]+)*")
_MEANS_MORE = frozenset({"null", "true", "false", "yes", "no", "on", "off", "y", "n"})
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def write(fields: Mapping[str, object]) -> str:
    """Block style, with each text on one line and lists indented, which even the simplest readers take."""
    return "".join(f"{line}\n" for line in _lines(fields))


def _lines(value: object) -> Iterator[str]:
    for key, item in value.items() if isinstance(value, Mapping) else ((None, each) for each in value):  # type: ignore[attr-defined]
        lead = "-" if key is None else f"{_scalar(key)}:"
        if not (item and isinstance(item, Mapping | list | tuple)):
            yield f"{lead} {_scalar(item)}"
        elif key is None and isinstance(item, Mapping):
            yield from (("  " if number else "- ") + line for number, line in enumerate(_lines(item)))
        else:
            yield lead
            yield from (f"  {line}" for line in _lines(item))


def _scalar(value: object) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    return value if _SAFE_WORDS.fullmatch(value) and value.lower() not in _MEANS_MORE else _quoted(value)


def _quoted(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))
