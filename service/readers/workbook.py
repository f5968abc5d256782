"""xlsx workbooks."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from core.problems import InputError, Notice
from schemas.reading import ReadingOptions
from service.readers.cells import EXACT, Cells, Raw, array_from_values, as_text, raw_from_values
from service.readers.errors import UnreadableError, listed, quoted
from service.readers.layout import OPENING_ROWS, find_layout
from service.readers.limits import Limits
from service.readers.workbook_survey import survey_workbook


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in calamine is not an Exception.
        raise UnreadableError(
            f"The workbook is damaged or cut short ({str(error)[:200]}). Save it again."
        ) from None


def read_workbook(
    body: bytes, options: ReadingOptions, limits: Limits, known: Collection[str]
) -> Cells:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with _refusing_damage():
        body, without_value = survey_workbook(body, limits)
        book = CalamineWorkbook.from_filelike(io.BytesIO(body))
        if options.sheet is None:
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
                and sheet.visible == SheetVisibleEnum.Visible
            ]
        else:
            names = [_named_sheet(book.sheet_names, options.sheet)]
        opened = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheets = [sheet for sheet in opened if sheet.start]
        if not sheets:
            raise InputError("The sheet is empty. Send a header and at least one row.")
        # A cover or a sheet of notes is passed over.
        largest = max(sheet.height * sheet.width for sheet in sheets)
        tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1] or sheets
        sheet = next((s for s in tables if s.height * s.width * 10 >= largest), tables[0])
        rows: list[list[Any]] = sheet.to_python()

    while rows and not any(str(cell).strip() for cell in rows[-1]):
        rows.pop()
    opening = [[as_text(cell) or "" for cell in row] for row in rows[:OPENING_ROWS]]
    columns, start = find_layout(opening, options.header, known)
    del rows[:start]

    def values(position: int) -> list[Any]:
        return [None if (cell := row[position]) == "" else cell for row in rows]

    def load(position: int) -> Raw:
        # Whether a cell is text is seldom its author's choice.
        return raw_from_values(values(position))._replace(declared_text=False)

    cells = Cells(
        "xlsx",
        columns,
        len(rows),
        load,
        lambda position: array_from_values([_as_shown(cell) for cell in values(position)]),
        first_line=(sheet.start or (0, 0))[0] + start + 1,
        header=options.header is not False,
        sheet=sheet.name,
    )
    if others := [other.name for other in tables if other is not sheet]:
        message = f"Sheet {quoted(sheet.name)} was read. For {listed(others)}, set `sheet`."
        cells.notices.append(Notice("other_sheets", message))
    if without_value:
        message = (
            f"Of the workbook's cells, {without_value:,} show an error or hold a formula that was "
            "never calculated. They count as missing. Recalculate it, and save it again."
        )
        cells.notices.append(Notice("formula_without_value", message, count=without_value))
    return cells


def _named_sheet(names: list[str], wanted: str) -> str:
    by_key = {str(number): name for number, name in enumerate(names, 1)}
    by_key |= {name.strip().casefold(): name for name in names}
    if (found := by_key.get(wanted.strip().casefold())) is None:
        raise InputError(
            f"There is no sheet {quoted(wanted)}. The sheets are {listed(names)}.", "sheet"
        )
    return found


def _as_shown(cell: Any) -> Any:
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < EXACT else cell
