"""`auto`: the learners that suit the task compete on the same folds."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.dataset import Dataset
from core.defaults import resolve
from core.distilling import affordable_plan, grow_distilled
from core.fitting import Fit, HeldOut, Progress, part_of
from core.growing.lessons import lesson_of
from core.growing.ridge_terms import has_room_for_formulas
from core.growing.ridge_tree import grow_ridge_tree
from core.learners import LEARNERS
from core.options import Algorithm, Options
from core.report import Candidate
from core.ridge import fit_size, tune
from core.tree import Tree

_MOST_GIVEN_UP = 0.02
"""However noisy the scores, a simpler tree wins only within this share of the least loss."""
_FEWEST_ROWS_TO_DISTIL = 40


class _Contender(NamedTuple):
    options: Options
    fit: Fit
    distilled: bool = False


def fit_auto(dataset: Dataset, options: Options, progress: Progress) -> Fit:
    tried = list(_contenders(dataset, options, progress))
    if not tried[0].fit.held_out:
        return replace(tried[0].fit, winner=tried[0].options)
    weights = dataset.costs[tried[0].fit.held_out.rows]
    losses = [_losses(dataset, fit.held_out) for _, fit, _ in tried if fit.held_out]
    means = [_mean_and_error(loss, weights)[0] for loss in losses]
    best = int(np.argmin(means))

    def is_near_best(index: int) -> bool:
        behind, noise = _mean_and_error(losses[index] - losses[best], weights)
        rounding = 1e-20 * float(np.var(dataset.sample.targets))
        return behind <= min(noise, _MOST_GIVEN_UP * means[best]) + rounding

    winner = min(filter(is_near_best, range(len(tried))), key=lambda at: _size(tried[at].fit.tree))
    # Of the two ridge trees, the summary shows the winner, or else the better.
    shown = {tried[at].options.algorithm: at for at in (*np.argsort(means)[::-1].tolist(), winner)}
    candidates = (_candidate(dataset, tried[at], losses[at], weights) for at in shown.values())
    return replace(
        tried[winner].fit,
        winner=tried[winner].options,
        candidates=tuple(sorted(candidates, key=lambda candidate: candidate.score)),
    )


def _contenders(dataset: Dataset, options: Options, progress: Progress) -> Iterator[_Contender]:
    classic: list[Algorithm] = ["cart", "c45" if dataset.target.classes else "model_tree"]
    slopes = int(np.sum(dataset.level_counts == 0))
    if "model_tree" in classic and options.max_terms is not None and options.max_terms < slopes:
        classic.remove("model_tree")
    for index, algorithm in enumerate(classic):
        own = resolve(replace(options, algorithm=algorithm, max_terms=None), dataset)
        share = part_of(progress, 0.1 * index, 0.1 * (index + 1))
        yield _Contender(own, LEARNERS[algorithm].fit(dataset, own, None, share))
    if not has_room_for_formulas(dataset):
        return

    own, lesson = resolve(replace(options, algorithm="ridge_tree"), dataset), lesson_of(dataset)
    recipe = tune(dataset, lesson, own, part_of(progress, 0.2, 0.4))
    grow = partial(grow_ridge_tree, dataset, lesson, recipe=recipe)
    yield _Contender(own, fit_size(grow, dataset, own, part_of(progress, 0.4, 0.5)))
    if dataset.rows >= _FEWEST_ROWS_TO_DISTIL and (plan := affordable_plan(dataset)):
        own = replace(own, min_samples_leaf=options.min_samples_leaf or 1)
        recipe, seed = recipe._replace(min_real_rows=own.min_samples_leaf or 1), options.seed or 0
        grow = partial(grow_distilled, dataset, lesson, recipe=recipe, plan=plan, seed=seed)
        yield _Contender(own, fit_size(grow, dataset, own, part_of(progress, 0.5, 1.0)), True)


def _losses(dataset: Dataset, held_out: HeldOut) -> Floats:
    """Each row's squared error, or its Brier score once class weights have tilted the odds."""
    targets, outputs = dataset.sample.targets[held_out.rows], held_out.outputs
    if not dataset.target.classes:
        errors = np.nan_to_num(outputs[:, 0] - targets, nan=np.inf)
        return np.clip(errors, -1e65, 1e65) ** 2
    misses = outputs * dataset.class_weights
    misses /= misses.sum(axis=1, keepdims=True)
    misses[np.arange(len(targets)), targets.astype(np.int64)] -= 1
    scores: Floats = np.einsum("nc,nc->n", misses, misses) / (2 if misses.shape[1] == 2 else 1)
    return scores


def _mean_and_error(values: Floats, weights: Floats) -> tuple[float, float]:
    shares = weights / weights.sum()
    mean = float(np.sum(shares * values))
    return mean, float(np.sqrt(np.sum((shares * (values - mean)) ** 2)))


def _size(tree: Tree) -> int:
    """How much there is to read: the leaves and their terms."""
    return tree.leaves + int(tree.term_counts[tree.is_leaf].sum())


def _candidate(dataset: Dataset, tried: _Contender, losses: Floats, weights: Floats) -> Candidate:
    score, error = _mean_and_error(losses, weights)
    if not dataset.target.classes:
        score, error = score**0.5, error / (2 * score**0.5 or 1)
    metric = "brier" if dataset.target.classes else "rmse"
    options, fit, distilled = tried
    return Candidate(options.algorithm or "cart", metric, score, error, fit.tree.leaves, distilled)
