"""CART: exact binary splits by squared error or Gini.

Near the root the threads share each node's columns; below, each takes whole subtrees.
"""

import math

import numpy as np

from core import impurity
from core.arrays import Longs
from core.dataset import Dataset
from core.growing.binary import send_cut, send_levels
from core.growing.cart_search import (
    CARRY_ROWS,
    FINDING,
    Focus,
    Job,
    Space,
    divide_levels,
    focus_on,
    search,
)
from core.growing.categories import make_levels
from core.growing.drafts import (
    Draft,
    Drafts,
    begin,
    breadth_first,
    class_totals,
    maps_from_slices,
    new_drafts,
    to_splits,
)
from core.growing.layout import Layout, partition, renumber
from core.growing.limits import Limits, has_room, is_impure
from core.kernels import TOLERANCE, any_int, kernel
from core.options import Options
from core.threads import FEWEST_SHARED_CELLS, free_threads, parallel_map, spans
from core.tree import Tree

_SUBTREES_PER_THREAD = 3


def grow_cart(dataset: Dataset, layout: Layout, options: Options) -> Tree:
    nodes = _grow(_make_job(dataset, layout, Limits.of(options)))
    rows = (nodes["end"] - nodes["start"]).astype(np.float64)
    summed_impurity = nodes["impurity"].copy()
    if dataset.target.classes:
        value = class_totals(nodes, layout, dataset)
        weight = value.sum(axis=1)
        error = impurity.misclassified(value * dataset.class_weights)
        value /= weight[:, None]
    else:
        weight, value, error = (
            nodes["weight"].copy(),
            nodes["mean"].copy()[:, None],
            summed_impurity,
        )
    maps = maps_from_slices(nodes, layout, dataset.sample.inputs, dataset.level_counts)
    return Tree(to_splits(nodes, weight, maps), rows, weight, value, error, summed_impurity)


def _make_job(dataset: Dataset, layout: Layout, limits: Limits) -> Job:
    rows = len(layout.row)
    return Job(
        layout=layout,
        inputs=dataset.sample.inputs,
        targets=dataset.sample.targets,
        costs=dataset.costs,
        level_counts=dataset.level_counts,
        classes=len(dataset.target.classes),
        weighted=bool(np.any(dataset.costs != 1)),
        limits=limits,
        residual=np.empty(rows),
        weight=np.empty(rows),
        label=np.empty(rows, np.int32),
    )


def _make_space(job: Job) -> Space:
    return Space(
        levels=make_levels(int(job.level_counts.max()), max(job.classes, 1)),
        tallies=np.empty((2, job.classes)),
        renamed=np.full(job.classes, -1, np.int32),
    )


