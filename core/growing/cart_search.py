"""CART's search for a node's best split in each column.

Weight times Gini is the squared error of the classes' 0/1 indicators, so a node with two classes
takes the same fast path as regression, and only a node with more counts classes.
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints, Longs
from core.growing.categories import Levels, best_subset, chance_gain
from core.growing.drafts import Draft, Drafts
from core.growing.layout import Layout, known_end
from core.growing.limits import Limits
from core.kernels import TOLERANCE, inlined, kernel, subroutine
from core.sorting import MISSING_RANK, POSITION

CARRY_ROWS = 2048
"""Up to this size a column need only beat those before it. Larger nodes search each column
afresh, so that the result does not depend on how threads share the columns."""

FINDING = np.dtype(
    [("score", np.float64), ("cut", np.int32), ("missing_left", np.bool_)], align=True
)
"""A column's best split: known values before the index `cut` go left."""


class Job(NamedTuple):
    """What all threads that grow one tree share."""

    layout: Layout
    inputs: Floats
    targets: Floats
    costs: Floats
    level_counts: Ints
    classes: int
    weighted: bool
    limits: Limits
    # The rest describe each position, for the node that holds it now.
    residual: Floats
    """Weight times the centred target."""
    weight: Floats
    label: Ints
    """Counting only the classes in the node."""


class Focus(NamedTuple):
    """The node under search."""

    start: int
    end: int
    weight: float
    impurity: float
    least_gain: float
    classes: int
    """How many the node has if that is over two; otherwise 0, and `Job.residual` is filled."""


class Space(NamedTuple):
    """One thread's working space."""

    levels: Levels
    tallies: Floats
    """[2, classes]: the node's weight in each class, and the part of it on the left."""
    renamed: Ints
    """[classes], all -1 between uses."""


@kernel
def focus_on(job: Job, space: Space, drafts: Drafts, node: int) -> Focus:
    """Fill in a node's weight, mean and impurity, and describe its positions for the search."""
    draft: Draft = drafts[node]
    start, end = draft.start, draft.end
    rows, residual = job.layout.row[start:end], job.residual[start:end]
    weights = job.weight[start:end]
    if job.weighted:
        for index in range(len(rows)):
            weights[index] = job.costs[np.uint32(rows[index])]
    # Sums taken from the first row's value are exactly 0 in a pure node, and precise far from 0.
    origin, total, shift = job.targets[rows[0]], 0.0, 0.0
    for index in range(len(rows)):
        weight = weights[index] if job.weighted else 1.0
        residual[index] = job.targets[np.uint32(rows[index])] - origin
        if job.classes:
            residual[index] = math.sqrt(2) if residual[index] else 0.0
        total += weight
        shift += weight * residual[index]
    shift /= total
    impurity = 0.0
    for index in range(len(rows)):
        centred = residual[index] - shift
        residual[index] = centred * weights[index] if job.weighted else centred
        impurity += residual[index] * centred
    classes = _count_classes(job, space, start, end) if job.classes > 2 and impurity else 0
    if classes > 2:
        impurity = 0.0
        for label in range(classes):
            impurity += space.tallies[0, label] * (1 - space.tallies[0, label] / total)
    draft.weight, draft.mean, draft.impurity = total, origin + shift, impurity
    least_gain = job.limits.min_gain * (total if job.classes else 1.0) - TOLERANCE * impurity
    return Focus(start, end, total, impurity, least_gain, classes if classes > 2 else 0)


@inlined
def _count_classes(job: Job, space: Space, start: int, end: int) -> int:
    count = 0
    for position in range(start, end):
        label = int(job.targets[job.layout.row[position]])
        if space.renamed[label] < 0:
            space.renamed[label], space.tallies[0, count] = count, 0.0
            count += 1
        job.label[position] = space.renamed[label]
        space.tallies[0, space.renamed[label]] += job.weight[position] if job.weighted else 1.0
    for label in range(job.classes):
        space.renamed[label] = -1
    return count


@kernel
def search(job: Job, space: Space, focus: Focus, first: int, last: int, findings: Drafts) -> int:
    """Record the best split of the columns first..last. Returns where the search stopped."""
    start, end, tolerance = focus.start, focus.end, TOLERANCE * focus.impurity
    to_beat = -math.inf
    for feature in range(first, last):
        column = job.layout.entries[feature]
        finding: Draft = findings[feature]
        finding.score, finding.missing_left = -math.inf, False
        if column[start] >> 32 == column[end - 1] >> 32:
            continue
        if job.level_counts[feature]:
            gain, count = divide_levels(job, space, focus, feature)
            if gain > focus.least_gain:
                levels = count - (column[end - 1] >> 32 == MISSING_RANK)
                finding.score = gain - chance_gain(levels, focus.impurity, end - start)
        else:
            known, bar = known_end(column, start, end), max(to_beat, focus.least_gain)
            for missing_left in range(1 + (known < end)):
                gain, cut = _scan(job, space, focus, column, known, missing_left > 0, bar)
                margin = -tolerance if missing_left and cut < finding.cut else tolerance
                if gain > finding.score + margin:
                    finding.score, finding.cut, finding.missing_left = gain, cut, missing_left > 0
        if end - start <= CARRY_ROWS and finding.score > to_beat:
            to_beat = finding.score + tolerance
            if to_beat > focus.impurity:  # Nothing beats a perfect split.
                return feature + 1
    return last


