"""Which rows score a tree and which grow it. Everything that validates asks here."""

from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Floats, Longs
from core.dataset import Dataset
from core.problems import InputError

_GROUP_PARTS_IN_TIME = 3


class Fold(NamedTuple):
    grows: Flags
    """For each row, whether the fold's tree learns from it."""
    scores: Longs
    """The held-out rows. No row is held out by two folds."""


def most_folds(dataset: Dataset) -> int:
    if dataset.times is not None:
        return len(np.unique(dataset.times)) - 1
    return dataset.rows if dataset.groups is None else len(np.unique(dataset.groups))


def make_folds(dataset: Dataset, count: int, seed: int) -> list[Fold]:
    turns = _turns(dataset, seed)
    if dataset.times is None:
        parts = turns % count
        return _usable(dataset, [(parts != part, parts == part) for part in range(count)])
    periods = _periods(dataset.times, count + 1)
    return _usable(
        dataset,
        [
            _apart_in_groups(dataset, periods < period, periods == period, turns + period)
            for period in range(1, count + 1)
        ],
    )


def hold_out(dataset: Dataset, share: float, seed: int) -> Fold:
    """One fold that holds out about `share` of the rows or groups, or the latest rows."""
    turns = _turns(dataset, seed)
    if dataset.times is None:
        units = int(turns.max()) + 1
        wanted = min(max(round(share * units), 1), units - 1)
        # Evenly spaced turns, so that classes and group sizes stay in proportion.
        held = (turns + 1) * wanted // units > turns * wanted // units
        return _usable(dataset, [(~held, held)])[0]
    moments, counts = np.unique(dataset.times, return_counts=True)
    last = np.argmin(
        np.abs(np.cumsum(counts)[: max(len(counts) - 1, 1)] / dataset.rows - 1 + share)
    )
    held = dataset.times > moments[last]
    return _usable(dataset, [_apart_in_groups(dataset, ~held, held, turns)])[0]


def _turns(dataset: Dataset, seed: int) -> Longs:
    """Each row's place in a shuffled queue, arranged by class, or its group's, by size."""
    # RandomState's stream is frozen, so a seed gives the same folds in every numpy release.
    shuffle = np.random.RandomState(seed).permutation
    if dataset.groups is None:
        units = np.arange(dataset.rows)
        strata = (dataset.sample.targets * bool(dataset.target.classes)).astype(np.int64)
    else:
        _, units, strata = np.unique(dataset.groups, return_inverse=True, return_counts=True)
    queue = shuffle(len(strata))
    queue = queue[np.argsort(strata[queue], kind="stable")]
    places = np.empty(len(queue), np.int64)
    places[queue] = np.arange(len(queue))
    return places[units]


def _periods(times: Floats, count: int) -> Longs:
    """Cut time into `count` periods with equal numbers of distinct moments."""
    moments, ranks = np.unique(times, return_inverse=True)
    return ranks * count // len(moments)


def _apart_in_groups(
    dataset: Dataset, earlier: Flags, later: Flags, turns: Longs
) -> tuple[Flags, Flags]:
    """Score later rows of groups that the earlier rows lack, setting some aside if none are new."""
    if dataset.groups is None:
        return earlier, later
    held = (turns % _GROUP_PARTS_IN_TIME == 0) | ~np.isin(turns, turns[earlier])
    return earlier & ~np.isin(turns, turns[later & held]), later & held


def _usable(dataset: Dataset, parts: list[tuple[Flags, Flags]]) -> list[Fold]:
    folds = [Fold(grows, np.flatnonzero(held)) for grows, held in parts if grows.any() & held.any()]
    if folds:
        return folds
    if dataset.times is None and dataset.groups is None:
        raise InputError("One row is too few to validate on. Use pruning=none.", "data")
    field = "time" if dataset.groups is None else "group"
    raise InputError(
        f"The {field} column has too few distinct values to hold any rows out. "
        "Choose another column, or leave the option out.",
        field,
    )
