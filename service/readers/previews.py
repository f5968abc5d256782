"""How a table would be read, before a target is chosen."""

from dataclasses import replace
from typing import NamedTuple

from core.problems import InputError, Notice
from schemas.reading import ColumnReport, Reading
from service.readers.cells import Cells, as_text
from service.readers.footers import without_total
from service.readers.inference import Typed
from service.readers.reports import reading_of, report
from service.readers.roles import with_resolved_markers
from service.readers.training import EMPTY, feature_or_reason

_EXAMPLES, _LONGEST_EXAMPLE = 5, 60


class Preview(NamedTuple):
    rows: int
    reading: Reading
    columns: tuple[ColumnReport, ...]
    warnings: tuple[Notice, ...]


def preview(cells: Cells) -> Preview:
    """A column that training would refuse is reported with the reason, and raises nothing."""
    cells = with_resolved_markers(without_total(cells))
    warnings = list(cells.notices)

    positions = range(len(cells.names))
    outcomes = cells.try_each(lambda position: feature_or_reason(cells, position), positions)
    typed, reports = {}, []
    for position, outcome in enumerate(outcomes):
        name = cells.name(position)
        if isinstance(outcome, Typed):
            typed[position] = outcome
            column = report(outcome, "feature")
            warnings += filter(None, [outcome.notice])
        elif outcome == EMPTY and not cells.names[position]:
            continue
        else:
            column = ColumnReport(name, None, "left_out", reason=str(outcome))
            if isinstance(outcome, InputError):
                warnings.append(Notice("unreadable_column", str(outcome), name))
        reports.append(replace(column, examples=_examples(cells, position)))
    return Preview(cells.rows, reading_of(cells, typed), tuple(reports), tuple(warnings))


def _examples(cells: Cells, position: int) -> tuple[str, ...]:
    try:
        numbers, texts, _ = replace(cells, rows=min(cells.rows, 100)).raw(position)
    except InputError:
        return ()
    values = [] if numbers is None else [value for value in numbers.tolist() if value == value]
    values += [] if texts is None else texts.to_pylist()
    distinct = dict.fromkeys((as_text(value) or "").strip() for value in values)
    return tuple(text[:_LONGEST_EXAMPLE] for text in distinct if text)[:_EXAMPLES]
