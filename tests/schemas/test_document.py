import copy
import json
from dataclasses import replace

import jsonschema
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.options import Options
from core.problems import InputError, Notice
from core.report import Candidate, PathStep, PruningReport, Report
from core.table import Column, Feature, Table
from schemas.document import Document, dump, from_json, load
from schemas.document.digests import data_digest, model_digest
from schemas.document.head import DocumentSchema
from schemas.json_schema import json_schema
from schemas.reading import Reading
from tests import walker
from tests.random_models import KINDS, random_inputs, random_model, stump

VALIDATOR = jsonschema.Draft202012Validator(json_schema(DocumentSchema()))
each_kind = pytest.mark.parametrize("kind", KINDS, ids=str)


def document_of(model):
    report = Report(
        Options(task=model.task, class_weight={"a": 2.0}, max_depth=3, alpha=0.1),
        rows=10,
        importances=(0.0,) * len(model.features),
        metrics={"training": {"rmse": 0.1, "correlation": None}, "cross_validation": None},
        pruning=PruningReport("cost_complexity", 0.1, (PathStep(0.0, 3, 1.5, 0.2, 0.01),)),
        warnings=(Notice("a_code", "A message.", "a b", 2), Notice("bare", "Another.")),
        candidates=(Candidate("cart", "rmse", 1.0, 0.1, 3),),
    )
    return Document(model, report, "sha256:0")


def arrays_of(tree):
    return [*tree.splits, *tree[1:-1], *tree.formulas]


@each_kind
@pytest.mark.parametrize("seed", range(4))
def test_a_model_comes_back_bit_for_bit(kind, seed):
    document = document_of(random_model(seed, **kind, leaves=1 + 9 * seed))
    loaded = load(dump(document))
    pairs = zip(arrays_of(document.model.tree), arrays_of(loaded.model.tree), strict=True)
    for before, after in pairs:
        assert np.array_equal(before, after)
        assert np.asarray(before).dtype == np.asarray(after).dtype
        assert np.asarray(after).flags.c_contiguous
    assert loaded.model.features == document.model.features
    assert loaded.model.target == document.model.target
    assert loaded.report == document.report
    assert dump(load(dump(loaded))) == dump(loaded)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_every_float_survives(x):
    loaded = load(dump(document_of(stump(Feature("x", "numeric"), x, (x, -x)))))
    assert loaded.model.tree.splits.threshold[0].tobytes() == np.float64(x).tobytes()
    assert loaded.model.tree.value[2].tobytes() == np.float64(-x).tobytes()


@each_kind
@pytest.mark.parametrize("seed", range(4))
def test_an_independent_walker_predicts_the_same(kind, seed):
    model = random_model(seed, **kind)
    inputs = random_inputs(model, seed, rows=60)
    expected, document = model.predict(inputs), json.loads(dump(document_of(model)))
    for index, values in enumerate(inputs.T.tolist()):
        row = {
            feature.name: feature.levels[int(x)] if feature.levels else x
            for feature, x in zip(model.features, values, strict=True)
            if x == x
        }
        prediction, outputs = walker.predict(document, {"a.b": "never seen"} | row)
        assert outputs == pytest.approx(expected.outputs[index].tolist(), rel=1e-14, abs=0)
        if kind["classes"]:
            assert prediction == model.target.classes[expected.values[index]]


@each_kind
def test_documents_fit_their_json_schema(kind):
    VALIDATOR.check_schema(VALIDATOR.schema)
    document = json.loads(dump(document_of(random_model(1, **kind, leaves=6))))
    VALIDATOR.validate(document)
    document["nodes"][0]["split"]["treshold"] = 1
    assert not VALIDATOR.is_valid(document)


def test_a_very_deep_tree_is_a_flat_list():
    features = (Feature("x", "numeric"),)
    model = random_model(0, **KINDS[0], leaves=5000, features=features, shape="chain")
    assert load(dump(document_of(model))).model.tree.depth == 4999


