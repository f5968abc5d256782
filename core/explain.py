"""Why a tree answered as it did: the leaves that each row reached, and what each column added."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Floats, Ints, Longs
from core.model import Model, Predictions
from core.routing import branches_of
from core.tree import (
    ALL_BRANCHES,
    EXP,
    GAP,
    SLOPE,
    SOFTMAX,
    Formulas,
    Tree,
    starts,
)

LISTED_LEAVES = 10
"""Of the leaves that a blended row reaches, how many are kept."""

_ITEMS_AT_ONCE = 1_000_000
_ROUNDING = 1e-14


class Visits(NamedTuple):
    """One entry for each leaf that a row reaches, with the share of the row that gets there."""

    row: Longs
    leaf: Longs
    share: Floats


class Blend(NamedTuple):
    leaves: int
    largest: list[tuple[int, float]]
    """(leaf, share), the largest share first."""


class Attribution(NamedTuple):
    """A row's base and contributions add up to its prediction, or to its class's probability."""

    base: Floats
    contributions: Floats
    """[rows, features]"""
    blends: dict[int, Blend]
    """By row, for those that went down several branches."""


def attribute(model: Model, inputs: Floats, predictions: Predictions) -> Attribution:
    """Share out each prediction among the columns.

    With constant leaves the base is the root's value, and each split on the way credits its column
    with the change. With formulas the base is the leaf's answer at its stand-ins, and each term
    credits its column with what it adds to that.
    """
    tree, rows = model.tree, inputs.shape[1]
    outputs = predictions.values.astype(np.int64) if model.target.classes else np.zeros(rows, int)
    result = Attribution(np.zeros(rows), np.zeros((rows, len(inputs))), {})
    for batch in _batches(tree, predictions.nodes):
        visits = _visit(tree, inputs, batch, predictions.nodes[batch])
        if tree.has_formulas:
            _credit_terms(tree, inputs, visits, outputs[visits.row], result)
        else:
            _credit_splits(tree, visits, outputs[visits.row], result)
        if len(visits.row) > len(batch):
            result.blends.update(_blends(visits))
            # The branches of a blend cancel each other, but for rounding.
            parts = result.contributions[batch]
            noise = _ROUNDING * (np.abs(parts).sum(axis=1) + np.abs(result.base[batch]))
            result.contributions[batch] = np.where(np.abs(parts) > noise[:, None], parts, 0.0)
    return result


def _batches(tree: Tree, nodes: Ints) -> Iterator[Longs]:
    """Whole rows, then blended ones, in groups small enough to expand into leaves and terms."""
    terms = np.diff(tree.formulas.term_start[:: tree.value.shape[1]]).max(initial=1)
    whole = tree.splits.feature[nodes] < 0
    for chosen, items in ((whole, terms), (~whole, terms * tree.leaves)):
        rows, size = np.flatnonzero(chosen), max(1, _ITEMS_AT_ONCE // items)
        for start in range(0, len(rows), size):
            yield rows[start : start + size]


def _expand(first: Ints | Longs, counts: Longs) -> tuple[Longs, Longs]:
    """For every item of several ranges: which range it is in, and the item."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (first - starts(counts)[:-1])[owner]


def _visit(tree: Tree, inputs: Floats, row: Longs, start: Ints) -> Visits:
    splits, node, share = tree.splits, start.astype(np.int64), np.ones(len(row))
    arrived = []
    while True:
        ends = splits.feature[node] < 0
        arrived.append((row[ends], node[ends], share[ends]))
        if ends.all():
            return Visits(*map(np.concatenate, zip(*arrived, strict=True)))
        row, node, share = row[~ends], node[~ends], share[~ends]
        branch = branches_of(splits, node, inputs[splits.feature[node], row])
        blended, first = branch == ALL_BRANCHES, splits.first_child[node]
        owner, child = _expand(
            first + np.maximum(branch, 0),
            np.where(blended, splits.first_child[node + 1] - first, 1),
        )
        part = np.where(blended[owner], tree.weight[child] / tree.weight[node[owner]], 1.0)
        row, node, share = row[owner], child, share[owner] * part


