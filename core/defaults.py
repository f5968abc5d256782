"""Resolving options: refusing those that have no meaning here, and filling in the rest."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from core.arrays import Floats
from core.dataset import Dataset
from core.folds import most_folds
from core.learners import LEARNERS, Learner
from core.options import DECLARATIONS, Algorithm, Options, Pruning, Risk
from core.problems import InputError

_FOR_CLASSES: tuple[Pruning, ...] = ("entropy_loss", "error_based")
_HELD_OUT_SHARE = 1 / 3


def check_agreement(options: Options, has_validation: bool) -> None:
    """Refuse options that rule each other out, whatever the table."""
    algorithm = options.algorithm or "cart"
    pruning, given = options.pruning or _traits(algorithm).pruning, _given(options)
    for name in given:
        if objection := _objection(name, algorithm, pruning):
            raise InputError(f"{name} {objection}.", name)
    if has_validation and (objection := _objection("validation_fraction", algorithm, pruning)):
        raise InputError(f"validation {objection}.", "validation")
    _check_one_way_to_prune(given + ["validation"] * has_validation)


def resolve(options: Options, dataset: Dataset, has_validation: bool = False) -> Options:
    algorithm = options.algorithm or "cart"
    learner = _traits(algorithm)
    pruning, given = options.pruning or learner.pruning, _given(options)
    _check_task(options, dataset, algorithm)
    check_agreement(options, has_validation)
    defaults: dict[str, Any] = {
        "task": dataset.task,
        "algorithm": algorithm,
        "pruning": pruning,
        "min_samples_leaf": None if algorithm == "auto" else learner.min_samples_leaf(dataset),
        "min_samples_split": 2,
        "min_gain": 0.0,
        "min_impurity": 0.0,
        "criterion": "gain",
        "risk": default_risk(np.bincount(dataset.sample.targets.astype(np.int64)) / dataset.rows)
        if dataset.target.classes
        else None,
        "selection": "min" if options.alpha is None else None,
        "confidence": 0.25,
        "seed": 0,
    }
    if options.alpha is None and not has_validation and not options.validation_fraction:
        shaped = dataset.groups is not None or dataset.times is not None
        if pruning == "reduced_error":
            defaults["validation_fraction"] = _HELD_OUT_SHARE
        elif pruning != "none" and (pruning != "error_based" or shaped or options.folds):
            defaults["folds"] = _fold_count(options.folds, learner.folds, dataset, shaped)
    return replace(
        options,
        **{
            name: value
            for name, value in defaults.items()
            if name not in given and not _objection(name, algorithm, pruning)
        },
    )


def _given(options: Options) -> list[str]:
    return [name for name in DECLARATIONS if getattr(options, name) is not None]


def _traits(algorithm: Algorithm) -> Learner:
    return LEARNERS["ridge_tree" if algorithm == "auto" else algorithm]


def default_risk(class_shares: Floats) -> Risk:
    """Counting errors would prune a rare class away, so Gini takes over when there is one."""
    return "gini" if class_shares.min() < 0.5 / len(class_shares) else "misclassification"


def _check_task(options: Options, dataset: Dataset, algorithm: Algorithm) -> None:
    task, target = dataset.task, dataset.target.name
    if task not in _traits(algorithm).tasks:
        suitable = ", ".join(name for name in get_args(Algorithm) if task in _traits(name).tasks)
        raise InputError(
            f"{algorithm} does not do {task}, the task for {target!r}. Use one of {suitable}; "
            f"or, if that is what you mean, set task={LEARNERS[algorithm].tasks[0]}.",
            "algorithm",
        )
    if task == "regression" and options.pruning in _FOR_CLASSES:
        raise InputError(
            f"pruning={options.pruning} needs classes, and {target!r} is a number. "
            "Use cost_complexity, reduced_error or none.",
            "pruning",
        )
    for name in ("risk", "class_weight"):
        if task == "regression" and getattr(options, name) is not None:
            raise InputError(
                f"{name} needs classes, and {target!r} is a number. "
                "Leave it out, or set task=classification.",
                name,
            )


def _objection(name: str, algorithm: Algorithm, pruning: Pruning | None) -> str | None:
    """Why an option does not apply, if it does not."""
    declaration = DECLARATIONS[name]
    for option, chosen, allowed in (
        ("algorithm", algorithm, declaration.algorithms),
        ("pruning", pruning, declaration.prunings),
    ):
        if allowed and chosen and chosen not in allowed:
            return (
                f"does not apply to {option}={chosen}. "
                f"Leave it out, or set {option} to {' or '.join(allowed)}"
            )
    return None


def _check_one_way_to_prune(given: list[str]) -> None:
    for rivals in (("alpha", "validation", "validation_fraction", "folds"), ("alpha", "selection")):
        if len(both := [name for name in rivals if name in given]) > 1:
            raise InputError(
                f"{both[0]} and {both[1]} are two ways to decide how far to prune. Give only one.",
                both[1],
            )


def _fold_count(wanted: int | None, usual: int, dataset: Dataset, shaped: bool) -> int | None:
    most = most_folds(dataset)
    if wanted and wanted > max(most, 2):
        raise InputError(
            f"folds={wanted} needs more rows, groups or times than the table has. "
            "Lower it, or leave it out.",
            "folds",
        )
    # A lone row has nothing to validate; a lone group or time is refused when folds are made.
    # Two times give one fold whatever the count, which stays one that a user could have given.
    return wanted or (max(min(usual, most), 2) if most > 1 or shaped else None)
