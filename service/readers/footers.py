"""Rows that belong to a file's layout and not to its data."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from core.arrays import Floats
from core.problems import InputError, Notice
from service.readers.arrow import pc
from service.readers.cells import Cells
from service.readers.columns import PLAIN_TEXT
from service.readers.errors import quoted

_TOTAL = re.compile(r"(?i)(grand )?totals?:?|summe:?|gesamt:?|итого:?|合计|总计|合計")
_FEWEST_SUMMED = 5


def without_total(cells: Cells) -> Cells:
    """Leave out a last row that starts with "Total", unless that is a value like any other."""
    if cells.format not in PLAIN_TEXT or cells.rows < 3:
        return cells
    last = cells.rows - 1
    label = _text(cells, 0, last)
    if not _TOTAL.fullmatch(label.strip()) or pc.index(cells.raw(0).texts, label).as_py() < last:
        return cells
    return without_last_row(cells, quoted(label))


def ends_in_sum(cells: Cells, target: Floats, features: Iterable[Floats]) -> bool:
    """Whether the last row has a gap and the sum of the other targets, as AutoSum leaves it."""
    if cells.format not in PLAIN_TEXT or not any(np.isnan(values[-1]) for values in features):
        return False
    if any(notice.code == "total_row" for notice in cells.notices):
        return False
    above = np.nan_to_num(target[:-1])
    with np.errstate(all="ignore"):
        is_sum = np.isclose(above.sum(), target[-1], rtol=1e-6, atol=0)
    # Among values of both signs, one may equal the sum by chance.
    stands_out = abs(target[-1]) > np.abs(above).max(initial=0)
    return bool(is_sum and stands_out and np.count_nonzero(above) >= _FEWEST_SUMMED)


def without_last_row(cells: Cells, label: str = "with no label") -> Cells:
    message = f"The last row, {label}, was left out as a sum of the others."
    notices = [*cells.notices, Notice("total_row", message, count=1)]
    return replace(cells, rows=cells.rows - 1, notices=notices)


def refuse_second_header(cells: Cells, target: int) -> None:
    """Where files were joined end to end, the header's words would become categories."""
    if cells.format not in PLAIN_TEXT or not cells.header or len(cells.names) < 2:
        return
    texts, name = cells.raw(target).texts, cells.names[target]
    if texts is None or (row := pc.index(pc.utf8_trim_whitespace(texts), name).as_py()) < 0:
        return
    if all(_text(cells, at, row).strip() == name for at, name in enumerate(cells.names)):
        raise cells.error(
            f"The header comes again in {cells.place(row)}, as if a second table started there. "
            "Remove that row, or send one table at a time."
        )


def _text(cells: Cells, position: int, row: int) -> str:
    with suppress(InputError):
        if (texts := cells.raw(position).texts) is not None:
            return texts[row].as_py() or ""
    return ""
