"""The model tree's search for the split whose two lines leave the least squared error."""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints, Longs
from core.growing.categories import Levels, chance_gain
from core.growing.dividing import Choice, divide_levels
from core.growing.layout import Layout, known_end
from core.growing.lines import RESPONSE, Lines, add_rows, clear, factor
from core.kernels import TOLERANCE, any_int, spliced, subroutine
from core.sorting import POSITION

MOST_SLOPES = 24
"""The search lets only so many slopes differ between the children; their own lines have all."""

_WHOLE, _LEFT, _SPARE = range(3)
_BLOCK = 128
_ZOOM = 6


class Sides(NamedTuple):
    """Space for the Gram matrices of a node and of the rows on one side of a cut."""

    grams: Floats
    block: Floats
    """The picked columns of some rows, gathered side by side, and their weights last."""
    in_order: Longs


def make_sides(features: int) -> Sides:
    size = min(features, MOST_SLOPES) + 2
    return Sides(np.empty((3, size, size)), np.empty((size + 1, _BLOCK)), np.arange(size))


class Focus(NamedTuple):
    """The node under search. RESPONSE holds the residuals of its line."""

    start: int
    end: int
    size: int
    """Of its Gram matrix."""
    impurity: float
    min_rows: int
    grid: int
    """How many cuts of each column to try, before zooming in on the best of all."""


@spliced
def search(
    layout: Layout,
    level_counts: Ints,
    lines: Lines,
    weights: Floats,
    sides: Sides,
    levels: Levels,
    scores: Floats,
    focus: Focus,
    least_gain: float,
) -> Choice:
    """The best split that gains more than `least_gain`; its feature is -1 if there is none."""
    start, end, tolerance = focus.start, focus.end, TOLERANCE * focus.impurity
    clear(sides.grams[_WHOLE], focus.size)
    add_rows(sides.grams[_WHOLE], focus.size, lines.columns, lines.picked, weights, start, end)
    scores, scored = scores[: focus.size - 1], False
    best, stride = Choice(-math.inf, -1, 0, False, 0), max((end - start) // focus.grid, 1)
    for feature in range(len(level_counts)):
        column = layout.entries[feature]
        if column[start] >> 32 == column[end - 1] >> 32:
            continue
        known = known_end(column, start, end)
        if level_counts[feature]:
            if not scored:
                _score_rows(lines, weights, focus, scores)
                scored = True
            gain, count = divide_levels(
                levels, column, start, end, scores, weights, focus.min_rows, tolerance
            )
            if gain == -math.inf:
                continue
            clear(sides.grams[_LEFT], focus.size)
            for level in range(count):
                if levels.branch[level]:
                    run = column[levels.start[level] : levels.start[level + 1]]
                    _move_left(lines, weights, sides, focus.size, run)
            gain = _gain(sides.grams, focus.size)
            score = gain - chance_gain(count - (known < end), focus.impurity, end - start)
            if gain > least_gain and score > best.gain + tolerance:
                best = Choice(score, feature, 0, False, count)
            continue
        for side in range(1 + (known < end)):
            gain, cut = _scan(lines, weights, sides, focus, column, side > 0, start, end, stride)
            earlier = feature == best.feature and cut < best.cut
            if gain > best.gain + (-tolerance if earlier else tolerance):
                best = Choice(gain, feature, cut, side > 0, 0)
    if best.feature < 0:
        return best
    column = layout.entries[best.feature]
    if best.levels:
        divide_levels(levels, column, start, end, scores, weights, focus.min_rows, tolerance)
        return best
    while stride > 1:
        low, high, stride = best.cut - stride, best.cut + stride, max(stride // _ZOOM, 1)
        gain, cut = _scan(
            lines, weights, sides, focus, column, best.missing_left, low, high, stride
        )
        if gain > best.gain + tolerance:
            best = Choice(gain, best.feature, cut, best.missing_left, 0)
    return best if best.gain > least_gain else Choice(-math.inf, -1, 0, False, 0)


@spliced
def _score_rows(lines: Lines, weights: Floats, focus: Focus, scores: Floats) -> None:
    """How each row pulls on the intercept and slopes. Levels that pull alike belong together."""
    residuals = lines.columns[RESPONSE]
    for place in range(len(scores)):
        values = lines.columns[lines.picked[place]]
        scale = 1 / math.sqrt(lines.variance[lines.picked[place]]) if place else 1.0
        for index in range(focus.start, focus.end):
            scores[place, index] = weights[index] * residuals[index] * (values[index] * scale)


@subroutine
def _scan(
    lines: Lines,
    weights: Floats,
    sides: Sides,
    focus: Focus,
    column: Longs,
    missing_left: bool,
    low: int,
    high: int,
    stride: int,
) -> tuple[float, int]:
    """The best of the cuts from `low` to `high`, at least `stride` rows apart, and its gain."""
    known = known_end(column, focus.start, focus.end)
    missing = focus.end - known if missing_left else 0
    clear(sides.grams[_LEFT], focus.size)
    _move_left(lines, weights, sides, focus.size, column[known : known + missing])
    cut = max(low, focus.start + max(focus.min_rows - missing, 1))
    last = min(high, min(focus.end - missing - focus.min_rows, known))
    best, best_cut, moved = -math.inf, 0, focus.start
    while cut <= last:
        if column[cut - 1] >> 32 == column[cut] >> 32:
            cut += 1
            continue
        _move_left(lines, weights, sides, focus.size, column[moved:cut])
        gain = _gain(sides.grams, focus.size)
        if gain > best + TOLERANCE * focus.impurity:
            best, best_cut = gain, cut
        moved, cut = cut, min(cut + stride, max(last, cut + 1))
    return best, best_cut


@subroutine
def _move_left(lines: Lines, weights: Floats, sides: Sides, size: int, entries: Longs) -> None:
    block, left = sides.block, sides.grams[_LEFT]
    for first in range(0, len(entries), _BLOCK):
        part = entries[first : first + _BLOCK]
        for place in range(size + 1):
            source = lines.columns[lines.picked[place]] if place < size else weights
            for index in range(len(part)):
                block[place, index] = source[part[index] & POSITION]
        add_rows(left, size, block, sides.in_order, block[size], any_int(0), len(part))


@subroutine
def _gain(grams: Floats, size: int) -> float:
    whole, left, spare = grams[_WHOLE], grams[_LEFT], grams[_SPARE]
    gain: float = whole[size - 1, size - 1]
    for right in range(2):
        for row in range(size):
            for column in range(row + 1):
                part = left[row, column]
                spare[row, column] = whole[row, column] - part if right else part
        gain -= max(factor(spare, size, whole), 0.0)
    return gain
