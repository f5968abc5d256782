"""Numbers as people write them: 1,234.5 and 1.234,5, $12 and 12%."""

import re
from collections import Counter
from collections.abc import Callable, Collection

import numpy as np

from core.arrays import Flags, Floats
from core.problems import InputError
from schemas.reading import Notation
from service.readers.arrow import flags, matches, pa, pc
from service.readers.cells import Cells
from service.readers.texts import Parsed

CODE = r"0\d+"
"""Leading zeros make a code."""

_SPACE = "[ \u00a0\u2009\u202f]"
_GAP = "[ \u00a0\u2009\u202f'’]"
_LEAD = r"[1-9]\d{0,2}"
_SPACED = rf"{_LEAD}(?:{_GAP}\d{{3}})+"
_DIGITS = {
    # The third way of grouping is India's: 12,34,567.
    ".": rf"(?:\d+|{_LEAD}(?:,\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}|{_SPACED})(?:\.\d*)?|\.\d+",
    ",": rf"(?:\d+|{_LEAD}(?:\.\d{{3}})+|{_SPACED})(?:,\d+)?|,\d+",
}
_FITS = {mark: re.compile(digits, re.ASCII).fullmatch for mark, digits in _DIGITS.items()}
CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|zł|Kč"
_LETTER = r"[A-Za-z\x{b0}-\x{1fff}\x{2100}-\x{d7ff}]"  # Roughly: \pL takes milliseconds to compile.
_PARTS = (
    rf"^(?P<open>\(?)(?P<sign>[-+−]?)(?:(?P<before>{CURRENCY}){_SPACE}*)?(?P<late_sign>[-−]?)"
    rf"(?P<digits>[.,]?\d(?:[\d.,]|{_GAP}\d)*)(?P<exponent>(?:[eE][-+]?\d+)?)"
    rf"{_SPACE}*(?P<after>%|{CURRENCY}|{_LETTER}(?:{_LETTER}|/)*)?(?P<close>\)?)$"
)
ACCOUNTING_ZERO = rf"({CURRENCY}){_SPACE}*-|-{_SPACE}*({CURRENCY})"
"""As Excel's accounting format writes it: $ - or - €."""
_POINT_CURRENCIES = {"$", "£", "¥", "₹"}
_FEWEST_WITH_UNIT = 11
"""Fewer distinct values than this, such as `36 months` and `60 months`, are categories."""
_HEAD, _TRIAL = 32, 500
# On a short column, pc.cast spends most of its time making these.
_CAST, _TO_FLOAT = pc.get_function("cast"), pc.CastOptions.safe(pa.float64())


def plain_numbers(texts: pa.ChunkedArray, markers: Collection[str] = ()) -> Floats | None:
    """The column's values if all but the `markers` are written as a program would."""

    def cast(part: pa.ChunkedArray) -> Floats:
        if markers:
            marked = pc.is_in(part, pa.array(markers, part.type))
            part = pc.if_else(marked, pa.scalar(None, part.type), part)
        values: Floats = _CAST.call([part], _TO_FLOAT).to_numpy()
        return values

    try:
        if len(texts) > _TRIAL:
            cast(texts[:_TRIAL])  # A cast that fails does not stop early.
        return cast(texts)
    except pa.ArrowInvalid:
        return None


def mark_shown(texts: pa.ChunkedArray) -> str | None:
    """The decimal mark, if one of the first cells is a number that can be read with only one."""
    for cell in texts[:_HEAD] if len(texts) > _HEAD else texts:
        digits = (cell.as_py() or "").strip(" +-$€£%")
        if digits.isdigit():
            continue
        point, comma = _FITS["."](digits), _FITS[","](digits)
        if bool(point) != bool(comma):
            return "." if point else ","
    return None


def holds(texts: pa.ChunkedArray, sign: str) -> bool:
    """Whether the sign may occur in the column. Scans the bytes, not each cell."""
    arrays = (getattr(chunk, "dictionary", chunk) for chunk in texts.chunks)
    buffers = (array.buffers()[2] for array in arrays)
    return any((np.frombuffer(data, np.uint8) == ord(sign)).any() for data in buffers if data)


def marks_in_table(cells: Cells) -> set[str]:
    """The decimal marks that the table's columns of numbers show."""
    if cells.decimal_marks is None:
        marks = {_mark_of_column(cells, position) for position in range(len(cells.names))}
        cells.decimal_marks = {mark for mark in marks if mark}
    return cells.decimal_marks


