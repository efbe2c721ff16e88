from decimal import Decimal

import pytest

from headcount.base.money import format_dollars, from_dollars, to_cents


def test_a_call_is_rounded_up_to_a_micro_dollar():
    assert from_dollars(Decimal("0.0009075")) == 908
    assert from_dollars(Decimal("2.3")) == 2_300_000


def test_a_total_is_rounded_to_the_nearest_cent():
    assert [to_cents(micros) for micros in (4999, 5000, 2_304_999)] == [0, 1, 230]


@pytest.mark.parametrize(
    ("micros", "text"),
    [(0, "$0.00"), (1, "$0.0001"), (908, "$0.0009"), (2_300_000, "$2.30"), (1_234_567_890, "$1,234.57")],
)
def test_spend_never_reads_as_nothing(micros, text):
    assert format_dollars(micros) == text


def test_what_a_correction_takes_off_has_its_sign_before_the_dollar():
    assert [format_dollars(micros) for micros in (-908, -180_000)] == ["-$0.0009", "-$0.18"]
