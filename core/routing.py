"""Sending rows down a tree. `inputs` is always [features, rows], with NaN for missing."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats, Ints, Longs
from core.kernels import inlined, kernel
from core.threads import over_rows
from core.tree import ALL_BRANCHES, CATEGORY, LEAF, THRESHOLD, Splits, Tree

_STEP = np.dtype([("threshold", np.float64), ("feature", np.uint32), ("child", np.uint32)])
_BLOCK = 256
_LEVELS_PER_ROUND = 4
_VALUES_PER_CACHE_LINE = 8


class Router(NamedTuple):
    """A tree's splits, packed for speed."""

    steps: NDArray[np.void]
    """Per node: go to `child`, or to its sibling if x > threshold. A leaf leads to itself, and so
    does one last step, for rows that end at a split. A category split has NaN as its threshold."""
    popular: Longs
    """The features that so many rows ask for that it pays to read them ahead."""

    @staticmethod
    def of(tree: Tree) -> "Router":
        steps, visits = np.empty(tree.nodes + 1, _STEP), np.zeros(tree.splits.feature.max() + 1)
        _pack(tree.splits, tree.rows, steps, visits)
        return Router(steps, np.flatnonzero(visits * _VALUES_PER_CACHE_LINE > tree.rows[0]))


def route(tree: Tree, inputs: Floats, router: Router | None = None) -> Ints:
    """The last node that each row reaches whole.

    That is a leaf, or the split that sends the row down all its branches.
    """
    steps, popular = router or Router.of(tree)
    nodes = np.empty(inputs.shape[1], np.int32)

    def descend(start: int, end: int) -> None:
        space = np.empty((2, _BLOCK), np.uint32)
        _route(tree.splits, steps, popular, inputs, start, end, space, nodes)

    over_rows(descend, len(nodes))
    return nodes


def branches_of(splits: Splits, nodes: Longs, values: Floats) -> Longs:
    """`branch_of`, for each node and its value."""
    branches = np.empty(len(nodes), np.int64)
    _fill_branches(splits, nodes.astype(np.int64, copy=False), values, branches)
    return branches


@kernel
def _fill_branches(splits: Splits, nodes: Longs, values: Floats, branches: Longs) -> None:
    for index in range(len(nodes)):
        branches[index] = branch_of(splits, nodes[index], values[index])


@inlined
def branch_of(splits: Splits, node: int, x: float) -> int:
    """The branch that a value takes at a split, or ALL_BRANCHES."""
    if x == x:
        if splits.kind[node] == THRESHOLD:
            return 1 if x > splits.threshold[node] else 0
        if splits.kind[node] != CATEGORY:
            return 0
        low, size = splits.map_start[node], splits.map_start[node + 1] - splits.map_start[node]
        while size > 1:
            half = size >> 1
            low += half if splits.map_level[low + half] <= x else 0
            size -= half
        if splits.map_level[low] == x:
            return int(splits.map_branch[low])
    return int(splits.missing_branch[node])


@inlined
def visit_children(
    splits: Splits,
    weight: Floats,
    inputs: Floats,
    row: int,
    node: int,
    share: float,
    pending: Ints,
    shares: Floats,
    waiting: int,
) -> int:
    """Push the children that a row goes on to, and its share in each. Returns the stack's size."""
    first, end = splits.first_child[node], splits.first_child[node + 1]
    if first == end:
        return waiting
    branch = branch_of(splits, node, inputs[splits.feature[node], row])
    if branch != ALL_BRANCHES:
        pending[waiting], shares[waiting] = first + branch, share
        return waiting + 1
    for child in range(end - 1, first - 1, -1):
        pending[waiting], shares[waiting] = child, share * (weight[child] / weight[node])
        waiting += 1
    return waiting


@kernel
def _pack(splits: Splits, rows: Floats, steps: NDArray[np.void], visits: Floats) -> None:
    for node in range(len(steps)):
        step: Any = steps[node]
        step.threshold, step.feature, step.child = math.inf, 0, node
        if node < len(rows) and splits.kind[node] != LEAF:
            step.feature, step.child = splits.feature[node], splits.first_child[node]
            visits[step.feature] += rows[node]
            if splits.kind[node] == THRESHOLD:
                step.threshold = splits.threshold[node]
            elif splits.kind[node] == CATEGORY:
                step.threshold = math.nan


@kernel
def _route(
    splits: Splits,
    steps: NDArray[np.void],
    popular: Longs,
    inputs: Floats,
    start: int,
    end: int,
    space: NDArray[np.uint32],
    nodes: Ints,
) -> float:
    # A block of rows descends level by level, so that their reads overlap and nothing branches.
    rows, at, ended, read_ahead = space[0], space[1], len(steps) - 1, 0.0
    for block in range(start, end, _BLOCK):
        count = min(_BLOCK, end - block)
        for feature in popular:
            for row in range(block, block + count, _VALUES_PER_CACHE_LINE):
                read_ahead += inputs[feature, np.uint64(row)]
        for index in range(count):
            rows[index], at[index] = block + index, 0
        while count:
            for _ in range(_LEVELS_PER_ROUND):
                for index in range(count):
                    node = at[index]
                    step: Any = steps[node]
                    x = inputs[step.feature, rows[index]]
                    if (x == x) & (step.threshold == step.threshold):
                        at[index] = step.child + (x > step.threshold)
                    elif step.child != node:
                        branch = branch_of(splits, node, x)
                        nodes[rows[index]] = node
                        at[index] = ended if branch == ALL_BRANCHES else step.child + branch
            remaining = 0
            for index in range(count):
                row, node = rows[index], at[index]
                if node != ended:
                    nodes[row] = node
                rows[np.uint64(remaining)], at[np.uint64(remaining)] = row, node
                remaining += steps[node].child != node
            count = remaining
    return read_ahead  # Returned only so that the compiler keeps the reads.
