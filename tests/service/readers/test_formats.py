import bz2
import gzip
import io
import re
import subprocess
import sys
import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from marshmallow import ValidationError

from core.problems import InputError
from service.readers import UnreadableError, UnsupportedFormatError, cells_from_arrays, parse_json
from tests.service.readers.helpers import (
    LIMITS,
    WRITERS,
    arrow_of,
    cells_of,
    columns_of,
    fingerprint,
    options_of,
    parquet_of,
    read,
    workbook_of,
)

CELLS = [
    st.integers(-(10**9), 10**9),
    # A workbook keeps 15 digits.
    st.floats(-1e300, 1e300).map(lambda value: float(f"{value:.15g}")),
    st.booleans(),
    st.sampled_from(["red", "Red", "Köln", "a,b", 'say "hi"', "two\nlines", "北京", "none"]),
    st.sampled_from(["007", "01234"]),
    st.dates(date(1901, 1, 1), date(2200, 1, 1)),
    st.integers(0, 2**31).map(datetime.fromtimestamp),
]


@st.composite
def tables(draw):
    rows = draw(st.integers(2, 7))
    columns = {}
    for name in ("a", "b c", "速度"):
        cells = draw(st.sampled_from(CELLS))
        rest = st.lists(cells | st.none(), min_size=rows - 1, max_size=rows - 1)
        columns[name] = [draw(cells), *draw(rest)]
    labels = draw(st.sampled_from([CELLS[0], CELLS[2], st.sampled_from(["yes", "no"])]))
    return columns | {"y": draw(st.lists(labels, min_size=rows, max_size=rows))}


@settings(max_examples=40)
@given(tables())
def test_one_table_is_the_same_in_every_format(columns):
    expected = fingerprint(read(WRITERS["records"](columns)).table)
    for name, write in WRITERS.items():
        assert fingerprint(read(write(columns)).table) == expected, name


@pytest.mark.parametrize("write", [arrow_of, parquet_of])
@pytest.mark.parametrize(
    ("array", "values"),
    [
        (pa.array([1, None], pa.uint8()), [1, None]),
        (pa.array([0.5, float("nan")], pa.float32()), [0.5, None]),
        (pa.array([Decimal("1.10"), Decimal("0.07")]), [1.1, 0.07]),
        (pa.array([2**63 + 1, 0], pa.uint64()), [2.0**63, 0]),
        (pa.array(["b", None]).dictionary_encode(), ["b", None]),
        (pa.array(["1.5", "2"]).dictionary_encode(), [1.5, 2]),
        (pa.array([7, 8]).dictionary_encode(), [7, 8]),
        (pa.array([b"a", b"b"]), ["a", "b"]),
        (pa.array(["a", "b"], pa.string_view()), ["a", "b"]),
        (pa.array([0, None], pa.timestamp("ns", "Asia/Tokyo")), ["1970-01-01", None]),
        (pa.array([1500, None], pa.duration("ms")), [1.5, None]),
    ],
)
def test_arrow_types(write, array, values):
    assert columns_of(write({"x": array, "y": [1, 2]}))["x"] == values


@pytest.mark.parametrize("write", [arrow_of, parquet_of])
def test_a_nested_column_fails_only_if_it_is_used(write):
    body = write({"tags": [[1], [2]], "a.b": [1, 2], "y": [1, 2]})
    assert columns_of(body, ignore=["tags"]) == {"a.b": [1, 2], "y": [1, 2]}
    with pytest.raises(InputError, match="'tags' holds values of type list"):
        read(body)


def test_numbers_in_arrow_are_not_copied():
    body = arrow_of({"x": np.arange(100.0), "y": np.arange(100.0)})
    assert np.shares_memory(read(body).table.features[0].values, np.frombuffer(body, np.uint8))


def test_json_values():
    rows = parse_json(
        b'[{"x": 3, "y": 1}, {"x": "3", "y": 1}, {"x": NaN, "y": 1}, {"y": 1}]', LIMITS
    )
    assert columns_of(rows)["x"] == [3, 3, None, None]
    assert columns_of([{"x": 1.234, "y": 1}, {"x": "1,5", "y": 1}])["x"] == [1.234, 1.5]
    assert columns_of({"columns": ["x", "y"], "rows": [[True, 0], [False, 1]]})["x"][0] is True
    assert columns_of({"columns": ["x", "y"], "index": [0], "data": [[1, 2]]})["x"] == [1]
    assert columns_of(b'{"x": 1, "y": 2}\n') == {"x": [1], "y": [2]}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"columns": ["x", "y"], "rows": [[1, 2, 3], [4]]}, "Row 1 has 3 values"),
        ({"columns": "xy", "rows": []}, "`columns`"),
        ([[1, 2]], "Row 1 is not an object"),
        ({"x": [1], "y": [2]}, "a list of row objects"),
        (7, "a list of row objects"),
        ([{"x": 1, "y": 1}, {"x": 2, "y": 1}, {"x": True, "y": 1}], "'true' in row 3"),
        ([{"x": 10**400, "y": 1}], "infinity"),
        ([], "no rows"),
        (b'[{"x": 1, "x": 2}]', "duplicate key"),
        (b'[{"x": 1},]', "line 1 column"),
        (b'{"x": 1}\n{"x": }\n', "on line 2"),
        (b"[" + b'{"x": 1, "x": 2},' * 10_000 + b"{}]", "duplicate key"),
        (b"[" * 100_000, "recursion limit"),
        (b'// note\n[\n{"x": 1, "y": 2},\n{"x": 1, "y": 2}]', "JSON"),
    ],
    ids=range(14),
)
def test_wrong_json_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        read(source)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it(encoding):
    assert parse_json('{"a": "ö"}'.encode(encoding), LIMITS) == {"a": "ö"}


