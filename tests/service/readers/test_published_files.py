"""Files byte for byte as others published them, against the statistics listed beside them."""

import numpy as np
import pytest

from core.problems import InputError
from service.readers import UnsupportedFormatError
from tests.reference_data import reference_json, reference_path
from tests.service.readers.helpers import read, values_of

READABLE = [
    *["Advertising.csv", "ENB2012_data.xlsx", "Fish.csv", "air_quality.csv", "auto-mpg.data"],
    *["algerian_fires_title.csv", "amazon_fires_cp1252.csv", "auto_imports.csv", "gapminder.tsv"],
    *["lesson_gbk.csv", "penguins.csv", "winequality-red.csv"],
]
ROW_NUMBERS = ("", "序号")


@pytest.mark.parametrize("name", READABLE)
def test_a_published_file_is_read_as_its_index_says(name):
    expected = reference_json("wild/index.json")["files"][name]
    body = reference_path(f"wild/{name}").read_bytes()
    if expected["has_header"]:
        table = read(body, expected["target"]).table
    else:
        with pytest.raises(InputError, match="header=false"):
            read(body, expected["target"])
        table = read(body, str(expected["target_position"] + 1), header=False).table
    columns = {column.name: column for column in (*table.features, table.target)}

    for number, facts in enumerate(expected["columns"], 1):
        if facts["name"] in ROW_NUMBERS:
            continue
        column = columns.pop(facts["name"] if expected["has_header"] else str(number))
        values = [value for value in values_of(column) if value is not None]
        assert (column.kind, len(column.values)) == (facts["type"], expected["rows"])
        assert len(values) == expected["rows"] - facts["missing"]
        assert len(set(values)) == facts["distinct"]
        if "min" in facts:
            assert (min(values), max(values)) == (facts["min"], facts["max"])
        if "mean" in facts:
            assert np.mean(values) == pytest.approx(facts["mean"], abs=1e-6)
        if "values" in facts:
            assert sorted(set(values)) == facts["values"]
    assert not columns


@pytest.mark.parametrize(
    ("name", "target", "error", "message"),
    [
        ("anneal.arff", "class", UnsupportedFormatError, "ARFF"),
        ("algerian_fires_two_tables.csv", "Classes", InputError, r"comes again.*line 127"),
    ],
)
def test_a_file_that_needs_decisions_is_refused_with_its_cause(name, target, error, message):
    with pytest.raises(error, match=message):
        read(reference_path(f"wild/{name}").read_bytes(), target)
