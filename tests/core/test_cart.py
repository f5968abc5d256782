import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from core.tree import IS_MISSING
from tests.core import twins
from tests.core.strategies import random_table, seeds, smooth_table
from tests.core.tables import UNPRUNED, encode, fit, predict, sample_for, table, train_on


def same_splits(one, other):
    return all(map(np.array_equal, one.tree.splits, other.tree.splits))


@given(seeds, st.sampled_from([0, 2, 3, 5]), st.sampled_from([1, 1, 2, 4]))
def test_every_node_takes_the_best_split_and_the_first_column_of_a_tie(seed, classes, min_rows):
    data = random_table(seed, classes)
    model = train_on(data, pruning="none", min_samples_leaf=min_rows).model
    tree, (inputs, y, weights) = model.tree, sample_for(model, data)
    weights = data.weight.values if data.weight else weights
    impurity = twins.summed_gini if classes else twins.squared_error
    categorical = [bool(feature.levels) for feature in model.features]
    for node, rows in enumerate(twins.membership(tree, inputs) > 0):
        assert tree.rows[node] == rows.sum()
        assert tree.weight[node] == pytest.approx(weights[rows].sum())
        assert tree.impurity[node] == pytest.approx(impurity(y[rows], weights[rows]), abs=1e-9)
        if not classes:
            assert tree.value[node, 0] == pytest.approx(np.average(y[rows], weights=weights[rows]))
        gains = twins.best_gains(
            inputs[:, rows], categorical, y[rows], weights[rows], impurity, min_rows
        )
        assert tree.is_leaf[node] == (len(set(y[rows])) == 1 or max(gains) == -np.inf)
        if not tree.is_leaf[node]:
            assert tree.gains()[node] == pytest.approx(max(gains), abs=1e-8)
            tied = np.array(gains) > max(gains) - 1e-10 * tree.impurity[node]
            assert tree.splits.feature[node] == np.argmax(tied)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize(
    "limits",
    [
        {"max_depth": 5, "min_samples_leaf": 20},
        {"max_leaves": 17, "min_samples_leaf": 1},
        {"max_depth": 6, "min_samples_split": 400, "min_samples_leaf": 7},
    ],
)
def test_training_error_equals_scikit_learns(classes, limits):
    data = smooth_table(classes, 12_000, classes=classes)
    weights = np.random.RandomState(0).uniform(0.5, 2, 12_000)
    data = replace(data, weight=replace(data.features[0], values=weights))
    model, report = train_on(data, pruning="none", **limits)
    inputs, y, _ = sample_for(model, data)
    named = {name.replace("max_leaves", "max_leaf_nodes"): limit for name, limit in limits.items()}
    peer = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(random_state=0, **named)
    peer.fit(inputs.T, y, weights)
    ours = report.metrics["training"]["accuracy" if classes else "r2"]
    assert ours == pytest.approx(peer.score(inputs.T, y, weights), rel=1e-9)
    assert report.importances == pytest.approx(peer.feature_importances_, abs=1e-9)