def _mark_of_column(cells: Cells, position: int) -> str | None:
    try:
        texts = cells.raw(position).texts
    except InputError:
        return None
    if texts is None:
        return None
    shown = mark_shown(texts)
    if shown != "," and not holds(texts, ","):
        return shown
    # One odd cell in a column of text is no evidence.
    distinct = pc.utf8_trim_whitespace(pc.unique(texts).cast(pa.large_string()).drop_null())
    parsed = parse_numbers(distinct, None, lambda: None, None)
    read = ~np.isnan(parsed.values)
    with_digits = matches(distinct, r".*\d.*")
    is_settled = parsed.doubtful is None and 10 * read.sum() >= 9 * with_digits.sum()
    return parsed.notation.decimal if is_settled and 2 * read.sum() >= len(read) else None


def parse_numbers(
    texts: pa.Array,
    stated: str | None,
    settle: Callable[[], str | None],
    trained: Notation | None,
) -> Parsed:
    """Read trimmed texts as one column.

    The decimal mark is the `stated` one, or the one that the texts show. Where both fit, as in
    1,234, `settle` is asked. `trained` is the column's notation in a model's training table.
    """
    found = pc.extract_regex(texts, _PARTS)
    if found.null_count:
        texts = pc.replace_substring_regex(texts, f"^(?:{ACCOUNTING_ZERO})$", r"0\1\2")
        texts = pc.replace_substring_regex(texts, rf"^({CURRENCY}){_SPACE}*\(", r"(\1")
        found = pc.extract_regex(texts, _PARTS)
    values = np.full(len(texts), np.nan)
    if found.null_count == len(found):
        return Parsed(values, Notation())
    fields = zip(found.type, found.flatten(), strict=True)
    part = {field.name: array.fill_null("").cast(pa.string()) for field, array in fields}
    has = {name: flags(pc.not_equal(array, "")) for name, array in part.items()}
    unit, usable = _unit(part, has, trained)
    usable &= has["digits"] & (has["open"] == has["close"])
    usable &= has["open"].astype(int) + has["sign"] + has["late_sign"] <= 1

    fits = {mark: usable & matches(part["digits"], digits) for mark, digits in _DIGITS.items()}
    marked = matches(part["digits"], ".*[.,].*")
    either = fits["."] & fits[","] & marked
    lead = int(fits["."].sum()) - int(fits[","].sum())
    mark = stated or ("." if lead > 0 else "," if lead < 0 else None)
    doubtful = None
    if mark is None and either.any():
        has_commas = (either & matches(part["digits"], ".*,.*")).any()
        mark = settle() or ("." if not has_commas or unit in _POINT_CURRENCIES else None)
        doubtful = None if mark in fits else either
    mark = mark if mark in fits and (usable & marked).any() else None

    read = fits[mark or "."]
    digits = pc.replace_substring_regex(part["digits"], rf"[^\d{mark or '.'}]", "")
    # Shifting the exponent keeps 12.3% the very float64 that 0.123 is.
    percent = pc.equal(part["after"], "%")
    exponent = pc.if_else(percent, "e-2", part["exponent"])
    plain = pc.binary_join_element_wise(pc.replace_substring(digits, ",", "."), exponent, "")
    read &= ~(flags(percent) & has["exponent"])
    values[read] = pc.cast(plain.filter(pa.array(read)), pa.float64()).to_numpy()
    values[has["open"] | has["late_sign"] | matches(part["sign"], "[-−]")] *= -1
    return Parsed(values, Notation(mark, unit), fits["."] | fits[","], doubtful)


def _unit(
    part: dict[str, pa.Array], has: dict[str, Flags], trained: Notation | None
) -> tuple[str | None, Flags]:
    """The column's one unit, and the texts that agree with it."""
    bare = ~has["before"] & ~has["after"]
    if bare.all():
        return None, bare
    units = pc.binary_join_element_wise(part["before"], part["after"], "")
    unit, count = Counter(units.filter(pa.array(~bare)).to_pylist()).most_common(1)[0]
    unit = (trained and trained.unit) or unit
    with_unit = flags(pc.equal(units, unit))
    is_currency = matches(pa.array([unit]), CURRENCY)[0]
    if is_currency or (trained and unit in (trained.unit, "%")):
        return unit, bare | with_unit
    # Beside 12% or 12k, a bare 12 may or may not be on the same scale.
    zero = bare & matches(part["digits"], "[0.,]+")
    is_usual = count >= (bare & has["digits"] & ~zero).sum()
    if not trained and is_usual and (unit == "%" or count >= _FEWEST_WITH_UNIT):
        return unit, zero | with_unit
    return None, bare
