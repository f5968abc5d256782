"""How ID3 and C4.5 choose a node's split."""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints, Longs
from core.growing.drafts import Draft, Drafts
from core.growing.layout import known_end
from core.growing.limits import Limits
from core.kernels import TOLERANCE, inlined, subroutine
from core.sorting import POSITION

GAIN, GAIN_RATIO, C45 = range(3)

# Quinlan's constants, in release 8.
_MOST_ROWS_REQUIRED = 25
_AVERAGE_GAIN_MARGIN = 1e-3
_MANY_LEVELS_PER_ROW = 0.3

FINDING = np.dtype([("gain", np.float64), ("ratio", np.float64), ("cut", np.int64)])
"""A column's best split, with a gain of -inf if it has none. Numbers before `cut` go left."""


class Rules(NamedTuple):
    criterion: int
    limits: Limits
    level_counts: Ints
    averaged: Ints
    """1 for the columns whose gain counts in C4.5's average."""
    is_plain: bool
    """Whether every cost and fraction is 1, which spares a large node two cache misses per row."""
    table: Floats
    """x * log2(x) for whole numbers."""


class Cases(NamedTuple):
    """The rows of the node under search, by position."""

    fraction: Floats
    """How much of the row is here."""
    cost: Floats
    """Fraction times row weight times class weight, scaled to a mean of 1 at the root."""
    label: Ints
    """Counting only the classes in the node."""
    tallies: Floats
    """[4, classes]: first the node's cost in each class, then working space."""


def averaged_columns(level_counts: Ints, rows: int) -> Ints:
    """A column that is nearly an identifier would raise the average gain beyond all others."""
    few = level_counts < _MANY_LEVELS_PER_ROW * rows
    return (few | ~few.any()).astype(np.int32)


@inlined
def x_log_x(table: Floats, x: float) -> float:
    whole = int(x)
    if whole == x and 0 <= whole < len(table):
        return float(table[whole])
    return x * math.log2(x) if x > 0 else 0.0


@inlined
def _case(rules: Rules, cases: Cases, entry: int) -> tuple[int, float, float]:
    """An entry's label, cost and fraction."""
    position = entry & POSITION
    label = cases.label[position] & POSITION
    if rules.is_plain:
        return label, 1.0, 1.0
    return label, cases.cost[position], cases.fraction[position]


@subroutine
def choose_column(
    rules: Rules,
    cases: Cases,
    entries: Longs,
    draft: Draft,
    rows: float,
    classes: int,
    findings: Drafts,
) -> int:
    """The column to split on, whose finding is left in `findings`, or -1."""
    gains, counted = 0.0, 0
    for feature in range(len(entries)):
        column, finding = entries[feature, draft.start : draft.end], findings[feature]
        _examine(rules, cases, column, rules.level_counts[feature] > 0, rows, classes, finding)
        if finding.gain > -math.inf and rules.averaged[feature]:
            gains += finding.gain
            counted += 1
    if rules.criterion == C45 and not counted:
        return -1
    least_gain = gains / counted - _AVERAGE_GAIN_MARGIN if rules.criterion == C45 else -1.0
    # Only C4.5 refuses a split that gains nothing.
    to_beat = max(rules.limits.min_gain - TOLERANCE, TOLERANCE if rules.criterion == C45 else -1.0)
    chosen = -1
    for feature in range(len(entries)):
        finding = findings[feature]
        score = finding.gain if rules.criterion == GAIN else finding.ratio
        if finding.gain >= least_gain and score > to_beat:
            chosen, to_beat = feature, score + TOLERANCE
    return chosen


