"""A table made ready for the learners."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Flags, Floats, Ints, Longs
from core.options import Options, Task
from core.problems import InputError, Notice
from core.table import Column, Feature, Sample, Table, Target
from core.targets import LARGEST_WEIGHT, settle_target
from core.threads import parallel_map


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every row has a target and a positive weight."""

    features: tuple[Feature, ...]
    target: Target
    sample: Sample
    groups: Floats | None = None
    times: Floats | None = None
    warnings: tuple[Notice, ...] = ()

    @property
    def task(self) -> Task:
        return "classification" if self.target.classes else "regression"

    @property
    def rows(self) -> int:
        return len(self.sample.targets)

    @cached_property
    def level_counts(self) -> Ints:
        """For each feature, its number of categories; 0 for numbers and dates."""
        return np.array([len(feature.levels) for feature in self.features], np.int32)

    @cached_property
    def class_weights(self) -> Floats:
        return np.array(self.target.class_weights, np.float64)

    @cached_property
    def costs(self) -> Floats:
        """The row weights times the class weights: what steers splits and pruning."""
        if np.all(self.class_weights == 1):
            return self.sample.weights
        return self.sample.weights * self.class_weights[self.sample.targets.astype(np.int64)]

    def sample_of(self, rows: Longs) -> Sample:
        inputs, targets, weights = self.sample
        return Sample(inputs.take(rows, axis=1), targets[rows], weights[rows])


def prepare(table: Table, options: Options) -> Dataset:
    """Leave out the rows that cannot teach, settle the target and describe the features."""
    if not len(table.target.values):
        raise InputError("The table has no rows. Send at least one.", "data")
    if not table.features:
        raise InputError(
            f"No column is left to predict {table.target.name!r} from. Send one besides the "
            "target, or check `features` and `ignore`.",
            "features",
        )
    weights = _weights(table)
    answered = ~np.isnan(table.target.values)
    usable = answered & (weights > 0)
    if not usable.any():
        raise InputError(
            f"No row has both a value of {table.target.name!r} and a weight above 0, so there is "
            "nothing to learn from.",
            "weight" if answered.any() else "target",
        )
    rows = slice(None) if usable.all() else usable
    weights = weights[rows]
    target, targets = settle_target(
        table.target, table.target.values[rows].copy(), weights, options
    )
    inputs = np.empty((len(table.features), len(targets)))

    def take_in(index: int) -> Feature:
        inputs[index] = table.features[index].values[rows]
        return _describe(table.features[index], inputs[index])

    return Dataset(
        features=tuple(parallel_map(take_in, range(len(inputs)), cells=inputs.size)),
        target=target,
        sample=Sample(inputs, targets, weights),
        groups=table.group.values[rows] if table.group else None,
        times=_times(table.time, usable) if table.time else None,
        warnings=_unanswered(table.target, answered),
    )


def _describe(column: Column, values: Floats) -> Feature:
    """Describe a feature by the rows in use, renumbering its categories in place to suit."""
    gaps = np.isnan(values)
    has_gaps = bool(gaps.any())
    if column.kind != "categorical":
        ends = None if gaps.all() else (np.fmin.reduce(values), np.fmax.reduce(values))
        span = ends and (float(ends[0]) + 0.0, float(ends[1]) + 0.0)
        return Feature(column.name, column.kind, range=span, has_gaps=has_gaps)
    codes = values[~gaps].astype(np.int64)
    seen = np.flatnonzero(np.bincount(codes, minlength=1))
    if len(seen) < len(column.levels):
        values[~gaps] = np.searchsorted(seen, codes)
    levels = tuple(column.levels[level] for level in seen)
    spellings = tuple(column.spellings[level] for level in seen) if column.spellings else ()
    return Feature(column.name, column.kind, levels, spellings, has_gaps=has_gaps)


def _weights(table: Table) -> Floats:
    if table.weight is None:
        return np.ones(len(table.target.values))
    name, weights = table.weight.name, table.weight.values
    if table.weight.kind != "numeric":
        raise InputError(f"The weight column {name!r} must hold numbers.", "weight")
    valid = (weights == 0) | ((weights >= 1 / LARGEST_WEIGHT) & (weights <= LARGEST_WEIGHT))
    valid |= np.isnan(table.target.values)
    if not valid.all():
        row = int(np.argmin(valid))
        found = "no weight" if np.isnan(weights[row]) else f"the weight {weights[row]:g}"
        raise InputError(
            f"Row {row + 1} has {found} in {name!r}. Give every row 0, or a number between "
            f"{1 / LARGEST_WEIGHT:g} and {LARGEST_WEIGHT:g}.",
            "weight",
        )
    return weights.copy()


def _times(column: Column, usable: Flags) -> Floats:
    if column.kind == "categorical":
        raise InputError(f"The time column {column.name!r} must hold dates or numbers.", "time")
    if (untimed := np.isnan(column.values) & usable).any():
        raise InputError(
            f"Row {np.argmax(untimed) + 1} has no value in the time column {column.name!r}. "
            "Fill it in, or leave the row out.",
            "time",
        )
    return column.values[usable]


def _unanswered(target: Column, answered: Flags) -> tuple[Notice, ...]:
    count = len(answered) - int(answered.sum())
    message = f"Left out {count} of {len(answered)} rows, which have no {target.name!r}."
    return (Notice("missing_target", message, target.name, count),) if count else ()
