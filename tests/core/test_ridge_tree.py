"""The ridge tree, beside a twin of its step and on the inputs that could throw it."""

import numpy as np
import pytest
from hypothesis import given, settings

from core import threads
from core.dataset import prepare
from core.growing import ridge_terms, thinning
from core.growing.layout import sort_columns
from core.growing.lessons import lesson_of
from core.growing.ridge_job import TABLE_VARIANCE, Recipe
from core.growing.ridge_tree import grow_ridge_tree
from core.growing.rounding import round_formulas
from core.options import Options
from core.outputs import outputs_at
from core.problems import InputError
from core.routing import route
from core.training import prune_further
from core.tree import EXP, IDENTITY, SOFTMAX
from tests.core import twins
from tests.core.strategies import random_table, seeds, smooth_table
from tests.core.tables import encode, predict, table, train_on

BOTH = pytest.mark.parametrize("algorithm", ["ridge_tree", "auto"])


def grown(data, task, recipe):
    dataset = prepare(data, Options(task=task))
    lesson = lesson_of(dataset)
    return lesson, grow_ridge_tree(dataset, lesson, sort_columns(lesson.inputs), recipe)


def answers_of(tree, inputs):
    return outputs_at(tree, inputs, route(tree, inputs))


def mixed(rows, seed=0):
    random = np.random.RandomState(seed)
    a, b, c = random.rand(3, rows)
    level = random.randint(5, size=rows)
    y = 10 + 3 * np.sin(5 * a) + 2 * b * c + level % 2 + random.normal(0, 0.2, rows)
    features = {"a": a, "b": b, "c": np.where(random.rand(rows) < 0.1, np.nan, c)}
    return features | {"level": ["vwxyz"[code] for code in level]}, y


@pytest.fixture
def every_term(monkeypatch):
    monkeypatch.setattr(thinning, "_SLIGHT", 0.0)


def test_each_node_adds_a_share_of_a_ridge_fit_to_its_parents_residuals(every_term):
    lesson, tree = grown(smooth_table(0, 200), "regression", Recipe(10.0, 0.25, IDENTITY))
    x, y = lesson.inputs, lesson.answers[:, 0]
    members, fitted = twins.membership(tree, x) > 0, np.full(len(y), y.mean())
    for node, rows in enumerate(members):
        design = np.vstack([np.ones(rows.sum()), x[:, rows] - x[:, rows].mean(1, keepdims=True)])
        variances = x[:, rows].var(axis=1) + TABLE_VARIANCE * x.var(axis=1)
        gram = design @ design.T + 10 * np.diag([0.1, *variances])
        for _ in range(1 if node else 2):
            fitted[rows] += 0.25 * np.linalg.solve(gram, design @ (y - fitted)[rows]) @ design
    assert tree.leaves > 10
    assert answers_of(tree, x)[:, 0] == pytest.approx(fitted)


@pytest.mark.parametrize("seed", range(5))
def test_a_split_is_the_best_for_a_shrunken_line_on_each_side(seed, every_term):
    data, recipe = smooth_table(seed, 60), Recipe(3.0, 0.5, IDENTITY, max_depth=1, cuts=60)
    lesson, tree = grown(data, "regression", recipe)
    root = tree.collapse(np.ones(tree.nodes, np.bool_))
    residuals = (lesson.answers - answers_of(root, lesson.inputs))[:, 0]
    residuals -= residuals.mean()

    def explained(x, rows):
        r, centred = residuals[rows], x[rows] - x[rows].mean()
        return r.sum() ** 2 / (len(r) + 0.9) + (r @ centred) ** 2 / (centred @ centred + x.var())

    _, feature, rows = max(
        (explained(x, left) + explained(x, ~left) - explained(x, left | True), index, left.sum())
        for index, x in enumerate(lesson.inputs)
        for left in twins.binary_splits(x, is_categorical=False)
        if 5 <= left.sum() <= 55
    )
    assert (tree.splits.feature[0], tree.rows[1]) == (feature, rows)


