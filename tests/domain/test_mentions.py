from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headcount.base.names import url_key
from headcount.domain.issues.mentions import find_mentions

IDS = {name: UUID(int=number) for number, name in enumerate(("Ada", "Ada Lovelace", "QA (EU)", "Jürgen", "types"))}
NAMES = {agent_id: name for name, agent_id in IDS.items()}


def mentioned(text):
    agents = [(agent_id, name, url_key(name)) for name, agent_id in IDS.items()]
    return [NAMES[agent_id] for agent_id in find_mentions(text, agents)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("@Ada, look. Again, @ada.", ["Ada"]),
        ("(@Ada) and **@JÜRGEN**'s", ["Ada", "Jürgen"]),
        ("@Ada Lovelace please", ["Ada Lovelace"]),
        ("@ada-lovelace please", ["Ada Lovelace"]),
        ("@QA (EU): check", ["QA (EU)"]),
        (f"[@Ada](agent://{IDS['Jürgen']})", ["Jürgen"]),
        (f"[@Ada](agent://{UUID(int=99)})", []),
        ("@Adam, me@Ada, https://x.example/@Ada, @types/node, \\@Ada", []),
        ("`@Ada` and ``a ` @Ada``", []),
        ("one ` backtick, @Ada", ["Ada"]),
        ("```py\n@Ada\n```\n@Jürgen", ["Jürgen"]),
        ("````\n```\n@Ada\n````", []),
        ("~~~\r\n@Ada", []),
        ("```code``` then @Ada", ["Ada"]),
    ],
)
def test_who_is_mentioned(text, names):
    assert mentioned(text) == names


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["@Ada", "`", "```", " ", "\n", "[", "](", "x", "@"])).map("".join))
def test_nothing_inside_a_fence_is_a_mention_and_what_follows_it_is(text):
    assert mentioned(f"~~~\n{text}\n~~~\n@Jürgen") == ["Jürgen"]