@inlined
def _scan(
    job: Job, space: Space, focus: Focus, column: Longs, known: int, missing_left: bool, bar: float
) -> tuple[float, int]:
    """The best cut of a numeric column that gains more than `bar`, and its gain (or -inf).

    With the missing rows on the right, a cut at `known` sets them against all the rest.
    """
    start, end, total = focus.start, focus.end, focus.weight
    missing = end - known if missing_left else 0
    first_cut = start + max(job.limits.min_samples_leaf - missing, 1)
    last_cut = min(end - missing - job.limits.min_samples_leaf, known)
    gaps, values = column[end - missing : end], column[start : max(last_cut, start) + 1]
    if focus.classes:
        gain, cut = _scan_classes(job, space, focus, gaps, values, first_cut - start, bar)
        return gain, start + cut
    residual, weights, weighted = job.residual, job.weight, job.weighted
    summed, weight = 0.0, 0.0
    for entry in gaps:
        summed += residual[entry & POSITION]
        weight += weights[entry & POSITION] if weighted else 1.0
    best, best_cut, bar = -math.inf, 0, bar / total
    for index in range(len(values) - 1):
        summed += residual[values[index] & POSITION]
        weight += weights[values[index] & POSITION] if weighted else 1.0
        balance = weight * (total - weight)
        # The gain is summed^2 * total / balance; most rows get by without the division.
        if summed * summed > bar * balance:
            distinct = values[index] >> 32 != values[index + 1] >> 32
            if distinct and start + index + 1 >= first_cut and balance > 0:
                best, best_cut = summed * summed / balance, start + index + 1
                bar = best + TOLERANCE * focus.impurity / total
    return best * total, best_cut


@inlined
def _scan_classes(
    job: Job, space: Space, focus: Focus, gaps: Longs, values: Longs, first_cut: int, bar: float
) -> tuple[float, int]:
    """As `_scan`, keeping each side's sum of squared class weights up to date row by row."""
    totals, lefts, total = space.tallies[0], space.tallies[1], focus.weight
    weight, left_squares, right_squares = 0.0, 0.0, 0.0
    for label in range(focus.classes):
        lefts[label] = 0.0
        right_squares += totals[label] ** 2
    unsplit = right_squares / total
    best, best_cut, bar = -math.inf, 0, bar + unsplit
    for index in range(-len(gaps), len(values) - 1):
        position = (gaps[index] if index < 0 else values[index]) & POSITION
        label, step = job.label[position] & POSITION, job.weight[position] if job.weighted else 1.0
        left_squares += step * (2 * lefts[label] + step)
        right_squares -= step * (2 * (totals[label] - lefts[label]) - step)
        lefts[label] += step
        weight += step
        balance = weight * (total - weight)
        purity = left_squares * (total - weight) + right_squares * weight
        if purity > bar * balance and index + 1 >= first_cut:  # noqa: SIM102
            if values[index] >> 32 != values[index + 1] >> 32 and balance > 0:
                best, best_cut = purity / balance, index + 1
                bar = best + TOLERANCE * focus.impurity
    return best - unsplit, best_cut


@subroutine
def divide_levels(job: Job, space: Space, focus: Focus, feature: int) -> tuple[float, int]:
    """Leave a category column's best division in `space.levels`. Returns its gain and levels."""
    column, levels = job.layout.entries[feature], space.levels
    count, index = 0, focus.start
    while index < focus.end:
        rank, weight, summed = column[index] >> 32, 0.0, 0.0
        levels.start[count] = index
        for label in range(focus.classes):
            levels.sums[count, label] = 0.0
        while index < focus.end and column[np.uint64(index)] >> 32 == rank:
            position = column[np.uint64(index)] & POSITION
            step = job.weight[position] if job.weighted else 1.0
            if focus.classes:
                levels.sums[count, job.label[position] & POSITION] += step
            else:
                summed += job.residual[position]
            weight += step
            index += 1
        for label in range(focus.classes):
            levels.sums[count, label] -= space.tallies[0, label] * (weight / focus.weight)
        if not focus.classes:
            levels.sums[count, 0] = summed
        levels.weight[count] = weight
        count += 1
    levels.start[count] = focus.end
    outputs, tolerance = max(focus.classes, 1), TOLERANCE * focus.impurity
    return best_subset(levels, count, outputs, job.limits.min_samples_leaf, tolerance), count