@pytest.mark.parametrize(("classes", "link"), [(0, IDENTITY), (0, EXP), (2, SOFTMAX), (4, SOFTMAX)])
@pytest.mark.parametrize("max_terms", [-1, 2])
@settings(max_examples=25)
@given(seeds)
def test_the_stored_formulas_are_those_that_were_fitted(classes, link, max_terms, seed):
    task = "classification" if classes else "regression"
    recipe = Recipe(2.0, 0.5, link, min_rows=3, max_terms=max_terms, seed=1)
    lesson, tree = grown(random_table(seed, classes), task, recipe)
    tree.formulas.output_bounds[:] = -np.inf, np.inf
    misses = answers_of(tree, lesson.inputs) - lesson.answers
    loss = lesson.weights @ (misses**2).sum(axis=1)
    assert loss == pytest.approx(tree.impurity[tree.is_leaf].sum(), rel=1e-6, abs=1e-9)


@BOTH
@pytest.mark.parametrize("classes", [0, 3])
@settings(max_examples=10)
@given(seeds)
def test_nodes_describe_the_real_rows(algorithm, classes, seed):
    data = random_table(seed, classes, rows=1 + seed % 70)
    task = "classification" if classes else "regression"
    model = train_on(data, algorithm=algorithm, task=task).model
    tree, inputs = model.tree, encode(model, data)
    weights = data.weight.values if data.weight else np.ones(inputs.shape[1])
    members = twins.membership(tree, inputs)
    assert tree.rows == pytest.approx(members.sum(axis=1))
    assert tree.weight == pytest.approx(members @ weights)
    assert tree.weight.min() > 0
    if not classes:
        assert tree.value[:, 0] == pytest.approx(
            members @ (weights * data.target.values) / tree.weight
        )
        errors = model.predict(inputs).values - data.target.values
        assert tree.error[tree.is_leaf].sum() == pytest.approx(weights @ errors**2, abs=1e-9)


@BOTH
def test_a_line_is_one_leaf_without_its_idle_columns(algorithm):
    x = np.random.RandomState(0).rand(4, 300)
    features, y = dict(zip("abcd", x, strict=True)), 3 * x[0] - x[1] + 1.7e9
    model = train_on(table(features, y), algorithm=algorithm).model
    assert (model.tree.leaves, model.used_features) == (1, (0, 1))
    assert np.array(predict(model, features)) - y == pytest.approx(0, abs=0.01)


@BOTH
@pytest.mark.parametrize(("leaves", "terms"), [(1, 0), (6, 1), (12, 2)])
@pytest.mark.parametrize("classes", [0, 3])
def test_leaves_and_terms_can_be_capped(algorithm, leaves, terms, classes):
    data = smooth_table(0, 150, classes=classes)
    tree = train_on(data, algorithm=algorithm, max_leaves=leaves, max_terms=terms).model.tree
    assert min(leaves, 2) <= tree.leaves <= leaves
    assert np.diff(tree.formulas.term_start).max(initial=0) <= terms


@BOTH
def test_depth_and_leaf_size_can_be_limited(algorithm):
    options = {"algorithm": algorithm, "max_depth": 3, "min_samples_leaf": 25}
    tree = train_on(table(*mixed(300)), **options).model.tree
    assert 1 <= tree.depth <= 3
    assert tree.rows.min() >= 25


def test_strange_rows_get_answers_within_the_training_range():
    features, y = mixed(300)
    model = train_on(table(features, y), algorithm="ridge_tree").model
    strange = [1e308, -1e308, None, 0.5]
    rows = {"a": strange, "b": strange[::-1], "c": strange, "level": ["new", None, "v", "new"]}
    assert all(y.min() <= answer <= y.max() for answer in predict(model, rows))


