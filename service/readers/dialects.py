"""How a text file separates and quotes its cells."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from service.readers.errors import UnreadableError
from service.readers.layout import is_figure

ALIGNED = " "
"""The delimiter of text whose cells are parted by any run of spaces and tabs."""

_DELIMITERS = ",;\t|"
_SNIFFED_LINES, _SNIFFED_CHARACTERS = 40, 8000
_QUOTED = re.compile(r'"[^"]*"')
_SINGLE_QUOTED = re.compile(r"""(?:^|[,;\t|])'[^'\n]*'(?:$|[,;\t|])""", re.MULTILINE)
_ALIGNED_CELL = re.compile(r'"([^"]*)"|([^ \t\r\n]+)')

csv.field_size_limit(1 << 24)


class Dialect(NamedTuple):
    delimiter: str
    quote: str = '"'
    escape: str | None = None

    def rows(self, lines: Iterable[str], strict: bool = False) -> Iterator[tuple[list[str], int]]:
        """Each row, with the number of lines read so far."""
        if self.delimiter == ALIGNED:
            yield from ((_aligned_cells(line), count) for count, line in enumerate(lines, 1))
            return
        reader = csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )
        for row in reader:
            yield row, reader.line_num


def broken_quotes(line: int) -> UnreadableError:
    return UnreadableError(
        f"A quoted cell that starts on line {line} is not closed where it should be. "
        'Close it, and write a quote inside a cell as "".'
    )


def find_dialect(sample: str, stated: str | None, known: Collection[str]) -> Dialect:
    """`known` are the names of the training table's columns, where there is a model."""
    bare = _QUOTED.sub("q", sample).replace("\r", "\n")
    lines = [line for line in bare.split("\n") if line.strip()] or [""]
    if stated:
        candidates = [stated]
    elif lines[0].strip().casefold() in map(str.casefold, known):
        candidates = []
    else:
        candidates = _candidates(lines)
        if set(candidates) <= {"\t"} and _is_aligned(lines, bool(candidates)):
            return Dialect(ALIGNED)
    if not candidates:
        # One column, in which any other sign belongs to the cell.
        return Dialect("\x1f")
    if candidates == [ALIGNED] or (len(candidates) == 1 and not _has_unusual_quoting(sample)):
        return Dialect(candidates[0])
    return _sniff(sample, candidates)


def _has_unusual_quoting(sample: str) -> bool:
    return '\\"' in sample or ("'" in sample and _SINGLE_QUOTED.search(sample) is not None)


def _candidates(lines: list[str]) -> list[str]:
    """The delimiters that may be the file's. One that cuts every line alike stands alone.

    The sniffer takes milliseconds on ten rows, and may take decimal commas for the delimiter.
    """
    counts = {sign: [line.count(sign) for line in lines] for sign in _DELIMITERS}
    found = [sign for sign, per_line in counts.items() if any(per_line)]
    if "," in found and not counts[","][0] and not re.search(r"\D,|,\D", "\n".join(lines)):
        found.remove(",")  # Only ever inside numbers.
    even = [sign for sign in found if len(set(counts[sign])) == 1]
    # Decimal commas can be as even as the delimiter.
    return [sign for sign in even if sign != ","] or even or found


def _is_aligned(lines: list[str], has_tabs: bool) -> bool:
    body = lines[len(lines) // 2 :]
    rows = [line.split() for line in body]
    if has_tabs:
        # Unless spaces part figures too, they belong to the cells.
        return all(re.search(r"\d\.? {2,}[-\d]", line) for line in body)
    return len(rows[0]) > 1 and (
        any(map(is_figure, rows[0])) or len({len(line.split()) for line in lines}) == 1
    )


def _aligned_cells(line: str) -> list[str]:
    return [in_quotes or plain for in_quotes, plain in _ALIGNED_CELL.findall(line)]


def _sniff(sample: str, candidates: list[str]) -> Dialect:
    from clevercsv import Detector

    head = "\n".join(sample.splitlines()[:_SNIFFED_LINES])[:_SNIFFED_CHARACTERS]
    found = Detector().detect(head.replace("\0", ""), delimiters=candidates)  # It raises on NUL.
    if found is None or found.delimiter not in candidates:
        return Dialect(candidates[0])
    quote = "'" if found.quotechar == "'" else '"'
    return Dialect(found.delimiter, quote, "\\" if found.escapechar == "\\" else None)
