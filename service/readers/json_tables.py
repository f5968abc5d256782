"""JSON, JSON Lines, and named arrays."""

import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, starmap
from operator import itemgetter, methodcaller
from typing import Any

import jiter
import numpy as np

from core.arrays import Floats
from core.problems import InputError
from service.readers.arrow import pa
from service.readers.cells import EXACT, Cells, Raw, array_from_values, raw_from_values
from service.readers.columnar import raw_from_arrow
from service.readers.decoding import decode
from service.readers.errors import UnreadableError
from service.readers.limits import Limits
from service.readers.names import clean

# Looking for repeated keys adds half to the time. A program that repeats one does so in every row.
_CHECKED_FOR_REPEATS = 1 << 16
_SHAPES = 'a list of row objects, or {"columns": [...], "rows": [[...], ...]}'


def parse_json(body: bytes, limits: Limits) -> Any:
    """Bare NaN is accepted. Deep nesting and a repeated key are not."""
    _check_size(body, limits)
    if not body.startswith((b'{"', b"[{")):
        body = decode(body).utf8
    return _parse(body, "The JSON")


def _check_size(body: bytes, limits: Limits) -> None:
    limits.check("max_json_bytes", len(body), "bytes of JSON", "Send CSV, Parquet or Arrow")


def _parse(body: bytes, what: str) -> Any:
    try:
        if len(body) <= _CHECKED_FOR_REPEATS:
            return jiter.from_json(body, catch_duplicate_keys=True, cache_mode="keys")
        jiter.from_json(body[:_CHECKED_FOR_REPEATS], catch_duplicate_keys=True, partial_mode=True)
        return jiter.from_json(body, cache_mode="keys")
    except ValueError as error:
        raise UnreadableError(f"{what} cannot be read: {str(error)[:200]}.") from None


def read_json(utf8: bytes, limits: Limits) -> Cells:
    """A file of JSON, or of one row object on each line."""
    _check_size(utf8, limits)
    first, _, rest = utf8.strip().partition(b"\n")
    if first.startswith(b"{") and first.rstrip().endswith(b"}") and rest.lstrip()[:1] == b"{":
        lines = enumerate(utf8.splitlines(), 1)
        value = [_parse(line, f"The JSON on line {at}") for at, line in lines if line.strip()]
        return cells_from_json(value, limits)
    parsed = _parse(utf8, "The JSON")
    if isinstance(parsed, dict) and not any(isinstance(v, list | dict) for v in parsed.values()):
        parsed = [parsed]  # JSON Lines, of one line.
    return cells_from_json(parsed, limits)


def cells_from_json(value: Any, limits: Limits) -> Cells:
    if isinstance(value, list):
        return _from_records(value, limits)
    if isinstance(value, dict) and value.keys() == {"columns", "rows"}:
        return _from_lists(value["columns"], value["rows"], limits)
    if isinstance(value, dict) and value.keys() - {"index"} == {"columns", "data"}:
        return _from_lists(value["columns"], value["data"], limits)  # As pandas writes them.
    raise InputError(f'A table in JSON must be {_SHAPES}. In pandas, set orient="records".')


def cells_from_arrays(columns: Mapping[str, Any], limits: Limits) -> Cells:
    """Columns of equal length, each a flat numpy array or a list of JSON values."""
    arrays = list(columns.values())
    rows = len(arrays[0]) if arrays else 0
    if any(len(array) != rows for array in arrays):
        raise InputError("The inputs differ in length. Give each one value for every row.", "data")
    limits.check_shape(rows, len(arrays))

    def original(position: int) -> pa.ChunkedArray:
        array = arrays[position]
        return array_from_values(array) if isinstance(array, list) else pa.chunked_array([array])

    def load(position: int) -> Raw:
        array = arrays[position]
        if isinstance(array, list):
            return raw_from_values(array)
        if array.dtype.kind == "f":
            return Raw(array.astype(np.float64, copy=False))
        return raw_from_arrow(original(position))

    return Cells("tensors", [clean(name) for name in columns], rows, load, original)


def _from_records(rows: list[Any], limits: Limits) -> Cells:
    _require_rows_of(dict, rows)
    keys = list(rows[0]) if rows else []
    even = len(set(map(len, rows))) <= 1
    block = _pack(map(itemgetter(*keys), rows), len(keys)) if even and len(keys) > 1 else None
    if block is None and (extra := set().union(*rows).difference(keys)):
        limits.check_shape(len(rows), len(keys) + len(extra))
        # Where nulls are left out, the fullest row shows the order of the columns.
        keys, even = list(dict.fromkeys(chain(max(rows, key=len), *rows))), False
    getter = itemgetter if even else lambda key: methodcaller("get", key)
    cells = _cells(keys, rows, lambda position: getter(keys[position]), block, limits)
    cells.records = None if even else rows
    return cells


def _from_lists(names: Any, rows: Any, limits: Limits) -> Cells:
    if not isinstance(names, list) or not all(type(name) in (str, int) for name in names):
        raise InputError("`columns` must be a list of names.")
    if not isinstance(rows, list):
        raise InputError("`rows` must be a list of lists.")
    _require_rows_of(list, rows)
    if set(map(len, rows)) - {len(names)}:
        at = next(at for at, row in enumerate(rows) if len(row) != len(names))
        raise InputError(
            f"Row {at + 1} has {len(rows[at])} values, but there are {len(names)} columns. "
            "Write null for a missing value."
        )
    block = _pack(rows, len(names)) if names else None
    return _cells([str(name) for name in names], rows, itemgetter, block, limits)


def _require_rows_of(kind: type, rows: list[Any]) -> None:
    if set(map(type, rows)) - {kind}:
        at = next(at for at, row in enumerate(rows) if type(row) is not kind)
        expected = "an object" if kind is dict else "a list"
        raise InputError(f"Row {at + 1} is not {expected}. A table in JSON must be {_SHAPES}.")


def _pack(rows: Iterable[Sequence[Any]], width: int) -> Floats | None:
    """Rows of nothing but numbers, as [rows, columns]. Faster than numpy, and takes no text."""
    try:
        packed = b"".join(starmap(struct.Struct(f"{width}d").pack, rows))
    except (struct.error, KeyError, OverflowError):
        return None
    return np.frombuffer(packed).reshape(-1, width)


def _cells(
    keys: list[str],
    rows: list[Any],
    getter: Callable[[int], Callable[[Any], Any]],
    block: Floats | None,
    limits: Limits,
) -> Cells:
    limits.check_shape(len(rows), len(keys))

    def values(position: int) -> list[Any]:
        return list(map(getter(position), rows))

    @cache
    def load(position: int) -> Raw:
        if block is not None:
            numbers = np.ascontiguousarray(block[:, position])
            # Packing turns a boolean into 0 or 1, and rounds a long whole number.
            doubtful = np.flatnonzero((numbers == 0) | (numbers == 1) | (np.abs(numbers) >= EXACT))
            suspects = map(getter(position), map(rows.__getitem__, doubtful.tolist()))
            if not len(doubtful) or raw_from_values(list(suspects)).texts is None:
                return Raw(numbers)
        return raw_from_values(values(position))

    names = [clean(key) for key in keys]
    return Cells("json", names, len(rows), load, lambda at: array_from_values(values(at)))