def test_arrays_must_be_of_one_length():
    with pytest.raises(InputError, match="differ in length"):
        cells_from_arrays({"a": np.zeros(2), "b": ["x"]}, LIMITS)


def test_a_workbook_is_read_from_its_table_not_its_notes():
    table = [[None, "Homes"], [], [None, "x", "y"], [None, 1, "007"], [None, "NA", "008"]]
    body = workbook_of(notes=[["Read me"], ["first"]], data=table, more=[["x", "y"], [5, 6]])
    assert columns_of(body) == {"x": [1, None], "y": ["007", "008"]}
    assert [warning.code for warning in read(body).warnings] == ["other_sheets"]
    assert columns_of(body, sheet="More") == columns_of(body, sheet=3) == {"x": [5], "y": [6]}
    with pytest.raises(InputError, match="The sheets are 'notes', 'data', 'more'"):
        read(body, sheet="other")


def test_a_workbook_names_the_row_as_excel_shows_it():
    with pytest.raises(InputError, match="'oops' in row 5 of the sheet"):
        read(workbook_of(data=[[], ["x", "y"], [1, 1], [2, 2], ["oops", 3]]))


def test_cells_of_a_workbook_that_have_no_value_are_counted():
    training = read(workbook_of(data=[["x", "y"], [1, 1], ["#DIV/0!", 2], ["=A2+1", 3]]))
    assert [(w.code, w.count) for w in training.warnings] == [("formula_without_value", 2)]


@pytest.mark.parametrize(("calculated", "value"), [(False, None), (True, 0)])
def test_the_zero_stored_with_a_formula_counts_only_if_it_was_calculated(calculated, value):
    written = zipfile.ZipFile(io.BytesIO(workbook_of(data=[["x", "y"], [1, 1], ["=A2-1", 2]])))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in written.namelist():
            xml = re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>0</v>", written.read(name))
            archive.writestr(name, xml.replace(b'fullCalcOnLoad="1"', b"") if calculated else xml)
    assert columns_of(file.getvalue())["x"] == [1, value]
    assert len(read(file.getvalue()).warnings) == (not calculated)


@pytest.mark.parametrize("name", WRITERS)
def test_a_time_of_day_is_one_text_in_every_format(name):
    table = {"x": [time(10, 30), time(9)], "y": [1, 2]}
    assert columns_of(WRITERS[name](table))["x"] == ["10:30:00", "09:00:00"]


def test_a_key_that_the_first_row_lacks_keeps_its_place():
    assert cells_of([{"b": 1, "y": 1}, {"a": 1, "b": 2, "y": 2}]).names == ["a", "b", "y"]


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    "body",
    [
        zipped("table.csv", "x,y\n1,2\n"),
        bz2.compress(b"x,y\n1,2\n"),
        gzip.compress(gzip.compress(b"x,y\n1,2\n")),
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100),
        b"% note\n@RELATION r\n@attribute x numeric\n@data\n1\n",
        b"<html><table></table></html>",
        b"%PDF-1.7\n",
        np.random.default_rng(0).bytes(2000),
    ],
    ids=range(8),
)
def test_other_formats_are_not_misread(body):
    with pytest.raises(UnsupportedFormatError):
        read(body)


@pytest.mark.parametrize("name", ["gzip", "xlsx", "parquet", "arrow", "feather", "records"])
def test_a_file_cut_short_is_unreadable(name):
    with pytest.raises(UnreadableError):
        read(WRITERS[name]({"x": [1.5] * 20, "y": [2.5] * 20})[:-30])


def test_an_option_of_another_format_is_refused():
    with pytest.raises(InputError, match="`sheet` does not apply"):
        read("x,y\n1,2\n", sheet="a")


@pytest.mark.parametrize(
    "options",
    [
        *({"encoding": name} for name in ("nope", "zlib", "unicode_escape", "a\0")),
        *({"date_format": pattern} for pattern in ("DD/MM/YYYY", "%Y%Y", "%Q%Y")),
        *({"missing_values": value} for value in ("{", [[1]], {"a": [None]}, True)),
        {"delimiter": ";;"},
        {"decimal": ";"},
    ],
)
def test_a_wrong_option_is_refused(options):
    with pytest.raises(ValidationError):
        options_of(**options)


def test_reading_leaves_pandas_alone():
    script = """
import sys
from schemas.reading import NO_OPTIONS
from service.readers import *
body = b"a,b,y\\n1.5%,31.01.2024,u\\n,,v\\n"
training_table(read_cells(body, NO_OPTIONS, Limits()), Roles("y"), Limits())
for body in sys.argv[1:]:
    preview(read_cells(bytes.fromhex(body), NO_OPTIONS, Limits()))
assert "pandas" not in sys.modules
"""
    body = parquet_of({"a": [datetime(2024, 1, 31)], "b": ["u"], "c": [1]})
    subprocess.run([sys.executable, "-c", script, body.hex()], check=True)
