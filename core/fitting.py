"""Growing a tree with any learner, and pruning it by any method."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from core.arrays import Floats, Longs
from core.dataset import Dataset
from core.folds import Fold, hold_out, make_folds
from core.growing.layout import Layout, sort_columns
from core.memory import release_freed_memory
from core.options import Options
from core.outputs import outputs_at
from core.pruning import choice
from core.pruning.best_first import capped
from core.pruning.bottom_up import error_based, reduced_error
from core.pruning.cost_complexity import Path, weakest_links
from core.report import Candidate, PruningReport
from core.routing import route
from core.table import Sample
from core.threads import THREADS, parallel_map
from core.tree import Tree

Progress: TypeAlias = Callable[[float], None]
Grow: TypeAlias = Callable[[Layout], Tree]
Result = TypeVar("Result")

# Up to this, each thread can afford a layout of its own and takes whole folds.
_MOST_CELLS_SIDE_BY_SIDE = 2_000_000
_TINY_TABLE_ROWS = 30
_RIDGE_SLACK = 0.01
"""A ridge tree's error is nearly flat in its size, so this share is given up for a smaller one."""


class HeldOut(NamedTuple):
    """What trees that had not seen these rows predicted for them."""

    rows: Longs
    outputs: Floats


@dataclass(frozen=True, eq=False)
class Fit:
    tree: Tree
    pruning: PruningReport
    held_out: HeldOut | None = None
    grown_on: Longs | None = None
    """The rows that the tree learned from, if not all."""
    winner: Options | None = None
    """Where several learners were tried, the chosen one's options."""
    candidates: tuple[Candidate, ...] = ()


def part_of(progress: Progress, start: float, end: float) -> Progress:
    return lambda done: progress(start + (end - start) * done)


def grow_and_prune(
    grow: Grow,
    dataset: Dataset,
    options: Options,
    validation: Sample | None,
    progress: Progress,
) -> Fit:
    """`options` are resolved."""

    def grow_capped(layout: Layout) -> Tree:
        return capped(grow(layout), options.max_leaves)

    seed, folds = options.seed or 0, []
    if options.validation_fraction:
        folds = [hold_out(dataset, options.validation_fraction, seed)]
    elif options.folds:
        folds = make_folds(dataset, options.folds, seed)
    if options.pruning == "reduced_error":
        return _fit_reduced_error(grow_capped, dataset, validation, folds)
    if options.pruning in ("cost_complexity", "entropy_loss"):
        return _fit_priced(grow_capped, dataset, options, validation, folds, progress)

    def finish(layout: Layout, _: Fold | None) -> Tree:
        tree = grow_capped(layout)
        if options.confidence:
            return tree.collapse(error_based(tree, dataset.class_weights, options.confidence))
        return tree

    tree, *fold_trees = over_folds(finish, dataset, options, folds, progress)
    held_out = predict_held_out(dataset, folds, fold_trees.__getitem__)
    return Fit(tree, PruningReport(options.pruning or "none"), held_out)


def over_folds(
    work: Callable[[Layout, Fold | None], Result],
    dataset: Dataset,
    options: Options,
    folds: Sequence[Fold],
    progress: Progress,
) -> list[Result]:
    """Apply `work` to all rows (with no fold), then to each fold's."""
    inputs = dataset.sample.inputs
    if not folds:
        return [work(sort_columns(inputs), None)]
    # Beside fitting formulas, sorting again takes little time, and it spares a copy of the table.
    has_formulas = options.algorithm in ("model_tree", "ridge_tree")
    layout_of = partial(sort_columns, inputs) if has_formulas else sort_columns(inputs).subset
    finished, lock = 0, threading.Lock()

    def run(fold: Fold | None) -> Result:
        nonlocal finished
        result = work(layout_of(fold.grows if fold else np.ones(dataset.rows, np.bool_)), fold)
        with lock:
            finished += 1
            progress(finished / (len(folds) + 2))
        return result

    if inputs.size * THREADS <= _MOST_CELLS_SIDE_BY_SIDE:
        return parallel_map(run, (None, *folds), inputs.size * len(folds))
    results = []
    for fold in (None, *folds):
        if has_formulas:
            release_freed_memory()
        results.append(run(fold))
    return results


def predict_held_out(
    dataset: Dataset, folds: Sequence[Fold], tree_of: Callable[[int], Tree]
) -> HeldOut | None:
    """Predict each fold's held-out rows with that fold's tree."""

    def predict(index: int) -> Floats:
        tree, inputs = tree_of(index), dataset.sample.inputs.take(folds[index].scores, axis=1)
        return outputs_at(tree, inputs, route(tree, inputs))

    if not folds:
        return None
    outputs = parallel_map(predict, range(len(folds)), dataset.rows)
    return HeldOut(np.concatenate([fold.scores for fold in folds]), np.concatenate(outputs))


def _fit_reduced_error(
    grow: Grow, dataset: Dataset, validation: Sample | None, folds: list[Fold]
) -> Fit:
    grows, grown_on = None, None
    if validation is None:
        grows, grown_on = folds[0].grows, np.flatnonzero(folds[0].grows)
        validation = dataset.sample_of(folds[0].scores)
    tree = grow(sort_columns(dataset.sample.inputs, grows))
    tree = tree.collapse(reduced_error(tree, validation, dataset.class_weights))
    held_out = predict_held_out(dataset, folds, lambda _: tree)
    return Fit(tree, PruningReport("reduced_error"), held_out, grown_on)


def _fit_priced(
    grow: Grow,
    dataset: Dataset,
    options: Options,
    validation: Sample | None,
    folds: list[Fold],
    progress: Progress,
) -> Fit:
    class_weights = dataset.class_weights

    def grow_and_try(layout: Layout, fold: Fold | None) -> tuple[Path, choice.Trial | None]:
        tree = grow(layout)
        risk, loss = choice.risk_and_loss(tree, class_weights, options)
        path = weakest_links(tree, risk)
        unseen = dataset.sample_of(fold.scores) if fold else validation
        return path, choice.try_path(path, unseen, class_weights, loss) if unseen else None

    results = over_folds(grow_and_try, dataset, options, folds, progress)
    path, trials = results[0][0], [trial for _, trial in results if trial]
    scores = choice.score_path(path, trials) if trials else None
    if scores is None:
        step = int(path.step_at(options.alpha or 0.0))
    else:
        slack = _RIDGE_SLACK if options.algorithm == "ridge_tree" else 0.0
        step = choice.choose_step(scores, options.selection, slack)
        if folds and dataset.rows < _TINY_TABLE_ROWS and options.selection == "min":
            step = _spare_tiny_tree(scores, step)
    risk, _ = choice.risk_and_loss(path.tree, class_weights, options)
    report = PruningReport(
        method=options.pruning or "cost_complexity",
        alpha=float(path.alphas[step]) if options.alpha is None else options.alpha,
        path=choice.describe_path(path, risk, step, scores),
    )
    held_out = predict_held_out(
        dataset, folds, lambda at: trials[at].path.tree_at(trials[at].steps_matching(path)[step])
    )
    return Fit(path.tree_at(step), report, held_out)


def _spare_tiny_tree(scores: choice.Scores, step: int) -> int:
    """A handful of rows cannot prove a tree's worth, so the root alone must win beyond noise."""
    errors, standard_errors = scores
    if step == 0 or step < len(errors) - 1:
        return step
    runner_up = choice.choose_step(choice.Scores(errors[:-1], standard_errors[:-1]), "min")
    noise = np.hypot(standard_errors[runner_up], standard_errors[step])
    return runner_up if errors[runner_up] <= errors[step] + noise else step
