"""ID3 and C4.5: a branch per category, and rows with a gap shared among all branches.

Such rows belong to several nodes at once, so slices of one layout no longer suffice. A split sorts
them into a slice of their own, and each child, when its turn comes, merges them with its own rows
into free space. The largest child goes last and takes its parent's place, which bounds that space.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core import impurity
from core.arrays import Floats, Ints, Longs
from core.dataset import Dataset
from core.growing.drafts import (
    Draft,
    Drafts,
    begin,
    breadth_first,
    new_drafts,
    threshold_before,
    to_splits,
)
from core.growing.layout import Layout, known_end
from core.growing.limits import Limits, has_room, is_impure
from core.growing.quinlan_search import (
    C45,
    FINDING,
    GAIN,
    GAIN_RATIO,
    Cases,
    Rules,
    averaged_columns,
    choose_column,
    x_log_x,
)
from core.kernels import inlined, kernel, subroutine
from core.options import Options
from core.pruning.bottom_up import fruitless
from core.sorting import POSITION
from core.table import Sample
from core.tree import ALL_BRANCHES, CATEGORY, THRESHOLD, Tree

_TASK = np.dtype(
    [
        ("node", np.int64),
        ("gaps_start", np.int64),
        ("gaps_end", np.int64),
        ("share", np.float64),
        ("home", np.int64),
        ("free", np.int64),
    ]
)
"""A node that waits: the rows with a gap and its share of them, where to merge, what is free."""


class _Work(NamedTuple):
    layout: Layout
    cases: Cases
    sample: Sample
    scaled_costs: Floats
    renamed: Ints
    spare: Longs
    spare_fraction: Floats
    goes: Longs
    """For each row of the node being split: branch << 32 | new position."""
    cursors: Longs
    """Per branch."""


class _Nodes(NamedTuple):
    drafts: Drafts
    tasks: Drafts
    totals: Floats
    """[nodes, classes]"""
    rows: Floats
    level: Longs
    """The category that leads to the node, or -1."""


def grow_quinlan(dataset: Dataset, layout: Layout, options: Options) -> Tree:
    grown = _grow(dataset, layout, options)
    order = breadth_first(grown.drafts)
    nodes, totals, levels = grown.drafts.take(order), grown.totals[order], grown.level[order]
    weight, costs = totals.sum(axis=1), totals * dataset.class_weights
    parents = np.repeat(np.arange(len(nodes)), nodes["branches"])
    branches = np.arange(len(parents)) - np.searchsorted(parents, parents)
    maps = np.column_stack((parents, levels[1:], branches))[levels[1:] >= 0]
    tree = Tree(
        to_splits(nodes, weight, maps),
        rows=grown.rows[order],
        weight=weight,
        value=totals / weight[:, None],
        error=impurity.misclassified(costs),
        impurity=impurity.entropy(costs),
    )
    if options.algorithm == "c45":
        return tree.collapse(fruitless(tree, dataset.class_weights))
    return tree


def _grow(dataset: Dataset, layout: Layout, options: Options) -> _Nodes:
    rows, classes = len(layout.row), len(dataset.target.classes)
    most_branches = max(int(dataset.level_counts.max()), 2)
    whole = np.arange(rows + 1.0)
    rules = Rules(
        criterion={"gain": GAIN, "gain_ratio": GAIN_RATIO, None: C45}[options.criterion],
        limits=Limits.of(options),
        level_counts=dataset.level_counts,
        averaged=averaged_columns(dataset.level_counts, rows),
        is_plain=bool(np.all(dataset.costs == 1)) and not any(f.has_gaps for f in dataset.features),
        table=whole * np.log2(np.maximum(whole, 1)),
    )
    work = _Work(
        layout=layout,
        cases=Cases(
            np.ones(rows), np.empty(rows), np.empty(rows, np.int32), np.empty((4, classes))
        ),
        sample=dataset.sample,
        scaled_costs=dataset.costs / dataset.costs[layout.row].mean(),
        renamed=np.full(classes, -1, np.int32),
        spare=np.empty(rows, np.int64),
        spare_fraction=np.empty(rows),
        goes=np.empty(rows, np.int64),
        cursors=np.empty(most_branches + 2, np.int64),
    )
    nodes = _Nodes(
        new_drafts(1, rows), np.zeros(1, _TASK), np.empty((1, classes)), np.empty(1), np.array([-1])
    )
    nodes.tasks["free"] = rows
    findings, waiting, used = np.empty(len(layout.entries), FINDING), 1, 1
    # Kernels allocate nothing, so this one returns whenever it runs short of nodes or positions.
    while waiting:
        if used + most_branches > len(nodes.drafts):
            size = 2 * used + most_branches + 256
            nodes = _Nodes(*(_longer(array, size) for array in nodes))
        waiting, used, positions = _grow_nodes(rules, work, nodes, findings, waiting, used)
        if positions:
            work = _with_positions(work, positions + rows // 2)
    return nodes


def _longer(array: NDArray[Any], size: int, axis: int = 0) -> NDArray[Any]:
    longer = np.empty((*array.shape[:axis], size, *array.shape[axis + 1 :]), array.dtype)
    longer[tuple(slice(length) for length in array.shape)] = array
    return longer


def _with_positions(work: _Work, size: int) -> _Work:
    entries, row, moved = work.layout
    layout = Layout(_longer(entries, size, axis=1), _longer(row, size), _longer(moved, size))
    fraction, cost, label, tallies = work.cases
    cases = Cases(_longer(fraction, size), _longer(cost, size), _longer(label, size), tallies)
    return work._replace(layout=layout, cases=cases)


@kernel
def _grow_nodes(
    rules: Rules, work: _Work, nodes: _Nodes, findings: Drafts, waiting: int, used: int
) -> tuple[int, int, int]:
    """Returns the tasks still waiting, the nodes used, and the positions needed if too few."""
    while waiting and used + len(work.cursors) - 2 <= len(nodes.drafts):
        task: Draft = nodes.tasks[waiting - 1]
        node, free = task.node, task.free
        draft: Draft = nodes.drafts[node]
        if task.gaps_start < task.gaps_end:
            end = task.home + draft.end - draft.start + task.gaps_end - task.gaps_start
            if end > len(work.layout.row):
                return waiting, used, end
            _merge_gaps(work, draft, task)
            free = max(free, end)
        waiting -= 1
        classes, entropy, cost = _focus_on(rules, work, nodes, node)
        rows = nodes.rows[node]
        if classes < 2 or not (
            has_room(rules.limits, rows, draft.depth) and is_impure(rules.limits, entropy, cost)
        ):
            continue
        entries = work.layout.entries
        feature = choose_column(rules, work.cases, entries, draft, rows, classes, findings)
        if feature >= 0:
            draft.feature, draft.first_child, draft.missing_branch = feature, used, ALL_BRANCHES
            draft.kind = CATEGORY if rules.level_counts[feature] else THRESHOLD
            finding: Draft = findings[feature]
            _begin_children(work, nodes, draft, draft.start + finding.cut, waiting, free)
            _distribute(work, nodes, draft)
            waiting += draft.branches
            used += draft.branches
    return waiting, used, 0


@subroutine
def _focus_on(rules: Rules, work: _Work, nodes: _Nodes, node: int) -> tuple[int, float, float]:
    """Fill in a node's totals and cases. Returns its classes, summed entropy and cost."""
    cases, totals, count = work.cases, nodes.totals[node], 0
    draft: Draft = nodes.drafts[node]
    for label in range(len(totals)):
        totals[label], work.renamed[label] = 0.0, -1
    nodes.rows[node] = 0.0
    for position in range(draft.start, draft.end):
        row, fraction = work.layout.row[position], cases.fraction[position]
        label = int(work.sample.targets[row])
        if work.renamed[label] < 0:
            work.renamed[label], cases.tallies[0, count] = count, 0.0
            count += 1
        cases.label[position] = work.renamed[label]
        cases.cost[position] = fraction * work.scaled_costs[row]
        cases.tallies[0, work.renamed[label]] += cases.cost[position]
        totals[label] += fraction * work.sample.weights[row]
        nodes.rows[node] += fraction
    entropy, cost = 0.0, 0.0
    for label in range(count):
        entropy -= x_log_x(rules.table, cases.tallies[0, label])
        cost += cases.tallies[0, label]
    return count, entropy + x_log_x(rules.table, cost), cost


