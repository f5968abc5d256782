"""Figures that compare predictions with the truth. One that is undefined is NaN until reported."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Floats, Longs
from core.kernels import kernel
from core.options import Task
from core.sorting import POSITION, sorted_entries
from core.threads import parallel_map

_Z_95 = 1.959963984540054


@dataclass(frozen=True, eq=False)
class Outcome:
    """Predictions beside the truth."""

    actual: Floats
    predicted: Floats | Longs
    outputs: Floats
    """[rows, outputs]: the class probabilities. `actual` may hold classes past the last."""
    weights: Floats

    def take(self, rows: Longs) -> "Outcome":
        outputs = self.outputs.take(rows, axis=0)
        return Outcome(self.actual[rows], self.predicted[rows], outputs, self.weights[rows])

    @cached_property
    def _shares(self) -> Floats:
        shares: Floats = self.weights / self.weights.sum()
        return shares

    def mean(self, *factors: Floats) -> float:
        """The weighted mean of a product."""
        return float(np.einsum("n" + ",n" * len(factors) + "->", self._shares, *factors))

    @cached_property
    def errors(self) -> Floats:
        return self.predicted - self.actual

    @cached_property
    def labels(self) -> Longs:
        return self.actual.astype(np.int64)

    @cached_property
    def class_totals(self) -> Floats:
        """[3, classes]: the weight that is in each class, is put in it, and is rightly so."""
        classes = max(self.outputs.shape[1], self.labels.max() + 1)
        right = self.weights * (self.predicted == self.labels)
        chosen = np.asarray(self.predicted, np.int64)
        parts = (self.labels, self.weights), (chosen, self.weights), (self.labels, right)
        return np.array([np.bincount(labels, weights, classes) for labels, weights in parts])

    @cached_property
    def chance_of_truth(self) -> Floats:
        last = self.outputs.shape[1] - 1
        chances = self.outputs[np.arange(len(self.labels)), np.minimum(self.labels, last)]
        return np.where(self.labels <= last, chances, 0.0)


def _centred(outcome: Outcome, values: Floats) -> tuple[Floats, float]:
    """Deviations from the mean as shares of the range, and the range; NaN if all are equal."""
    low, high = values.min(), values.max()
    span = high - low if high - low > 4e-16 * max(abs(low), abs(high)) else math.nan
    scaled = (values - low) / span
    return scaled - outcome.mean(scaled), span


def _pearson(outcome: Outcome, one: Floats, other: Floats) -> float:
    (one, _), (other, _) = _centred(outcome, one), _centred(outcome, other)
    spread = np.sqrt(outcome.mean(one, one) * outcome.mean(other, other))
    return float(np.clip(outcome.mean(one, other) / spread, -1, 1))


def _correlation(outcome: Outcome) -> float:
    return _pearson(outcome, outcome.actual, outcome.outputs[:, 0])


def correlation_interval(correlation: float, rows: int) -> list[float] | None:
    """Fisher's 95% interval."""
    if rows <= 3:
        return None
    middle, margin = np.arctanh(correlation), _Z_95 / math.sqrt(rows - 3)
    return [math.tanh(middle - margin), math.tanh(middle + margin)]


def _ranks(columns: Floats, weights: Floats) -> Floats:
    """For each value, the weight below it plus half of that tied with it."""
    ranks = np.empty_like(columns)
    _fill_ranks(sorted_entries(columns), weights, ranks)
    return ranks


@kernel
def _fill_ranks(entries: Longs, weights: Floats, ranks: Floats) -> None:
    for column in range(len(entries)):
        order, start, below = entries[column], 0, 0.0
        while start < len(order):
            end, tied = start, 0.0
            while end < len(order) and order[end] >> 32 == order[start] >> 32:
                tied += weights[order[end] & POSITION]
                end += 1
            for index in range(start, end):
                ranks[column, order[index] & POSITION] = below + tied / 2
            start, below = end, below + tied


def _spearman(outcome: Outcome) -> float:
    return _pearson(
        outcome, *_ranks(np.array([outcome.actual, outcome.predicted]), outcome.weights)
    )


def _rmse(outcome: Outcome) -> float:
    return math.sqrt(outcome.mean(outcome.errors, outcome.errors))


def _r2(outcome: Outcome) -> float:
    deviations, span = _centred(outcome, outcome.actual)
    return float(1 - np.square(_rmse(outcome) / span) / outcome.mean(deviations, deviations))


def _accuracy(outcome: Outcome) -> float:
    actual, _, right = outcome.class_totals
    return float(right.sum() / actual.sum())


def _balanced_accuracy(outcome: Outcome) -> float:
    actual, _, right = outcome.class_totals
    return float(np.mean(right[actual > 0] / actual[actual > 0]))


def _matthews(outcome: Outcome) -> float:
    actual, predicted, right = outcome.class_totals / outcome.weights.sum()
    if min(np.count_nonzero(actual), np.count_nonzero(predicted)) < 2:
        return math.nan
    spread = np.sqrt((1 - (actual**2).sum()) * (1 - (predicted**2).sum()))
    return float(np.clip((right.sum() - (actual * predicted).sum()) / spread, -1, 1))


def _roc_auc(outcome: Outcome) -> float:
    """The mean over the classes present, each against the rest."""
    totals, outputs = outcome.class_totals[0], outcome.outputs
    present = np.flatnonzero(totals)
    if len(present) < 2:
        return math.nan

    def area(label: int) -> float:
        if label >= outputs.shape[1]:
            return 0.5
        members = outcome.labels == label
        ranks = _ranks(outputs[None, :, label].copy(), outcome.weights)[0, members]
        mean_rank = np.average(ranks, weights=outcome.weights[members])
        return float((mean_rank - totals[label] / 2) / (totals.sum() - totals[label]))

    # With two classes the two areas are the same.
    labels = present[1:] if len(totals) == outputs.shape[1] == 2 else present
    return float(np.clip(np.mean(parallel_map(area, labels.tolist(), outputs.size)), 0, 1))


def _brier(outcome: Outcome) -> float:
    """Summed over the classes; halved for two, which gives the usual (p - y)^2."""
    squares = np.einsum("nc,nc->n", outcome.outputs, outcome.outputs)
    summed = max(outcome.mean(squares - 2 * outcome.chance_of_truth + 1), 0.0)
    return summed / 2 if outcome.outputs.shape[1] <= 2 else summed


def _log_loss(outcome: Outcome) -> float:
    return 0.0 - outcome.mean(np.log(np.clip(outcome.chance_of_truth, np.finfo(float).eps, 1)))


RANKING: dict[Task, dict[str, Callable[[Outcome], float]]] = {
    "regression": {
        "correlation": _correlation,
        "spearman": _spearman,
        "r2": _r2,
        "rmse": _rmse,
        "mae": lambda outcome: outcome.mean(np.abs(outcome.errors)),
        "bias": lambda outcome: outcome.mean(outcome.errors),
    },
    "classification": {
        "correlation": _matthews,
        "accuracy": _accuracy,
        "balanced_accuracy": _balanced_accuracy,
        "roc_auc": _roc_auc,
        "brier": _brier,
        "log_loss": _log_loss,
    },
}
"""The figures that are single numbers, and so can rank models."""

BEST_AT_ZERO = frozenset({"rmse", "mae", "bias", "brier", "log_loss"})
DEFAULT_METRIC: dict[Task, str] = {"regression": "rmse", "classification": "brier"}
