"""Reading a table's columns as a model's features say, and noticing what training never saw."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.arrays import Floats
from core.problems import Notice
from core.table import Feature
from schemas.reading import Reading
from service.readers.categories import UNSEEN, Matcher
from service.readers.cells import Cells
from service.readers.columns import ColumnReader
from service.readers.errors import quoted
from service.readers.names import Names, clean, near_misses
from service.readers.roles import with_resolved_markers


def unseen_notice(feature: Feature, count: int, example: str) -> Notice:
    what = f"a category not seen in training, such as {quoted(example)}, taken as missing"
    return _notice("unseen_category", feature, count, what)


def gap_notice(feature: Feature, count: int) -> Notice:
    return _notice("unexpected_missing", feature, count, "no value, though it always had one")


def range_notice(feature: Feature, count: int) -> Notice:
    low, high = (
        str(np.datetime64(int(end), "s")).removesuffix("T00:00:00")
        if feature.kind == "date" and abs(end) < 1e12
        else f"{end:.15g}"
        for end in feature.range or ()
    )
    what = f"a value outside the training range, {low} to {high}"
    return _notice("outside_range", feature, count, what)


def _notice(code: str, feature: Feature, count: int, what: str) -> Notice:
    rows = "1 row" if count == 1 else f"{count:,} rows"
    return Notice(
        code, f"In {rows}, column {quoted(feature.name)} has {what}.", feature.name, count
    )


class Inputs:
    """What is needed to read tables for one set of features. Holds nothing of any one table."""

    def __init__(self, features: Sequence[Feature], used: Sequence[int], reading: Reading) -> None:
        self.features, self.used, self.reading = features, used, reading
        self.known = frozenset(reading.columns).union(feature.name for feature in features)
        self.matchers = {
            index: Matcher(features[index].levels, features[index].spellings)
            for index in used
            if features[index].kind == "categorical"
        }

    def names(self, cells: Cells) -> Names:
        """The table's columns, to be read as the training table's were."""
        if cells.reading is not self.reading:
            cells = replace(cells, reading=self.reading)
        if cells.options.missing_values:
            cells = with_resolved_markers(cells, list(self.known))
        return Names(cells, self.known)

    def reader(self, names: Names, name: str, wanted: str) -> ColumnReader:
        cells = names.cells
        position = names.find(name, cells.request_field, wanted)
        if cells.records:
            _refuse_near_misses(names, cells.names[position])
        return ColumnReader(cells, position, name)

    def read(self, names: Names) -> tuple[Floats, list[Notice]]:
        """The [features, rows] matrix. Features that are not used stay zero, and cost no memory."""
        cells = names.cells
        matrix = np.zeros((len(self.features), cells.rows))
        if not cells.rows:
            return matrix, []

        def fill(index: int) -> list[Notice]:
            reader = self.reader(names, self.features[index].name, ", which the model needs")
            return self._fill(matrix[index], index, reader)

        found = cells.each(fill, self.used)
        return matrix, [*cells.notices, *(notice for notices in found for notice in notices)]

    def _fill(self, values: Floats, index: int, reader: ColumnReader) -> list[Notice]:
        feature, notices, unseen = self.features[index], [], 0
        if feature.kind == "categorical":
            values[:] = reader.match(self.matchers[index])
            if values.min() >= 0:
                return []
            if unseen := int(np.count_nonzero(values == UNSEEN)):
                spelled = reader.spelled
                example = spelled.written[int(spelled.codes[np.argmax(values == UNSEEN)])]
                notices.append(unseen_notice(feature, unseen, example.as_py()))
            values[values < 0] = np.nan
        else:
            figures = reader.numbers() if feature.kind == "numeric" else reader.dates()
            values[:] = reader.accept(figures)
            low, high = feature.range or (-np.inf, np.inf)
            if low <= values.min() and values.max() <= high:
                return []
            if outside := int(np.count_nonzero((values < low) | (values > high))):
                notices.append(range_notice(feature, outside))
        if not feature.has_gaps and (gaps := int(np.count_nonzero(np.isnan(values))) - unseen):
            notices.append(gap_notice(feature, gaps))
        return notices


def _refuse_near_misses(names: Names, name: str) -> None:
    """A mistyped key in one row would otherwise pass for a missing value."""
    records = names.cells.records or ()
    if all(name in record for record in records):
        return
    suspects = set(near_misses(name, (other for other in names.free if other != name)))
    for row, record in enumerate(records if suspects else ()):
        if name not in record:
            keys = set(map(clean, record))
            if name not in keys and (mistyped := keys & suspects):
                raise names.cells.error(
                    f"Row {row + 1} has no {quoted(name)}, which the model needs, but has "
                    f"{quoted(min(mistyped))}. Correct the name, or add {quoted(name)} as null."
                )
