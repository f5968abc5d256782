"""Shortening a ridge tree's figures to the digits that matter, so that its formulas can be read."""

import numpy as np

from core.arrays import Floats
from core.tree import EXP, SLOPE, SOFTMAX, Tree

_UNNOTICED = 0.01
"""As a share of a node's error, or in logits."""
_STAND_IN_STEP = 1e-3
"""As a share of the column's range."""


def round_formulas(tree: Tree) -> Tree:
    formulas, noise = tree.formulas, np.sqrt(tree.impurity / tree.weight)[:, None]
    if formulas.link == EXP:
        noise = np.minimum(noise / np.maximum(tree.value, 1e-300), 1.0)
    slack = _UNNOTICED * np.ones_like(tree.value) * (1.0 if formulas.link == SOFTMAX else noise)
    owner = np.repeat(np.arange(slack.size), np.diff(formulas.term_start))
    with np.errstate(all="ignore"):
        ranges = np.diff(formulas.input_bounds)[formulas.feature, 0]
        reach = np.where(formulas.level == SLOPE, ranges, 1.0)
        coefficient = _to_step(formulas.coefficient, slack.ravel()[owner] / reach)
        # The intercept makes up for a rounded slope at the node's mean, however far that is from 0.
        lost = np.bincount(
            owner, (formulas.coefficient - coefficient) * formulas.stand_in, slack.size
        )
        rounded = formulas._replace(
            intercept=_to_step(formulas.intercept + lost.reshape(slack.shape), slack),
            coefficient=coefficient,
            stand_in=_to_step(formulas.stand_in, _STAND_IN_STEP * reach),
        )
    return tree._replace(formulas=rounded)


def _to_step(values: Floats, steps: Floats) -> Floats:
    """Round each value to the largest power of ten within its step, if there is one."""
    digits = -np.floor(np.log10(steps))
    scale = 10.0 ** np.abs(digits)
    rounded = np.where(digits > 0, np.rint(values * scale) / scale, np.rint(values / scale) * scale)
    return np.where(np.isfinite(rounded), rounded + 0.0, values)
