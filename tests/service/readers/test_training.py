import pytest

from core.problems import InputError
from schemas.reading import ColumnReportSchema, ReadingSchema
from service.readers import Limits, preview
from tests.service.readers.helpers import (
    cells_of,
    column_csv,
    columns_of,
    csv_of,
    read,
    read_column,
    records_of,
)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["007", "12", "NA"], ["007", "12", None]),
        (["Ulm", " ulm ", "Ulm", "ULM"], ["Ulm"] * 4),
        (["Aa", "aa", "AA"], ["Aa", "aa", "AA"]),
        (["No", "no", "no", "Yes"], ["no", "no", "no", "Yes"]),
        (["Ko\u0308ln", "Köln"], ["Köln", "Köln"]),
        (["none", "null", "Na", "?", "N/A"], ["none", "null", "Na", None, None]),
        (["TRUE", "false", "True"], [True, False, True]),
        (["36 months", "60 months"], ["36 months", "60 months"]),
    ],
)
def test_categories(cells, values):
    assert repr(read_column(cells)) == repr(values)


def test_codes_stay_codes_under_a_stated_decimal_mark():
    assert read_column(["007", "12"], decimal=",") == ["007", "12"]


def test_a_marker_with_leading_zeros_is_found_among_plain_numbers():
    assert read_column(["1.5", "000"], missing_values="000") == [1.5, None]


def test_dates_that_lost_their_format_are_pointed_out():
    assert [w.code for w in read(column_csv(range(45_000, 45_020))).warnings] == ["possible_dates"]
    assert not read(column_csv(range(20_000, 60_000, 2000))).warnings


def test_blank_rows_leave_no_trace():
    assert read("x,y\n1,2\n,\n\n3,4\n")[1:] == read("x,y\n1,2\n3,4\n")[1:]


def test_other_spellings_of_a_category_are_listed():
    column = read(column_csv(["Ulm", "ulm ", "Ulm", "Bonn"])).table.features[0]
    assert (column.levels, column.spellings) == (("Bonn", "Ulm"), ((), ("ulm ",)))


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["10", "9", "9.0", ""], (9, 10)),
        (["1.1", "1.10"], ("1.1", "1.10")),
        (["9007199254740993", "9007199254740992"], ("9007199254740992", "9007199254740993")),
    ],
)
def test_numbers_can_be_named_as_categories(cells, levels):
    assert read(column_csv(cells), categorical=["X"]).table.features[0].levels == levels


def test_missing_values_replace_the_usual_markers_or_add_to_them_by_column():
    assert read_column(["NA", "-", "EU"], missing_values=["-"]) == ["NA", None, "EU"]
    by_column = {"X": [-200]}
    assert read_column(["-200", "-200,0", "NA", "1,5"], missing_values=by_column)[:3] == [None] * 3
    rows = [{"x": -200.0, "y": -200}, {"x": 1, "y": 1}]
    assert columns_of(rows, missing_values=by_column) == {"x": [None, 1], "y": [-200, 1]}
    with pytest.raises(InputError, match="no column 'z'"):
        read(rows, missing_values={"z": [0]})


def test_json_has_a_null_of_its_own():
    rows = records_of({"x": ["NA", None, "", "?"], "y": [1, 2, 3, 4]})
    assert columns_of(rows)["x"] == ["NA", None, None, "?"]


def test_na_in_a_text_target_is_ambiguous():
    text = "x,y\n1,EU\n2,NA\n"
    with pytest.raises(InputError, match=r"'NA' in row 2.*missing_values"):
        read(text)
    assert columns_of(text, missing_values="NA")["y"] == ["EU", None]
    assert columns_of(text, missing_values="?")["y"] == ["EU", "NA"]
    assert columns_of("x,y\n1,TRUE\n2,NA\n")["y"] == [True, None]


@pytest.mark.parametrize(
    ("labels", "task", "values"),
    [
        (["0", "1"], None, ["0", "1"]),
        (["true", "false"], None, ["true", "false"]),
        ([True, False], None, [True, False]),
        (["0", "1"], "regression", [0.0, 1.0]),
        (["0.5", "1.5"], None, [0.5, 1.5]),
        (["1", "2", "U"], "classification", ["1", "2", "U"]),
    ],
)
def test_a_target_keeps_the_type_that_it_came_in(labels, task, values):
    rows = records_of({"x": range(len(labels)), "y": labels})
    assert repr(columns_of(rows, task=task)["y"]) == repr(values)


def test_the_number_of_classes_is_limited():
    for text, task in [("x,y\n1,a\n2,b\n3,c\n", None), ("x,y\n1,1\n2,2\n3,3\n", "classification")]:
        with pytest.raises(InputError, match=r"classes in 'y' \(3\).*TREESERVE_MAX_CLASSES"):
            read(text, task=task, limits=Limits(max_classes=2))


def many_rows(rows=20):
    count = range(rows)
    return {
        "": count,
        "Id": [row + 1 for row in count],
        "customer_id": [row * 7 for row in count],
        "name": [f"person {row}" for row in count],
        "blank": [None] * rows,
        "x": count,
        "y": count,
    }


