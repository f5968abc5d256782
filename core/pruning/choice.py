"""Choosing a step of the weakest-link path by its loss on held-out rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core import impurity
from core.arrays import Floats, Longs
from core.kernels import TOLERANCE
from core.options import Options, Selection
from core.pruning.cost_complexity import Path
from core.pruning.losses import Loss, node_losses
from core.report import PathStep
from core.table import Sample
from core.tree import Tree

_MOST_STEPS_SHOWN = 200


class Trial(NamedTuple):
    """A tree's path, and how each step of it did on rows that the tree had not seen."""

    path: Path
    losses: Floats
    squared_losses: Floats
    weight: float
    rows: int

    def steps_matching(self, main: Path) -> Longs:
        """For each step of the main path, the step here with the same price per unit of weight."""
        scale = self.path.tree.weight[0] / main.tree.weight[0]
        return self.path.step_at(main.typical_alphas() * scale)


class Scores(NamedTuple):
    """For each step of the main path, the mean held-out loss and its standard error."""

    errors: Floats
    standard_errors: Floats


def risk_and_loss(tree: Tree, class_weights: Floats, options: Options) -> tuple[Floats, Loss]:
    """What a priced pruning counts at each node, and the loss that validates it."""
    if not len(class_weights):
        return tree.impurity, Loss.SQUARED
    if options.risk == "misclassification":
        return tree.error, Loss.MISCLASSIFICATION
    if tree.has_formulas:
        return tree.impurity, Loss.BRIER
    measure = impurity.entropy if options.pruning == "entropy_loss" else impurity.gini
    return measure(tree.value * tree.weight[:, None] * class_weights), Loss.BRIER


def try_path(path: Path, held_out: Sample, class_weights: Floats, loss: Loss) -> Trial:
    losses, squares = node_losses(path.tree, held_out, class_weights, loss).T
    weights = held_out.weights
    return Trial(path, path.totals(losses), path.totals(squares), weights.sum(), len(weights))


def score_path(main: Path, trials: Sequence[Trial]) -> Scores:
    losses, squares = np.zeros((2, len(main.alphas)))
    for trial in trials:
        steps = trial.steps_matching(main)
        losses += trial.losses[steps]
        squares += trial.squared_losses[steps]
    weight, rows = sum(trial.weight for trial in trials), sum(trial.rows for trial in trials)
    errors = np.maximum(losses / weight, 0.0)
    return Scores(errors, np.sqrt(np.maximum(squares / weight - errors**2, 0.0) / rows))


def choose_step(scores: Scores, selection: Selection | None, slack: float = 0.0) -> int:
    """The smallest tree within a share `slack` of the least error, or a standard error of that."""
    errors = scores.errors
    rounding = (TOLERANCE + slack) * errors.min() + 1e-14 * errors[-1]
    best = np.flatnonzero(errors <= errors.min() + rounding)[-1]
    if selection == "one_se":
        best = np.flatnonzero(errors <= errors[best] + scores.standard_errors[best] + rounding)[-1]
    return int(best)


def describe_path(
    path: Path, risk: Floats, chosen: int, scores: Scores | None = None
) -> tuple[PathStep, ...]:
    """The steps for the summary. A long path is thinned, least among the small trees."""
    count = len(path.alphas)
    shown = np.arange(count)
    if count > _MOST_STEPS_SHOWN:
        from_end = np.rint(np.geomspace(1, count, _MOST_STEPS_SHOWN - 1)).astype(np.int64)
        shown = np.unique(np.append(count - from_end, chosen))
    columns = (path.alphas, path.leaves(), path.risks(risk), *(scores or ()))
    return tuple(PathStep(*row) for row in zip(*(c[shown].tolist() for c in columns), strict=True))
