"""Reading one column as numbers, dates or categories, whatever format it came from."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Floats
from core.problems import InputError
from core.table import Kind
from schemas.reading import Notation, Reading
from service.readers import dates, numbers
from service.readers.arrow import matches, pa, pc
from service.readers.categories import MISSING, Matcher
from service.readers.cells import Cells, as_text
from service.readers.errors import quoted
from service.readers.missing import missing_in
from service.readers.texts import Distinct, Parsed

PLAIN_TEXT = ("text", "xlsx")
"""The formats with no null of their own."""

_UNTRAINED, _UNTRAINED_COLUMN = Reading(), Notation()
_WITH_POINT = Notation(".")
_INFINITY = r"[-+]?(?i:inf|infinity|∞)"
# A cheap test that spares most categories the costly ones.
_MAY_BE_FIGURE = (
    rf"(?s)\d.*|(?:[^A-Za-z]|{numbers.CURRENCY}|(?i:{dates.OPENING_WORDS})).*\d.*|{_INFINITY}"
    f"|{numbers.ACCOUNTING_ZERO}"
)


class Figures(NamedTuple):
    """An attempt to read a column as numbers or as dates."""

    kind: Kind
    values: Floats
    notation: Notation = Notation()
    strays: Flags | None = None
    """Which of `distinct` could not be read, if any."""
    doubtful: Flags | None = None
    distinct: Distinct | None = None
    in_other_notation: int = 0
    """How many cells are strays only for their decimal mark, or their order of day and month."""


class ColumnReader:
    def __init__(self, cells: Cells, position: int, name: str | None = None) -> None:
        """`name` is the model's name for the column, where there is a model."""
        self.cells, self.raw = cells, cells.raw(position)
        self.name = name or cells.name(position)
        self.reading = cells.reading or _UNTRAINED
        self.trained = self.reading.columns.get(self.name, _UNTRAINED_COLUMN)
        self.missing = missing_in(
            self.name,
            cells.format in PLAIN_TEXT or self.reading.format in PLAIN_TEXT,
            self.reading.missing_values,
            cells.options.missing_values,
        )

    @cached_property
    def distinct(self) -> Distinct:
        """The cells that are text."""
        return Distinct(self.raw.texts)

    @cached_property
    def spelled(self) -> Distinct:
        """Every cell, numbers too, as text."""
        if self.raw.numbers is None:
            return self.distinct
        gaps = np.isnan(self.raw.numbers)
        values, codes = np.unique(self.raw.numbers, return_inverse=True)
        texts = pa.array([as_text(value) for value in values.tolist()], pa.large_string())
        cells = pa.chunked_array([texts.take(pa.array(codes, mask=gaps))])
        return Distinct(cells if self.raw.texts is None else pc.coalesce(self.raw.texts, cells))

    def numbers(self) -> Figures:
        figures = self._plain_numbers() or self._written_numbers()
        if self.missing.numbers:
            marked = np.isin(figures.values, self.missing.numbers)
            return figures._replace(values=np.where(marked, np.nan, figures.values))
        return figures

    def _plain_numbers(self) -> Figures | None:
        typed, texts, _ = self.raw
        if texts is None:
            return Figures("numeric", np.asarray(typed))
        if not self._is_all_text or self.cells.options.decimal == ",":
            return None
        values = None if self.missing.stated else numbers.plain_numbers(texts)
        if values is None and (markers := self.missing.exact):
            values = numbers.plain_numbers(texts, markers)
        if values is None:
            return None
        if not numbers.mark_shown(texts):
            if not numbers.holds(texts, "."):
                return Figures("numeric", values)
            if self._settle_decimal() not in (".", None):
                return None
        return Figures("numeric", values, _WITH_POINT)

    def _written_numbers(self) -> Figures:
        stated = self.cells.options.decimal
        trained = self.trained if self.cells.reading else None

        def parse(texts: pa.Array) -> Parsed:
            parsed = numbers.parse_numbers(texts, stated, self._settle_decimal, trained)
            parsed.values[matches(texts, _INFINITY)] = np.inf
            return parsed

        figures = self._parse("numeric", self.distinct, parse)
        if (typed := self.raw.numbers) is not None:
            return figures._replace(values=np.where(np.isnan(typed), figures.values, typed))
        return figures

    def _settle_decimal(self) -> str | None:
        """The mark for a column that fits both: "both" if the rest of the table disagrees."""
        if self.cells.options.decimal:
            return self.cells.options.decimal
        marks = numbers.marks_in_table(self.cells)
        if len(marks) == 1:
            return next(iter(marks))
        return self.trained.decimal or self.reading.decimal or ("both" if marks else None)

    def dates(self) -> Figures:
        typed, texts, _ = self.raw
        if texts is None and self.cells.format == "tensors":
            seconds = np.asarray(typed)
            if not dates.out_of_calendar(seconds).any():
                return Figures("date", seconds)
        stated = self.cells.options.date_format
        return self.iso_dates() or self._parse(
            "date", self.spelled, lambda texts: dates.parse_dates(texts, stated, self.trained)
        )

    def iso_dates(self) -> Figures | None:
        """A short cut for the commonest dates, unless a setting could give them another meaning."""
        has_format = self.cells.options.date_format or self.trained.date_format
        if has_format or self.missing.stated or not self._is_all_text:
            return None
        values = dates.iso_dates(self.raw.texts)
        return None if values is None or np.isnan(values).all() else Figures("date", values)

    @property
    def _is_all_text(self) -> bool:
        """Whether Arrow can cast the column whole. A dictionary is cheaper text by text."""
        typed, texts, _ = self.raw
        return typed is None and texts is not None and not pa.types.is_dictionary(texts.type)

    def _parse(
        self, kind: Kind, distinct: Distinct, parse: Callable[[pa.Array], Parsed]
    ) -> Figures:
        present = distinct.present(self.missing.among_numbers)
        candidates = present & matches(distinct.trimmed, _MAY_BE_FIGURE)
        values = np.full(len(present), np.nan)
        if not candidates.any():
            strays = present if present.any() else None
            gaps = np.broadcast_to(np.nan, len(distinct.codes))
            return Figures(kind, gaps, strays=strays, distinct=distinct)

        def among_all(some: Flags | None) -> Flags:
            every = np.zeros_like(candidates)
            every[candidates] = False if some is None else some
            return every

        parsed = parse(distinct.trimmed.filter(pa.array(candidates)))
        values[candidates] = parsed.values
        strays = present & np.isnan(values)
        return Figures(
            kind,
            distinct.spread(values),
            parsed.notation,
            strays if strays.any() else None,
            None if parsed.doubtful is None else among_all(parsed.doubtful),
            distinct,
            int(distinct.counts[strays & among_all(parsed.alike)].sum()),
        )

    def accept(self, figures: Figures, or_else: str = "") -> Floats:
        """The values, if every cell has exactly one. `or_else` is a further way out of a stray."""
        kind, values, _, strays, doubtful, distinct, in_other_notation = figures
        noun = "number" if kind == "numeric" else "date"
        if distinct and strays is not None:
            count = int(distinct.counts[strays].sum())
            others = f" (nor are {count - 1:,} more)" if count > 1 else ""
            way_out = f"Correct it, name it in `missing_values`{or_else}."
            if in_other_notation == count:
                option = "decimal" if kind == "numeric" else "date_format"
                noun += " as this column writes them"
                way_out = f"Write all of them alike, check `{option}`{or_else}."
            if not or_else:
                way_out = way_out.replace(", ", ", or ")
            raise self.error(*distinct.first(strays), f"which is not a {noun}{others}. {way_out}")
        if distinct and doubtful is not None:
            way_out = (
                "which can be read as a decimal or as thousands. Set `decimal` to `.` or `,`."
                if kind == "numeric"
                else "and no date in the column shows whether the day or the month comes first. "
                "Set `date_format`, for example to %d/%m/%Y or %m/%d/%Y."
            )
            raise self.error(*distinct.first(doubtful), way_out)
        if (infinite := np.isinf(values)).any():
            raise self.error(
                int(np.argmax(infinite)),
                "infinity",
                "which is too large to compute with. Correct it, or leave the cell empty.",
            )
        return values

    def match(self, matcher: Matcher) -> Floats:
        """Each row's level: its index, MISSING or UNSEEN."""
        written = self.spelled.written.to_pylist()
        codes = [matcher.code(text or "", self.missing) for text in written]
        return np.array([*codes, MISSING], np.float64)[self.spelled.codes]

    def error(self, row: int, text: str, why: str) -> InputError:
        return self.cells.error(
            f"Column {quoted(self.name)} has {quoted(text)} in {self.cells.place(row)}, {why}"
        )
