"""The worked examples of Harrington, Li Hang, Zhou Zhihua and Weka."""

from dataclasses import replace

import numpy as np
import pytest

from core import impurity
from core.evaluation import evaluate
from tests.core.tables import UNPRUNED, column, reference_table, sample_for, train_on
from tests.reference_data import reference_json

CLASSIFICATION = [
    *("loan", "loan_zh", "watermelon2", "watermelon3", "watermelon2_missing"),
    *("weather_nominal", "weather_numeric", "lenses", "contact_lenses"),
]


def plain(value):
    """An entry of expected.json without its provenance, for midpoint thresholds."""
    if not isinstance(value, dict):
        return value
    if "value" in value:
        return value["value"]
    if "midpoint_thresholds" in value:
        return plain(value["midpoint_thresholds"])
    return {key: plain(item) for key, item in value.items()}


def example(task, name):
    return plain(reference_json("textbook/expected.json")[task][name])


def textbook(file):
    return reference_table(f"textbook/{file}")


def left_to_right(tree, node=0):
    return [leaf for child in tree.children(node) for leaf in left_to_right(tree, child)] or [node]


def thresholds(tree):
    return sorted(tree.splits.threshold[~tree.is_leaf])


def figures_on(model, data):
    metrics = evaluate(model, sample_for(model, data)).metrics
    return metrics["correlation"], metrics["rmse"] ** 2 * len(data.target.values)


@pytest.mark.parametrize(
    "name", ["ex00", "ex0", "ex2_default", "ex2_min_gain_10000", "bike_regression_tree"]
)
def test_regression_trees(name):
    book = example("regression", name)
    limits = {key: book[key] for key in ("min_gain", "min_samples_leaf")}
    model = train_on(textbook(book["train"]), pruning="none", **limits).model
    tree = model.tree
    assert (tree.leaves, tree.depth) == (book["leaves"], book["depth"])
    assert model.features[tree.splits.feature[0]].name == book["root_column"]
    assert tree.rows[left_to_right(tree)].tolist() == book["leaf_rows_left_to_right"]
    assert sorted(tree.value[tree.is_leaf, 0]) == pytest.approx(book["sorted_leaf_values"])
    assert thresholds(tree) == book["sorted_thresholds"]
    assert tree.error[tree.is_leaf].sum() == pytest.approx(book["train_sse"])
    if "test" in book:
        correlation, squared_error = figures_on(model, textbook(book["test"]))
        assert squared_error == pytest.approx(book["test_sse"])
        assert "bike" not in name or round(correlation, 6) == 0.964085


def test_reduced_error_prunes_ex2_from_200_leaves_to_2():
    book, data, held = (
        example("regression", "ex2_pruned"),
        textbook("ex2_train.csv"),
        textbook("ex2_test.csv"),
    )
    before = train_on(data, **UNPRUNED).model
    after = train_on(data, held, pruning="reduced_error", min_samples_leaf=1).model
    assert (before.tree.leaves, after.tree.leaves) == (200, 2)
    assert figures_on(before, held)[1] == pytest.approx(book["test_sse_before"])
    assert figures_on(after, held)[1] == pytest.approx(book["test_sse_after"])
    assert sorted(after.tree.value[1:, 0]) == pytest.approx(book["sorted_leaf_values_after"])


def test_li_hangs_steps():
    book = example("regression", "steps")
    tree = train_on(textbook("steps.csv"), max_depth=2, **UNPRUNED).model.tree
    first = book["first_split"]
    assert [tree.error[0], tree.error[1:3].sum()] == pytest.approx(
        [first["sse_before"], first["sse_after"]]
    )
    assert thresholds(tree) == book["depth_2"]["sorted_thresholds"]
    assert tree.value[left_to_right(tree), 0] == pytest.approx(
        book["depth_2"]["leaf_means_left_to_right"]
    )


@pytest.mark.parametrize("name", CLASSIFICATION)
def test_each_columns_gain_and_ratio_is_the_min_gain_at_which_it_stops_splitting(name):
    book = example("classification", name)
    data, continuous = textbook(book["file"]), book.get("continuous", {})
    gains = book["gain"] | {column: about["gain"] for column, about in continuous.items()}
    for feature in data.features:
        for criterion, figures in ("gain", gains), ("gain_ratio", book.get("gain_ratio", {})):
            if feature.name in figures:
                below, above = (
                    train_on(
                        replace(data, features=(feature,)),
                        algorithm="id3",
                        criterion=criterion,
                        min_gain=figures[feature.name] + margin,
                    ).model.tree
                    for margin in (-1e-8, 1e-8)
                )
                assert below.leaves > 1 and above.leaves == 1
                assert below.splits.threshold[0] == continuous.get(feature.name, {}).get(
                    "threshold", 0
                )


def nested(model, node=0):
    tree = model.tree
    if tree.is_leaf[node]:
        return model.target.classes[tree.value[node].argmax()]
    feature = model.features[tree.splits.feature[node]]
    levels = tree.splits.map_level[slice(*tree.splits.map_start[node : node + 2])]
    pairs = zip(levels, tree.children(node), strict=True)
    return {feature.name: {feature.levels[level]: nested(model, child) for level, child in pairs}}


@pytest.mark.parametrize("name", CLASSIFICATION)
def test_id3_trees(name):
    book = example("classification", name)
    model = train_on(textbook(book["file"]), algorithm="id3").model
    tree = model.tree
    root = model.features[tree.splits.feature[0]]
    assert root.name == (book.get("id3_root") or book.get("highest_gain") or book["root"])
    if "entropy" in book:
        assert tree.impurity[0] / tree.weight[0] == pytest.approx(book["entropy"])
    if "id3_tree" in book:
        assert nested(model) == book["id3_tree"]
        by_ratio = train_on(textbook(book["file"]), algorithm="id3", criterion="gain_ratio").model
        assert list(nested(by_ratio)) == [book["highest_gain_ratio"]]
    if "branch_weights" in book:
        shares = dict(zip(root.levels, tree.weight[1:4] / tree.weight[0], strict=True))
        assert shares == pytest.approx(book["branch_weights"])


def test_the_loan_tables_gini_figures():
    book, data = example("classification", "loan"), textbook("loan.csv")

    def gini_after_root(data):
        model = train_on(data, max_depth=1, **UNPRUNED).model
        tree = model.tree
        assert impurity.gini(tree.value[:1]) == pytest.approx([book["gini"]])
        name = model.features[tree.splits.feature[0]].name
        return {"column": name, "gini": pytest.approx(tree.impurity[1:].sum() / 15)}

    assert book["cart_root"] == gini_after_root(data)
    for feature in data.features:
        for code, level in enumerate(feature.levels):
            alone = column("is", np.equal(feature.values, code))
            expected = book["gini_one_against_rest"][feature.name][level]
            assert expected == gini_after_root(replace(data, features=(alone,)))["gini"]


@pytest.mark.parametrize("file", ["loan", "weather_nominal", "watermelon2", "lenses", "steps"])
def test_default_options_give_a_textbooks_few_rows_a_real_tree(file):
    report = train_on(textbook(f"{file}.csv")).report
    assert report.metrics["training"]["correlation"] > 0.6
