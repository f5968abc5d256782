"""Telling the user how a table was read."""

from collections.abc import Mapping

import numpy as np

from schemas.reading import ColumnReport, Notation, Reading, Role
from service.readers.cells import Cells
from service.readers.inference import Typed


def reading_of(cells: Cells, typed: Mapping[int, Typed]) -> Reading:
    marks = {each.notation.decimal for each in typed.values()} - {None}
    columns = {cells.name(at): Notation() for at, name in enumerate(cells.names) if name}
    return Reading(
        cells.format,
        cells.encoding,
        cells.delimiter,
        cells.sheet,
        cells.header,
        cells.options.decimal or (marks.pop() if len(marks) == 1 else None),
        cells.options.missing_values,
        columns | {each.column.name: each.notation for each in typed.values()},
    )


def report(typed: Typed, role: Role) -> ColumnReport:
    column = typed.column
    missing = int(np.count_nonzero(np.isnan(column.values)))
    return ColumnReport(column.name, column.kind, role, _describe(typed), missing)


def _describe(typed: Typed) -> str:
    column, notation = typed.column, typed.notation
    if column.kind == "categorical":
        if column.levels and isinstance(column.levels[0], bool):
            return "true or false"
        return "1 category" if len(column.levels) == 1 else f"{len(column.levels):,} categories"
    if column.kind == "date":
        if notation.date_format:
            return f"dates as {notation.date_format}"
        return f"dates, {notation.date_order} first" if notation.date_order else "dates"
    what = f"numbers in {notation.unit}" if notation.unit else "numbers"
    if notation.unit == "%":
        what = "percentages (12% is 0.12)"
    return f"{what} with a decimal comma" if notation.decimal == "," else what
