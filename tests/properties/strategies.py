"""What the property tests of our parsers share."""

import json
import os
from itertools import pairwise

import hypothesis
from hypothesis import strategies as st

# Multiplies the number of examples, for a deeper search.
DEPTH = int(os.environ.get("HEADCOUNT_PROPERTY_DEPTH", 1))

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
CUTS = st.lists(st.integers(0, 10_000), max_size=8)
# Each writes these bytes over those at a place, or with none cuts the rest off.
DAMAGE = st.lists(
    st.tuples(st.integers(0, 10_000), st.binary(max_size=4) | st.sampled_from([b"\xff" * 4, b"\0" * 4])),
    min_size=1,
    max_size=3,
)


def for_all(*strategies, examples=100):
    """Hypothesis's `given`, with the same examples each time."""
    options = hypothesis.settings(
        max_examples=examples * DEPTH,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    return lambda test: options(hypothesis.given(*strategies)(test))


def made_of(*tokens, at_most=12):
    """Text from a grammar's own pieces gets much further into a parser than any text does."""
    return st.lists(st.sampled_from(tokens), max_size=at_most).map("".join)


def pieces(whole, cuts):
    places = sorted({0, len(whole), *(cut % (len(whole) + 1) for cut in cuts)})
    return [whole[start:end] for start, end in pairwise(places)]


def damaged(content, damage):
    for place, patch in damage:
        place %= len(content) + 1
        content = content[:place] + (patch + content[place + len(patch) :] if patch else b"")
    return content


def assert_storable(value):
    """PostgreSQL takes no NUL and no half of a character, and JSON has no NaN."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=str)
    text.encode()
    assert "\\u0000" not in text.replace("\\\\", "")
