"""Nodes as learners write them, in any order, and how they become a tree's `Splits`."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats, Ints, Longs
from core.dataset import Dataset
from core.growing.layout import Layout
from core.kernels import TOLERANCE, inlined, kernel, subroutine
from core.sorting import POSITION
from core.tree import CATEGORY, LEAF, Splits, first_children, starts

DRAFT = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        ("depth", np.int32),
        ("feature", np.int32),
        ("first_child", np.int32),
        ("branches", np.int32),
        ("kind", np.int32),
        ("missing_branch", np.int32),
        ("threshold", np.float64),
        ("weight", np.float64),
        ("mean", np.float64),
        ("impurity", np.float64),
    ],
    align=True,
)
Drafts: TypeAlias = NDArray[np.void]
Draft: TypeAlias = Any

HEAVIER = -2
"""As `missing_branch`: the node saw no missing value, so they will go to the heavier child."""


def new_drafts(room: int, rows: int) -> Drafts:
    """Room for so many nodes, of which the first is begun as the root."""
    drafts = np.empty(room, DRAFT)
    drafts[0] = 0
    drafts["end"][0], drafts["feature"][0] = rows, -1
    return drafts


@inlined
def begin(draft: Draft, start: int, end: int, depth: int) -> None:
    """Start a node as a leaf."""
    draft.start, draft.end, draft.depth = start, end, depth
    draft.kind, draft.feature, draft.missing_branch = LEAF, -1, 0
    draft.first_child, draft.branches, draft.threshold = 0, 0, 0.0


@subroutine
def threshold_before(layout: Layout, inputs: Floats, feature: int, index: int) -> float:
    """The midpoint of the values at index - 1 and index of a column: low <= midpoint < high."""
    column = layout.entries[feature]
    low: float = inputs[feature, layout.row[column[index - 1] & POSITION]]
    high: float = inputs[feature, layout.row[column[index] & POSITION]]
    middle, size = low / 2 + high / 2, max(abs(low), abs(high))
    if 1e-7 < size < 1e14:
        # Between 0.1 and 0.7 people expect 0.4, and not its neighbour 0.39999999999999994.
        scale = 10.0 ** (13 - math.floor(math.log10(size)))
        decimal: float = np.rint(middle * scale) / scale
        if abs(decimal - middle) <= size * 2.3e-16 and low < decimal < high:
            middle = decimal
    return (middle if low <= middle < high else low) + 0.0


def breadth_first(drafts: Drafts) -> Ints:
    """The drafts that hang from the first, in a tree's order."""
    order = np.empty(len(drafts), np.int32)
    return order[: _breadth_first(drafts, order)]


def to_splits(nodes: Drafts, weight: Floats, maps: Longs) -> Splits:
    """`nodes` are in a tree's order. `maps` has a row of (node, level, branch) per category."""
    first_child = first_children(nodes["branches"])
    missing_branch = nodes["missing_branch"].copy()
    undecided = np.flatnonzero(missing_branch == HEAVIER)
    left = first_child[undecided]
    missing_branch[undecided] = weight[left + 1] > weight[left] * (1 + TOLERANCE)
    maps = maps[np.argsort(maps[:, 0] << 32 | maps[:, 1])]
    return Splits(
        kind=nodes["kind"].copy(),
        feature=nodes["feature"].copy(),
        threshold=nodes["threshold"].copy(),
        missing_branch=missing_branch,
        first_child=first_child,
        map_start=starts(np.bincount(maps[:, 0], minlength=len(nodes))),
        map_level=maps[:, 1].astype(np.int32),
        map_branch=maps[:, 2].astype(np.int32),
    )


def maps_from_slices(nodes: Drafts, layout: Layout, inputs: Floats, level_counts: Ints) -> Longs:
    """For `to_splits`: read the category maps off the rows that ended in each child's slice."""
    mapped = np.flatnonzero(nodes["kind"] == CATEGORY)
    if not len(mapped):
        return np.empty((0, 3), np.int64)
    sizes = nodes["end"][mapped] - nodes["start"][mapped]
    room = np.minimum(sizes, level_counts[nodes["feature"][mapped]]).sum()
    maps, seen_at = np.empty((room, 3), np.int64), np.full(level_counts.max(), -1)
    first_child = first_children(nodes["branches"])
    count = _list_levels(nodes, first_child, mapped, layout.row, inputs, seen_at, maps)
    return maps[:count]


def class_totals(nodes: Drafts, layout: Layout, dataset: Dataset) -> Floats:
    """[nodes, classes]: the row weight of each class in each node's slice."""
    totals = np.zeros((len(nodes), len(dataset.target.classes)))
    _, targets, weights = dataset.sample
    _add_classes(nodes, first_children(nodes["branches"]), layout.row, targets, weights, totals)
    return totals


@kernel
def _breadth_first(drafts: Drafts, order: Ints) -> int:
    order[0], count, index = 0, 1, 0
    while index < count:
        draft: Draft = drafts[order[index]]
        for branch in range(draft.branches):
            order[count] = draft.first_child + branch
            count += 1
        index += 1
    return count


@kernel
def _list_levels(
    nodes: Drafts,
    first_child: Ints,
    mapped: Longs,
    row: Ints,
    inputs: Floats,
    seen_at: Longs,
    maps: Longs,
) -> int:
    count = 0
    for node in mapped:
        values = inputs[nodes[node].feature]
        for branch in range(nodes[node].branches):
            child = nodes[first_child[node] + branch]
            for position in range(child.start, child.end):
                level = values[row[position]]
                if level == level and seen_at[int(level)] != node:
                    seen_at[int(level)] = node
                    maps[count, 0], maps[count, 1], maps[count, 2] = node, int(level), branch
                    count += 1
    return count


@kernel
def _add_classes(
    nodes: Drafts, first_child: Ints, row: Ints, targets: Floats, weights: Floats, totals: Floats
) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        draft: Draft = nodes[node]
        if draft.kind == LEAF:
            for position in range(draft.start, draft.end):
                totals[node, int(targets[row[position]])] += weights[row[position]]
        for child in range(first_child[node], first_child[node + 1]):
            for label in range(totals.shape[1]):
                totals[node, label] += totals[child, label]