def test_a_wild_input_in_training_does_not_spoil_its_column():
    (features, y), (unseen, truth) = mixed(400), mixed(400, seed=1)
    errors = []
    for first in (0.5, 1e12):
        features["a"][0] = first
        model = train_on(table(features, y), algorithm="ridge_tree").model
        errors.append(np.std(predict(model, unseen) - truth))
    assert errors[1] < 1.2 * errors[0]


def test_a_noise_column_of_many_levels_costs_little():
    (features, y), (unseen, truth) = mixed(3000), mixed(1000, seed=1)
    codes = [f"z{code}" for code in np.random.RandomState(0).randint(1000, size=4000)]
    errors = [
        np.std(predict(train_on(table(x, y), algorithm="ridge_tree").model, new) - truth)
        for x, new in (
            (features, unseen),
            (features | {"code": codes[:3000]}, unseen | {"code": codes[3000:]}),
        )
    ]
    assert errors[1] < 1.03 * errors[0]


@BOTH
@pytest.mark.parametrize(("scale", "weight"), [(1e-10, 1), (1e10, 0.007)])
def test_scaling_the_target_or_the_weights_changes_no_split(algorithm, scale, weight):
    features, y = mixed(150)
    plain, scaled = (
        train_on(table(features, y * s, weight=[w] * len(y)), algorithm=algorithm).model
        for s, w in ((1, 1), (scale, weight))
    )
    assert plain.tree.leaves > 2
    assert plain.tree.splits.threshold.tolist() == scaled.tree.splits.threshold.tolist()
    assert np.divide(predict(scaled, features), scale) == pytest.approx(predict(plain, features))


@BOTH
def test_one_thread_gives_the_same_bits(algorithm, monkeypatch):
    features, y = mixed(600)
    shared = predict(train_on(table(features, y), algorithm=algorithm).model, features)
    monkeypatch.setattr(threads, "THREADS", 1)
    assert predict(train_on(table(features, y), algorithm=algorithm).model, features) == shared


