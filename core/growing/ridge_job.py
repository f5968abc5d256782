"""What growing one ridge tree reads, and the space that it works in."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints, Longs
from core.growing.categories import Levels, make_levels
from core.growing.layout import Layout
from core.growing.lessons import Lesson
from core.growing.lines import Lines, make_lines
from core.growing.ridge_terms import TermPlan
from core.tree import SLOPE

TABLE_VARIANCE = 0.02
"""This share of a column's whole variance keeps a narrow node from taking a steep slope."""
CORRECTED_SLOPES = 32
"""A node corrects only so many slopes, so that wide tables stay cheap."""
MOST_SPLITTING_OUTPUTS = 3
"""A node is split for the classes that it gets most wrong."""


class Recipe(NamedTuple):
    penalty: float
    """How many rows' worth of evidence a correction must outweigh."""
    rate: float
    """The share of each correction that is added."""
    link: int
    min_rows: int = 5
    min_real_rows: int = 1
    max_depth: int = 40
    max_terms: int = -1
    """-1 for no limit."""
    offsets_first: bool = False
    """Whether more levels get offsets, at the cost of leaves."""
    cuts: int = 32
    """How many cuts of each column to try."""
    seed: int = 0
    """Unless 0, the tree is one of a forest: its nodes try some columns, at random cuts, and
    nobody reads its formulas."""


class Job(NamedTuple):
    layout: Layout
    inputs: Floats
    answers: Floats
    row_weights: Floats
    real_rows: int
    input_bounds: Floats
    level_counts: Ints
    level_start: Longs
    level_term: Longs
    recipe: Recipe
    scores: Floats
    """[rows, outputs]: what the formulas of each row's current node give."""
    fitted: Floats
    """The same, through the link."""
    lines: Lines
    term_at: Ints
    """[features with offsets, positions]: the offset that applies."""
    term_row: Longs
    """Each feature's row in `term_at`; any row, for one without offsets."""
    vectors: Floats
    """[.., positions]: see the names below."""
    losses: Floats
    """[outputs]: the node's squared error in each."""
    tallies: Floats
    """[3, terms]"""
    levels: Levels
    spare: Longs

    def for_thread(self) -> "Job":
        losses, tallies, levels = deepcopy((self.losses, self.tallies, self.levels))
        lines = self.lines.for_thread()
        return self._replace(lines=lines, losses=losses, tallies=tallies, levels=levels)


# Rows of `Job.vectors`. Gradients and curvatures alternate, a pair for each splitting output.
WEIGHT, CHANGE, GRADIENT, CURVATURE = range(4)


def make_job(
    lesson: Lesson, level_counts: Ints, plan: TermPlan, layout: Layout, recipe: Recipe
) -> Job:
    features, rows = layout.entries.shape
    has_offsets = np.array([terms not in ([], [SLOPE]) for terms in plan.levels])
    slots = MOST_SPLITTING_OUTPUTS if lesson.answers.shape[1] > 2 else 1
    return Job(
        layout,
        *lesson,
        level_counts=level_counts,
        level_start=plan.level_start,
        level_term=plan.level_term,
        recipe=recipe,
        scores=np.empty_like(lesson.answers),
        fitted=np.empty_like(lesson.answers),
        lines=make_lines(features, rows, CORRECTED_SLOPES),
        term_at=np.empty((max(has_offsets.sum(), 1), rows), np.int32),
        term_row=(np.cumsum(has_offsets) - 1).clip(0),
        vectors=np.empty((GRADIENT + 2 * slots, rows)),
        losses=np.empty(lesson.answers.shape[1]),
        tallies=np.empty((3, sum(map(len, plan.levels)))),
        levels=make_levels(int(level_counts.max()), MOST_SPLITTING_OUTPUTS),
        spare=np.empty(rows, np.int64),
    )
