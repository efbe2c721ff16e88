"""Money is integer micro-dollars. Cents exist only on the wire."""

from decimal import ROUND_CEILING, Decimal

MICROS_PER_CENT = 10_000
MICROS_PER_DOLLAR = 1_000_000


def to_cents(micros: int) -> int:
    """The nearest cent. Sums are rounded once, here, so that many small charges still add up."""
    return (micros + MICROS_PER_CENT // 2) // MICROS_PER_CENT


def from_cents(cents: int) -> int:
    return cents * MICROS_PER_CENT


def from_dollars(dollars: Decimal) -> int:
    """Rounded up, so that the ledger never shows less than was spent."""
    return int((dollars * MICROS_PER_DOLLAR).to_integral_value(ROUND_CEILING))


def from_reported(dollars: Decimal | None) -> int | None:
    """A program's own figure, or None if it makes no sense. It was a float, whose noise must not be rounded up."""
    if dollars is None or not (dollars.is_finite() and 0 <= dollars < 10**6):
        return None
    return from_dollars(dollars.quantize(Decimal("1e-10")))


def percent_used(spent: int, budget: int) -> float:
    return round(100 * spent / budget, 2) if budget else 0.0


def format_dollars(micros: int) -> str:
    """`$2.30`, or four decimals for an amount that would otherwise read as nothing."""
    if micros < 0:
        return f"-{format_dollars(-micros)}"
    if 0 < micros < MICROS_PER_CENT:
        return f"${Decimal(max(micros, 100)) / MICROS_PER_DOLLAR:.4f}"
    return f"${Decimal(to_cents(micros)) / 100:,.2f}"


def format_rate(micros: int) -> str:
    """A price is never rounded: `$3.00`, `$0.075`."""
    whole, part = divmod(micros, 10**6)
    return f"${whole:,}.{f'{part:06}'.rstrip('0'):0<2}"