def test_rare_levels_give_up_their_offsets_before_the_tree_gives_up_leaves():
    random = np.random.RandomState(0)
    a, b = random.rand(2, 3000)
    y = (a * 8 // 1 * 3 + b * 8 // 1 * 5) % 7 + 0.5
    noise = {name: [f"z{code}" for code in random.randint(2000, size=3000)] for name in "uvwxyz"}
    plain, noisy = (
        train_on(table({"a": a, "b": b} | more, y), algorithm="ridge_tree").report.metrics
        for more in ({}, noise)
    )
    assert noisy["cross_validation"]["rmse"] < 1.3 * plain["cross_validation"]["rmse"]


def test_levels_that_matter_keep_their_offsets_at_the_cost_of_leaves():
    random = np.random.RandomState(0)
    codes, effects = random.randint(800, size=(3, 12_000)), random.randn(800)
    features = {name: [f"z{code}" for code in row] for name, row in zip("abc", codes, strict=True)}
    report = train_on(table(features, effects[codes].sum(axis=0)), algorithm="ridge_tree").report
    assert report.metrics["cross_validation"]["rmse"] < 0.2


@pytest.mark.parametrize("max_terms", [-1, 2])
def test_levels_without_an_offset_are_stored_as_they_were_fitted(max_terms, monkeypatch):
    monkeypatch.setattr(ridge_terms, "_COEFFICIENTS", 12 * ridge_terms._USUAL_NODES)
    random = np.random.RandomState(0)
    codes, x = random.geometric(0.1, 500), random.rand(500)
    features = {"code": [f"z{code}" if code != 5 else None for code in codes], "x": x}
    recipe = Recipe(2.0, 0.5, IDENTITY, max_terms=max_terms, seed=1)
    lesson, tree = grown(table(features, codes % 3 + x), "regression", recipe)
    tree.formulas.output_bounds[:] = -np.inf, np.inf
    assert 2 < len(set(tree.formulas.level[tree.formulas.level >= 0])) <= 9
    misses = answers_of(tree, lesson.inputs) - lesson.answers
    assert (misses**2).sum() == pytest.approx(tree.impurity[tree.is_leaf].sum())


def test_formulas_too_long_to_hold_are_refused_and_auto_does_without():
    x = np.random.RandomState(0).rand(300, 200)
    data = table({f"x{at}": row for at, row in enumerate(x)}, [f"c{at}" for at in range(200)])
    with pytest.raises(InputError, match="200 classes and 300 columns"):
        train_on(data, algorithm="ridge_tree")
    tried = train_on(data, algorithm="auto", max_depth=1).report.candidates
    assert {candidate.algorithm for candidate in tried} == {"cart", "c45"}


@pytest.mark.parametrize("algorithm", ["model_tree", "ridge_tree"])
def test_pruning_further_keeps_what_the_formulas_lean_on(algorithm):
    a, b = np.random.RandomState(0).randn(2, 300)
    trained = train_on(table({"a": a, "b": b}, 10 * a + np.sign(b)), algorithm=algorithm)
    assert prune_further(trained, max_leaves=2).report.importances[0] > 0.95


@pytest.mark.parametrize(("classes", "link"), [(0, IDENTITY), (0, EXP), (3, SOFTMAX)])
def test_rounding_shortens_the_figures_and_hardly_moves_the_answers(classes, link):
    features, y = mixed(400)
    features["a"] = features["a"] * 1e6 + 1.7e9
    data = table(features, [f"c{value % 3:.0f}" for value in y // 1] if classes else y)
    task = "classification" if classes else "regression"
    lesson, tree = grown(data, task, Recipe(3.0, 0.5, link, min_rows=30))
    rounded = round_formulas(tree)
    assert all(float(f"{c:.5g}") == c for c in rounded.formulas.coefficient)
    before = answers_of(tree, lesson.inputs)
    assert np.std(answers_of(rounded, lesson.inputs) - before) < 0.02 * np.std(
        lesson.answers - before
    )


def test_a_distilled_tree_splits_between_values_that_occur():
    a, b = np.random.RandomState(0).randint(50, size=(2, 300))
    model, report = train_on(
        table({"a": a, "b": b}, np.sin(a / 5) * np.cos(b / 8)), algorithm="auto"
    )
    assert report.candidates[0].distilled
    assert set(model.tree.splits.threshold % 0.5) == {0}


def test_auto_reports_its_winners_options_and_score():
    model, report = train_on(smooth_table(0, 200, classes=2), algorithm="auto")
    (winner,) = (one for one in report.candidates if one.algorithm == model.algorithm)
    assert winner.score == pytest.approx(report.metrics["cross_validation"]["brier"])
    assert (report.options.algorithm, len(report.candidates)) == ("auto", 3)
    assert report.options.min_samples_leaf <= model.tree.rows.min()


def test_class_weights_steer_the_splits():
    a, b, c = np.random.RandomState(0).rand(3, 1500)
    labels = np.where((a > 0.85) & (a < 0.9), "rare", np.where(abs(b - 0.5) < 0.25, "in", "out"))
    data, options = table({"a": a, "b": b, "c": c}, labels), {"algorithm": "ridge_tree"}
    trees = (
        train_on(data, max_leaves=2, class_weight=costs, **options).model.tree
        for costs in (None, {"rare": 100})
    )
    assert [tree.splits.feature[0] for tree in trees] == [1, 0]


def test_class_weights_move_labels_and_leave_probabilities_at_the_real_rates():
    random = np.random.RandomState(0)
    x = random.rand(2000)
    data = table({"x": x}, np.where(random.rand(2000) < 0.2 * x, "rare", "usual"))
    model = train_on(data, algorithm="ridge_tree", class_weight="balanced").model
    assert predict(model, {"x": [0.05, 0.95]}) == ["usual", "rare"]
    assert model.predict(x[None]).outputs[:, 0].mean() == pytest.approx(0.1, abs=0.02)
