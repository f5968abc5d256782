"""Teaching one ridge tree what a small forest of them knows.

A lone tree's splits are unsteady, because each rests on few rows. So a forest labels many made-up
rows that lie among the real ones, and the tree learns from those too. Every leaf keeps a real row.
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.dataset import Dataset
from core.growing.layout import Layout, sort_columns
from core.growing.lessons import Lesson
from core.growing.ridge_job import CORRECTED_SLOPES, Recipe
from core.growing.ridge_terms import plan_terms
from core.growing.ridge_tree import grow_ridge_tree
from core.outputs import outputs_at
from core.routing import route
from core.tree import EXP, IDENTITY, SOFTMAX, Tree

_BUDGET = 7e8
"""For one tree and its forest, in about nanoseconds. Work is counted, as a clock would not give
the same tree twice."""
_TEACHERS = range(8, 25)
_MADE_UP_PER_ROW = range(2, 61)

_REAL_WEIGHT = 3.0
"""How many made-up rows a real one counts for."""
_FARTHEST_PARTNER = 50
_FARTHEST_WAY, _WOBBLE = 0.7, 0.2
_NUMBER_SWAPS, _CATEGORY_SWAPS = 0.15, 0.3


class Plan(NamedTuple):
    teachers: int
    made_up_per_row: int


def affordable_plan(dataset: Dataset) -> Plan | None:
    """The most that the budget buys, or None if that is too little to help."""
    features, classes = len(dataset.features), len(dataset.target.classes)
    outputs = classes if classes > 2 else 1
    slopes = min(int(np.sum(dataset.level_counts == 0)), CORRECTED_SLOPES)
    per_level = 40 + 10 * features + 15 * classes + outputs * (slopes**2 / 4 + 2 * features)
    growing = dataset.rows * math.log2(1 + dataset.rows) * per_level
    terms = sum(map(len, plan_terms(dataset).levels))
    labelling = dataset.rows * (60 + 2 * outputs * terms)
    teachers = min(int(0.4 * _BUDGET / (growing + 10 * labelling)), _TEACHERS[-1])
    made_up = int((_BUDGET - teachers * growing) / (growing + teachers * labelling))
    if teachers < _TEACHERS[0] or made_up < _MADE_UP_PER_ROW[0]:
        return None
    return Plan(teachers, min(made_up, _MADE_UP_PER_ROW[-1]))


def grow_distilled(
    dataset: Dataset, lesson: Lesson, layout: Layout, recipe: Recipe, plan: Plan, seed: int
) -> Tree:
    """Learn from the layout's rows alone. `recipe` is the one that suits a plain ridge tree."""
    rows = layout.row
    real = lesson._replace(
        inputs=lesson.inputs.take(rows, axis=1),
        answers=lesson.answers[rows],
        weights=lesson.weights[rows],
        real_rows=len(rows),
    )
    forest, orders = _grow_forest(dataset, real, recipe, plan.teachers)
    inputs, weights = _make_up(dataset, real, orders, plan.made_up_per_row * len(rows), seed)
    answers = np.zeros((len(weights), real.answers.shape[1]))
    for tree in forest:
        answers += outputs_at(tree, inputs, route(tree, inputs)) / len(forest)
    taught = real._replace(inputs=inputs, answers=answers, weights=weights)
    # The forest's answers have little noise, so they are followed closely.
    student = recipe._replace(penalty=4.0, rate=0.6, min_rows=max(recipe.min_real_rows, 10))
    tree = grow_ridge_tree(dataset, taught, sort_columns(inputs), student)
    tree.formulas.output_bounds[:] = forest[0].formulas.output_bounds
    return tree


def _grow_forest(
    dataset: Dataset, real: Lesson, recipe: Recipe, teachers: int
) -> tuple[list[Tree], Ints]:
    """The trees, and for each the rows from its first leaf to its last."""
    links = [SOFTMAX] if recipe.link == SOFTMAX else [IDENTITY]
    if recipe.link != SOFTMAX and real.answers.min() >= 0:
        links.append(EXP)
    every_row, sorted_once = np.ones(real.real_rows, np.bool_), sort_columns(real.inputs)
    forest, orders = [], []
    for index in range(teachers):
        # Averaging steadies the trees, so each needs less shrinking than a lone one.
        link, layout = links[index % len(links)], sorted_once.subset(every_row)
        teacher = Recipe(math.sqrt(recipe.penalty), 0.5, link, min_rows=2, cuts=2, seed=index + 1)
        forest.append(grow_ridge_tree(dataset, real, layout, teacher))
        orders.append(layout.row)
    return forest, np.array(orders)


def _make_up(
    dataset: Dataset, real: Lesson, orders: Ints, count: int, seed: int
) -> tuple[Floats, Floats]:
    """The real inputs and `count` more, and weights for them that add up to the real ones' sum.

    Each is a real row moved towards a partner, a row that some tree has put near it.
    """
    random, rows = np.random.RandomState(seed), real.real_rows
    tree, place = random.randint(len(orders), size=count), random.randint(rows, size=count)
    steps = np.ceil(_FARTHEST_PARTNER ** random.rand(count)) * random.choice([-1, 1], count)
    near = (place + steps.astype(np.int64)) % (2 * rows)
    one, other = orders[tree, place], orders[tree, np.minimum(near, 2 * rows - 1 - near)]
    way, inputs = random.rand(count) * _FARTHEST_WAY, np.empty((len(real.inputs), rows + count))
    inputs[:, :rows] = real.inputs
    for feature, values, made in zip(dataset.features, real.inputs, inputs[:, rows:], strict=True):
        own, partners, chance = values[one], values[other], random.rand(count)
        made[:] = np.where(chance < _CATEGORY_SWAPS, partners, own)
        if feature.range:
            with np.errstate(over="ignore", invalid="ignore"):
                moved = own + (way + _WOBBLE * random.randn(count)) * (partners - own)
            between = (chance >= _NUMBER_SWAPS) & np.isfinite(moved)
            made[between] = _nearest(np.unique(values[~np.isnan(values)]), moved[between])
    weights = np.append(real.weights * _REAL_WEIGHT, real.weights[one])
    return inputs, weights * (real.weights.sum() / weights.sum())


def _nearest(seen: Floats, values: Floats) -> Floats:
    """Made-up rows keep to values that occur, so that thresholds read like the table's own."""
    return seen[np.searchsorted(seen[:-1] / 2 + seen[1:] / 2, values)]
