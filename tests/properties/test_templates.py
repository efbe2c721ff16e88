from contextlib import suppress
from datetime import UTC, datetime
from types import SimpleNamespace
from uuid import UUID

import pytest

from headcount.base.errors import Unprocessable
from headcount.domain.routines import templates as routine_templates
from headcount.runtimes import templates
from headcount.runtimes.contract import SetupError
from tests.properties.strategies import JSON, TEXT, assert_storable, for_all, made_of

pytestmark = pytest.mark.slow

VALUES = TEXT | made_of("{{a}}", "{{b}}", "\\1", '"', "\n", "<", "&")


def issue_text(title, description, given, payload):
    variables = routine_templates.declared([], title, description)
    filled = routine_templates.fill(variables, given, payload)
    routine = SimpleNamespace(title=title, description=description)
    return routine_templates.issue_text(routine, filled, payload, datetime(2031, 3, 14, tzinfo=UTC), UUID(int=1))


@for_all(VALUES.filter(bool), VALUES.filter(bool))
def test_a_value_is_put_in_as_it_is_and_never_expanded(a, b):
    assert issue_text("Title", "<{{a}}|{{ b }}>", {"a": a, "b": b}, None)[1] == f"<{a}|{b}>"
    assert templates.render_json({"k": ["<{{a}}|{{ b }}>"]}, {"a": a, "b": b}, "t") == {"k": [f"<{a}|{b}>"]}


@for_all(made_of("{{", "}}", "{{a}}", "{{a.0}}", "{{a.²}}", "{{date}}", "a", ".", " ", "\n"), JSON, examples=200)
def test_any_routine_and_payload_give_a_title_of_one_line_or_a_refusal(text, value):
    with suppress(Unprocessable):
        title, description = issue_text(f"T{text}", text, {}, {"a": value})
        assert (len(title.splitlines()), len(title) <= 500) == (1, True)
        assert_storable([title, description])


@for_all(
    made_of(
        *("{{", "}}", "{{{", "}}}", "{{#a}}", "{{^a}}", "{{/a}}", "{{a}}", "{{.}}", "{{a.0}}", "{{a.-9}}", "{{a.²}}"),
        *("{{>a}}", "{{!", "{{&", "{{=", "=}}", "{{=| |=}}", "|", "a", ".", " ", "\n", "{{a.__class__}}"),
        at_most=6,
    ),
    JSON,
    examples=600,
)
def test_a_prompt_template_that_passes_its_check_renders_with_any_facts(template, value):
    try:
        templates.check(template, "t")
    except ValueError:
        return
    with suppress(SetupError):
        assert "<class" not in templates.render(template, {"a": value}, "t")
