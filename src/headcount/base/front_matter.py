"""Markdown that opens with YAML between two `---` lines, as people write it by hand."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from headcount.base.errors import Unprocessable
from headcount.base.names import shorten
from headcount.base.text_files import decode_text

MAX_CHARS = 16_000
# With every alias written out, which is what a YAML bomb multiplies.
MAX_VALUES = 10_000
MAX_NESTING = 32

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(---|\.\.\.)[ \t]*(\n|\Z)", re.MULTILINE)
_ENTRY = re.compile(r"^([\w-]+) *:(?: ++|\t++)(\S.*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
_TEXT, _NULL, _DATE = (f"tag:yaml.org,2002:{kind}" for kind in ("str", "null", "timestamp"))
# PyYAML leaves some faults to Python: an escape past the last character, a number that is none, deep nesting.
_UNREADABLE = (yaml.YAMLError, ValueError, OverflowError, LookupError, RecursionError)


@dataclass(frozen=True)
class Document:
    # The whole file, with plain newlines and no byte-order mark.
    text: str
    fields: dict[str, Any]
    body: str
    # A strict reader would not have found these fields in `text`.
    forgiven: bool = False


def text_of(content: bytes, file: str) -> str:
    try:
        text = decode_text(content)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise _fault(file, line, "this is not UTF-8 text. Save the file as UTF-8") from None
    if "\0" in text:
        raise _fault(file, text.count("\n", 0, text.index("\0")) + 1, "text cannot contain a NUL character")
    return text


def split(text: str, file: str) -> tuple[str, int, str]:
    """The front matter, the number of its first line, and the body."""
    if not (opening := _OPENING.match(text)):
        return "", 0, text
    first_line = opening[0].count("\n") + 1
    if not (closing := _CLOSING.search(text, opening.end())):
        raise _fault(file, first_line - 1, "the front matter that starts here has no closing `---` line")
    return text[opening.end() : closing.start()], first_line, text[closing.end() :]


def with_prose_quoted(source: str) -> str:
    return _ENTRY.sub(_quoted_if_prose, source)


def read(content: bytes, file: str, *, texts: Collection[str] = (), others: Collection[str] = ()) -> Document:
    """The keys in `texts` and `others` are found in any letter case. Those in `texts` are text as typed, or None."""
    source, first_line, body = split(text := text_of(content, file), file)
    if not first_line:
        return Document(text, {}, text)
    if len(source) > MAX_CHARS:
        raise _fault(file, first_line, f"the front matter is over {MAX_CHARS:,} characters")
    try:
        fields, forgiven = _parse(source, texts, others)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        raise _fault(file, first_line + (mark.line if mark else 0), error.problem or "this is not YAML") from None
    except _UNREADABLE as error:
        line = first_line + source.count("\n", 0, getattr(error, "position", 0))
        problem = f"has over {MAX_NESTING} levels" if isinstance(error, _TooDeep) else "cannot be read as YAML"
        raise _fault(file, line, f"the front matter {problem}") from None
    return Document(text, fields, body, forgiven or not text.startswith("---"))


def write(fields: Mapping[str, object], body: str) -> str:
    source = yaml.dump(dict(fields), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=MAX_CHARS)
    return f"---\n{source}---\n{body}"


class _TooDeep(yaml.YAMLError):
    def __init__(self, position: int) -> None:
        self.position = position


class _Loader(yaml.SafeLoader):
    def fetch_flow_collection_start(self, token_class: Any) -> None:
        """For each token, PyYAML looks at every bracket that is open, so a line of them would take seconds."""
        if self.flow_level >= MAX_NESTING:
            raise _TooDeep(self.index)
        super().fetch_flow_collection_start(token_class)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        """PyYAML would write these line breaks bare, and read them back as something else."""
        return super().represent_scalar(tag, value, '"' if re.search("[\x85\u2028\u2029]", value) else style)


def _fault(file: str, line: int, problem: str) -> Unprocessable:
    return Unprocessable(f"{file}, line {line}: {shorten(problem, 200)}.", code="invalid_front_matter")


def _parse(source: str, texts: Collection[str], others: Collection[str]) -> tuple[dict[str, Any], bool]:
    try:
        root, forgiven = yaml.compose(source, _Loader), False
    except yaml.MarkedYAMLError:
        root, forgiven = yaml.compose(with_prose_quoted(source), _Loader), True
    if root is None:
        return {}, forgiven
    if not isinstance(root, yaml.MappingNode):
        raise _at(root, "the front matter must be lines of `key: value`")
    _check_size(root)
    spellings = {key.casefold(): key for key in (*texts, *others)}
    seen = set()
    for key, value in root.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _at(key, "a key must be a word")
        typed, key.value = key.value, spellings.get(key.value.casefold(), key.value)
        if key.value in seen:
            raise _at(key, f"`{key.value}` is given twice")
        seen.add(key.value)
        forgiven |= typed != key.value
        if key.value in texts and not isinstance(value, yaml.ScalarNode):
            raise _at(key, f"`{key.value}` must be text. Put it in quotes")
        if key.value in texts and value.tag not in (_TEXT, _NULL):
            value.tag, forgiven = _TEXT, True
    return yaml.SafeLoader("").construct_document(root), forgiven


def _quoted_if_prose(entry: re.Match[str]) -> str:
    """`description: Use when: …` is a sentence to its author. A quote or a bracket left open stays an error."""
    key, value = entry.groups()
    try:
        yaml.compose(entry[0], _Loader)
    except yaml.MarkedYAMLError:
        closer = {'"': '"', "'": "'", "[": "]", "{": "}"}.get(value[0], "")
        if value[0] not in "|>" and closer in value[1:]:
            # As many lines as before, so that a later error names the right one.
            return f"{key}: {json.dumps(' '.join(value.split()), ensure_ascii=False)}" + "\n" * value.count("\n")
    except _UNREADABLE:
        # It is no sentence. Whoever reads the whole will name the fault.
        pass
    return entry[0]


def _check_size(root: yaml.Node) -> None:
    waiting, count = [(root, 0)], 1
    while waiting:
        node, depth = waiting.pop()
        if isinstance(node, yaml.ScalarNode):
            if re.search("[\0\ud800-\udfff]", node.value):
                raise _at(node, "this escape stands for no character that can be stored")
            # JSON has no dates, and a date that does not exist would be an error.
            node.tag = _TEXT if node.tag == _DATE else node.tag
            continue
        below = node.value if isinstance(node, yaml.SequenceNode) else [each for pair in node.value for each in pair]
        count += len(below)
        if count > MAX_VALUES or depth >= MAX_NESTING:
            raise _at(node, f"this expands to over {MAX_VALUES:,} values or {MAX_NESTING} levels")
        waiting += [(each, depth + 1) for each in below]


def _at(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
