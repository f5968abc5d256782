"""Dates as people write them, as seconds since 1970 in UTC."""

import re
from datetime import UTC, datetime, timedelta

import numpy as np

from core.arrays import Flags, Floats, Longs
from schemas.reading import DateOrder, Notation
from service.readers.arrow import flags, matches, pa, pc
from service.readers.texts import Parsed

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3])
}
_WEEKDAYS = "mon|tue|wed|thu|fri|sat|sun"
OPENING_WORDS = "|".join([_WEEKDAYS, *(name[:3] for name in _MONTH_NAMES.split())])
_PART = r"\d{1,4}|[a-z]{3,9}"
_PARTS = (
    rf"^(?:(?:{_WEEKDAYS})[a-z]*,? )?"
    rf"(?P<first>{_PART})(?:st|nd|rd|th)?(?P<sign>[-/年]|[.,]? ?)"
    rf"(?P<middle>{_PART})(?:st|nd|rd|th)?(?:(?:[-/月]|[.,]? ?)(?P<last>\d{{1,4}})日?)?"
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"[ \x{202f}]?(?P<half>[ap]m)? ?(?:z|utc|gmt)?"
    r"(?:(?P<side>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?$"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?Z?)?", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_1, _YEAR_10000 = -62_135_596_800, 253_402_300_800


def iso_date(text: str) -> float | None:
    """The value of one date in the commonest forms of ISO 8601, without the cost of pyarrow."""
    try:
        return _seconds(datetime.fromisoformat(text)) if _ISO.fullmatch(text) else None
    except ValueError:
        return None


def iso_dates(texts: pa.ChunkedArray) -> Floats | None:
    """The column's values if all are ISO 8601 with no zone, and otherwise None."""
    try:
        pc.cast(texts[:32], pa.timestamp("us"))  # A cast that fails does not stop early.
        microseconds = pc.cast(texts, pa.timestamp("us")).cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    seconds: Floats = microseconds.cast(pa.float64(), safe=False).to_numpy() / 1e6
    return None if out_of_calendar(seconds).any() else seconds


def out_of_calendar(seconds: Floats) -> Flags:
    return (seconds < _YEAR_1) | (seconds >= _YEAR_10000)


def parse_dates(texts: pa.Array, stated: str | None, trained: Notation) -> Parsed:
    """Read trimmed texts as one column, under the `stated` format or as they show."""
    pattern = stated or trained.date_format
    by_format = in_format(texts, pattern) if pattern else np.full(len(texts), np.nan)
    fitting = ~np.isnan(by_format)
    if pattern and fitting.all():
        return Parsed(by_format, Notation(date_order=_order_of(pattern), date_format=pattern))

    found = pc.extract_regex(pc.utf8_lower(texts), _PARTS)
    if found.null_count == len(found):
        return Parsed(by_format, Notation(date_format=pattern if fitting.any() else None))
    parts = _Parts(found)
    usual = _order_of(stated) if stated else trained.date_order
    orders: list[DateOrder] = ["day", "month"]
    if usual == "year" or parts.may_start_with_year:
        orders.append("year")
    readings = {order: parts.seconds(order) for order in orders}
    unread = {order: int(np.isnan(values).sum()) for order, values in readings.items()}
    best = [order for order in orders if unread[order] == min(unread.values())]
    if usual and (stated or usual in best):
        best = [usual]
    values = readings[best[0]]
    alike = ~np.isnan(np.fmax.reduce(list(readings.values())))
    if stated and fitting.any():
        notation = Notation(date_order=usual, date_format=stated)
        return Parsed(np.where(fitting, by_format, values), notation, alike)
    if len(best) == 1:
        return Parsed(values, Notation(date_order=best[0]), alike)
    doubtful = ~np.isnan(values) & np.any([readings[order] != values for order in best], axis=0)
    return Parsed(values, Notation(), alike, doubtful if doubtful.any() else None)


def in_format(texts: pa.Array, pattern: str) -> Floats:
    """Arrow's own strptime takes 31 February, so this is Python's, on columns that start well."""

    def read(text: str) -> float:
        try:
            moment = datetime.strptime(text, pattern)
        except ValueError:
            return np.nan
        # strptime would take the number 120011 for %Y%m%d.
        return np.nan if text.isdigit() and moment.strftime(pattern) != text else _seconds(moment)

    if np.isnan([read(text) for text in texts[:20].to_pylist()]).all():
        return np.full(len(texts), np.nan)
    return np.array([read(text) for text in texts.to_pylist()])


