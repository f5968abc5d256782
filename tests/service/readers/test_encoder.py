from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.problems import InputError
from service.readers import cells_from_arrays, encode_sample
from tests.service.readers.helpers import LIMITS, WRITERS, Served, cells_of, csv_of, options_of

HOMES = {
    "size": [1, 9, 1, 1, 1, 1, 1],
    "zip": ["007", "007", "010", "007", "007", "007", "007"],
    "city": ["Köln", "Köln", "Köln", "Ulm", "Köln", "Köln", "Köln"],
    "sold": [*["2024-01-01"] * 4, "2024-12-31", "2024-01-01", "2024-01-01"],
    "pool": [False] * 5 + [True, False],
    "rooms": [2] * 6 + [3],
    "flat": [0] * 7,
    "y": list("abcdefg"),
}
ROW = {name: values[0] for name, values in HOMES.items() if name not in ("y", "flat")}


@cache
def homes(marked=False):
    markers = {"missing_values": {"size": [-1], "rooms": [-1]}} if marked else {}
    return Served(csv_of(HOMES), categorical=["rooms"], **markers)


def warnings_of(encoded):
    return [(warning.code, warning.column, warning.count) for warning in encoded.warnings]


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_columns_match_by_name_in_any_order_case_and_format(write):
    columns = {name.upper(): values for name, values in reversed(HOMES.items())}
    assert homes().predict(write(columns | {"extra": ["inf"] * 7})) == HOMES["y"]


@pytest.mark.parametrize(
    ("name", "spellings", "label"),
    [
        ("size", [9, 9.0, "9", " 9,0", "09"], "b"),
        ("zip", ["010", " 010"], "c"),
        ("city", ["ULM", "ulm "], "d"),
        ("sold", ["2024-12-31", "31.12.2024", "Dec 31, 2024", "2024-12-31T00:00:00Z"], "e"),
        ("pool", [True, "TRUE", 1], "f"),
        ("rooms", [3, 3.0, "3", "3.0"], "g"),
    ],
)
def test_cells_are_read_as_the_feature_says(name, spellings, label):
    for value in spellings:
        assert homes().predict([ROW | {name: value}], strict=True) == [label]


def test_a_number_is_not_the_code_with_leading_zeros():
    assert warnings_of(homes().encode([ROW | {"zip": 7}])) == [("unseen_category", "zip", 1)]


def test_drift_is_counted_and_leaves_other_rows_alone():
    odd = [ROW | {"city": "Bonn", "size": 10}, ROW | {"size": None}, ROW | {"size": -3}]
    encoded = homes().encode([*[ROW] * 97, *odd])
    assert warnings_of(encoded) == [
        ("outside_range", "size", 2),
        ("unexpected_missing", "size", 1),
        ("unseen_category", "city", 1),
    ]
    assert (encoded.inputs[:, :97] == homes().encode([ROW]).inputs).all()
    assert np.isnan(encoded.inputs[2, 97])
    with pytest.raises(InputError, match=r"'Bonn'.*`strict`"):
        homes().encode(odd, strict=True)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"size": 1}], "no column 'zip', which the model needs"),
        ([{name.replace("size", "sise"): cell for name, cell in ROW.items()}], "mean 'sise'"),
        ([ROW, {"sise": 1}], "Row 2 has no 'size'.*'sise'"),
        ([ROW, ROW | {"size": "big"}], "'big' in row 2"),
        ([ROW | {"size": True}], "'true' in row 1"),
        ([ROW | {"size": float("inf")}], "infinity"),
        ([ROW | {"sold": 45000}], "'45000' in row 1, which is not a date"),
        ([ROW | {"sold": "03/04/2024"}], "date_format"),
    ],
)
def test_a_row_that_cannot_be_read_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        homes().encode(rows)


def test_a_sibling_of_a_column_is_no_near_miss():
    served = Served("size1,size2,y\n1,1,a\n2,1,b\n1,2,c\n")
    assert served.predict([{"size1": 2, "size2": 1}, {"size2": 2}]) == ["b", "c"]


