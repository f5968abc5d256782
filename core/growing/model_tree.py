"""The textbook's model tree: a least-squares line in every node."""

import math
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints, Longs
from core.dataset import Dataset
from core.growing.categories import Levels, make_levels
from core.growing.dividing import split
from core.growing.drafts import (
    Draft,
    Drafts,
    breadth_first,
    maps_from_slices,
    new_drafts,
    to_splits,
)
from core.growing.layout import Layout
from core.growing.limits import Limits, has_room, is_impure
from core.growing.lines import (
    FIRST_INPUT,
    ONES,
    RESPONSE,
    Lines,
    add_multiple,
    add_rows,
    centre,
    clear,
    make_lines,
    pick_columns,
    product,
    solve,
)
from core.growing.model_search import MOST_SLOPES, Focus, Sides, make_sides, search
from core.growing.subtrees import TOP_NODES, Subtree, grow_subtrees
from core.growing.terms import Terms, make_terms, slope_terms
from core.kernels import TOLERANCE, any_int, kernel, spliced
from core.options import Options
from core.tree import IDENTITY, Tree

_ROWS_PER_SLOPE = 8
_CHEAP_SEARCH = 10_000_000
"""Every threshold is tried while cells x (slopes + 2)^3 stays within this."""
_GRID = 12


class Job(NamedTuple):
    layout: Layout
    inputs: Floats
    targets: Floats
    row_weights: Floats
    level_counts: Ints
    limits: Limits
    grid: int
    weights: Floats
    """By position."""
    lines: Lines
    sides: Sides
    levels: Levels
    scores: Floats
    spare: Longs


