"""CSV and its kin."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
import pyarrow.csv as arrow_csv

from core.problems import InputError
from schemas.reading import ReadingOptions
from service.readers.arrow import pa
from service.readers.cells import Cells, Raw
from service.readers.dialects import ALIGNED, Dialect, broken_quotes, find_dialect
from service.readers.errors import TooLargeError
from service.readers.layout import OPENING_ROWS, find_layout
from service.readers.limits import MIB, Limits

_SAMPLE = MIB // 4
_ENDING = 4096
_LONGEST_LINE = 4 * MIB
_LINE = re.compile(rb"(?!\Z)[^\r\n]{0,%d}(?:\r\n?|\n)?" % (_LONGEST_LINE + 1))
_REST_OF_LINE = re.compile(rb"[^\r\n]*")
_PSQL_ENDING = re.compile(rb"(?:\n\+-[-+]*\r?)?\n\(\d+ rows?\)\s*\Z")
_EXCEL_HINT = re.compile(rb'"?sep=([,;\t|])"?[,;]*[\r\n]')


def read_delimited(
    text: bytes, options: ReadingOptions, limits: Limits, known: Collection[str]
) -> Cells:
    """`text` is UTF-8, and `known` the training table's column names, where there is a model."""
    lines = _opening_lines(text)
    stated, sizes = options.delimiter, [len(line) for line in lines]
    if hint := _EXCEL_HINT.match(text):
        stated, lines[0] = stated or hint[1].decode(), b"\n"
    decoded = [line.decode() for line in lines]
    dialect = find_dialect("".join(decoded), stated, known)
    opening = list(islice(dialect.rows(decoded), OPENING_ROWS))
    rows = [row for row, _ in opening]
    limits.check_shape(0, max(map(len, rows), default=0))
    names, start = find_layout(rows, options.header, known)
    skipped = opening[start - 1][1] if start else 0
    if start and _has_row_names(names, rows[start:], decoded[skipped:], dialect):
        names.insert(0, "")

    begin = sum(sizes[:skipped])
    end = _end_of_rows(text, begin, dialect)
    line_count = _count_lines(text, begin, end)
    limits.check_shape(line_count, len(names))
    body = memoryview(text)[begin:end]
    spaced_quotes = any(f"{dialect.delimiter} {dialect.quote}" in line for line in decoded)
    table = None
    if dialect.delimiter != ALIGNED and not spaced_quotes:
        has_quotes = text.find(dialect.quote.encode(), begin) >= 0
        table = _parse(body, dialect, len(names), has_quotes or bool(dialect.escape))
    # Arrow takes only rows of one length, and lets an open quote swallow the lines after it.
    if table is None or table.num_rows != line_count:
        del table
        table = _parse(_evened(body, dialect, len(names), skipped), Dialect(","), len(names), True)
        if table is None:
            raise _too_long()
    return Cells(
        "text",
        names,
        table.num_rows,
        lambda position: Raw(texts=table.column(position)),
        table.column,
        first_line=skipped + 1 if table.num_rows == line_count else None,
        header=options.header is not False,
        delimiter=dialect.delimiter if len(names) > 1 else None,
    )


def _too_long() -> TooLargeError:
    return TooLargeError(f"A row is over {_LONGEST_LINE // MIB} MiB long. Check the line ends.")


def _lines(text: bytes | memoryview) -> Iterator[bytes]:
    for line in _LINE.finditer(text):
        if len(line[0]) > _LONGEST_LINE:
            raise _too_long()
        yield line[0]


def _opening_lines(text: bytes) -> list[bytes]:
    lines, size = [], 0
    for line in islice(_lines(text), 2 * OPENING_ROWS):
        lines.append(line)
        size += len(line)
        if size > _SAMPLE and len(lines) > 2:
            break
    return lines


def _has_row_names(
    names: list[str], rows: list[list[str]], lines: list[str], dialect: Dialect
) -> bool:
    """Whether each row starts with a name that the header has no cell for, as R writes them."""
    rows = [row for row in rows if row]
    if not rows or not all(len(row) == len(names) + 1 and row[-1] for row in rows):
        return False
    if len({row[0] for row in rows}) < len(rows):
        return False
    if len(rows) == 1:
        return lines[0].startswith('"') and rows[0][0].isdigit()
    # A comma or a space too many may as well belong to a cell.
    return (
        lines[0].startswith('"')
        or dialect.delimiter == "\t"
        or (dialect.delimiter == ALIGNED and rows[0][0] in "01")
    )


def _end_of_rows(text: bytes, begin: int, dialect: Dialect) -> int:
    """Where the last row that holds anything ends."""
    end, blank = len(text), b" \t\r\n\x1a" + dialect.delimiter.encode()
    if text.startswith(b"```"):  # Copied from Markdown with its fence.
        end = text.rfind(b"```") if text.rfind(b"```") >= begin else end
    if ending := _PSQL_ENDING.search(text, max(begin - 1, end - _ENDING)):
        end = ending.start()
    while end > begin:
        piece = text[max(begin, end - _SAMPLE) : end]
        kept = len(piece.rstrip(blank))
        end -= len(piece) - kept
        if kept:
            rest = _REST_OF_LINE.match(text, end)
            return rest.end() if rest else end
    return begin


def _count_lines(text: bytes, begin: int, end: int) -> int:
    data = np.frombuffer(text, np.uint8)
    has_returns = text.find(b"\r", begin, end) >= 0
    count = int(end > begin)
    for start in range(begin, end, MIB):
        piece = data[start : min(start + MIB + 1, end)]
        breaks = piece[:MIB] == ord("\n")
        if has_returns:
            breaks[: len(piece) - 1] |= (piece[:-1] == ord("\r")) & (piece[1:] != ord("\n"))
        count += int(np.count_nonzero(breaks))
    return count


def _parse(body: memoryview, dialect: Dialect, width: int, multiline: bool) -> pa.Table | None:
    """Every cell as text, with null for an empty one. None if the rows differ in length."""
    labels = [str(position) for position in range(width)]
    if not body:
        return pa.table({label: pa.array([], pa.string()) for label in labels})
    try:
        return arrow_csv.read_csv(
            pa.py_buffer(body),
            arrow_csv.ReadOptions(
                column_names=labels, block_size=_LONGEST_LINE, use_threads=len(body) > _LONGEST_LINE
            ),
            arrow_csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quote,
                escape_char=dialect.escape or False,
                newlines_in_values=multiline,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(
                default_column_type=pa.string(),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _evened(body: memoryview, dialect: Dialect, width: int, skipped: int) -> memoryview:
    """The rows as plain CSV, each of `width` cells."""
    evened = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    write, line = csv.writer(evened).writerow, skipped + 1
    try:
        for row, lines_read in dialect.rows(map(bytes.decode, _lines(body)), strict=True):
            if len(row) != width:
                _check_length(row, width, line, dialect)
                row = row[:width] + [""] * (width - len(row))
            write(row)
            line = skipped + lines_read + 1
    except csv.Error:
        raise broken_quotes(line) from None
    return evened.detach().getbuffer()


def _check_length(row: list[str], width: int, line: int, dialect: Dialect) -> None:
    if dialect.delimiter == ALIGNED and row:
        way_out = "In aligned text, write NA in a gap and put quotes around a cell with spaces."
    elif any(cell.strip() for cell in row[width:]):
        way_out = f"Put quotes around a cell that holds {dialect.delimiter!r}, or set `delimiter`."
    else:
        return
    raise InputError(
        f"Line {line} has {len(row)} cells, but the table has {width} columns. {way_out}"
    )