def edited(document, path, value):
    document = holder = copy.deepcopy(document)
    for key in path[:-1]:
        holder = holder[key]
    if value is ...:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return document


def node(number, **more):
    figures = {"rows": 2, "weight": 2, "value": [0.5, 0.5], "error": 1, "impurity": 1}
    return {"id": number, **figures, **more}


SPLIT_X = {"feature": "a b", "type": "threshold", "threshold": 0.5, "missing": 0}
SPLIT_C = {"feature": "a.b", "type": "category", "categories": [["7"], ["aa"]], "missing": 1}
SMALL = json.loads(dump(document_of(random_model(0, classes=True, formulas=False, blends=False))))
SMALL["nodes"] = [
    node(0, split=SPLIT_X, children=[1, 2]),
    node(1, split=SPLIT_C, children=[3, 4]),
    *map(node, (2, 3, 4)),
]
ORPHANED_LOOP = [node(0), node(1, split=SPLIT_X, children=[1, 2]), node(2)]


@pytest.mark.parametrize(
    ("path", "value", "field", "says"),
    [
        (("format",), "other", "format", "not a model document"),
        (("format_version",), 2, "format_version", "`format_version` 2"),
        (("format_version",), True, "format_version", "whole number"),
        (("task",), "regression", "target", "`classes`"),
        (("nodes",), [], "nodes", "1"),
        (("nodes",), ORPHANED_LOOP, "nodes[1]", "child of an earlier node"),
        (("nodes",), [*SMALL["nodes"], node(5)], "nodes[5]", "child of an earlier node"),
        (("nodes", 1, "children"), [0, 4], "nodes[1].children[0]", "own ancestor"),
        (("nodes", 1, "children"), [3, 3], "nodes[1].children[1]", "two parents"),
        (("nodes", 1, "children"), [3, 5], "nodes[1].children[1]", "no node"),
        (("nodes", 1, "children"), [3, -1], "nodes[1].children[1]", "no node"),
        (("nodes", 1, "children"), [3, 10**400], "nodes[1].children[1]", "finite"),
        (("nodes", 1, "children"), ..., "nodes[1]", "or neither"),
        (("nodes", 2, "id"), 7, "nodes[2].id", "place"),
        (("nodes", 2, "weight"), 0, "nodes[2].weight", "above 0"),
        (("nodes", 2, "value"), [1], "nodes[2].value", "2 classes"),
        (("nodes", 2, "value"), [0.5, 0.6], "nodes[2].value", "add up to 1"),
        (("nodes", 2, "value"), [1.5, -0.5], "nodes[2].value[0]", "0 to 1"),
        (("nodes", 2, "formulas"), [], "nodes[2]", "does not belong"),
        (("nodes", 0, "split", "feature"), 99, "nodes[0].split.feature", "`features`"),
        (("nodes", 0, "split", "feature"), "a.b", "nodes[0].split", "categorical"),
        (("nodes", 0, "split", "threshold"), "1", "nodes[0].split.threshold", "number"),
        (("nodes", 0, "split", "threshold"), float("inf"), "nodes[0].split.threshold", "finite"),
        (("nodes", 0, "split", "missing"), 2, "nodes[0].split.missing", "children"),
        (("nodes", 0, "split", "missing"), "all", "nodes[0]", "add up"),
        (("nodes", 1, "split", "categories"), [[], []], "nodes[1].split.categories", "at least"),
        (("nodes", 1, "split", "categories"), [["7"]], "nodes[1].split.categories", "each"),
        (("nodes", 1, "split", "categories"), [["7"], ["7"]], "nodes[1].split.categories", "twice"),
        (("nodes", 1, "split", "categories", 1, 0), 7, "nodes[1].split.categories[1][0]", "one of"),
        (("features", 1, "name"), "a b", "features", "differ"),
        (("features", 2, "categories"), ["a", 1], "features[2].categories", "all text"),
        (("features", 0, "range"), [2, 1], "features[0].range", "lower end"),
        (("target", "class_weights"), [1], "target.class_weights", "each class"),
        (("metrics", "training", "rmse"), "low", "metrics.training.rmse", "number"),
    ],
)
def test_a_fault_is_refused_by_its_place(path, value, field, says):
    assert from_json(SMALL).model.tree.leaves == 3
    with pytest.raises(InputError, match=says) as refusal:
        from_json(edited(SMALL, path, value))
    assert refusal.value.field == field