def test_no_rows_and_all_nulls_are_no_errors():
    assert homes().predict([]) == []
    assert np.isnan(homes().encode([dict.fromkeys(ROW)]).inputs[:6]).all()


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("x\n1\n\n9\n\n\n", [1, np.nan, 9]),
        ("x\n\n1\n", [np.nan, 1]),
        ('x\n1\n""\n', [1, np.nan]),
        ("x,z\n1,a\n\n,\n9,b\n,\n", [1, np.nan, np.nan, 9]),
        ("x\r\n1,5\r\n \r\n9\r\n", [1.5, np.nan, 9]),
        ("Title\nX\n1\n", [1]),
    ],
)
def test_every_row_keeps_its_place(text, values):
    np.testing.assert_array_equal(Served("x,y\n1,a\n9,b\n").encode(text).inputs[0], values)


@pytest.mark.parametrize(
    ("training", "options", "cell"),
    [
        ("x;y\n13/03/2024;a\n03/04/2024;b\n", {}, "03/04/2024"),
        ("x;y\n03/13/2024;a\n04/03/2024;b\n", {}, "04/03/2024"),
        ("x;y\n24/03/04;a\n24/04/03;b\n", {"date_format": "%y/%m/%d"}, "24/04/03"),
        ("x;y\n2,5;a\n1.234;b\n", {}, "1.234"),
        ("x;y\n2.5;a\n1,234;b\n", {}, "1,234"),
        ("x;y\n2,5;a\n1.234;b\n", {"categorical": ["x"]}, "1.234"),
        ("x;y\n2;a\n1.234;b\n", {"categorical": ["x"], "decimal": ","}, "1.234"),
        ("x;y\nEU;a\nEU;a\nNA;b\n", {"missing_values": "?"}, "NA"),
        ("x;y\n1;a\n1;a\n-200;b\n", {"missing_values": {"x": [-200]}}, "-200"),
        ("x;y\nUlm;a\nUlm;a\nKöln;b\n", {"encoding": "mac_roman"}, "Köln"),
        ("x;y\nUlm;a\nUlm;a\nBad Ems, Lahn;b\n", {}, "Bad Ems, Lahn"),
    ],
)
def test_one_row_reads_as_it_did_in_the_training_file(training, options, cell):
    encoding = options.get("encoding", "utf-8")
    served = Served(training.encode(encoding), **options)
    assert served.predict(f"x\n{cell}\n".encode(encoding), strict=True) == ["b"]
    assert served.predict([{"x": cell}], strict=True) == ["b"]


def test_a_known_category_is_no_marker_and_one_word_needs_no_stated_encoding():
    served = Served([{"x": x, "y": y} for x, y in [("NA", "a"), ("café", "b"), (None, "c")]])
    assert served.predict("x\nNA\ncafé\n?\n".encode("cp1252"), strict=True) == ["a", "b", "c"]


def test_without_a_header_no_row_is_taken_for_one():
    served = Served("1,5,a\n2,5,b\n", target="3", header=False)
    assert served.predict("1,5\n2,5\n", header=False) == ["a", "b"]
    assert served.predict("1,2,3\n2,5,a\n") == ["b"]
    with pytest.raises(InputError, match="header=false"):
        served.predict("1,5\n2,5\n")


def test_tensors_give_dates_as_seconds_and_categories_as_numbers_or_texts():
    arrays = {name: [value] for name, value in ROW.items()}
    arrays |= {"sold": np.array([1735603200.0]), "rooms": np.array([2], np.int32)}
    arrays |= {"size": np.array([1], np.float32), "pool": np.array([False])}
    encoded = homes().encoder.table(cells_from_arrays(arrays, LIMITS), strict=True)
    assert (encoded.inputs == homes().encode([ROW | {"sold": "2024-12-31"}]).inputs).all()


