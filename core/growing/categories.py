"""The best way to divide a node's categories in two, for squared error and Gini alike.

A learner describes each level by its rows, its weight and the sums of its centred outputs: one
residual for regression or two classes, and one 0/1 indicator per class otherwise. A subset with
sums s and weight w then lowers the squared error by |s|^2 * W / (w * (W - w)).
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Longs
from core.kernels import inlined, subroutine
from core.sorting import POSITION, sort_slice

FEW_LEVELS = 10
_POWER_STEPS = 12


class Levels(NamedTuple):
    """Space for the levels that one node has of one column; missing counts as the last."""

    start: Longs
    """[levels + 1]: where each level's run of entries starts in the column."""
    weight: Floats
    sums: Floats
    """[levels, outputs]"""
    branch: Longs
    """The answer: 0 or 1 for each level, and 0 for the first."""
    order: Longs
    key: Floats
    vectors: Floats
    """[2, outputs]"""


def make_levels(most_levels: int, outputs: int) -> Levels:
    size = most_levels + 2
    return Levels(
        start=np.empty(size, np.int64),
        weight=np.empty(size),
        sums=np.empty((size, outputs)),
        branch=np.empty(size, np.int64),
        order=np.empty(size, np.int64),
        key=np.empty(size),
        vectors=np.empty((2, outputs)),
    )


@inlined
def chance_gain(levels: int, impurity: float, rows: int) -> float:
    """What a column with many levels gains by luck, to be taken off when columns are ranked."""
    return (levels - 1) * impurity / (rows - 1) if levels > FEW_LEVELS else 0.0


@subroutine
def best_subset(levels: Levels, count: int, outputs: int, min_rows: int, tolerance: float) -> float:
    """Fill in `levels.branch` and return the gain, or -inf if no division leaves `min_rows`."""
    total = 0.0
    for level in range(count):
        total += levels.weight[level]
    few = count <= FEW_LEVELS
    if outputs > 1 and few:
        return _try_all(levels, count, outputs, total, min_rows, tolerance)
    _order_levels(levels, count, outputs)
    gain, unhindered = _scan(levels, count, outputs, total, min_rows, tolerance)
    # The order holds the best subset, but perhaps not the best one that is large enough.
    if few and count > 2 and unhindered > gain + tolerance:
        return _try_all(levels, count, outputs, total, min_rows, tolerance)
    return gain


@inlined
def _move(levels: Levels, level: int, outputs: int, sign: float) -> float:
    """Add a level to the running subset, or take it away. Returns the subset's |s|^2."""
    squares = 0.0
    for output in range(outputs):
        levels.vectors[0, output] += sign * levels.sums[level, output]
        squares += levels.vectors[0, output] ** 2
    return squares


@subroutine
def _try_all(
    levels: Levels, count: int, outputs: int, total: float, min_rows: int, tolerance: float
) -> float:
    for output in range(outputs):
        levels.vectors[0, output] = 0.0
    most_rows = levels.start[count] - levels.start[0] - min_rows
    best, best_members, members, rows, weight = -math.inf, 0, 0, 0, 0.0
    # In Gray code order, each subset differs from the one before by a single level.
    for step in range(1, 1 << (count - 1)):
        level = 1
        while not step >> (level - 1) & 1:
            level += 1
        members ^= 1 << level
        sign = (members >> level & 1) * 2 - 1
        rows += sign * (levels.start[level + 1] - levels.start[level])
        weight += sign * levels.weight[level]
        squares = _move(levels, level, outputs, float(sign))
        if min_rows <= rows <= most_rows and 0 < weight < total:
            gain = squares * total / (weight * (total - weight))
            if gain > best + tolerance:
                best, best_members = gain, members
    for level in range(count):
        levels.branch[level] = best_members >> level & 1
    return best


@subroutine
def _scan(
    levels: Levels, count: int, outputs: int, total: float, min_rows: int, tolerance: float
) -> tuple[float, float]:
    """The best gain along `levels.order`, with and without the limit on rows."""
    for output in range(outputs):
        levels.vectors[0, output] = 0.0
    most_rows = levels.start[count] - levels.start[0] - min_rows
    best, unhindered, best_place, rows, weight = -math.inf, -math.inf, 0, 0, 0.0
    for place in range(count - 1):
        level = levels.order[place] & POSITION
        rows += levels.start[level + 1] - levels.start[level]
        weight += levels.weight[level]
        squares = _move(levels, level, outputs, 1.0)
        if weight < total:
            gain = squares * total / (weight * (total - weight))
            unhindered = max(unhindered, gain)
            if gain > best + tolerance and min_rows <= rows <= most_rows:
                best, best_place = gain, place
    for place in range(count):
        levels.branch[levels.order[place] & POSITION] = place > best_place
    for level in range(count - 1, -1, -1):
        levels.branch[level] ^= levels.branch[0]
    return best, unhindered


@subroutine
def _order_levels(levels: Levels, count: int, outputs: int) -> None:
    """Sort by mean or, for several outputs, along the means' first principal component."""
    axis, turned, sums = levels.vectors[0], levels.vectors[1], levels.sums
    for output in range(outputs):
        axis[output] = math.cos(output)  # Any start will do that is square to no likely answer.
    largest = 0.0
    for steps_left in range(_POWER_STEPS if outputs > 1 else 0, -1, -1):
        largest = 0.0
        for level in range(count):
            along = 0.0
            for output in range(outputs):
                along += sums[level, output] * axis[output]
            levels.key[level] = along / levels.weight[level]
            largest = max(largest, abs(levels.key[level]))
        if not steps_left or largest == 0:
            break
        for output in range(outputs):
            turned[output] = 0.0
        for level in range(count):
            for output in range(outputs):
                turned[output] += sums[level, output] * (levels.key[level] / largest)
        for output in range(outputs):
            axis[output] = turned[output]
    # Rounding the keys keeps levels with equal means in their own order, whatever the scale.
    scale = 2.0**30 / largest if largest > 1e-280 else 0.0
    for level in range(count):
        levels.order[level] = math.floor(levels.key[level] * scale + 0.5) << 32 | level
    sort_slice(levels.order, 0, count)
