import pytest

from headcount.runtimes import templates
from headcount.runtimes.contract import SetupError


def test_a_value_stays_within_its_json_string():
    facts = {"title": '", "admin": true, "x": "\\', "numbers": [1, 2]}
    template = {
        "text": "{{title}}",
        "{{title}}": ["{{numbers}}", 3, None],
        "missing": "{{title.__class__}}{{>/etc/hosts}}",
    }
    assert templates.render_json(template, facts, "it") == {
        "text": facts["title"],
        "{{title}}": ["[1, 2]", 3, None],
        "missing": "",
    }


@pytest.mark.parametrize("template", ["{{#a}}{{#a}}{{#a}}many{{/a}}{{/a}}{{/a}}", "{{long}}" * 300])
def test_a_template_cannot_make_text_without_bound(template):
    with pytest.raises(SetupError, match="`it` could make over 2,000,000"):
        templates.render(template, {"a": [1] * 200, "long": "x" * 10_000}, "it")
