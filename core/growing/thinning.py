"""Taking out of a ridge tree's formulas the terms that buy nothing."""

import numpy as np

from core.arrays import Flags, Floats
from core.growing.categories import FEW_LEVELS
from core.growing.ridge_job import TABLE_VARIANCE
from core.growing.ridge_terms import TermPlan
from core.growing.terms import Terms
from core.tree import EXP, SLOPE, SOFTMAX, Splits

_SLIGHT = 0.1
"""As a share of a node's error, or in logits."""


def thin(
    terms: Terms,
    plan: TermPlan,
    splits: Splits,
    value: Floats,
    noise: Floats,
    link: int,
    may_rebase: bool,
) -> None:
    """Fold into the intercepts the terms whose effect is slight beside their node's `noise`."""
    is_slope, coefficient = terms.level == SLOPE, terms.coefficient
    if may_rebase:
        _rebase(terms)
    reach = np.sqrt(terms.variance + TABLE_VARIANCE * terms.variance[0])
    # A rare level matters little to its node, but wholly to its own rows.
    reach[:, ~is_slope] = np.maximum(reach[:, ~is_slope], 0.25)
    reach[_ruled_out(terms, plan, splits)] = 0.0
    if link == SOFTMAX:
        slack = np.full_like(value, _SLIGHT)
    else:
        slack = _SLIGHT * noise[:, None] / (np.maximum(value, 1e-9) if link == EXP else 1.0)
    weak = np.abs(coefficient) * reach[:, None] <= slack[..., None]
    terms.intercept[:] += np.einsum("not,not,nt->no", coefficient, weak, terms.mean)
    coefficient[weak] = 0.0


def _rebase(terms: Terms) -> None:
    """Measure the offsets of a column with few levels from its commonest, which then needs none."""
    nodes = np.arange(len(terms.mean))
    for first, last in zip(terms.start, terms.start[1:], strict=False):
        if 0 < last - first <= FEW_LEVELS and terms.level[first] == 0:
            commonest = first + np.argmax(terms.mean[:, first:last].round(9), axis=1)
            base = terms.coefficient[nodes, :, commonest]
            terms.coefficient[:, :, first:last] -= base[..., None]
            terms.intercept[:] += base


def _ruled_out(terms: Terms, plan: TermPlan, splits: Splits) -> Flags:
    """[nodes, terms]: the levels that a split above sends elsewhere."""
    excluded = np.zeros(terms.mean.shape, np.bool_)
    if not len(splits.map_level):
        return excluded
    nodes = np.arange(len(excluded))
    splitting = np.repeat(nodes, np.diff(splits.map_start))
    other_child = splits.first_child[splitting] + 1 - splits.map_branch
    term = plan.level_term[plan.level_start[splits.feature[splitting]] + splits.map_level]
    excluded[other_child, term] = True
    parents, first, last = splits.parents(), 1, splits.first_child[1]
    while first < last:
        excluded[first:last] |= excluded[parents[first:last]]
        first, last = splits.first_child[first], splits.first_child[last]
    return excluded