def feature_names(source, **given):
    return [column.name for column in read(source, **given).table.features]


def test_identifiers_and_empty_columns_are_left_out_and_reported():
    training = read(csv_of(many_rows()))
    left_out = ["column 1", "Id", "customer_id", "name", "blank"]
    assert [column.name for column in training.table.features] == ["x"]
    assert [column.name for column in training.columns if column.reason] == left_out
    assert [warning.column for warning in training.warnings] == left_out


def test_identifiers_stay_when_named_or_last_or_in_a_small_table():
    assert feature_names(csv_of(many_rows()), features=["name", "id"]) == ["Id", "name"]
    assert feature_names(csv_of(many_rows()), ignore=["x"]) == ["name"]
    assert len(feature_names(csv_of(many_rows(19)))) == 5


def test_names_match_exactly_or_else_in_any_case():
    assert feature_names("a,A, b ,Y\n1,2,3,4\n", features=["A", "B"]) == ["A", "b"]


@pytest.mark.parametrize(
    ("given", "message", "field"),
    [
        ({"target": "prise"}, "Did you mean 'price'", "target"),
        ({"target": "zzz"}, "The columns are 'ab', 'AB', 'when', 'price'", "target"),
        ({"features": ["Ab"]}, "any of 'ab', 'AB'", "features"),
        ({"features": ["price"]}, "both `target` and `features`", "features"),
        ({"features": ["ab"], "group": "ab"}, "both `group` and `features`", "features"),
        ({"time": "when"}, "neither dates nor numbers", "time"),
        ({"weight": "when"}, "'soon' in row 1", "data"),
        ({"ignore": ["ab", "AB", "when"]}, "no column with values", "data"),
    ],
)
def test_a_wrong_role_is_refused(given, message, field):
    with pytest.raises(InputError, match=message) as error:
        read("ab,AB,when,price\n1,2,soon,3\n", **{"target": "price"} | given)
    assert error.value.field == field


def test_weights_and_groups_are_not_features_but_time_is():
    table = read("w,g,t,y\n2,a,2024-01-31,1\n", weight="w", group="g", time="t").table
    assert [column.name for column in table.features] == ["t"]
    assert (table.weight.values[0], table.group.levels, table.time.kind) == (2, ("a",), "date")


def test_columns_that_are_not_used_cause_no_error():
    assert feature_names("x,d,d,bad,y\n1,1,1,03/04/2024,1\n", features=["x"]) == ["x"]
    assert feature_names("x,d,d,bad,y\n1,1,1,inf,1\n", ignore=["d", "bad"]) == ["x"]
    rows = [{"x": 1, "tags": ["a"], "y": 1}]
    assert feature_names(rows, ignore=["tags"]) == ["x"]
    with pytest.raises(InputError, match="'tags' holds a list or an object in row 1"):
        read(rows)


def test_the_reading_survives_its_schema():
    text = "p;d;y\n1,5%;13/04/2024;Köln\n".encode("cp1252")
    training = read(text, missing_values={"p": [-1]})
    assert [column.read_as for column in training.columns] == [
        "percentages (12% is 0.12) with a decimal comma",
        "dates, day first",
        "1 category",
    ]
    assert ReadingSchema().load(ReadingSchema().dump(training.reading)) == training.reading
    schema = ColumnReportSchema(many=True)
    assert tuple(schema.load(schema.dump(training.columns))) == training.columns


def test_a_preview_reports_a_bad_column_beside_the_good():
    good, bad = preview(cells_of("a,b\n1,03/04/2024\n,05/06/2024\n")).columns
    assert (good.type, good.missing, good.examples) == ("numeric", 1, ("1",))
    assert bad.type is None
    assert "date_format" in bad.reason


def test_a_word_is_one_category_in_any_width_and_before_a_full_stop():
    cells = ["Bad Ems", "Bad Ems", "Bad Ems.", "Bad\u00a0Ems", "\uff22ad Ems", "A", "A."]
    assert read_column(cells) == [*["Bad Ems"] * 5, "A", "A."]


def test_gaps_as_pandas_and_databases_write_them():
    assert read_column(["a", "\\N", "<NA>"]) == ["a", None, None]
    assert read_column(["2024-01-31", "NaT"]) == ["2024-01-31", None]
    for text in ("x,y\na,1\nNULL,2\n", "x,y\n1,a\n2,nan\n"):
        assert [warning.code for warning in read(text).warnings] == ["possible_missing"]
    assert not read("x,y\na,1\nNULL,2\n", missing_values=["NULL"]).warnings


@pytest.mark.parametrize(("last", "rows"), [(",15", 5), (",16", 6), ("a,15", 6)])
def test_a_sum_with_no_label_is_left_out(last, rows):
    training = read(f"x,y\na,1\nb,2\na,3\nb,4\na,5\n{last}\n")
    assert len(training.table.target.values) == rows
    assert [warning.code for warning in training.warnings] == ["total_row"] * (6 - rows)
