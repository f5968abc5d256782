"""Rows sorted once by every column, and kept so as nodes split.

A node owns a slice of positions. In that slice, each column lists the node's rows in the order of
its values, missing ones last. A split renumbers the positions, so that whatever a learner keeps per
position stays together in memory, and small nodes work within the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Floats, Ints, Longs
from core.kernels import inlined, kernel, subroutine
from core.sorting import MISSING_RANK, POSITION, sorted_entries
from core.threads import THREADS, parallel_map, spans


class Layout(NamedTuple):
    """Growing a tree rearranges it, so each serves for one tree."""

    entries: Longs
    """[features, positions]"""
    row: Ints
    """The row of the dataset at each position."""
    moved: Ints
    """Where each position goes in the split that is under way."""

    def subset(self, chosen: Flags) -> "Layout":
        """A fresh layout of the chosen rows of an unused one, without sorting again."""
        row = self.row[chosen]
        moved = np.where(chosen, np.cumsum(chosen, dtype=np.int32) - 1, -1)
        entries = np.empty((len(self.entries), len(row)), np.int64)
        parallel_map(
            lambda span: _keep_entries(self.entries, *span, moved, entries),
            spans(len(entries), THREADS),
            entries.size,
        )
        return Layout(entries, row, np.empty_like(row))

    def release_columns(self) -> None:
        """Once a tree is grown, free the table-sized part, although callers still hold it."""
        self.entries.resize(0, refcheck=False)


def sort_columns(inputs: Floats, chosen: Flags | None = None) -> Layout:
    row = np.arange(inputs.shape[1], dtype=np.int32)
    if chosen is not None:
        row, inputs = row[chosen], inputs.compress(chosen, axis=1)
    return Layout(sorted_entries(inputs), row, np.empty_like(row))


@kernel
def _keep_entries(entries: Longs, first: int, last: int, moved: Ints, kept: Longs) -> None:
    for feature in range(first, last):
        column, target, index, count = entries[feature], kept[feature], 0, 0
        while count < len(target):
            position = moved[column[index] & POSITION]
            target[count] = column[index] & ~POSITION | position
            count += position >= 0
            index += 1


@inlined
def known_end(column: Longs, start: int, end: int) -> int:
    """Where the missing values of a node's slice begin."""
    while end > start and column[end - 1] >> 32 == MISSING_RANK:
        end -= 1
    return end


@inlined
def send(layout: Layout, feature: int, first: int, last: int, branch: int) -> None:
    """Mark the rows at first..last of a column for a branch."""
    column = layout.entries[feature]
    for index in range(first, last):
        layout.moved[column[np.uint64(index)] & POSITION] = branch


@subroutine
def renumber(layout: Layout, start: int, middle: int, end: int, spare: Longs) -> None:
    """Turn the marks for branch 0 (middle - start of them) and 1 into new positions."""
    row, moved, kept = layout.row[start:end], layout.moved[start:end], spare[start:end]
    left, right = start, middle
    for index in range(len(row)):
        branch = moved[index]
        moved[index] = right if branch else left
        left += 1 - branch
        right += branch
        kept[index] = row[index]
    for index in range(len(row)):
        layout.row[np.uint32(moved[index])] = kept[index]


@kernel
def partition(
    layout: Layout, first: int, last: int, start: int, middle: int, end: int, spare: Longs
) -> None:
    """After `renumber`, divide the columns first..last between the children, in order."""
    moved, waiting = layout.moved, spare[start:end]
    for feature in range(first, last):
        column, left = layout.entries[feature, start:end], 0
        for index in range(len(column)):
            position = moved[column[index] & POSITION]
            entry = column[index] & ~POSITION | position
            # Writing both ways spares the processor a branch that it could not predict.
            column[np.uint64(left)] = entry
            waiting[np.uint64(index - left)] = entry
            left += position < middle
        right = column[left:]
        for index in range(len(right)):
            right[index] = waiting[index]
