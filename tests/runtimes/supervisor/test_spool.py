import json
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from headcount.runtimes.supervisor.masking import MASK, Masker
from headcount.runtimes.supervisor.spool import Stream

SECRETS = ["secret-é", "secret-é-longer", "aaaaaab", 'line\n"two"']
PIECES = st.lists(st.sampled_from([*SECRETS, "secret", "aaa", "\n", " ", "😀", "skip:", "ski"]))
CUTS = st.lists(st.integers(0, 120))


def fed(stream, text, cuts):
    data = text.encode()
    chunks = [data[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    return "".join(stream.feed(chunk) for chunk in chunks if chunk) + stream.feed(b"")


@settings(deadline=None)
@given(PIECES, CUTS)
def test_secrets_are_masked_wherever_the_output_is_cut(pieces, cuts):
    expected = text = "".join(pieces)
    for secret in sorted(SECRETS, key=len, reverse=True):
        expected = expected.replace(secret, MASK)
    assert fed(Stream("stdout", SECRETS), text, cuts) == expected


@settings(deadline=None)
@given(PIECES, CUTS)
def test_omitted_lines_are_dropped_wherever_the_output_is_cut(pieces, cuts):
    text = "".join(pieces)
    expected = "".join(line for line in text.splitlines(keepends=True) if not line.startswith("skip:"))
    assert fed(Stream("stdout", [], omit_lines="skip:"), text, cuts) == expected


def test_a_secret_is_masked_inside_json_too():
    for ascii_only in (True, False):
        printed = json.dumps(SECRETS, ensure_ascii=ascii_only)
        assert json.loads(fed(Stream("stdout", SECRETS), printed, [])) == [MASK] * len(SECRETS)


def test_only_what_may_become_a_secret_is_held_back():
    stream = Stream("stdout", ["secret-value", "1", ""])
    assert stream.feed(b"step 1: sec") == "step 1: "
    assert stream.feed(b"ond") == "second"


def test_a_secret_is_masked_as_python_prints_it():
    secret = 'it\'s "quoted" \x07 here'
    assert Masker([secret]).feed(str({"token": secret}), last=True) == "{'token': '[redacted]'}"
