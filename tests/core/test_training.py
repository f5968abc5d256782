import numpy as np
import pytest

from core.dataset import prepare
from core.options import Options
from core.problems import InputError
from core.training import train
from tests.core.strategies import smooth_table
from tests.core.tables import predict, table, train_on

NUMBERS, CLASSES = smooth_table(0, 60), smooth_table(0, 60, classes=2)


@pytest.mark.parametrize(
    ("y", "options", "classes"),
    [
        (["b", "a"] * 10, {}, ("a", "b")),
        ([5, 3] * 10, {}, (3, 5)),
        ([0.5, 1.5] * 10, {}, ()),
        ([1, 2, 3] * 6, {}, ()),
        (list(range(11)) * 2, {}, ()),
        ([1, 2, 3] * 7, {"algorithm": "c45"}, (1, 2, 3)),
        ([1, 2, 3] * 7, {"task": "regression"}, ()),
    ],
)
def test_the_task_follows_from_the_target(y, options, classes):
    assert prepare(table({"x": range(len(y))}, y), Options(**options)).target.classes == classes


@pytest.mark.parametrize(
    ("data", "options", "field", "message"),
    [
        (table({"x": range(21)}, [1, 2, 3] * 7), {}, "task", "task=classification or"),
        (table({"x": []}, []), {}, "data", "no rows"),
        (table({}, [1.5]), {}, "features", "No column is left"),
        (table({"x": [1]}, [None]), {}, "target", "nothing to learn"),
        (table({"x": [1, 2]}, [1e200, 0.5]), {}, "target", "Rescale"),
        (table({"x": [1, 2]}, [1, 2], weight=[1, -1]), {}, "weight", "Row 2 has the weight -1"),
        (table({"x": [1, 2]}, [1, 2], weight=[None, 1]), {}, "weight", "Row 1 has no weight"),
        (table({"x": [1, 2]}, [1, 2], time=[1, None]), {}, "time", "Row 2"),
        (NUMBERS, {"algorithm": "id3"}, "algorithm", "Use one of cart"),
        (NUMBERS, {"task": "classification"}, "task", "continuous"),
        (NUMBERS, {"pruning": "error_based"}, "pruning", "Use cost_complexity"),
        (NUMBERS, {"risk": "gini"}, "risk", "needs classes"),
        (NUMBERS, {"class_weight": "balanced"}, "class_weight", "needs classes"),
        (NUMBERS, {"criterion": "gain"}, "criterion", "set algorithm to id3"),
        (NUMBERS, {"pruning": "none", "alpha": 1.0}, "alpha", "set pruning to cost_complexity"),
        (NUMBERS, {"alpha": 1.0, "folds": 3}, "folds", "only one"),
        (NUMBERS, {"folds": 61}, "folds", "Lower it"),
        (NUMBERS, {"validation": NUMBERS, "pruning": "none"}, "validation", "does not apply"),
        (CLASSES, {"task": "regression"}, "task", "needs numbers"),
        (CLASSES, {"confidence": 0.1}, "confidence", "error_based"),
        (CLASSES, {"class_weight": {"c9": 2}}, "class_weight", "The classes are c0, c1"),
        (CLASSES, {"class_weight": {"c1": 0}}, "class_weight", "positive"),
    ],
)
def test_what_has_no_meaning_is_refused_with_the_way_out(data, options, field, message):
    with pytest.raises(InputError, match=message) as refusal:
        train_on(data, **options)
    assert refusal.value.field == field


@pytest.mark.parametrize(
    ("data", "codes"),
    [
        (table({"x": [1]}, [2.5]), ["constant_target"]),
        (table({"x": [1, 2]}, ["a", "a"]), ["constant_target"]),
        (table({"x": [None] * 3}, [0.5, 1, 2]), ["no_better_than_constant"]),
        (table({"x": [1] * 3}, list("aab")), ["no_better_than_constant", "class_never_predicted"]),
    ],
)
def test_a_table_with_nothing_to_learn_gives_one_leaf_and_says_so(data, codes):
    model, report = train_on(data)
    assert (model.tree.leaves, [warning.code for warning in report.warnings]) == (1, codes)


def test_rows_with_no_target_are_left_out_and_counted():
    report = train_on(table({"x": range(6)}, ["a", "a", None, None, "b", "b"])).report
    assert (report.rows, report.warnings[0].code, report.warnings[0].count) == (
        4,
        "missing_target",
        2,
    )


@pytest.mark.parametrize("y", [list("ab"), list("aabb"), [1.5, 2.5, 3.5], list("aaabbbccc")])
def test_a_handful_of_clean_rows_is_learned_with_no_options(y):
    features = {"x": range(len(y))}
    assert predict(train_on(table(features, y)).model, features) == y


@pytest.mark.parametrize(
    "options", [{}, {"algorithm": "c45"}, {"algorithm": "id3"}, {"pruning": "reduced_error"}]
)
def test_resolved_options_train_the_same_model_again(options):
    report = train_on(CLASSES, **options).report
    assert train(prepare(CLASSES, report.options), report.options).report == report


def test_a_rare_class_makes_gini_the_default_risk():
    tables = (table({"x": range(40)}, ["a"] * rare + ["b"] * (40 - rare)) for rare in (9, 10))
    assert [train_on(data).report.options.risk for data in tables] == ["gini", "misclassification"]


def test_progress_rises_to_one_and_can_stop_the_work():
    dataset, heard = prepare(smooth_table(0, 5000), Options()), []
    train(dataset, Options(), progress=heard.append)
    assert len(heard) > 10 and heard[-1] == 1 and (np.diff(heard) > 0).all()

    def cancel(_):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        train(dataset, Options(), progress=cancel)
