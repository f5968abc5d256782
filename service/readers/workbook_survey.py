"""What must be learnt of a workbook before calamine opens it.

calamine holds each sheet as a full grid, with a copy of a shared text in each cell that uses it, so
a small file can fill the memory. And it gives an error cell as an empty one, and takes the 0 that
XlsxWriter stores with each formula for its result.
"""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Collection

from service.readers.errors import UnsupportedFormatError
from service.readers.limits import Limits

_BYTES_PER_GRID_CELL = 32
_MOST_PARTS = 10_000
_TAG = rb"<(?:\w{1,20}:)?"
# A cell that closes itself has only a style, and takes no place in the grid.
_CELL = re.compile(rb"""r\s*=\s*["']([A-Za-z]+)(\d+)["'](?!(?: \w+="\w*"){0,3} ?/>)""")
_UNPLACED_CELL = re.compile(_TAG + rb"c(?:>|\s(?![^<>]{0,200}?\br\s*=))")
_ROW = re.compile(_TAG + rb"""row\b(?:[^<>]{0,200}?\sr\s*=\s*["'](\d+))?""")
_SHARED_TEXT = re.compile(_TAG + rb"si[\s/>]")
_SHARED_USE = re.compile(rb"""t\s*=\s*["']s["'][^<>]{0,200}>\s*""" + _TAG + rb"v>\s*(\d{1,9})")
_ERROR = re.compile(rb"<v>#(?:DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)")
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_PLACEHOLDER = b"</f><v>0</v>"
_STATED_COUNT = re.compile(rb"""uniqueCount\s*=\s*["'](\d{1,30})""")


def survey_workbook(body: bytes, limits: Limits) -> tuple[bytes, int]:
    """Refuse a workbook past a limit. Give the one to read, and how many cells have no value."""
    archive = zipfile.ZipFile(io.BytesIO(body))
    parts = archive.infolist()
    if len(parts) > _MOST_PARTS or not any(p.filename.endswith("workbook.xml") for p in parts):
        raise UnsupportedFormatError(
            "This is a zip file other than an xlsx workbook, which cannot be read. "
            "Send the table itself, as CSV, JSON, xlsx, Parquet or Arrow."
        )
    _check_bytes(sum(part.file_size for part in parts), limits)
    lengths: list[int] = []
    uses: Counter[bytes] = Counter()
    grid_cells = without_value = 0
    all_zero: dict[str, int] = {}
    awaits_calculation = False
    for part in parts:
        # zipfile stops at the stated size, and fails the checksum if that was not the truth.
        with archive.open(part) as stream:
            xml = stream.read(part.file_size + 1)
        if b"sheetData" in xml:
            rows, columns = _extent(xml)
            limits.check_shape(rows, columns)
            grid_cells += rows * columns
            uses.update(_SHARED_USE.findall(xml))
            without_value += len(_ERROR.findall(xml)) + len(_UNCALCULATED.findall(xml))
            if 0 < (zeros := xml.count(_PLACEHOLDER)) == xml.count(b"</f>"):
                all_zero[part.filename] = zeros
        awaits_calculation |= b'fullCalcOnLoad="1"' in xml
        if part.filename.lower().endswith("sharedstrings.xml"):
            lengths = [len(text) for text in _SHARED_TEXT.split(xml)[1:]]
            grid_cells += max(map(int, _STATED_COUNT.findall(xml)), default=0)
    copies = sum(lengths[int(at)] * count for at, count in uses.items() if int(at) < len(lengths))
    _check_bytes(max(grid_cells * _BYTES_PER_GRID_CELL, copies), limits)
    if awaits_calculation and all_zero:
        return _without_placeholders(archive, all_zero), without_value + sum(all_zero.values())
    return body, without_value


def _without_placeholders(archive: zipfile.ZipFile, sheets: Collection[str]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as copy:
        for name in set(archive.namelist()):
            with archive.open(name) as stream:
                xml = stream.read(archive.getinfo(name).file_size)
            copy.writestr(name, xml.replace(_PLACEHOLDER, b"</f>") if name in sheets else xml)
    return file.getvalue()


def _check_bytes(size: int, limits: Limits) -> None:
    limits.check("max_workbook_bytes", size, "bytes in the unpacked workbook", "Save it as CSV")


def _extent(xml: bytes) -> tuple[int, int]:
    """A bound on the rows and columns of a sheet."""
    letters: set[bytes] = set()
    numbers: set[bytes] = set()
    for cell in _CELL.finditer(xml):
        letters.add(cell[1])
        numbers.add(cell[2])
    rows = max(map(int, numbers), default=0)
    columns = max(map(_column_number, letters), default=0)
    if _UNPLACED_CELL.search(xml):  # Such a cell follows the one before it.
        stated = _ROW.findall(xml)
        rows = max(rows, *(int(number or 0) for number in stated), 0) + stated.count(b"")
        columns += max(len(_UNPLACED_CELL.findall(row or b"")) for row in _ROW.split(xml))
    return rows, columns


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = number * 26 + letter - ord("A") + 1
    return number
