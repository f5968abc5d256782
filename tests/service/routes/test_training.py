"""Small tables that tree libraries get wrong, sent through the whole service."""

import math

import numpy as np
import pytest

from tests import walker
from tests.reference_data import reference_path
from tests.service.routes.calls import (
    UNPRUNED,
    answer,
    as_csv,
    churn,
    codes,
    document,
    homes,
    post,
    predict,
    refusal,
    table,
    train,
    upload,
)

LEARNERS = [
    *[(name, homes) for name in ("cart", "model_tree", "ridge_tree", "auto")],
    *[(name, churn) for name in ("cart", "id3", "c45", "ridge_tree", "auto")],
]


def test_the_summary_tells_what_was_made(client):
    body = {"target": "y", "data": homes(), "description": "First", "tags": {"team": "a"}}
    reply = post(client, "/train", **body)
    summary = answer(reply, 201)
    assert answer(client.get(reply.headers["Location"])) == summary
    expected = {"model": "m", "version": 1, "algorithm": "cart", "task": "regression", "rows": 120}
    assert summary.items() >= (expected | {"description": "First", "tags": {"team": "a"}}).items()
    assert [(f["name"], f["type"]) for f in summary["features"]] == [
        ("area", "numeric"),
        ("zone", "categorical"),
    ]
    assert summary["options"]["folds"] == 10
    assert summary["metrics"]["cross_validation"]["correlation"] > 0.9
    assert summary["leaves"] in [step["leaves"] for step in summary["pruning"]["path"]]


@pytest.mark.parametrize(("algorithm", "make"), LEARNERS)
def test_every_learner_is_stored_whole(client, algorithm, make):
    data = make(80)
    for index, row in enumerate(data["rows"][::7]):
        row[index % 2] = None
    summary = train(client, data, algorithm=algorithm)
    stored, rows = (
        document(client),
        [dict(zip(data["columns"], r, strict=True)) for r in data["rows"]],
    )
    walked = [walker.predict(stored, row)[0] for row in rows]
    expected = walked if summary["classes"] else pytest.approx(walked, rel=1e-14)
    assert predict(client, data=data)["predictions"] == expected
    scored = answer(post(client, "/evaluate", data=data))["metrics"]
    assert scored["correlation"] == pytest.approx(summary["metrics"]["training"]["correlation"])
    imported = answer(client.post("/models/copy/versions", json=stored), 201)
    assert imported["digest"] == summary["digest"]
    assert document(client, model="copy") == stored