def _blends(visits: Visits) -> dict[int, Blend]:
    order = np.lexsort((-visits.share, visits.row))
    rows, first, counts = np.unique(visits.row[order], return_index=True, return_counts=True)
    blends = {}
    for row, start, count in zip(rows.tolist(), first.tolist(), counts.tolist(), strict=True):
        kept = order[start : start + min(count, LISTED_LEAVES)]
        largest = zip(visits.leaf[kept].tolist(), visits.share[kept].tolist(), strict=True)
        blends[row] = Blend(count, list(largest))
    return blends


def _credit_splits(tree: Tree, visits: Visits, output: Longs, result: Attribution) -> None:
    row, node, share = visits
    result.base[row] = tree.value[0, output]
    parents = tree.splits.parents()
    while (below := node > 0).any():
        row, node, share, output = row[below], node[below], share[below], output[below]
        parent = parents[node]
        change = tree.value[node, output] - tree.value[parent, output]
        np.add.at(result.contributions, (row, tree.splits.feature[parent]), share * change)
        node = parent


def _credit_terms(
    tree: Tree, inputs: Floats, visits: Visits, output: Longs, result: Attribution
) -> None:
    formulas, width = tree.formulas, tree.value.shape[1]
    used = (visits.leaf[:, None] * width + np.arange(width)).ravel()
    first = formulas.term_start[used]
    owner, term = _expand(first, formulas.term_start[used + 1] - first)
    row, feature = visits.row[owner // width], formulas.feature[term]
    at_stand_in, effect = _effects(formulas, term, inputs[feature, row])

    def total(parts: Floats) -> Floats:
        return np.bincount(owner, parts, len(used)).reshape(-1, width).astype(np.float64)

    typical = formulas.intercept[visits.leaf] + total(at_stand_in)
    if formulas.link == SOFTMAX:
        base, rate = _through_softmax(typical, total(effect), output)
    else:
        base, rate = _through_link(formulas, typical, total(effect))
    np.add.at(result.base, visits.row, visits.share * base)
    rate = (rate * visits.share[:, None]).ravel()
    np.add.at(result.contributions, (row, feature), effect * rate[owner])


def _effects(formulas: Formulas, term: Longs, x: Floats) -> tuple[Floats, Floats]:
    """What each term adds at its stand-in, and how much more it adds at `x`."""
    level, coefficient = formulas.level[term], formulas.coefficient[term]
    stand_in, missing = formulas.stand_in[term], np.isnan(x)
    clipped = np.clip(x, *formulas.input_bounds[formulas.feature[term]].T)
    distance = np.where(missing, 0.0, clipped - stand_in)
    applies: Flags = np.where(level == GAP, missing, x == level)
    return (
        np.where(level == SLOPE, coefficient * stand_in, 0.0),
        coefficient * np.where(level == SLOPE, distance, applies),
    )


def _mean_growth(change: Floats) -> Floats:
    """The mean slope of exp over a stretch this long, as a share of its slope at the upper end."""
    length = np.maximum(np.abs(change), 1e-300)
    return -np.expm1(-length) / length


@np.errstate(all="ignore")
def _through_link(formulas: Formulas, typical: Floats, change: Floats) -> tuple[Floats, Floats]:
    """The answer at the stand-ins, and how far the answer moved per unit of the formula."""
    ends = np.stack([typical, typical + change])
    rate = np.ones_like(change)
    if formulas.link == EXP:
        ends = np.exp(ends)
        rate = ends.max(axis=0) * _mean_growth(change)
    kept = np.clip(ends, *formulas.output_bounds)
    clipped_rate = np.where(change == 0, 0.0, (kept[1] - kept[0]) / change)
    return kept[0, :, 0], np.where((kept == ends).all(axis=0), rate, clipped_rate)


def _through_softmax(typical: Floats, change: Floats, output: Longs) -> tuple[Floats, Floats]:
    """The class's probability at the stand-ins, and how far it moved per unit of each formula.

    1 / p is a sum of exp(other score - own score), so its change divides exactly among the scores.
    """
    ends = np.stack([typical, typical + change])
    ends = np.exp(ends - ends.max(axis=2, keepdims=True))
    before, after = ends / ends.sum(axis=2, keepdims=True)
    own = np.arange(len(output)), output
    rate = -np.maximum(after * before[own][:, None], before * after[own][:, None])
    rate *= _mean_growth(change - change[own][:, None])
    rate[own] -= rate.sum(axis=1)
    return before[own], rate
