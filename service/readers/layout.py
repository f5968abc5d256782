"""Where the table starts in a text file or a sheet, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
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
_RULE = re.compile(r"(?=.*---)[-:+]{6,}")  # Under the header, as Markdown and psql draw it.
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
        start = next((at for at, row in enumerate(rows) if any(row) and not _is_note(row)), 0)
        return Layout([str(at + 1) for at in range(max(map(len, rows[start:])))], start)
    at = _row_of_known_names(rows, known)
    if at is None:
        at = _likeliest_header(rows)
        is_header = header or _repeats_known_figures(rows[at], known)
        if not is_header and _looks_like_data(rows[at], rows[at + 1 :]):
            raise InputError(
                f"The header looks like data: {listed(rows[at], 5)}. Add a row of column names, or "
                "set `header=false` to call the columns 1, 2, and so on. If these are the names, "
                "set `header=true`."
            )
    is_ruled = any(_RULE.fullmatch("".join(row)) for row in rows[at + 1 : at + 2])
    return Layout([clean(name) for name in rows[at]], at + 1 + is_ruled)


def is_figure(cell: str) -> bool:
    """Whether a cell resembles a number or a date. Good enough to tell names from data."""
    return _FIGURE.fullmatch(cell) is not None


def _is_word(cell: str) -> bool:
    return bool(cell) and not is_figure(cell) and cell.lower() not in USUAL_IN_NUMBERS


def _is_note(row: Sequence[str]) -> bool:
    """Whether a row is a comment, and does not merely start with a cell such as #ff0000."""
    first = row[0]
    return first.startswith(_COMMENT) and (first.split()[0] in _COMMENT or not any(row[1:]))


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
        below = rows[at + 1 : at + 12]
        if _is_note(row) and (len(row) != len(body[-1]) or _names_follow(below, wide)):
            continue
        unnamed_index = len(row) > 1 and not row[0] and bool(row[1]) and 0 in uses
        width = sum(map(bool, row)) + unnamed_index
        if _names_figures(row, figures) or not any(map(is_figure, row)):
            if width > best_width and (best_width < 2 or not _looks_like_data(row, below)):
                best, best_width = at, width
        elif width >= wide and best_width < 2 and not _names_follow(below, wide):
            return at
        if width >= wide and (best == at or not _names_follow(below, wide)):
            break
    return best


def _names_follow(rows: Rows, wide: int) -> bool:
    """Whether one of these rows is nothing but words, above a row with figures."""
    return any(
        sum(map(_is_word, row)) >= max(wide, 2)
        and not any(map(is_figure, row))
        and any(map(is_figure, below))
        for row, below in pairwise(rows)
    )


def _columns_of_figures(rows: Rows) -> set[int]:
    balance: Counter[int] = Counter()
    for row in rows[:20]:
        for place, cell in enumerate(row):
            balance[place] += 1 if is_figure(cell) else -_is_word(cell)
    return {place for place, lead in balance.items() if lead > 0}


def _names_figures(row: Sequence[str], figures: set[int]) -> bool:
    return any(_is_word(cell) for place, cell in enumerate(row) if place in figures)


def _repeats_known_figures(row: Sequence[str], known: Collection[str]) -> bool:
    """Whether the row holds names such as 2019 and 2020 that the training table had too."""
    if "1" in known:  # Numbered columns, whose names a short row of data may hold by chance.
        return len(row) > 2 and list(row) == list(known)[: len(row)]
    return all(cell in known for cell in row if cell)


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
