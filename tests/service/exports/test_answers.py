"""SQL in each real database, and ONNX in onnxruntime, answer as the model does."""

from dataclasses import replace

import numpy as np
import pytest

from core.problems import InputError
from core.table import Feature, Target
from tests.random_models import FEATURES, KINDS, random_inputs, random_model, stump
from tests.service.exports.runners import answers, assert_same_answers

X = Feature("x", "numeric", range=(-3, 3))
PLAIN = {"classes": False, "formulas": False, "blends": False}


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: "+".join(k for k in kind if kind[k]))
def test_every_kind_of_model(runner, kind):
    for seed in range(4):
        model = random_model(seed, **kind, leaves=(12, 1, 25, 3)[seed])
        assert_same_answers(runner, model, random_inputs(model, seed))


@pytest.mark.parametrize(
    "threshold",
    [0.1, 2.45, -0.3, 0.0, 1700000001.5, 2.5e-12, 1 / 3, 1.3e308, -1e22, 2.3e-308, 5e-324],
)
def test_a_row_on_the_threshold_goes_left_and_its_neighbour_right(runner, threshold):
    inputs = np.array(
        [[np.nextafter(threshold, -np.inf), threshold, np.nextafter(threshold, 2e308)]]
    )
    prediction, _, _ = answers(runner, stump(X, threshold, (threshold, 1.0)), inputs)
    assert prediction == [threshold, threshold, 1.0]


def test_a_tree_thousands_of_levels_deep(runner):
    model = random_model(0, **PLAIN, leaves=2000, features=(X,), shape="chain")
    assert model.tree.depth == 1999
    assert_same_answers(runner, model, random_inputs(model, 0, rows=60))


def test_a_full_tree_deeper_than_sqlite_nests(runner):
    model = random_model(0, **PLAIN, leaves=1024, features=FEATURES[:2], shape="full")
    assert_same_answers(runner, model, random_inputs(model, 0, rows=600))


@pytest.mark.parametrize("classes", [False, True])
def test_deep_blending_is_exact_up_to_where_it_is_refused(runner, classes):
    refusals = []
    for leaves in (47, 50, 299, 302):
        kind = {"classes": classes, "formulas": leaves < 100, "blends": True}
        model = random_model(0, **kind, leaves=leaves, features=(X,), shape="chain")
        try:
            assert_same_answers(runner, model, random_inputs(model, 0, rows=20))
        except InputError as error:
            assert "format=onnx" in str(error)
            refusals.append(leaves)
    expected = {"sqlite": [50, 299, 302], "postgresql": [302], "duckdb": [302]}
    assert refusals == expected.get(runner.dialect, [])


@pytest.mark.parametrize(("blends", "levels"), [(False, 1200), (True, 150)])
def test_a_split_with_very_many_branches(runner, blends, levels):
    wide = Feature("code", "categorical", tuple(f"c{level:04}" for level in range(levels)))
    models = (
        random_model(seed, **PLAIN | {"blends": blends}, leaves=2, features=(wide,))
        for seed in range(1000)
    )
    model = next(model for model in models if model.tree.leaves > 0.9 * levels)
    assert_same_answers(runner, model, random_inputs(model, 0))


def test_columns_named_like_the_results(runner):
    names = ["prediction", "leaf", "probability_yes", "probabilities", "t1", "source_row", "p_0"]
    features = tuple(replace(old, name=name) for old, name in zip(FEATURES, names, strict=True))
    model = random_model(0, classes=True, formulas=True, blends=False, features=features)
    assert_same_answers(runner, model, random_inputs(model, 0))


def test_more_classes_than_a_function_takes_arguments(runner):
    model = random_model(0, classes=True, formulas=False, blends=True, leaves=3, features=(X,))
    shares = np.random.default_rng(0).dirichlet(np.ones(201), model.tree.nodes)
    target = Target("y", tuple(range(201)), (1.0,) * 201)
    model = replace(model, target=target, tree=model.tree._replace(value=shares))
    assert_same_answers(runner, model, random_inputs(model, 0, rows=20))