def default_leaf_rows(dataset: Dataset) -> int:
    """Several rows per coefficient, or as few as will leave a tiny table room for a split."""
    slopes = _slopes(dataset)
    return max(min(_ROWS_PER_SLOPE * slopes + 4, dataset.rows // 4), 2 * (slopes + 1))


def grow_model_tree(dataset: Dataset, layout: Layout, options: Options) -> Tree:
    job = _make_job(dataset, layout, Limits.of(options))
    rows = len(layout.row)
    drafts = new_drafts(2 * (rows // job.limits.min_samples_leaf + 1) + TOP_NODES, rows)
    terms = make_terms([slope_terms(feature) for feature in dataset.features], len(drafts), 1)

    def grow(subtree: Subtree) -> None:
        sides, levels = deepcopy((job.sides, job.levels))
        own = job._replace(lines=job.lines.for_thread(), sides=sides, levels=levels)
        _grow(own, terms, drafts, subtree, np.empty(len(drafts), np.int64))

    grow_subtrees(drafts, grow)
    order = breadth_first(drafts)
    nodes, unbounded = drafts[order], np.array([-np.inf, np.inf])
    weight, error = nodes["weight"].copy(), nodes["impurity"].copy()
    maps = maps_from_slices(nodes, layout, job.inputs, job.level_counts)
    return Tree(
        splits=to_splits(nodes, weight, maps),
        rows=(nodes["end"] - nodes["start"]).astype(np.float64),
        weight=weight,
        value=nodes["mean"].copy()[:, None],
        error=error,
        impurity=error,
        formulas=terms.of(order).to_formulas(
            IDENTITY, np.tile(unbounded, (len(dataset.features), 1)), unbounded
        ),
    )


def _slopes(dataset: Dataset) -> int:
    return sum(len(set(feature.range or ())) > 1 for feature in dataset.features)


def _make_job(dataset: Dataset, layout: Layout, limits: Limits) -> Job:
    features, rows = layout.entries.shape
    searched = min(_slopes(dataset), MOST_SLOPES)
    is_cheap = dataset.sample.inputs.size * (searched + 2) ** 3 <= _CHEAP_SEARCH
    return Job(
        layout,
        *dataset.sample,
        level_counts=dataset.level_counts,
        limits=limits,
        grid=rows if is_cheap else _GRID,
        weights=np.empty(rows),
        lines=make_lines(features, rows, _slopes(dataset)),
        sides=make_sides(searched),
        levels=make_levels(int(dataset.level_counts.max()), searched + 1),
        scores=np.empty((searched + 1, rows)),
        spare=np.empty(rows, np.int64),
    )


@kernel
def _grow(job: Job, terms: Terms, drafts: Drafts, subtree: Subtree, stack: Longs) -> None:
    layout, limits, free = job.layout, job.limits, subtree.free
    stack[0], waiting = subtree.root, 1
    while waiting:
        waiting -= 1
        node = stack[waiting]
        draft: Draft = drafts[node]
        size = _fit_line(job, terms, draft, node)
        if not has_room(limits, draft.end - draft.start, draft.depth):
            continue
        if not is_impure(limits, draft.impurity, draft.weight):
            continue
        choice = search(
            layout,
            job.level_counts,
            job.lines,
            job.weights,
            job.sides,
            job.levels,
            job.scores,
            Focus(draft.start, draft.end, size, draft.impurity, limits.min_samples_leaf),
            job.grid,
            limits.min_gain - TOLERANCE * draft.impurity,
        )
        if choice.feature >= 0:
            split(layout, job.inputs, job.levels, choice, drafts, node, free, job.spare)
            stack[waiting], stack[waiting + 1] = free + 1, free
            waiting += 2 * subtree.whole
            free += 2


@spliced
def _fit_line(job: Job, terms: Terms, draft: Draft, node: int) -> int:
    """Fit a node, leave its residuals in RESPONSE, and pick the columns for its search."""
    lines, start, end = job.lines, draft.start, draft.end
    rows, weights = job.layout.row[start:end], job.weights[start:end]
    ones, residuals = lines.columns[ONES, start:end], lines.columns[RESPONSE, start:end]
    for index in range(len(rows)):
        weights[index] = job.row_weights[rows[index]]
    draft.weight = product(weights, ones, ones)
    draft.mean, variance = centre(job.targets, rows, weights, -math.inf, math.inf, residuals)
    for feature in range(len(job.inputs)):
        column, term = FIRST_INPUT + feature, terms.start[feature]
        if term < terms.start[feature + 1]:
            centred = lines.columns[column, start:end]
            terms.mean[node, term], lines.variance[column] = centre(
                job.inputs[feature], rows, weights, -math.inf, math.inf, centred
            )
    # Only a root can be short of rows. With a slope for each, it would fit their noise.
    most = len(job.inputs) if len(rows) >= job.limits.min_samples_leaf else len(rows) // 2
    size = pick_columns(lines, job.weights, start, end, most)
    clear(lines.gram, size)
    add_rows(lines.gram, size, lines.columns, lines.picked, job.weights, start, end)
    solve(lines.gram, size)
    line, intercept, magnitude = lines.gram[size - 1], draft.mean, abs(draft.mean)
    # Rounding gives a trace of a slope to columns that have no effect.
    trace = 1e-24 * variance + (1e-16 * draft.mean) ** 2
    for place in range(1, size - 1):
        term = terms.start[lines.picked[place] - FIRST_INPUT]
        if line[place] ** 2 * lines.variance[lines.picked[place]] > trace:
            terms.coefficient[node, 0, term] = line[place]
            intercept -= line[place] * terms.mean[node, term]
            magnitude += abs(line[place] * terms.mean[node, term])
    terms.intercept[node, 0] = intercept
    size = pick_columns(lines, job.weights, start, end, any_int(MOST_SLOPES))
    for feature in range(len(job.inputs)):
        if lines.variance[FIRST_INPUT + feature]:
            slope = terms.coefficient[node, 0, terms.start[feature]]
            add_multiple(residuals, -slope, lines.columns[FIRST_INPUT + feature, start:end])
    error = product(weights, residuals, residuals)
    rounding = 1e-20 * variance + (1e-15 * magnitude) ** 2
    draft.impurity = error if error > rounding * draft.weight else 0.0
    return size
