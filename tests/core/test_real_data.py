"""Beside rpart's and J48's recorded trees and scores."""

from dataclasses import replace

import numpy as np
import pytest

from core.evaluation import evaluate
from tests.core.tables import (
    column,
    real_set,
    reference_table,
    rows_of,
    sample_for,
    score_on_folds,
    train_on,
)
from tests.reference_data import reference_json


@pytest.mark.parametrize("name", ["concrete", "abalone", "pima", "credit_g"])
def test_cart_gives_rparts_tree_and_weakest_link_path(name):
    rpart, (data, task, _) = reference_json("real/trees.json")["cart"][name], real_set(name)
    model = train_on(data, task=task, max_depth=4, pruning="none").model
    tree, root = model.tree, rpart["root"]
    assert model.features[tree.splits.feature[0]].name == root["column"]
    assert tree.splits.threshold[0] == root.get("threshold", 0)
    assert (tree.rows[1:3].tolist(), tree.leaves) == (root["rows"], rpart["leaves"])
    assert tree.error[tree.is_leaf].sum() == pytest.approx(rpart["risk"])
    path = train_on(data, task=task, max_depth=4, alpha=0).report.pruning.path
    steps = np.array([[step.alpha, step.leaves, step.risk] for step in path])
    assert steps == pytest.approx(np.array(rpart["weakest_link"]), rel=1e-9)


@pytest.mark.parametrize(
    "name",
    [
        "iris",
        "vote",
        "credit_g",
        "glass",
        "pima",
        "weather_nominal",
        "weather_numeric",
        "contact_lenses",
    ],
)
@pytest.mark.parametrize(("state", "pruning"), [("pruned", "error_based"), ("unpruned", "none")])
def test_c45_gives_j48s_tree(name, state, pruning):
    j48 = reference_json("real/trees.json")["j48"][name]
    data = reference_table(f"real/{j48['file']}")
    if name == "glass":
        # J48 does not separate values within 1e-5, so show it the column as J48 sees it.
        refraction = data.features[0].values
        distinct = np.unique(refraction)
        kept = distinct[np.append(True, distinct[:-1] + 1e-5 < distinct[1:])]
        refraction[:] = kept[np.searchsorted(kept, refraction, "right") - 1]
    model, report = train_on(data, algorithm="c45", pruning=pruning)
    assert model.features[model.tree.splits.feature[0]].name == j48[state]["root"]
    assert model.tree.leaves == j48[state]["non_empty_leaves"]
    assert round(report.metrics["training"]["accuracy"] * j48["rows"]) == j48[state]["correct"]


def scores_beside(peer, task, **options):
    """[sets, 2]: our score and the peer's."""
    index, peers = reference_json("real/index.json"), reference_json("real/peers.json")["scores"]
    names = [name for name, about in index.items() if about["task"] == task]
    return np.array([(score_on_folds(*real_set(n), **options), peers[n][peer]) for n in names]).T


def test_default_cart_is_as_accurate_as_rpart():
    ours, rpart = scores_beside("rpart", "regression")
    assert np.exp(np.log(ours / rpart).mean()) < 1.02
    ours, rpart = scores_beside("rpart", "classification")
    assert ours.mean() > rpart.mean() - 0.01


def test_default_c45_is_as_accurate_as_j48():
    ours, j48 = scores_beside("j48", "classification", algorithm="c45")
    assert ours.mean() > j48.mean() - 0.005


@pytest.mark.parametrize("name", ["auto_mpg", "servo", "glass"])
def test_auto_is_about_as_accurate_as_a_forest(name):
    data, task, folds = real_set(name)
    ours = score_on_folds(data, task, folds, algorithm="auto")
    forest = reference_json("real/peers.json")["scores"][name]["random_forest"]
    assert ours < 1.05 * forest if task == "regression" else ours > forest - 0.03


@pytest.mark.parametrize("levels", [200, 1000])
def test_a_noise_column_with_many_levels_does_little_harm(levels):
    data, task, folds = real_set("california")
    noise = [f"z{code}" for code in np.random.RandomState(0).randint(levels, size=len(folds))]
    noisy = replace(data, features=(*data.features, column("postcode", noise)))
    assert score_on_folds(noisy, task, folds) < 1.03 * score_on_folds(data, task, folds)


def test_a_rare_class_is_not_pruned_away():
    data, _, folds = real_set("phoneme")
    rare = data.target.values == 1
    kept = ~rare | (
        np.random.RandomState(0).rand(len(rare)) < 0.03 / 0.97 * (~rare).sum() / rare.sum()
    )
    areas = []
    for fold in np.unique(folds):
        model = train_on(rows_of(data, kept & (folds != fold))).model
        held = sample_for(model, rows_of(data, folds == fold))
        areas.append(evaluate(model, held).metrics["roc_auc"])
    assert train_on(rows_of(data, kept)).model.tree.leaves > 1
    assert np.mean(areas) > 0.7