def paths_in(value):
    waiting, paths = [((), value)], []
    for path, inner in waiting:
        items = inner.items() if isinstance(inner, dict) else enumerate(inner)
        for key, item in items:
            paths.append((*path, key))
            if isinstance(item, dict | list):
                waiting.append((paths[-1], item))
    return paths


@each_kind
def test_any_edit_is_refused_or_gives_a_sound_model(kind):
    rng, model = np.random.default_rng(0), random_model(3, **kind, leaves=4)
    document, inputs = json.loads(dump(document_of(model))), random_inputs(model, 0, rows=20)
    paths = paths_in(document)
    values = [..., None, True, -1, 0, 1, 2, 0.5, 2**31, 10**400, "", "all", "a b", [], [[]], {}]
    for _ in range(120):
        path, value = paths[rng.integers(len(paths))], values[rng.integers(len(values))]
        try:
            loaded = load(dump(from_json(edited(document, path, value))))
            predictions = loaded.model.predict(inputs[: len(loaded.model.features)].copy())
        except InputError:
            continue
        assert np.isfinite(predictions.outputs).all(), (path, value)


def test_the_digest_covers_what_predicts_and_nothing_else():
    model = random_model(0, classes=True, formulas=False, blends=False, leaves=30)
    tree, digest = model.tree, model_digest(model)
    renamed = replace(model.target, name="other")
    unspelt = tuple(replace(feature, spellings=()) for feature in model.features)
    same = [
        replace(model, algorithm="c45", target=renamed, features=unspelt),
        replace(model, features=(*model.features, Feature("unused", "numeric"))),
        replace(model, tree=tree._replace(weight=tree.weight * 2, error=tree.error + 1)),
    ]
    assert {model_digest(other) for other in same} == {digest}
    assert replace(document_of(model), reading=Reading(encoding="cp1252")).digest == digest
    nudged = tree.splits._replace(threshold=np.nextafter(tree.splits.threshold, np.inf))
    different = [
        replace(model, tree=tree._replace(splits=nudged)),
        replace(model, tree=tree._replace(value=tree.value[:, ::-1])),
        replace(model, target=replace(model.target, class_weights=(1.0, 9.0))),
        replace(model, target=replace(model.target, classes=("non", "oui"))),
        replace(model, features=tuple(replace(f, name=f"{f.name}2") for f in model.features)),
    ]
    assert len({digest, *map(model_digest, different)}) == 1 + len(different)


@pytest.mark.parametrize("part", ["intercept", "coefficient", "stand_in", "input_bounds"])
def test_the_digest_covers_formulas(part):
    model = random_model(0, classes=False, formulas=True, blends=False)
    formulas = model.tree.formulas
    changed = formulas._replace(**{part: np.nan_to_num(getattr(formulas, part)) / 2})
    other = replace(model, tree=model.tree._replace(formulas=changed))
    assert model_digest(other) != model_digest(model)


def test_the_data_digest_sees_values_and_not_their_bit_patterns():
    def digest(*values):
        column = Column("x", "numeric", np.array(values))
        return data_digest(Table((column,), Column("y", "numeric", np.array([1.0, 2.0]))))

    assert digest(0.0, np.nan) == digest(-0.0, -np.nan) != digest(np.nan, 0.0)
