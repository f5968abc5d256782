"""Least-squares lines through a node's rows, by the normal equations.

A Gram matrix here covers the picked columns: ONES first, then inputs, then RESPONSE. Only its
lower triangle is used.
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints, Longs
from core.kernels import TOLERANCE, any_int, inlined, subroutine, summing
from core.sorting import POSITION, sort_slice

ONES, RESPONSE = 0, 1
FIRST_INPUT = 2
"""Feature f is the column FIRST_INPUT + f."""

_CACHED_ROWS = 512


class Lines(NamedTuple):
    """Space for the line of one node at a time."""

    columns: Floats
    """[FIRST_INPUT + features, positions]: inputs less the node's mean, and 0 where missing."""
    variance: Floats
    """Of each column in the node; 0 for those that stay out of the line."""
    picked: Longs
    gram: Floats

    def for_thread(self) -> "Lines":
        """Threads share the columns, in which each node has its own positions."""
        return Lines(self.columns, self.variance.copy(), self.picked.copy(), self.gram.copy())


def make_lines(features: int, rows: int, most_slopes: int) -> Lines:
    columns, size = np.empty((FIRST_INPUT + features, rows)), min(features, most_slopes) + 2
    columns[ONES] = 1.0
    return Lines(
        columns, np.zeros(len(columns)), np.empty(len(columns), np.int64), np.empty((size, size))
    )


@summing
def centre(
    values: Floats, rows: Ints, weights: Floats, low: float, high: float, centred: Floats
) -> tuple[float, float]:
    """Clip the rows' values and take off their mean. Returns it (or NaN) and their variance.

    A column counts as constant if it varies only by rounding, or its squares would overflow.
    """
    origin = math.nan
    for index in range(len(rows)):
        value = values[np.uint32(rows[index])]
        centred[index] = low if value < low else high if value > high else value
    for value in centred:
        if value == value:
            origin = value
            break
    total, shift, squares = 0.0, 0.0, 0.0
    for index in range(len(centred)):
        centred[index] -= origin
    for index in range(len(centred)):
        known = centred[index] == centred[index]
        total += weights[index] if known else 0.0
        shift += weights[index] * centred[index] if known else 0.0
    shift /= total
    for index in range(len(centred)):
        value = centred[index] - shift
        centred[index] = value = value if value == value else 0.0
        squares += weights[index] * value * value
    mean, variance = origin + shift, squares / total
    if 1e-200 + 1e-30 * mean * mean < variance < 1e200:
        return mean, variance
    for index in range(len(centred)):
        centred[index] = 0.0
    return origin, 0.0


@summing
def product(weights: Floats, one: Floats, other: Floats) -> float:
    total = 0.0
    for index in range(len(weights)):
        total += weights[index] * one[index] * other[index]
    return total


@inlined
def add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for index in range(len(target)):
        target[index] += factor * source[index]


@subroutine
def pick_columns(lines: Lines, weights: Floats, start: int, end: int, most: int) -> int:
    """Pick the inputs that vary, or the `most` that best follow the response. Returns the size."""
    columns, picked, count = lines.columns, lines.picked, any_int(1)
    for column in range(FIRST_INPUT, len(columns)):
        picked[count] = column
        count += lines.variance[column] > 0
    if count - 1 > most:
        weight, response = weights[start:end], columns[RESPONSE, start:end]
        ones = columns[ONES, start:end]
        scale = math.sqrt(product(weight, response, response) * product(weight, ones, ones))
        for place in range(1, count):
            column = picked[place]
            covariance = abs(product(weight, response, columns[column, start:end]))
            correlation = covariance / (scale * math.sqrt(lines.variance[column]) + 1e-300)
            picked[place] = -int(correlation * 2**20) << 32 | column
        sort_slice(picked, any_int(1), count)
        count = most + 1
        for place in range(1, count):
            picked[place] &= POSITION
        sort_slice(picked, any_int(1), count)
    picked[0], picked[count] = ONES, RESPONSE
    return count + 1


@inlined
def clear(gram: Floats, size: int) -> None:
    for row in range(size):
        for column in range(row + 1):
            gram[row, column] = 0.0


@summing
def add_rows(
    gram: Floats, size: int, columns: Floats, picked: Longs, weights: Floats, start: int, end: int
) -> None:
    for first in range(start, end, _CACHED_ROWS):
        last = min(first + _CACHED_ROWS, end)
        weight = weights[first:last]
        for row in range(size):
            one = columns[picked[row], first:last]
            for column in range(row + 1):
                gram[row, column] += product(weight, one, columns[picked[column], first:last])


@subroutine
def factor(gram: Floats, size: int, whole: Floats) -> float:
    """Cholesky's factor in place, with its diagonal inverted. Returns the residual sum of squares.

    A column drops out if those before it explain all but a rounding error of its sum of squares
    in `whole`, the matrix that `gram` is a part of.
    """
    unexplained = 0.0
    for row in range(size):
        line, unexplained = gram[row], gram[row, row]
        for column in range(row):
            earlier, rest = gram[column], line[column]
            for inner in range(column):
                rest -= line[inner] * earlier[inner]
            line[column] = rest = rest * earlier[column]
            unexplained -= rest * rest
        line[row] = 1 / math.sqrt(unexplained) if unexplained > TOLERANCE * whole[row, row] else 0.0
    return unexplained


@inlined
def solve(gram: Floats, size: int) -> None:
    """Turn the last row of a Gram matrix into the coefficients of its picked columns."""
    factor(gram, size, gram)
    line = gram[size - 1]
    for row in range(size - 2, -1, -1):
        line[row] *= gram[row, row]
        for column in range(row):
            line[column] -= line[row] * gram[row, column]
