"""Named, typed columns, and what a model remembers of them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:  # The command line's help needs these names, and cannot wait for numpy.
    from core.arrays import Floats

Kind: TypeAlias = Literal["numeric", "categorical", "date"]
Label: TypeAlias = str | int | bool


@dataclass(frozen=True, eq=False)
class Column:
    """Finite float64 values, or NaN for missing.

    A date is its seconds since 1970 in UTC, and a category is its index in `levels`.
    """

    name: str
    kind: Kind
    values: Floats
    levels: tuple[Label, ...] = ()
    """Of one type, and sorted, so that the order of the rows decides no tie."""
    spellings: tuple[tuple[str, ...], ...] = ()
    """For each level, the other ways in which the data wrote it. Empty if there are none at all."""


@dataclass(frozen=True, eq=False)
class Table:
    """The columns to learn from, each in its role and all of one length."""

    features: tuple[Column, ...]
    target: Column
    weight: Column | None = None
    group: Column | None = None
    time: Column | None = None


@dataclass(frozen=True)
class Feature:
    """An input of a model, as training saw it."""

    name: str
    kind: Kind
    levels: tuple[Label, ...] = ()
    spellings: tuple[tuple[str, ...], ...] = ()
    range: tuple[float, float] | None = None
    """The least and greatest value; None for categories and for a column with no value."""
    has_gaps: bool = False


@dataclass(frozen=True)
class Target:
    """What a model predicts: one of `classes`, or a number if there are none."""

    name: str
    classes: tuple[Label, ...] = ()
    class_weights: tuple[float, ...] = ()
    """The cost of missing each class."""


class Sample(NamedTuple):
    """Rows with known answers, in a model's terms. All arrays are C-ordered and writable."""

    inputs: Floats
    """[features, rows], with NaN for a missing value or an unseen category."""
    targets: Floats
    """Numbers, or indices of classes; a class that the model lacks has an index past the last."""
    weights: Floats