@subroutine
def _begin_children(
    work: _Work, nodes: _Nodes, draft: Draft, cut: int, waiting: int, free: int
) -> None:
    """Mark each position with its branch (gaps get one past the last), and queue the children."""
    layout, inputs = work.layout, work.sample.inputs
    column = layout.entries[draft.feature]
    known = known_end(column, draft.start, draft.end)
    if draft.kind == THRESHOLD:
        draft.threshold = threshold_before(layout, inputs, draft.feature, cut)
    start, weight, total, largest, most = draft.start, 0.0, 0.0, 0, 0
    for index in range(draft.start, draft.end):
        position = column[index] & POSITION
        layout.moved[position] = draft.branches
        if index >= known:
            continue
        row = layout.row[position]
        weight += work.cases.fraction[position] * work.sample.weights[row]
        end = index + 1
        if end == known or (
            end == cut if draft.kind == THRESHOLD else column[end] >> 32 != column[index] >> 32
        ):
            child = draft.first_child + draft.branches
            begin(nodes.drafts[child], start, end, draft.depth + 1)
            nodes.level[child] = inputs[draft.feature, row] if draft.kind == CATEGORY else -1
            nodes.rows[child] = weight  # Held here until the child's turn.
            if end - start > most:
                largest, most = draft.branches, end - start
            start, weight, total = end, 0.0, total + weight
            draft.branches += 1
    for turn in range(draft.branches):
        task: Draft = nodes.tasks[waiting + turn]
        task.node = draft.first_child + (largest + turn) % draft.branches
        task.gaps_start, task.gaps_end, task.free = known, draft.end, free
        task.share, task.home = nodes.rows[task.node] / total, free if turn else draft.start


