"""CSV in which text stays text: a spreadsheet neither runs it as a formula nor turns it into a number or a date.

Such text gets an apostrophe before it. So does text that starts with one, so a reader may always remove the first.
"""

import re
import unicodedata
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from headcount.base.clock import timestamp
from headcount.base.http.transfer import Download

# Only a str is text. The others are written for a spreadsheet to read as what they are.
Cell = str | int | Decimal | datetime | UUID | None

_MONTHS = """
    jan january feb february mar march apr april may jun june jul july aug august sep sept september oct october
    nov november dec december
    januar jän februar mär märz mrz mai juni juli okt oktober dez dezember mrt mei maj
    janv janvier févr février mars avr avril juin juil juillet août septembre octobre novembre déc décembre
    ene enero febrero marzo abr abril mayo junio julio ago agosto septiembre octubre noviembre dic diciembre
    gen mag giu lug set ott fev out"""
# What starts with a letter and is still converted: MAR-1, USD 5 and TRUE.
_CONVERTED = re.compile(
    rf"(?:{'|'.join(_MONTHS.split())}|usd|eur|gbp|chf|kr|r)[\W_]*\d[\d\W]*(?:[ap]m?\s*)?"
    r"|(?:true|false|wahr|falsch|vrai|faux|verdadero|falso)\s*",
    re.IGNORECASE,
)
# Where the list separator is a semicolon, a spreadsheet does not see our quotes, and starts a new cell at these.
_INNER_FORMULA = re.compile(r'(?<=[;\t\r\n])(?=[ "]{0,20}[=+\-@\uff1d\uff0b\uff0d\uff20])')
# Without it, Excel does not read the file as UTF-8.
_BYTE_ORDER_MARK = "\ufeff"


def cell(value: Cell) -> str:
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, datetime):
        return timestamp(value)
    if isinstance(value, Decimal):
        return f"{value:f}"
    return "" if value is None else str(value)


def line(cells: Iterable[Cell]) -> str:
    return ",".join(map(cell, cells)) + "\r\n"


def csv_download(name: str, heading: Sequence[str], batches: AsyncIterable[Iterable[Iterable[Cell]]]) -> Download:
    """Holds one batch of rows at a time. `name` is ours, never a user's."""

    async def chunks() -> AsyncIterator[bytes]:
        yield (_BYTE_ORDER_MARK + line(heading)).encode()
        async for rows in batches:
            yield "".join(map(line, rows)).encode()

    return Download.named(name, "text/csv; charset=utf-8", chunks())


def _text(text: str) -> str:
    if not text:
        return ""
    plain = unicodedata.normalize("NFKC", text)
    mark = "" if plain[0].isalpha() and not _CONVERTED.fullmatch(plain) else "'"
    return '"' + mark + _INNER_FORMULA.sub("'", text).replace('"', '""') + '"'
