import json
from datetime import datetime

import numpy as np
import pytest

from core import explain as core_explain
from core.table import Feature
from core.tree import GAP, IDENTITY, SLOPE, Formulas
from schemas.explanation import ExplanationSchema
from service.explanations import explain
from tests.random_models import DAY, KINDS, random_inputs, random_model, stump

X = Feature("area", "numeric", range=(0, 200))
every_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda k: "+".join(filter(k.get, k)))


def explained(model, inputs):
    inputs = np.array(inputs, float)
    return json.loads(json.dumps(explain(model, inputs, model.predict(inputs)), allow_nan=False))


def cases(kind):
    for seed in range(6):
        model = random_model(seed, **kind, leaves=(12, 1, 40)[seed % 3])
        inputs = random_inputs(model, seed, rows=80)
        yield model, inputs, model.predict(inputs), explained(model, inputs)


def holds(condition):
    value = condition["value"]
    if value is None:
        return condition["missing"]
    if "categories" in condition:
        return value in condition["categories"]
    read = datetime.fromisoformat if isinstance(value, str) else float
    return (
        not condition["text"].endswith("is missing")
        and ("above" not in condition or read(value) > read(condition["above"]))
        and ("at_most" not in condition or read(value) <= read(condition["at_most"]))
    )


@every_kind
def test_the_parts_add_up_to_the_prediction(kind):
    for _, _, predictions, explanations in cases(kind):
        totals = [
            e["base"] + sum(c["contribution"] for c in e["contributions"]) for e in explanations
        ]
        expected = predictions.values
        if kind["classes"]:
            expected = predictions.outputs[np.arange(len(expected)), expected]
        np.testing.assert_allclose(totals, expected, rtol=1e-10, atol=1e-10)


@every_kind
def test_a_row_meets_its_own_conditions_and_those_of_no_other_leaf(kind):
    for model, inputs, predictions, explanations in cases(kind):
        assert [e["leaf"] for e in explanations] == predictions.nodes.tolist()
        assert ExplanationSchema(many=True).validate(explanations) == {}
        values = [{c["column"]: c["value"] for c in e["conditions"]} for e in explanations]
        for explanation in explanations:
            assert all(map(holds, explanation["conditions"]))
            assert ("blend" in explanation) != model.tree.is_leaf[explanation["leaf"]]
            for other, cells in zip(explanations[:10], values, strict=False):
                if other["leaf"] != explanation["leaf"] and not kind["blends"]:
                    shared = [c for c in explanation["conditions"] if c["column"] in cells]
                    assert not all(holds(c | {"value": cells[c["column"]]}) for c in shared)
        assert explained(model, inputs[:, 7:8]) == [explanations[7]]


def test_a_blend_lists_the_leaves_that_make_the_prediction():
    seen = 0
    for _, _, predictions, explanations in cases({"classes": 0, "formulas": 0, "blends": 1}):
        for prediction, explanation in zip(predictions.values, explanations, strict=True):
            if blend := explanation.get("blend"):
                shares = [leaf["share"] for leaf in blend["largest"]]
                assert shares == sorted(shares, reverse=True)
                assert len(shares) == min(blend["leaves"], 10)
                if blend["leaves"] <= 10:
                    means = [leaf["mean"] for leaf in blend["largest"]]
                    assert np.dot(shares, means) == pytest.approx(prediction)
                    seen += 1
    assert seen > 20


def test_batches_change_nothing(monkeypatch):
    model = random_model(2, classes=True, formulas=True, blends=True)
    inputs = random_inputs(model, 2)
    whole = explained(model, inputs)
    monkeypatch.setattr(core_explain, "_ITEMS_AT_ONCE", 100)
    assert explained(model, inputs) == whole
    assert explained(model, inputs[:, :0]) == []


def test_a_constant_leaf_in_full():
    assert explained(stump(X, 90.5, (100.0, 300.0)), [[120]]) == [
        {
            "leaf": 2,
            "conditions": [
                {
                    "column": "area",
                    "text": "area > 90.5 or missing",
                    "above": 90.5,
                    "missing": True,
                    "value": 120,
                }
            ],
            "rows": 2,
            "weight": 2,
            "mean": 300,
            "spread": 1,
            "base": 200,
            "contributions": [{"column": "area", "value": 120, "contribution": 100}],
        }
    ]


def test_a_linear_leaf_with_a_gap_and_a_bound():
    model = stump(X, 90.5, name="price")
    formulas = Formulas(
        np.array([[0.0], [0.0], [10.0]]),
        np.array([0, 0, 0, 2]),
        np.int32([0, 0]),
        np.int32([SLOPE, GAP]),
        np.array([2.0, -5.0]),
        np.array([100.0, 0.0]),
        IDENTITY,
        np.array([[-np.inf, np.inf]]),
        np.array([0.0, 400.0]),
    )
    model = type(model)("model_tree", (X,), model.target, model.tree._replace(formulas=formulas))
    known, missing, far = explained(model, [[120, np.nan, 1000]])
    assert known["formula"] == "price = 10 + 2 * area - 5 * [area is missing]"
    assert (known["base"], known["clipped"], far["clipped"]) == (210, False, True)
    assert known["contributions"] == [
        {"column": "area", "coefficient": 2, "reference": 100, "value": 120, "contribution": 40}
    ]
    assert [e["contributions"][0]["contribution"] for e in (missing, far)] == [-5, 190]


def test_dates_are_shown_as_dates():
    [explanation] = explained(stump(Feature("listed", "date"), 19786.5 * DAY), [[19786 * DAY]])
    [condition] = explanation["conditions"]
    assert (condition["text"], condition["value"]) == (
        "listed <= 2024-03-04T12:00:00",
        "2024-03-04",
    )


def test_a_path_thousands_of_levels_long_is_one_condition():
    kind = dict.fromkeys(KINDS[0], False)
    model = random_model(0, **kind, leaves=3000, features=(X,), shape="chain")
    [explanation] = explained(model, [[2.9001]])
    assert [holds(condition) for condition in explanation["conditions"]] == [True]
