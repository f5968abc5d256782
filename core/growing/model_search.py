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
_ENOUGH_ROWS = 20_000
"""A larger node ranks its columns on about so many rows, which stay in the processor's cache."""


class Sides(NamedTuple):
    """Space for the Gram matrices of a node and of the rows on one side of a cut."""

    grams: Floats
    block: Floats
    """The picked columns of some rows, gathered side by side, and their weights last."""
    in_order: Longs
    positions: Longs
    """Those of the block's rows."""


def make_sides(features: int) -> Sides:
    size = min(features, MOST_SLOPES) + 2
    grams, block = np.empty((3, size, size)), np.empty((size + 1, _BLOCK))
    return Sides(grams, block, np.arange(size), np.empty(_BLOCK, np.int64))


class Focus(NamedTuple):
    """The node under search. RESPONSE holds the residuals of its line."""

    start: int
    end: int
    size: int
    """Of its Gram matrix."""
    impurity: float
    min_rows: int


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
    grid: int,
    least_gain: float,
) -> Choice:
    """The best split that gains more than `least_gain`; its feature is -1 if there is none.

    It tries `grid` cuts of each column, and then zooms in on the best of all.
    """
    start, end, tolerance = focus.start, focus.end, TOLERANCE * focus.impurity
    scores, scored = scores[: focus.size - 1], False
    best, stride = Choice(-math.inf, -1, 0, False, 0), max((end - start) // grid, 1)
    share = min(_ENOUGH_ROWS / (end - start), 1.0) if stride > 1 else 1.0
    _sum_node(lines, weights, sides, focus, layout.entries[0], share)
    for feature in range(len(level_counts)):
        column = layout.entries[feature]
        if column[start] >> 32 == column[end - 1] >> 32:
            continue
        known = known_end(column, start, end)
        if level_counts[feature]:
            if not scored:
                _score_rows(lines, weights, focus, scores)
                scored = True
            gain, count = _divide(lines, weights, sides, focus, column, share, levels, scores)
            score = gain - chance_gain(count - (known < end), focus.impurity, end - start)
            if gain > least_gain and score > best.gain + tolerance:
                best = Choice(score, feature, 0, False, count)
            continue
        for side in range(1 + (known < end)):
            gain, cut = _scan(
                lines, weights, sides, focus, column, share, side > 0, start, end, stride
            )
            earlier = feature == best.feature and cut < best.cut
            if gain > best.gain + (-tolerance if earlier else tolerance):
                best = Choice(gain, feature, cut, side > 0, 0)
    if best.feature < 0:
        return best
    column, found = layout.entries[best.feature], best.gain
    if share < 1:
        share, found = 1.0, -math.inf
        _sum_node(lines, weights, sides, focus, column, share)
    if best.levels:
        found, _ = _divide(lines, weights, sides, focus, column, share, levels, scores)
    while stride > 1 and not best.levels:
        low, high, stride = best.cut - stride, best.cut + stride, max(stride // _ZOOM, 1)
        gain, cut = _scan(
            lines, weights, sides, focus, column, share, best.missing_left, low, high, stride
        )
        if gain > found + tolerance:
            best, found = Choice(gain, best.feature, cut, best.missing_left, 0), gain
    return best if found > least_gain else Choice(-math.inf, -1, 0, False, 0)


@subroutine
def _sum_node(
    lines: Lines, weights: Floats, sides: Sides, focus: Focus, column: Longs, share: float
) -> None:
    whole = sides.grams[_WHOLE]
    clear(whole, focus.size)
    if share < 1:
        _add_entries(
            lines, weights, sides, whole, focus.size, column[focus.start : focus.end], share
        )
    else:
        add_rows(whole, focus.size, lines.columns, lines.picked, weights, focus.start, focus.end)


@subroutine
def _divide(
    lines: Lines,
    weights: Floats,
    sides: Sides,
    focus: Focus,
    column: Longs,
    share: float,
    levels: Levels,
    scores: Floats,
) -> tuple[float, int]:
    """Leave a category column's division in `levels`. Returns its gain and number of levels."""
    tolerance, left = TOLERANCE * focus.impurity, sides.grams[_LEFT]
    gain, count = divide_levels(
        levels, column, focus.start, focus.end, scores, weights, focus.min_rows, tolerance
    )
    if gain == -math.inf:
        return gain, count
    clear(left, focus.size)
    for level in range(count):
        if levels.branch[level]:
            run = column[levels.start[level] : levels.start[level + 1]]
            _add_entries(lines, weights, sides, left, focus.size, run, share)
    return _gain(sides.grams, focus.size) / share, count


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
    share: float,
    missing_left: bool,
    low: int,
    high: int,
    stride: int,
) -> tuple[float, int]:
    """The best of the cuts from `low` to `high`, at least `stride` rows apart, and its gain."""
    known = known_end(column, focus.start, focus.end)
    missing = focus.end - known if missing_left else 0
    left = sides.grams[_LEFT]
    clear(left, focus.size)
    _add_entries(lines, weights, sides, left, focus.size, column[known : known + missing], share)
    cut = max(low, focus.start + max(focus.min_rows - missing, 1))
    last = min(high, min(focus.end - missing - focus.min_rows, known))
    best, best_cut, moved = -math.inf, 0, focus.start
    while cut <= last:
        if column[cut - 1] >> 32 == column[cut] >> 32:
            cut += 1
            continue
        _add_entries(lines, weights, sides, left, focus.size, column[moved:cut], share)
        gain = _gain(sides.grams, focus.size) / share
        if gain > best + TOLERANCE * focus.impurity:
            best, best_cut = gain, cut
        moved, cut = cut, min(cut + stride, max(last, cut + 1))
    return best, best_cut


@subroutine
def _add_entries(
    lines: Lines,
    weights: Floats,
    sides: Sides,
    gram: Floats,
    size: int,
    entries: Longs,
    share: float,
) -> None:
    """Add the rows that fall in the node's `share`: runs of 8, spread by the golden ratio."""
    block, positions, index, bar = sides.block, sides.positions, 0, int(share * 2**32)
    while index < len(entries):
        count = any_int(0)
        while count < _BLOCK and index < len(entries):
            positions[count] = position = entries[index] & POSITION
            count += (position >> 3) * 0x9E3779B9 & 0xFFFFFFFF < bar
            index += 1
        for place in range(size + 1):
            source = lines.columns[lines.picked[place]] if place < size else weights
            for row in range(count):
                block[place, row] = source[positions[row] & POSITION]
        add_rows(gram, size, block, sides.in_order, block[size], any_int(0), count)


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