VALUES = st.one_of(
    st.sampled_from([None, True, False, [], -1, -1.0, 0, 3, 3.0, 9, 2**53 + 1, 10**400, -0.0]),
    st.sampled_from(["", " ", "NA", "nan", "-1", "3", "007", "ulm", "Bonn", "true", "1,234"]),
    st.sampled_from(["2024-02-30", "0000-01-01", "2024-06-01T24:00:00", "2024-06-01 10:00:00Z"]),
    st.datetimes().map(str),
    st.dates().map(str),
    st.floats(),
)


@settings(max_examples=400)
@given(st.dictionaries(st.sampled_from([*ROW, "Size"]), VALUES, max_size=2), *[st.booleans()] * 2)
def test_the_fast_path_for_one_row_agrees_with_the_table(changes, marked, strict):
    served, row = homes(marked), ROW | changes

    def outcome(encode):
        try:
            inputs, warnings = encode()
        except InputError as error:
            return str(error)
        return repr(inputs.tolist()), inputs.flags.c_contiguous, inputs.flags.writeable, warnings

    assert outcome(lambda: served.encoder.row(row, strict=strict)) == outcome(
        lambda: served.encode([row], strict)
    )


def test_one_row_follows_the_options_of_its_request():
    encoded = homes().encoder.row(ROW, options_of(missing_values={"SIZE": [1]}))
    assert warnings_of(encoded) == [("unexpected_missing", "size", 1)]


def sample_of(served, source, **given):
    model, cells = served.model, cells_of(source, served.reading)
    return encode_sample(cells, model.features, model.target, served.reading, **given)


def test_a_sample_numbers_new_classes_after_the_known_and_drops_unanswered_rows():
    text = "x,y,w\n1,YES,2\n2,,\n3,maybe,1\n4,Maybe,1\n5,no,0\n"
    encoded = sample_of(Served("x,y\n1,yes\n9,no\n"), text, weight="w")
    inputs, targets, weights = (part.tolist() for part in encoded.sample)
    assert (inputs, targets, weights) == ([[1, 3, 4]], [1, 2, 2], [2, 1, 1])
    assert encoded.new_classes == ("Maybe",)
    assert warnings_of(encoded) == [("missing_target", "y", 1)]


def test_new_classes_take_the_type_of_the_known():
    encoded = sample_of(Served("x,y\n1,0\n9,1\n"), "x,y\n1,1.0\n1,2\n1,2.0\n")
    assert (encoded.sample.targets.tolist(), encoded.new_classes) == ([1, 2, 2], (2,))


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("x\n1\n", {}, "no column 'y', the model's target"),
        ("x,y\n1,\n", {}, "No row has"),
        ("x,y\n1,high\n", {}, "'high' in row 1"),
        ("x,y,w\n1,1,-1\n", {"weight": "w"}, "weight of zero or more"),
    ],
)
def test_a_sample_that_cannot_be_judged_is_refused(text, given, message):
    with pytest.raises(InputError, match=message):
        sample_of(Served("x,y\n1,0.5\n9,1.5\n"), text, **given)


def test_booleans_match_as_postgresql_writes_them():
    assert Served("x,y\ntrue,a\nfalse,b\n").predict("x\nf\nt\n", strict=True) == ["b", "a"]
    rows = [{"x": False}, {"x": True}]
    assert Served("x,y\nt,a\nf,b\n").predict(rows, strict=True) == ["b", "a"]


def test_the_row_count_of_psql_gets_no_prediction():
    assert Served("city,y\nUlm,a\nEms,b\n").predict(" city \n------\n Ems\n(1 row)\n\n") == ["b"]


def test_a_model_trained_on_utf_8_reads_other_encodings():
    served = Served("x,y\nМосква,a\nКазань,b\n")
    assert served.predict("x\nКазань\nМосква\n".encode("cp1251")) == ["b", "a"]


def test_a_model_is_not_judged_on_a_sum_with_no_label():
    text = "x,y\n1,1.5\n2,2\n3,3\n4,4\n5,5\n"
    served = Served(text)
    cells, model = cells_of(text + ",15.5\n", served.reading), served.model
    encoded = encode_sample(cells, model.features, model.target, served.reading)
    assert [warning.code for warning in encoded.warnings] == ["total_row"]
