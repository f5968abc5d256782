"""Sorting columns of numbers, exactly and fast."""

import numpy as np

from core.arrays import Floats, Longs
from core.kernels import inlined, kernel, subroutine
from core.threads import THREADS, parallel_map, spans

POSITION = 0xFFFFFFFF
"""An entry is rank << 32 | position. Equal values have equal ranks."""
MISSING_RANK = 0x7FFFFFFF
_LARGEST = 0x7FFFFFFFFFFFFFFF


def sorted_entries(inputs: Floats) -> Longs:
    """For each column of [columns, rows], its entries by value, then row, with missing last."""
    features, rows = inputs.shape
    entries = np.empty((features, rows), np.int64)
    row_bits = rows.bit_length()

    def sort(span: tuple[int, int]) -> None:
        # Sorting plain integers, a value's leading bits and its row in one, is several times
        # faster than an argsort. Ranking then settles the values that share their leading bits.
        values, keys = inputs[slice(*span)].view(np.int64), entries[slice(*span)]
        _make_keys(values, row_bits, keys)
        keys.sort(axis=1)
        _rank(values, row_bits, keys)

    parallel_map(sort, spans(features, inputs.size // 100_000 + THREADS), inputs.size)
    return entries


@subroutine
def sort_slice(keys: Longs, start: int, end: int) -> None:
    """Shell sort, which needs no space and is at its best on the short slices that kernels sort."""
    gap = 1
    while gap < (end - start) // 5:
        gap = gap * 9 // 4 + 2
    while gap:
        for index in range(start + gap, end):
            key, place = keys[index], index
            while place - gap >= start and keys[place - gap] > key:
                keys[place] = keys[place - gap]
                place -= gap
            keys[place] = key
        gap = ((gap - 2) * 4 + 8) // 9 if gap > 1 else 0


@inlined
def _ordered(bits: int) -> int:
    """An integer that sorts as the float with these bits does, with NaN last and -0 as 0."""
    size = bits & _LARGEST
    if size > 0x7FF0000000000000:
        return _LARGEST
    return -size if bits < 0 else size


@kernel
def _make_keys(values: Longs, row_bits: int, keys: Longs) -> None:
    for feature in range(len(keys)):
        for row in range(keys.shape[1]):
            keys[feature, row] = _ordered(values[feature, row]) >> row_bits << row_bits | row


@kernel
def _rank(values: Longs, row_bits: int, keys: Longs) -> None:
    low, rows = (1 << row_bits) - 1, keys.shape[1]
    for feature in range(len(keys)):
        column, start = keys[feature], 0
        while start < rows:
            leading, end = column[start] >> row_bits, start + 1
            while end < rows and column[end] >> row_bits == leading:
                end += 1
            rank = MISSING_RANK if leading == _LARGEST >> row_bits else start
            if end == start + 1:
                column[start] = rank << 32 | column[start] & low
            else:
                _rank_run(values[feature], row_bits, column, start, end, rank)
            start = end


@subroutine
def _rank_run(values: Longs, row_bits: int, column: Longs, start: int, end: int, rank: int) -> None:
    low, in_order, previous = (1 << row_bits) - 1, True, 0
    for index in range(start, end):
        row = column[index] & low
        column[index] = (_ordered(values[row]) & low) << 32 | row
        in_order &= column[index] >= previous
        previous = column[index]
    if not in_order:
        sort_slice(column, start, end)
    previous = column[start] >> 32
    for index in range(start, end):
        rank += column[index] >> 32 != previous
        previous = column[index] >> 32
        column[index] = rank << 32 | column[index] & POSITION
