"""Warnings about a model that trained, but may not be what its user hoped for."""

from collections.abc import Iterator

import numpy as np

from core.dataset import Dataset
from core.metrics import Outcome
from core.model import Model
from core.options import Options
from core.problems import Notice
from core.report import Metrics

_MOST_CLASSES_NAMED = 10


def doubts_about(
    model: Model,
    dataset: Dataset,
    options: Options,
    metrics: dict[str, Metrics | None],
    unseen: Outcome | None,
) -> tuple[Notice, ...]:
    """`unseen` holds the predictions for held-out rows, if there were any."""
    return (
        *_no_better_than_constant(model, dataset, options, unseen),
        *_never_predicted(metrics["training"] or {}),
        *_unused_columns(dataset, options),
    )


def _no_better_than_constant(
    model: Model, dataset: Dataset, options: Options, unseen: Outcome | None
) -> Iterator[Notice]:
    targets, is_classic = dataset.sample.targets, options.algorithm not in ("ridge_tree", "auto")
    if targets.min() == targets.max():
        yield Notice(
            "constant_target",
            f"{model.target.name!r} has a single value here, so the tree is one leaf that always "
            "predicts it. Train on rows with different outcomes.",
            model.target.name,
        )
    elif not model.used_features:
        yield Notice(
            "no_better_than_constant",
            "The tree is a single leaf, no better than a constant. More rows or columns may help, "
            f"or a lower min_samples_leaf.{' pruning=none shows every split.' * is_classic}",
        )
    elif unseen and not _beats_constant(model, unseen):
        yield Notice(
            "no_better_than_constant",
            "On held-out rows the tree is no better than a constant. More rows or columns may "
            f"help{', or algorithm=auto' * (options.algorithm != 'auto')}.",
        )


def _beats_constant(model: Model, unseen: Outcome) -> bool:
    constant = model.tree.value[0]
    if not model.target.classes:
        deviations = unseen.actual - constant[0]
        return unseen.mean(unseen.errors, unseen.errors) < unseen.mean(deviations, deviations)
    actual, _, right = unseen.class_totals * model.class_weights
    # Better labels will do, and so will better probabilities (the Brier score, less 1).
    brier = np.einsum("nc,nc->n", unseen.outputs, unseen.outputs) - 2 * unseen.chance_of_truth
    constant_brier = (constant**2).sum() - 2 * constant[unseen.labels]
    return bool(right.sum() > actual.max() or unseen.mean(brier - constant_brier) < 0)


def _never_predicted(training: Metrics) -> Iterator[Notice]:
    missed = [repr(of["class"]) for of in training.get("per_class", ()) if of["precision"] is None]
    if missed:
        named = ", ".join(missed[:_MOST_CLASSES_NAMED]) + ", …" * (
            len(missed) > _MOST_CLASSES_NAMED
        )
        yield Notice(
            "class_never_predicted",
            f"The tree never predicts {named}. class_weight=balanced or a lower min_samples_leaf "
            "may help, or ask for probabilities and set a threshold of your own.",
            count=len(missed),
        )


def _unused_columns(dataset: Dataset, options: Options) -> Iterator[Notice]:
    for name, values in (("group", dataset.groups), ("time", dataset.times)):
        if values is not None and not options.folds and not options.validation_fraction:
            yield Notice(
                "nothing_held_out",
                f"`{name}` shapes folds and hold-outs, and these options make none. "
                "For an honest error, use pruning=cost_complexity without alpha.",
            )
