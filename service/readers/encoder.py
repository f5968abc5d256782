"""From rows to the matrix that a model predicts from."""

from math import isfinite, nan
from typing import Any, NamedTuple

import numpy as np

from core.arrays import Floats
from core.model import Model
from core.problems import InputError, Notice
from schemas.reading import NO_OPTIONS, Notation, Reading, ReadingOptions
from service.readers.categories import MISSING, UNSEEN
from service.readers.cells import EXACT, Cells, as_text
from service.readers.columns import PLAIN_TEXT
from service.readers.dates import iso_date
from service.readers.formats import read_cells
from service.readers.inputs import Inputs, gap_notice, range_notice, unseen_notice
from service.readers.limits import Limits
from service.readers.missing import missing_in

_ABSENT = object()
_NO_NUMBER = (1.0, 0.0)


class Encoded(NamedTuple):
    inputs: Floats
    """[features, rows], with NaN for a missing value or an unseen category."""
    warnings: tuple[Notice, ...]


class Encoder:
    """Made once for each loaded model, and shared between threads."""

    def __init__(self, model: Model, reading: Reading) -> None:
        self._inputs = Inputs(model.features, model.used_features, reading)
        self._missing = {
            index: missing_in(
                model.features[index].name, reading.format in PLAIN_TEXT, reading.missing_values
            )
            for index in model.used_features
        }
        self._row_limits = Limits(max_columns=len(self._inputs.known) + Limits.max_columns)
        self._steps = [
            (index, model.features[index].name, *self._unremarkable_range(index))
            for index in model.used_features
        ]

    def table(self, cells: Cells, strict: bool = False) -> Encoded:
        return _encoded(*self._inputs.read(self._inputs.names(cells)), strict, cells.request_field)

    def row(self, row: Any, options: ReadingOptions = NO_OPTIONS, strict: bool = False) -> Encoded:
        """What `table` gives for this one row, but in microseconds where its values are plain."""
        if type(row) is not dict:
            raise InputError("`row` must be an object from column names to values.", "row")
        if options is NO_OPTIONS:
            values = [0.0] * len(self._inputs.features)
            notices: list[Notice] = []
            for index, name, low, high in self._steps:
                value = row.get(name, _ABSENT)
                if (type(value) is float or type(value) is int) and low <= value <= high:
                    values[index] = value
                elif (plain := self._plain(index, value, notices)) is not None:
                    values[index] = plain
                else:
                    break
            else:
                return _encoded(np.array(values, np.float64).reshape(-1, 1), notices, strict, "row")
        cells = read_cells([row], options, self._row_limits, self._inputs.reading, "row")
        return self.table(cells, strict)

    def _unremarkable_range(self, index: int) -> tuple[float, float]:
        """The numbers that a feature takes just as they are."""
        feature = self._inputs.features[index]
        if feature.kind != "numeric" or self._missing[index].numbers:
            return _NO_NUMBER
        return feature.range or _NO_NUMBER

    def _plain(self, index: int, value: Any, notices: list[Notice]) -> float | None:
        """A cell's value, or None if it takes the reading of a whole column to tell."""
        feature, missing, kind = self._inputs.features[index], self._missing[index], type(value)
        if value is None or value != value:
            number = nan
        elif feature.kind == "categorical" and kind in (str, int, float, bool):
            text = as_text(value) or ""
            code = self._inputs.matchers[index].code(text, missing)
            if code == UNSEEN:
                notices.append(unseen_notice(feature, 1, text))
                return nan
            number = nan if code == MISSING else code
        elif feature.kind == "numeric" and kind in (int, float) and abs(value) < EXACT:
            number = nan if value in missing.numbers else value
        elif feature.kind == "date" and kind is str and not missing.stated:
            has_format = self._inputs.reading.columns.get(feature.name, Notation()).date_format
            if has_format or (seconds := iso_date(value)) is None:
                return None
            number = seconds
        else:
            return None
        if not isfinite(number):
            notices += [] if feature.has_gaps else [gap_notice(feature, 1)]
        elif feature.range and not feature.range[0] <= number <= feature.range[1]:
            notices.append(range_notice(feature, 1))
        return number


def _encoded(inputs: Floats, notices: list[Notice], strict: bool, field: str) -> Encoded:
    if strict and (drift := [notice.message for notice in notices if notice.column is not None]):
        raise InputError(f"{' '.join(drift[:5])} Correct the data, or leave out `strict`.", field)
    return Encoded(inputs, tuple(notices))
