from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.dataset import prepare
from core.folds import make_folds
from core.options import Options
from core.problems import InputError
from core.pruning.bottom_up import error_based, reduced_error
from core.pruning.cost_complexity import weakest_links
from core.training import prune_further
from tests.core import twins
from tests.core.strategies import random_table, seeds, smooth_table
from tests.core.tables import UNPRUNED, predict, rows_of, sample_for, table, train_on

learners = st.sampled_from([("cart", 0), ("cart", 2), ("cart", 3), ("id3", 3), ("c45", 2)])


def small_tree(data, algorithm, **options):
    """Few enough leaves to list every subtree."""
    return train_on(data, algorithm=algorithm, max_leaves=12, **UNPRUNED | options)


@given(seeds, learners)
def test_each_step_of_the_path_is_the_smallest_best_subtree_from_its_alpha_on(seed, learner):
    tree = small_tree(random_table(seed, learner[1]), learner[0]).model.tree
    path = weakest_links(tree, tree.error)
    ends = [*path.alphas[1:], 2 * path.alphas[-1] + 1]
    for step, (alpha, end) in enumerate(zip(path.alphas, ends, strict=True)):
        leaves = twins.leaves_after(tree, path.collapsed(step))
        assert leaves == twins.best_pruning(tree, tree.error, alpha)
        assert leaves == twins.best_pruning(tree, tree.error, alpha + 0.999 * (end - alpha))
        assert path.leaves()[step] == path.tree_at(step).leaves == len(leaves)
        assert path.risks(tree.error)[step] == pytest.approx(tree.error[list(leaves)].sum())
    assert path.leaves()[-1] == 1
    assert (np.diff(path.leaves()) < 0).all()


@given(seeds, st.sampled_from(["cart", "id3"]), st.floats(0.01, 4), st.booleans())
def test_entropy_loss_and_gini_reach_the_least_total(seed, algorithm, alpha, by_entropy):
    data = random_table(seed, 3, weighted=False)
    model = small_tree(data, algorithm).model
    inputs, y, _ = sample_for(model, data)
    measure = (lambda y, w: w.sum() * twins.entropy(y, w)) if by_entropy else twins.summed_gini
    risk = np.array([measure(y, shares) for shares in twins.membership(model.tree, inputs)])
    how = (
        {"pruning": "entropy_loss"}
        if by_entropy
        else {"pruning": "cost_complexity", "risk": "gini"}
    )
    pruned = small_tree(data, algorithm, alpha=alpha, **how).model.tree
    expected = sorted(twins.best_pruning(model.tree, risk, alpha))
    assert pruned.value[pruned.is_leaf].tolist() == model.tree.value[expected].tolist()


@given(seeds, learners)
def test_reduced_error_finds_the_smallest_subtree_with_the_least_validation_error(seed, learner):
    data = random_table(seed, learner[1], rows=60)
    model = small_tree(rows_of(data, slice(35)), learner[0]).model
    tree, held = model.tree, sample_for(model, rows_of(data, slice(35, None)))
    if learner[1]:
        labels = np.argmax(tree.value > tree.value.max(axis=1, keepdims=True) - 1e-12, axis=1)
        losses = labels[:, None] != held.targets
    else:
        losses = (tree.value - held.targets) ** 2
    errors = (twins.membership(tree, held.inputs) * losses).sum(axis=1)
    collapsed = reduced_error(tree, held, model.class_weights)
    assert twins.leaves_after(tree, collapsed) == twins.best_pruning(tree, errors)


@given(seeds, st.sampled_from(["cart", "id3", "c45"]), st.sampled_from([0.05, 0.25, 0.5]))
def test_error_based_pruning_equals_the_recursive_definition(seed, algorithm, confidence):
    model = train_on(random_table(seed, 3, rows=80), algorithm=algorithm, **UNPRUNED).model
    collapsed = error_based(model.tree, model.class_weights, confidence)
    expected, _ = twins.pessimistic_pruning(model.tree, confidence)
    assert twins.leaves_after(model.tree, collapsed) == expected


@pytest.mark.parametrize("classes", [0, 3])
def test_cross_validation_equals_pruning_and_scoring_each_fold_by_hand(classes):
    data = smooth_table(1, 150, classes=classes)
    _, report = train_on(data, folds=4)
    alphas = np.array([step.alpha for step in report.pruning.path])
    middles = [*np.sqrt(alphas[:-1] * alphas[1:]), 1e9]
    losses = np.empty((len(alphas), 150))
    for grows, scores in make_folds(prepare(data, Options()), 4, seed=0):
        for step, alpha in enumerate(middles):
            model = train_on(rows_of(data, grows), alpha=alpha * grows.mean()).model
            held = sample_for(model, rows_of(data, scores))
            errors = model.predict(held.inputs).values - held.targets
            losses[step, scores] = errors != 0 if classes else errors**2
    means, standard_errors = losses.mean(axis=1), losses.std(axis=1) / np.sqrt(150)
    assert [step.cv_error for step in report.pruning.path] == pytest.approx(means)
    assert [step.cv_se for step in report.pruning.path] == pytest.approx(standard_errors)
    best = np.flatnonzero(means == means.min())[-1]
    assert report.pruning.alpha == alphas[best]
    figures = report.metrics["cross_validation"]
    assert (1 - figures["accuracy"] if classes else figures["rmse"] ** 2) == pytest.approx(
        means[best]
    )
    within = np.flatnonzero(means <= means[best] + standard_errors[best])[-1]
    assert train_on(data, folds=4, selection="one_se").report.pruning.alpha == alphas[within]


