"""Words, names, amounts, times and addresses, as people type them."""

import csv
import io
import json
import unicodedata
from contextlib import suppress
from datetime import datetime
from typing import get_args

import httpx
import pytest
from hypothesis import example
from hypothesis import strategies as st

from headcount.base import money, spreadsheet, words
from headcount.base.errors import Unprocessable
from headcount.base.file_names import name_to_save_as
from headcount.base.names import url_key
from headcount.base.text_files import decode_text
from headcount.cli import inputs
from headcount.cli.failure import Failure
from headcount.domain.notifications.addresses import checked_host
from headcount.domain.notifications.model import ChannelKind
from tests.properties.strategies import TEXT, assert_storable, for_all, made_of


@for_all(TEXT)
def test_words_do_not_depend_on_case_or_on_how_unicode_spells_them(text):
    found = words.words(text)
    for spelling in (unicodedata.normalize("NFD", text), unicodedata.normalize("NFC", text), text.lower()):
        assert words.words(spelling) == found
    assert words.words(" ".join(found)) == found


@for_all(st.text(st.characters(max_codepoint=127), max_size=40), examples=50)
def test_ascii_words_are_the_runs_of_letters_and_digits(text):
    assert words.words(text) == "".join(each if each.isalnum() else " " for each in text.lower()).split()


@for_all(TEXT)
def test_a_url_key_is_its_own_key(name):
    assert url_key(url_key(name)) == url_key(name)


@for_all(st.text(max_size=300) | TEXT.map(lambda text: text * 100), examples=50)
def test_any_name_is_saved_as_one_visible_file(name):
    saved = name_to_save_as(name)
    assert (0 < len(saved.encode()) <= 255, saved.isprintable(), "/" in saved, saved[0] in ".-") == (1, 1, 0, 0)


@for_all(TEXT.filter(lambda text: not {"\r", "\ufeff"} & set(text)), st.sampled_from(["\n", "\r\n", "\r"]), examples=30)
def test_text_is_the_same_however_an_editor_saves_it(line, ending):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert decode_text(f"a{line}{ending}b".encode(encoding)) == f"a{line}\nb"


@for_all(
    st.lists(made_of("a", '"', ",", "\n", "\r", "=", "+", "'", " ", "1", "é"), min_size=2, max_size=4), examples=50
)
def test_a_csv_reader_finds_each_cell_and_none_is_a_formula(cells):
    (row,) = csv.reader(io.StringIO(spreadsheet.line(cells), newline=""))
    assert [each.replace("'", "") for each in row] == [each.replace("'", "") for each in cells]
    assert not any(each.lstrip().startswith(("=", "+")) for each in row)


@for_all(st.integers(0, 10**17), examples=50)
def test_an_amount_that_is_shown_can_be_typed_back(micros):
    assert inputs.micros(money.format_rate(micros)) == micros
    assert abs(inputs.micros(money.format_dollars(micros)) - micros) <= money.MICROS_PER_CENT // 2
    assert money.to_cents(money.from_cents(micros)) == micros


@for_all(st.decimals(0, 10**9, places=12), examples=50)
def test_dollars_are_rounded_up_by_less_than_a_micro_dollar(dollars):
    assert 0 <= money.from_dollars(dollars) - dollars * 10**6 < 1


@for_all(
    made_of("1", "0", "999", ",", ".", "$", "-", "e", "d", "T", ":", "Z", "٣", "²", "none", "2031-03-14", at_most=5)
)
def test_anything_typed_as_an_amount_or_a_time_is_read_or_explained(typed):
    with suppress(Failure):
        assert inputs.budget_cents(typed) > 0 or typed == "none"
    with suppress(Failure):
        assert inputs.run_count("--runs", typed) is inputs.NULL or typed.isascii()
    with suppress(Failure):
        datetime.fromisoformat(inputs.instant(typed))


@for_all(made_of('{"a":', "}", "[", "]", "1", "NaN", "1e999", '"é"', ",", at_most=5), examples=50)
@example("[" * 100_000)
@example('{"a": "\\ud800"}')
def test_anything_typed_as_json_can_be_sent_or_is_explained(typed):
    with suppress(Failure):
        value = inputs.json_object("--config", typed)
        assert value == json.loads(typed)
        assert_storable(value)


@pytest.mark.slow
@for_all(
    st.sampled_from(get_args(ChannelKind)),
    st.sampled_from(["https://", "http://", "mailtos://", "tgram://"]),
    made_of("a.test", "b", "@", ":", "80", "99999", "[", "]", "::1", "%41", "\\", "#", "é", ".", "xn--", at_most=4),
    st.sampled_from(["", "/SECRET", "/SECRET?token=a", "?to=SECRET@b.test"]),
    examples=600,
)
def test_an_address_is_refused_or_shown_as_the_host_that_a_client_would_call(kind, scheme, host, rest):
    try:
        shown = checked_host(kind, scheme + host + rest)
    except Unprocessable as refusal:
        shown = refusal.message
    else:
        if kind == "webhook":
            assert shown.lower() == httpx.URL(scheme + host + rest).raw_host.decode().lower()
    assert "secret" not in shown.lower()