@inlined
def _examine(
    rules: Rules,
    cases: Cases,
    column: Longs,
    is_categorical: bool,
    rows: float,
    classes: int,
    finding: Draft,
) -> None:
    finding.gain = -math.inf
    known = known_end(column, 0, len(column))
    if known < 2 or column[0] >> 32 == column[known - 1] >> 32:
        return
    table, totals, total = rules.table, cases.tallies[1], 0.0
    for label in range(classes):
        totals[label] = cases.tallies[0, label]
        total += totals[label]
    unknown = 0.0
    for entry in column[known:]:
        label, cost, fraction = _case(rules, cases, entry)
        totals[label] -= cost
        unknown += cost
        rows -= fraction
    before = x_log_x(table, total - unknown)
    for label in range(classes):
        before -= x_log_x(table, totals[label])
    if is_categorical:
        after, branch_logs, price = _by_level(rules, cases, column[:known], classes)
    else:
        after, branch_logs, price = _by_threshold(
            rules, cases, column[:known], rows, classes, finding
        )
    gain = (before - after - price) / total
    if rules.criterion == C45:
        spread = (x_log_x(table, total) - branch_logs - x_log_x(table, unknown)) / total
    else:
        spread = (x_log_x(table, total - unknown) - branch_logs) / (total - unknown)
    if after < math.inf and (rules.criterion != C45 or is_categorical or gain > TOLERANCE):
        finding.gain, finding.ratio = gain, gain / spread if spread > TOLERANCE else 0.0


@inlined
def _by_level(rules: Rules, cases: Cases, known: Longs, classes: int) -> tuple[float, float, float]:
    """The branches' summed entropy (inf if refused), their sum of w log w, and no price."""
    tally, least = cases.tallies[2], rules.limits.min_samples_leaf * (1 - TOLERANCE)
    if least < 1 and rules.criterion != C45:
        least = 0.0  # As in the textbooks, a category may have just a part of a row.
    for label in range(classes):
        tally[label] = 0.0
    entropy, branch_logs, branches, large, rows = 0.0, 0.0, 0, 0, 0.0
    for index in range(len(known)):
        label, cost, fraction = _case(rules, cases, known[index])
        tally[label] += cost
        rows += fraction
        if index + 1 == len(known) or known[index] >> 32 != known[index + 1] >> 32:
            weight = 0.0
            for label in range(classes):
                entropy -= x_log_x(rules.table, tally[label])
                weight += tally[label]
                tally[label] = 0.0
            branch_logs += x_log_x(rules.table, weight)
            branches += 1
            large += rows >= least
            rows = 0.0
    allowed = large >= (2 if rules.criterion == C45 else branches)
    return entropy + branch_logs if allowed else math.inf, branch_logs, 0.0


@inlined
def _by_threshold(
    rules: Rules, cases: Cases, known: Longs, rows: float, classes: int, finding: Draft
) -> tuple[float, float, float]:
    """As `_by_level` for the best cut, with C4.5's price in bits for having chosen it."""
    table, least = rules.table, rules.limits.min_samples_leaf * (1 - TOLERANCE)
    if rules.criterion == C45:
        fair_share = min(0.1 * rows / cases.tallies.shape[1], _MOST_ROWS_REQUIRED)
        least = max(least, fair_share * (1 - TOLERANCE))
    totals, lefts, logs = cases.tallies[1], cases.tallies[2], cases.tallies[3]
    total, class_logs = 0.0, 0.0
    for label in range(classes):
        lefts[label], logs[label] = 0.0, x_log_x(table, totals[label])
        total += totals[label]
        class_logs += logs[label]
    best, best_branch_logs, candidates, weight, left_rows = math.inf, 0.0, 0, 0.0, 0.0
    for index in range(len(known) - 1):
        label, cost, fraction = _case(rules, cases, known[index])
        lefts[label] += cost
        both = x_log_x(table, lefts[label]) + x_log_x(table, totals[label] - lefts[label])
        class_logs += both - logs[label]
        logs[label] = both
        weight += cost
        left_rows += fraction
        if known[index] >> 32 != known[index + 1] >> 32 and least <= left_rows <= rows - least:
            candidates += 1
            branch_logs = x_log_x(table, weight) + x_log_x(table, total - weight)
            if branch_logs - class_logs < best - TOLERANCE * total:
                best, best_branch_logs = branch_logs - class_logs, branch_logs
                finding.cut = index + 1
    return best, best_branch_logs, math.log2(max(candidates, 1)) if rules.criterion == C45 else 0.0
