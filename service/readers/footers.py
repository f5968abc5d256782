"""Rows that belong to a file's layout and not to its data."""

import re
from contextlib import suppress
from dataclasses import replace

from core.problems import InputError, Notice
from service.readers.arrow import pc
from service.readers.cells import Cells
from service.readers.columns import PLAIN_TEXT
from service.readers.errors import quoted

_TOTAL = re.compile(r"(?i)(grand )?totals?:?|summe:?|gesamt:?|итого:?|合计|总计|合計")


def without_total(cells: Cells) -> Cells:
    """Leave out a last row that starts with "Total", unless that is a value like any other."""
    if cells.format not in PLAIN_TEXT or cells.rows < 3:
        return cells
    last = cells.rows - 1
    label = _text(cells, 0, last)
    if not _TOTAL.fullmatch(label.strip()) or pc.index(cells.raw(0).texts, label).as_py() < last:
        return cells
    message = f"The last row, {quoted(label)}, was left out as a sum of the others."
    notices = [*cells.notices, Notice("total_row", message, count=1)]
    return replace(cells, rows=last, notices=notices)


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
