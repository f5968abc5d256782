"""The ridge tree: each node adds a small linear correction to its parent's formulas."""

from functools import partial

import numpy as np

from core.arrays import Floats, Longs
from core.dataset import Dataset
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
from core.growing.lessons import Lesson
from core.growing.ridge_job import WEIGHT, Job, Recipe, make_job
from core.growing.ridge_search import search
from core.growing.ridge_step import fit_node
from core.growing.ridge_terms import plan_terms
from core.growing.subtrees import TOP_NODES, Subtree, grow_subtrees
from core.growing.terms import Terms, make_terms
from core.growing.thinning import thin
from core.kernels import kernel
from core.tree import EXP, SOFTMAX, Tree

_MANY_LEAVES, _ROWS_PER_LEAF = 4000, 25
"""A large table's leaves hold so many rows on average, which bounds the memory."""
_PERFECT = 1e-7
"""A node whose mean squared error is this share of the target's variance is a leaf."""


def grow_ridge_tree(dataset: Dataset, lesson: Lesson, layout: Layout, recipe: Recipe) -> Tree:
    """Learn from the layout's rows of `lesson`, whose features are those of `dataset`."""
    if is_tilted := bool(np.any(dataset.class_weights != 1)):
        lesson = lesson.tilted(dataset.class_weights)
    rows, outputs = layout.row.copy(), lesson.answers.shape[1]
    weights, answers = lesson.weights[rows], lesson.answers[rows]
    mean = np.einsum("n,no->o", weights, answers) / weights.sum()
    bounds = np.array([answers.min(), answers.max()])
    origin, unit, start = _standard_form(answers, weights, mean, recipe.link)
    standard = lesson._replace(
        answers=(lesson.answers - origin) / unit, weights=lesson.weights / weights.mean()
    )
    plan = plan_terms(dataset, recipe.offsets_first)
    leaves = min(len(rows) // recipe.min_rows, max(len(rows) // _ROWS_PER_LEAF, _MANY_LEAVES))
    capacity = min(plan.nodes, 2 * leaves + TOP_NODES)
    terms, drafts = make_terms(plan.levels, capacity, outputs), new_drafts(capacity, len(rows))
    job = make_job(standard, dataset.level_counts, plan, layout, recipe)
    terms.intercept[0] = job.scores[:] = start
    value = np.zeros((capacity, outputs))
    grow_subtrees(drafts, partial(_grow_subtree, job, terms, drafts, value))
    layout.release_columns()
    del job

    order = breadth_first(drafts)
    nodes, terms, value = drafts[order], terms.of(order), value[order]
    maps = maps_from_slices(nodes, layout, lesson.inputs, dataset.level_counts)
    splits = to_splits(nodes, nodes["weight"], maps)
    if not recipe.seed:
        noise = np.sqrt(nodes["impurity"] / nodes["weight"])
        thin(terms, plan, splits, value, noise, recipe.link, recipe.max_terms < 0)
    if recipe.link == EXP:
        terms.intercept[:] += np.log(unit)
    else:
        terms.intercept[:] = terms.intercept * unit + origin
        terms.coefficient[:] *= unit
    if is_tilted:  # Back to the classes' real rates.
        terms.intercept[:] -= np.log(dataset.class_weights / dataset.class_weights[0])
    impurity = nodes["impurity"] * (unit**2 * weights.mean())
    if recipe.link == SOFTMAX:
        bounds = np.array([-np.inf, np.inf])
    return Tree(
        splits=splits,
        rows=(nodes["end"] - nodes["start"]).astype(np.float64),
        weight=nodes["weight"] * weights.mean(),
        value=value * unit + origin,
        error=impurity,
        impurity=impurity,
        formulas=terms.to_formulas(recipe.link, lesson.input_bounds, bounds),
    )


def _standard_form(
    answers: Floats, weights: Floats, mean: Floats, link: int
) -> tuple[float, float, Floats]:
    """The origin and unit that bring the answers to a size of about 1, and their first scores."""
    if link == SOFTMAX:
        logits = np.log(mean + 1e-3 / len(answers))
        return 0.0, 1.0, logits - (logits[0] if len(mean) == 2 else logits.mean())
    if answers.min() == answers.max():
        return float(answers[0, 0]), 1.0, np.zeros(1)
    if link == EXP:
        return 0.0, float(mean[0]), np.zeros(1)
    spread = np.sqrt(np.average((answers[:, 0] - mean) ** 2, weights=weights))
    return float(mean[0]), float(spread), np.zeros(1)


def _grow_subtree(job: Job, terms: Terms, drafts: Drafts, value: Floats, subtree: Subtree) -> None:
    _grow(job.for_thread(), terms, drafts, value, subtree, np.empty((len(drafts), 2), np.int64))


@kernel
def _grow(
    job: Job, terms: Terms, drafts: Drafts, value: Floats, subtree: Subtree, stack: Longs
) -> None:
    """`stack` has room for a node and its parent in each row."""
    layout, recipe, free, last = job.layout, job.recipe, subtree.free, drafts[subtree.root].end
    stack[0, 0], stack[0, 1], waiting = subtree.root, subtree.parent, 1
    while waiting:
        waiting -= 1
        node = stack[waiting, 0]
        draft: Draft = drafts[node]
        start, end = draft.start, draft.end
        draft.weight, draft.impurity = fit_node(job, terms, node, stack[waiting, 1], start, end)
        for position in range(start, end):
            share = job.vectors[WEIGHT, position] / draft.weight
            for output in range(value.shape[1]):
                value[node, output] += share * job.answers[layout.row[position], output]
        # The nodes that are left are shared evenly among the rows that have no leaf yet.
        room = (subtree.limit - free) * (end - start) / (last - start)
        if draft.depth >= recipe.max_depth or end - start < 2 * recipe.min_rows or room < 2:
            continue
        if not draft.impurity > _PERFECT * draft.weight:
            continue
        choice = search(job, node, start, end, draft.impurity)
        if choice.feature >= 0:
            split(layout, job.inputs, job.levels, choice, drafts, node, free, job.spare)
            stack[waiting, 0], stack[waiting + 1, 0] = free + 1, free
            stack[waiting, 1] = stack[waiting + 1, 1] = node
            waiting += 2 * subtree.whole
            free += 2
