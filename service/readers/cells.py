"""A table's cells as their format gave them, before any column has a type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from typing import Any, NamedTuple, TypeVar

import numpy as np

from core.arrays import Floats
from core.problems import InputError, Notice
from core.threads import parallel_map
from schemas.reading import NO_OPTIONS, Format, Reading, ReadingOptions
from service.readers.arrow import pa
from service.readers.errors import quoted

Result = TypeVar("Result")

EXACT = 2**53
"""From here on float64 no longer holds every whole number."""

_ROWS_WORTH_THREADS = 20_000
_PYTHON_VALUES = ("json", "xlsx")
_NOTHING = type(None)
_SCALARS = {_NOTHING, str, int, float, bool}


class Raw(NamedTuple):
    """One column. Each cell is in `numbers`, in `texts`, or is missing from both.

    Booleans, dates and whole numbers past `EXACT` travel as text, so that they take one path
    from every format.
    """

    numbers: Floats | None = None
    texts: pa.ChunkedArray | None = None
    declared_text: bool = False
    """Whether a format that has other types chose text for this column."""


class UnusableColumnError(Exception):
    """Raised with what a column holds, in place of single values."""


@dataclass(eq=False)
class Cells:
    """Columns are converted when asked for, so one that is not used can neither cost nor fail."""

    format: Format
    names: Sequence[str]
    """Trimmed and normalised; empty for a column with no name."""
    rows: int
    load: Callable[[int], Raw]
    original: Callable[[int], pa.ChunkedArray]
    """A column as it came, to be sent back."""
    records: Sequence[dict[str, Any]] | None = None
    """The rows, if they were objects that differ in their keys."""
    first_line: int | None = None
    header: bool = True
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    notices: list[Notice] = field(default_factory=list)
    options: ReadingOptions = NO_OPTIONS
    reading: Reading | None = None
    """That of the model for which the cells are read, if any."""
    request_field: str = "data"
    decimal_marks: set[str] | None = None
    """Those that any column shows. Filled in when a column first leaves its own open."""

    def raw(self, position: int) -> Raw:
        try:
            numbers, texts, declared_text = self.load(position)
        except UnusableColumnError as held:
            raise self.error(
                f"Column {quoted(self.name(position))} holds {held}, where single numbers, texts "
                "or dates are needed. Convert it, or leave it out with `ignore`."
            ) from None
        return Raw(
            None if numbers is None else numbers[: self.rows],
            texts[: self.rows] if texts is not None and len(texts) > self.rows else texts,
            declared_text,
        )

    def try_each(
        self, work: Callable[[int], Result], columns: Sequence[int]
    ) -> list[Result | InputError]:
        """Apply `work` to the columns, side by side if they are long."""

        def attempt(column: int) -> Result | InputError:
            try:
                return work(column)
            except InputError as error:
                return error

        if self.rows < _ROWS_WORTH_THREADS or self.format in _PYTHON_VALUES:
            return [attempt(column) for column in columns]
        return parallel_map(attempt, columns)

    def each(self, work: Callable[[int], Result], columns: Sequence[int]) -> list[Result]:
        """Likewise, but raise the error of the first column, whichever thread came first."""
        results = []
        for result in self.try_each(work, columns):
            if isinstance(result, InputError):
                raise result
            results.append(result)
        return results

    def name(self, position: int) -> str:
        return self.names[position] or f"column {position + 1}"

    def place(self, row: int) -> str:
        """Where a user finds the row of that index."""
        if self.first_line is None:
            return f"row {row + 1}"
        if self.format == "xlsx":
            return f"row {self.first_line + row} of the sheet"
        return f"row {row + 1} (line {self.first_line + row})"

    def error(self, message: str) -> InputError:
        return InputError(message, self.request_field)


def raw_from_values(values: Sequence[Any]) -> Raw:
    """A column of Python values, as JSON and workbooks give them."""
    types = set(map(type, values)) - {_NOTHING}
    if types == {str}:
        return Raw(texts=_text_array(values), declared_text=True)
    if types <= {int, float}:
        try:
            numbers = np.array(values, np.float64)
            if int not in types or not (np.abs(numbers) >= EXACT).any():
                return Raw(numbers)
        except OverflowError:
            pass
    if nested := types & {list, dict}:
        row = next(row for row, value in enumerate(values) if type(value) in nested)
        raise UnusableColumnError(f"a list or an object in row {row + 1}")
    numbers = np.array([value if _is_number(value) else None for value in values], np.float64)
    texts = _text_array([None if _is_number(value) else as_text(value) for value in values])
    return Raw(None if np.isnan(numbers).all() else numbers, texts)


def array_from_values(values: Sequence[Any]) -> pa.ChunkedArray:
    """Python values in the one Arrow type that they share, or else as text."""
    values = [None if value != value else value for value in values]
    types = set(map(type, values)) - {_NOTHING}
    if (len(types) == 1 and types <= _SCALARS) or types == {int, float}:
        try:
            return pa.chunked_array([pa.array(values)])
        except (OverflowError, pa.ArrowException):
            pass
    return _text_array([as_text(value) for value in values])


def as_text(value: Any) -> str | None:
    """One spelling for each value, so that 3 and 3.0 are the same text."""
    match value:
        case None | str():
            return value
        case bool():
            return "true" if value else "false"
        case float() if value.is_integer() and abs(value) < EXACT:
            return str(int(value))
        case date() | time():
            return value.isoformat()
        case timedelta():
            return as_text(value.total_seconds())
    return str(value)


def _is_number(value: Any) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < EXACT)


def _text_array(texts: Sequence[str | None]) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(texts, pa.large_string())])
