"""Generated tables of many shapes. Each is `inputs` [columns, rows] and `targets`."""

from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.table import Column, Table


class Shape(NamedTuple):
    inputs: Floats
    targets: Floats
    classes: int = 0
    levels: tuple[int, ...] = ()
    """The number of categories in each of the last columns."""

    @property
    def megabytes(self) -> float:
        return (self.inputs.nbytes + self.targets.nbytes) / 1e6

    def table(self) -> Table:
        counts = [0] * (len(self.inputs) - len(self.levels)) + list(self.levels)
        features = (
            Column(f"x{index}", "categorical" if count else "numeric", values, _names(count))
            for index, (values, count) in enumerate(zip(self.inputs, counts, strict=True))
        )
        kind = "categorical" if self.classes else "numeric"
        return Table(tuple(features), Column("y", kind, self.targets, _names(self.classes)))


def _names(count: int) -> tuple[str, ...]:
    return tuple(f"v{level:05}" for level in range(count))


def friedman(
    rows: int,
    columns: int,
    *,
    classes: int = 0,
    levels: tuple[int, ...] = (),
    gaps: float = 0,
    distinct: int = 0,
    ordered: bool = False,
    seed: int = 0,
) -> Shape:
    """Friedman's first problem: five columns matter, the rest are noise, and categories shift y."""
    random = np.random.default_rng(seed)
    x = random.random((columns, rows))
    if distinct:
        x = np.floor(x * distinct) / distinct
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    y += random.normal(size=rows)
    for values, count in zip(x[columns - len(levels) :], levels, strict=True):
        values[:] = codes = random.integers(count, size=rows)
        y += random.normal(size=count)[codes]
    if ordered:
        x[5:].sort(axis=1)
        x[:5], y = x[:5, np.argsort(y)], np.sort(y)
    if gaps:
        x[random.random(x.shape) < gaps] = np.nan
    if classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y).astype(np.float64)
    return Shape(x, y, classes, levels)
