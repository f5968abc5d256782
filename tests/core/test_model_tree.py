"""Lines in the leaves: the textbook's figures, the hard cases, and a twin that refits every cut."""

import numpy as np
import pytest
from hypothesis import given

from core import fitting, threads
from core.growing import model_tree
from tests.core import twins
from tests.core.strategies import random_table, seeds, smooth_table
from tests.core.tables import fit, predict, real_set, score_on_folds, table, train_on
from tests.core.test_textbooks import example, figures_on, left_to_right, textbook, thresholds
from tests.reference_data import reference_json


def lines(features, target, weight=None, **options):
    return fit(features, target, weight, algorithm="model_tree", **options)


def least_squares_error(inputs, y, weights):
    design = np.column_stack([np.ones(len(y)), *inputs]) * np.sqrt(weights)[:, None]
    scaled = y * np.sqrt(weights)
    return np.sum((scaled - design @ np.linalg.lstsq(design, scaled, rcond=1e-9)[0]) ** 2)


def filled(inputs, weights):
    """Each gap takes its column's mean."""
    known = ~np.isnan(inputs)
    means = np.nansum(inputs * weights, axis=1) / np.maximum(known @ weights, 1e-300)
    return np.where(known, inputs, means[:, None])


@pytest.mark.parametrize("name", ["exp2_model_tree", "bike_model_tree"])
def test_the_textbooks_lines(name):
    book = example("regression", name)
    limits = {key: book[key] for key in ("min_gain", "min_samples_leaf")}
    trained = train_on(textbook(book["train"]), algorithm="model_tree", pruning="none", **limits)
    tree = trained.model.tree
    assert (tree.leaves, tree.depth) == (book["leaves"], book["depth"])
    assert thresholds(tree) == pytest.approx(book["sorted_thresholds"])
    for leaf, piece in zip(left_to_right(tree), book["pieces_left_to_right"], strict=True):
        found = tree.rows[leaf], tree.formulas.intercept[leaf, 0], tree.formulas.coefficient[leaf]
        expected = [piece[key]["value"] for key in ("rows", "intercept", "slope")]
        assert found == pytest.approx(expected, abs=1e-8)
    assert tree.error[tree.is_leaf].sum() == pytest.approx(book["train_sse"])


@pytest.mark.parametrize(("depth", "correlation"), [(None, 0.976041), (0, 0.943468)])
def test_the_textbooks_correlations(depth, correlation):
    options = {"pruning": "none", "min_gain": 1, "min_samples_leaf": 20, "max_depth": depth}
    model = train_on(textbook("bike_train.csv"), algorithm="model_tree", **options).model
    assert figures_on(model, textbook("bike_test.csv"))[0] == pytest.approx(correlation, abs=5e-7)


def test_collinear_and_constant_columns_drop_out():
    x = np.arange(10.0)
    model = lines({"x": x, "twice": 2 * x, "same": np.ones(10)}, 3 * x + 1)
    assert (model.tree.leaves, model.used_features) == (1, (0,))
    rows = {"x": [4.5, 100], "twice": [9, 200], "same": [1, 1]}
    assert predict(model, rows) == pytest.approx([14.5, 301])


@pytest.mark.parametrize(("origin", "step"), [(1.7e9, 1), (1.7e9, 0.1), (0, 1e-12), (1e80, 1e78)])
def test_a_badly_scaled_column_gives_one_accurate_line(origin, step):
    x = origin + np.arange(100) * step
    y = 0.37 * (x - origin) / step + 5
    model = lines({"x": x}, y)
    assert model.tree.leaves == 1
    assert predict(model, {"x": x}) == pytest.approx(y, abs=1e-6 * np.ptp(y))


def test_a_column_too_large_to_square_still_splits():
    x = [-1.6e308, -1e308, 1e308, 1.6e308]
    assert predict(lines({"x": x}, [0.5, 0.5, 2.5, 2.5]), {"x": x}) == [0.5, 0.5, 2.5, 2.5]


def test_a_missing_input_counts_as_the_mean():
    model = lines({"x": [0, 1, 2, 3, 9], "empty": [None] * 5}, [0.5, 2.5, 4.5, 6.5, 18.5])
    assert predict(model, {"x": [None], "empty": [1]}) == pytest.approx([6.5])


def test_categories_are_divided_by_their_slopes():
    x, level = np.tile(np.linspace(-1, 1, 10), 4), np.repeat(list("abcd"), 10)
    y = np.where(np.isin(level, ["a", "c"]), x, -x)
    model = lines({"x": x, "level": level}, y, min_samples_leaf=5)
    assert model.tree.leaves == 2
    assert predict(model, {"x": x, "level": level}) == pytest.approx(y)


