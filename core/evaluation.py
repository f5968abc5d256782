"""How well a model does on rows with known answers."""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.metrics import RANKING, Outcome, correlation_interval
from core.model import Model
from core.outputs import choose_classes
from core.problems import InputError, Notice
from core.report import Metrics
from core.table import Label, Sample


class Evaluation(NamedTuple):
    metrics: Metrics
    baseline: Metrics
    """The same figures for always predicting the training mean or majority."""
    warnings: tuple[Notice, ...]


def evaluate(model: Model, sample: Sample, new_classes: tuple[Label, ...] = ()) -> Evaluation:
    """`new_classes` name the indices in `sample.targets` past the model's own classes."""
    outcome, classes = outcome_of(model, sample), model.target.classes + new_classes
    constant = np.broadcast_to(model.tree.value[0], outcome.outputs.shape)
    majority = choose_classes(model.tree.value[:1], np.ones(constant.shape[1]))
    guesses = majority.repeat(len(constant)) if classes else constant[:, 0]
    metrics = measure(outcome, classes)
    baseline = measure(Outcome(sample.targets, guesses, constant, sample.weights), classes)
    return Evaluation(metrics, baseline, explain_undefined(metrics, outcome))


def outcome_of(model: Model, sample: Sample) -> Outcome:
    if not len(sample.targets):
        raise InputError(
            f"No row has a value of {model.target.name!r} to compare with. Send at least one.",
            "data",
        )
    predictions = model.predict(sample.inputs)
    return Outcome(sample.targets, predictions.values, predictions.outputs, sample.weights)


def outcome_from(
    outputs: Floats, targets: Floats, weights: Floats, class_weights: Floats
) -> Outcome:
    """The outcome of predictions that were made already."""
    predicted = choose_classes(outputs, class_weights) if len(class_weights) else outputs[:, 0]
    return Outcome(targets, predicted, outputs, weights)


def measure(outcome: Outcome, classes: tuple[Label, ...]) -> Metrics:
    """Every figure of the task; `classes` is empty for regression."""
    with np.errstate(all="ignore"):
        figures = RANKING["classification" if classes else "regression"]
        metrics: Metrics = {name: _defined(figure(outcome)) for name, figure in figures.items()}
        if classes:
            return metrics | _by_class(outcome, classes)
        r = metrics["correlation"]
        interval = None if r is None else correlation_interval(r, len(outcome.actual))
    return {"correlation": r, "correlation_interval": interval} | metrics


def explain_undefined(metrics: Metrics, outcome: Outcome) -> tuple[Notice, ...]:
    undefined = [name for name, value in metrics.items() if value is None]
    if not undefined:
        return ()
    if len(outcome.actual) == 1:
        reason = "there is only one row"
    elif outcome.actual.min() == outcome.actual.max():
        reason = "the actual values are constant"
    elif undefined == ["correlation_interval"]:
        reason = "an interval needs at least four rows"
    elif metrics.get("rmse", 0) is None:
        reason = "the errors are too large to square"
    else:
        reason = "the predictions are constant"
    return (Notice("undefined_metric", f"{', '.join(undefined)}: undefined, as {reason}."),)


def _defined(figure: float) -> float | None:
    return float(figure) if math.isfinite(figure) else None


def _by_class(outcome: Outcome, classes: tuple[Label, ...]) -> Metrics:
    count = len(classes)
    pairs = outcome.labels * count + np.asarray(outcome.predicted, np.int64)
    confusion = np.bincount(pairs, minlength=count * count).reshape(count, count)
    totals = np.pad(outcome.class_totals, ((0, 0), (0, count - outcome.class_totals.shape[1])))
    return {
        "confusion": {"classes": list(classes), "counts": confusion.tolist()},
        "per_class": [
            {
                "class": label,
                "rows": rows,
                "precision": _defined(right / predicted),
                "recall": _defined(right / actual),
                "f1": _defined(2 * right / (actual + predicted)),
            }
            for label, rows, (actual, predicted, right) in zip(
                classes, confusion.sum(axis=1).tolist(), totals.T, strict=True
            )
        ],
    }