def test_the_number_of_threads_changes_nothing():
    script = """
import hashlib
from tests.core.strategies import random_table, smooth_table
from tests.core.tables import train_on
for data in smooth_table(0, 30_000), random_table(3, 3, rows=30_000, weighted=True):
    model, report = train_on(data, folds=2)
    print(hashlib.sha256(repr([a.tolist() for a in model.tree.splits]).encode()).hexdigest())
    print(report)
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script],
            env=os.environ | {"NUMBA_NUM_THREADS": threads},
            cwd=Path(__file__).parents[2],
        )
        for threads in ("1", "5")
    }
    assert len(outputs) == 1


@pytest.mark.parametrize(
    "x",
    [
        [1700000001, 1700000002],
        [0.1, np.nextafter(0.1, 1)],
        [np.nextafter(1, 0), 1],
        [1e308, 1.6e308],
        [-1.7e308, 1.7e308],
        [0, 5e-324],
        [1e-12, 2e-12, 3e-12, 4e-12],
    ],
)
@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_distinct_values_are_separated_by_a_finite_threshold(x, algorithm):
    y = sorted("ab" * (len(x) // 2))
    model = fit({"x": x}, y, algorithm=algorithm)
    assert predict(model, {"x": x}) == y
    assert np.isfinite(model.tree.splits.threshold).all()


def test_a_row_on_the_threshold_goes_left_and_the_threshold_reads_as_a_decimal():
    model = fit({"x": [0.1, 0.7]}, ["a", "b"])
    assert model.tree.splits.threshold[0] == 0.4
    assert predict(model, {"x": [0.4, np.nextafter(0.4, 1)]}) == ["a", "b"]


@given(seeds, st.sampled_from([1e-10, 1e10]))
def test_the_targets_scale_changes_neither_splits_nor_pruning(seed, scale):
    data = random_table(seed, 0, rows=120)
    scaled = replace(data, target=replace(data.target, values=data.target.values * scale))
    for options in UNPRUNED, {"max_leaves": 6, "pruning": "none"}, {"folds": 3}:
        one, other = (train_on(t, task="regression", **options).model for t in (data, scaled))
        assert same_splits(one, other)


def test_a_large_offset_in_the_target_hides_no_split():
    tree = fit({"x": [1, 2, 3, 4]}, 1e9 + np.array([0, 0, 1, 1]), task="regression").tree
    assert (tree.leaves, tree.splits.threshold[0]) == (2, 2.5)


def test_rounding_is_no_gain():
    model = fit({"x": range(1000)}, [0.1] * 1000)
    assert (model.tree.leaves, predict(model, {"x": [5]})) == (1, [0.1])


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_xor_is_learned_through_a_split_that_gains_nothing(algorithm):
    features, y = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}, list("nyyn")
    model = fit(features, y, algorithm=algorithm)
    assert (model.tree.leaves, predict(model, features)) == (4, y)
    assert fit(features, y, algorithm=algorithm, min_gain=1e-6).tree.leaves == 1


def test_identical_rows_make_one_leaf_and_a_tied_vote_goes_to_the_first_class():
    model = fit({"x": [1] * 4}, list("baba"), weight=[0.1, 0.3, 0.2 + 1e-16, 0])
    assert (model.tree.leaves, predict(model, {"x": [1]})) == (1, ["a"])


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_first_of_two_identical_columns_always_wins(seed):
    x, y = np.random.RandomState(seed).rand(2, 5000)
    assert fit({"first": x, "twin": x, "mirror": -x}, y, seed=seed).used_features == (0,)


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_a_tree_may_be_thousands_of_levels_deep(algorithm):
    features, y = {"x": range(5000)}, list("ab" * 2500)
    model = fit(features, y, algorithm=algorithm)
    assert model.tree.depth > 4900
    assert predict(model, features) == y


@given(seeds, st.sampled_from([("cart", 0), ("cart", 2), ("cart", 4), ("id3", 3), ("c45", 3)]))
def test_scaling_all_weights_changes_no_tree(seed, learner):
    algorithm, classes = learner
    data = random_table(seed, classes, rows=80, weighted=True)
    weights = data.weight.values if seed % 2 else np.ones(80)
    first, *others = (
        train_on(
            replace(data, weight=replace(data.weight, values=weights * scale)), algorithm=algorithm
        ).model
        for scale in (1, 0.1, 0.007)
    )
    assert all(same_splits(first, other) for other in others)


@given(seeds, st.booleans())
def test_weights_act_as_repeated_rows_and_zero_as_an_absent_one(seed, has_classes):
    random = np.random.RandomState(seed)
    x, y, counts = random.rand(30), random.rand(30), random.randint(4, size=30)
    y = np.array(list("abc" * 10)) if has_classes else y
    weighted = fit({"x": x}, y, weight=counts)
    repeated = fit({"x": x.repeat(counts)}, y.repeat(counts))
    assert same_splits(weighted, repeated)
    assert weighted.tree.value == pytest.approx(repeated.tree.value)
    assert weighted.features == repeated.features


def test_class_weights_steer_labels_while_probabilities_stay_real():
    features, y = {"x": [0] * 10 + [1] * 10}, ["no"] * 17 + ["yes"] * 3
    assert predict(fit(features, y), {"x": [0, 1]}) == ["no", "no"]
    for class_weight in "balanced", {"yes": 3}:
        model = fit(features, y, class_weight=class_weight, pruning="cost_complexity", alpha=0)
        assert predict(model, {"x": [0, 1]}) == ["no", "yes"]
        assert model.predict(encode(model, {"x": [1]})).outputs[0] == pytest.approx([0.7, 0.3])


def test_min_gain_and_min_impurity_are_in_the_documented_units():
    x = {"x": [1, 2, 3, 4]}
    # The squared error drops by 100, then by 2 twice; the variance is 26, then 1.
    assert [fit(x, [0, 2, 10, 12], min_gain=g).tree.leaves for g in (2, 2.1, 100, 101)] == [
        4,
        2,
        2,
        1,
    ]
    assert [fit(x, [0, 2, 10, 12], min_impurity=v).tree.leaves for v in (0.9, 1, 26)] == [4, 2, 1]
    assert [fit(x, list("aabb"), min_gain=g).tree.leaves for g in (0.5, 0.51)] == [2, 1]


@pytest.mark.parametrize("classes", [2, 3])
def test_hundreds_of_levels_divide_in_one_split(classes):
    levels = np.arange(300).repeat(4)
    model = fit({"x": [f"l{level}" for level in levels]}, [f"c{k}" for k in levels % classes])
    assert model.tree.leaves == classes


def test_three_classes_find_the_subset_that_no_order_of_names_shows():
    random = np.random.RandomState(0)
    x = random.choice(list("abcd"), 200)
    y = [0 if level in "ac" else random.randint(1, 3) for level in x]
    splits = fit({"x": x}, y, task="classification").tree.splits
    assert splits.map_branch[:4].tolist() == [0, 1, 0, 1]


def test_a_column_may_split_on_being_missing():
    model = fit({"x": [7, 7, None, None]}, list("aabb"))
    assert model.tree.splits.kind[0] == IS_MISSING
    assert predict(model, {"x": [1e300, None]}) == ["a", "b"]


@pytest.mark.parametrize(("y", "heavier"), [("abb", "b"), ("aab", "a")])
def test_a_gap_that_training_never_saw_takes_the_heavier_branch(y, heavier):
    assert predict(fit({"x": [1, 2, 3]}, list(y)), {"x": [None]}) == [heavier]


def test_a_category_that_a_node_never_saw_goes_as_a_gap_does():
    features = {"x": [0, 0, 0, 0, 1, 1, 1, 1], "c": ["a", "a", "b", None, "z", "z", "a", "b"]}
    model = fit(features, [0, 0, 1.5, 1.5, 50, 50, 50, 50])
    assert predict(model, {"x": [0, 0, 0], "c": ["z", None, "a"]}) == [1.5, 1.5, 0]


def test_the_callers_table_is_left_untouched():
    data = table({"c": list("abcc")}, [None, 1.5, 2.5, 3.5])
    model = train_on(data, **UNPRUNED).model
    assert model.features[0].levels == ("b", "c")
    assert data.features[0].values.tolist() == [0, 1, 2, 2]
    assert predict(model, {"c": ["b", "c"]}) == [1.5, 3]
