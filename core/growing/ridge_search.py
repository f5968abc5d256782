"""The ridge tree's search: the split after which a line in the split column, on each side,
explains most of what the node's formulas leave."""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Longs
from core.growing.categories import chance_gain
from core.growing.dividing import Choice, divide_levels
from core.growing.layout import known_end
from core.growing.lines import FIRST_INPUT, ONES, RESPONSE, product
from core.growing.ridge_job import (
    CHANGE,
    CURVATURE,
    GRADIENT,
    WEIGHT,
    Job,
)
from core.growing.ridge_step import differentiate
from core.kernels import TOLERANCE, any_int, inlined, spliced, subroutine
from core.sorting import POSITION

_COLUMN_SHARE = 0.6
"""Of the columns, so many are tried where the recipe has a seed."""
_DAMPING = 0.3
"""This share of the penalty weighs against each side's mean, so that tiny sides do not win."""
_MINOR_LOSS = 0.02
"""A class with less than this share of a node's loss has no say in its split."""


class Focus(NamedTuple):
    start: int
    end: int
    outputs: int
    """How many slots of gradient and curvature are filled."""
    impurity: float
    """In the units of a gain."""


@spliced
def search(job: Job, node: int, start: int, end: int, loss: float) -> Choice:
    """The best split; its feature is -1 if there is none."""
    recipe, features, focus = job.recipe, len(job.inputs), _focus_on(job, start, end, loss)
    stride, tolerance = max((end - start) // recipe.cuts, 1), TOLERANCE * focus.impurity
    best = Choice(-math.inf, -1, 0, False, 0)
    first = int(_random(recipe.seed, node, -1) * features)
    for turn in range(first, first + features):
        feature = turn % features
        column = job.layout.entries[feature]
        if column[start] >> 32 == column[end - 1] >> 32:
            continue
        if best.feature >= 0 and _random(recipe.seed, node, 2 * feature) > _COLUMN_SHARE:
            continue
        if job.level_counts[feature]:
            gain, count = _divide(job, focus, column)
            gain -= chance_gain(count, focus.impurity, end - start)
            if gain > best.gain + tolerance:
                best = Choice(gain, feature, 0, False, count)
            continue
        shift = _random(recipe.seed, node, 2 * feature + 1)
        for side in range(1 + (known_end(column, end - 1, end) < end)):
            gain, cut = _scan(job, focus, feature, side > 0, start, end, stride, shift)
            if gain > best.gain + tolerance:
                best = Choice(gain, feature, cut, side > 0, 0)
    if best.levels:
        _divide(job, focus, job.layout.entries[best.feature])
    elif best.feature >= 0 and stride > 1 and not recipe.seed:
        low, high = best.cut - stride, best.cut + stride
        gain, cut = _scan(job, focus, best.feature, best.missing_left, low, high, any_int(1), 0.0)
        best = Choice(gain, best.feature, cut, best.missing_left, 0)
    return best


@inlined
def _random(seed: int, node: int, draw: int) -> float:
    """Uniform in [0, 1) by SplitMix64's mixing, or always 0 without a seed."""
    bits = np.uint64(seed << 48 ^ node << 24 ^ draw) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float(bits >> np.uint64(11)) / 2.0**53 if seed else 0.0


@spliced
def _focus_on(job: Job, start: int, end: int, loss: float) -> Focus:
    """Fill a slot, with its gradient centred, for each output that has a say.

    CHANGE is left with their mean curvature.
    """
    losses, vectors, slots, impurity = job.losses, job.vectors, any_int(0), 0.0
    first = int(len(losses) == 2)
    while CURVATURE + 2 * slots < len(vectors):
        worst = first
        for output in range(first, len(losses)):
            worst = output if losses[output] > losses[worst] * (1 + 1e-6) else worst
        if slots and losses[worst] <= _MINOR_LOSS * loss:
            break
        losses[worst] = 0.0
        differentiate(job, worst, start, end, slots)
        gradient, curvature = vectors[GRADIENT + 2 * slots], vectors[CURVATURE + 2 * slots]
        pull, firmness, weight, squares = 0.0, 0.0, 0.0, 0.0
        for position in range(start, end):
            pull += gradient[position]
            firmness += curvature[position]
            weight += vectors[WEIGHT, position]
            squares += gradient[position] ** 2 / vectors[WEIGHT, position]
        for position in range(start, end):
            gradient[position] -= curvature[position] * (pull / firmness)
            earlier = vectors[CHANGE, position] * slots if slots else 0.0
            vectors[CHANGE, position] = (earlier + curvature[position]) / (slots + 1)
        impurity += squares * weight / firmness
        slots += 1
    return Focus(start, end, slots, impurity)


@subroutine
def _divide(job: Job, focus: Focus, column: Longs) -> tuple[float, int]:
    gain, count = divide_levels(
        job.levels,
        column,
        focus.start,
        focus.end,
        job.vectors[GRADIENT : GRADIENT + 2 * focus.outputs : 2],
        job.vectors[CHANGE],
        job.recipe.min_rows,
        TOLERANCE * focus.impurity,
    )
    left, right, levels = 0, 0, job.levels
    for level in range(count):
        for index in range(levels.start[level], levels.start[level + 1]):
            real = _is_real(job, column[index])
            left, right = (left, right + real) if levels.branch[level] else (left + real, right)
    return (gain if min(left, right) >= job.recipe.min_real_rows else -math.inf), count


@inlined
def _is_real(job: Job, entry: int) -> bool:
    return bool(job.layout.row[entry & POSITION] < job.real_rows)


@subroutine
def _scan(
    job: Job,
    focus: Focus,
    feature: int,
    missing_left: bool,
    low: int,
    high: int,
    stride: int,
    shift: float,
) -> tuple[float, int]:
    """The best of the cuts from `low` to `high`, at least `stride` rows apart, and its gain."""
    start, end, column, recipe = focus.start, focus.end, job.layout.entries[feature], job.recipe
    known = known_end(column, start, end)
    missing = end - known if missing_left else 0
    # Leave each side enough rows, and enough real ones.
    first, last, wanted = start, end - missing, recipe.min_real_rows
    for index in range(known, known + missing):
        wanted -= _is_real(job, column[index])
    while wanted > 0 and first < end:
        wanted -= _is_real(job, column[first])
        first += 1
    wanted = recipe.min_real_rows
    while wanted > 0 and last > start:
        last -= 1
        wanted -= _is_real(job, column[last])
    first = max(max(first, low), start + max(recipe.min_rows - missing, 1))
    last = min(min(last, high), min(end - missing - recipe.min_rows, known))
    if first > last:
        return -math.inf, 0
    first += int(shift * min(stride, last - first + 1))

    values = job.lines.columns[FIRST_INPUT + feature]
    # Both are free until the node is split.
    gains, cuts = job.lines.columns[RESPONSE, start:end], job.spare[start:end]
    x, ones = values[start:end], job.lines.columns[ONES, start:end]
    damping = _DAMPING * recipe.penalty, job.lines.variance[FIRST_INPUT + feature] + 1e-300
    count = 0
    for slot in range(focus.outputs):
        gradient, curvature = job.vectors[GRADIENT + 2 * slot], job.vectors[CURVATURE + 2 * slot]
        # Sums of the gradient g and the curvature h, times powers of x.
        all_gx, h_in_node = product(gradient[start:end], x, ones), curvature[start:end]
        all_h, all_hx = product(h_in_node, ones, ones), product(h_in_node, x, ones)
        all_hxx = product(h_in_node, x, x)
        unsplit = _explained(0.0, all_gx, all_h, all_hx, all_hxx, damping)
        g = gx = h = hx = hxx = 0.0
        for index in range(known, known + missing):
            g += gradient[column[index] & POSITION]
            h += curvature[column[index] & POSITION]
        due, count = first, 0
        for cut in range(start + 1, last + 1):
            entry = column[np.uint64(cut - 1)]
            value, pull = values[entry & POSITION], gradient[entry & POSITION]
            firmness = curvature[entry & POSITION]
            g, gx = g + pull, gx + pull * value
            h, hx, hxx = h + firmness, hx + firmness * value, hxx + firmness * value * value
            if cut >= due and entry >> 32 != column[np.uint64(cut)] >> 32:
                gain = _explained(g, gx, h, hx, hxx, damping) - unsplit
                gain += _explained(-g, all_gx - gx, all_h - h, all_hx - hx, all_hxx - hxx, damping)
                gains[count], cuts[count] = gain + (gains[count] if slot else 0.0), cut
                due, count = cut + stride, count + 1
    best, best_cut = -math.inf, 0
    for index in range(count):
        if gains[index] > best + TOLERANCE * focus.impurity:
            best, best_cut = gains[index], cuts[index]
    return best, best_cut


@inlined
def _explained(
    g: float, gx: float, h: float, hx: float, hxx: float, damping: tuple[float, float]
) -> float:
    """What a shrunken line explains of the rows with these sums."""
    mean = hx / h
    tilt = gx - g * mean
    return g * g / (h + damping[0]) + tilt * tilt / (max(hxx - hx * mean, 0.0) + damping[1])
