from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.problems import InputError
from tests.service.readers.helpers import column_csv, columns_of, read, read_column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "+2.", "-.5", "1e3", " 4 "], [1, 2, -0.5, 1000, 4]),
        ([" $-   ", " $1,200.00 ", " $(5.00)"], [0, 1200, -5]),
        (["-   €", "1.200,00 €"], [0, 1200]),
        (["1", "\\N", "<NA>"], [1, None, None]),
        (["1,5", "2", "-0,25", "1,5E3"], [1.5, 2, -0.25, 1500]),
        (["1,234.5", "1,234", "7"], [1234.5, 1234, 7]),
        (["1.234,5", "1.234", "7"], [1234.5, 1234, 7]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["1 234,5", "1\u00a0000", "2\u202f000"], [1234.5, 1000, 2000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["12.3%", "7 %", "0"], [0.123, 0.07, 0]),
        (["$1,234", "-$5", "$-6", "($7)", "8"], [1234, -5, -6, -7, 8]),
        (["EUR 1.50", "EUR 2"], [1.5, 2]),
        (["R$ 1,50", "R$ 2"], [1.5, 2]),
        (["1.234,50 €", "−2,00 €"], [1234.5, -2]),
        (["1", "NA", "?", "n/a", "#N/A", "NaN", "NULL", ""], [1, *[None] * 7]),
        ([f"{n} kg" for n in range(12)], list(range(12))),
        (["9007199254740993", "1"], [9007199254740992.0, 1]),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, values):
    assert read_column(cells) == values


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "2,500"], "'1,234' in row 1.*Set `decimal`"),
        (["1.5", "2.5", "3,5"], "'3,5' in row 3"),
        (["1", "2", "about 3", "4"], r"'about 3' in row 3 \(line 4\)"),
        (["1.5", "2.5", "3,5"] * 9, "'3,5' in row 3.*alike"),
        (["1", "2", "0x1F"], "'0x1F'"),
        (["1", "2", "１２"], "'１２'"),
        (["1", "2", "#DIV/0!"], "'#DIV/0!'"),
        (["1", "2", "none"], "'none'"),
        (["$1", "$2", "€3"], "'€3'"),
        (["10%", "20%", "30"], "'30'"),
        (["800", "900", "1.2k"], "'1.2k'"),
        (["1", "-inf"], "'infinity' in row 2"),
        (["1,5", "Infinity"], "'infinity' in row 2"),
        (["1", "1e999"], "'infinity' in row 2"),
        ([*map(str, range(11)), *["-"] * 40], "'-' in row 12"),
    ],
)
def test_a_cell_with_no_single_value_is_named(cells, message):
    with pytest.raises(InputError, match=message):
        read_column(cells)


def test_the_rest_of_the_file_settles_a_column_that_fits_both_marks():
    assert columns_of("x;y\n1.234;1,5\n2.500;2\n")["x"] == [1234, 2500]
    assert columns_of("x;y\n1,234;1.5\n2,500;2\n")["x"] == [1234, 2500]
    assert columns_of("x;y\n1,234;1,5\n2,500;2\n")["x"] == [1.234, 2.5]
    assert columns_of("x;y\n" + "1.234;1\n" * 100 + "2.500;2,5\n")["x"][0] == 1234
    with pytest.raises(InputError, match="Set `decimal`"):
        read("x;z;y\n1.234;1,5;1.5\n")


def test_a_comma_in_a_column_of_text_is_no_evidence():
    assert columns_of("x;note;y\n1.234;1,2;1\n2.500;a;2\n3.500;b;3\n")["x"] == [1.234, 2.5, 3.5]


def test_a_stated_decimal_mark_is_followed_or_refused():
    assert read_column(["1,234", "2,500"], decimal=",") == [1.234, 2.5]
    assert read_column(["1,234", "2,500"], decimal=".") == [1234, 2500]
    assert read_column(["1.234", "2.500"], decimal=",") == [1234, 2500]
    with pytest.raises(InputError, match=r"'1\.5'"):
        read_column(["1.5", "2.5", "3.5"], decimal=",")


def test_a_mixture_of_numbers_and_texts_is_categories_with_a_warning():
    training = read(column_csv(["2", "3", "4", "5more"] * 10))
    assert training.table.features[0].levels == ("2", "3", "4", "5more")
    assert [(w.code, w.column, w.count) for w in training.warnings] == [("mixed_column", "x", 10)]


@given(
    st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=8),
    st.sampled_from(["", ",", ".", " ", "'"]),
    st.sampled_from(".,"),
    st.sampled_from(["{}", "{} €", "${}", "{}%"]),
)
def test_every_locale_gives_the_nearest_float(amounts, thousands, mark, shape):
    signs = {ord(","): "" if thousands == mark else thousands, ord("."): mark}
    cells = [shape.format(f"{amount:,f}".translate(signs)) for amount in amounts]
    scale = Decimal(100 if "%" in shape else 1)
    assert read_column(cells) == [float(amount / scale) for amount in amounts]