@given(seeds)
def test_every_line_and_numeric_split_is_the_least_squares_one(seed):
    data = random_table(seed, classes=0)
    options = {"pruning": "none", "min_samples_leaf": 4, "task": "regression"}
    model = train_on(data, algorithm="model_tree", **options).model
    tree, y = model.tree, data.target.values
    inputs = np.array([column.values for column in data.features])
    weights = data.weight.values if data.weight else np.ones(len(y))
    numeric = np.array([not column.levels for column in data.features])
    members, close = twins.membership(tree, inputs) > 0, 1e-7 * twins.squared_error(y, weights)
    for node, rows in enumerate(members):
        x, answers, w = filled(inputs[numeric][:, rows], weights[rows]), y[rows], weights[rows]
        error = least_squares_error(x, answers, w)
        assert tree.error[node] == pytest.approx(error, abs=close + 1e-12)

        def error_after(left, x=x, answers=answers, w=w):
            return sum(least_squares_error(x[:, s], answers[s], w[s]) for s in (left, ~left))

        rivals = [
            error_after(left)
            for column in inputs[numeric][:, rows]
            for left in twins.binary_splits(column, is_categorical=False)
            if min(left.sum(), (~left).sum()) >= 4
        ]
        if tree.is_leaf[node]:
            assert not rivals or error <= close + 1e-12
        elif rivals:
            assert error_after(members[tree.children(node)[0]][rows]) <= min(rivals) + close
    residuals = model.predict(inputs).values - y
    assert weights @ residuals**2 == pytest.approx(
        tree.error[tree.is_leaf].sum(), abs=close + 1e-12
    )


def test_zooming_in_from_a_grid_finds_the_exact_break(monkeypatch):
    monkeypatch.setattr(model_tree, "_CHEAP_SEARCH", 0)
    x = np.random.RandomState(0).rand(3, 5000)
    y = np.where(x[1] <= 0.613, x[0], 3 - x[2])
    tree = lines(dict(zip("abc", x, strict=True)), y, min_samples_leaf=20).tree
    assert (tree.leaves, tree.rows[1]) == (2, np.sum(x[1] <= 0.613))


def test_a_wide_table_keeps_every_slope():
    x = np.random.RandomState(0).rand(40, 1500)
    y = x.sum(axis=0) + 6 * np.abs(x[39] - 0.5) + 3 * x[39]
    features = {f"x{index}": values for index, values in enumerate(x)}
    model = lines(features, y, max_depth=1, min_samples_leaf=100)
    assert predict(model, features) == pytest.approx(y, abs=0.1)


@pytest.mark.parametrize(("scale", "weight"), [(1e-10, 1), (1e10, 1), (1, 0.007)])
def test_scaling_the_target_or_the_weights_changes_no_split(scale, weight):
    random = np.random.RandomState(0)
    features = {"a": random.rand(300), "b": random.rand(300)}
    y = np.sin(9 * features["a"]) + features["b"] + random.normal(0, 0.1, 300)
    plain, scaled = (
        train_on(table(features, y * s, weight=[w] * 300), algorithm="model_tree").model.tree
        for s, w in ((1, 1), (scale, weight))
    )
    assert plain.leaves > 2
    assert plain.splits.threshold.tolist() == scaled.splits.threshold.tolist()


def test_a_single_line_has_importances():
    x = np.random.RandomState(0).rand(3, 200)
    data = table(dict(zip("abc", x, strict=True)), 2 * x[0] + x[1])
    importances = train_on(data, algorithm="model_tree").report.importances
    assert importances == pytest.approx([0.8, 0.2, 0], abs=0.05)


def test_defaults_beat_rpart_and_blow_up_nowhere():
    ratios = [
        score_on_folds(*real_set(name), algorithm="model_tree") / peers["rpart"]
        for name, peers in reference_json("real/peers.json")["scores"].items()
        if "m5p" in peers
    ]
    assert np.mean(np.log(ratios)) < 0
    assert max(ratios) < 1.25


@pytest.mark.parametrize("rows", [20, 32, 41])
def test_a_table_with_about_as_many_columns_as_rows_does_not_blow_up(rows):
    x = np.random.RandomState(rows).randn(31, rows)
    data = table({f"x{at}": row for at, row in enumerate(x[1:])}, x[1] + 0.3 * x[0])
    assert train_on(data, algorithm="model_tree").report.metrics["cross_validation"]["rmse"] < 1


@pytest.mark.parametrize("algorithm", ["model_tree", "ridge_tree"])
def test_a_large_table_gives_the_same_tree_on_one_thread(algorithm, monkeypatch):
    data = smooth_table(0, 21_000, columns=3)
    options = {"algorithm": algorithm, "max_depth": 6}
    options |= {"pruning": "none"} if algorithm == "model_tree" else {"folds": 2}
    monkeypatch.setattr(fitting, "_MOST_CELLS_SIDE_BY_SIDE", 0)
    shared = train_on(data, **options).model
    monkeypatch.setattr(threads, "THREADS", 1)
    assert predict(train_on(data, **options).model, data) == predict(shared, data)
    assert shared.tree.depth > 4


def test_a_large_node_finds_its_breaks_exactly_although_it_ranks_columns_on_a_sample():
    random = np.random.RandomState(0)
    (a, b), kind = random.rand(2, 90_000), random.randint(4, size=90_000)
    y = np.where(b <= 0.3713, a, 9 - 4 * a) + np.where(kind % 3, 0.3 * a, 0)
    data = table({"a": a, "b": b, "kind": ["pqrs"[code] for code in kind]}, y)
    model, report = train_on(data, algorithm="model_tree", pruning="none")
    assert (model.tree.leaves, model.tree.rows[1]) == (4, np.sum(b <= 0.3713))
    assert report.metrics["training"]["rmse"] < 1e-9
