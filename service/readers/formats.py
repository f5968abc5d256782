"""Telling a table's format from its content, and handing it to the reader for it."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from core.problems import InputError, Notice
from schemas.reading import NO_OPTIONS, Reading, ReadingOptions
from service.readers.arrow_sizes import ARROW_FILE, ARROW_STREAM
from service.readers.cells import Cells
from service.readers.columnar import read_arrow, read_parquet
from service.readers.decoding import decode
from service.readers.delimited import read_delimited
from service.readers.errors import UnreadableError, UnsupportedFormatError
from service.readers.json_tables import cells_from_json, read_json
from service.readers.limits import Limits
from service.readers.unpacking import gunzip
from service.readers.workbook import read_workbook

_OTHER_BINARY = {
    "an xls or password-protected workbook": rb"\xd0\xcf\x11\xe0",
    "an archive other than plain gzip": (
        rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b|.{257}ustar[ \0]"
    ),
    "a PDF or an image": rb"%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "an SQLite database": rb"SQLite format 3",
    "a pickle, numpy, R or HDF5 file": rb"\x80[\x02-\x05]|\x93NUMPY|RDX\d\n|X\n\0\0|\x89HDF|FEA1",
}
_OTHER_TEXT = {
    "an ARFF file": rb"@(?i:attribute)\s.+\s+@(?i:attribute|data)\b",
    "HTML or XML": rb"(?i)\A\s*<(?:\?xml|!doctype|html|table)",
    "not text": rb"[\0-\x08\x0e-\x19](?:[^\0-\x08\x0e-\x19]{0,12}[\0-\x08\x0e-\x19]){7}",
}
_JSON = re.compile(
    rb"\s*(?:(?://|```)[^\n]*\n\s*)?"  # Taken for JSON, so that the error is JSON's.
    rb"""(?:\{\s*(?:["'}]|$)|\[\s*(?:[\[\]{]|"[^"]*"\s*[,\]]|[-\d.]+\s*,|$))"""
)
_SIGNATURE_BYTES = 16_000
_APPLIES_TO = {
    "encoding": ("text", "json"),
    "delimiter": ("text",),
    "header": ("text", "xlsx"),
    "sheet": ("xlsx",),
}


def read_file(path: Path, limits: Limits) -> bytes:
    limits.check("max_bytes", path.stat().st_size, "bytes")
    return path.read_bytes()


def read_cells(
    source: Any,
    options: ReadingOptions,
    limits: Limits,
    reading: Reading | None = None,
    field: str = "data",
) -> Cells:
    """Read a file's bytes or a parsed JSON table, for training or for a model with `reading`."""
    try:
        if isinstance(source, bytes):
            cells = _read_bytes(gunzip(source, limits), options, limits, reading)
        else:
            cells = cells_from_json(source, limits)
    except InputError as error:
        error.field = error.field or field
        raise
    if options is not NO_OPTIONS and field != "validation":
        for option, formats in _APPLIES_TO.items():
            if getattr(options, option) is not None and cells.format not in formats:
                raise InputError(
                    f"`{option}` does not apply to a table sent as {cells.format}. Leave it out.",
                    option,
                )
    return replace(cells, options=options, reading=reading, request_field=field)


def _read_bytes(
    body: bytes, options: ReadingOptions, limits: Limits, reading: Reading | None
) -> Cells:
    if not body:
        raise UnreadableError("The file is empty. Send a table with a header and rows.")
    known = reading.columns if reading else ()
    if body.startswith(b"PK\x03\x04"):
        return read_workbook(body, options, limits, known)
    if body.startswith(b"PAR1") and (body.endswith(b"PAR1") or body[4:5] == b"\x15"):
        return read_parquet(body, limits)
    if body.startswith((ARROW_FILE + b"\0", ARROW_STREAM)):
        return read_arrow(body, limits)
    for what, signature in _OTHER_BINARY.items():
        if re.match(signature, body, re.DOTALL):
            raise _unsupported(what)

    trained = (reading.encoding or "utf-8") if reading else None
    text, encoding, guessed = decode(body, options.encoding, trained)
    if _JSON.match(text):
        cells = read_json(text, limits)
    else:
        for what, signature in _OTHER_TEXT.items():
            if re.search(signature, text[:_SIGNATURE_BYTES]):
                raise _unsupported(what)
        cells = read_delimited(text, options, limits, known)
    cells.encoding = encoding
    if guessed:
        message = f"The file is not UTF-8 and was read as {encoding}. If wrongly, set `encoding`."
        cells.notices.append(Notice("encoding_guessed", message))
    return cells


def _unsupported(what: str) -> UnsupportedFormatError:
    return UnsupportedFormatError(
        f"This is {what}, which cannot be read. "
        "Send the table as CSV, JSON, xlsx, Parquet or Arrow."
    )
