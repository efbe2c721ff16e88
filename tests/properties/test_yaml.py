import re
from contextlib import suppress

import pytest
import yaml
from hypothesis import example
from hypothesis import strategies as st

from headcount.base import front_matter
from headcount.base.errors import Unprocessable
from headcount.domain.skills import bundles
from headcount.domain.skills.files import ENTRY, File
from headcount.integrations.portability import yaml_text
from tests.properties.strategies import JSON, TEXT, assert_storable, for_all, made_of

pytestmark = pytest.mark.slow

WORDS = made_of(
    *("a", "é", " ", ": ", "- ", "? ", "#", '"', "'", "[", "]", "{", "}", ",", "|", ">", "\n", "\n  ", "\t", "~", "="),
    *(
        "&x ",
        "*x",
        "<<",
        "1",
        "0x_",
        "1:2",
        ".nan",
        "no",
        "2031-02-30",
        "\x85",
        "\u2028",
        "\x01",
        "\ufeff",
        "...",
        "---",
    ),
    *("!!int ", "!!float ", "!!set ", "!!binary ", "!!timestamp ", "!!omap ", "!x ", "%YAML 9", "[" * 600),
    *('"\\0"', '"\\ud800"', '"\\UFFFFFFFF"', '"\\U00110000"'),
    at_most=4,
)
KEYS = st.sampled_from(["name", "Name", "description", "a", "b", "  c", "<<", "1", "- d"])
ROUGH_YAML = st.lists(st.tuples(KEYS, WORDS), max_size=4).map(lambda rows: "".join(f"{k}: {v}\n" for k, v in rows))
FIELDS = st.dictionaries(TEXT, JSON, min_size=1, max_size=3)


def plain(node):
    if isinstance(node.value, dict):
        return {key: plain(each) for key, each in node.value.items()}
    return node.value if isinstance(node.value, str) else [plain(each) for each in node.value]


@for_all(FIELDS, TEXT.filter(lambda body: "\r" not in body))
@example({"a": "\x85"}, "")
def test_front_matter_reads_back_as_it_was_written(fields, body):
    document = front_matter.read(front_matter.write(fields, body).encode(), "f")
    assert (document.fields, document.body, document.forgiven) == (fields, body, False)


@for_all(FIELDS, st.sampled_from([True, False, None]))
def test_the_tree_of_a_package_s_yaml_is_what_pyyaml_finds(fields, flow):
    source = yaml.safe_dump(fields, default_flow_style=flow)
    assert plain(yaml_text.parse(source, "f")) == yaml.load(source, yaml.BaseLoader)


@for_all(ROUGH_YAML, examples=400)
@example("a: b: c\nb: " + "[" * 600 + "\n")
@example('a: b: c\nb: "\\UFFFFFFFF"\n')
def test_any_yaml_of_a_package_is_storable_or_refused_with_its_line(source):
    try:
        assert_storable(plain(yaml_text.parse(source, "f")))
    except Unprocessable as refusal:
        assert re.match(r"f, line \d+: ", refusal.message)  # noqa: PT017 - either outcome is right


@for_all(ROUGH_YAML, examples=400)
@example("a: !!timestamp a\n")
@example('a: "\\UFFFFFFFF"\n')
def test_any_skill_is_refused_or_left_so_that_a_strict_reader_agrees(source):
    with suppress(Unprocessable):
        bundle = bundles.bundle_of({ENTRY: File(f"---\n{source}---\nBody\n".encode())}, "folder")
        assert_storable([bundle.name, bundle.description])
        strict = yaml.load(front_matter.split(bundle.files[ENTRY].content.decode(), "f")[0], yaml.BaseLoader)
        assert strict["name"] == bundle.slug
        try:
            again = bundles.bundle_of(bundle.files, "another folder")
        except Unprocessable as refusal:
            pytest.fail(f"What was stored is refused: {refusal}")
        assert again.digest == bundle.digest
