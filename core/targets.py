"""Settling what is to be predicted: the task, the classes and their weights."""

import numpy as np

from core.arrays import Floats
from core.options import Options, Task
from core.problems import InputError
from core.table import Column, Label, Target

# Within these, sums of squares and their variances neither overflow nor vanish.
_LARGEST_TARGET = 1e60
LARGEST_WEIGHT = 1e15

_AMBIGUOUS_VALUES = 10
_AMBIGUOUS_ROWS = 20


def settle_target(
    column: Column, values: Floats, weights: Floats, options: Options
) -> tuple[Target, Floats]:
    """The target, and `values` (the column's usable ones) as numbers or class indices."""
    if column.kind == "date":
        raise InputError(
            f"The target {column.name!r} holds dates. Predict a number, such as days elapsed.",
            "target",
        )
    if (options.task or _infer_task(column, values, options)) == "regression":
        _check_numbers(column, values)
        return Target(column.name), values
    distinct, indices = np.unique(values, return_inverse=True)
    if column.kind == "categorical":
        classes = tuple(column.levels[int(level)] for level in distinct)
    elif _are_whole(distinct):
        classes = tuple(int(number) for number in distinct)
    else:
        raise InputError(
            f"The target {column.name!r} is continuous, so it has no classes. Use task=regression "
            "with cart, model_tree, ridge_tree or auto, or name the column in `categorical`.",
            "task",
        )
    totals = np.bincount(indices, weights).astype(np.float64)
    class_weights = _class_weights(classes, totals, options)
    return Target(column.name, classes, class_weights), indices.astype(np.float64)


def _are_whole(values: Floats) -> bool:
    return bool(np.all((values == np.rint(values)) & (np.abs(values) <= 2**53)))


def _infer_task(column: Column, values: Floats, options: Options) -> Task:
    if column.kind == "categorical":
        return "classification"
    if not _are_whole(values[:64]) or not _are_whole(values):
        return "regression"
    distinct = len(np.unique(values))
    if distinct == 2 or (distinct <= _AMBIGUOUS_VALUES and options.algorithm in ("id3", "c45")):
        return "classification"
    ambiguous = 2 < distinct <= _AMBIGUOUS_VALUES and len(values) >= _AMBIGUOUS_ROWS
    if ambiguous and options.algorithm != "model_tree":
        raise InputError(
            f"The target {column.name!r} holds {distinct} distinct whole numbers, which could be "
            "classes or amounts. Set task=classification or task=regression.",
            "task",
        )
    return "regression"


def _check_numbers(column: Column, values: Floats) -> None:
    if column.kind == "categorical":
        raise InputError(
            f"The target {column.name!r} holds categories, such as "
            f"{column.levels[int(values[0])]!r}, and regression needs numbers. "
            "Use task=classification.",
            "task",
        )
    largest = np.abs(values).max()
    if largest > _LARGEST_TARGET or 0 < largest < 1 / _LARGEST_TARGET:
        raise InputError(
            f"The largest value of the target {column.name!r} is {largest:g} in size. Rescale it "
            f"to lie between {1 / _LARGEST_TARGET:g} and {_LARGEST_TARGET:g}.",
            "target",
        )


def _class_weights(
    classes: tuple[Label, ...], totals: Floats, options: Options
) -> tuple[float, ...]:
    if options.class_weight == "balanced":
        return tuple((totals.mean() / totals).tolist())
    names = [str(label) for label in classes]
    folded = [name.casefold() for name in names]
    weights = [1.0] * len(classes)
    for name, weight in (options.class_weight or {}).items():
        if name not in names and folded.count(name.casefold()) != 1:
            raise InputError(
                f"class_weight names {name!r}, which is not a class. "
                f"The classes are {', '.join(names[:20])}.",
                "class_weight",
            )
        if not 1 / LARGEST_WEIGHT <= weight <= LARGEST_WEIGHT:
            raise InputError(
                f"The class_weight of {name!r} is {weight:g}. Give a positive number between "
                f"{1 / LARGEST_WEIGHT:g} and {LARGEST_WEIGHT:g}.",
                "class_weight",
            )
        index = names.index(name) if name in names else folded.index(name.casefold())
        weights[index] = float(weight)
    return tuple(weights)