def test_tied_links_collapse_together():
    path = train_on(table({"x": [1, 2, 3, 4]}, [0, 2, 10, 12]), alpha=0).report.pruning.path
    assert [(s.alpha, s.leaves, s.risk, s.cv_error) for s in path] == [
        (0, 4, 0, None),
        (2, 2, 4, None),
        (100, 1, 104, None),
    ]


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_entropy_loss_collapses_a_subtree_although_no_pair_of_leaves_would(algorithm):
    data = table({"a": [0, 0, 1, 1] * 2, "b": [0, 1, 0, 1] * 2}, list("nyyn" * 2))
    trees = (
        train_on(data, algorithm=algorithm, pruning="entropy_loss", alpha=alpha).model.tree
        for alpha in (2.6, 3)
    )
    assert [tree.leaves for tree in trees] == [4, 1]


def test_a_collapsed_node_predicts_the_mean_of_its_rows_not_of_its_leaves():
    data = table({"x": [0] * 90 + [1] * 10}, [0] * 90 + [10] * 10)
    validation = table({"x": [0, 1]}, [1, 1])
    model = train_on(data, validation, task="regression", pruning="reduced_error").model
    assert predict(model, {"x": [0, 1]}) == pytest.approx([1, 1])


def test_a_long_path_is_thinned_but_keeps_its_ends_and_the_chosen_step():
    model, report = train_on(smooth_table(0, 5000), min_samples_leaf=1, folds=2)
    steps = {step.alpha: step.leaves for step in report.pruning.path}
    assert 100 < len(steps) <= 200
    assert (steps[0], min(steps.values())) == (5000, 1)
    assert steps[report.pruning.alpha] == model.tree.leaves


@pytest.mark.parametrize("classes", [0, 3])
def test_pruning_a_stored_tree_further_equals_training_with_that_alpha(classes):
    data = smooth_table(2, 600, classes=classes)
    stored = train_on(data)
    for step in stored.report.pruning.path:
        if step.alpha >= stored.report.pruning.alpha:
            direct = train_on(data, alpha=step.alpha).model.tree
            for way in {"alpha": step.alpha}, {"max_leaves": step.leaves}:
                model, report = prune_further(stored, **way)
                assert model.tree.value.tolist() == direct.value.tolist()
                assert report.metrics == {"training": None, "cross_validation": None}


@pytest.mark.parametrize(
    ("way", "message"),
    [
        ({"alpha": 1e-9}, "lower alpha"),
        ({"max_leaves": 10_000}, "cannot add"),
        ({}, "exactly one"),
        ({"alpha": 9.0, "max_leaves": 2}, "exactly one"),
    ],
)
def test_pruning_further_refuses_to_grow(way, message):
    with pytest.raises(InputError, match=message):
        prune_further(train_on(smooth_table(2, 600)), **way)


def test_a_validation_table_can_choose_alpha_in_place_of_folds():
    data, unseen = smooth_table(0, 400), smooth_table(1, 400)
    model, report = train_on(data, unseen)
    held = sample_for(model, unseen)
    errors = [
        np.mean(
            (train_on(data, alpha=step.alpha).model.predict(held.inputs).values - held.targets) ** 2
        )
        for step in report.pruning.path
    ]
    assert [step.cv_error for step in report.pruning.path] == pytest.approx(errors)
    assert report.metrics["validation"]["rmse"] ** 2 == pytest.approx(min(errors))
    assert report.metrics["cross_validation"] is None


def test_reduced_error_holds_out_a_third_and_grows_on_the_rest():
    model, report = train_on(smooth_table(0, 300), pruning="reduced_error")
    assert report.rows == model.tree.rows[0] == 200
    assert report.metrics["validation"]["r2"] > 0.5


def test_a_class_that_only_the_validation_table_has_counts_as_an_error():
    data = table({"x": [0, 0, 1, 1]}, list("aabb"))
    validation = replace(data, target=table({}, list("azbb")).target)
    report = train_on(data, validation, pruning="reduced_error").report
    assert report.metrics["validation"]["accuracy"] == 0.75
