"""What the learners with formulas share in splitting a node."""

from typing import NamedTuple

from core.arrays import Floats, Longs
from core.growing.binary import send_cut, send_levels
from core.growing.categories import Levels, best_subset
from core.growing.drafts import Draft, Drafts, begin
from core.growing.layout import Layout, partition, renumber
from core.kernels import any_int, inlined
from core.sorting import POSITION


class Choice(NamedTuple):
    """A split: known values before the index `cut` go left, or `levels` are divided."""

    gain: float
    feature: int
    cut: int
    missing_left: bool
    levels: int


@inlined
def divide_levels(
    levels: Levels,
    column: Longs,
    start: int,
    end: int,
    scores: Floats,
    weights: Floats,
    min_rows: int,
    tolerance: float,
) -> tuple[float, int]:
    """Divide a node's categories by `scores`: [outputs, positions], weighted and centred.

    Leaves the division in `levels`, and returns its gain and the number of levels.
    """
    count, rank = any_int(0), -1
    for index in range(start, end):
        position = column[index] & POSITION
        if column[index] >> 32 != rank:
            rank, levels.start[count], levels.weight[count] = column[index] >> 32, index, 0.0
            for output in range(len(scores)):
                levels.sums[count, output] = 0.0
            count += 1
        levels.weight[count - 1] += weights[position]
        for output in range(len(scores)):
            levels.sums[count - 1, output] += scores[output, position]
    levels.start[count] = end
    return best_subset(levels, count, len(scores), min_rows, tolerance), count


@inlined
def split(
    layout: Layout,
    inputs: Floats,
    levels: Levels,
    choice: Choice,
    drafts: Drafts,
    node: int,
    free: int,
    spare: Longs,
) -> None:
    """Carry out a choice, and begin its two children at `free`."""
    draft: Draft = drafts[node]
    draft.feature, draft.first_child, draft.branches = choice.feature, free, 2
    if choice.levels:
        middle = send_levels(layout, draft, levels, choice.levels)
    else:
        middle = send_cut(layout, inputs, draft, choice.cut, choice.missing_left)
    renumber(layout, draft.start, middle, draft.end, spare)
    partition(layout, any_int(0), len(inputs), draft.start, middle, draft.end, spare)
    begin(drafts[free], draft.start, middle, draft.depth + 1)
    begin(drafts[free + 1], middle, draft.end, draft.depth + 1)