def _seconds(moment: datetime) -> float:
    since = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH
    return float(since // timedelta(microseconds=1)) / 1e6


def _order_of(pattern: str) -> DateOrder | None:
    orders: dict[str, DateOrder] = {"%d": "day", "%m": "month", "%y": "year"}
    first = re.search("%[dmyY]", pattern)
    return orders.get(first[0]) if first else None


class _Parts:
    """The pieces of each text, as numbers."""

    def __init__(self, found: pa.StructArray) -> None:
        fields = zip(found.type, found.flatten(), strict=True)
        self.text = {field.name: part.fill_null("").cast(pa.string()) for field, part in fields}
        self.first, self.middle, self.last = map(self._number, ("first", "middle", "last"))
        self.digits = {name: self._digits(name) for name in ("first", "middle", "last")}
        self.time, self.time_is_valid = self._time_of_day()
        self.in_pairs = np.all([digits == 2 for digits in self.digits.values()], axis=0)
        self.may_start_with_year = bool((self.in_pairs & self._is("sign", "-")).any())

    def _is(self, name: str, pattern: str) -> Flags:
        return matches(self.text[name], pattern)

    def _digits(self, name: str) -> Longs:
        text = self.text[name]
        return np.where(flags(pc.ascii_is_decimal(text)), pc.binary_length(text).to_numpy(), 0)

    def _number(self, name: str) -> Longs:
        """A part's value, or its month's; 0 if it has none."""
        text = self.text[name]
        figure = pc.if_else(pc.ascii_is_decimal(text), text, "0").cast(pa.int64()).to_numpy()
        month = pc.index_in(text, pa.array(list(_MONTHS))).fill_null(-1).to_numpy()
        value: Longs = figure + np.array([*_MONTHS.values(), 0])[month]
        return value

    def _time_of_day(self) -> tuple[Longs, Flags]:
        """In microseconds after the day's start in UTC."""
        if not self._digits("hour").any():
            return np.zeros_like(self.first), np.ones(len(self.first), bool)
        hour, minute, second = map(self._number, ("hour", "minute", "second"))
        half, afternoon = self._is("half", "[ap]m"), self._is("half", "pm")
        valid = (hour <= np.where(half, 12, 23)) & (minute < 60) & (second < 60)
        hour = np.where(half, hour % 12 + 12 * afternoon, hour)
        zone = self._number("zone_hours") * 60 + self._number("zone_minutes")
        minutes = hour * 60 + minute - np.where(self._is("side", "-"), -zone, zone)
        fraction = pc.utf8_slice_codeunits(pc.utf8_rpad(self.text["fraction"], 6, "0"), 0, 6)
        return (minutes * 60 + second) * 10**6 + fraction.cast(pa.int64()).to_numpy(), valid

    def seconds(self, order: DateOrder) -> Floats:
        first, middle, last = self.first, self.middle, self.last
        first_digits, middle_digits, last_digits = self.digits.values()
        has_year = (last_digits == 2) | (last_digits == 4)
        short = (first_digits <= 2) & (middle_digits <= 2) & has_year
        by_sign = self._is("sign", r"[-/年]|\. ?")
        # 1.2.10 is a version rather than a date.
        in_figures = (
            short & by_sign & (self.in_pairs | (last_digits == 4) | self._is("sign", "[-/]"))
        )
        year_and_month = (last_digits == 0) & (first >= 1900) & (first < 2100)
        full = np.where(last_digits == 4, last, _full_year(last))
        one = np.ones_like(first)
        ordered = {
            "day": (in_figures, full, middle, first),
            "month": (in_figures, full, first, middle),
            "year": (in_figures & self.in_pairs, _full_year(first), middle, last),
        }
        # Where each form applies, and its year, month and day. The first that applies is taken.
        forms = [
            (year_and_month & (middle_digits == 2) & self._is("sign", "-"), first, middle, one),
            (
                (first_digits == 4) & (np.maximum(middle_digits, last_digits) <= 2) & by_sign,
                first,
                middle,
                last,
            ),
            ((first_digits == 0) & (middle_digits == 4) & (last_digits == 0), middle, first, one),
            ((first_digits == 0) & (middle_digits > 0) & short, full, first, middle),
            ((first_digits > 0) & (middle_digits == 0) & short, full, middle, first),
            ordered[order],
        ]
        applies, *parts = zip(*forms, strict=True)
        year, month, day = (np.select(applies, part) for part in parts)
        months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
        days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
        valid = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
        seconds = (days.astype(np.int64) * 86_400 * 10**6 + self.time) / 1e6
        return np.where(valid & self.time_is_valid & ~out_of_calendar(seconds), seconds, np.nan)


def _full_year(two_digits: Longs) -> Longs:
    """As POSIX has it: 69 is 1969, and 68 is 2068."""
    return two_digits + np.where(two_digits >= 69, 1900, 2000)