@subroutine
def _distribute(work: _Work, nodes: _Nodes, draft: Draft) -> None:
    """Move the marked positions into their children's slices, and the gaps behind them."""
    layout, fraction, cursors, spare = work.layout, work.cases.fraction, work.cursors, work.spare
    start, end = draft.start, draft.end
    _reset_cursors(nodes, draft, cursors)
    for position in range(start, end):
        branch = layout.moved[position]
        place = cursors[branch]
        cursors[branch] += 1
        work.goes[position - start] = branch << 32 | start + place
        spare[place], work.spare_fraction[place] = layout.row[position], fraction[position]
    _put_rows(work, start, end)
    for feature in range(len(layout.entries)):
        column = layout.entries[feature, start:end]
        _reset_cursors(nodes, draft, cursors)
        for entry in column:
            goes = work.goes[(entry - start) & POSITION]
            branch = goes >> 32 & POSITION
            spare[np.uint64(cursors[branch])] = entry & ~POSITION | goes & POSITION
            cursors[branch] += 1
        for index in range(len(column)):
            column[index] = spare[index]


@inlined
def _reset_cursors(nodes: _Nodes, draft: Draft, cursors: Longs) -> None:
    for branch in range(draft.branches):
        child: Draft = nodes.drafts[draft.first_child + branch]
        cursors[branch], cursors[branch + 1] = child.start - draft.start, child.end - draft.start


@subroutine
def _merge_gaps(work: _Work, draft: Draft, task: Draft) -> None:
    """Give a node a slice at `task.home` with its own rows and its share of those with a gap."""
    layout, spare = work.layout, work.spare
    own_rows = draft.end - draft.start
    size = own_rows + task.gaps_end - task.gaps_start
    own_shift, gaps_shift = task.home - draft.start, task.home + own_rows - task.gaps_start
    for column in layout.entries:
        own, gap = draft.start, task.gaps_start
        for index in range(size):
            if gap == task.gaps_end or (own < draft.end and column[own] < column[gap]):
                spare[index] = column[own] + own_shift
                own += 1
            else:
                spare[index] = column[gap] + gaps_shift
                gap += 1
        for index in range(size):
            column[task.home + index] = spare[index]
    for index in range(size):
        position = task.home + index - (own_shift if index < own_rows else gaps_shift)
        spare[index] = layout.row[position]
        share = 1.0 if index < own_rows else task.share
        work.spare_fraction[index] = work.cases.fraction[position] * share
    draft.start, draft.end = task.home, task.home + size
    _put_rows(work, draft.start, draft.end)


@subroutine
def _put_rows(work: _Work, start: int, end: int) -> None:
    for index in range(end - start):
        work.layout.row[start + index] = work.spare[index]
        work.cases.fraction[start + index] = work.spare_fraction[index]