def _grow(job: Job) -> Drafts:
    features, rows = job.layout.entries.shape
    threads = free_threads()
    shared = max(
        CARRY_ROWS, FEWEST_SHARED_CELLS // features, rows // threads // _SUBTREES_PER_THREAD
    )
    # Untouched memory costs nothing, so there is room for the largest possible tree.
    drafts = new_drafts(2 * (rows // job.limits.min_samples_leaf) + 1, rows)
    spares = np.empty((min(threads, features), rows), np.int64)
    waiting, subtrees, used = [0], [], 1
    while waiting:
        node = waiting.pop()
        size = int(drafts["end"][node] - drafts["start"][node])
        if size <= shared or threads == 1:
            subtrees.append((size, node))
        elif _split_together(job, drafts, node, used, spares):
            waiting += [used, used + 1]
            used += 2
    tasks = []
    for size, node in sorted(subtrees, reverse=True):
        tasks.append((node, used, size))
        leaves = min(size // job.limits.min_samples_leaf, 2 ** min(job.limits.max_depth, 31))
        used += 2 * max(leaves - 1, 0)

    def grow_subtree(task: tuple[int, int, int]) -> None:
        node, free, size = task
        findings, stack = np.empty(features, FINDING), np.empty(size + 1, np.int64)
        _grow_subtree(job, _make_space(job), drafts, node, free, findings, spares[0], stack)

    parallel_map(grow_subtree, tasks)
    job.layout.release_columns()
    return drafts.take(breadth_first(drafts))


def _split_together(job: Job, drafts: Drafts, node: int, free: int, spares: Longs) -> bool:
    """Try to split a large node, with a share of the columns for each thread."""
    features, space = len(job.inputs), _make_space(job)
    focus = focus_on(job, space, drafts, node)
    if not _is_open(job.limits, drafts, node):
        return False
    findings = np.empty(features, FINDING)

    def search_columns(span: tuple[int, int]) -> None:
        own = _make_space(job)
        own.tallies[:] = space.tallies
        search(job, own, focus, *span, findings)

    parallel_map(search_columns, spans(features, 2 * len(spares)))
    middle = _split(job, space, focus, drafts, node, free, findings, features, spares[0])
    if middle and _needs_columns(job.limits, drafts, free):
        parallel_map(
            lambda task: partition(job.layout, *task[0], focus.start, middle, focus.end, task[1]),
            list(zip(spans(features, len(spares)), spares, strict=True)),
        )
    return middle > 0


@kernel
def _grow_subtree(
    job: Job,
    space: Space,
    drafts: Drafts,
    root: int,
    free: int,
    findings: Drafts,
    spare: Longs,
    stack: Longs,
) -> None:
    first, features = any_int(0), len(job.inputs)
    stack[0], waiting = root, 1
    while waiting:
        waiting -= 1
        node = stack[waiting]
        focus = focus_on(job, space, drafts, node)
        if not _is_open(job.limits, drafts, node):
            continue
        searched = search(job, space, focus, first, features, findings)
        middle = _split(job, space, focus, drafts, node, free, findings, searched, spare)
        if middle:
            if _needs_columns(job.limits, drafts, free):
                partition(job.layout, first, features, focus.start, middle, focus.end, spare)
            stack[waiting], stack[waiting + 1] = free + 1, free
            waiting += 2
            free += 2


@kernel
def _is_open(limits: Limits, drafts: Drafts, node: int) -> bool:
    draft: Draft = drafts[node]
    return has_room(limits, draft.end - draft.start, draft.depth) and is_impure(
        limits, draft.impurity, draft.weight
    )


@kernel
def _needs_columns(limits: Limits, drafts: Drafts, left: int) -> bool:
    """Whether either of two new siblings may be split, and so needs its columns."""
    first: Draft = drafts[left]
    second: Draft = drafts[left + 1]
    return has_room(limits, max(first.end - first.start, second.end - second.start), first.depth)


@kernel
def _split(
    job: Job,
    space: Space,
    focus: Focus,
    drafts: Drafts,
    node: int,
    free: int,
    findings: Drafts,
    searched: int,
    spare: Longs,
) -> int:
    """Take the best finding, and begin two children at `free`. Returns their border, or 0."""
    feature, to_beat = any_int(-1), -math.inf
    for candidate in range(searched):
        finding: Draft = findings[candidate]
        if finding.score > to_beat:
            feature, to_beat = candidate, finding.score + TOLERANCE * focus.impurity
    if feature < 0:
        return 0
    draft: Draft = drafts[node]
    draft.feature, draft.first_child, draft.branches = feature, free, 2
    if job.level_counts[feature]:
        _, count = divide_levels(job, space, focus, feature)
        middle = send_levels(job.layout, draft, space.levels, count)
    else:
        finding = findings[feature]
        middle = send_cut(job.layout, job.inputs, draft, finding.cut, finding.missing_left)
    renumber(job.layout, focus.start, middle, focus.end, spare)
    begin(drafts[free], focus.start, middle, draft.depth + 1)
    begin(drafts[free + 1], middle, focus.end, draft.depth + 1)
    return middle
