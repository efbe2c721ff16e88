import csv
import io
from decimal import Decimal

import pytest

from headcount.base.spreadsheet import line


def read(text, **dialect):
    return list(csv.reader(io.StringIO(text, newline=""), **dialect))


FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\uff1d1", "\uff20A", "\u200b=1", "'quoted"]
CONVERTED = ["007", "1e5", "MAR-1", "sept2", "March 1, 2031", "3/4", "12:30", "5%", "$5", "(5)", "TRUE", "\uff11"]


@pytest.mark.parametrize("text", FORMULAS + CONVERTED)
def test_text_that_a_spreadsheet_would_change_is_marked(text):
    assert read(line([text])) == [["'" + text.replace("\t=", "\t'=").replace("\r=", "\r'=")]]


def test_other_text_and_numbers_are_left_alone():
    texts = ["ACM-1", "Marketing 2", 'Say "hi", twice\nor not', "gpt-5", "日本語", ""]
    assert read(line(texts)) == [texts]
    assert line([-5, Decimal(-1).scaleb(-6), Decimal(0).scaleb(-6), None]) == "-5,-0.000001,0.000000,\r\n"


def test_no_formula_appears_where_cells_are_split_at_semicolons():
    cells = [cell for row in read(line([1, 'a;=1+1;"@x\n-2']), delimiter=";") for cell in row]
    assert len(cells) == 4
    assert not [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@"))]
