"""The rows as a ridge tree learns from them."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.dataset import Dataset


class Lesson(NamedTuple):
    """The rows to learn from."""

    inputs: Floats
    answers: Floats
    """[rows, outputs]: the target, or the probability of each class."""
    weights: Floats
    real_rows: int
    """Those after the first so many are made up."""
    input_bounds: Floats

    def tilted(self, class_weights: Floats) -> "Lesson":
        """As if each class were so many times as common."""
        answers = self.answers * class_weights
        mass = answers.sum(axis=1)
        return self._replace(answers=answers / mass[:, None], weights=self.weights * mass)


def lesson_of(dataset: Dataset) -> Lesson:
    inputs, targets, weights = dataset.sample
    answers, classes = targets[:, None], len(dataset.target.classes)
    if classes:
        answers = (answers == np.arange(classes)).astype(np.float64)
    bounds = np.tile([-np.inf, np.inf], (len(inputs), 1))
    for index, feature in enumerate(dataset.features):
        if feature.range:
            bounds[index] = _bulk(inputs[index], *feature.range)
    return Lesson(inputs, answers, weights, dataset.rows, bounds)


def _bulk(values: Floats, least: float, most: float) -> tuple[float, float]:
    """A column's range, less any wild outliers, which would otherwise decide its slope."""
    known = np.sort(values[~np.isnan(values)])
    tail = len(known) // 200 + (len(known) > 50)
    low, high = float(known[tail]), float(known[-1 - tail])
    reach = (high - low) / 2 or np.inf
    return max(least, low - reach), min(most, high + reach)