@pytest.mark.parametrize(
    "x",
    [
        [1700000001, 1700000002],
        [1.0000000000000002, math.nextafter(1.0000000000000002, 2)],
        [1e308, 1.6e308],
        [1e-12, 2e-12, 3e-12, 4e-12],
        [7, 7, None, None],
    ],
    ids=str,
)
def test_close_and_extreme_values_are_separated(client, x):
    y = sorted("ab" * (len(x) // 2))
    train(client, table(x=x, y=y), **UNPRUNED)
    assert predict(client, data=table(x=x))["predictions"] == y
    assert [predict(client, row={"x": value})["prediction"] for value in x] == y


@pytest.mark.parametrize(
    ("data", "options", "leaves"),
    [
        (table(x=[1, 2, 3, 4], y=1e9 + np.array([0, 0, 1, 1])), {"task": "regression"}, 2),
        (table(x=np.arange(1000), y=[0.1] * 1000), {}, 1),
        (table(a=[0, 0, 1, 1], b=[0, 1, 0, 1], y="abba"), {}, 4),
        (table(x=[1, 1], y="ba"), {}, 1),
        (table(x=[f"L{i // 4}" for i in range(1200)], y=np.arange(1200) // 4 % 2), {}, 2),
        (
            table(a=[0, 0, 1, 1] * 2, b=[0, 1, 0, 1] * 2, y="abba" * 2),
            {"pruning": "entropy_loss", "alpha": 3},
            1,
        ),
    ],
)
def test_the_number_of_leaves(client, data, options, leaves):
    assert train(client, data, **UNPRUNED | options)["leaves"] == leaves


def test_ties_go_left_to_the_first_column_and_to_the_first_class(client):
    train(client, table(p=[1, 2, 3, 3], q=[1, 2, 3, 3], y="ccba"), **UNPRUNED)
    assert (
        document(client)["nodes"][0]["split"].items() >= {"feature": "p", "threshold": 2.5}.items()
    )
    assert predict(client, data=table(p=[2.5, 3]))["predictions"] == ["c", "a"]


def splits_of(client):
    return [node.get("split") for node in document(client)["nodes"]]


@pytest.mark.parametrize(("scale", "weight"), [(1e-10, 0.1), (1e10, 0.007)])
def test_the_units_of_target_and_weights_do_not_matter(client, scale, weight):
    data = homes()
    train(client, data)
    before = splits_of(client)
    scaled = [[area, zone, y * scale, weight] for area, zone, y in data["rows"]]
    summary = train(client, {"columns": [*data["columns"], "w"], "rows": scaled}, weight="W")
    assert splits_of(client) == before
    assert summary["options"]["weight"] == "w"


def test_weights_act_as_repeated_rows(client):
    x, y, w = np.array([1, 2, 3, 4]), np.array([0.5, 2.5, 9.5, 99.5]), [2, 1, 3, 0]
    weighted = train(client, table(x=x, y=y, w=w), weight="w", max_depth=1, **UNPRUNED)
    repeated = train(client, table(x=x.repeat(w), y=y.repeat(w)), max_depth=1, **UNPRUNED)
    assert weighted["rows"] == 3
    for version in (weighted["version"], repeated["version"]):
        values = predict(client, data=table(x=x), version=version)["predictions"]
        assert values == pytest.approx([3.5 / 3, 3.5 / 3, 9.5, 9.5])


def test_a_tree_five_thousand_deep(client):
    data = table(x=np.arange(5000), y="ab" * 2500)
    assert train(client, data, **UNPRUNED)["depth"] > 4900
    assert predict(client, data=data)["predictions"] == list("ab" * 2500)
    for name in ("rules", "sql", "dot", "onnx"):
        assert client.get(f"/models/m/versions/1/export?format={name}").status_code in (200, 422)


@pytest.mark.parametrize("data", [table(x=[1], y=[2.5]), table(x=[1, 2], y="aa"), table(y="ab")])
def test_a_table_with_nothing_to_learn_says_so(client, data):
    reply = post(client, "/train", target="y", data=data)
    assert reply.status_code == 422 or (reply.json["leaves"] == 1 and reply.json["warnings"])


def test_levels_split_into_the_best_subsets(client):
    train(client, table(x="abcd" * 8, y="pqpr" * 4 + "prpq" * 4), **UNPRUNED)
    assert sorted(splits_of(client)[0]["categories"]) == [["a", "c"], ["b", "d"]]


def test_the_pruning_path_joins_tied_links(client):
    data = table(x=[1, 2, 3, 4], y=[0, 2, 10, 12])
    path = train(client, data, min_samples_leaf=1, alpha=0)["pruning"]["path"]
    assert [(s["alpha"], s["leaves"], s["cv_error"]) for s in path] == [
        (0, 4, None),
        (2, 2, None),
        (100, 1, None),
    ]


def test_a_validation_table_prunes_to_the_weighted_mean(client):
    data = table(x=[0] * 90 + [1] * 10, y=[0] * 90 + [10] * 10)
    form = {"model": "m", "target": "y", "task": "regression", "pruning": "reduced_error"}
    files = {"data": upload(as_csv(data)), "validation": upload(b"x,y\n0,1\n1,1\n")}
    assert answer(client.post("/train", data=form | files), 201)["leaves"] == 1
    assert predict(client, row={})["prediction"] == pytest.approx(1)


@pytest.mark.parametrize("start", [0, 1.7e9])
def test_a_line_survives_collinear_and_badly_scaled_columns(client, start):
    x = np.arange(10)
    data = table(x=start + x, twice=2 * (start + x), one=[1] * 10, y=3 * x + 1)
    assert train(client, data, algorithm="model_tree", **UNPRUNED)["leaves"] == 1
    row = {"x": start + 4.5, "twice": 2 * start + 9, "one": 1}
    assert predict(client, row=row)["prediction"] == pytest.approx(14.5, abs=27e-6)


@pytest.mark.parametrize(
    ("options", "instead"),
    [({"algorithm": "id3"}, "cart"), ({"pruning": "error_based"}, "cost_complexity")],
)
def test_a_meaningless_combination_names_what_would_work(client, options, instead):
    assert instead in refusal(post(client, "/train", target="y", data=homes(), **options))["detail"]


def test_rows_without_a_target_are_counted_once(client):
    summary = train(client, table(x=[1, 2, 3], y=[0.5, None, 1.5]))
    assert (summary["rows"], codes(summary).count("missing_target")) == (2, 1)


@pytest.mark.parametrize(
    ("options", "correlation"),
    [
        ({}, 0.964085),
        ({"algorithm": "model_tree"}, 0.976041),
        ({"algorithm": "model_tree", "max_depth": 0}, 0.943468),
    ],
)
def test_the_textbooks_bike_example(client, options, correlation):
    learn, check = (
        reference_path(f"textbook/bike_{p}.csv").read_bytes() for p in ("train", "test")
    )
    book = {"model": "m", "target": "iq", "pruning": "none", "min_gain": 1, "min_samples_leaf": 20}
    answer(client.post("/train", query_string=book | options, data=learn), 201)
    metrics = answer(client.post("/evaluate?model=m", data=check))["metrics"]
    assert metrics["correlation"] == pytest.approx(correlation, abs=1e-6)


def test_inspect_says_how_columns_would_be_read(client):
    for seen in (
        client.post("/inspect", data=as_csv(homes())),
        client.post("/inspect", json=homes()),
    ):
        assert answer(seen)["rows"] == 120
        assert [c["type"] for c in seen.json["columns"]] == ["numeric", "categorical", "numeric"]


@pytest.mark.parametrize("algorithm", ["cart", "model_tree", "ridge_tree", "auto"])
@pytest.mark.parametrize("role", ["time", "group"])
def test_two_times_or_groups_are_enough_for_a_version_that_answers(client, algorithm, role):
    data = table(x=[1, 2, 3, 4], t=[2023, 2023, 2024, 2024], y=[1.5, 2.5, 3.5, 4.5])
    assert train(client, data, algorithm=algorithm, **{role: "t"})["options"]["folds"] == 2
    assert 1 <= predict(client, row={"x": 1, "t": 2023})["prediction"] <= 4.5


def test_options_that_conflict_never_become_a_job(client):
    asked = {"model": "m", "target": "y", "data": homes(), "pruning": "none", "alpha": 1}
    reply = client.post("/train", json=asked, headers={"Prefer": "respond-async"})
    assert list(refusal(reply)["errors"]) == ["alpha"]
