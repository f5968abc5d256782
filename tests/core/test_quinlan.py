import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core import twins
from tests.core.strategies import random_table, seeds
from tests.core.tables import encode, fit, sample_for, train_on


@given(seeds, st.sampled_from([2, 4]), st.sampled_from(["gain", "gain_ratio"]))
def test_id3_takes_the_textbooks_split_at_every_node_with_fractional_rows(seed, classes, criterion):
    data = random_table(seed, classes)
    model = train_on(data, algorithm="id3", criterion=criterion).model
    tree, (inputs, y, weights) = model.tree, sample_for(model, data)
    weights = data.weight.values if data.weight else weights
    for node, fractions in enumerate(twins.membership(tree, inputs)):
        here = weights * fractions
        assert tree.rows[node] == pytest.approx(fractions.sum())
        totals = np.bincount(y.astype(int), here)
        assert tree.value[node] * tree.weight[node] == pytest.approx(totals)
        found = [
            twins.information(x, f.levels, y, here, fractions)
            for x, f in zip(inputs, model.features, strict=True)
        ]
        scores = np.array([pair[criterion == "gain_ratio"] if pair else -np.inf for pair in found])
        is_open = np.count_nonzero(totals) > 1 and fractions.sum() > 2 - 1e-9 and any(found)
        assert tree.is_leaf[node] != is_open
        if is_open:
            assert tree.splits.feature[node] == np.argmax(scores > scores.max() - 1e-10)


def test_deep_trees_with_many_gaps_lose_no_row():
    data = random_table(11, 3, rows=3000, weighted=False)
    for feature in data.features:
        feature.values[np.random.RandomState(len(feature.levels)).rand(3000) < 0.3] = np.nan
    model = train_on(data, algorithm="id3").model
    tree = model.tree
    assert tree.leaves > 300
    assert np.abs(tree.drops(tree.rows)).max() < 1e-8
    # Blending by the branches' weights gives back each class's total.
    outputs = model.predict(encode(model, data)).outputs
    assert outputs.sum(axis=0) == pytest.approx(tree.value[0] * 3000)


def test_c45_sends_a_gap_down_all_branches_by_weight():
    model = fit({"x": list("aaaaaabb")}, list("yyyyyynn"), algorithm="c45")
    assert model.predict(encode(model, {"x": [None]})).outputs.tolist() == [[0.25, 0.75]]


def test_id3_keeps_min_samples_leaf_in_every_branch_and_c45_in_two():
    features, y = {"x": list("aaabbbc")}, list("yyynnny")
    assert fit(features, y, algorithm="id3", min_samples_leaf=2).tree.leaves == 1
    assert fit(features, y, algorithm="c45", min_samples_leaf=2).tree.leaves == 3


def test_max_leaves_passes_over_a_split_with_too_many_branches():
    features, y = {"x": list("aabbcc")}, list("ppqqrr")
    assert [fit(features, y, algorithm="id3", max_leaves=n).tree.leaves for n in (2, 3)] == [1, 3]
