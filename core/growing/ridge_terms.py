"""Which terms a ridge tree may use. Every node has room for all, so they share one budget."""

from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Longs
from core.dataset import Dataset
from core.growing.categories import FEW_LEVELS
from core.growing.terms import OTHER_LEVELS, slope_terms
from core.tree import GAP, starts

_COEFFICIENTS = 300_000
"""In all nodes together, unless the table is larger."""
_USUAL_NODES, _FEWEST_NODES = 255, 63
_MOST_PER_NODE = 50_000


class TermPlan(NamedTuple):
    levels: list[list[int]]
    """Each feature's terms."""
    level_start: Longs
    """[features + 1]: each feature's part of `level_term`."""
    level_term: Longs
    """For each category of each feature, its term."""
    nodes: int
    """How many the budget allows."""


def has_room_for_formulas(dataset: Dataset) -> bool:
    return _outputs(dataset) * _plain_terms(dataset) <= _MOST_PER_NODE


def plan_terms(dataset: Dataset, offsets_first: bool = False) -> TermPlan:
    """Where the budget is short, the tree keeps its usual size, unless offsets come first."""
    outputs = _outputs(dataset)
    budget = max(_COEFFICIENTS, dataset.sample.inputs.size // 8, dataset.rows * outputs)
    per_formula = budget // ((_FEWEST_NODES if offsets_first else _USUAL_NODES) * outputs)
    has_offset = _commonest(dataset, per_formula - _plain_terms(dataset))
    levels: list[list[int]] = []
    level_term, count = [], 0
    for feature, kept in zip(dataset.features, has_offset, strict=True):
        shared = [] if kept.all() else [OTHER_LEVELS]
        offsets = np.flatnonzero(kept).tolist()
        levels.append([*slope_terms(feature), *shared, *offsets, *[GAP] * feature.has_gaps])
        level_term.append(count + np.where(kept, np.cumsum(kept) - 1 + len(shared), 0))
        count += len(levels[-1])
    nodes = max(budget // (outputs * count + 1), _FEWEST_NODES)
    return TermPlan(levels, starts(dataset.level_counts), np.concatenate(level_term), nodes)


def _outputs(dataset: Dataset) -> int:
    return len(dataset.target.classes) or 1


def _plain_terms(dataset: Dataset) -> int:
    """All but the offsets of columns with many levels."""
    counts = dataset.level_counts
    gaps = sum(feature.has_gaps for feature in dataset.features)
    return int(np.where((counts > 0) & (counts <= FEW_LEVELS), counts, 1).sum()) + gaps


def _commonest(dataset: Dataset, room: int) -> list[Flags]:
    """Per feature, the levels with an offset: all of a few, and of many the `room` commonest."""
    counts = dataset.level_counts
    kept = np.repeat(counts <= FEW_LEVELS, counts)
    if np.count_nonzero(~kept) <= room:
        kept[:] = True
    else:
        columns = (dataset.sample.inputs[index] for index in np.flatnonzero(counts > FEW_LEVELS))
        rows = np.concatenate([[], *(np.unique_counts(x[x == x]).counts for x in columns)])
        kept[np.flatnonzero(~kept)[np.argsort(-rows, kind="stable")[: max(room, 0)]]] = True
    return np.split(kept, np.cumsum(counts)[:-1])
