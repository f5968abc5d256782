"""Training a ridge tree: cross-validation chooses its recipe, and then its size."""

from dataclasses import replace
from functools import partial

import numpy as np

from core.dataset import Dataset
from core.fitting import Fit, Grow, Progress, grow_and_prune, part_of
from core.folds import Fold, make_folds
from core.growing.layout import sort_columns
from core.growing.lessons import Lesson, lesson_of
from core.growing.limits import Limits
from core.growing.ridge_job import Recipe
from core.growing.ridge_terms import has_room_for_formulas, plan_terms
from core.growing.ridge_tree import grow_ridge_tree
from core.growing.rounding import round_formulas
from core.options import Options
from core.problems import InputError
from core.pruning import choice
from core.pruning.best_first import capped
from core.pruning.cost_complexity import weakest_links
from core.pruning.losses import Loss, node_losses
from core.routing import route
from core.table import Sample
from core.threads import parallel_map
from core.tree import EXP, IDENTITY, NO_FORMULAS, SOFTMAX, Tree

_PENALTIES_AND_RATES = ((1.0, 0.8), (3.0, 0.5), (10.0, 0.25), (30.0, 0.6), (100.0, 0.3))
_FOR_EXP = ((3.0, 0.5), (20.0, 0.4))
_TUNING_CELLS = 300_000
_ENOUGH_HELD_OUT = 3000


def fit_ridge_tree(dataset: Dataset, options: Options, _: Sample | None, progress: Progress) -> Fit:
    if not has_room_for_formulas(dataset):
        raise InputError(
            f"With {len(dataset.target.classes):,} classes and {len(dataset.features):,} columns, "
            "each leaf's formulas would be too long. Use cart or auto, or name fewer `features`.",
            "algorithm",
        )
    lesson = lesson_of(dataset)
    recipe = tune(dataset, lesson, options, part_of(progress, 0.0, 0.6))
    grow = partial(grow_ridge_tree, dataset, lesson, recipe=recipe)
    return fit_size(grow, dataset, options, part_of(progress, 0.6, 1.0))


def tune(dataset: Dataset, lesson: Lesson, options: Options, progress: Progress) -> Recipe:
    """The recipe with the least held-out error, each at its own best size."""
    recipes = _recipes(dataset, options)
    if not options.folds:
        return recipes[0]
    # These folds are not those that measure the winner, which is then flattered less.
    folds = make_folds(dataset, options.folds, (options.seed or 0) ^ 1)
    held_out = np.cumsum([len(fold.scores) for fold in folds])
    folds = folds[: np.searchsorted(held_out, _ENOUGH_HELD_OUT) + 1]
    trials = []
    for fold in map(partial(_affordable, dataset), folds):
        unseen = dataset.sample_of(fold.scores)

        def attempt(recipe: Recipe, fold: Fold = fold, unseen: Sample = unseen) -> choice.Trial:
            tree = grow_ridge_tree(dataset, lesson, sort_columns(lesson.inputs, fold.grows), recipe)
            tree = capped(tree, options.max_leaves)
            risk, loss = choice.risk_and_loss(tree, dataset.class_weights, options)
            trial = choice.try_path(weakest_links(tree, risk), unseen, dataset.class_weights, loss)
            # Only its losses are wanted, and the formulas are most of its size.
            return trial._replace(
                path=replace(trial.path, tree=tree._replace(formulas=NO_FORMULAS))
            )

        trials.append(parallel_map(attempt, recipes, 20 * lesson.inputs.size))
        progress(len(trials) / len(folds))
    errors = np.array(
        [choice.score_path(of[0].path, of).errors.min() for of in zip(*trials, strict=True)]
    )
    return recipes[int(np.argmax(errors <= errors.min() * (1 + 1e-6)))]


def _recipes(dataset: Dataset, options: Options) -> list[Recipe]:
    targets, link = dataset.sample.targets, SOFTMAX if dataset.target.classes else IDENTITY
    recipes = [Recipe(*pair, link) for pair in _PENALTIES_AND_RATES]
    if link == IDENTITY and 0 <= targets.min() < targets.max():
        recipes += [Recipe(*pair, EXP) for pair in _FOR_EXP]
    if plan_terms(dataset, offsets_first=True).levels != plan_terms(dataset).levels:
        recipes += [recipe._replace(offsets_first=True) for recipe in recipes]
    limits = Limits.of(options)
    return [
        recipe._replace(
            min_rows=limits.min_samples_leaf,
            max_depth=min(limits.max_depth, recipe.max_depth),
            max_terms=-1 if options.max_terms is None else options.max_terms,
        )
        for recipe in recipes
    ]


def _affordable(dataset: Dataset, fold: Fold) -> Fold:
    """A large table is tuned on an even spread of a fold's rows."""
    rows = np.flatnonzero(fold.grows)
    step = -(-len(rows) // max(_TUNING_CELLS // len(dataset.features), 2000))
    grows = np.zeros_like(fold.grows)
    grows[rows[::step]] = True
    return Fold(grows, fold.scores[::step])


def fit_size(grow: Grow, dataset: Dataset, options: Options, progress: Progress) -> Fit:
    """Prune by cost-complexity, and describe each node that stays by the real rows in it."""
    options = replace(options, pruning="cost_complexity", selection="min")
    fit = grow_and_prune(grow, dataset, options, None, progress)
    return replace(fit, tree=_described(round_formulas(fit.tree), dataset))


def _described(tree: Tree, dataset: Dataset) -> Tree:
    inputs, targets, weights = dataset.sample
    leaves, classes = route(tree, inputs).astype(np.int64), len(dataset.target.classes)
    totals = np.zeros((tree.nodes, 2 + max(classes, 1)))
    totals[:, 0], totals[:, 1] = (np.bincount(leaves, w, tree.nodes) for w in (None, weights))
    if classes:
        np.add.at(totals, (leaves, 2 + targets.astype(np.int64)), weights)
    else:
        totals[:, 2] = np.bincount(leaves, weights * targets, tree.nodes)
    for node in np.flatnonzero(~tree.is_leaf)[::-1]:
        totals[node] = totals[tree.children(node)].sum(axis=0)
    loss = Loss.MISCLASSIFICATION if classes else Loss.SQUARED
    return tree._replace(
        rows=totals[:, 0].copy(),
        weight=totals[:, 1].copy(),
        value=totals[:, 2:] / totals[:, 1:2],
        error=node_losses(tree, dataset.sample, dataset.class_weights, loss)[:, 0].copy(),
    )
