"""Where the table starts in a text file or a sheet, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from math import ceil
from typing import NamedTuple, TypeAlias

from core.problems import InputError
from service.readers.errors import listed
from service.readers.missing import USUAL_IN_NUMBERS
from service.readers.names import clean

Rows: TypeAlias = Sequence[Sequence[str]]

OPENING_ROWS = 100
"""How many rows are looked at."""

_FIGURE = re.compile(r"[-+(]?[$€£]? ?[.,]?\d[-+\d.,:/ eETZ]*[%€)]?")
_COMMENT = ("#", "//", "%")


class Layout(NamedTuple):
    names: list[str]
    start: int
    """The index of the first row of data."""


def find_layout(opening: Rows, header: bool | None, known: Collection[str]) -> Layout:
    """`known` are the names of the training table's columns, where there is a model."""
    rows = [[cell.strip() for cell in row] for row in opening]
    if not any(map(any, rows)):
        raise InputError("The table is empty. Send a header and at least one row.")
    if header is False:
        width = max(map(len, rows))
        start = next(
            (at for at, row in enumerate(rows) if any(row) and not _is_comment(row, width)), 0
        )
        return Layout([str(at + 1) for at in range(max(map(len, rows[start:])))], start)
    at = _row_of_known_names(rows, known)
    if at is None:
        at = _likeliest_header(rows)
        if header is None and _looks_like_data(rows[at], rows[at + 1 :]):
            raise InputError(
                f"The header looks like data: {listed(rows[at], 5)}. Add a row of column names, or "
                "set `header=false` to call the columns 1, 2, and so on. If these are the names, "
                "set `header=true`."
            )
    names = [clean(name) for name in rows[at]]
    names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes a header.
    return Layout(names, at + 1)


def is_figure(cell: str) -> bool:
    """Whether a cell resembles a number or a date. Good enough to tell names from data."""
    return _FIGURE.fullmatch(cell) is not None


def _is_word(cell: str) -> bool:
    return bool(cell) and not is_figure(cell) and cell.lower() not in USUAL_IN_NUMBERS


def _is_comment(row: Sequence[str], width: int) -> bool:
    return row[0].startswith(_COMMENT) and len(row) < width


def _row_of_known_names(rows: Rows, known: Collection[str]) -> int | None:
    words = {name.casefold() for name in known if not is_figure(name)}
    if not words:
        return None
    counts = [len(words.intersection(map(str.casefold, row))) for row in rows]
    # A line of metadata may hold one name, and so may a later row of data.
    enough = min(max(counts), 2)
    return next(at for at, count in enumerate(counts) if count >= enough) if enough else None


def _likeliest_header(rows: Rows) -> int:
    """The first row of names that is about as wide as the table; titles and notes are narrower."""
    filled = [at for at, row in enumerate(rows) if any(row)]
    body = [rows[at] for at in filled[len(filled) // 2 :]]
    uses = Counter(place for row in body for place, cell in enumerate(row) if cell)
    wide = ceil(0.75 * sum(count >= min(2, len(body)) for count in uses.values()))
    figures = _columns_of_figures(body)
    best, best_width = filled[0], 0
    for at in filled:
        row = rows[at]
        if _is_comment(row, len(body[-1])) or (row[0].startswith(_COMMENT) and _heads(rows, at)):
            continue
        unnamed_index = len(row) > 1 and not row[0] and bool(row[1]) and 0 in uses
        width = sum(map(bool, row)) + unnamed_index
        if _counts_columns(row) or _names_figures(row, figures) or not any(map(is_figure, row)):
            if width > best_width:
                best, best_width = at, width
        elif width >= wide and best_width < 2 and not _heads(rows, at):
            return at
        if width >= wide and (best == at or not _heads(rows, at)):
            break
    return best


def _heads(rows: Rows, at: int) -> bool:
    """Whether a row of words soon follows this one, so that this is not yet the table."""
    width = sum(map(bool, rows[at]))
    return any(
        sum(map(_is_word, row)) >= max(width, 2) and any(map(is_figure, below))
        for row, below in zip(rows[at + 1 : at + 10], rows[at + 2 :], strict=False)
    )


def _columns_of_figures(rows: Rows) -> set[int]:
    balance: Counter[int] = Counter()
    for row in rows[:20]:
        for place, cell in enumerate(row):
            balance[place] += 1 if is_figure(cell) else -_is_word(cell)
    return {place for place, lead in balance.items() if lead > 0}


def _names_figures(row: Sequence[str], figures: set[int]) -> bool:
    return any(_is_word(cell) for place, cell in enumerate(row) if place in figures)


def _counts_columns(row: Sequence[str]) -> bool:
    """Whether the row is 0, 1, 2 or 1, 2, 3, as columns are named that had no names."""
    cells = [cell for cell in row if cell]
    return len(cells) > 2 and any(
        cells == [str(first + at) for at in range(len(cells))] for first in (0, 1)
    )


def _looks_like_data(row: Sequence[str], below: Rows) -> bool:
    figures = _columns_of_figures(below)
    if _names_figures(row, figures):
        return False
    if any(map(is_figure, row)):
        return True
    others = [other for other in below if other != row]
    recurring = sum(
        any(other[place : place + 1] == [cell] for other in others)
        for place, cell in enumerate(row)
        if cell
    )
    return recurring > max(1, sum(map(bool, row)) / 2)
