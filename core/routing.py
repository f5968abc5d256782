"""Sending rows down a tree. `inputs` is always [features, rows], with NaN for missing."""

import numpy as np

from core.arrays import Floats, Ints
from core.kernels import inlined, kernel
from core.threads import THREADS, parallel_map, spans
from core.tree import ALL_BRANCHES, CATEGORY, THRESHOLD, Splits, Tree

_BLOCK = 256
_ROWS_PER_THREAD = 8192


def route(tree: Tree, inputs: Floats) -> Ints:
    """The last node that each row reaches whole.

    That is a leaf, or the split that sends the row down all its branches.
    """
    rows = inputs.shape[1]
    nodes = np.zeros(rows, np.int32)
    if tree.nodes > 1:
        parallel_map(
            lambda span: _route(tree.splits, inputs, *span, np.empty(_BLOCK, np.int32), nodes),
            spans(rows, min(4 * THREADS, rows // _ROWS_PER_THREAD)),
        )
    return nodes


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
def _route(splits: Splits, inputs: Floats, start: int, end: int, moving: Ints, nodes: Ints) -> None:
    # A block of rows descends one level at a time, so that their memory reads overlap.
    for block in range(start, end, len(moving)):
        count = min(len(moving), end - block)
        for index in range(count):
            moving[index] = block + index
        while count:
            remaining = 0
            for index in range(count):
                row = np.uint32(moving[index])
                node = np.uint32(nodes[row])
                x = inputs[np.uint32(splits.feature[node]), row]
                branch = branch_of(splits, node, x)  # type: ignore[arg-type]
                if branch != ALL_BRANCHES:
                    child = np.uint32(splits.first_child[node] + branch)
                    nodes[row] = child
                    moving[np.uint32(remaining)] = row
                    remaining += splits.feature[child] >= 0
            count = remaining
