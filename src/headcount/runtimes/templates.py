"""Mustache templates over a run's facts. They can read nothing else, and what they make is bounded."""

import json
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from headcount.runtimes.contract import SetupError

MAX_RENDERED_CHARS = 2_000_000
MAX_SECTION_DEPTH = 3


def check(template: str, name: str) -> None:
    """For a config's `__post_init__`: raises ValueError if the template cannot be rendered."""
    if "{{" in template:
        _parse(template, name)


def check_json(template: object, name: str) -> None:
    if isinstance(template, str):
        check(template, name)
    elif isinstance(template, dict | list):
        for each in template.values() if isinstance(template, dict) else template:
            check_json(each, name)


def render(template: str, facts: Mapping[str, Any], name: str) -> str:
    return _Rendering(facts, name).text(template)


def render_json(template: Any, facts: Mapping[str, Any], name: str) -> Any:
    """Each string is rendered by itself, after parsing, so no value can end its string. Keys stay as written."""
    return _Rendering(facts, name).json(template)


class _Rendering:
    def __init__(self, facts: Mapping[str, Any], name: str) -> None:
        self._facts, self._name = dict(facts), name
        self._left = MAX_RENDERED_CHARS

    def json(self, template: Any) -> Any:
        if isinstance(template, dict):
            return {key: self.json(value) for key, value in template.items()}
        if isinstance(template, list):
            return [self.json(value) for value in template]
        return self.text(template) if isinstance(template, str) else template

    def text(self, template: str) -> str:
        if "{{" not in template:
            return template
        renderer = _parse(template, self._name)
        self._spend(self._most_repeated(renderer.mustache_tree, _longest_list(self._facts)))
        return str(renderer.render(self._facts, self._as_text, html_escape_fn=lambda text: text))

    def _most_repeated(self, node: Any, repeats: int) -> int:
        """The most that a node can cost, apart from its variables' values."""
        inside = sum(self._most_repeated(child, repeats) for child in node.children or ())
        return 1 + len(node.data) + inside * (repeats if node.tag_type.name == "SECTION" else 1)

    def _as_text(self, value: object) -> str:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        self._spend(len(text))
        return text

    def _spend(self, chars: int) -> None:
        self._left -= chars
        if self._left < 0:
            raise SetupError(f"`{self._name}` could make over {MAX_RENDERED_CHARS:,} characters. Make it simpler.")


def _parse(template: str, name: str) -> Any:
    mystace = import_module("mystace")
    try:
        renderer = mystace.MustacheRenderer.from_template(template)
    except (mystace.MystaceError, IndexError, ValueError) as error:
        raise ValueError(f"`{name}` is not a valid Mustache template: {error or 'a tag is not closed'}") from None
    nodes = renderer.mustache_tree.children
    for _ in range(MAX_SECTION_DEPTH):
        nodes = [child for node in nodes for child in node.children or ()]
    if any(node.children is not None for node in nodes):
        raise ValueError(f"`{name}` may nest sections at most {MAX_SECTION_DEPTH} deep")
    return renderer


def _longest_list(value: object) -> int:
    inside = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    return max([len(value) if isinstance(value, list) else 1, *map(_longest_list, inside)])
