"""Carrying out a two-way split of `draft.feature`: the draft's test, and each row's branch.

Both functions return the border of the two children, ready for `renumber`.
"""

from core.arrays import Floats
from core.growing.categories import Levels
from core.growing.drafts import HEAVIER, Draft, threshold_before
from core.growing.layout import Layout, known_end, send
from core.kernels import subroutine
from core.tree import CATEGORY, IS_MISSING, THRESHOLD


@subroutine
def send_cut(layout: Layout, inputs: Floats, draft: Draft, cut: int, missing_left: bool) -> int:
    """Send the known values before the index `cut` of the column to the left."""
    feature, start, end = draft.feature, draft.start, draft.end
    known = known_end(layout.entries[feature], start, end)
    draft.kind = IS_MISSING if cut == known else THRESHOLD
    if cut < known:
        draft.threshold = threshold_before(layout, inputs, feature, cut)
    draft.missing_branch = HEAVIER if known == end else 1 - missing_left
    send(layout, feature, start, cut, 0)
    send(layout, feature, cut, known, 1)
    send(layout, feature, known, end, 1 - missing_left)
    return cut + (end - known if missing_left else 0)


@subroutine
def send_levels(layout: Layout, draft: Draft, levels: Levels, count: int) -> int:
    """Send each of `count` levels the way that `best_subset` found."""
    middle: int = draft.start
    for level in range(count):
        first, last, branch = levels.start[level], levels.start[level + 1], levels.branch[level]
        send(layout, draft.feature, first, last, branch)
        middle += 0 if branch else last - first
    has_gaps = known_end(layout.entries[draft.feature], draft.end - 1, draft.end) < draft.end
    draft.kind = CATEGORY
    draft.missing_branch = levels.branch[count - 1] if has_gaps else HEAVIER
    return middle
