"""From a file through /train and the export route, against /predict on that file."""

import csv
import io
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.reference_data import reference_json, reference_path
from tests.service.exports.runners import options_for

EXAMPLES = Path(__file__).parents[3] / "examples"
LEARNERS = {
    "regression": ("cart", "model_tree", "ridge_tree"),
    "classification": ("cart", "id3", "c45", "ridge_tree"),
}
_TYPES = {"string": str, "Int64": int, "Float64": float, "boolean": bool}


def columns_of(file, dates=()):
    """As a database would hold the file; read by pandas, not by us."""
    frame = pd.read_csv(io.BytesIO(file), na_values=["?"])
    columns = {}
    for name, column in frame.convert_dtypes().items():
        cells = [None if cell is pd.NA else cell for cell in column.tolist()]
        columns[name] = _TYPES[column.dtype.name], cells
        if name in dates:
            columns[name] = datetime, [cell and datetime.fromisoformat(cell) for cell in cells]
    return columns


def assert_exports_agree(client, runners, file, scored=None, **options):
    trained = client.post("/train", query_string={"model": "m", **options}, data=file)
    assert trained.status_code == 201, trained.json
    summary, scored = trained.json, scored or file
    classifies = summary["task"] == "classification"
    asked = {"model": "m", "probabilities": classifies, "explain": True}
    expected = client.post("/predict", query_string=asked, data=scored).json
    whole = [
        e["base"] + sum(c["contribution"] for c in e["contributions"])
        for e in expected["explanations"]
    ]
    dates = [feature["name"] for feature in summary["features"] if feature["type"] == "date"]
    columns = columns_of(scored, dates)
    for runner in runners:
        exported = client.get("/models/m/versions/latest/export", query_string=options_for(runner))
        assert exported.status_code == 200, exported.json
        predictions, leaves, probabilities = runner.run(exported.data, columns)
        assert leaves == [explanation["leaf"] for explanation in expected["explanations"]]
        if classifies:
            assert predictions == expected["predictions"]
            shares = [list(row.values()) for row in expected["probabilities"]]
            np.testing.assert_allclose(probabilities, shares, atol=1e-12)
            np.testing.assert_allclose(whole, np.max(shares, axis=1), atol=1e-9)
        else:
            scale = np.abs(expected["predictions"]).max()
            np.testing.assert_allclose(predictions, expected["predictions"], atol=1e-12 * scale)
            np.testing.assert_allclose(whole, predictions, atol=1e-9 * scale)


def as_csv(*rows):
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue().encode()


@pytest.mark.parametrize(
    ("name", "target", "algorithm"),
    [("homes", "price", algorithm) for algorithm in LEARNERS["regression"]]
    + [("churn", "churned", algorithm) for algorithm in ("cart", "c45", "ridge_tree")],
)
def test_the_examples(client, runners, name, target, algorithm):
    files = ((EXAMPLES / f"{name}{end}.csv").read_bytes() for end in ("", "_new"))
    assert_exports_agree(client, runners, *files, target=target, algorithm=algorithm)


@pytest.mark.parametrize("name", ["auto_mpg", "titanic", "vote"])
def test_real_data_with_gaps(client, runners, name):
    about, file = reference_json("real/index.json")[name], reference_path(f"real/{name}.csv")
    for algorithm in LEARNERS[about["task"]]:
        options = {key: about[key] for key in ("target", "task", "categorical")}
        assert_exports_agree(
            client, runners, file.read_bytes(), algorithm=algorithm, max_leaves=60, **options
        )


@pytest.mark.parametrize(
    "values",
    [
        (1700000001, 1700000002),
        (0.1, 0.10000000000000002),
        (1e308, 1.6e308),
        (2e-12, 3e-12),
        (7, ""),
        ("007", "7x"),
        ("Aa", "aa"),
        ("'); --", "\\'"),
        ("True", "False"),
        ("2024-03-04 10:00:00", "2024-03-04 10:00:01"),
    ],
)
def test_awkward_values(client, runners, values):
    file = as_csv(("x", "y"), *zip(values, "ab", strict=True))
    if values[0] == 1e308:
        file += b"0.5,a\r\n"  # So that pandas leaves the column as floats.
    assert_exports_agree(client, runners, file, target="y", pruning="none", min_samples_leaf=1)
    assert client.get("/models/m/versions/1").json["leaves"] == 2


def test_awkward_names(client, runners):
    names = ["a b", "a.b", '"; drop table', "<b>", "=1+1", "速度", "prediction", "leaf"]
    cells = np.random.default_rng(0).integers(0, 9, (200, len(names)))
    file = as_csv([*names, "y"], *np.column_stack([cells, cells.sum(axis=1)]).tolist())
    assert_exports_agree(client, runners, file, target="y", pruning="none")
    assert all(
        feature["importance"] for feature in client.get("/models/m/versions/1").json["features"]
    )
