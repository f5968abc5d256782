"""Ranking models on the same rows, and telling a difference from noise."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.evaluation import explain_undefined, measure, outcome_of
from core.metrics import BEST_AT_ZERO, DEFAULT_METRIC, RANKING, Outcome
from core.model import Model
from core.problems import InputError, Notice
from core.report import Metrics
from core.table import Label, Sample

_RESAMPLES = 1000
_MOST_ROWS_RESAMPLED = 5000


class Ranked(NamedTuple):
    index: int  # type: ignore[assignment]
    """The model's place in the request."""
    metrics: Metrics
    difference: float | None
    """Its figure less the best model's; for `bias`, in size."""
    interval: list[float] | None
    """The difference's 95% interval."""
    significant: bool
    """Whether the interval excludes 0."""


class Comparison(NamedTuple):
    metric: str
    results: list[Ranked]
    """Best first."""
    warnings: tuple[Notice, ...]


def compare(
    entries: Sequence[tuple[Model, Sample, tuple[Label, ...]]], metric: str | None, seed: int = 0
) -> Comparison:
    """Each entry is a model, the same rows in that model's terms, and the classes new to it."""
    task = entries[0][0].task
    if any(model.task != task for model, _, _ in entries):
        raise InputError(
            "Some of these models predict numbers and some classes. Compare models of one task.",
            "models",
        )
    metric = metric or DEFAULT_METRIC[task]
    if metric not in RANKING[task]:
        choices = ", ".join(RANKING[task])
        raise InputError(f"{metric} cannot rank {task} models. Use one of {choices}.", "metric")
    outcomes = [outcome_of(model, sample) for model, sample, _ in entries]
    metrics = [
        measure(outcome, model.target.classes + new_classes)
        for outcome, (model, _, new_classes) in zip(outcomes, entries, strict=True)
    ]
    measure_one, sign = RANKING[task][metric], 1 if metric in BEST_AT_ZERO else -1

    def figure(outcome: Outcome) -> float:
        value = abs(measure_one(outcome)) if metric in BEST_AT_ZERO else measure_one(outcome)
        return value if math.isfinite(value) else math.nan

    with np.errstate(all="ignore"):
        figures = np.array([figure(outcome) for outcome in outcomes])
        order = np.argsort(sign * figures, kind="stable").tolist()
        resampled = _resample(figure, outcomes, seed)
    results = []
    for index in order:
        difference = float(figures[index] - figures[order[0]])
        differences = resampled[index] - resampled[order[0]]
        interval = _interval(difference, differences, len(outcomes[0].actual))
        significant = interval is not None and (interval[0] > 0 or interval[1] < 0)
        shown = None if math.isnan(difference) else difference
        results.append(Ranked(index, metrics[index], shown, interval, significant))
    notices = (
        notice
        for pair in zip(metrics, outcomes, strict=True)
        for notice in explain_undefined(*pair)
    )
    return Comparison(metric, results, tuple(dict.fromkeys(notices)))


def _resample(figure: Callable[[Outcome], float], outcomes: list[Outcome], seed: int) -> Floats:
    """[models, resamples]: a paired bootstrap, in which all models meet the same rows."""
    random, rows = np.random.RandomState(seed), len(outcomes[0].actual)
    draws = (random.randint(rows, size=min(rows, _MOST_ROWS_RESAMPLED)) for _ in range(_RESAMPLES))
    return np.array([[figure(outcome.take(draw)) for outcome in outcomes] for draw in draws]).T


def _interval(difference: float, differences: Floats, rows: int) -> list[float] | None:
    differences = differences[np.isfinite(differences)]
    if math.isnan(difference) or rows < 2 or len(differences) < _RESAMPLES / 2:
        return None
    ends = np.quantile(differences, [0.025, 0.975])
    if rows > _MOST_ROWS_RESAMPLED:
        # Resamples smaller than the table vary more, by the root of the ratio of their sizes.
        ends = difference + (ends - differences.mean()) * math.sqrt(_MOST_ROWS_RESAMPLED / rows)
    return [float(end) for end in ends]
