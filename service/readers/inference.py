"""What type each column of a training table has."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.options import Task
from core.problems import Notice
from core.table import Column, Label
from schemas.reading import Notation
from service.readers import dates
from service.readers.arrow import matches, pa, pc
from service.readers.categories import merge_spellings
from service.readers.cells import EXACT, as_text
from service.readers.columns import PLAIN_TEXT, ColumnReader, Figures
from service.readers.errors import quoted
from service.readers.missing import as_number
from service.readers.names import clean
from service.readers.numbers import CODE

_AS_CATEGORIES = ", or name the column in `categorical`"
_FEW_STRAYS, _FEW_STRAYS_SHARE = 3, 0.1
_FEW_VALUES = 10
_GAPS_ELSEWHERE = ("NULL", "null", "NaN", "nan", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?")
_SERIAL_DATES = 36_526, 49_310  # The years 2000 to 2034.


class Typed(NamedTuple):
    column: Column
    notation: Notation = Notation()
    notice: Notice | None = None


class ColumnTyper(ColumnReader):
    @cached_property
    def figures(self) -> Figures | None:
        """The column as numbers or dates, if that is what it holds; possibly with strays."""
        if self._starts_in_date_format() and _is_mostly_read(as_dates := self.dates()):
            return as_dates
        if in_iso := self.iso_dates():
            return in_iso
        if _is_mostly_read(self._numbers):
            return None if self._has_codes() else self._numbers
        return as_dates if _is_mostly_read(as_dates := self.dates()) else None

    @cached_property
    def _numbers(self) -> Figures:
        return self.numbers()

    def infer(self) -> Typed:
        if self.figures:
            typed = self._accepted(self.figures, _AS_CATEGORIES)
            return typed._replace(notice=self._serial_dates(typed.column.values))
        return self._with_notice(self.as_categories())

    def as_numbers(self) -> Typed:
        return self._accepted(self._numbers)

    def as_target(self, task: Task | None) -> Typed:
        if task == "regression":
            return self.as_numbers()
        figures = self.figures
        if figures is None:
            return self._with_notice(self.as_classes())
        if task and (figures.kind == "date" or figures.strays is not None):
            return self.as_classes()
        if figures.kind == "date":
            raise self.cells.error(
                f"The target {quoted(self.name)} holds dates. Predict a number of days instead, "
                "or set `task=classification` to take each date as a class."
            )
        if self.raw.declared_text and figures.strays is None:
            # Labels come back in the type that they came in.
            few = len(np.unique(figures.values)) <= _FEW_VALUES
            if task or (few and _is_whole(figures.values)):
                return self.as_classes()
        return self.infer()

    def as_classes(self) -> Typed:
        typed = self.as_categories(keep_text=self.raw.declared_text)
        if self.missing.usual and "NA" not in self.missing.stated:
            ambiguous = matches(self.spelled.trimmed, "NA")
            if ambiguous.any() and any(isinstance(level, str) for level in typed.column.levels):
                raise self.error(
                    *self.spelled.first(ambiguous),
                    "which may be a class or a missing value. Set `missing_values=NA` to leave "
                    "such rows out, or `missing_values=?` to keep NA as a class.",
                )
        return typed

    def as_categories(self, keep_text: bool = False) -> Typed:
        if not keep_text and (whole := self._whole_number_levels()):
            return whole
        written = self.spelled.written.to_pylist()
        counts = {
            text: count
            for text, count in zip(written, self.spelled.counts.tolist(), strict=True)
            if count and text and not self._is_missing(clean(text))
        }
        groups = merge_spellings(counts, keep_text)
        levels = sorted(groups)
        codes = {text: code for code, level in enumerate(levels) for text in groups[level]}
        values = self.spelled.spread(np.array([codes.get(text, np.nan) for text in written]))
        others = [
            [text for text in groups[level] if text != level] if isinstance(level, str) else []
            for level in levels
        ]
        return self._categorical(values, levels, others)

    def _whole_number_levels(self) -> Typed | None:
        figures = self._numbers
        if figures.strays is not None or figures.doubtful is not None or figures.notation.unit:
            return None
        gaps = np.isnan(figures.values)
        if not _is_whole(figures.values) or (np.abs(figures.values) >= EXACT).any():
            return None
        if self._has_codes():
            return None
        levels, codes = np.unique(figures.values, return_inverse=True)
        levels = levels[~np.isnan(levels)]
        others: list[list[str]] = [[] for _ in levels]
        if distinct := figures.distinct:  # Such as 1.000, which a later table must match.
            found, rows = np.unique(distinct.codes, return_index=True)
            for code, row in zip(found.tolist(), rows.tolist(), strict=True):
                text = distinct.trimmed[code].as_py() if code >= 0 and not gaps[row] else None
                if text and as_number(text) != figures.values[row]:
                    others[codes[row]].append(text)
        return self._categorical(np.where(gaps, np.nan, codes), list(map(int, levels)), others)

    def _categorical(self, values: Floats, levels: list[Label], others: list[list[str]]) -> Typed:
        spellings = tuple(tuple(sorted(texts)) for texts in others) if any(others) else ()
        return Typed(Column(self.name, "categorical", values, tuple(levels), spellings))

    def _accepted(self, figures: Figures, or_else: str = "") -> Typed:
        column = Column(self.name, figures.kind, self.accept(figures, or_else))
        return Typed(column, figures.notation)

    def _is_missing(self, text: str) -> bool:
        return self.missing.is_stated(text) or self.missing.is_usual(text)

    def _starts_in_date_format(self) -> bool:
        if not (pattern := self.cells.options.date_format):
            return False
        typed, texts, _ = self.raw
        if texts is None:
            head = [as_text(value) for value in np.asarray(typed)[:20].tolist()]
        else:
            head = [text.strip() for text in texts[:20].to_pylist() if text]
        return not np.isnan(dates.in_format(pa.array(head, pa.string()), pattern)).all()

    def _has_codes(self) -> bool:
        figures, texts = self._numbers, self.raw.texts
        if texts is None or figures.notation.decimal:
            return False
        if figures.distinct:
            texts = figures.distinct.trimmed
        texts = texts.filter(pc.starts_with(texts, "0"))
        return bool(len(texts) and matches(texts, CODE).any())

    def _serial_dates(self, values: Floats) -> Notice | None:
        """A warning for what may be dates that lost their format in a spreadsheet."""
        low, high = _SERIAL_DATES
        if self.cells.format not in PLAIN_TEXT or any(
            ((part < low) | (part > high)).any() for part in (values[:100], values)
        ):
            return None
        if not _is_whole(values) or len(np.unique(values)) <= _FEW_VALUES:
            return None
        message = (
            f"Column {quoted(self.name)} was read as numbers, but they resemble a spreadsheet's "
            "day numbers. If they are dates, format them as dates and save again."
        )
        return Notice("possible_dates", message, self.name)

    def _with_notice(self, typed: Typed) -> Typed:
        return typed._replace(notice=self._mixture() or self._possible_gaps(typed.column))

    def _possible_gaps(self, column: Column) -> Notice | None:
        """A warning for a category that is how some program writes a missing value."""
        marker = next((level for level in _GAPS_ELSEWHERE if level in column.levels), None)
        if marker is None or not self.missing.usual:
            return None
        message = (
            f"In column {quoted(self.name)}, {quoted(marker)} was read as a value. "
            "If it marks a gap, name it in `missing_values`."
        )
        return Notice("possible_missing", message, self.name)

    def _mixture(self) -> Notice | None:
        """A warning for a column with too many texts to be numbers, but more numbers still."""
        values, strays, distinct = self._numbers.values, self._numbers.strays, self.spelled
        count = int(np.count_nonzero(~np.isnan(values)))
        if strays is None or 2 * count <= distinct.counts.sum() or self._has_codes():
            return None
        _, example = self.distinct.first(strays)
        return Notice(
            "mixed_column",
            f"Column {quoted(self.name)} mixes numbers with texts such as {quoted(example)}, and "
            "was read as categories. If the texts are gaps, name them in `missing_values`.",
            self.name,
            int(self.distinct.counts[strays].sum()),
        )


def _is_whole(values: Floats) -> bool:
    return bool(np.array_equal(values, np.floor(values), equal_nan=True))


def _is_mostly_read(figures: Figures) -> bool:
    """Whether the cells that could not be read are mistakes, and not the column's nature."""
    if figures.strays is None or figures.distinct is None:
        return True
    values = figures.values[~np.isnan(figures.values)]
    read = len(values) + figures.in_other_notation
    strays = int(figures.distinct.counts[figures.strays].sum()) - figures.in_other_notation
    if strays <= min(read, max(_FEW_STRAYS, _FEW_STRAYS_SHARE * read)):
        return True
    # A marker such as "-" may fill most of a column.
    return bool(figures.strays.sum() <= _FEW_STRAYS and len(np.unique(values)) > _FEW_VALUES)
